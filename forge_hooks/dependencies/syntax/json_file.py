"""Parses JSON, and finds the line of a key on demand.

A key with two different values is rejected, since parsers differ on which one counts. Bun, or a merge, may repeat an
entry exactly, and that is accepted. Neither repeats a top-level section, so that is always rejected.

A manifest is written by hand and may repeat a key, such as `"//"` for comments. The last value counts there, as it does
for npm, Yarn, pnpm and Composer.
"""

import json
import re
from functools import cached_property
from itertools import accumulate, count
from typing import Any

from forge_hooks.dependencies.model import InvalidSyntaxError, Lockfile, Table, UnreadableError
from forge_hooks.dependencies.syntax.limits import (
    MAX_CONTAINERS,
    MAX_DEPTH,
    MAX_ENTRIES,
    TOO_DEEP,
    TOO_MANY,
    TOO_MANY_ENTRIES,
)
from forge_hooks.util.lines import LineIndex

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_KEY_OR_BRACE = rf"({_STRING})(\s*+:)?|[{{}}]"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}:'))
_PIECE_BYTES = 1 << 16
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")

_OPEN_STRING = r'"[^"\\]*+(?:\\.?[^"\\]*+)*+"?'
_COMMENT = rf'(?s)(?:[^"/]++|{_OPEN_STRING})++|(//[^\n]*+|/\*.*?(?:\*/|\Z))'
_TRAILING_COMMA = rf'(?s)((?:[^",]++|{_OPEN_STRING}|,(?!\s*+[\]}}]))++)|,'
_JSON5_TOKEN = rf"""(?sx) {_OPEN_STRING} | //[^\n]*+ | /\*.*?(?:\*/|\Z)
    | '(?P<quoted> (?:[^'\\]++|\\.)*+ )'? | (?P<word> [\w$.+-]++ )"""


def load(lock: Lockfile, text: str | None = None) -> Table:
    """Parse the lockfile as JSON. `text` replaces its content, and must keep everything on the same line."""
    document = _Document(lock, lock.text if text is None else text)
    lock.find_line = document.line
    return document.parse()


def load_with_comments(lock: Lockfile, *, may_be_empty: bool = False) -> Table:
    """For a file that may have comments and trailing commas. Most have none, so plain JSON is tried first."""
    try:
        return load(lock)
    except InvalidSyntaxError:
        text = to_plain_json(lock.text)
        return {} if may_be_empty and not text.strip() else load(lock, text)


class _Document:
    """A JSON text. It remembers the objects that it parsed, so that their lines can be worked out later."""

    def __init__(self, lock: Lockfile, text: str) -> None:
        self._lock = lock
        self._text = text
        self._allows_repeats = lock.format.is_manifest or lock.format.has_references
        self._tables: list[Table] = []
        self._conflict: tuple[Table, str] | None = None
        self._last_repeat: tuple[Table, str] | None = None
        self._offsets: dict[int, tuple[int, dict[str, int]]] = {}

    def parse(self) -> Table:
        marks = _structure(self._text)
        _check_limits(marks)
        try:
            root = json.loads(self._text, object_hook=self._remember, parse_constant=int)
            # Each key has one colon, so more colons mean a repeated key. Only then is the slower look at pairs needed.
            if marks.count(b":") != sum(map(len, self._tables)) and not self._allows_repeats:
                self._tables.clear()
                root = json.loads(self._text, object_pairs_hook=self._build_table, parse_constant=int)
        except json.JSONDecodeError as error:
            raise InvalidSyntaxError(f"it is not valid JSON ({error.msg})", error.lineno) from None
        except ValueError:
            raise UnreadableError("it is not valid JSON (a number cannot be read)") from None
        if self._conflict:
            raise UnreadableError(f"the key {self._conflict[1]} appears twice, with different values", self._conflict)
        if self._last_repeat and self._last_repeat[0] is root:
            raise UnreadableError(f"the key {self._last_repeat[1]} appears twice", self._last_repeat)
        if not isinstance(root, dict):
            raise UnreadableError("it is not a JSON object")
        return root

    def _remember(self, table: Table) -> Table:
        self._tables.append(table)
        return table

    def _build_table(self, pairs: list[tuple[str, Any]]) -> Table:
        table = dict(pairs)
        if len(table) != len(pairs) and not self._conflict:
            self._note_repeats(table, pairs)
        return self._remember(table)

    def _note_repeats(self, table: Table, pairs: list[tuple[str, Any]]) -> None:
        first_values: Table = {}
        for key, value in pairs:
            if key not in first_values:
                first_values[key] = value
            elif repr(value) == repr(first_values[key]):  # `==` would take 1 and true for the same value
                self._last_repeat = table, key
            else:
                self._conflict = table, key
                return

    def line(self, table: Table, key: str) -> int:
        """Return the line of a key, or of the object's opening brace if it has no such key."""
        if id(table) not in self._offsets:
            start, end = self._span(table)
            self._offsets[id(table)] = start, self._key_offsets(start, end)
        start, keys = self._offsets[id(table)]
        return self._lines.number_at(keys.get(key, start))

    @cached_property
    def _lines(self) -> LineIndex:
        return self._lock.lines if self._text is self._lock.text else LineIndex(self._text)

    def _span(self, table: Table) -> tuple[int, int]:
        """The offsets of an object's two braces."""
        if (number := self._numbers.get(id(table))) is None:
            return 0, 0
        text, closing = self._text_and_closing_braces
        start, closed = text.rfind("{", 0, closing[number]), number - 1
        # Step back over the objects inside it.
        while closed >= 0 and closing[closed] > start:
            start, closed = text.rfind("{", 0, start), closed - 1
        return start, closing[number]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        """Map each object's `id` to the number of its closing brace, the order in which the parser built them."""
        return dict(zip(map(id, self._tables), count()))

    @cached_property
    def _text_and_closing_braces(self) -> tuple[str, list[int]]:
        """The text with no brace inside a string, and the offsets of its closing braces."""
        closing = _offsets_of("}", self._text)
        if len(closing) == len(self._tables) == self._text.count("{"):
            return self._text, closing
        blanked = re.sub(_STRING, lambda string: " " * len(string[0]), self._text)
        return blanked, _offsets_of("}", blanked)

    def _key_offsets(self, start: int, end: int) -> dict[str, int]:
        """Map the keys of the object between two offsets to where they start, skipping nested objects."""
        offsets, depth = {}, 0
        for token in re.compile(_KEY_OR_BRACE).finditer(self._text, start, end):
            if not token[1]:
                depth += 1 if token[0] == "{" else -1
            elif token[2] and depth == 1:
                offsets[json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]] = token.start()
        return offsets


