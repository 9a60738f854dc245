"""`forge-hooks task`: its flags. What each command does is in `actions`."""

import argparse

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.reporting import add_format_option
from forge_hooks.git.objects import decode_name, encode_name

_NAME_HELP = "which task, where a read-only one is open beside another"


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="action", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        return add_command(commands, name, summary, *(f"task {name} {example}".strip() for example in examples))

    _start_options(command("start", "pin a scope and take a snapshot of the work tree", "login --scope src/auth"))

    status = command("status", "show the split so far", "--format json")
    status.add_argument("name", nargs="?", type=_text, metavar="NAME", help=_NAME_HELP)

    finish = command("finish", "give the verdict and end the task", "--declared 'src/auth/{form,session}.py'")
    finish.add_argument("name", nargs="?", type=_text, metavar="NAME", help=_NAME_HELP)
    finish.add_argument(
        "--declared",
        nargs="+",
        action="extend",
        type=_text,
        metavar="PATHS",
        help="what the agent says it changed; - reads it in",
    )

    runner = command("run", "start a task, run a command and finish", "login --scope src/auth --restore -- make fix")
    _start_options(runner)
    runner.add_argument("--restore", action="store_true", help="put refused paths back afterwards")
    # Any other `nargs` would take a second `--` out of the command.
    runner.add_argument("command", nargs=argparse.PARSER, metavar="-- COMMAND", help="the program and its arguments")

    restore = command("restore", "put refused paths back, and keep what was there", "")
    restore.add_argument(
        "name", nargs="?", type=_text, metavar="NAME", help="which task (default: the open one, else the last)"
    )

    rollback = command("rollback", "put the whole work tree back, and keep what was there", "", "2", "login")
    rollback.add_argument(
        "which",
        nargs="?",
        type=_text,
        metavar="PASS",
        help="a number: to the end of that pass; a name: to the start of that task (default: undo the last pass)",
    )

    log = command("log", "list the passes, or show one in full", "", "2")
    log.add_argument(
        "which", nargs="?", type=_text, metavar="PASS", help="a pass's number, or a task's name for its last pass"
    )
    for subparser in commands.choices.values():
        add_format_option(subparser)
    set_examples(parser, "task start login --scope src/auth", "task finish", "task run docs --scope docs -- make docs")


def run(args: argparse.Namespace) -> int:
    from forge_hooks.cli.task.actions import perform

    return perform(args)


def _start_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=_not_blank, metavar="NAME", help="passes with one name are one task")
    bounds = parser.add_mutually_exclusive_group()
    bounds.add_argument(
        "--scope",
        action="append",
        default=[],
        type=_not_blank,
        metavar="GLOB",
        help="what it may change, from the repository's root (repeatable; default: whatever is not reserved)",
    )
    bounds.add_argument("--read-only", action="store_true", help="it may change nothing")
    parser.add_argument("--role", type=_text, help="also hold it to this role of the policy")
    parser.add_argument(
        "--brief", type=_text, metavar="TEXT", help="what it was asked to do; the same brief is the same task"
    )
    repeat = parser.add_mutually_exclusive_group()
    for flag, summary in (("continue", "grade a repeat from its first pass"), ("new", "start a repeat afresh")):
        repeat.add_argument(f"--{flag}", dest="repeat", action="store_const", const=flag, help=summary)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return _text(text)


def _text(word: str) -> str:
    """In an ASCII locale, Python hands over the bytes of an accent one by one."""
    return decode_name(encode_name(word))
