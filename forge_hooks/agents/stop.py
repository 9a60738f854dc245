"""Checks what an agent leaves behind when it stops. Review is not checked: it comes later, from someone else."""

import time
from collections.abc import Iterator
from itertools import chain

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.effects import turn
from forge_hooks.agents.sandbox import with_sandbox_fixes
from forge_hooks.agents.scope import WorkTreeScope
from forge_hooks.agents.time_limit import stop_seconds
from forge_hooks.agents.work_trees import innermost_work_trees, work_trees_of
from forge_hooks.codes.agents import AGENT_CHANGE_DETECTED
from forge_hooks.engine.gates import BEFORE_REVIEW
from forge_hooks.engine.options import Options
from forge_hooks.engine.pipeline import run_checks
from forge_hooks.findings import Finding
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.current import open_task_scope
from forge_hooks.tasks.records.store import active_pass
from forge_hooks.tasks.status import status_report

_SHARE_FOR_CHECKS = 0.8
"""Of the time that the agent gives the hook. The rest is for ending a check and answering."""


def at_stop(event: Adapter) -> list[Finding]:
    started = time.monotonic()
    if not event.reports_earlier_stop:
        turn.track_earlier_stop(event)
    sends_back = event.may_send_back
    try:
        changes, findings = dict(turn.at_stop(event)), []
        started_in = work_trees_of(event.project_folders)
        for location in _work_trees_to_check(event):
            settings_root = next(iter(started_in), location).work_dir
            deadline = started + stop_seconds(event, settings_root) * _SHARE_FOR_CHECKS
            scope = WorkTreeScope(location, started_in)
            in_work_tree = list(_check_work_tree(scope, changes.pop(location, []), deadline))
            if in_work_tree and event.GIT_DIR_IS_READ_ONLY:
                in_work_tree = with_sandbox_fixes(scope.repo, in_work_tree, _ids_before_the_task(scope.repo))
            findings += in_work_tree
        findings += chain.from_iterable(changes.values())
        sends_back = sends_back and any(finding.severity == "error" for finding in findings)
        return findings
    finally:
        if event.ends_turn and not sends_back:
            turn.end_turn(event)


def _work_trees_to_check(event: Adapter) -> list[WorkTreeLocation]:
    """Those that the agent is in, or else was started in, and any of the others around it that has an open task."""
    chosen = innermost_work_trees(event.folders) or innermost_work_trees(event.project_folders)
    others = (location for location in work_trees_of(event.all_folders) if location not in chosen)
    return [*dict.fromkeys(chosen), *(other for other in others if open_task_scope(Repository.at(other)))]


def _check_work_tree(scope: WorkTreeScope, changes: list[Finding], deadline: float) -> Iterator[Finding]:
    """`changes` are its differences from the turn's baseline."""
    if report := status_report(scope.repo, checks_until=deadline):
        from forge_hooks.tasks.check import without_repeats

        yield from without_repeats(changes, report, AGENT_CHANGE_DETECTED)
        yield from report.findings
    else:
        yield from changes
        options = Options(only=BEFORE_REVIEW, watch_tests=True)
        yield from run_checks(scope.repo, "worktree", options, lambda _: scope.task).findings


def _ids_before_the_task(repo: Repository) -> dict[str, str] | None:
    from forge_hooks.tasks.workspace import locked

    with locked(repo) as workspace:
        current = active_pass(workspace.store.open_passes())
        if current is None:
            return None
        before, _ = workspace.before_and_now(current)
        return {path: file.id for path, file in before.files.items()}
