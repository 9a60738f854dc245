"""`forge-hooks review`."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.review import reading, records, running, settling, verdicts


class _Command(NamedTuple):
    summary: str
    configure: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


_COMMANDS = {
    "show": _Command("print the change as a reviewer sees it", reading.configure_show, reading.run_show),
    "approve": _Command("sign the change as approved", verdicts.configure_approve, verdicts.run_approve),
    "reject": _Command("sign the change as rejected, with findings", verdicts.configure_reject, verdicts.run_reject),
    "answer": _Command("close findings whose fix is in another file", settling.configure_answer, settling.run_answer),
    "waive": _Command(
        "close findings without a fix (human maintainers only)", settling.configure_waive, settling.run_waive
    ),
    "reopen": _Command(
        "let agents review a stopped file again (human maintainers only)",
        settling.configure_reopen,
        settling.run_reopen,
    ),
    "run": _Command(
        "have a command review the change, and sign its verdict with an agent's key", running.configure, running.run
    ),
    "status": _Command(
        "say what each file still needs, and who can give it", reading.configure_status, reading.run_status
    ),
    "log": _Command("list the records, and how long files waited for humans", records.configure_log, records.run_log),
    "sync": _Command(
        "fetch the remote's records, and publish the local ones", records.configure_sync, records.run_sync
    ),
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="review_command", metavar="COMMAND", required=True)
    for name, command in _COMMANDS.items():
        command.configure(add_command(commands, name, command.summary))
    set_examples(parser, "review status", "review approve --key ~/.ssh/id_ed25519")


def run(args: argparse.Namespace) -> int:
    return _COMMANDS[args.review_command].run(args)
