"""`forge-hooks review approve` and `reject`."""

import argparse
import re
from contextlib import suppress

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.cli.review.common import add_change_options, add_signing_options, begin_signing, finish_signing, show
from forge_hooks.cli.review.reading import findings_of
from forge_hooks.errors import UsageError
from forge_hooks.review import signing
from forge_hooks.review.dispute import objections_of
from forge_hooks.review.record import Remark
from forge_hooks.review.screen import screen
from forge_hooks.review.subject import Subject
from forge_hooks.text import count

_LINE = re.compile(r"(?<=.):(?=([0-9]{0,9}):(.*\S.*))", re.DOTALL)
_STILL_SHOWN = 5


def configure_approve(parser: argparse.ArgumentParser) -> None:
    add_change_options(parser)
    add_signing_options(parser)
    set_examples(parser, "review approve --rev origin/feature", "review approve --staged --key ~/.ssh/id_ed25519")


def run_approve(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    record = signing.approval(subject, signer)
    show(screen(subject, record.files, signer.reviewer))
    finish_signing(args, subject, signer, record, f"approve {count(len(record.files), 'file')}")
    if left := [finding for finding in findings_of(subject.refreshed()) if finding.severity == "error"]:
        say("It cannot land yet:", *(f"  {finding.message}" for finding in left[:_STILL_SHOWN]))
        say("See what to do about it: forge-hooks review status")
    return 0


def configure_reject(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--finding",
        action="extend",
        nargs="+",
        required=True,
        type=_readings,
        metavar="PATH:LINE:TEXT",
        help="what is wrong, and where; with no LINE, it is about the whole file (repeatable)",
    )
    add_change_options(parser)
    add_signing_options(parser)
    set_examples(parser, "review reject --rev origin/feature --finding 'src/pay.py:41:the amount is not checked'")


def run_reject(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    remarks = [_meant(subject, readings) for readings in args.finding]
    record = signing.rejection(subject, signer, remarks)
    show(screen(subject, record.files, signer.reviewer))
    signed = finish_signing(args, subject, signer, record, f"reject with {count(len(remarks), 'finding')}")
    say(*(f"  finding {found.short_id}: {found.remark.path}: {found.remark.text}" for found in objections_of(signed)))
    return 0


def _readings(text: str) -> list[Remark]:
    """A path and a text may both hold what looks like `:LINE:`."""
    readings = [Remark(text[: at.start()], int(at[1] or 0) or None, at[2].strip()) for at in _LINE.finditer(text)]
    if not readings:
        raise argparse.ArgumentTypeError(f"{text!r} is not PATH:LINE:TEXT (plain paths go before --finding)")
    return readings


def _meant(subject: Subject, readings: list[Remark]) -> Remark:
    """The first that is about a file under review."""
    for remark in readings:
        with suppress(UsageError, OSError):
            if (path := subject.path_named(remark.path)) in subject.paths:
                return remark._replace(path=path)
    return readings[0]._replace(path=subject.path_named(readings[0].path))
