"""Reads a file of a snapshot into a `Lockfile`: applies the size limit, decodes it, and calls its format's reader."""

import codecs
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib import import_module
from typing import NamedTuple

from forge_hooks.dependencies.ecosystems import REQUIREMENTS, SCRIPT, Ecosystem, Format, format_of
from forge_hooks.dependencies.links import (
    is_linked_folder,
    is_requirements_link,
    is_settings_folder,
    link_target,
    linked_files,
    linked_requirements,
)
from forge_hooks.dependencies.model import Lockfile, UnreadableError
from forge_hooks.dependencies.samples import installed_from, is_in_sample_folder
from forge_hooks.dependencies.scripts import format_in, is_script
from forge_hooks.dependencies.sources import folders_above
from forge_hooks.util.snapshot import Snapshot

_ENCODING_BY_BOM = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

Read = Callable[[Snapshot, str], Lockfile]
"""`read_lockfile`, or a function that remembers its results."""


class _Listing(NamedTuple):
    """A snapshot's files of a known format, and the links that take the place of a settings folder."""

    files: list[tuple[str, Format]]
    links: list[str]


class LockfileSet:
    """The lockfiles and settings files of one snapshot, each parsed at most once. Ignored paths count as absent."""

    def __init__(
        self, snapshot: Snapshot, is_ignored: Callable[[str], bool] = lambda path: False, read: Read | None = None
    ) -> None:
        self.snapshot = snapshot
        self.is_ignored = is_ignored
        self._read_file = read or read_lockfile
        self._parsed: dict[str, Lockfile | None] = {}
        self.installed_samples = cache(self._installed_samples)

    def get(self, path: str) -> Lockfile | None:
        """None if the file is absent. A file of no known format is read as an included requirements file."""
        if path not in self._parsed:
            self._parsed[path] = None if self.is_ignored(path) else self._read(path)
        return self._parsed[path]

    def with_includes(self, paths: Iterable[str]) -> list[Lockfile]:
        """These files, and all that they include, directly or not."""
        locks: dict[str, Lockfile] = {}
        queue = list(paths)
        for path in queue:
            if path not in locks and (lock := self.get(path)):
                locks[path] = lock
                queue += lock.includes
        return list(locks.values())

    def find(self, wanted: Callable[[Format], bool], *, with_samples: bool = True) -> list[Lockfile]:
        """Every file of the wanted formats. This lists the whole snapshot."""
        files = [(path, file_format) for path, file_format in self._listing.files if wanted(file_format)]
        files += self._scripts if wanted(SCRIPT) else ()
        return self.with_includes(path for path, each in files if with_samples or not self._is_sample(path, each))

    def at_or_above(self, lock: Lockfile) -> list[Lockfile]:
        """The ecosystem's files in this one's folder and above it, where a workspace has its lockfile."""
        listed = (file for folder in folders_above(lock.path) for file in self._by_folder.get(folder, ()))
        paths = (path for path, file_format in listed if file_format.ecosystem is lock.format.ecosystem)
        return list(filter(None, map(self.get, paths)))

    @cached_property
    def _scripts(self) -> list[tuple[str, Format]]:
        """This reads every Python file."""
        return [(path, SCRIPT) for path in sorted(self.snapshot.paths()) if is_script(self.snapshot, path)]

    @cached_property
    def _by_folder(self) -> dict[str, list[tuple[str, Format]]]:
        files = defaultdict(list)
        for path, file_format in self._listing.files:
            files[posixpath.dirname(path).removesuffix(".cargo").removesuffix("/")].append((path, file_format))
        return files

    @cached_property
    def included(self) -> dict[str, Lockfile]:
        """The files that are lockfiles only because a requirements file includes them, or a link leads to them."""
        return {lock.path: lock for lock in self.find(REQUIREMENTS.__eq__) if not format_of(lock.path)}

    def is_sample(self, lock: Lockfile) -> bool:
        """Whether it is in a folder of samples or fixtures, and nothing outside those installs from it."""
        return self._is_sample(lock.path, lock.format)

    def _is_sample(self, path: str, file_format: Format) -> bool:
        return is_in_sample_folder(path) and path not in self.installed_samples(file_format.ecosystem)

    def _installed_samples(self, ecosystem: Ecosystem) -> set[str]:
        paths = [path for path, file_format in self._listing.files if file_format.ecosystem is ecosystem]
        return installed_from(paths, self.get)

    def linked_settings(self, changed: Iterable[str]) -> list[str]:
        """The settings files behind each link that has changed, or that leads to a changed file's folder."""
        changed = list(changed)
        links = [path for path in changed if is_linked_folder(self.snapshot, path)]
        if folders := {posixpath.dirname(path) or "." for path in changed if not is_settings_folder(path)}:
            links += [link for link in self._listing.links if link_target(self.snapshot, link) in folders]
        return [path for link in links for path in linked_files(self.snapshot, link)]

    @cached_property
    def _listing(self) -> _Listing:
        files, links, requirements_links = [], [], []
        for path in self.snapshot.paths():
            if file_format := format_of(path):
                files.append((path, file_format))
            elif is_linked_folder(self.snapshot, path):
                links.append(path)
            elif is_requirements_link(self.snapshot, path):
                requirements_links.append(path)
        files += [(path, REQUIREMENTS) for path in linked_requirements(self.snapshot, requirements_links)]
        files += [
            (path, fmt) for link in links for path in linked_files(self.snapshot, link) if (fmt := format_of(path))
        ]
        return _Listing(sorted(files, key=lambda file: file[0]), links)

    def _read(self, path: str) -> Lockfile | None:
        folder = posixpath.dirname(path)
        if not is_linked_folder(self.snapshot, folder):
            return self._read_file(self.snapshot, path) if self.snapshot.kind(path) else None
        files = linked_files(self.snapshot, folder)
        if stored_at := files.get(path):
            return read_lockfile(self.snapshot, path, stored_at)
        if path not in files:
            return None
        lock = Lockfile(path, format_of(path) or REQUIREMENTS, self.snapshot)
        cause = (
            f"{folder} is a {self.snapshot.kind(folder)} that does not lead straight to such a file in this repository"
        )
        lock.unreadable = UnreadableError(cause)
        return lock


