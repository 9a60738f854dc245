"""Finds the ignored files that a task moved. No snapshot has them, so they must not be taken for new and put away."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge_hooks.git.disk import walk
from forge_hooks.git.objects import on_disk
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.util.paths import folders_of


def renamed_ignored_paths(root: Path, target: TreeState, old_files: set[str]) -> dict[str, str]:
    """The present and the earlier name of each ignored file or folder that is one of these files, or above one.

    An inode is used again after a deletion, so only the files that `possibly_moved` gives can tell.
    """
    gone = {inode: path for path, inode in target.ignored_inodes.items() if not os.path.lexists(on_disk(root, path))}
    names = {name for path in old_files for name in (path, *folders_of(path))}
    return {name: gone[inode] for name in sorted(names) if (inode := on_disk(root, name).lstat().st_ino) in gone}


def possibly_moved(root: Path, target: TreeState, now: TreeState, new_files: set[str]) -> set[str]:
    """The new files that are older than the snapshot, which lacks their content, if an ignored path has changed."""
    saved = {entry.id for entry in target.files.values()}
    old_files = {path for path in new_files if now.files[path].id not in saved and _is_older(root, path, target)}
    return old_files if old_files and any(_ignored_changes(root, target)) else set()


def _is_older(root: Path, path: str, target: TreeState) -> bool:
    with suppress(OSError):
        return on_disk(root, path).lstat().st_mtime_ns < target.taken_ns
    return False


def _ignored_changes(root: Path, target: TreeState) -> Iterator[bool]:
    for path in target.ignored:
        yield not os.path.lexists(location := on_disk(root, path))
        yield from (os.stat(folder.location).st_mtime_ns >= target.taken_ns for folder in walk(location))
