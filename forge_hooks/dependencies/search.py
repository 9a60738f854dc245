"""Follows one package through a repository's files, from one commit to the next.

Parsing every version of a large lockfile would take minutes. So a file is parsed only if it has the package's name, and
the text around the name differs from that of a version which was parsed.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import GITMODULES, REQUIREMENTS, format_of
from forge_hooks.dependencies.inventory import (
    ecosystem_of,
    exact_versions_of,
    is_same_version,
    name_key_of,
    names_of,
    packages_in,
    version_of,
)
from forge_hooks.dependencies.links import link_target
from forge_hooks.dependencies.model import MAX_BYTES, Artifact, Lockfile
from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.errors import UsageError
from forge_hooks.util.snapshot import Snapshot

_NEARBY_BYTES = 300
_INCLUDE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*--?[rc]")
_ESCAPED_LETTER = re.compile(rb"\\u00(?:2[d-f]|3[0-9]|[4-7])")
_NOT_PLAIN_TEXT = (b"\xff\xfe", b"\xfe\xff", b"\0", b"version https://git-lfs.")
_RANGE = r"[\s^~<>=*|,]|\.[xX]$|^latest$"


class Query(NamedTuple):
    name: str
    version: str = ""

    @classmethod
    def parse(cls, text: str) -> "Query":
        """What could match nothing is refused, since "never here" would be a wrong answer."""
        # The first character is skipped, since a scoped npm name starts with `@`.
        name, separator, version = re.findall(r"(?s)^(.?.*?)(?:(@|==)(.*))?\Z", text.strip())[0]
        is_name = re.search(r"\w$", name) and not re.search(r"^pkg:|://|[\s^<>=*?,]", name)
        if not is_name or re.search(_RANGE, version) or (separator and not version):
            fix = "give one name, with one exact version or none, as in: forge-hooks deps --find left-pad@1.3.1"
            raise UsageError(f"`{text}` is not NAME or NAME@VERSION", fix)
        return cls(name, version)

    def __str__(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name

    def has_name_of(self, lock: Lockfile, package: Artifact) -> bool:
        """In any letter case, and for Maven also without the group."""
        ecosystem = ecosystem_of(lock, package)
        names = *names_of(ecosystem, package.name, package.version), package.name.rpartition(":")[2]
        return name_key_of(ecosystem, self.name).lower() in map(str.lower, names)

    def has_version_of(self, lock: Lockfile, package: Artifact) -> bool:
        if not self.version or is_same_version(ecosystem_of(lock, package), package.version, self.version):
            return True
        _, *ids = exact_versions_of(package)
        return len(self.version) >= 7 and any(each.startswith(self.version.lower()) for each in ids)


class Found(NamedTuple):
    """What one file has of the package."""

    versions: frozenset[str] = frozenset()
    """Those that were asked for. A range is the empty string."""
    is_pinned: bool = False
    """Whether the file gives the package a version, even one that was not asked for."""
    has_range: bool = False
    unreadable: str | None = None
    text_near_name: bytes | None = b""
    """None if the same text would not prove the same result."""


class FileEvent(NamedTuple):
    path: str
    old: Found
    new: Found


class PackageSearch:
    """Starts with no files."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.files: dict[str, Found] = {}
        self._includes: dict[str, list[str]] = {}
        self._included: set[str] = set()
        # A file may spell a group, scope or host apart from the name, and Python's names with any of `-_.`.
        words = re.split(rb"[-_.]+", re.split(r"[/:]", query.name)[-1].encode(errors="replace").lower())
        self._name = re.compile(rb"[-_.]+".join(map(re.escape, filter(None, words))) + rb"(?![a-z0-9]|-[a-z]{2})")

    def copy(self) -> "PackageSearch":
        other = PackageSearch(self.query)
        other.files, other._includes, other._included = dict(self.files), dict(self._includes), self._included
        return other

    def looks_at(self, path: str) -> bool:
        return path in self._included or format_of(path) is not None

    def update(self, files: Snapshot, changed: Iterable[str]) -> list[FileEvent]:
        """Move on to `files`, which differ from the last ones at these paths. Returns what that changes."""
        paths = {GITMODULES if files.kind(path) == "submodule" else path for path in changed}
        paths = set(filter(self.looks_at, paths))
        paths |= self._follow_includes(files, paths)
        events = []
        for path in sorted(paths):
            old = self.files.pop(path, Found())
            new = self._search(files, path, old) if self.looks_at(path) else Found()
            if new != Found():
                self.files[path] = new
            if (new.versions, new.unreadable) != (old.versions, old.unreadable):
                events.append(FileEvent(path, old, new))
        return events

    def _follow_includes(self, files: Snapshot, changed: set[str]) -> set[str]:
        """Returns the files that have begun or ceased to be included by a requirements file."""
        queue = [path for path in changed if format_of(path) in (None, REQUIREMENTS)]
        if not queue:
            return set()
        seen = self._included | changed
        for path in queue:
            data = _plain_text(files, path) if files.kind(path) else b""
            includes = read_lockfile(files, path).includes if data is None or _INCLUDE.search(data) else []
            self._includes[path] = includes
            queue += set(includes) - seen
            seen.update(includes)
        self._includes = {path: includes for path, includes in self._includes.items() if includes}
        before, self._included = self._included, set(self._reachable())
        return before ^ self._included

    def _reachable(self) -> Iterator[str]:
        pending = dict(self._includes)
        queue = list(filter(format_of, pending))
        for path in queue:
            yield from (includes := pending.pop(path, []))
            queue += includes

    def _search(self, files: Snapshot, path: str, old: Found) -> Found:
        if files.kind(path) is None or format_of(link_target(files, path) or ""):
            return Found()  # The file behind such a link is searched under its own name.
        data = _plain_text(files, path)
        near_name = None if data is None else self._text_near_name(data.lower())
        if near_name == b"":
            return Found()
        if near_name and near_name == old.text_near_name:
            return old
        lock = read_lockfile(files, path)
        named = [package for package in packages_in(lock) if self.query.has_name_of(lock, package)]
        versions = frozenset(displayable(version_of(each)) for each in named if self.query.has_version_of(lock, each))
        if lock.why_incomplete:
            reason = displayable(lock.why_incomplete)
            return old._replace(versions=old.versions | versions, unreadable=reason, text_near_name=None)
        # A version that stands far from the name, as after Pipenv's hashes, could change unseen.
        pins = {pin.lower().encode(errors="replace") for each in named for pin in (each.version, each.commit) if pin}
        if near_name and not all(pin in near_name for pin in pins):
            near_name = None
        return Found(versions, bool(pins), not all(map(version_of, named)), None, near_name)

    def _text_near_name(self, data: bytes) -> bytes | None:
        """None if there is more of it than of the file."""
        parts, size = [], 0
        for match in self._name.finditer(data):
            if not data[match.start() - 1 : match.start()].isalnum():
                parts.append(data[max(match.start() - _NEARBY_BYTES, 0) : match.end() + _NEARBY_BYTES])
                size += len(parts[-1])
                if size > len(data):
                    return None
        return b"\0".join(parts)


def _plain_text(files: Snapshot, path: str) -> bytes | None:
    """The file's bytes. None if a search of them could miss a name."""
    if files.kind(path) != "file" or files.size(path) > MAX_BYTES:
        return None
    data = files.read(path)
    has_escapes = b"\\" in data and _ESCAPED_LETTER.search(data)
    return None if has_escapes or data.startswith(_NOT_PLAIN_TEXT) else data
