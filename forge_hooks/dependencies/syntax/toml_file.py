"""Parses TOML within the limits on nesting and size, and finds the line of a value on demand."""

import re
from functools import cached_property
from typing import Any

import tomli

from forge_hooks.dependencies.model import InvalidSyntaxError, Lockfile, Position, Table, UnreadableError, texts_at
from forge_hooks.dependencies.syntax.limits import (
    MAX_CONTAINERS,
    MAX_DEPTH,
    MAX_ENTRIES,
    TOO_DEEP,
    TOO_MANY,
    TOO_MANY_ENTRIES,
)
from forge_hooks.util.toml_offsets import KeyPath, offsets_in

# The parser's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = rf"\n[ \t\[]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH + 1}}}"


def load(lock: Lockfile) -> Table:
    """Parse the lockfile as TOML, and let it look up the lines of its values."""
    root = parse(lock.text)
    lock.find_line = _LineFinder(lock, root).line
    return root


def strings_with_positions(node: Table, key: str) -> list[tuple[str, Position]]:
    """Return each string of a list, or a single string, with its position in the file."""
    texts = texts_at(node, key)
    return [(text, (texts, index) if texts is node[key] else (node, key)) for index, text in enumerate(texts)]


def parse(text: str) -> Table:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:
        raise UnreadableError(TOO_DEEP if "[" * MAX_DEPTH in text else TOO_MANY)
    if text.count("=") > MAX_ENTRIES:
        raise UnreadableError(TOO_MANY_ENTRIES)
    if text.count(".") > MAX_DEPTH and re.search(_DEEP_KEY, f"\n{text}"):
        raise UnreadableError(TOO_DEEP)
    try:
        root = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InvalidSyntaxError(f"it is not valid TOML ({error.msg})", error.lineno) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError:
        raise UnreadableError("it is not valid TOML (a number cannot be read)") from None
    _check_depth(root)
    return root


def _check_depth(root: Table) -> None:
    level: list[Any] = [root]
    for _ in range(MAX_DEPTH):
        values = (value for node in level for value in (node.values() if isinstance(node, dict) else node))
        if not (level := [value for value in values if isinstance(value, (dict, list))]):
            return
    raise UnreadableError(TOO_DEEP)


class _LineFinder:
    """Maps parsed values back to lines. The text is scanned only when a line is first asked for."""

    def __init__(self, lock: Lockfile, root: Table) -> None:
        self._lock = lock
        self._root = root

    def line(self, node: Any, key: str | int) -> int:
        """Return the line of `node[key]`, or of the node's first key if it has no such key."""
        if (path := self._paths.get(id(node))) is None:
            return 1
        if isinstance(node, dict) and key not in node:
            key = next(iter(node), key)
        return self._lock.lines.number_at(self._offsets.get((*path, key), self._offsets.get(path, 0)))

    @cached_property
    def _offsets(self) -> dict[KeyPath, int]:
        return offsets_in(self._lock.text)

    @cached_property
    def _paths(self) -> dict[int, KeyPath]:
        """Map the `id` of each table and list to its path from the root."""
        nodes: list[tuple[Any, KeyPath]] = [(self._root, ())]
        for node, path in nodes:
            items = node.items() if isinstance(node, dict) else enumerate(node)
            nodes += [(value, (*path, key)) for key, value in items if isinstance(value, (dict, list))]
        return {id(node): path for node, path in nodes}
