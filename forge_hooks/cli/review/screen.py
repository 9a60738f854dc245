"""Prints the signing screen: a summary of the change and of where its review stands, and then the files."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence

from forge_hooks.cli.reporting import print_findings, say, write
from forge_hooks.dependencies.table import totals
from forge_hooks.engine.requests import check_all_gates
from forge_hooks.errors import ForgeError
from forge_hooks.findings import DependencyDiff, Finding, Report
from forge_hooks.git.history import commit_details
from forge_hooks.git.pager import page
from forge_hooks.output.progress import progress
from forge_hooks.output.text import grouped, wants_colour
from forge_hooks.policy.model import Reviewer
from forge_hooks.review.workflow.file_diff import renames_among, size_of
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.signing_screen import Row, file_rows, lockfile_views, rename_rows, visible
from forge_hooks.tasks.current import open_task_scope
from forge_hooks.util.terminal import is_terminal
from forge_hooks.util.text import count, redact

_COLOURS = {"title": "1", "note": "33", "hunk": "36", "added": "32", "removed": "31"}

_MAX_LINES = 5


def show_change(
    args: argparse.Namespace, request: ReviewRequest, paths: Iterable[str], reviewer: Reviewer | None = None
) -> None:
    """Print the summary and the files."""
    paths = list(paths)
    with progress("reading the change"):
        report = gates_report(request)
        packages, lockfiles = lockfile_views(request, paths, full=args.full)
        rows = list(summary_rows(request, paths, packages, report))
        old_paths = {} if args.full else renames_among(request, set(paths).difference(lockfiles))
        renamed_away = set(old_paths.values())
        for path in paths:
            if path in old_paths:
                rows += rename_rows(request, old_paths[path], path)
            elif path not in renamed_away:
                rows += file_rows(request, path, None if args.full else reviewer, lockfiles.get(path))
    text = _render(rows)
    if getattr(args, "yes", False) or _fits_terminal(rows) or not page(request.repo, text):
        write(text, sys.stdout)
    # These are repeated in full next to the question, so that a long diff cannot scroll them out of sight.
    if findings := [finding for finding in report.findings if finding.gate != "review"]:
        say("", "The gates could not check this change:" if report.failure else "The other gates report:")
        print_findings(findings, sys.stdout)


def gates_report(request: ReviewRequest) -> Report:
    """A check that fails is reported, and is no failure of the command."""
    try:
        return check_all_gates(request, open_task_scope(request.repo))
    except ForgeError as error:
        return Report.of_error(request.change.mode.value, error)


def _render(rows: Iterable[Row]) -> str:
    colours = _COLOURS if wants_colour(sys.stdout) else {}
    return "".join(
        f"\x1b[{colours[style]}m{text}\x1b[0m\n" if style in colours else f"{text}\n" for style, text in rows
    )


def _fits_terminal(rows: Sequence[Row]) -> bool:
    """True too if the output is no terminal."""
    columns, lines = shutil.get_terminal_size()
    return not is_terminal(sys.stdout) or sum(len(row.text) // columns + 1 for row in rows) < lines


def summary_rows(
    request: ReviewRequest, paths: Sequence[str], packages: DependencyDiff, report: Report
) -> Iterator[Row]:
    """`report` is that of all three gates."""
    yield Row("title", visible(f"{count(len(paths), 'file')} in {request}"))
    if request.landed_in:
        yield Row("note", "this change has landed already")
    left_out = len({file.path for file in request.change.files}.difference(paths))
    of_review = [finding for finding in report.findings if finding.gate == "review"]
    of_others = [finding for finding in report.findings if finding.gate != "review"]
    needed = one_line_each(finding for finding in of_review if refuses(finding))
    sections = {
        "commits": _commit_lines(request),
        "lines": [str(size_of(request, paths))],
        "left out": [f"{count(left_out, 'changed file')}, exempt or not selected"] if left_out else [],
        "packages": [totals(packages)] if packages.changes or packages.unreadable else [],
        "other gates": one_line_each(of_others, with_code=True) or ["no findings"],
        "approved by": [", ".join(report.review.approvers) or "nobody"],
        "override by": [", ".join(report.review.overridden_by)] if report.review.overridden_by else [],
        "still needed": needed or ["could not be checked" if report.failure else "nothing"],
    }
    for label, lines in sections.items():
        for number, line in enumerate(lines):
            yield Row("plain", visible(redact(f"  {'' if number else f'{label}:':<14}{line}")))


def refuses(finding: Finding) -> bool:
    """Whether it keeps the change from landing, or will once the trial period is over."""
    return finding.severity == "error" or finding.would_refuse


def one_line_each(findings: Iterable[Finding], *, with_code: bool = False) -> list[str]:
    """A line for each cause, errors first."""
    lines = []
    for first, *rest in sorted(grouped(findings), key=lambda group: group[0].severity != "error"):
        label = f"{first.severity}[{first.code}]: " if with_code else ""
        lines.append(f"{label}{first.message}" + (f" (and {len(rest)} more like it)" if rest else ""))
    return _shortened(lines[:_MAX_LINES], len(lines))


def _commit_lines(request: ReviewRequest) -> list[str]:
    details = (commit_details(request.repo, commit) for commit in request.commits[:_MAX_LINES])
    return _shortened([f"{each.subject} ({each.author.name})" for each in details], len(request.commits))


def _shortened(first_lines: list[str], total: int) -> list[str]:
    return [*first_lines, f"and {total - len(first_lines)} more"] if total > len(first_lines) else first_lines
