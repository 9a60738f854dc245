"""The line of each value in a TOML text, which its parser does not keep. The text is known to be valid."""

import re
from collections import Counter
from functools import cached_property
from typing import Any

import tomli

from forge_hooks.lockfiles.entries import Table
from forge_hooks.lockfiles.syntax.lines import Lines

_Path = tuple[str | int, ...]

_TOKEN = (
    r'(?s)#[^\n]*+|"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    r"""|"(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|[\w-]++|[\[\]{},=\n]"""
)


class Positions:
    def __init__(self, text: str, root: Table) -> None:
        self._text = text
        self._root = root

    def line(self, node: Any, key: str | int) -> int:
        """The line of `node[key]`, or of the node's first key where it has no such key."""
        if (path := self._paths.get(id(node))) is None:
            return 1
        if isinstance(node, dict) and key not in node:
            key = next(iter(node), key)
        return self._lines.number_at(self._offsets.get((*path, key), self._offsets.get(path, 0)))

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._text)

    @cached_property
    def _offsets(self) -> dict[_Path, int]:
        scanner = _Scanner()
        for token in re.finditer(_TOKEN, self._text):
            if token[0][0] != "#":
                scanner.take(token[0], token.start())
        return scanner.offsets

    @cached_property
    def _paths(self) -> dict[int, _Path]:
        nodes: list[tuple[Any, _Path]] = [(self._root, ())]
        for node, path in nodes:
            items = node.items() if isinstance(node, dict) else enumerate(node)
            nodes += [(value, (*path, key)) for key, value in items if isinstance(value, (dict, list))]
        return {id(node): path for node, path in nodes}


class _Scanner:
    def __init__(self) -> None:
        self.offsets: dict[_Path, int] = {}
        self._tables: Counter[_Path] = Counter()
        """How many `[[tables]]` of each name there have been."""
        self._open: list[tuple[_Path, int | None]] = [((), None)]
        """The last header's table, then each unclosed inline table, or array with its index."""
        self._keys: list[str] = []
        self._brackets = 0
        self._value: _Path | None = None
        """None while a key or a header is being read."""

    def take(self, token: str, offset: int) -> None:
        if token == "\n":
            if len(self._open) == 1:
                self._value, self._brackets = None, 0
        elif token == "}" or (token == "]" and self._value is not None):
            self._value = self._open.pop()[0]
        elif self._value is None:
            self._take_key(token, offset)
        else:
            self._take_value(token, offset, self._value)

    def _take_key(self, token: str, offset: int) -> None:
        if token == "=":
            self._value = (*self._open[-1][0], *self._keys)
            self.offsets[self._value] = offset
            self._keys = []
        elif token == "[":
            self._brackets += 1
        elif token != "]":
            self._keys.append(_key(token))
        elif self._keys:
            self._open = [(self._header(), None)]
            self.offsets[self._open[0][0]] = offset
            self._keys = []

    def _header(self) -> _Path:
        path: _Path = ()
        for number, key in enumerate(self._keys, 1):
            path = (*path, key)
            if self._brackets == 2 and number == len(self._keys):
                self._tables[path] += 1
            if path in self._tables:
                path = (*path, self._tables[path] - 1)
        return path

    def _take_value(self, token: str, offset: int, path: _Path) -> None:
        parent, index = self._open[-1]
        if token == "," and index is None:
            self._value = None
        elif token == "," and index is not None:
            self._open[-1] = parent, index + 1
        elif index is not None:
            path = (*parent, index)
            self.offsets.setdefault(path, offset)
        if token == "[":
            self._open.append((path, 0))
        elif token == "{":
            self._open.append((path, None))
            self._value = None


def _key(token: str) -> str:
    if "\\" in token:
        return str(tomli.loads(f"key = {token}")["key"])
    return token[1:-1] if token[0] in "\"'" else token
