"""The `review` subcommands by which a person signs a record: approve, reject, override, answer, waive and reopen."""

import argparse
import re
from collections.abc import Sequence
from contextlib import suppress

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.cli.review.common import (
    add_change_options,
    add_reason_option,
    add_signing_options,
    begin_signing,
    finish_signing,
)
from forge_hooks.cli.review.screen import gates_report, one_line_each, refuses, show_change
from forge_hooks.errors import UsageError
from forge_hooks.policy.model import POLICY_FILE, Reviewer
from forge_hooks.policy.reviewers import may_override
from forge_hooks.review.approval.rejections import ReviewFinding, findings_in
from forge_hooks.review.records.record import FindingText
from forge_hooks.review.workflow import signing
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util.text import count

_LINE_AND_TEXT = re.compile(r"(?<=.):(?=([0-9]{0,9}):(.*\S.*))", re.DOTALL)
_MAX_FILES_CHECKED_AGAIN = 5000  # With more, the reviewer would wait seconds for one sentence.

_NOT_AN_APPROVAL = "Closing a finding does not approve the file. See what is still needed:"


def configure_approve(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    add_reason_option(parser, required=False)
    add_signing_options(parser)
    set_examples(parser, "review approve --rev origin/feature", "review approve --staged --key ~/.ssh/id_ed25519")


def run_approve(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    record = signing.approval(request, signer, reason=args.reason or "")
    show_change(args, request, record.files, signer.reviewer)
    finish_signing(args, request, signer, record, f"approve {count(len(record.files), 'file')}")
    _say_what_still_blocks(request.refreshed())
    return 0


def _say_what_still_blocks(request: ReviewRequest) -> None:
    if len(request.selected_change.files) > _MAX_FILES_CHECKED_AGAIN:
        say(f"See whether it can land: {request.command('status')}")
        return
    report = gates_report(request)
    if problems := one_line_each(finding for finding in report.findings if refuses(finding)):
        if report.errors:
            say("It still does not pass:" if request.landed_in else "It cannot land yet:")
        else:
            say("It passes only because of `warn`:")
        say(*(f"  {problem}" for problem in problems), f"See what to do about it: {request.command('status')}")
    elif not request.path_arguments:
        say("It passes now." if request.landed_in else "It can land now.")


def configure_reject(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--finding",
        action="extend",
        nargs="+",
        required=True,
        type=_possible_splits,
        metavar="PATH:LINE:TEXT",
        help="what is wrong, and where; with no LINE, it is about the whole file (repeatable)",
    )
    add_change_options(parser)
    add_signing_options(parser)
    set_examples(parser, "review reject --rev origin/feature --finding 'src/pay.py:41:the amount is not checked'")


def run_reject(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    finding_texts = [_choose_split(request, splits) for splits in args.finding]
    record = signing.rejection(request, signer, finding_texts)
    show_change(args, request, request.paths, signer.reviewer)
    signed = finish_signing(args, request, signer, record, f"reject with {count(len(finding_texts), 'finding')}")
    for finding in findings_in(signed):
        say(f"  finding {finding.short_id}: {finding.details.path}: {finding.details.text}")
    return 0


def _possible_splits(text: str) -> list[FindingText]:
    """Every way to split PATH:LINE:TEXT. There can be several, since a path or a text may contain `:12:` too."""
    splits = [
        FindingText(text[: match.start()], int(match[1] or 0) or None, match[2].strip())
        for match in _LINE_AND_TEXT.finditer(text)
    ]
    if not splits:
        raise argparse.ArgumentTypeError(f"{text!r} is not PATH:LINE:TEXT (plain paths go before --finding)")
    return splits


def _choose_split(request: ReviewRequest, splits: list[FindingText]) -> FindingText:
    """The first split whose path is a file under review, or else the first split."""
    for split in splits:
        with suppress(UsageError, OSError):
            if (path := request.resolve_path(split.path)) in request.paths:
                return split._replace(path=path)
    return splits[0]._replace(path=request.resolve_path(splits[0].path))


def configure_override(parser: argparse.ArgumentParser) -> None:
    add_reason_option(parser)
    add_change_options(parser)
    add_signing_options(parser)
    set_examples(parser, "review override --reason 'payments are down, and nobody else is awake'")


def run_override(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    _require_permission(request, signer.reviewer)
    record = signing.approval(request, signer, _paths_to_override(request, signer.reviewer), args.reason, "override")
    show_change(args, request, record.files, signer.reviewer)
    finish_signing(args, request, signer, record, f"override the review of {count(len(record.files), 'file')}")
    _say_what_still_blocks(request.refreshed())
    return 0


def _require_permission(request: ReviewRequest, reviewer: Reviewer) -> None:
    if may_override(request.policy, reviewer):
        return
    if names := request.policy.review.override:
        fix = f"ask {' or '.join(names)} to run it, or get the change approved"
    else:
        fix = f'get the change approved; to allow overrides, add override = ["NAME"] under [review] in {POLICY_FILE}'
    raise UsageError(f"{reviewer.name} may not override review: only a human in `review.override` can", fix)


def _paths_to_override(request: ReviewRequest, reviewer: Reviewer) -> list[str]:
    """The selected files that an override would count for."""
    rules = request.review.requirements
    paths = [path for path in request.paths if rules.can_override(reviewer, path)]
    if request.paths and not paths:
        path = request.paths[0]
        why = "is a guard file" if rules.is_guard(path) else f"is outside the `paths` of {reviewer.name}"
        raise UsageError(
            f"there is nothing to override: {path} {why}", f"see who can approve it: {request.command('status')}"
        )
    return paths


def configure_answer(parser: argparse.ArgumentParser) -> None:
    _add_findings(parser)
    parser.add_argument("--by", required=True, metavar="PATH", help="the file that contains the fix")
    _add_common_options(parser, "review answer 3f2a9c41d07b-1 --by src/limits.py")


def run_answer(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    findings = signing.find_findings(request, args.findings)
    fix_path = request.resolve_path(args.by)
    record = signing.answer(request, signer, findings, fix_path)
    show_change(args, request, record.files)
    _print_findings(findings)
    finish_signing(args, request, signer, record, f"answer {count(len(findings), 'finding')} by {fix_path}")
    say(f"{_NOT_AN_APPROVAL} {request.command('status')}")
    return 0


def configure_waive(parser: argparse.ArgumentParser) -> None:
    _add_findings(parser)
    add_reason_option(parser)
    _add_common_options(parser, "review waive 3f2a9c41d07b-1 --reason 'the caller checks it'")


def run_waive(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    findings = signing.find_findings(request, args.findings)
    record = signing.waiver(request, signer, findings, args.reason)
    _print_findings(findings)
    finish_signing(args, request, signer, record, f"waive {count(len(findings), 'finding')}")
    say(f"{_NOT_AN_APPROVAL} {request.command('status')}")
    return 0


def configure_reopen(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the file that was rejected too many times")
    add_reason_option(parser)
    _add_common_options(parser, "review reopen src/pay.py --reason 'the brief is clearer now'")


def run_reopen(args: argparse.Namespace) -> int:
    request, signer = begin_signing(args)
    path = request.resolve_path(args.path)
    record = signing.reopening(request, signer, path, args.reason)
    show_change(args, request, [path])
    finish_signing(args, request, signer, record, f"reopen {path}")
    return 0


def _add_findings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("findings", nargs="+", metavar="FINDING", help="an id, as `review status` shows it")


def _add_common_options(parser: argparse.ArgumentParser, example: str) -> None:
    add_change_options(parser, paths=False)
    add_signing_options(parser)
    set_examples(parser, example)


def _print_findings(findings: Sequence[ReviewFinding]) -> None:
    for finding in findings:
        reviewer, details = finding.rejection.reviewer, finding.details
        say(f"finding {finding.short_id} by {reviewer.name}: {details.path}: {details.text}")
