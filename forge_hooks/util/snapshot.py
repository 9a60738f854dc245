"""One read-only interface to a set of files: those before or after a change, on disk, or in memory."""

import os
import stat
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Literal, Protocol

Kind = Literal["file", "symlink", "submodule"]

_SKIPPED_FOLDERS = frozenset({".git", "node_modules", ".venv", ".tox"})


class Snapshot(Hashable, Protocol):
    """The files at one moment. Paths are relative to the root, use `/`, and are decoded with `surrogateescape`."""

    def paths(self) -> Iterator[str]:
        """Every path. This is slow in a large repository: ask for single paths where you can."""

    def kind(self, path: str) -> Kind | None:
        """None if the path is absent or a folder."""

    def size(self, path: str) -> int:
        """The length of the content in bytes, without reading it."""

    def read(self, path: str) -> bytes:
        """A file's content, or a symlink's target."""


class FolderSnapshot:
    """The files below a folder, as they are on disk. `paths` skips `.git` and installed dependencies."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def paths(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self._root):
            subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)
            # os.walk lists a symlink to a folder among the folders, where git has it as a file.
            links = (name for name in subfolders if Path(folder, name).is_symlink())
            yield from (Path(folder, name).relative_to(self._root).as_posix() for name in sorted([*names, *links]))

    def kind(self, path: str) -> Kind | None:
        try:
            mode = (self._root / path).lstat().st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        return "symlink" if stat.S_ISLNK(mode) else "file" if stat.S_ISREG(mode) else None

    def size(self, path: str) -> int:
        return (self._root / path).lstat().st_size

    def read(self, path: str) -> bytes:
        file = self._root / path
        return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()


class MemorySnapshot:
    """Plain files given as bytes."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents

    def paths(self) -> Iterator[str]:
        return iter(self._contents)

    def kind(self, path: str) -> Kind | None:
        return "file" if path in self._contents else None

    def size(self, path: str) -> int:
        return len(self._contents[path])

    def read(self, path: str) -> bytes:
        return self._contents[path]
