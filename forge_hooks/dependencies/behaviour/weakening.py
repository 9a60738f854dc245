"""Finds the protections that a change lowers, and the packages that it exempts from one.

What is compared is the setting in force for a project's folder, so one that moves between files is not lowered.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from forge_hooks.dependencies.behaviour.documents import Document, Documents
from forge_hooks.dependencies.behaviour.files import FileKind, kind_of
from forge_hooks.dependencies.behaviour.protections import EXEMPTIONS, PROTECTIONS, Exemptions, Manager, Protection
from forge_hooks.dependencies.behaviour.strengths import as_text, matches_every_package
from forge_hooks.dependencies.ecosystems import has_known_format
from forge_hooks.dependencies.model import Table

_BARELY_ON = 0.001


class Weakening(NamedTuple):
    rule: Protection | Exemptions
    path: str
    line: int | None
    """None if the setting is gone."""
    setting: str
    old: str
    new: str
    """Empty if it is not set. For a list of exemptions, the new entry."""
    is_off: bool = False
    is_for_one_package: bool = False
    why_unread: str = ""
    """Set if the setting is gone only in that its file can no longer be read."""


class _Setting(NamedTuple):
    document: Document
    table: Table
    key: str
    name: str

    @property
    def value(self) -> object:
        return self.table[self.key]

    @property
    def text(self) -> str:
        return as_text(self.value)

    @property
    def place(self) -> tuple[str, int, str]:
        return self.document.file.path, self.document.file.line_of((self.table, self.key)), self.name


def weakenings(before: Documents, after: Documents, changed: Sequence[str]) -> list[Weakening]:
    found: list[Weakening] = []
    kinds = {path: kind for path in changed if (kind := kind_of(path))}
    for rule in (*PROTECTIONS, *EXEMPTIONS):
        found += _Comparison(rule, before, after, kinds).weakenings()
    return list(dict.fromkeys(found))


class _Comparison:
    """One protection or list, before and after a change."""

    def __init__(
        self, rule: Protection | Exemptions, before: Documents, after: Documents, changed: Mapping[str, FileKind]
    ) -> None:
        self._rule, self._before, self._after = rule, before, after
        self._manager = rule.manager
        names = {place.split()[0] for place in rule.places}
        self._changed = {
            path: path[: -len(kind.name)].rstrip("/") for path, kind in changed.items() if kind.name in names
        }
        """Each changed file that can have the setting, with its project's folder."""

    def weakenings(self) -> Iterator[Weakening]:
        for path, folder in self._changed.items():
            document = self._after.get(path)
            is_refused_anyway = document and document.file.unreadable and has_known_format(path)
            if is_refused_anyway or not self._may_differ(path, folder):
                continue
            if isinstance(self._rule, Exemptions):
                yield from self._new_exemptions(self._rule, folder)
            elif weakening := self._lowered(self._rule, path, folder):
                error = document and document.file.unreadable
                yield weakening._replace(why_unread=error.cause if error else "")

    def _may_differ(self, path: str, folder: str) -> bool:
        """Most edits of a manifest leave the setting alone."""
        content = self._rule.packages if isinstance(self._rule, Exemptions) else as_text
        old, new = (
            [(each.name, content(each.value)) for each in self._set_in(side, folder) if each.document.file.path == path]
            for side in (self._before, self._after)
        )
        is_added_or_deleted = not (self._before.get(path) and self._after.get(path))
        return old != new or (self._manager.reads_one_file and is_added_or_deleted)

    def _lowered(self, rule: Protection, path: str, folder: str) -> Weakening | None:
        if rule.needs_lockfile and not self._after.has_any(folder, self._manager.lockfiles):
            return None
        new = self._in_force(self._after, folder)
        if self._is_given_up(folder) and not (new and new.document.file.path == path):
            return None
        earlier_folder = self._earlier_folder(folder)
        old = self._in_force(self._before, earlier_folder)
        # Where the package manager's version is not known, a setting that is dropped may be off, and one that is
        # added may be more than the default was.
        was = rule.strength(old.value) if old else _default(rule, self._before, earlier_folder, _BARELY_ON)
        now = rule.strength(new.value) if new else _default(rule, self._after, folder, 0)
        named = new or old
        if named is None or was is None or now is None or now >= was:
            return None
        is_edited = new is not None and new.document.file.path in self._changed
        path, line, name = new.place if new and is_edited else (path, None, (old or named).name)
        return Weakening(rule, path, line, name, old.text if old else "", new.text if new else "", is_off=not now)

    def _new_exemptions(self, rule: Exemptions, folder: str) -> Iterator[Weakening]:
        earlier = self._set_in(self._before, self._earlier_folder(folder))
        known = {name for setting in earlier for name in rule.packages(setting.value)}
        had_all = any(map(matches_every_package, known))
        for setting in self._set_in(self._after, folder):
            names = rule.packages(setting.value)
            for name in (name for name in names if name not in known):
                # After a wider pattern, `!name` only takes a package out again.
                if not name.startswith("!") or name == names[0]:
                    is_off = matches_every_package(name) and not had_all
                    yield Weakening(rule, *setting.place, "", name, is_off, is_for_one_package=not is_off)

    def _set_in(self, side: Documents, folder: str) -> Iterator[_Setting]:
        first = None
        for name, *keys in map(str.split, self._rule.places):
            if document := side.in_folder(folder, name):
                first = first or name
                if (found := document.find(keys)) and (name == first or not self._manager.reads_one_file):
                    yield _Setting(document, *found, ".".join(keys))

    def _in_force(self, side: Documents, folder: str) -> _Setting | None:
        """A folder with no lockfile of its own is taken for a member of a workspace above it."""
        for each in _up_to_lockfile(self._manager, side, folder):
            if setting := next(self._set_in(side, each), None):
                return setting
        return None

    def _is_given_up(self, folder: str) -> bool:
        """Whether the project is deleted or moved, or now has another package manager."""
        return any(
            self._before.has_any(folder, names) and not self._after.has_any(folder, names)
            for names in (self._manager.lockfiles, self._manager.manifests)
        )

    def _earlier_folder(self, folder: str) -> str:
        """For a new project, that of one which it may have been moved from."""
        is_new = not self._before.has_any(folder, self._manager.manifests) and not any(
            self._set_in(self._before, folder)
        )
        return self._left_folders[0] if is_new and self._left_folders else folder

    @cached_property
    def _left_folders(self) -> list[str]:
        deleted = (folder for path, folder in self._changed.items() if not self._after.get(path))
        return [folder for folder in deleted if self._is_given_up(folder) and any(self._set_in(self._before, folder))]


def _up_to_lockfile(manager: Manager, side: Documents, folder: str) -> Iterator[str]:
    yield folder
    while folder and not side.has_any(folder, manager.lockfiles):
        yield (folder := posixpath.dirname(folder))


def _default(rule: Protection, side: Documents, folder: str, if_unknown: float) -> float:
    if rule.default_since is None:
        return rule.default
    for each in _up_to_lockfile(rule.manager, side, folder):
        manifest = side.in_folder(each, "package.json")
        name, _, version = str(manifest and manifest.root.get("packageManager")).partition("@")
        numbers = version.split(".")[:2]
        if name == rule.manager.name and all(number.isdecimal() and len(number) < 9 for number in numbers):
            return rule.default if tuple(map(int, numbers)) >= rule.default_since else 0
    return if_unknown
