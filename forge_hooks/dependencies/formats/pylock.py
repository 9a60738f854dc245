"""Reads pylock.toml and pylock.NAME.toml, the standard lockfile of PEP 751."""

from collections import defaultdict
from collections.abc import Iterator

from forge_hooks.dependencies.formats.pipfile import read_indexes
from forge_hooks.dependencies.formats.python import archive_artifact, distribution_artifact
from forge_hooks.dependencies.hashes import Hash, from_hex
from forge_hooks.dependencies.model import ANY_FILE, Artifact, Lockfile, Position, Table, table_at, tables_at, text_at
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import location_artifact, repository_artifact
from forge_hooks.dependencies.syntax import toml_file


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    lock.expect_version(root.get("lock-version"), newest=1)
    read_indexes(lock, root)  # not in the standard, but Pipenv obeys it
    for package in tables_at(root, "packages"):
        name, version = python_name(text_at(package, "name")), text_at(package, "version")
        has_files = bool(package.get("sdist") or package.get("wheels"))
        source_count = has_files + sum(key in package for key in ("vcs", "directory", "archive"))
        if source_count > 1:
            text = "has several kinds of source, and installers differ on which counts"
            lock.mismatch(name, version, text, (package, "name"))
        if not source_count:
            lock.artifacts.append(Artifact(name, version, "configured", "", (package, "name"), (), file=ANY_FILE))
        lock.artifacts += _source_artifacts(name, version, package)
        files = _file_artifacts(name, version, package)
        lock.artifacts += _merge_repeated_files(files) if root.get("created-by") == "pipenv" else files


def _hashes(file: Table) -> tuple[Hash, ...]:
    hashes = table_at(file, "hashes")
    return tuple(from_hex(algorithm, text_at(hashes, algorithm)) for algorithm in hashes)


def _hash_position(file: Table) -> Position:
    hashes = table_at(file, "hashes")
    return (hashes, "sha256") if hashes else (file, "url")


def _source_artifacts(name: str, version: str, package: Table) -> Iterator[Artifact]:
    """Yield a package's index, and any repository, folder or archive that it is installed from directly."""
    if index := text_at(package, "index"):
        yield location_artifact(name, version, "index", index, (package, "index"))
    for kind in ("vcs", "directory", "archive"):
        source = table_at(package, kind)
        url, at = text_at(source, "url"), (source, "url")
        if "path" in source:
            yield Artifact(name, version, "path", text_at(source, "path"), (source, "path"))
        if url and kind == "vcs":
            yield repository_artifact(name, version, text_at(source, "type"), url, text_at(source, "commit-id"), at)
        elif url:
            yield archive_artifact(name, version, url, _hashes(source), at)._replace(hash_at=_hash_position(source))


def _file_artifacts(name: str, version: str, package: Table) -> Iterator[Artifact]:
    """Yield a package's source distribution and wheels."""
    for file in (*([table_at(package, "sdist")] if "sdist" in package else []), *tables_at(package, "wheels")):
        if "path" in file:
            yield Artifact(name, version, "path", text_at(file, "path"), (file, "path"))
        if "url" in file or "path" not in file:
            url, file_name = text_at(file, "url"), text_at(file, "name")
            yield distribution_artifact(
                name, version, url, file_name, _hashes(file), (file, "url"), _hash_position(file)
            )


def _merge_repeated_files(files: Iterator[Artifact]) -> Iterator[Artifact]:
    """Merge files of one name: Pipenv does not know the real names, and repeats a made-up one for each hash."""
    copies_by_file = defaultdict(list)
    for artifact in files:
        if artifact.hashes:
            copies_by_file[artifact.address, artifact.file].append(artifact)
        else:
            yield artifact
    for first, *others in copies_by_file.values():
        hashes = tuple(checksum for copy in (first, *others) for checksum in copy.hashes or ())
        yield first._replace(hashes=hashes, file=ANY_FILE) if others else first
