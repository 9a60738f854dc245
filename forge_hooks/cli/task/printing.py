"""Prints the results of the `task` commands in each output format."""

import sys
from collections.abc import Sequence

from forge_hooks.cli.reporting import print_findings, print_report, say, write
from forge_hooks.findings import Finding, Report
from forge_hooks.git.repository import Repository
from forge_hooks.output import text
from forge_hooks.output.json import document, dumps
from forge_hooks.tasks import history, summary
from forge_hooks.tasks.log import entry_document, log_entries
from forge_hooks.tasks.records.blocked import blocked_calls
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.restore.write_back import UndoResult
from forge_hooks.util.text import escape_surrogates


def warn(findings: Sequence[Finding]) -> None:
    print_findings(findings, sys.stderr)


def note(message: str) -> None:
    say(f"forge-hooks: {message}", stream=sys.stderr)


def structured_report(report: Report, warnings: Sequence[Finding], undone: UndoResult | None, format_name: str) -> int:
    """Print a report in any format but text, and return its exit code."""
    report = report._replace(findings=(*report.findings, *(undone.warnings if undone else ()), *warnings))
    if undone:
        note(summary.undo_line(undone))
    if not undone or format_name != "json":
        return print_report(report, format_name)
    extra_fields = {"restored": undone.paths, "quarantines": list(map(str, undone.quarantines))}
    write(
        dumps(document(report) | {key: list(map(escape_surrogates, paths)) for key, paths in extra_fields.items()}),
        sys.stdout,
    )
    return report.exit_code


def pass_result(ended: Pass, warnings: Sequence[Finding], undone: UndoResult | None, format_name: str) -> int:
    assert ended.result
    if format_name != "text":
        return structured_report(ended.result.report, warnings, undone, format_name)
    say(*summary.summary(ended, undone))
    return ended.result.report.exit_code


def undo_result(undone: UndoResult, warnings: Sequence[Finding], format_name: str) -> int:
    if format_name != "text":
        return structured_report(Report(mode="task"), warnings, undone, format_name)
    warn(undone.warnings)
    say(f"forge-hooks: {summary.undo_line(undone)}")
    return 0


def log(repo: Repository, which: str | None, format_name: str, *, everywhere: bool) -> None:
    """Print all the passes, or one in full."""
    entries = log_entries(repo, everywhere=everywhere)
    passes = [entry.task_pass for entry in entries]
    only = None if which is None else history.find_pass(passes, which)
    chosen = [entry for entry in entries if only in (None, entry.task_pass)]
    if format_name == "json":
        # Each work tree numbers its own passes.
        failure = None if everywhere else history.latest_failure(passes)
        documents = list(map(entry_document, chosen))
        write(dumps({"version": 1, "passes": documents, "latest_failure": failure and failure.number}), sys.stdout)
    elif everywhere:
        outside_tasks = [call for call in blocked_calls(repo.shared_state_dir) if call.token is None]
        say(*summary.log_of_all(entries, outside_tasks))
    elif only is None:
        say(*summary.log(passes))
    else:
        say(*summary.detail(only), *(f"blocked: {call.code}: {call.summary}" for call in chosen[0].blocked))
        if only.result and (findings := only.result.report.findings):
            write("\n" + text.paragraphs(findings, text.wants_colour(sys.stdout)).removesuffix("\n"), sys.stdout)
