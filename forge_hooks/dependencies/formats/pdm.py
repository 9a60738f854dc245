"""Reads pdm.lock. It does not record which index a package comes from; pyproject.toml names the indexes."""

from collections.abc import Iterator

from forge_hooks.dependencies.formats.python import (
    VERSION_CONTROL,
    archive_artifact,
    distribution_artifact,
    split_revision,
)
from forge_hooks.dependencies.hashes import from_labelled
from forge_hooks.dependencies.model import ANY_FILE, Artifact, Lockfile, Table, table_at, tables_at, text_at
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import repository_artifact
from forge_hooks.dependencies.syntax import toml_file


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    metadata = table_at(root, "metadata")
    lock.expect_version(metadata.get("lock_version", 1), newest=4)
    files = table_at(metadata, "files")
    files_by_release = {
        (python_name(key.partition(" ")[0]), key.partition(" ")[2]): tables_at(files, key) for key in files
    }
    for package in tables_at(root, "package"):
        name, version = python_name(text_at(package, "name")), text_at(package, "version")
        package_files = [*tables_at(package, "files"), *files_by_release.get((name, version), ())]
        lock.artifacts += _artifacts(name, version, package, package_files)


def _artifacts(name: str, version: str, package: Table, files: list[Table]) -> Iterator[Artifact]:
    systems = [system for system in VERSION_CONTROL if system in package]
    for system in systems:
        location, url_revision = split_revision(text_at(package, system))
        revision = text_at(package, "revision") or text_at(package, "ref") or url_revision
        yield repository_artifact(name, version, system, location, revision, (package, system))
    if "path" in package:
        yield Artifact(
            name, version, "path", text_at(package, "path").replace("${PROJECT_ROOT}", "."), (package, "path")
        )
    if "url" in package:
        hashes = tuple(checksum for file in files for checksum in from_labelled(text_at(file, "hash")))
        yield archive_artifact(name, version, text_at(package, "url"), hashes, (package, "url"))
    if systems or "path" in package or "url" in package:
        return
    for file in files:
        at, hashes = (file, "url" if "url" in file else "file"), from_labelled(text_at(file, "hash"))
        yield distribution_artifact(
            name, version, text_at(file, "url"), text_at(file, "file"), hashes, at, (file, "hash")
        )
    # An entry for a package's extras only adds dependencies to the package's own entry.
    if not files and not package.get("extras"):
        yield Artifact(name, version, "configured", "", (package, "name"), (), file=ANY_FILE)
