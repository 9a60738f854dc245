"""Reads the repositories, indexes and folders that Cargo.toml names. A named registry is in .cargo/config.toml."""

from forge_hooks.dependencies.manifests.common import (
    SEMANTIC_VERSION,
    add_members,
    add_requirement,
    add_source_fields,
    exact_version,
    load_unless_template,
    tables,
)
from forge_hooks.dependencies.model import Kind, Lockfile, Table
from forge_hooks.dependencies.syntax import toml_file

_GROUPS = ("dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies")
_KINDS: dict[str, Kind] = {"git": "git", "registry-index": "index", "path": "path"}


def read(lock: Lockfile) -> None:
    root = load_unless_template(lock, toml_file.load)
    groups = [group for parent in tables(root, "", "workspace", "target.*") for group in tables(parent, *_GROUPS)]
    for group in (*groups, *tables(root, "patch.*", "replace")):
        for key, dependency in group.items():
            if isinstance(dependency, dict):
                name = str(dependency.get("package", key.partition(":")[0].partition("@")[0]))
                add_source_fields(lock, name, dependency, _KINDS)
    for group in groups:
        for key in group:
            _read_requirement(lock, group, key)
    for workspace in tables(root, "workspace"):
        add_members(lock, workspace.get("members"))
        add_members(lock, workspace.get("exclude"), "!{}/**")
        # `exclude` applies only to what a pattern matches.
        lock.members += [folder for folder in lock.members if set(folder).isdisjoint("*?")]
    lock.own_name = next((str(package.get("name", "")) for package in tables(root, "package")), "")


def _read_requirement(lock: Lockfile, group: Table, key: str) -> None:
    fields = group[key] if isinstance(group[key], dict) else {"version": group[key]}
    if fields.keys().isdisjoint((*_KINDS, "workspace")):
        version = exact_version(rf"=\s*+{SEMANTIC_VERSION}", fields.get("version"))
        name, registry = str(fields.get("package", key)), str(fields.get("registry", ""))
        add_requirement(lock, name, version, (group, key), registry, fields.get("version"))
