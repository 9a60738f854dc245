"""The terminal: whether there is one, what it can show, and what the progress line needs to know."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

_active_children = 0
_progress: str | None = None


def is_terminal(stream: TextIO | None) -> bool:
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        from forge_hooks.util import windows

        # There, `isatty` is also true of the null device, which is the input that git gives a hook.
        return windows.is_console(stream.fileno())
    return True


def takes_escape_codes(stream: TextIO) -> bool:
    if not is_terminal(stream) or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        from forge_hooks.util import windows

        return windows.enable_escape_codes(stream.fileno())
    return True


def set_progress(text: str | None) -> None:
    """Say how far the work is, in place of the progress line's own text. None restores that."""
    global _progress
    _progress = text


def current_progress() -> str | None:
    return _progress


@contextmanager
def used_by_child() -> Iterator[None]:
    """Mark the terminal as in use by a child process for the duration of the block."""
    global _active_children
    _active_children += 1
    try:
        yield
    finally:
        _active_children -= 1


def is_used_by_child() -> bool:
    """Whether a child process may be using the terminal now."""
    return _active_children > 0
