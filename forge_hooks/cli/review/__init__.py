"""`forge-hooks review`."""

import argparse
from importlib import import_module
from typing import Any

from forge_hooks.cli.parser import set_examples

# Each names a module and, where it holds several commands, the ending of their `configure_` and `run_` functions.
_COMMANDS = {
    "show": ("review.reading:show", "print the change as a reviewer sees it"),
    "approve": ("review.verdicts:approve", "sign the change as approved"),
    "reject": ("review.verdicts:reject", "sign the change as rejected, with findings"),
    "answer": ("review.settling:answer", "close findings whose fix is in another file"),
    "waive": ("review.settling:waive", "close findings without a fix (human maintainers only)"),
    "reopen": ("review.settling:reopen", "let agents review a stopped file again (human maintainers only)"),
    "run": ("review_run", "have a command review the change, and sign its verdict with an agent's key"),
    "status": ("review.reading:status", "say what each file still needs, and who can give it"),
    "log": ("review.records:log", "list the records, and how long files waited for humans"),
    "sync": ("review.records:sync", "fetch the remote's records, and publish the local ones"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="review_command", metavar="COMMAND", required=True)
    for name, (_, summary) in _COMMANDS.items():
        _function(name, "configure")(commands.add_parser(name, help=summary, description=summary))
    set_examples(parser, "review status", "review approve --key ~/.ssh/id_ed25519")


def run(args: argparse.Namespace) -> int:
    return int(_function(args.review_command, "run")(args))


def _function(command: str, verb: str) -> Any:
    module, _, ending = _COMMANDS[command][0].partition(":")
    return getattr(import_module(f"forge_hooks.cli.{module}"), f"{verb}_{ending}" if ending else verb)
