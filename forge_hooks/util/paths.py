"""Helpers for paths as git spells them: relative to the root of the work tree, with forward slashes."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path


def prefixes(path: str) -> Iterator[str]:
    """The folders that contain a path, nearest first: `a/b/c` gives "a/b/", "a/" and ""."""
    end = len(path)
    while end >= 0:
        end = path.rfind("/", 0, end)
        yield path[: end + 1]


def folders_of(path: str) -> list[str]:
    """The folders that contain a path, outermost first: `a/b/c` gives "a" and "a/b"."""
    return [prefix[:-1] for prefix in prefixes(path) if prefix][::-1]


def from_root(root: Path, absolute: str) -> str:
    """Make an absolute path relative to `root`. A path outside `root` stays absolute."""
    path = Path(os.path.normpath(absolute))
    # The root may have been reached through a symlink, as /tmp is on macOS. The file itself may be one too.
    candidates: tuple[Callable[[], Path], ...] = (lambda: path, lambda: path.parent.resolve() / path.name, path.resolve)
    if os.name == "nt" and not os.path.islink(path):
        candidates = (path.resolve, *candidates)  # It gives the letter case that is on disk.
    for candidate in candidates:
        with suppress(ValueError, OSError, RuntimeError):
            return candidate().relative_to(root).as_posix()
    return path.as_posix()
