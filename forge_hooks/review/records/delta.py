"""A delta says how to rebuild signed content that a rebase or a squash has left out of the repository.

It holds no text: only ranges of the old version's lines, and a hash of each new line. If the signed edit is in what
lands, so are those lines. A delta is not signed, and need not be: what it gives must match the signed SHA-256.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forge_hooks.git.objects import OBJECT_ID

_LINE = re.compile(rf"^delta-v1 ({OBJECT_ID}) ({OBJECT_ID}) ([0-9a-f +]+)$", re.MULTILINE)
_RANGE = re.compile(r"([0-9]{1,9})\+([0-9]{1,9})")


class Delta(NamedTuple):
    """How to get from one blob to another."""

    old: str
    new: str
    """Git's ids for the two."""
    steps: str
    """Separated by spaces: `START+COUNT` for lines of the old blob, counted from 0, or the hash of one new line."""

    def __str__(self) -> str:
        return f"delta-v1 {self.old} {self.new} {self.steps}"

    def apply(self, old: bytes, sources: Sequence[bytes]) -> bytes | None:
        """The new content, with its new lines taken from `sources`. None if they lack one."""
        old_lines = old.split(b"\n")
        by_hash = {_hash(line): line for line in {line for source in sources for line in source.split(b"\n")}}
        # A clean merge drops no new line, so a true result is no larger. A forged delta could fill the memory.
        bytes_left = sum(len(content) + 1 for content in (old, *sources))
        result: list[bytes] = []
        for step in self.steps.split():
            if copied := _RANGE.fullmatch(step):
                lines = old_lines[int(copied[1]) : int(copied[1]) + int(copied[2])]
            elif step in by_hash:
                lines = [by_hash[step]]
            else:
                return None
            bytes_left -= sum(map(len, lines)) + len(lines)
            if bytes_left < 0:
                return None
            result += lines
        return b"\n".join(result)


def steps_between(old: bytes, new: bytes) -> str:
    """The `steps` of the delta from `old` to `new`."""
    return " ".join(_steps(old.split(b"\n"), new.split(b"\n")))


def parse_deltas(text: str) -> list[Delta]:
    """The deltas in a commit message. Any other line is ignored."""
    return [Delta(*fields) for fields in _LINE.findall(text)]


def _steps(old: list[bytes], new: list[bytes]) -> Iterator[str]:
    positions = {line: position for position, line in enumerate(old)}
    at = 0
    while at < len(new):
        start, length = positions.get(new[at]), 1
        if start is None:
            yield _hash(new[at])
        else:
            longest = min(len(old) - start, len(new) - at)
            while length < longest and old[start + length] == new[at + length]:
                length += 1
            yield f"{start}+{length}"
        at += length


def _hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()[:16]
