"""Reads the git repositories, URLs and folders that pyproject.toml and Pipfile ask for."""

import re
from typing import Any

from forge_hooks.dependencies.formats.pipfile import read_indexes
from forge_hooks.dependencies.formats.python import VERSION_CONTROL, split_revision
from forge_hooks.dependencies.manifests.common import (
    add_requirement,
    add_source,
    exact_version,
    load_unless_template,
    tables,
)
from forge_hooks.dependencies.model import Lockfile, Position, Table
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.syntax import toml_file
from forge_hooks.dependencies.templates import is_placeholder

_REQUIREMENT_LISTS = {
    "": ("dependency-groups",),
    "project": ("dependencies", "optional-dependencies"),
    "build-system": ("requires",),
    "tool.uv": (
        "dev-dependencies",
        "override-dependencies",
        "constraint-dependencies",
        "build-constraint-dependencies",
        "extra-build-dependencies",
    ),
    "tool.uv.dependency-metadata": ("requires-dist",),
    "tool.pdm": ("dev-dependencies", "plugins"),
    "tool.rye": ("dev-dependencies",),
    "tool.hatch.envs.*": ("dependencies", "extra-dependencies"),
    "tool.hatch.env": ("requires",),
    "tool.hatch.build": ("dependencies",),
    "tool.hatch.build.hooks.*": ("dependencies",),
    "tool.hatch.build.targets.*": ("dependencies",),
    "tool.hatch.build.targets.*.hooks.*": ("dependencies",),
}
"""By table, the keys of lists of requirements, or of tables of such lists."""
_DEPENDENCY_TABLES = (
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.poetry.requires-plugins",
    "tool.poetry.build-constraints.*",
    "tool.pdm.resolution.overrides",
    "tool.pixi.pypi-dependencies",
    "tool.pixi.target.*.pypi-dependencies",
    "tool.pixi.feature.*.pypi-dependencies",
    "tool.pixi.feature.*.target.*.pypi-dependencies",
)
_PIXI_INDEX_TABLES = ("tool.pixi.pypi-options", "tool.pixi.*.pypi-options", "tool.pixi.feature.*.pypi-options")
_PIPFILE_SETTINGS = ("source", "requires", "scripts", "pipenv", "pipfile")

_REQUIREMENT = r"(?s)\s*+(?:-e\s*+)?(?:(?!git@[\w.-]++:)([\w.-]++)\s*+(?:\[[^\]]*+\]\s*+)?@\s*+)?(.*)"
_BARE_LOCATION = r"[\w+]++://|file:|git@|\.{0,2}/"
_BY_NAME = r"\s*+([\w.-]++)\s*+(?:\[[^\]]*+\]\s*+)?\(?([<>=!~][^;)]*+)?\)?\s*+(?:;.*)?"
_PINNED = r"===?\s*+(\d[\w.!+-]*+)"
_NOT_INSTALLED = ("constraint", "override", "requires-dist")
"""Parts of the names of the lists and tables that only limit what others ask for."""


def read_pyproject_dependencies(lock: Lockfile, root: Table) -> None:
    for path, keys in _REQUIREMENT_LISTS.items():
        for table in tables(root, path):
            for key in keys:
                _read_requirements(lock, table.get(key), _is_installed(key))
    indexes = {str(source.get("name")): str(source.get("url", "")) for source in tables(root, "tool.poetry.source")}
    for path in _DEPENDENCY_TABLES:
        for table in tables(root, path):
            _read_dependency_table(lock, table)
            if _is_installed(path):
                _read_names(lock, table, indexes)
    # Poetry's table can choose the index for a name in `project.dependencies`.
    with_index = {one.name for one in lock.requirements if one.address}
    lock.requirements = [one for one in lock.requirements if one.address or one.name not in with_index]
    names = (str(table["name"]) for table in tables(root, "project", "tool.poetry") if "name" in table)
    lock.own_name = next(names, "")
    for options in tables(root, *_PIXI_INDEX_TABLES):
        extra = options.get("extra-index-urls")
        add_source(lock, "", "index", options.get("index-url"), (options, "index-url"))
        for index, url in enumerate(extra if isinstance(extra, list) else ()):
            add_source(lock, "", "index", url, (extra, index))


def read_pipfile(lock: Lockfile) -> None:
    root = load_unless_template(lock, toml_file.load)
    indexes = read_indexes(lock, root, "source")
    lock.artifacts = [each._replace(in_manifest=True) for each in lock.artifacts if not is_placeholder(each.address)]
    for category, packages in root.items():
        if category in _PIPFILE_SETTINGS or not isinstance(packages, dict):
            continue
        _read_dependency_table(lock, packages)
        _read_names(lock, packages, {})
        for name, package in packages.items():
            _read_requirement(lock, "", name, (packages, name))  # Pipenv gives the key to pip as it is.
            if isinstance(package, dict) and isinstance(index := package.get("index"), str):
                url = indexes.get(index, index if "://" in index else "")
                add_source(lock, python_name(name), "index", url, (package, "index"))


def _is_installed(key: str) -> bool:
    return not any(word in key for word in _NOT_INSTALLED)


def _read_names(lock: Lockfile, table: Table, indexes: dict[str, str]) -> None:
    """Record the names in a table of dependencies. `indexes` are the addresses that a `source` can stand for."""
    for name, value in table.items():
        fields = next(tables(value, ""), {"version": value})
        if name != "python":
            version, index = exact_version(_PINNED, fields.get("version")), indexes.get(str(fields.get("source")), "")
            add_requirement(lock, python_name(name), version, (table, name), index, fields.get("version"))


def _read_requirements(lock: Lockfile, node: Any, is_installed: bool) -> None:
    """Read PEP 508 requirements, in lists and tables of any depth."""
    items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, value in items:
        if isinstance(value, str):
            _read_requirement(lock, "", value, (node, key))
            if is_installed and isinstance(node, list) and (match := re.fullmatch(_BY_NAME, value)):
                add_requirement(
                    lock, python_name(match[1]), exact_version(_PINNED, match[2]), (node, key), "", match[2]
                )
        else:
            _read_requirements(lock, value, is_installed)


def _read_dependency_table(lock: Lockfile, table: Table) -> None:
    """Read a table from names to a version, a URL, a table of fields or a list of such tables."""
    for name, value in table.items():
        if isinstance(value, str):
            _read_requirement(lock, name, value, (table, name))
        for dependency in tables(value, ""):
            for key in (*VERSION_CONTROL, "url", "file", "path"):
                if isinstance(location := dependency.get(key), str):
                    _add_location(lock, name, location, key in VERSION_CONTROL, (dependency, key))


def _read_requirement(lock: Lockfile, name: str, text: str, at: Position) -> None:
    match = re.match(_REQUIREMENT, text)
    if not match or not (match[1] or re.match(_BARE_LOCATION, match[2])):
        return
    location = re.split(r"\s;|;\s", match[2], maxsplit=1)[0].strip()
    egg = re.search(r"[#&]egg=([\w.-]+)", location)
    is_repository = re.match(r"(?i)(?:git|hg|svn|bzr)(?:\+|://|@)", location) is not None
    _add_location(lock, match[1] or name or (egg[1] if egg else ""), location, is_repository, at)


def _add_location(lock: Lockfile, name: str, location: str, is_repository: bool, at: Position) -> None:
    if is_repository:
        add_source(lock, python_name(name), "git", split_revision(location)[0], at)
    else:
        add_source(lock, python_name(name), "archive", location, at)
