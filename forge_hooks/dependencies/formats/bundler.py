"""Reads Bundler's lockfiles: Gemfile.lock and gems.locked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.dependencies.hashes import MALFORMED, Hash, from_base64, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Origin, UnreadableError
from forge_hooks.dependencies.sources import address_or_none, local_path
from forge_hooks.findings import Severity
from forge_hooks.util.addresses import prefix_of

_SOURCE_TITLES = ("GEM", "GIT", "PATH", "PLUGIN SOURCE")
_OTHER_TITLES = ("PLATFORMS", "DEPENDENCIES", "CHECKSUMS", "CONTENT ADDRESSES", "RUBY VERSION", "BUNDLED WITH")
_GEM = re.compile(r"([^\s(]++) \(([^\s)-]++)(?:-([^\s)]++))?\)(?: (\S++))?")
_MAX_REMOTES = 20

_GemKey = tuple[str, str, str]
"""A gem's name, version and platform."""
_Checksums = dict[_GemKey, tuple[tuple[Hash, ...], int]]
"""Each gem's hashes, and the number of the line that lists them."""


class _Section(NamedTuple):
    """A title such as `GEM`, its line number, and the numbered lines that are indented under it."""

    title: str
    number: int
    lines: list[tuple[int, str]]


def read(lock: Lockfile) -> None:
    sections = _sections(lock.text)
    checksums = _checksums(sections)
    for section in sections:
        if section.title in _SOURCE_TITLES:
            artifacts = list(_artifacts(section, checksums))
            lock.artifacts += artifacts
            if section.title != "PLUGIN SOURCE":
                lock.origins |= _origins(artifacts)
        elif section.title == "CONTENT ADDRESSES":
            lock.artifacts += (_named_by_content(line, number) for number, line in section.lines)
    if checksums:
        lock.artifacts += _bundler_itself(checksums, lock.artifacts)
    known_titles = (*_SOURCE_TITLES, *_OTHER_TITLES)
    if unknown := [section.title for section in sections if section.title.rstrip() not in known_titles]:
        lock.unsupported = f"it has a section, {unknown[0]}, that is newer than forge-hooks knows"


def _bundler_itself(checksums: _Checksums, gems: list[Artifact]) -> list[Artifact]:
    """Read Bundler's own checksum, which belongs to no source section.

    Whether Bundler writes it depends on how Bundler was installed, so it may come and go, but must not change.
    """
    already_read = {gem.hash_at for gem in gems}
    return [
        Artifact(name, version, "configured", "", number, hashes, if_unhashed=None, file=platform)
        for (name, version, platform), (hashes, number) in checksums.items()
        if name == "bundler" and number not in already_read
    ]


def _named_by_content(line: str, number: int) -> Artifact:
    """Read `name (version-platform) address checksums`, a further file of a gem that a source section lists."""
    gem, found, checksums = line.strip().partition(" sha256=")
    (name, version, _), address = _parse_gem(gem, number)
    hashes = tuple(_parse_checksum(word) for word in (found.lstrip() + checksums).split(",") if word)
    return Artifact(name, version, "configured", "", number, hashes, if_unhashed=None, file=address)


def _origins(artifacts: list[Artifact]) -> dict[str, Origin]:
    """Map each gem to its source, so that a move is noticed.

    A private gem that moves to the public remote may be someone else's gem of the same name.
    """
    origins: dict[str, Origin] = {}
    for artifact in (artifact for artifact in artifacts if artifact.name):
        if artifact.kind == "path":
            origins.setdefault(artifact.name, Origin("a local folder", artifact.at, "warning"))
        elif address := address_or_none(artifact.address):
            origins.setdefault(
                artifact.name, Origin(prefix_of(address, address.segments).place, artifact.at, "warning")
            )
    return origins


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(text.split("\n"), 1):
        # Keep trailing white space: it makes Bundler overlook a checksum line or the CHECKSUMS title.
        if not line.strip():
            continue
        if re.fullmatch(r"[A-Z][A-Z ]{0,40}", line):
            sections.append(_Section(line.rstrip() if line.rstrip() in _SOURCE_TITLES else line, number, []))
        elif sections and line.startswith("  "):
            sections[-1].lines.append((number, line))
        else:
            raise UnreadableError("a line belongs to no section", number)
    return sections


