"""The argument parser that every command shares."""

import argparse
from typing import Any, NoReturn

from forge_hooks.errors import UsageError


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        options = {"allow_abbrev": False, "formatter_class": argparse.RawDescriptionHelpFormatter} | options
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"{self.prog} --help")


def set_examples(parser: argparse.ArgumentParser, *commands: str) -> None:
    """Each command is given without the leading `forge-hooks`."""
    heading = "example:" if len(commands) == 1 else "examples:"
    parser.epilog = "\n".join([heading, *(f"  forge-hooks {command}" for command in commands)])
