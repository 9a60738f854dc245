"""What every answer to "what changed on disk?" is made of: git's sensitive files, a file's stamp, and the walk.

An agent's hook loads this around every command, so it opens no repository.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from forge_hooks.git.locate import STATE_FOLDER

# Relative to a git directory.
GIT_HOOKS = "hooks"
GIT_SETTINGS = ("config", "config.worktree", "commondir")
GIT_DATA = ("HEAD", "index", "packed-refs", "refs", "objects", "info/attributes")
OUR_HOOKS = f"{STATE_FOLDER}/hooks"
NEVER_REWRITTEN = (GIT_HOOKS, *GIT_SETTINGS, "info", OUR_HOOKS, f"{STATE_FOLDER}/bin", f"{STATE_FOLDER}/tasks/open")
"""Those whose stamps can be compared. Editors refresh the index, and git packs refs, at any time."""

USER_GIT_SETTINGS = (".gitconfig", ".config/git/config")
"""Relative to the user's home."""


def stamp(status: os.stat_result) -> str:
    """The metadata that any write changes. No program can set the ctime, though on Windows it is the creation time."""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_mode} {status.st_ino}"


def stamp_of(path: str | os.PathLike[str], *, follow_links: bool = True) -> str:
    """Empty if the path does not exist."""
    try:
        return stamp(os.stat(path, follow_symlinks=follow_links))
    except OSError:
        return ""


class Folder(NamedTuple):
    """One folder of a walk. Its entries are listed by their paths from the root."""

    prefix: str
    """Empty for the root. Otherwise its path, with a final slash."""
    location: str
    files: dict[str, os.DirEntry[str]]
    """Everything but folders. A symlink is never followed."""
    subfolders: dict[str, os.DirEntry[str]]
    """Delete one to keep the walk out of it."""

    def has(self, *names: str) -> bool:
        return any(self.prefix + name in self.files or self.prefix + name in self.subfolders for name in names)


def walk(
    top: str | Path, prefix: str = "", *, strict: bool = False, spell: Callable[[str], str] = str
) -> Iterator[Folder]:
    """`top`, whose path from the root is `prefix`, and the folders below it, top ones first. No file is touched.

    A folder that has vanished is skipped, and so is an unreadable one, unless `strict`.
    `spell` respells each name that is not ASCII.
    """
    pending = deque([(prefix, str(top))])
    while pending:
        prefix, location, files, subfolders = folder = Folder(*pending.popleft(), files={}, subfolders={})
        try:
            with os.scandir(location) as entries:
                for entry in entries:
                    listing, name = subfolders if entry.is_dir(follow_symlinks=False) else files, entry.name
                    listing[prefix + (name if name.isascii() else spell(name))] = entry
        except OSError as error:
            if strict and not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise
            continue
        yield folder
        pending += sorted((f"{path}/", entry.path) for path, entry in subfolders.items())
