"""TOML. Its parser keeps no positions, so a value's line is found by counting equal strings."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from typing import Any

import tomli

from forge_hooks.lockfiles.entries import Lockfile, Table, UnreadableError
from forge_hooks.lockfiles.syntax.limits import MAX_CONTAINERS, MAX_DEPTH, TOO_DEEP, TOO_MANY
from forge_hooks.lockfiles.syntax.lines import Lines

_TOKEN = (
    r'(?s)#[^\n]*+|"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    r"""|("(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|[\w-]++)([ \t]*+[=.])?"""
)


def load(lock: Lockfile) -> Table:
    if lock.text.count("{") + lock.text.count("[") > MAX_CONTAINERS:
        raise UnreadableError(TOO_DEEP if "[" * MAX_DEPTH in lock.text else TOO_MANY)
    try:
        root = tomli.loads(lock.text)
    except tomli.TOMLDecodeError as error:
        raise UnreadableError(f"it is not valid TOML ({error.msg})", error.lineno) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError:
        raise UnreadableError("it is not valid TOML (a number cannot be read)") from None
    _check_depth(root)
    lock.find_line = _Positions(lock.text, root).line
    return root


def _check_depth(root: Table) -> None:
    level: list[Any] = [root]
    for _ in range(MAX_DEPTH):
        values = (value for node in level for value in (node.values() if isinstance(node, dict) else node))
        if not (level := [value for value in values if isinstance(value, (dict, list))]):
            return
    raise UnreadableError(TOO_DEEP)


class _Positions:
    def __init__(self, text: str, root: Table) -> None:
        self._text = text
        self._root = root

    def line(self, node: Any, key: str | int) -> int:
        if isinstance(node, dict) and key not in node:
            key = next((name for name, value in node.items() if isinstance(value, str)), key)
        elif isinstance(node[key], list) and node[key] and isinstance(node[key][0], str):
            node, key = node[key], 0
        value, rank = self._ranks.get((id(node), key), ("", 0))
        values, keys = self._offsets
        offsets = values.get(value) if value else None
        if not offsets:
            offsets, rank = keys.get(str(key), [0]), self._key_ranks.get((id(node), key), 0)
        return self._lines.number_at(offsets[min(rank, len(offsets) - 1)])

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._text)

    @cached_property
    def _offsets(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """Where each string value, and each key, is written."""
        values, keys = defaultdict(list), defaultdict(list)
        for token in re.finditer(_TOKEN, self._text):
            if word := token[1]:
                is_quoted = word[0] in "\"'"
                if token[2]:
                    keys[word[1:-1] if is_quoted else word].append(token.start())
                elif is_quoted:
                    values[word[1:-1]].append(token.start())
        return values, keys

    @cached_property
    def _ranks(self) -> dict[tuple[int, str | int], tuple[str, int]]:
        """Each string value, with how many equal ones come before it."""
        ranks, seen = {}, Counter[str]()
        for node, key in self._slots:
            if isinstance(value := node[key], str):
                ranks[id(node), key] = value, seen[value]
                seen[value] += 1
        return ranks

    @cached_property
    def _key_ranks(self) -> dict[tuple[int, str | int], int]:
        ranks, seen = {}, Counter[str | int]()
        for node, key in self._slots:
            ranks[id(node), key] = seen[key]
            seen[key] += 1
        return ranks

    @cached_property
    def _slots(self) -> list[tuple[Any, str | int]]:
        slots = []

        def walk(node: Any) -> None:
            for key in node if isinstance(node, dict) else range(len(node)):
                slots.append((node, key))
                if isinstance(node[key], (dict, list)):
                    walk(node[key])

        walk(self._root)
        return slots
