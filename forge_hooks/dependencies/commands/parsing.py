"""Tells whether a package manager's command installs anything, by the table in `table.py`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forge_hooks.dependencies.commands.model import InstallCommand, InstallMode
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS, PackageManager
from forge_hooks.util.arguments import Arguments, split_arguments

# What follows the first operand belongs to the program that is run.
_RUNNING: tuple[InstallMode, ...] = ("run", "fetch-and-run", "sync-and-run", "create")
_GLOBAL = (("-g", ""), ("--global", ""), ("--global", "true"), ("--location", "global"), ("-L", "global"))


def install_commands(
    program: str, line: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> Iterator[InstallCommand]:
    """`program` is the row of the table that the line's first word stands for."""
    manager = PACKAGE_MANAGERS[program]
    words = [word for word in line[1:] if not (program == "cargo" and word.startswith("+"))]
    if program == "go":
        words = [re.sub(r"^-(?=\w)", "--", word) for word in words]
    scope_options = [word for word in words if word.startswith("--@") and word.endswith(":registry")]
    with_value = " ".join([manager.options_with_value, *scope_options])

    def split(words: list[str], *, in_order: bool) -> Arguments:
        return split_arguments(words, with_value, in_order=in_order, abbreviated=False)

    commands = _commands(manager)
    options: list[tuple[str, str]] = []
    verbs: list[str] = []
    while (ahead := split(words, in_order=True)).operands and _matching(commands, [*verbs, ahead.operands[0]]):
        options += ahead.options
        verbs.append(ahead.operands[0])
        words = ahead.operands[1:]
    if not (mode := next((commands[key] for key in _matching(commands, verbs) if len(key) == len(verbs)), None)):
        return
    # npm and Composer read their own options after the package's name too.
    rest = split(words, in_order=mode in _RUNNING and program not in ("npm", "composer"))
    options += rest.options
    is_other_command = not verbs and mode == "sync" and rest.operands
    if is_other_command or {("--help", ""), ("-h", ""), ("--version", "")} & set(options):
        return
    if mode in ("add", "update") and manager.manifest == "package.json" and not set(_GLOBAL).isdisjoint(options):
        mode = "install"
    # npm lets a flag have a value of `true` or `false`. Words after `--` may be options for a compiler.
    operands = rest.operands if mode in _RUNNING else [word for word in rest.operands if not _is_no_package(word)]
    yield InstallCommand(
        program,
        line[0],
        tuple(verbs),
        mode,
        tuple(options),
        tuple(operands),
        folder,
        (*environment.items(),),
    )


def _commands(manager: PackageManager) -> dict[tuple[str, ...], InstallMode]:
    listed = ((command, mode) for mode, commands in manager.commands.items() for command in commands.split(","))
    return {tuple(word for word in command.split() if word != "-"): mode for command, mode in listed}


def _matching(commands: dict[tuple[str, ...], InstallMode], verbs: list[str]) -> list[tuple[str, ...]]:
    """The commands that start with these words."""
    return [key for key in commands if len(key) >= len(verbs) and all(map(fnmatchcase, verbs, key))]


def _is_no_package(word: str) -> bool:
    return word in ("true", "false", "") or word.startswith("-")
