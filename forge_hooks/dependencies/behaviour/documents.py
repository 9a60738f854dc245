"""Parses the files of `files.py` into tables, whatever their syntax."""

import posixpath
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from forge_hooks.dependencies.behaviour.files import FileKind, Syntax, kind_of
from forge_hooks.dependencies.ecosystems import Format
from forge_hooks.dependencies.links import link_target
from forge_hooks.dependencies.manifests.common import load_unless_template
from forge_hooks.dependencies.model import Lockfile, Table, UnreadableError
from forge_hooks.dependencies.reading import LockfileSet, read_text
from forge_hooks.dependencies.syntax.mapping import Mapping, line_of_key

_WRITTEN_BY_HAND = Format("", is_settings=True, is_manifest=True, may_be_utf16=True)


class Document(NamedTuple):
    file: Lockfile
    kind: FileKind
    root: Table
    """Empty if the file cannot be read."""

    def find(self, keys: list[str]) -> tuple[Table, str] | None:
        """The table that has the last of these nested keys, and that key."""
        node: Any = self.root
        for key in keys[:-1]:
            node = node.get(key) if isinstance(node, dict) else None
        return (node, keys[-1]) if isinstance(node, dict) and keys[-1] in node else None


class Documents:
    """The files of one snapshot, each parsed at most once."""

    def __init__(self, files: LockfileSet, changed: Iterable[str]) -> None:
        self.files = files
        self._parsed: dict[str, Document | None] = {}
        self._spellings = {path.lower(): path for path in changed if files.snapshot.kind(path)}

    def get(self, path: str) -> Document | None:
        """None if the file is absent or ignored."""
        if path not in self._parsed:
            kind = kind_of(path)
            is_read = self.files.snapshot.kind(path) and not self.files.is_ignored(path)
            self._parsed[path] = self._read(path, kind) if kind and is_read else None
        return self._parsed[path]

    def in_folder(self, folder: str, name: str) -> Document | None:
        path = posixpath.join(folder, name)
        return self.get(path) or self.get(self._spellings.get(path.lower(), path))

    def has_any(self, folder: str, names: Iterable[str]) -> bool:
        return any(self.files.snapshot.kind(posixpath.join(folder, name)) for name in names)

    def _read(self, path: str, kind: FileKind) -> Document:
        file = Lockfile(path, _WRITTEN_BY_HAND, self.files.snapshot)
        try:
            file.text = read_text(file, link_target(file.snapshot, path) or path)
            root = load_unless_template(file, _PARSERS[kind.syntax]) if file.text.strip() else {}
        except UnreadableError as error:
            file.unreadable, root = error, {}
        return Document(file, kind, root)


def _json(file: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import json_file

    return json_file.load_with_comments(file, may_be_empty=True)


def _toml(file: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import toml_file

    return toml_file.load(file)


def _yaml(file: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import yaml_file

    return yaml_file.load(file)


def _properties(file: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import properties

    file.find_line = line_of_key
    return properties.parse(file.text)


def _npmrc(file: Lockfile) -> Table:
    from forge_hooks.dependencies.settings.node import npmrc_lines

    file.find_line, root = line_of_key, Mapping()
    for key, value, number in npmrc_lines(file.text):
        if key.startswith("["):
            break  # What follows belongs to a section, which no package manager reads.
        name = key.removesuffix("[]")
        if isinstance(root.get(name), list):
            root[name].append(value)
        else:
            root[name] = value if name == key else [value]
        root.lines[name] = number
    return root


def _nuget(file: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import xml_file

    file.find_line, root = line_of_key, Mapping()
    sections = (section for section in xml_file.parse(file.text).children if section.name == "config")
    for element in (element for section in sections for element in section.children):
        if element.name.lower() == "clear":
            root.clear()
        elif key := element.attributes.get("key"):
            root[key], root.lines[key] = element.attributes.get("value", ""), element.line
    return root


_PARSERS: dict[Syntax, Callable[[Lockfile], Table]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "npmrc": _npmrc,
    "properties": _properties,
    "nuget": _nuget,
    "text": lambda file: {},
}
