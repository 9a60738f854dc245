"""A dictionary that remembers the line number of each key."""

from typing import Any


class Mapping(dict[str, Any]):
    """A parsed table. `lines` has each key's line."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def line_of_key(node: Any, key: str) -> int:
    """Return the line of a key, or the table's first line if it has no such key."""
    lines: dict[str, int] = getattr(node, "lines", {})
    return lines.get(key) or next(iter(lines.values()), 1)
