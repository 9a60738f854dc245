"""Finds where two raw tree objects differ. Usually that is one row, and parsing all of them is slow."""

import re
from functools import cache


def differing_rows(old: bytes, new: bytes, id_bytes: int) -> tuple[bytes, bytes]:
    """Both trees, without the rows that they share at the start, or around a single added or changed row."""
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
    """Patterns for one row, and for any number of them."""
    row = rb"[^\0]++\0.{%d}" % id_bytes
    return re.compile(row, re.DOTALL), re.compile(b"(?:%s)*" % row, re.DOTALL)


def _common_prefix_length(one: bytes, other: bytes) -> int:
    """By binary search, which leaves the comparing to C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one.startswith(other[low:middle], low) else (low, middle - 1)
    return low
