"""`forge-hooks review answer`, `waive` and `reopen`."""

import argparse
from collections.abc import Sequence

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.cli.review.common import add_change_options, add_signing_options, begin_signing, finish_signing, show
from forge_hooks.review import settling
from forge_hooks.review.dispute import Objection
from forge_hooks.review.screen import screen
from forge_hooks.text import count

_NOT_AN_APPROVAL = "Closing a finding is not approving. See what is left: forge-hooks review status"


def configure_answer(parser: argparse.ArgumentParser) -> None:
    _add_findings(parser)
    parser.add_argument("--by", required=True, metavar="PATH", help="the file that holds the fix")
    _add_shared(parser, "review answer 3f2a9c41d07b-1 --by src/limits.py")


def run_answer(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    objections = settling.find_objections(subject, args.findings)
    by = subject.path_named(args.by)
    record = settling.answer(subject, signer, objections, by)
    show(screen(subject, record.files))
    _list(objections)
    finish_signing(args, subject, signer, record, f"answer {count(len(objections), 'finding')} by {by}")
    say(_NOT_AN_APPROVAL)
    return 0


def configure_waive(parser: argparse.ArgumentParser) -> None:
    _add_findings(parser)
    _add_reason(parser)
    _add_shared(parser, "review waive 3f2a9c41d07b-1 --reason 'the caller checks it'")


def run_waive(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    objections = settling.find_objections(subject, args.findings)
    record = settling.waiver(subject, signer, objections, args.reason)
    _list(objections)
    finish_signing(args, subject, signer, record, f"waive {count(len(objections), 'finding')}")
    say(_NOT_AN_APPROVAL)
    return 0


def configure_reopen(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="the stopped file")
    _add_reason(parser)
    _add_shared(parser, "review reopen src/pay.py --reason 'the brief is clearer now'")


def run_reopen(args: argparse.Namespace) -> int:
    subject, signer = begin_signing(args)
    path = subject.path_named(args.path)
    record = settling.reopening(subject, signer, path, args.reason)
    show(screen(subject, [path]))
    finish_signing(args, subject, signer, record, f"reopen {path}")
    return 0


def _add_findings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("findings", nargs="+", metavar="FINDING", help="an id, as `review status` shows it")


def _add_reason(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", required=True, type=_not_blank, metavar="TEXT", help="why, for the log")


def _add_shared(parser: argparse.ArgumentParser, example: str) -> None:
    add_change_options(parser, paths=False)
    add_signing_options(parser)
    set_examples(parser, example)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it may not be empty")
    return text.strip()


def _list(objections: Sequence[Objection]) -> None:
    for found in objections:
        say(f"finding {found.short_id} by {found.rejection.reviewer.name}: {found.remark.path}: {found.remark.text}")
