"""Checks the open task without ending it."""

from forge_hooks.findings import Report
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.records.store import PassStore, active_pass


def status_report(repo: Repository, name: str | None = None, *, checks_until: float | None = None) -> Report | None:
    """The open task's report so far, or None if none is open. For an abandoned `task run`, its final report.

    The checks run only if they are given a deadline, by `time.monotonic`.
    """
    if not PassStore(repo.state_dir).open_passes():
        return None
    from forge_hooks.tasks.check import enforce_starting_policy
    from forge_hooks.tasks.finish import end_abandoned
    from forge_hooks.tasks.history import abandonment_warnings
    from forge_hooks.tasks.verdict import judge
    from forge_hooks.tasks.workspace import locked

    with locked(repo) as workspace:
        abandoned = end_abandoned(workspace)
        current = active_pass(
            [task_pass for task_pass in (workspace.store.open_passes() + abandoned) if name in (None, task_pass.name)]
        )
        if current is None:
            return None
        if current.result:
            report = current.result.report
        else:
            verdict = judge(workspace, current, with_checks=checks_until is not None, deadline=checks_until)
            report = enforce_starting_policy(repo, verdict.report)
    warnings = abandonment_warnings(other for other in abandoned if other is not current)
    return report._replace(findings=(*warnings, *report.findings))
