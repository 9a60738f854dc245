"""Rearranges a document of pnpm's lockfile format 13 into the shape of format 9, so that one reader has the rules."""

from forge_hooks.dependencies.formats.node import split_name
from forge_hooks.dependencies.model import Table, table_at, tables_at, text_at
from forge_hooks.dependencies.syntax.mapping import Mapping, line_of_key

_GROUPS = ("dependencies", "optionalDependencies", "devDependencies")


def as_version_9(root: Table) -> None:
    settings = table_at(root, "settings")
    for key in ("catalogs", "overrides", "patchedDependencies"):
        _move(settings, key, root, key)
    _move(root, "projects", root, "importers")
    projects, packages = table_at(root, "importers"), table_at(root, "packages")
    for project in (table_at(projects, folder) for folder in projects):
        for dependencies in (table_at(project, group) for group in _GROUPS):
            for name, short in dependencies.items():
                if isinstance(short, str):
                    version = _version_of(name, short, table_at(root, "catalogs"))
                    dependencies[name] = _table(line_of_key(dependencies, name), specifier=short, version=version)
    for key in packages:
        _rearrange_package(key, table_at(packages, key), line_of_key(packages, key))


def _version_of(name: str, specifier: str, catalogs: Table) -> str:
    """A dependency is written as its specifier alone where the version follows from that."""
    if specifier.startswith("catalog:"):
        entry = table_at(catalogs, specifier.removeprefix("catalog:") or "default").get(name)
        specifier = text_at(entry, "version") if isinstance(entry, dict) else str(entry or "")
    return specifier.removeprefix("npm:")


def _rearrange_package(key: str, package: Table, line: int) -> None:
    """A resolution that follows from the key is left out, and the hash stands beside it."""
    reference = split_name(key)[1]
    if "resolution" not in package:
        package["resolution"] = resolution = _table(line)
        if reference.startswith("file:") and "integrity" not in package:
            resolution.update(type="directory", directory=reference.removeprefix("file:"))
        elif reference.startswith("file:") or "://" in reference:
            resolution["tarball"] = reference
    resolution = table_at(package, "resolution")
    if variants := tables_at(package, "variants"):
        resolution.update(type="variations", variants=[*variants, *tables_at(resolution, "variants")])
    for node in (package, *tables_at(resolution, "variants")):
        _move(node, "integrity", table_at(node, "resolution"), "integrity")
    for dependencies in (table_at(package, group) for group in _GROUPS):
        for name, dependency in dependencies.items():
            if isinstance(dependency, dict):
                dependencies[name] = text_at(dependency, "version")


def _table(line: int, **values: str) -> Table:
    table = Mapping()
    table.update(values)
    table.lines[""] = line
    return table


def _move(source: Table, key: str, target: Table, new_key: str) -> None:
    if key in source:
        target[new_key] = source[key]
        if isinstance(target, Mapping):
            # The first entry is the line that is given for a key which the table lacks.
            target.lines = {"": line_of_key(target, ""), **target.lines, new_key: line_of_key(source, key)}
