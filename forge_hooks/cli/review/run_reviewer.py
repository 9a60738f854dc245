"""`forge-hooks review run`: has a program review the change, and signs its verdict."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from forge_hooks.autoreview.attempts import NoVerdictError, ReviewerCommands, refuse_writing_flags
from forge_hooks.autoreview.command import command_words
from forge_hooks.autoreview.run import ReviewerRun
from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_report, say
from forge_hooks.cli.review.common import (
    add_change_options,
    add_publishing_options,
    begin_signing,
    finish_signing,
    run_after_publish,
)
from forge_hooks.review.workflow import signing
from forge_hooks.util.terminal import is_terminal
from forge_hooks.util.text import count

_DEFAULT_TIMEOUT = 600
_DEFAULT_BUDGET = 400_000


def configure_run(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser, paths=False)
    option = parser.add_argument
    option(
        "--path",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="only this file or folder (repeatable)",
    )
    option(
        "--fallback",
        action="append",
        default=[],
        type=_command,
        metavar="COMMAND",
        help="a reviewer to ask if the first gives no answer (repeatable)",
    )
    option(
        "--timeout",
        type=_seconds,
        default=_DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"the time limit for each try (default: {_DEFAULT_TIMEOUT})",
    )
    option(
        "--budget",
        type=_bytes,
        default=_DEFAULT_BUDGET,
        metavar="BYTES",
        help=f"the largest packet to send (default: {_DEFAULT_BUDGET})",
    )
    add_publishing_options(parser)
    # This command never asks for confirmation. It accepts --yes so that scripts can pass it to any signing command.
    option("--yes", "-y", action="store_true", default=True, help=argparse.SUPPRESS)
    add_format_option(parser)
    option("command", nargs="+", metavar="COMMAND", help="the reviewer, after --")
    set_examples(parser, "review run --key ~/.ssh/bot -- python3 ~/bin/reviewer.py")


def run_run(args: argparse.Namespace) -> int:
    reviewer_run = ReviewerRun(*begin_signing(args))
    commands = ReviewerCommands([args.command, *args.fallback], args.timeout, args.budget)
    try:
        refuse_writing_flags(commands)
        with redirect_stdout(sys.stdout if args.format == "text" else sys.stderr):
            _review(args, reviewer_run, commands)
    except NoVerdictError as error:
        report = reviewer_run.failure(error)
        return print_report(report, args.format, sys.stderr if report.failure else None)
    return print_report(reviewer_run.report(), args.format)


def _review(args: argparse.Namespace, reviewer_run: ReviewerRun, commands: ReviewerCommands) -> None:
    """Ask the reviewer and sign its verdict, unless it has given one already or there is nothing to ask."""
    request, name = reviewer_run.request, reviewer_run.signer.reviewer.name
    if reviewer_run.left_to_others:
        say(f"{name} is not asked about {count(reviewer_run.left_to_others, 'file')} outside its `paths`.")
    if earlier := reviewer_run.earlier_verdict():
        verdict = "approved" if earlier.record.kind == "approve" else "rejected"
        say(f"{name} has already {verdict} this content, in record {earlier.id[:12]}, and is not asked again.")
        if not args.no_push and (published := signing.publish(request.repo, request.remote)) and published.records:
            run_after_publish(request.repo)
    elif reviewer_run.has_files_to_review():
        with _progress() as report_progress:
            record = reviewer_run.ask_reviewer(commands, report_progress)
        first, *rest = f"{name}: {record.reason}".splitlines()
        say(first, *(f"  {line}" for line in rest))
        approval = f"approve {count(len(record.files), 'file')}"
        action = f"reject with {count(len(record.findings), 'finding')}" if record.findings else approval
        finish_signing(args, request, reviewer_run.signer, record, action)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A function that prints a progress line: at once on a terminal, otherwise when the block ends.

    With `| tee run.log`, printing earlier would write to the work tree, and that would be blamed on the reviewer.
    """
    delayed: list[str] = []
    try:
        yield (lambda line: say(line, stream=sys.stderr)) if is_terminal(sys.stderr) else delayed.append
    finally:
        say(*delayed, stream=sys.stderr)


def _command(text: str) -> list[str]:
    try:
        return command_words(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a command: {error}") from error


def _seconds(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) < 1e6):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0 and below a million")
    return float(text)


def _bytes(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of bytes above 0")
    return int(text)
