"""Runs the named command, and turns every failure into a message and an exit code."""

import argparse
import io
import os
import sys
from importlib import import_module
from typing import Any

from forge_hooks.cli.parser import Parser, add_command
from forge_hooks.cli.reporting import format_named_in, report_error, write
from forge_hooks.errors import as_forge_error
from forge_hooks.version import __version__

COMMANDS = {
    "init": "write forge-hooks.toml, or add the sources in use that it lacks, and install the hooks",
    "install": "install the git hooks, the server's hook or an agent's hooks",
    "uninstall": "remove the hooks, and put back those that were there before",
    "allow": "add a trusted source, or an exception for packages or paths, to the policy",
    "reviewer": "add, remove or list reviewers",
    "policy": "show the policy, or share one between repositories",
    "check": "check a change with all three gates",
    "lockfiles": "audit whole lockfiles",
    "deps": "list the packages that a change adds, removes or alters; list them all, or find one",
    "task": "keep a piece of work within its scope",
    "undo": "put back uncommitted work that an agent's command discarded",
    "review": "show, sign and share reviews",
    "audit": "say who approved each change on a branch, and what got past the gates",
    "doctor": "look for problems in the set-up",
    "explain": "say what a code means",
    "hook": "run as a hook (the installed hooks call this)",
}


def build_parser(command: str | None) -> Parser:
    """Only the named command's module is imported, since imports are most of a hook's time."""
    parser = Parser(
        prog="forge-hooks",
        description="Git hooks that check lockfiles, scope and signed review.",
        epilog="example:\n  forge-hooks init\n\nexit codes: 0 passed, 1 refused, 2 wrong usage or invalid policy, "
        "3 could not check",
    )
    parser.add_argument("--version", action="version", version=f"forge-hooks {__version__}")
    commands = parser.add_subparsers(dest="command_name", metavar="COMMAND", required=True)
    for name in [command] if command in COMMANDS else COMMANDS:
        subparser = add_command(commands, name, COMMANDS[name])
        if name == command:
            _module(name).configure(subparser)
    return parser


def dispatch(words: list[str]) -> int:
    _prepare_streams()
    args = argparse.Namespace()
    command = words[0] if words else None
    try:
        build_parser(command).parse_args(words, args)
        return int(_module(words[0]).run(args))
    except Exception as error:
        if os.environ.get("FORGE_HOOKS_DEBUG"):
            raise
        mode = getattr(args, "mode", None) or command or "usage"
        failure = as_forge_error(error, "run it again with FORGE_HOOKS_DEBUG=1 for the details, and report them")
        return report_error(failure, mode, getattr(args, "format", None) or format_named_in(words))
    finally:
        write("", sys.stdout)


def _module(command: str) -> Any:
    return import_module(f"forge_hooks.cli.{command}")


def _prepare_streams() -> None:
    """Make printing safe when a stream is closed, or its encoding lacks a character of a file's name."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
