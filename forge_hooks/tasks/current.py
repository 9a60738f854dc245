"""Finds the scope of the open task. Hooks call this on every commit and edit, so it loads no snapshot."""

import os
from typing import TYPE_CHECKING

from forge_hooks.git.locate import STATE_FOLDER
from forge_hooks.git.repository import Repository
from forge_hooks.policy.limits import TaskScope
from forge_hooks.tasks import TASK_VARIABLE

if TYPE_CHECKING:
    from forge_hooks.tasks.records.record import Pass


def open_task_scope(repo: Repository) -> TaskScope | None:
    """The scope of this work tree's open task, if any. Unreadable state is an error, never "no task".

    The processes of a `task run` also keep its scope in every other work tree of the repository.
    """
    passes = [task_pass for task_pass in (_pass_open_here(repo), _pass_running_this_process(repo)) if task_pass]
    if not passes:
        return None
    return TaskScope(tuple(limit for task_pass in passes for limit in task_pass.limits), passes[-1].policy.environment)


def _pass_open_here(repo: Repository) -> "Pass | None":
    if _nothing_open(repo):
        return None
    from forge_hooks.tasks.records.store import PassStore, active_pass, is_this_process_in

    store = PassStore(repo.state_dir)
    # The scope of a killed `task run` still applies to its surviving processes, but not to the user's next commit.
    return active_pass(
        [other for other in store.open_passes() if is_this_process_in(other) or not store.is_abandoned(other)]
    )


def _pass_running_this_process(repo: Repository) -> "Pass | None":
    """The open pass, in another work tree of this repository, whose `task run` started this process."""
    if not os.environ.get(TASK_VARIABLE):
        return None
    from forge_hooks.tasks.records.store import PassStore, is_this_process_in

    git_dirs = {repo.common_dir, *repo.common_dir.glob("worktrees/*/")}
    passes = (
        task_pass
        for git_dir in git_dirs - {repo.git_dir}
        for task_pass in PassStore(git_dir / STATE_FOLDER).open_passes()
    )
    return next(filter(is_this_process_in, passes), None)


def _nothing_open(repo: Repository) -> bool:
    try:
        return not os.listdir(repo.state_dir / "tasks" / "open")
    except OSError as error:
        return isinstance(error, FileNotFoundError)
