"""The line on which a value of a valid TOML text stands, which no TOML library reports."""

import re
from collections.abc import Iterator

import tomli

_Where = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""\"\"\"(?:\\.|[^\\])*?\"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|\#[^\n]*|[\[\]{}=,\n]|[^\s"'\#\[\]{}=,]+""",
    re.DOTALL,
)


def line_of(text: str, where: _Where) -> int:
    """The line of the value at a path of keys and list positions, or else of the nearest table that holds it."""
    best_depth, best_offset = 0, 0
    for path, offset in _positions(text):
        depth = next((at for at, (a, b) in enumerate(zip(path, where, strict=False)) if a != b), len(path))
        if min(depth, len(where)) > best_depth:
            best_depth, best_offset = min(depth, len(where)), offset
    return text.count("\n", 0, best_offset) + 1


def _positions(text: str) -> Iterator[tuple[_Where, int]]:
    table: _Where = ()
    value: _Where | None = None
    lengths: dict[_Where, int] = {}
    nesting: list[tuple[str, _Where]] = []
    key = ""
    for found in _TOKEN.finditer(text):
        token = found[0]
        in_list = bool(nesting) and nesting[-1][0] == "["
        if token.startswith("#") or (token == "\n" and nesting):
            continue
        if token == "\n":
            key, value = "", None
        elif token == ",":
            value = None
        elif token in ("]", "}") and nesting:
            value = nesting.pop()[1]
        elif value is None and in_list:
            value = _next_item(nesting[-1][1], lengths)
            yield value, found.start()
        elif value is None and token == "=":
            key, value = "", (*(nesting[-1][1] if nesting else table), *_key_parts(key))
            yield value, found.start()
        elif value is None and token == "]":
            table = value = _key_parts(key.lstrip("["))
            if key.startswith("[["):
                table = _next_item(table, lengths)
            yield table, found.start()
        elif value is None:
            key += token
        if token in ("[", "{") and value is not None:
            nesting.append((token, value))
            value = None


def _next_item(path: _Where, lengths: dict[_Where, int]) -> _Where:
    lengths[path] = lengths.get(path, 0) + 1
    return (*path, lengths[path] - 1)


def _key_parts(key: str) -> _Where:
    parts: list[str] = []
    table = tomli.loads(f"{key} = 0")
    while table:
        name, table = table.popitem()
        parts.append(name)
    return tuple(parts)
