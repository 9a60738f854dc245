"""Reads uv.lock, and the NAME.py.lock of a script."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from forge_hooks.dependencies.formats.python import archive_artifact, distribution_artifact
from forge_hooks.dependencies.hashes import from_labelled
from forge_hooks.dependencies.model import (
    Artifact,
    Kind,
    Lockfile,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
)
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import location_artifact, repository_artifact, source_key
from forge_hooks.dependencies.syntax import toml_file

_LOCAL_KEYS = ("path", "directory", "editable", "virtual")
_SOURCE_KEYS = ("registry", "git", "url", *_LOCAL_KEYS)
_REMOTE_KINDS: dict[str, Kind] = {"registry": "index", "index": "index", "git": "git", "url": "archive"}
# Nearly every package names the same registry.
_source_key = lru_cache(maxsize=64)(source_key)


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    lock.expect_version(root.get("version"), newest=1)
    packages = [*tables_at(root, "package"), *tables_at(root, "distribution")]
    locked: defaultdict[str, set[object]] = defaultdict(set)
    for package in packages:
        name, source = python_name(text_at(package, "name")), table_at(package, "source")
        kinds = [kind for kind in _SOURCE_KEYS if kind in source]
        if len(kinds) != 1:
            raise UnreadableError(f"{name} has no single source of a known kind", (package, "name"))
        locked[name].add(_source_key(text_at(source, kinds[0])))
        lock.artifacts += _artifacts(name, text_at(package, "version"), package, source, kinds[0])
    for package in (*packages, table_at(root, "manifest")):
        lock.artifacts += _unlocked_sources(
            [value for key, value in package.items() if key not in ("wheels", "sdist")], locked
        )


def _artifacts(name: str, version: str, package: Table, source: Table, kind: str) -> Iterator[Artifact]:
    location, at = text_at(source, kind), (source, kind)
    files = [*([table_at(package, "sdist")] if "sdist" in package else []), *tables_at(package, "wheels")]
    if kind in _LOCAL_KEYS:
        yield Artifact(name, version, "path", location, at)
    elif kind == "git":
        address, _, commit = location.partition("#")
        yield repository_artifact(name, version, "git", address, commit, at)
    elif kind == "registry":
        yield location_artifact(name, version, "index", location, at)
    elif not any(text_at(file, "url") in ("", location) for file in files):
        yield archive_artifact(name, version, location, (), at)
    for file in files:
        url, hashes = text_at(file, "url"), from_labelled(text_at(file, "hash"))
        if kind == "url":
            artifact = archive_artifact(name, version, url or location, hashes, (file, "url") if url else at)
            yield artifact._replace(hash_at=(file, "hash"))
        elif url:
            yield distribution_artifact(name, version, url, "", hashes, (file, "url"), (file, "hash"))
            if compressed := table_at(file, "zstd"):
                hashes = from_labelled(text_at(compressed, "hash"))
                yield distribution_artifact(name, version, f"{url}.zst", "", hashes, (file, "url"), (file, "hash"))
        elif path := text_at(file, "path"):
            yield Artifact(name, version, "path", f"{location}/{path}" if path[0] != "/" else path, (file, "path"))


def _unlocked_sources(queue: list[Any], locked: dict[str, set[object]]) -> Iterator[Artifact]:
    """Yield the sources that dependencies and requirements name, where they differ from the package's locked source."""
    for node in queue:
        if isinstance(node, list):
            queue += node
        elif isinstance(node, dict) and not isinstance(node.get("name"), str):
            queue += node.values()
        elif isinstance(node, dict) and len(node) > 1:
            name, source = python_name(node["name"]), table_at(node, "source") or node
            for key, kind in _REMOTE_KINDS.items():
                location = text_at(source, key)
                if location and _source_key(location) not in locked.get(name, ()):
                    yield location_artifact(name, "", kind, location, (source, key))
