"""`forge-hooks review run`."""

import argparse
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_report, say
from forge_hooks.cli.review.common import add_change_options, add_key_options, begin_signing, finish_signing
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding, Report
from forge_hooks.review import explain, signing
from forge_hooks.review.signing import Signer
from forge_hooks.review.subject import Subject
from forge_hooks.runner.asking import Panel, RefusedError, ask, refuse_writing_flags
from forge_hooks.runner.packet import Exhibit, exhibits
from forge_hooks.runner.secrets import Secrets
from forge_hooks.text import count, quote

_TIMEOUT = 600
_BUDGET = 400_000
_SUMMARY_LENGTH = 2000


def configure(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser, paths=False)
    option = parser.add_argument
    option("--path", dest="paths", action="append", default=[], help="only this file or folder (repeatable)")
    option("--fallback", action="append", default=[], type=_words, metavar="COMMAND", help="ask this next (repeatable)")
    option("--timeout", type=_seconds, default=_TIMEOUT, metavar="SECONDS", help=f"for each try (default: {_TIMEOUT})")
    option("--budget", type=_bytes, default=_BUDGET, metavar="BYTES", help=f"the packet's size (default: {_BUDGET})")
    add_key_options(parser)
    # It never asks, but a script may pass what it passes to the other signing commands.
    option("--yes", "-y", action="store_true", default=True, help=argparse.SUPPRESS)
    add_format_option(parser)
    option("command", nargs="+", metavar="COMMAND", help="the reviewer, after --")
    set_examples(parser, "review run --key ~/.ssh/bot -- python3 ~/bin/reviewer.py")


def run(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    _require_agent(signer)
    if not subject.change.files:
        raise UsageError(f"there is nothing to review in {subject}", "name the change with --rev REV or --staged")
    pending = set(subject.case.paths())
    paths = [path for path in subject.paths if path in pending]
    try:
        with redirect_stdout(sys.stdout if args.format == "text" else sys.stderr):
            findings = _review(args, subject, signer, paths)
    except RefusedError as error:
        findings = [Finding(gate="review", code=error.code, message=error.message, fix=error.fix)]
    change = subject.change
    report = Report(mode=change.mode, findings=tuple(findings), base=change.base, head=change.head, files=len(paths))
    return print_report(report, args.format)


def _review(args: argparse.Namespace, subject: Subject, signer: Signer, paths: list[str]) -> list[Finding]:
    panel = Panel([args.command, *args.fallback], args.timeout, args.budget)
    refuse_writing_flags(panel)
    files = exhibits(subject.change, paths, Secrets(subject.policy))
    shown = [file.path for file in files if not file.withheld]
    # A rejection may be about a withheld file, and an approval never is.
    reviewer = signer.reviewer
    earlier = signing.counted_verdict(subject, reviewer, paths) or signing.counted_verdict(subject, reviewer, shown)
    if earlier:
        verdict = "approved" if earlier.record.kind == "approve" else "rejected"
        say(f"{reviewer.name} has already {verdict} this content, in record {earlier.id[:12]}, and is not asked again.")
        if not args.no_push:
            signing.publish(subject.repo, subject.remote)
    elif shown and not any(_stopped(subject, paths)):
        _ask_and_sign(args, subject, signer, files, panel)
        subject = subject.refreshed()
    unseen = (_unseen(file, alone=not shown) for file in files if _waits_for_another(subject, file))
    return [*unseen, *_fix_list(subject, paths), *_stopped(subject, paths)]


def _ask_and_sign(
    args: argparse.Namespace, subject: Subject, signer: Signer, files: list[Exhibit], panel: Panel
) -> None:
    answer = ask(subject, files, panel, lambda line: say(line, stream=sys.stderr))
    summary = answer.summary[:_SUMMARY_LENGTH]
    say(*f"{signer.reviewer.name}: {summary}".splitlines()[:1], *(f"  {line}" for line in summary.splitlines()[1:]))
    if answer.passed:
        record = signing.approval(subject, signer, [file.path for file in files if not file.withheld], summary)
        deed = f"approve {count(len(record.files), 'file')}"
    else:
        record = signing.rejection(subject, signer, answer.findings, [file.path for file in files], summary)
        deed = f"reject with {count(len(record.findings), 'finding')}"
    finish_signing(args, subject, signer, record, deed)


def _require_agent(signer: Signer) -> None:
    name = signer.reviewer.name
    if signer.reviewer.is_human:
        raise UsageError(
            f"the key is that of {name}, a human, and a command's verdict is never a human's",
            "name an agent's key with --key; to add one: forge-hooks reviewer add bot PUBKEY_FILE --agent",
        )
    if not signer.enrolled:
        raise UsageError(f"the policy that lists {name} has not landed", "land it on the default branch first")


def _fix_list(subject: Subject, paths: Sequence[str]) -> Iterator[Finding]:
    """Every open finding about this content, whoever raised it."""
    for standing in map(subject.case.standing, paths):
        if standing.vetoes:
            yield from (found for found in explain.findings_for(subject.case, standing) if found.id)


def _stopped(subject: Subject, paths: Sequence[str]) -> Iterator[Finding]:
    for standing in map(subject.case.standing, paths):
        if standing.stopped and not standing.is_approved:
            yield from (found for found in explain.findings_for(subject.case, standing) if not found.id)


def _waits_for_another(subject: Subject, file: Exhibit) -> bool:
    return bool(file.withheld) and not subject.case.standing(file.path).is_approved


def _unseen(file: Exhibit, *, alone: bool) -> Finding:
    return Finding(
        gate="review",
        code="review-missing",
        severity="error" if alone else "warning",
        path=file.path,
        message=f"{file.path} is {file.withheld}, so the reviewer was not shown it and does not approve it",
        fix=f"a human runs: forge-hooks review approve {quote(file.path)}",
    )


def _words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a command: {error}") from error
    if not words:
        raise argparse.ArgumentTypeError("the command is empty")
    return words


def _seconds(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) < 1e6):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0 and below a million")
    return float(text)


def _bytes(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of bytes above 0")
    return int(text)
