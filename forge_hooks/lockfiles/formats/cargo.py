"""Cargo.lock, versions 1 to 4."""

import re

from forge_hooks.lockfiles.entries import Entry, Lockfile, Place, Table, table_at, tables_at, text_at, texts_at
from forge_hooks.lockfiles.hashes import from_hex
from forge_hooks.lockfiles.syntax import toml_file


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    lock.expect_version(root.get("version", 1), newest=4)
    packages = [*tables_at(root, "package"), *([table_at(root, "root")] if "root" in root else [])]
    metadata = table_at(root, "metadata")
    sources = {text_at(package, "source").partition("#")[0] for package in packages}
    remote = {(text_at(package, "name"), text_at(package, "version")) for package in packages if "source" in package}
    patched = _patched_crates(lock)
    for package in packages:
        name, version = text_at(package, "name"), text_at(package, "version")
        if "source" in package:
            lock.entries.append(_remote(name, version, package, metadata))
        elif "checksum" in package:
            lock.mismatch(name, version, "has a registry's checksum, and no source", (package, "checksum"))
        elif (name, version) not in remote and name not in patched:
            # A local crate needs no hash, but one that had a registry's at the base has lost its source.
            lock.entries.append(Entry(name, version, "configured", "", (package, "name"), (), None))
        for key in ("dependencies", "replace"):
            for edge in texts_at(package, key):
                source = edge.partition("(")[2].removesuffix(")")
                if source and source.partition("#")[0] not in sources:
                    entry = _source(edge.partition(" ")[0], "", source, (package, key))
                    lock.entries.append(entry._replace(commit=None))


def _remote(name: str, version: str, package: Table, metadata: Table) -> Entry:
    source = text_at(package, "source")
    entry = _source(name, version, source, (package, "source"))
    if entry.kind != "index":
        return entry
    old_key = f"checksum {name} {version} ({source})"
    holder, key = (metadata, old_key) if old_key in metadata and "checksum" not in package else (package, "checksum")
    checksum = text_at(holder, key)
    hashes = () if checksum in ("", "<none>") else (from_hex("sha256", checksum),)
    return entry._replace(hashes=hashes, hash_at=(holder, key))


def _source(name: str, version: str, source: str, at: Place) -> Entry:
    kind, _, location = source.partition("+")
    if location.startswith("file:"):
        return Entry(name, version, "path", location[5:], at)
    if kind == "git":
        address, _, commit = location.partition("#")
        return Entry(name, version, "git", address, at, commit=commit)
    return Entry(name, version, "index", location if kind in ("registry", "sparse") else kind, at)


def _patched_crates(lock: Lockfile) -> set[str]:
    """The names on the lines of Cargo.toml that give a local path: those crates are local on purpose."""
    lines = (lock.sibling("Cargo.toml") or "").splitlines()
    chosen = (line for line in lines if "path" in line or "members" in line or line.lstrip().startswith(("[", '"')))
    return {word for line in chosen for word in re.findall(r"[\w-]+", line)}
