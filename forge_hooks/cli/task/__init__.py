"""The arguments of `forge-hooks task`. The commands themselves are in `actions`."""

import argparse
import re

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.reporting import add_format_option
from forge_hooks.git.objects import decode_name, encode_name
from forge_hooks.policy.model import Age

_NAME_HELP = "which task, if several are open"


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="action", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        return add_command(commands, name, summary, *(f"task {name} {example}".strip() for example in examples))

    _start_options(command("start", "set the scope and take a snapshot of the work tree", "login --scope src/auth"))

    status = command("status", "check what the open task has changed so far", "--format json")
    _optional(status, "name", _NAME_HELP)

    finish = command("finish", "check the changes and end the task", "--declared 'src/auth/{form,session}.py'")
    _optional(finish, "name", _NAME_HELP)
    finish.add_argument(
        "--declared",
        nargs="+",
        action="extend",
        type=_as_utf8,
        metavar="PATHS",
        help="the files that the agent says it changed; - reads standard input",
    )

    runner = command("run", "start a task, run a command and finish", "login --scope src/auth --restore -- make fix")
    _start_options(runner)
    runner.add_argument("--restore", action="store_true", help="put refused paths back afterwards")
    runner.add_argument(
        "--worktree", action="store_true", help="run in a new work tree, on a new branch NAME from the default branch"
    )
    runner.add_argument("--timeout", type=_seconds, metavar="TIME", help="end the command after this long, such as 2h")
    # Any other `nargs` would take a second `--` out of the command.
    runner.add_argument("command", nargs=argparse.PARSER, metavar="-- COMMAND", help="the program and its arguments")

    restore = command("restore", "put refused paths back, and save what they replace", "")
    _optional(restore, "name", "which task (default: the open one, else the last)")

    rollback = command("rollback", "put the whole work tree back, and save what it replaces", "", "2", "login")
    _optional(
        rollback,
        "which",
        "a number: to the end of that pass; a name: to the start of that task (default: undo the last pass)",
    )

    log = command("log", "list the passes, or show one in full", "", "2", "--all")
    which = log.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="every work tree's, with checks, blocked calls and review")
    _optional(which, "which", "a pass's number, or a task's name for its last pass")
    for subparser in commands.choices.values():
        add_format_option(subparser)
    set_examples(parser, "task start login --scope src/auth", "task finish", "task run docs --scope docs -- make docs")


def run(args: argparse.Namespace) -> int:
    from forge_hooks.cli.task.actions import perform

    return perform(args)


def _optional(parser: argparse._ActionsContainer, name: str, summary: str) -> None:
    parser.add_argument(name, nargs="?", type=_as_utf8, metavar="NAME" if name == "name" else "PASS", help=summary)


def _start_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", type=_not_blank, metavar="NAME", help="the task's name; use it again to make another pass"
    )
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "--scope",
        action="append",
        default=[],
        type=_not_blank,
        metavar="GLOB",
        help="what the task may change, from the repository's root (repeatable; default: whatever is not reserved)",
    )
    scope.add_argument("--read-only", action="store_true", help="the task may change nothing")
    parser.add_argument("--role", type=_as_utf8, help="also apply this role from the policy")
    parser.add_argument(
        "--brief",
        type=_as_utf8,
        metavar="TEXT",
        help="what the task was asked to do; tasks with the same brief count as one task",
    )
    repeat = parser.add_mutually_exclusive_group()
    for flag, summary in (
        ("continue", "if the task has run before, also count the changes since its first pass"),
        ("new", "if the task has run before, start again from a new snapshot"),
    ):
        repeat.add_argument(f"--{flag}", dest="repeat", action="store_const", const=flag, help=summary)


def _seconds(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,4}[smhd]?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a length of time such as 90s, 30m or 2h")
    return int(text) if text.isdecimal() else Age(text).seconds


def _not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return _as_utf8(text)


def _as_utf8(word: str) -> str:
    """Read an argument as UTF-8. In an ASCII locale, Python passes non-ASCII bytes as separate surrogates."""
    return decode_name(encode_name(word))
