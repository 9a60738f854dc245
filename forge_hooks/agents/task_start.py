"""What a work tree was like when its open task began."""

from contextlib import closing
from typing import NamedTuple

from forge_hooks.git.repository import Repository
from forge_hooks.tasks.records.store import active_pass


class TaskStart(NamedTuple):
    branch: str | None
    branches: dict[str, str]
    uncommitted: set[str]


def task_start(repo: Repository) -> TaskStart | None:
    """None unless the task is recorded in this work tree."""
    from forge_hooks.tasks.workspace import Workspace

    # No lock: a task's checks may hold it for minutes, and an open task's snapshot does not change.
    workspace = Workspace(repo)
    with closing(workspace.blobs):
        current = active_pass(workspace.store.open_passes())
        if current is None:
            return None
        start = workspace.load(current.baseline)
        return TaskStart(current.branch, start.branches, start.uncommitted_paths())
