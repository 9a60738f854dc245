"""Deletes the snapshots and records of old passes, so that task state does not grow for ever."""

from collections.abc import Iterator, Sequence

from forge_hooks.tasks.check import refused_paths
from forge_hooks.tasks.checks.memory import memory_file
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.restore.prune import prune_quarantines
from forge_hooks.tasks.restore.quarantine import Quarantine, restore_job, rollback_job
from forge_hooks.tasks.saved_credentials import delete_unneeded_credentials
from forge_hooks.tasks.snapshot.blobs import BlobStore
from forge_hooks.tasks.snapshot.state import blobs_used_by
from forge_hooks.tasks.workspace import Workspace

RECENT_PASSES = 20
"""Counted separately for writing and read-only passes, so that many read-only ones do not push out the last edit."""
RECENT_RECORDS = 200


def prune_task_state(workspace: Workspace) -> None:
    passes = workspace.store.passes()
    to_keep = list(_passes_to_keep(passes, Quarantine(workspace.folder).unfinished_jobs()))
    _prune_snapshots(workspace.blobs, passes, to_keep)
    delete_unneeded_credentials(workspace, passes)
    _prune_records(workspace, passes, to_keep)
    prune_quarantines(workspace.repo, workspace.folder)


def _prune_snapshots(blobs: BlobStore, passes: Sequence[Pass], to_keep: Sequence[Pass]) -> None:
    """Delete the snapshots that no pass needs, and the content that only they use."""
    needed = _snapshots_of(to_keep)
    already_pruned = blobs.pruned_snapshots()
    if expired := _snapshots_of(passes) - needed - already_pruned:
        blobs.prune(expired, keep=blobs_used_by(blobs, needed - already_pruned))


def _prune_records(workspace: Workspace, passes: Sequence[Pass], to_keep: Sequence[Pass]) -> None:
    """Delete old passes that have nothing left to restore."""
    kept = {task_pass.number for task_pass in (*to_keep, *passes[-RECENT_RECORDS:])}
    tasks = {task_pass.first_number for task_pass in passes if task_pass.number in kept}
    for task_pass in passes:
        if task_pass.number not in kept:
            workspace.store.delete(task_pass.number)
            if task_pass.first_number not in tasks:
                memory_file(workspace.folder, task_pass.first_number).unlink(missing_ok=True)


def _passes_to_keep(passes: Sequence[Pass], unfinished_jobs: set[str]) -> Iterator[Pass]:
    """The recent passes, the open ones, and those that a restore or rollback has yet to go back to."""
    for writes in (True, False):
        yield from [task_pass for task_pass in passes if task_pass.writes == writes][-RECENT_PASSES:]
    for task_pass in passes:
        jobs = {restore_job(task_pass.number), *map(rollback_job, _snapshots_of([task_pass]))}
        if task_pass.result is None or jobs & unfinished_jobs:
            yield task_pass
    # Only a task's last pass says what is still refused: it was checked against the same baseline as the earlier ones.
    for last_pass in {task_pass.first_number: task_pass for task_pass in passes}.values():
        if last_pass.result and not last_pass.result.restored and refused_paths(last_pass.result.report):
            yield last_pass


def _snapshots_of(passes: Sequence[Pass]) -> set[str]:
    starts = {snapshot for task_pass in passes for snapshot in (task_pass.baseline, task_pass.start_snapshot)}
    return starts | {task_pass.result.end_snapshot for task_pass in passes if task_pass.result}
