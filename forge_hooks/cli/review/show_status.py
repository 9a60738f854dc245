"""`forge-hooks review show` and `status`."""

import argparse

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_report, say
from forge_hooks.cli.review.common import add_change_options, add_full_option, note_unfetched_store, request_from_args
from forge_hooks.cli.review.screen import show_change
from forge_hooks.engine.requests import check_all_gates, enforced_policy
from forge_hooks.findings import Report
from forge_hooks.output.progress import progress
from forge_hooks.review.approval.result import refused_files
from forge_hooks.review.approval.status import FileStatus
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.tasks.current import open_task_scope


def configure_show(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    add_full_option(parser)
    set_examples(parser, "review show --pr 12", "review show --rev origin/feature --full src/")


def run_show(args: argparse.Namespace) -> int:
    request = request_from_args(args)
    show_change(args, request, request.paths)
    return 0


def configure_status(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    add_format_option(parser)
    set_examples(parser, "review status", "review status --staged --format json")


def run_status(args: argparse.Namespace) -> int:
    request = request_from_args(args)
    with progress("checking"):
        report = check_all_gates(request, open_task_scope(request.repo))
        if report.review.result == "unreviewed" and request.landed_in and ".." not in (args.rev or ""):
            request, report = _as_audited(request, report)
    if args.format == "text":
        note_unfetched_store(request.repo)
        say(*_table(request, report), "")
    return print_report(report, args.format)


def _as_audited(request: ReviewRequest, report: Report) -> tuple[ReviewRequest, Report]:
    """A landed commit that lacks approval alone may have been approved together with others."""
    from forge_hooks.audit.steps import as_it_was_approved, with_review_of

    approved = as_it_was_approved(request)
    return (
        (approved, with_review_of(report, check_all_gates(approved, open_task_scope(request.repo))))
        if approved
        else (request, report)
    )


def _table(request: ReviewRequest, report: Report) -> list[str]:
    """A heading, and a row for each file that says whether it is approved."""
    policy, target = request.policy, request.target
    if not policy.reviewers:
        return ["Review is not set up. Turn it on with: forge-hooks reviewer add NAME KEYS_FILE"]
    rows = [f"Review of {request}{'' if policy.is_protected(target) else ', which is not protected'}:"]
    if request.landed_in:
        rows.append("  This has landed already. It is checked against the branch as it was before.")
    elif not request.change.files:
        rows.append("  There is no change to review. To check a commit that has landed, name it with --rev.")
    statuses = {path: request.review.file_status(path) for path in request.review.paths()}
    all_pass = all(status.passes for status in statuses.values())
    refused = set() if all_pass else {status.path for status in refused_files(request.review)}
    if (
        report.review.result == "not-required"
        and policy.is_protected(target)
        and not enforced_policy(request).is_protected(target)
    ):
        rows.append("  The policy that turns review on had not landed before this change, so it does not apply.")
        statuses.clear()
    for path in request.paths:
        if path in statuses:
            rows.append(_row(statuses[path], passes=path not in refused))
        elif (edit := request.review.pending.edit_on_target(path)).old == edit.new:
            rows.append(f"  no need   {path} ({target} has this edit already; for who approved it: forge-hooks audit)")
        else:
            rows.append(f"  no need   {path}")
    return rows


def _row(status: FileStatus, *, passes: bool) -> str:
    if passes and not status.is_required:
        state = "no need"
    elif passes:
        state = "override" if status.override else "approved"
    elif status.blocking_findings:
        state = "rejected"
    else:
        state = "stopped" if status.stopped else "waiting"
    row = f"  {state:<9} {status.path}"
    if status.override:
        row += f" (overridden by {status.override.reviewer.name})"
    if approvers := ", ".join(sorted({approval.name for approval in status.records})):
        return f"{row} (approved by {approvers})"
    return f"{row} (commit by commit)" if passes and not status.passes else row
