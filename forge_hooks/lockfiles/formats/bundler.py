"""Gemfile.lock and gems.locked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.addresses import prefix_of
from forge_hooks.findings import Severity
from forge_hooks.lockfiles.entries import Entry, Home, Lockfile, UnreadableError
from forge_hooks.lockfiles.formats.python import local_path
from forge_hooks.lockfiles.hashes import Hash, from_base64, from_labelled
from forge_hooks.lockfiles.places import try_address

_SOURCES = ("GEM", "GIT", "PATH", "PLUGIN SOURCE")
_OTHERS = ("PLATFORMS", "DEPENDENCIES", "CHECKSUMS", "RUBY VERSION", "BUNDLED WITH")
_GEM = re.compile(r"([^\s(]++) \(([^\s)-]++)(?:-([^\s)]++))?\)(?: (\S++))?")

_Key = tuple[str, str, str]


class _Section(NamedTuple):
    title: str
    number: int
    lines: list[tuple[int, str]]


def read(lock: Lockfile) -> None:
    sections = _sections(lock.text)
    listed = [section for section in sections if section.title == "CHECKSUMS"]
    checksums = _checksums(listed) if listed else None
    for section in sections:
        if section.title in _SOURCES:
            lock.entries += _entries(section, checksums)
    for entry in lock.entries:
        # A private gem that turns up under the public remote may be a stranger's of the same name.
        if entry.kind == "index" and entry.name and (address := try_address(entry.address)):
            lock.homes[entry.name] = Home(prefix_of(address, address.segments).place, entry.at, "warning")
    if unknown := [section.title for section in sections if section.title not in (*_SOURCES, *_OTHERS)]:
        lock.unsupported = f"it has a section, {unknown[0]}, that is newer than forge-hooks knows"


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip()
        if re.fullmatch(r"[A-Z][A-Z ]{0,40}", line):
            sections.append(_Section(line, number, []))
        elif sections and line.startswith("  "):
            sections[-1].lines.append((number, line))
        elif line:
            raise UnreadableError("a line belongs to no section", number)
    return sections


def _gem(text: str, number: int) -> tuple[_Key, str]:
    if not (found := _GEM.fullmatch(text)):
        raise UnreadableError("a line is not a gem's name and version", number)
    name, version, platform, rest = found.groups("")
    return (name, version, platform), rest


def _checksums(sections: list[_Section]) -> dict[_Key, tuple[tuple[Hash, ...], int]]:
    checksums = {}
    for number, line in (line for section in sections for line in section.lines):
        key, text = _gem(line[2:], number)
        if key in checksums:
            raise UnreadableError(f"{key[0]} has two checksum lines", number)
        checksums[key] = tuple(_hash(word) for word in text.split(",") if word), number
    return checksums


def _hash(word: str) -> Hash:
    return from_base64(*word.split("=", 1)) if word.count("=") > 1 else from_labelled(word, "=")[0]


def _entries(section: _Section, checksums: dict[_Key, tuple[tuple[Hash, ...], int]] | None) -> Iterator[Entry]:
    remotes: list[tuple[str, int]] = []
    gems: list[tuple[_Key, int]] = []
    revision = ""
    for number, line in section.lines:
        if line.startswith("      "):
            continue
        if line.startswith("    "):
            gems.append((_gem(line[4:], number)[0], number))
        elif not (option := re.fullmatch(r"  ([A-Za-z_]+):(?: (.*))?", line)):
            raise UnreadableError("a line is not an option of its section", number)
        elif option[1] == "remote":
            remotes.append((option[2] or "", number))
        elif option[1] == "revision":
            revision = option[2] or ""
    # A gem may come from any of its section's remotes. All but the first are judged once, not once a gem.
    for at, (remote, number) in enumerate(remotes):
        for (name, version, _), _ in gems if gems and at == 0 else [(("", "", ""), number)]:
            yield _source(section.title, name, version, remote, revision, number)
    for key, number in gems if section.title == "GEM" else ():
        hashes, hash_line = (checksums or {}).get(key, ((), number))
        # Bundler lists a gem bare when its server gives no checksum.
        if_unhashed: Severity | None = None if checksums is None else "warning"
        name, version, platform = key
        yield Entry(name, version, "configured", "", number, hashes, if_unhashed, hash_line, platform)


def _source(title: str, name: str, version: str, remote: str, revision: str, number: int) -> Entry:
    path = remote if title == "PATH" else local_path(remote)
    if path is not None:
        return Entry(name, version, "path", path, number)
    if title == "GIT":
        return Entry(name, version, "git", remote, number, commit=revision)
    return Entry(name, version, "index", remote, number)
