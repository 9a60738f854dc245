"""Ends a pass: on `task finish`, when the command of `task run` exits, or because that process has died."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forge_hooks.codes.checks import TASK_NO_CHANGE
from forge_hooks.codes.scope import HEAD_DETACHED, TASK_ABANDONED
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.tasks import fixes, refusals
from forge_hooks.tasks.check import enforce_starting_policy
from forge_hooks.tasks.markers import added_markers
from forge_hooks.tasks.outcome import record_outcome
from forge_hooks.tasks.prune import prune_task_state
from forge_hooks.tasks.records.record import Pass, PassResult
from forge_hooks.tasks.records.store import is_this_process_in
from forge_hooks.tasks.verdict import judge
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.text import count, join_with_ellipsis, quote

_MAX_PATHS_SHOWN = 10


def finish(workspace: Workspace, name: str | None, declared: Sequence[str] | None) -> Pass:
    """End the open pass that `task finish [NAME]` refers to. A `task run` cannot be ended this way."""
    candidates = [task_pass for task_pass in workspace.store.open_passes() if name in (None, task_pass.name)]
    running_this_process = [task_pass for task_pass in candidates if is_this_process_in(task_pass)]
    candidates = running_this_process or [task_pass for task_pass in candidates if not task_pass.command] or candidates
    if not candidates:
        raise refusals.not_open(name)
    if candidates[0].command:
        raise refusals.task_active(candidates[0])
    if len(candidates) > 1:
        raise UsageError(
            f"several tasks are open: {', '.join(task_pass.name for task_pass in candidates)}",
            f"name the one to end, as in: forge-hooks task finish {quote(candidates[-1].name)}",
        )
    return end_pass(workspace, candidates[0], declared=declared)


def end_abandoned(workspace: Workspace) -> list[Pass]:
    """End each pass whose `task run` process has died. Every task command does this first."""
    return [
        end_pass(workspace, task_pass, abandoned=True)
        for task_pass in workspace.store.open_passes()
        if workspace.store.is_abandoned(task_pass)
    ]


def end_pass(
    workspace: Workspace,
    current: Pass,
    *,
    declared: Sequence[str] | None = None,
    extra_findings: Sequence[Finding] = (),
    abandoned: bool = False,
    with_checks: bool = True,
) -> Pass:
    """Check the pass, take its final snapshot and save the result. If any step fails, the pass stays open."""
    repo = workspace.repo
    started_ns = workspace.clock_ns()
    report, checks, before, now = judge(workspace, current, with_checks=with_checks and not abandoned)
    end_snapshot = workspace.save_snapshot(now, started_ns)
    findings = [*report.findings, *extra_findings, *_detached_head_warning(workspace, current)]
    if declared is not None:
        from forge_hooks.tasks.declared.check import DeclaredPathsCheck

        findings += DeclaredPathsCheck(report, now.files, repo.root, Path.cwd(), repo.ignore_case).findings(declared)
    if abandoned:
        findings.append(_abandoned_warning(current, report))
    changed = [path for name, paths in report.scope.items() if name != "environment" for path in paths]
    if current.writes and not (changed or abandoned or extra_findings):
        findings.append(_no_change_warning(current))
    markers = tuple(added_markers(workspace, before, now, sorted(changed)))
    report = enforce_starting_policy(repo, report._replace(findings=tuple(findings)))
    ended = current._replace(result=PassResult(report, end_snapshot, markers, abandoned, checks=checks))
    record_outcome(repo, ended, now)
    workspace.store.save(ended)
    with suppress(OSError):
        workspace.store.run_lock(current.number).unlink()
    # The pass has ended, so a failure here must not hide its result. The next pass that ends tries again.
    with suppress(CannotCheckError, OSError):
        prune_task_state(workspace)
    return ended


def _no_change_warning(current: Pass) -> Finding:
    fix = Fix("read what the agent said; a task that should change nothing takes --read-only")
    return Finding(TASK_NO_CHANGE, f"task {current.name} changed nothing", "warning", fix)


def _detached_head_warning(workspace: Workspace, current: Pass) -> Iterator[Finding]:
    if current.branch and workspace.repo.current_branch() is None:
        head = str(workspace.repo.head())
        yield Finding(
            code=HEAD_DETACHED,
            severity="warning",
            message=f"{current} started on {current.branch} and left HEAD detached at {head[:12]}",
            remedy=Fix(f"git switch {quote(current.branch)}"),
        )


def _abandoned_warning(current: Pass, report: Report) -> Finding:
    paths = sorted(report.paths)
    changes = (
        f"{count(len(paths), 'file')} changed: {join_with_ellipsis(paths, _MAX_PATHS_SHOWN)}"
        if paths
        else "no file changed"
    )
    return Finding(
        code=TASK_ABANDONED,
        severity="warning",
        message=f"{current} was abandoned: its process died; {changes}",
        remedy=Fix(fixes.retry_or_roll_back(current)),
    )
