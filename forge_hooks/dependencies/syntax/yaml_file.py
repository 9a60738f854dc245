"""Parses YAML, with every scalar as a string.

Duplicate keys and tags are rejected. Aliases and merge keys are accepted only in settings files. Files with references
are written by hand, and `handwritten_yaml` builds those.
"""

import re
import sys
from array import array
from collections.abc import Callable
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
from forge_hooks.dependencies.syntax.mapping import Mapping, line_of_key


class _Table(Mapping):
    """Few tables are ever asked for a line, so `lines` is built only then. Until then, no key may be removed."""

    __slots__ = ("lines_in_order",)

    def __init__(self) -> None:
        self.lines_in_order = array("I")

    def __getattr__(self, name: str) -> dict[str, int]:
        if name != "lines":
            raise AttributeError(name)
        self.lines = dict(zip(self, self.lines_in_order, strict=False))
        return self.lines


def load(lock: Lockfile) -> Table:
    """Parse a file that has one YAML document."""
    documents = load_all(lock)
    if len(documents) > 1:
        raise UnreadableError("it contains more than one YAML document")
    return documents[0] if documents else {}


def load_all(lock: Lockfile) -> list[Table]:
    """Parse every document of the file."""
    lock.find_line = line_of_key
    documents = [each for each in parse(lock, lambda parser: _build(parser, lock.format.is_settings)) if each != ""]
    if not all(isinstance(document, dict) for document in documents):
        raise UnreadableError("it is not a YAML mapping")
    return documents


def parse(lock: Lockfile, build: Callable[[Any], list[Any]]) -> list[Any]:
    """`build` makes the documents from a parser's events."""
    import yaml

    # PyYAML (YAML 1.1) treats these characters as line breaks, and package managers (YAML 1.2) do not.
    if not lock.text.isascii() and (separator := re.search("[\x85\u2028\u2029]", lock.text)):
        line = lock.text.count("\n", 0, separator.start()) + 1
        raise UnreadableError("it contains a line separator that YAML parsers read differently", line)
    try:
        return build(getattr(yaml, "CBaseLoader", yaml.BaseLoader)(_with_explicit_long_keys(lock.text)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidSyntaxError(f"it is not valid YAML ({error.problem})", line) from None
    except yaml.YAMLError:
        raise UnreadableError("it is not valid YAML (it contains a control character)") from None


def _with_explicit_long_keys(text: str) -> str:
    """Rewrite keys that may exceed YAML's 1024 characters, as old Yarn writes them, in the unlimited `? key` form.

    The extra line replaces the blank line before the key, so later line numbers stay the same.
    """
    return re.sub(r'\n\n("[^"\n]{1000,}+"):\n', r"\n? \1\n:\n", text)


def _build(parser: Any, allow_aliases: bool) -> list[Any]:
    """Build the documents from the parser's events. An alias shares its anchor's value, so it cannot blow up memory."""
    from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent

    documents: list[Any] = []
    node: Any = documents
    parents: list[Any] = []
    anchors: dict[str, Any] = {}
    key: str | None = None
    containers = entries = 0
    value: Any
    for event in iter(parser.get_event, None):
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            if allow_aliases and kind is MappingEndEvent and "<<" in node:
                containers += _merge(node)
            node = parents.pop()
            continue
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            value = _Table() if kind is MappingStartEvent else []
        elif kind is AliasEvent:
            if not allow_aliases or event.anchor not in anchors:
                raise UnreadableError("it uses a YAML alias", event.start_mark.line + 1)
            value = anchors[event.anchor]
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = value
        if kind is not AliasEvent and event.tag:
            raise UnreadableError("it uses a YAML tag", event.start_mark.line + 1)
        if key is not None:
            node[key], key = value, None
        elif (entries := entries + 1) > MAX_ENTRIES:
            raise UnreadableError(TOO_MANY_ENTRIES, event.start_mark.line + 1)
        elif type(node) is list:
            node.append(value)
        else:
            key = _new_key(node, value, event.start_mark.line + 1, allow_aliases)
        if kind is MappingStartEvent or kind is SequenceStartEvent:
            parents.append(node)
            node, containers = value, containers + 1
            if len(parents) > MAX_DEPTH or containers > MAX_CONTAINERS:
                raise UnreadableError(TOO_DEEP if len(parents) > MAX_DEPTH else TOO_MANY, event.start_mark.line + 1)
    return documents


def _merge(node: Mapping) -> int:
    """Apply the merge key `<<`, and return how many keys it copied, which count towards the size limit."""
    line, merged = node.lines["<<"], node.pop("<<")
    sources = merged if isinstance(merged, list) else [merged]
    if not all(isinstance(source, Mapping) for source in sources):
        raise UnreadableError("a YAML merge key has a value that is not a mapping", line)
    if (copied := sum(map(len, sources))) > MAX_CONTAINERS:
        raise UnreadableError(TOO_MANY, line)
    for source in sources:
        for key in source.keys() - node.keys():
            node[key], node.lines[key] = source[key], source.lines[key]
    return copied


def _new_key(node: _Table, key: object, line: int, allow_merge: bool) -> str:
    """Check a mapping's next key, and record its line."""
    if not isinstance(key, str) or (key == "<<" and not allow_merge):
        raise UnreadableError("it uses a YAML merge key, or a key that is not text", line)
    if key in node:
        raise UnreadableError(f"the key {key} appears twice", line)
    key = sys.intern(key)  # a few keys repeat in every package
    node.lines_in_order.append(line)
    return key
