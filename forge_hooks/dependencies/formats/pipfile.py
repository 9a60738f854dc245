"""Reads Pipenv's Pipfile.lock."""

import re
from collections.abc import Iterator

from forge_hooks.codes.lockfiles import SOURCE_MALFORMED
from forge_hooks.dependencies.formats.python import VERSION_CONTROL, archive_artifact, split_revision
from forge_hooks.dependencies.hashes import from_labelled
from forge_hooks.dependencies.model import (
    ANY_FILE,
    Artifact,
    IndexRole,
    Lockfile,
    Table,
    table_at,
    tables_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import address_or_none, location_artifact, repository_artifact
from forge_hooks.dependencies.syntax import json_file


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    meta = table_at(root, "_meta")
    lock.expect_version(meta.get("pipfile-spec", 6), newest=6)
    indexes = read_indexes(lock, meta)
    for category in root:
        packages = {} if category == "_meta" else table_at(root, category)
        for name in packages:
            _read_package(lock, packages, name, indexes)


def _read_package(lock: Lockfile, packages: Table, key: str, indexes: dict[str, str]) -> None:
    name, at, is_version_only = python_name(key), (packages, key), isinstance(packages[key], str)
    package = {"version": packages[key]} if is_version_only else table_at(packages, key)
    if _injects_into_pip(key, package):
        text = "has text that pip would read as an address or an option"
        fix = "lock again with Pipenv, and do not edit the file by hand"
        lock.report(SOURCE_MALFORMED, text, at, fix, name, repr(package))
    elif is_version_only:
        lock.artifacts.append(Artifact(name, package["version"].lstrip("="), "configured", "", at, (), file=ANY_FILE))
    else:
        lock.artifacts += _artifacts(name, package, indexes)


def _injects_into_pip(name: str, package: Table) -> bool:
    """Whether a field could inject a URL or an option: Pipenv joins them, unescaped, into a line for pip."""
    requirement = " ".join((name, text_at(package, "version"), *texts_at(package, "extras")))
    keys = (*VERSION_CONTROL, "ref", "subdirectory", "file", "path", "markers", "os_markers")
    line = " ".join((requirement, *(text_at(package, key) for key in keys), *texts_at(package, "hashes")))
    return bool(re.search(r"[@:/\\#$]", requirement) or re.search(r" -[A-Za-z-]", line)) or not line.isprintable()


def read_indexes(
    lock: Lockfile, parent: Table, key: str = "sources", *, replaces_public: bool = True
) -> dict[str, str]:
    """Read a list of indexes, each with `name`, `url` and `verify_ssl`, and return their URLs by name."""
    indexes = {}
    for source in tables_at(parent, key):
        url = indexes[text_at(source, "name")] = text_at(source, "url")
        if url:
            index = location_artifact("", "", "index", url, (source, "url"))
            lock.artifacts.append(index._replace(index_role=_index_role(source, replaces_public)))
        for setting in ("verify_ssl", "verify-ssl"):
            if source.get(setting, True) in (False, None, "", "false"):
                address = address_or_none(url)
                lock.tls_off(setting, (source, setting), address.host if address else "")
    return indexes


def _index_role(source: Table, replaces_public: bool) -> IndexRole:
    """`replaces_public` is what the tool does with an index whose own settings do not say."""
    if source.get("explicit") or source.get("priority") == "explicit":
        return ""
    if source.get("format") == "flat" or source.get("type") in ("find_links", "find-links"):
        return "links"
    if source.get("secondary") or source.get("priority") in ("secondary", "supplemental"):
        return "extra"
    return (
        "default" if replaces_public or source.get("default") or source.get("name") in ("pypi", "default") else "extra"
    )


def _artifacts(name: str, package: Table, indexes: dict[str, str]) -> Iterator[Artifact]:
    version = text_at(package, "version").lstrip("=")
    hashes = tuple(checksum for text in texts_at(package, "hashes") for checksum in from_labelled(text))
    direct_source_keys = [key for key in (*VERSION_CONTROL, "file", "path") if key in package]
    for key in direct_source_keys:
        location, at = text_at(package, key), (package, key)
        if key in VERSION_CONTROL:
            location, url_revision = split_revision(location)
            yield repository_artifact(name, version, key, location, text_at(package, "ref") or url_revision, at)
        else:
            yield archive_artifact(name, version, location, hashes, at)
    if direct_source_keys:
        return
    index = text_at(package, "index")
    if url := indexes.get(index, index if "://" in index else ""):
        yield location_artifact(name, version, "index", url, (package, "index"))
    yield Artifact(
        name, version, "configured", "", (package, "version"), hashes, "error", (package, "hashes"), ANY_FILE
    )
