"""The text that the task commands print about passes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from forge_hooks.codes.scope import TASK_ABANDONED
from forge_hooks.findings import Finding
from forge_hooks.tasks.history import latest_failure
from forge_hooks.tasks.log import LogEntry, work_tree_notes
from forge_hooks.tasks.records.blocked import BlockedCall
from forge_hooks.tasks.records.record import Pass, PassResult
from forge_hooks.tasks.restore.write_back import UndoResult
from forge_hooks.util.text import count, join_with_count

_MAX_NAMES_SHOWN = 3


def start_line(current: Pass) -> str:
    limits = [limit for limit in current.limits if limit.paths != ("**",)]
    scope = " within ".join(", ".join(limit.paths) for limit in reversed(limits)) or "whatever is not reserved"
    continuing = f", continuing pass {current.first_number}" if current.first_number != current.number else ""
    return f"forge-hooks: started {current}{continuing}: " + (f"may change {scope}" if current.writes else "read-only")


def summary(current: Pass, undone: UndoResult | None = None) -> Iterator[str]:
    """Sum up an ended pass in a few lines, since it often goes into an agent's limited context."""
    assert current.result
    report, markers = current.result.report, current.result.markers
    errors = report.errors
    warnings = [
        finding for finding in (*report.findings, *(undone.warnings if undone else ())) if finding.severity == "warning"
    ]
    unverified = ": new packages not verified" if report.is_unverified and not errors else ""
    yield f"forge-hooks: {current.outcome} ({current}, {count(report.files, 'file')}){unverified}"
    yield f"work: {_first_few(report.scope['work']) or 'nothing'}"
    if errors:
        yield _by_code(errors) + ("" if undone and undone.paths else f"; fix: {errors[0].fix}")
    for finding in report.findings:
        yield from (f"  | {line.expandtabs()}" for line in (finding.output or "").splitlines())
    if current.result.checks:
        yield f"checks: {_checks(current)}"
    if warnings:
        would_refuse = any(finding.would_refuse for finding in warnings)
        yield _by_code(warnings) + ("; this would be refused without `warn` in the policy" if would_refuse else "")
    if markers:
        locations = [f"{marker.path}:{marker.line}" for marker in markers]
        yield f"new markers: {_marker_totals(current.result)}: {_first_few(locations)}"
    yield f"detail: forge-hooks task log {current.number}" + (f"; {undo_line(undone)}" if undone else "")


def undo_line(undone: UndoResult) -> str:
    saved = f"; the replaced content is in {' and '.join(map(str, undone.quarantines))}" if undone.quarantines else ""
    if not undone.paths:
        return f"nothing to put back to {undone.target_name}{saved}"
    return f"put {count(len(undone.paths), 'path')} back to {undone.target_name} ({_first_few(undone.paths)}){saved}"


def log(passes: Sequence[Pass]) -> Iterator[str]:
    """One line for each pass, then the latest failure."""
    width = max((len(task_pass.name) for task_pass in passes), default=0)
    for task_pass in passes:
        notes = [count(task_pass.result.report.files, "file")] if task_pass.result else []
        notes += [f"continues pass {task_pass.first_number}"] if task_pass.first_number != task_pass.number else []
        notes += _failure_codes(task_pass)
        yield f"{task_pass.number:>3}  {task_pass.name:<{width}}  {task_pass.outcome:<9}  {', '.join(notes)}".rstrip()
    if failure := latest_failure(passes):
        codes = ", ".join(_failure_codes(failure))
        yield f"latest failure: {failure}: {codes}; see: forge-hooks task log {failure.number}"
    if not passes:
        yield "forge-hooks: no task has been started in this work tree"


def log_of_all(entries: Sequence[LogEntry], outside_tasks: Sequence[BlockedCall]) -> Iterator[str]:
    """The passes under their work trees, with what needs a look in the morning."""
    for folder, group in groupby(entries, key=lambda entry: entry.work_tree):
        own = list(group)
        state = ", ".join(work_tree_notes(own[-1]))
        yield f"{folder} ({state})" if state else str(folder)
        for entry, line in zip(own, log([entry.task_pass for entry in own]), strict=False):
            result = entry.task_pass.result
            yield line
            warnings = [each.code for each in result.report.findings if each.severity == "warning"] if result else []
            notes = {
                "branch": entry.task_pass.branch,
                "review": entry.review,
                "checks": _checks(entry.task_pass),
                "warnings": ", ".join(dict.fromkeys(warnings)),
            }
            if text := "; ".join(f"{label}: {note}" for label, note in notes.items() if note):
                yield f"     {text}"
            if entry.blocked:
                yield f"     {_blocked(entry.blocked)}"
    if not entries:
        yield "forge-hooks: no task has been started in this repository"
    if outside_tasks:
        yield f"outside any task: {_blocked(outside_tasks)}"


def _blocked(calls: Sequence[BlockedCall]) -> str:
    return f"{count(len(calls), 'call')} blocked, the last: {calls[-1].summary}"


def _checks(task_pass: Pass) -> str:
    return ", ".join(f"{check.name} {check.status}" for check in task_pass.result.checks) if task_pass.result else ""


def detail(current: Pass) -> Iterator[str]:
    """A pass's brief, with every changed path and marker."""
    yield f"{current}: {current.outcome}"
    if current.brief:
        yield f"brief: {current.brief}"
    if checks := _checks(current):
        yield f"checks: {checks}"
    if current.result:
        yield from paths_by_class(current.result.report.scope.items())
        yield from (f"new {marker.kind} marker: {marker.path}:{marker.line}" for marker in current.result.markers)


def paths_by_class(scope: Iterable[tuple[str, list[str]]]) -> Iterator[str]:
    for name, paths in scope:
        yield from (f"{name.replace('_', ' '):<12}  {path}" for path in paths)


def _failure_codes(task_pass: Pass) -> list[str]:
    findings = task_pass.result.report.findings if task_pass.result else ()
    failures = (finding for finding in findings if finding.severity == "error" or finding.code == TASK_ABANDONED)
    return list(dict.fromkeys(finding.code for finding in failures))


def _by_code(findings: Sequence[Finding]) -> str:
    """Findings on one line, grouped by code."""
    subjects: dict[str, list[str]] = {}
    for finding in findings:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        subjects.setdefault(f"{finding.severity}[{finding.code}]", []).append(place or finding.message)
    return "; ".join(f"{label}: {_first_few(names)}" for label, names in subjects.items())


def _marker_totals(result: PassResult) -> str:
    kinds = [marker.kind for marker in result.markers]
    return ", ".join(
        f"{kinds.count(kind)} {word}" for kind, word in (("todo", "TODO"), ("skip", "skip")) if kind in kinds
    )


def _first_few(names: Sequence[str]) -> str:
    return join_with_count(names, _MAX_NAMES_SHOWN)
