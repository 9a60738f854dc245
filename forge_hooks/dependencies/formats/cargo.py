"""Reads Cargo.lock, versions 1 to 4."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING
from forge_hooks.dependencies.hashes import from_hex
from forge_hooks.dependencies.model import (
    Artifact,
    Lockfile,
    Position,
    Table,
    table_at,
    tables_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.dependencies.samples import member_files
from forge_hooks.dependencies.sources import folders_above, in_repository
from forge_hooks.dependencies.syntax import toml_file
from forge_hooks.util.snapshot import Snapshot


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    lock.expect_version(root.get("version", 1), newest=4)
    packages = [*tables_at(root, "package"), *([table_at(root, "root")] if "root" in root else [])]
    metadata = table_at(root, "metadata")
    lock.artifacts += [_remote_artifact(package, metadata) for package in packages if "source" in package]
    _read_local(lock, [package for package in packages if "source" not in package])
    _read_other_sources(lock, packages, tables_at(table_at(root, "patch"), "unused"))
    keys = [key for key in metadata if key.startswith("checksum ")]
    if keys and _is_later_version(root, packages, keys):
        text = "a checksum under [metadata], in a file of a later version, makes Cargo discard every checksum"
        lock.report(INTEGRITY_MISSING, text, (metadata, keys[0]), "remove the checksums under [metadata]")


def _is_later_version(root: Table, packages: list[Table], checksum_keys: list[str]) -> bool:
    """Version 2 has no number. Cargo knows it by an inline checksum, or by a reference that leaves something out."""
    if root.get("version", 1) != 1 or any("checksum" in package for package in packages):
        return True
    remote = {f"{package.get('name')} {package.get('version')}" for package in packages if "source" in package}
    remote -= {f"{package.get('name')} {package.get('version')}" for package in packages if "source" not in package}
    references = [
        text for package in packages for key in ("dependencies", "replace") for text in texts_at(package, key)
    ]
    references += [key.removeprefix("checksum ") for key in checksum_keys]
    return any(" " not in reference or reference in remote for reference in references)


def _read_local(lock: Lockfile, packages: list[Table]) -> None:
    """Read the crates that have no `source`, which should be in the workspace or in a path dependency."""
    remote = {(artifact.name, artifact.version) for artifact in lock.artifacts}
    folders = _local_crates(lock, {text_at(package, "name") for package in packages}) if packages else {}
    for package in packages:
        name, version, at = text_at(package, "name"), text_at(package, "version"), (package, "name")
        if "checksum" in package:
            lock.mismatch(name, version, "has a registry checksum but no source", (package, "checksum"))
        elif name in folders:
            lock.artifacts.append(Artifact(name, version, "path", folders[name], at))
        elif (name, version) not in remote:
            # No manifest says where this crate is. Require no hash, but record that it has none, so that a
            # change that only strips a registry crate's source and checksum is reported.
            lock.artifacts.append(Artifact(name, version, "configured", "", at, (), None))


def _local_crates(lock: Lockfile, names: set[str]) -> dict[str, str]:
    """The folders of local crates, from the lockfile's. It does not record them, so the workspace's files are read."""
    folders: dict[str, str] = {}
    for file in _workspace_files(lock):
        folder = posixpath.relpath(f"/{posixpath.dirname(file.path)}", f"/{posixpath.dirname(lock.path)}")
        local = [(each.name, each.address) for each in file.artifacts if each.kind == "path"]
        for name, path in [(file.own_name, "."), *local]:
            folders.setdefault(name, posixpath.normpath(posixpath.join(folder, path)))
        if names <= folders.keys():
            break
    return folders


def _workspace_files(lock: Lockfile) -> Iterator[Lockfile]:
    """The settings that can patch a crate, nearest first, then the manifest, its path dependencies and its members."""
    settings = ".cargo/config", ".cargo/config.toml"  # Cargo prefers the first, if a folder has both.
    queue = [posixpath.join(folder, name) for folder in folders_above(lock.path) for name in settings]
    queue.append(posixpath.join(posixpath.dirname(lock.path), "Cargo.toml"))
    seen = set()
    for path in map(posixpath.normpath, queue):
        if path not in seen and lock.snapshot.kind(path):
            seen.add(path)
            yield (file := read_lockfile(lock.snapshot, path))
            local = (in_repository(path, each.address) for each in file.artifacts if each.kind == "path")
            queue += (f"{folder}/Cargo.toml" for folder in local if folder)
            if file.members:
                queue += member_files(file, _manifests_in(lock.snapshot))


@lru_cache(maxsize=2)  # A change can touch thousands of workspaces, each before and after.
def _manifests_in(snapshot: Snapshot) -> list[str]:
    return [path for path in snapshot.paths() if posixpath.basename(path) == "Cargo.toml"]


def _read_other_sources(lock: Lockfile, packages: list[Table], unused_patches: list[Table]) -> None:
    """Read the sources that only a dependency reference or an unused patch names. Cargo fetches those too."""
    locked = {text_at(package, "source").partition("#")[0] for package in packages}
    references: list[tuple[str, str, Position]] = [
        (dependency.partition(" ")[0], dependency.partition("(")[2].removesuffix(")"), at)
        for package in packages
        for key in ("dependencies", "replace")
        for dependency, at in toml_file.strings_with_positions(package, key)
        if "(" in dependency
    ]
    references += [(text_at(patch, "name"), text_at(patch, "source"), (patch, "source")) for patch in unused_patches]
    for name, source, at in references:
        if source and source.partition("#")[0] not in locked:
            lock.artifacts.append(_source_artifact(name, "", source, at)._replace(commit=None))


def _remote_artifact(package: Table, metadata: Table) -> Artifact:
    """Read a crate that has a `source`. Version 1 keeps its checksum under [metadata]."""
    name, version, source = (text_at(package, key) for key in ("name", "version", "source"))
    artifact = _source_artifact(name, version, source, (package, "source"))
    if artifact.kind != "index":
        return artifact
    metadata_key = f"checksum {name} {version} ({source})"
    table, key = (metadata, metadata_key) if metadata_key in metadata else (package, "checksum")
    checksum = text_at(table, key)
    hashes = () if checksum in ("", "<none>") else (from_hex("sha256", checksum),)
    return artifact._replace(hashes=hashes, hash_at=(table, key))


def _source_artifact(name: str, version: str, source: str, at: Position) -> Artifact:
    """Parse a source such as `registry+URL`, `sparse+URL` or `git+URL#commit`."""
    kind, _, location = source.partition("+")
    if location.startswith("file:"):
        return Artifact(name, version, "path", location[5:], at)
    if kind == "git":
        address, _, commit = location.partition("#")
        return Artifact(name, version, "git", address, at, commit=commit)
    return Artifact(name, version, "index", location if kind in ("registry", "sparse") else kind, at)
