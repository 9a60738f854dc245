"""`forge-hooks review show` and `status`."""

import argparse
from dataclasses import replace

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_report, say
from forge_hooks.cli.review.common import add_change_options, note_unfetched_store, show, subject_of
from forge_hooks.findings import Finding, Report
from forge_hooks.review.check import check_change
from forge_hooks.review.screen import screen
from forge_hooks.review.subject import Subject
from forge_hooks.review.verdict import Standing


def configure_show(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    set_examples(parser, "review show", "review show --rev origin/feature src/")


def run_show(args: argparse.Namespace) -> int:
    subject = subject_of(args)
    show(screen(subject, subject.paths))
    return 0


def configure_status(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    add_format_option(parser)
    set_examples(parser, "review status", "review status --staged --format json")


def run_status(args: argparse.Namespace) -> int:
    subject = subject_of(args)
    findings = findings_of(subject)
    if args.format == "text":
        note_unfetched_store(subject.repo)
        say(*_table(subject, findings), "")
    change = subject.change
    report = Report(
        mode=change.mode, findings=tuple(findings), base=change.base, head=change.head, files=len(subject.paths)
    )
    return print_report(report, args.format)


def findings_of(subject: Subject) -> list[Finding]:
    """The gate's findings on the subject's paths. For a target that is not protected they only inform."""
    if not subject.policy.reviewers:
        return []
    paths = {None, *subject.paths}
    findings = [finding for finding in check_change(subject.change, subject.policy) if finding.path in paths]
    if subject.policy.is_protected(subject.target):
        return findings
    return [replace(finding, severity="warning") for finding in findings]


def _table(subject: Subject, findings: list[Finding]) -> list[str]:
    if not subject.policy.reviewers:
        return ["Review is not set up. Turn it on with: forge-hooks reviewer add NAME PUBKEY_FILE"]
    protected = subject.policy.is_protected(subject.target)
    rows = [f"Review of {subject}{'' if protected else ', which is not protected'}:"]
    pending = set(subject.case.paths())
    objected = {finding.path for finding in findings if not finding.code.startswith("review-record-")}
    for path in subject.paths:
        if path in pending:
            rows.append(_row(subject.case.standing(path), passes=path not in objected))
        else:
            rows.append(f"  no need   {path}")
    return rows


def _row(standing: Standing, *, passes: bool) -> str:
    if passes:
        state = "approved"
    elif standing.vetoes:
        state = "rejected"
    else:
        state = "stopped" if standing.stopped else "waiting"
    row = f"  {state:<9} {standing.path}"
    if approvers := ", ".join(sorted(reviewer.name for reviewer in standing.approvers)):
        return f"{row} (approved by {approvers})"
    return f"{row} (commit by commit)" if passes else row
