"""Splits a reviewer's command line, and locates its program and script."""

import os
import re
import shlex
import sys
from collections.abc import Sequence

from forge_hooks.util.programs import find_program

_NEEDS_A_SHELL = re.compile(r"\|\|?|&&?|;|\d?[<>]\S*")


def command_words(text: str) -> list[str]:
    """Split a command that was given as one argument. Raises ValueError for pipes and other shell-only syntax."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # A backslash separates folders there.
    words = list(lexer)
    if not words:
        raise ValueError("it is empty")
    if re.match(r"\w+=", words[0]) or any(map(_NEEDS_A_SHELL.fullmatch, shlex.split(text, posix=False))):
        raise ValueError("no shell runs it; put it in a script, or after sh -c")
    return [os.path.expanduser(word) for word in words]


def with_absolute_paths(command: Sequence[str]) -> list[str]:
    """Resolve the program and its script from the current folder.

    The reviewer runs in a copy of the change, where a relative path would find a file that the change supplies.
    """
    program, *rest = command
    program = os.path.abspath(on_path) if (on_path := find_program(program)) else program
    if os.path.dirname(program):
        program = os.path.abspath(program)
    # Options and launchers may come first, as in `uv run reviewer.py`. Later file arguments refer to the copy.
    script = next((at for at, word in enumerate(rest) if os.path.isfile(word)), None)
    if script is not None:
        rest[script] = os.path.abspath(rest[script])
    return [program, *rest]
