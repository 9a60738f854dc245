"""A table that knows the line of each key."""

from typing import Any


class Mapping(dict[str, Any]):
    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def line_in(node: Any, key: str) -> int:
    lines: dict[str, int] = getattr(node, "lines", {})
    return lines.get(key) or next(iter(lines.values()), 1)
