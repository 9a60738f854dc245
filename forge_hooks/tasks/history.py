"""Searches the recorded passes. They are ordered by number, never by time."""

from collections.abc import Iterable, Sequence

from forge_hooks.codes.scope import HEAD_DETACHED, TASK_ABANDONED
from forge_hooks.findings import Finding
from forge_hooks.tasks import refusals
from forge_hooks.tasks.records.record import Pass


def latest_failure(passes: Sequence[Pass]) -> Pass | None:
    """The newest pass that was refused or abandoned, unless a later pass of that task passed."""
    passed_later: set[int | str] = set()
    for task_pass in reversed(passes):
        if task_pass.outcome == "passed":
            passed_later |= {task_pass.first_number, task_pass.name}
        elif task_pass.result and passed_later.isdisjoint((task_pass.first_number, task_pass.name)):
            return task_pass
    return None


def find_pass(passes: Sequence[Pass], wanted: str | None) -> Pass:
    """The pass with this number, else the newest with this name; with neither, the newest of all."""
    numbered = [task_pass for task_pass in passes if str(task_pass.number) == wanted]
    if matches := numbered or [task_pass for task_pass in passes if wanted in (None, task_pass.name)]:
        return matches[-1]
    raise refusals.no_such_pass(wanted)


def abandonment_warnings(abandoned: Iterable[Pass]) -> list[Finding]:
    """The warnings to show for passes that were just ended because their process had died."""
    findings = (finding for task_pass in abandoned if task_pass.result for finding in task_pass.result.report.findings)
    return [finding for finding in findings if finding.code in (TASK_ABANDONED, HEAD_DETACHED)]
