"""Seeing, at no cost to an ordinary commit, that a changed file may be one that a requirements file includes.

Such a file can have any name, and to find who includes it means listing the tree. So that is done only for a file
with a likely name whose content, before or after, has something that the rules would judge.
"""

import re

from forge_hooks.lockfiles.syntax.limits import MAX_BYTES
from forge_hooks.snapshot import Snapshot

_SUFFIXES = frozenset({"txt", "in", "pip", "req", "reqs", "list", "lock", "frozen"})
_JUDGED = (
    rb"(?m)^[ \t]*+(?:--?[a-z]|[\w+]++://|file:|[\w.\[\], -]++@|[\w.-]*+[/\\]|[A-Za-z]:[/\\]|\.\.|~|\$\{|<{7})"
    rb"|\A.*+\n#.*coding[:=]|\A#.*coding[:=]|--hash|\\$"
    rb"|[\x0b\x0c\x1c-\x1f]|^[ \t]*+[\x80-\xff]|\xc2\x85|\xe2\x80[\xa8\xa9]"
)


def is_watched(path: str) -> bool:
    """Whether a change to this file alone is looked at, if it is included."""
    _, dot, suffix = path.rpartition("/")[2].lower().rpartition(".")
    return not dot or suffix in _SUFFIXES


def may_matter(snapshot: Snapshot, path: str) -> bool:
    kind = snapshot.kind(path)
    if kind != "file" or snapshot.size(path) > MAX_BYTES:
        return kind in ("file", "symlink")
    return re.search(_JUDGED, snapshot.read(path).replace(b"\r", b"\n")) is not None
