"""The text report, for a terminal or a log."""

import os
from collections.abc import Iterable, Iterator
from typing import TextIO

from forge_hooks.findings import Finding, Report
from forge_hooks.util.terminal import takes_escape_codes
from forge_hooks.util.text import count, escape_control_characters, join_with_ellipsis, printable

_NAMES_SHOWN = 12
_EXCERPT_WIDTH = 200
_COLOURS = {"error": "1;31", "warning": "1;33", "refused": "1;31", "passed": "32"}


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and takes_escape_codes(stream)


def render(report: Report, colour: bool = False) -> str:
    return paragraphs(report.findings, colour) + summary(report, colour) + "\n"


def paragraphs(findings: Iterable[Finding], colour: bool = False) -> str:
    """One paragraph for each cause. Errors come last, nearest the prompt."""
    groups = sorted(grouped(findings), key=lambda group: group[0].severity == "error")
    return "".join("\n".join(_paragraph(group, colour)) + "\n\n" for group in groups)


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that share a cause, so that each group is shown once."""
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(findings):
        lockfile = finding.path if finding.package else None
        key = (finding.severity, finding.code, finding.cause, finding.ref, lockfile) if finding.cause else number
        groups.setdefault(key, []).append(finding)
    return list(groups.values())


def _rest_of_group(group: list[Finding]) -> str:
    """One line that names the findings after the first."""
    names = list(dict.fromkeys(finding.package or finding.path or "" for finding in group[1:]))
    return f"and {len(group) - 1} more {group[0].cause}: {join_with_ellipsis(names, _NAMES_SHOWN)}"


def summary(report: Report, colour: bool = False) -> str:
    """The report's last line: the result, the counts, and who approved."""
    if report.status == "error":
        return "forge-hooks: " + _coloured("could not check" if report.failure == 3 else "stopped", "error", colour)
    severities = [finding.severity for finding in report.findings]
    totals = ", ".join(count(severities.count(name), name) for name in ("error", "warning") if name in severities)
    if would_refuse := sum(finding.would_refuse for finding in report.findings):
        totals += f", {would_refuse} of which would be refused"
    if report.status == "passed" and report.review.result in ("approved", "overridden"):
        names = report.review.overridden_by or report.review.approvers
        totals += f"{'; ' if totals else ''}{report.review.result} by {printable(', '.join(names))}"
    if report.status == "passed" and report.is_unverified:
        totals += f"{'; ' if totals else ''}new packages not verified"
    status = _coloured(report.status, report.status, colour)
    return f"forge-hooks: {status} ({report.mode}, {count(report.files, 'file')})" + (f": {totals}" if totals else "")


def _paragraph(group: list[Finding], colour: bool) -> Iterator[str]:
    first = group[0]
    yield f"{_coloured(f'{first.severity}[{first.code}]', first.severity, colour)}: {printable(first.message)}"
    location = (first.path or "") + (f":{first.line}" if first.path and first.line else "")
    if first.ref:
        location = f"{location} ({first.ref})" if location else first.ref
    if location:
        yield f"  --> {escape_control_characters(location)}"
    if first.excerpt:
        excerpt = printable(first.excerpt.strip())
        yield f"   |  {excerpt[:_EXCERPT_WIDTH]}{'...' if len(excerpt) > _EXCERPT_WIDTH else ''}"
    yield from (f"   |  {printable(line.expandtabs())}" for line in (first.output or "").splitlines())
    if len(group) > 1:
        yield f"   = {printable(_rest_of_group(group))}"
    if first.fix:
        yield f"   = fix: {printable(first.fix)}"


def _coloured(text: str, meaning: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[meaning]}m{text}\x1b[0m" if colour else text
