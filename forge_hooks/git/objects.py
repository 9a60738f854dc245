"""Git's objects as plain values. Ids are hex strings; names are decoded with escaped surrogates."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError

FILE = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000
FOLDER = 0o040000

OBJECT_ID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
"""A regular expression for a full id, SHA-1 or SHA-256."""

_COMMIT_HEADER = re.compile(rb"tree [0-9a-fA-F]+\n(?:parent [0-9a-fA-F]+\n)*")

RawTree = dict[bytes, tuple[bytes, bytes]]
"""Name to octal mode and binary id. Most entries are only ever compared, so they stay undecoded."""


class TreeEntry(NamedTuple):
    """The mode and object id that a tree or the index records for a path."""

    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


as_entry: Callable[[Iterable[int | str]], TreeEntry] = partial(tuple.__new__, TreeEntry)
"""Makes a `TreeEntry` of a mode and an id in half the time, for listings of whole trees."""


class FileChange(NamedTuple):
    """One changed path. None is "absent"; a rename is a deletion and an addition."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None


class Commit(NamedTuple):
    """A commit's id, tree and parents."""

    id: str
    tree: str
    parents: tuple[str, ...]
    """As stored in the commit. Grafts and a shallow boundary are ignored."""

    @property
    def first_parent(self) -> str | None:
        return self.parents[0] if self.parents else None


def decode_name(raw: bytes) -> str:
    """A path or ref name as text. `encode_name` restores the exact bytes, even if they are not UTF-8."""
    return raw.decode("utf-8", "surrogateescape")


def fields_of(output: bytes) -> list[str]:
    """The fields of git's output with `-z`."""
    return decode_name(output).split("\0")[:-1]


def pairs_of(output: bytes) -> list[tuple[str, str]]:
    fields = fields_of(output)
    return list(zip(fields[::2], fields[1::2], strict=True))


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def on_disk(root: Path, path: str) -> Path:
    """Where a repository path is on disk. Python names files in the locale's encoding, which may not be UTF-8."""
    return root / (path if os.name == "nt" else os.fsdecode(encode_name(path)))


def entry_of(mode: int, object_id: str) -> TreeEntry | None:
    """An entry with its mode normalized as git does (old trees have modes such as 100664). None for mode 0."""
    kind = mode & 0o170000
    if kind == 0o100000:
        return TreeEntry(EXECUTABLE if mode & 0o100 else FILE, object_id)
    return TreeEntry(kind if kind in (SYMLINK, FOLDER) else SUBMODULE, object_id) if mode else None


def entry_in(tree: RawTree, name: bytes) -> TreeEntry | None:
    row = tree.get(name)
    return entry_of(int(row[0], 8), row[1].hex()) if row else None


def parse_commit(commit_id: str, raw: bytes) -> Commit:
    tree, parents = tree_and_parents(commit_id, raw)
    return Commit(commit_id, tree, tuple(parents))


def tree_and_parents(commit_id: str, raw: bytes) -> tuple[str, list[str]]:
    header = _COMMIT_HEADER.match(raw)
    if header is None:
        raise CannotCheckError(f"commit {commit_id} is malformed", "git fsck")
    words = header[0].decode().lower().split()
    return words[1], words[3::2]


def parse_tree(tree_id: str, raw: bytes) -> RawTree:
    """Parse a tree object, refusing one that a checkout could read differently."""
    width = len(tree_id) // 2
    rows = re.findall(rb"([0-7]{1,7}) ([^\0/]{1,4096})\0(.{%d})|(?s:.+)" % width, raw, re.DOTALL)
    tree = {name: (mode, binary_id) for mode, name, binary_id in rows}
    # With a repeated name, or one like `..`, a checkout could write another file than the one that was checked.
    if len(tree) != len(rows) or not tree.keys().isdisjoint((b"", b".", b"..")):
        raise CannotCheckError(f"tree {tree_id} is malformed: it has a repeated or invalid file name", "git fsck")
    return tree


def format_tree(tree: Mapping[bytes, tuple[bytes, bytes]]) -> bytes:
    """The bytes of a tree object, with its entries in git's order."""
    ordered = sorted(tree, key=lambda name: name + b"/" if int(tree[name][0], 8) == FOLDER else name)
    return b"".join(b"%s %s\0%s" % (tree[name][0], name, tree[name][1]) for name in ordered)