def _offsets_of(character: str, text: str) -> list[int]:
    return list(map(re.Match.start, re.finditer(re.escape(character), text)))


def check_nesting_limits(text: str) -> None:
    """Reject text that is nested too deeply or has too many containers. This costs far less than parsing."""
    _check_limits(_structure(text))


def _structure(text: str) -> bytes:
    """The colons outside strings, with a 1 for each opening bracket or brace, and a 255 for each closing one."""
    unescaped = text.replace("\\\\", "").replace('\\"', "") if "\\" in text else text
    marks = unescaped.encode().translate(_DEPTH_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    # Piece by piece, since a list with an item for each string of a hostile file could fill the memory.
    outside, starts_inside = [], 0
    for start in range(0, len(marks), _PIECE_BYTES):
        parts = marks[start : start + _PIECE_BYTES].split(b'"')
        outside.append(b"".join(parts[starts_inside::2]))
        starts_inside ^= (len(parts) - 1) % 2
    return b"".join(outside)


def _check_limits(marks: bytes) -> None:
    steps = marks.translate(None, b":")
    if steps.count(1) > MAX_CONTAINERS:
        raise UnreadableError(TOO_DEEP if b"\x01" * (MAX_DEPTH + 1) in steps else TOO_MANY)
    if len(marks) - len(steps) > MAX_ENTRIES:
        raise UnreadableError(TOO_MANY_ENTRIES)
    if max(accumulate(memoryview(steps).cast("b")), default=0) > MAX_DEPTH:
        raise UnreadableError(TOO_DEEP)


def from_json5(text: str) -> str:
    """Numbers become strings. An escape that JSON lacks is left, so that the file is refused and not misread."""

    def as_json(token: re.Match[str]) -> str:
        if token["quoted"] is not None:
            requoted = {'"': '\\"', "\\'": "'"}
            return '"' + re.sub(r'\\.|"', lambda part: requoted.get(part[0], part[0]), token["quoted"]) + '"'
        return f'"{token[0]}"' if token["word"] and token[0] not in ("true", "false", "null") else token[0]

    return to_plain_json(re.sub(_JSON5_TOKEN, as_json, text))


def to_plain_json(text: str) -> str:
    """Without comments and trailing commas, which Bun reads and writes. Everything stays on its line."""
    check_nesting_limits(text)
    text = re.sub(_COMMENT, lambda match: " " + "\n" * match[0].count("\n") if match[1] else match[0], text)
    return re.sub(_TRAILING_COMMA, r"\1", text)