def read_lockfile(snapshot: Snapshot, path: str, stored_at: str | None = None) -> Lockfile:
    """Parse the file. If that fails, the result's `unreadable` says why.

    `stored_at` is where the snapshot has the content, if `path` goes through a symlink.
    """
    file_format = format_in(snapshot, path) or REQUIREMENTS
    lock = Lockfile(path, file_format, snapshot)
    try:
        lock.stored_at = stored_at or _behind_link(snapshot, path, file_format)
        lock.text = read_text(lock, lock.stored_at)
        if lock.text and not lock.text.isspace():
            _refuse_conflict_markers(lock.text)
            import_reader(file_format)(lock)
    except UnreadableError as error:
        # A newer version may have a shape that we do not know, so the file may well be valid.
        lock.unreadable = None if lock.unsupported else error
    except MemoryError:
        lock = Lockfile(path, file_format, snapshot)
        lock.unreadable = UnreadableError("it needs more memory than there is")
    return lock


def read_text(lock: Lockfile, path: str) -> str:
    """The text at this path of the lockfile's snapshot, decoded as its format requires."""
    data = lock.content_of(path)
    return "binary" if data and lock.format.is_binary else _decode(data, lock.format)


def import_reader(file_format: Format) -> Callable[[Lockfile], None]:
    module, _, function = file_format.reader.partition(":")
    reader: Callable[[Lockfile], None] = getattr(import_module(f"{__package__}.{module}"), function)
    return reader


def _behind_link(snapshot: Snapshot, path: str, file_format: Format) -> str:
    """The file that a symlink leads straight to, if changes to that one are checked in the same way. Else the path."""
    target = link_target(snapshot, path)
    return target if target and snapshot.kind(target) == "file" and format_of(target) == file_format else path


def _decode(data: bytes, file_format: Format) -> str:
    encoding = next((name for bom, name in _ENCODING_BY_BOM.items() if data.startswith(bom)), None)
    if encoding and not file_format.may_be_utf16:
        raise UnreadableError(f"it is saved as {encoding.upper()}, and its package manager reads UTF-8")
    if not encoding and file_format == REQUIREMENTS:
        encoding = _declared_encoding(data)
    try:
        text = data.decode(encoding) if encoding else data.decode("utf-8-sig", "replace")
    except (ValueError, LookupError):
        raise UnreadableError("it is not text in the encoding that it declares") from None
    if "\0" in text:
        raise UnreadableError("it contains a NUL byte, so it is not UTF-8 text")
    if text.startswith("version https://git-lfs."):
        raise UnreadableError("it is a Git LFS pointer, so its content is not what git stores here")
    return _with_line_feeds(text, file_format) if "\r" in text else text


def _with_line_feeds(text: str, file_format: Format) -> str:
    # Otherwise a lone CR in a comment would start a line for us that the package manager does not see.
    if not file_format.lone_cr_ends_line and "\n" in text and (cr := re.search(r"\r[^\r\n]", text)):
        raise UnreadableError("it contains a carriage return inside a line", text.count("\n", 0, cr.start()) + 1)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _declared_encoding(data: bytes) -> str | None:
    """pip honours a `# coding:` comment in the first two lines, and some encodings can hide an option."""
    for line in data.split(b"\n", 2)[:2]:
        if line.startswith(b"#") and (match := re.search(rb"coding[:=]\s*+([-\w.]+)", line)):
            return match[1].decode()
    return None


def _refuse_conflict_markers(text: str) -> None:
    if "<<<<<<<" in text and (marker := re.search(r"(?m)^<{7}", text)):
        raise UnreadableError("it contains merge conflict markers", text.count("\n", 0, marker.start()) + 1)
