"""Reads pixi.lock, versions 1 to 7."""

import re
from collections.abc import Iterator

from forge_hooks.dependencies.formats import conda_lock
from forge_hooks.dependencies.formats.conda import (
    add_conda_package,
    add_python_package,
    direct_artifact,
    listed_channels,
)
from forge_hooks.dependencies.formats.python import index_artifact
from forge_hooks.dependencies.model import (
    Artifact,
    Lockfile,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.sources import repository_artifact
from forge_hooks.dependencies.syntax import yaml_file

_SOURCE_PACKAGE = r"([^\[ ]++)(?:\[\w*+\])? @ (.+)"


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    lock.expect_version(root.get("version"), newest=7)
    conda_lock.read_packages(lock, root)
    locations = {_read_package(lock, package) for package in tables_at(root, "packages")}
    environments = table_at(root, "environments")
    for environment in (table_at(environments, name) for name in environments):
        lock.artifacts += _search_locations(environment)
        platforms = table_at(environment, "packages")
        for reference in (reference for platform in platforms for reference in tables_at(platforms, platform)):
            _check_reference(lock, reference, locations)


def _read_package(lock: Lockfile, package: Table) -> str:
    """Add the package's artifacts, and return the text by which environments refer to it."""
    key = next((key for key in ("conda", "pypi", "conda_source", "url", "path") if key in package), "")
    if not (location := text_at(package, key)):
        raise UnreadableError("a package has no address", (package, key))
    name, version, at = text_at(package, "name"), text_at(package, "version"), (package, key)
    if key == "conda_source":
        if not (source_package := re.fullmatch(_SOURCE_PACKAGE, location)):
            raise UnreadableError("a conda_source is not NAME[HASH] @ LOCATION", at)
        name = source_package[1]
        lock.artifacts.append(direct_artifact(name, version, source_package[2], package, at))
    elif "pypi" in (key, package.get("kind")):
        add_python_package(lock, name, version, location, package, at)
    else:
        add_conda_package(lock, name, version, location, package, at)
    if index := text_at(package, "index"):
        lock.artifacts.append(index_artifact("index-url", index, (package, "index")))
    for source in (table_at(package, key) for key in ("source", "package_build_source") if key in package):
        lock.artifacts += _build_sources(name, version, source)
    return location


def _build_sources(name: str, version: str, source: Table) -> Iterator[Artifact]:
    """The code that a source package is built from, if that is remote. A path starts at the package's own folder."""
    if url := text_at(source, "git"):
        yield repository_artifact(name, version, "git", url.partition("?")[0], text_at(source, "rev"), (source, "git"))
    if url := text_at(source, "url"):
        yield direct_artifact(name, version, url, source, (source, "url"))


def _search_locations(environment: Table) -> Iterator[Artifact]:
    """The channels and Python indexes that the environment is solved against."""
    yield from listed_channels(environment)
    for url in texts_at(environment, "indexes"):
        yield index_artifact("index-url", url, (environment, "indexes"))
    for links in tables_at(environment, "find-links"):
        yield from (index_artifact("find-links", text_at(links, key), (links, key)) for key in links)


def _check_reference(lock: Lockfile, reference: Table, locations: set[str]) -> None:
    for key in ("conda", "pypi", "conda_source"):
        if key in reference and (location := text_at(reference, key)) not in locations and "://" in location:
            add = add_python_package if key == "pypi" else add_conda_package
            add(lock, "", "", location, {}, (reference, key))
            lock.mismatch("", "", f"an environment lists {location}, which is not among the packages", (reference, key))
