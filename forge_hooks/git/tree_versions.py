"""Compares many versions of one folder. Parsing each would be most of the cost, and few of their entries differ."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from forge_hooks.git.objects import FOLDER, TreeEntry, entry_in, parse_tree

TreeChange = tuple[str, str]
"""A folder's tree ids before and after a commit. The second is empty if the commit removed the folder."""

# Building a `_Layout` is slow, so it is done only after this many changes in a row have kept the tree's size.
_MIN_CHANGES_FOR_LAYOUT = 16


class _Entry(NamedTuple):
    """The offsets of one entry in a raw tree, and its name if it is a folder."""

    subfolder: bytes | None
    start: int
    id_start: int
    end: int


@dataclass(frozen=True, slots=True)
class _Halves:
    """A run of entries, split in two."""

    first_span: slice
    first: "_Layout"
    second: "_Layout"


_Layout = _Entry | _Halves
"""Where the entries of a raw tree are. That stays the same for as long as only their ids change."""


class FolderHistory:
    """What some changes of one folder did to its entries. This is fastest for consecutive changes, newest first."""

    def __init__(self, read: Callable[[str], bytes], changes: Iterable[TreeChange]) -> None:
        self.replaced_files: set[tuple[bytes, TreeEntry]] = set()
        """The name and former entry of each file that was removed or altered."""
        self.subfolder_changes: defaultdict[bytes, list[TreeChange]] = defaultdict(list)
        """By name. A change that creates a subfolder is left out."""
        current_id, current = "", b""
        layout: _Layout | None = None
        same_length = 0
        for old_id, new_id in changes:
            if new_id != current_id:
                current, layout = read(new_id) if new_id else b"", None
            old = read(old_id)
            same_length = same_length + 1 if old and len(old) == len(current) else 0
            if same_length < _MIN_CHANGES_FOR_LAYOUT:
                self._compare(old_id, old, current)
                layout = None
            elif not self._compare_by_layout(layout := layout or _layout_of(new_id, current), old, current):
                self._compare(old_id, old, current)
                layout, same_length = None, 0
            current_id, current = old_id, old

    def _compare_by_layout(self, layout: _Layout, old: bytes, new: bytes) -> bool:
        """Note the subfolders whose ids differ. False, after a partial result, if anything else does."""
        while True:
            # A binary search for the first entry that differs leaves the comparing to C.
            node = layout
            while type(node) is _Halves:
                span = node.first_span
                node = node.second if old[span] == new[span] else node.first
            assert type(node) is _Entry
            subfolder, start, id_start, end = node
            if subfolder is None or old[start:id_start] != new[start:id_start]:
                return False
            self.subfolder_changes[subfolder].append((old[id_start:end].hex(), new[id_start:end].hex()))
            if old[end:] == new[end:]:
                return True
            old = new[:end] + old[end:]

    def _compare(self, old_id: str, old: bytes, new: bytes) -> None:
        only_old, only_new = _differing_rows(old, new, len(old_id) // 2)
        if not only_old:
            return
        before, after = parse_tree(old_id, only_old), parse_tree(old_id, only_new)
        for name, _ in before.items() - after.items():
            was, now = entry_in(before, name), entry_in(after, name)
            if was and was.mode == FOLDER:
                self.subfolder_changes[name].append((was.id, now.id if now and now.mode == FOLDER else ""))
            elif was and was != now:
                self.replaced_files.add((name, was))


def _layout_of(tree_id: str, raw: bytes) -> _Layout:
    entries, start = [], 0
    for name, (mode, binary_id) in parse_tree(tree_id, raw).items():
        id_start = start + len(mode) + len(name) + 2
        entries.append(_Entry(name if mode == b"40000" else None, start, id_start, id_start + len(binary_id)))
        start = entries[-1].end
    return _in_halves(entries)


def _in_halves(entries: list[_Entry]) -> _Layout:
    if len(entries) == 1:
        return entries[0]
    first, second = entries[: len(entries) // 2], entries[len(entries) // 2 :]
    return _Halves(slice(first[0].start, first[-1].end), _in_halves(first), _in_halves(second))


def _differing_rows(old: bytes, new: bytes, id_bytes: int) -> tuple[bytes, bytes]:
    """Two raw tree objects, with shared entries cut off. Usually one entry differs, and parsing all of them is slow."""
    row, rows = _patterns(id_bytes)
    shared = rows.match(old, 0, _common_prefix_length(old, new))
    start = shared.end() if shared else 0
    old, new = old[start:], new[start:]
    if first := row.match(new):
        rest = new[first.end() :]
        if old == rest:
            return b"", first[0]
        if old.endswith(rest) and (other := row.fullmatch(old, 0, len(old) - len(rest))):
            return other[0], first[0]
    return old, new


@cache
def _patterns(id_bytes: int) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Patterns for one entry of a raw tree object, and for any number of them."""
    row = rb"[^\0]++\0.{%d}" % id_bytes
    return re.compile(row, re.DOTALL), re.compile(b"(?:%s)*" % row, re.DOTALL)


def _common_prefix_length(one: bytes, other: bytes) -> int:
    """By binary search, which leaves the comparing to C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one.startswith(other[low:middle], low) else (low, middle - 1)
    return low
