"""Parses the YAML that people write, such as workflows and compose files, with every scalar as a string.

It takes what the most lenient of their tools do: aliases, merge keys, tags such as `!reference`, and a repeated key, of
which the last value counts.
"""

from dataclasses import dataclass, field
from typing import Any

from forge_hooks.dependencies.model import InvalidSyntaxError, Lockfile, Table, UnreadableError
from forge_hooks.dependencies.syntax import yaml_file
from forge_hooks.dependencies.syntax.limits import MAX_DEPTH, TOO_DEEP
from forge_hooks.dependencies.syntax.mapping import Mapping, line_of_key

MAX_VALUES = 1_000_000
"""With each alias counted as all that it stands for, so that this also bounds the time to walk the result."""


class Sequence(list[Any]):
    """A parsed list. `lines` has each item's line."""

    def __init__(self) -> None:
        self.lines: list[int] = []


@dataclass
class _Open:
    """A table or list whose end is still to come."""

    node: Mapping | Sequence
    anchor: str | None
    line: int
    values_before: int
    key: tuple[str, int] | None = None
    merged: list[Any] = field(default_factory=list)

    def add(self, value: Any, line: int) -> None:
        if isinstance(self.node, Sequence):
            self.node.append(value)
            self.node.lines.append(line)
        elif self.key is None:
            if not isinstance(value, str):
                raise InvalidSyntaxError("it has a key that is not text", line)
            self.key = value, line
        else:
            (key, key_line), self.key = self.key, None
            if key == "<<":
                self.merged[:0] = value if isinstance(value, list) else [value]
            else:
                self.node[key], self.node.lines[key] = value, key_line

    def close(self) -> Mapping | Sequence:
        for source in self.merged:
            if not (isinstance(source, Mapping) and isinstance(self.node, Mapping)):
                raise InvalidSyntaxError("a YAML merge key has a value that is not a mapping", self.line)
            for key in (key for key in source if key not in self.node):
                self.node[key], self.node.lines[key] = source[key], source.lines[key]
        return self.node


def load(lock: Lockfile) -> list[Table]:
    """The documents that are mappings. Another tool's file of the same name, such as Ansible's tasks, can be a list."""
    lock.find_line = _line_of
    return [document for document in yaml_file.parse(lock, _build) if isinstance(document, dict)]


def _line_of(node: Any, key: Any) -> int:
    return node.lines[key] if isinstance(node, Sequence) else line_of_key(node, key)


def _build(parser: Any) -> list[Any]:
    from yaml import AliasEvent, CollectionEndEvent, CollectionStartEvent, MappingStartEvent, ScalarEvent

    documents = Sequence()
    stack = [_Open(documents, None, 1, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    values = 0
    for event in iter(parser.get_event, None):
        line = event.start_mark.line + 1
        if isinstance(event, ScalarEvent):
            if (event.tag or "").endswith("binary"):
                raise UnreadableError("it has a value in base64, which could stand for anything", line)
            values += 1
            anchors[event.anchor] = event.value, 1
            stack[-1].add(event.value, line)
        elif isinstance(event, AliasEvent):
            if event.anchor not in anchors:
                raise InvalidSyntaxError(f"the alias *{event.anchor} follows no complete anchor", line)
            value, size = anchors[event.anchor]
            values += size
            stack[-1].add(value, line)
        elif isinstance(event, CollectionStartEvent):
            node = Mapping() if isinstance(event, MappingStartEvent) else Sequence()
            stack.append(_Open(node, event.anchor, line, values))
            values += 1
        elif isinstance(event, CollectionEndEvent):
            ended = stack.pop()
            anchors[ended.anchor] = ended.close(), values - ended.values_before
            stack[-1].add(ended.node, ended.line)
        if len(stack) > MAX_DEPTH:
            raise UnreadableError(TOO_DEEP, line)
        if values > MAX_VALUES:
            raise UnreadableError(f"it has more than {MAX_VALUES:,} values, with its aliases expanded", line)
    return documents
