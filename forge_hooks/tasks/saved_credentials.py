"""Deletes the saved copies of ignored credential files as soon as nothing can need them."""

from collections.abc import Iterable

from forge_hooks.tasks.check import refused_paths
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.snapshot.credentials import may_hold_credentials
from forge_hooks.tasks.workspace import Workspace


def delete_unneeded_credentials(workspace: Workspace, passes: Iterable[Pass]) -> None:
    """An ignored credential file's copy is kept while its pass is open, and while a change to it can be undone."""
    keep: set[str] = set()
    for task_pass in passes:
        changed: set[str] = set()
        if result := task_pass.result:
            changed = set(result.report.paths) - (refused_paths(result.report) if result.restored else set())
            if not any(map(may_hold_credentials, changed)):
                continue
        for snapshot in {task_pass.baseline, task_pass.start_snapshot} - workspace.blobs.pruned_snapshots():
            files = workspace.load(snapshot).files.salted()
            keep.update(entry.id for path, entry in files.items() if result is None or path in changed)
    workspace.blobs.delete_credentials(keep=keep)