def _parse_gem(text: str, number: int) -> tuple[_GemKey, str]:
    """Split `name (version-platform) checksums` into the gem's key and the text of its checksums."""
    if not (match := _GEM.fullmatch(text)):
        raise UnreadableError("a line is not a gem's name and version", number)
    name, version, platform, rest = match.groups("")
    return (name, version, platform), rest


def _checksums(sections: list[_Section]) -> _Checksums | None:
    """Read the checksums that Bundler would use, or return None if the file has no CHECKSUMS section."""
    checksum_sections = [section for section in sections if section.title == "CHECKSUMS"]
    if not checksum_sections:
        return None
    # Bundler attaches a checksum only to a gem that it has already read.
    last_source = max((section.number for section in sections if section.title in _SOURCE_TITLES), default=0)
    checksums: _Checksums = {}
    for number, line in (
        line for section in checksum_sections if section.number > last_source for line in section.lines
    ):
        key, text = _parse_gem(line[2:].rstrip(), number)
        text = "" if line[-1].isspace() else text
        hashes = tuple(_parse_checksum(word) for word in text.split(",") if word)
        if checksums.setdefault(key, (hashes, number))[0] != hashes:
            raise UnreadableError(f"{key[0]} has two different checksum lines", number)
    return checksums


def _parse_checksum(word: str) -> Hash:
    """Parse `sha256=digest`. Bundler accepts other algorithms but never checks them, so they count as malformed."""
    algorithm, _, digest = word.partition("=")
    if algorithm != "sha256":
        return MALFORMED
    if len(digest) == 64:
        return from_hex(algorithm, digest)
    return from_base64(algorithm, digest.replace("-", "+").replace("_", "/"))


def _artifacts(section: _Section, checksums: _Checksums | None) -> Iterator[Artifact]:
    """Yield the sources of a section's gems and, for a GEM section, each gem with its checksum."""
    remotes: list[tuple[str, int]] = []
    gems: list[tuple[_GemKey, int]] = []
    revision = ""
    for number, line in ((number, line.rstrip()) for number, line in section.lines):
        if line.startswith("      "):
            continue
        if line.startswith("    "):
            gems.append((_parse_gem(line[4:], number)[0], number))
        elif not (option := re.fullmatch(r"  ([A-Za-z_]+):(?: (.*))?", line)):
            raise UnreadableError("a line is not an option of its section", number)
        elif option[1] == "remote":
            remotes.append((option[2] or "", number))
        elif option[1] == "revision":
            revision = option[2] or ""
    if len(remotes) > _MAX_REMOTES:
        raise UnreadableError(f"a section has more than {_MAX_REMOTES} remotes", section.number)
    # A gem may come from any of its section's remotes.
    for remote, number in remotes:
        for name, version, _ in [key for key, _ in gems] or [("", "", "")]:
            yield _source_artifact(section.title, name, version, remote, revision, number)
    for key, number in gems if section.title == "GEM" else ():
        hashes, hash_line = (checksums or {}).get(key, ((), number))
        # Bundler lists a gem without a checksum when the gem's server provides none.
        if_unhashed: Severity | None = None if checksums is None else "warning"
        name, version, platform = key
        yield Artifact(name, version, "configured", "", number, hashes, if_unhashed, hash_line, platform)


def _source_artifact(title: str, name: str, version: str, remote: str, revision: str, number: int) -> Artifact:
    path = remote if title == "PATH" else local_path(remote)
    if path is not None:
        return Artifact(name, version, "path", path, number)
    if title == "GIT":
        return Artifact(name, version, "git", remote, number, commit=revision)
    return Artifact(name, version, "index", remote, number)
