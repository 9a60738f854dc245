"""`task restore` and `task rollback`: choose which paths go back, and to which snapshot."""

from forge_hooks.findings import Finding
from forge_hooks.tasks import fixes, refusals
from forge_hooks.tasks.check import check_pass, classifier_for, refused_paths
from forge_hooks.tasks.history import find_pass
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.records.store import active_pass
from forge_hooks.tasks.restore.quarantine import restore_job, rollback_job
from forge_hooks.tasks.restore.write_back import UndoResult, incomplete, write_back
from forge_hooks.tasks.saved_credentials import delete_unneeded_credentials
from forge_hooks.tasks.snapshot.compare import changed_on_disk, changes_since
from forge_hooks.tasks.snapshot.listing import differing_paths
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace


def pass_to_restore(workspace: Workspace, name: str | None) -> Pass:
    """The pass that `task restore [NAME]` refers to."""
    open_passes = workspace.store.open_passes()
    current = active_pass(open_passes) if name is None else None
    if current is None:
        passes = workspace.store.passes()
        # Skip read-only passes that changed nothing, to reach the writing pass before them.
        restorable = [
            task_pass
            for task_pass in passes
            if task_pass.writes or (task_pass.result and refused_paths(task_pass.result.report))
        ]
        current = find_pass(restorable if name is None and restorable else passes, name)
    for other in open_passes:
        if other.writes and current.result and current.writes:
            raise refusals.task_active(other)
    return current


def restore(workspace: Workspace, current: Pass) -> UndoResult:
    """Put the refused paths back as they were when the task started.

    For a pass that has ended, these are the paths in its report. They go back only once, so that later work is safe.
    """
    target_name, result = f"the start of task {current.name}", current.result
    if result and result.restored:
        return UndoResult([], [], [], f"{target_name}: pass {current.number} has been restored already")
    target, now = workspace.before_and_now(current)
    refused = refused_paths(result.report if result else check_pass(workspace, current, target, now))
    written = write_back(workspace, restore_job(current.number), target, now, refused)
    changes = changes_since(workspace.repo, target, now, classifier_for(workspace.repo, current))
    warnings = list(written.warnings)
    if not refused.isdisjoint(changes.committed):
        warnings.insert(0, _commits_kept(workspace, current, target))
    for branch in sorted({branch for path, branch in changes.on_other_branches.items() if path in refused}):
        message = f"the commits made on {branch} are kept"
        warnings.append(incomplete(None, message, fixes.reset_branch(branch, target)))
    if result and refused and not warnings:
        workspace.store.save(current._replace(result=result._replace(restored=True)))
        delete_unneeded_credentials(workspace, workspace.store.passes())
    return written._replace(warnings=warnings, target_name=target_name)


def rollback(workspace: Workspace, wanted: str | None) -> UndoResult:
    """Put every path, except those that tooling writes, back as it was in a snapshot."""
    for other in workspace.store.open_passes():
        if other.command and other.writes:
            raise refusals.task_active(other)
    current, snapshot, target_name = _rollback_target(workspace.store.passes(), wanted)
    target, now = workspace.before_and_now(current, snapshot)
    classifier = classifier_for(workspace.repo, current).for_change((), target.has_file)
    changed = changed_on_disk(workspace.repo, target, now) | differing_paths(target.staged, now.staged)
    paths = {path for path in (*changed, *target.clashes) if classifier.classify(path) != "environment"}
    written = write_back(workspace, rollback_job(snapshot), target, now, paths)
    has_commits = now.committed != target.committed if target.landed_tip else now.head != target.head
    commits = [_commits_kept(workspace, current, target)] if has_commits else []
    return written._replace(warnings=[*commits, *written.warnings], target_name=target_name)


def _rollback_target(passes: list[Pass], wanted: str | None) -> tuple[Pass, str, str]:
    """The pass that `task rollback [PASS]` refers to, the snapshot to go back to, and a description of it."""
    if wanted is None:
        current = find_pass([task_pass for task_pass in passes if task_pass.writes] or passes, None)
    else:
        current = find_pass(passes, wanted)
        if str(current.number) != wanted:
            return current, current.baseline, f"the start of task {current.name}"
        if current.result:
            return current, current.result.end_snapshot, f"the end of pass {current.number}"
    return current, current.start_snapshot, f"the start of pass {current.number}"


def _commits_kept(workspace: Workspace, current: Pass, target: TreeState) -> Finding:
    message = "HEAD has moved since then, and its commits are kept"
    return incomplete(None, message, fixes.uncommit(workspace.repo, current, target) or fixes.COMMIT_RESTORED)
