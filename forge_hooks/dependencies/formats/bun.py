"""Reads bun.lock, which is JSON with comments and trailing commas. The binary bun.lockb is not supported."""

import re
from typing import Any

from forge_hooks.dependencies.formats.node import artifact_from_spec, overridden_name, parse_spec, split_name
from forge_hooks.dependencies.formats.node_declarations import ALL_GROUPS, INSTALLED_GROUPS, Declarations
from forge_hooks.dependencies.hashes import from_sri
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, Table, UnreadableError, table_at
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.dependencies.syntax.json_file import to_plain_json


def read_binary(lock: Lockfile) -> None:
    lock.unsupported = "it is binary (`bun install --save-text-lockfile` writes bun.lock instead)"


def read(lock: Lockfile) -> None:
    root = json_file.load(lock, to_plain_json(lock.text))
    lock.expect_version(root.get("lockfileVersion"), newest=3)
    declarations = Declarations(lock)
    _declare_project(lock, root, declarations)
    packages = table_at(root, "packages")
    for key, row in packages.items():
        if not isinstance(row, list) or not row or not isinstance(row[0], str):
            raise UnreadableError("a package is not a list that starts with its name", (packages, key))
        for details in row:
            if isinstance(details, dict):
                declarations.add(details, INSTALLED_GROUPS, split_name(row[0]))
    for key, row in packages.items():
        artifact, installed_as = _artifact(row, (packages, key), key, declarations), overridden_name(key)
        if (
            artifact.kind in ("configured", "download")
            and artifact.name != installed_as
            and not declarations.declares(installed_as, artifact.name)
        ):
            text = f"is really {artifact.name}, an alias that no parent declares"
            lock.mismatch(installed_as, artifact.version, text, artifact.at)
        lock.artifacts.append(artifact)
    declarations.add_unlocked_urls()


def _declare_project(lock: Lockfile, root: Table, declarations: Declarations) -> None:
    """Record the folders, aliases, URLs and patches that the project's workspaces ask for."""
    workspaces = table_at(root, "workspaces")
    for folder in workspaces:
        lock.artifacts.append(Artifact("", "", "path", folder, (workspaces, folder)))
        if folder:
            declarations.add(table_at(workspaces, folder), ALL_GROUPS, None)
        else:
            declarations.add_root(table_at(workspaces, folder))
    declarations.add(root, ("overrides", "catalog"), None)
    catalogs = table_at(root, "catalogs")
    declarations.add(catalogs, tuple(catalogs), None)
    patches = table_at(root, "patchedDependencies")
    lock.artifacts += [Artifact(split_name(key)[0], "", "path", str(patches[key]), (patches, key)) for key in patches]


def _artifact(row: list[Any], at: Position, key: str, declarations: Declarations) -> Artifact:
    """Read one row of `packages`: `name@resolution` first, the hash last, and between them it depends on the source."""
    name, resolution = split_name(row[0])
    if resolution == "root:":
        return Artifact(name, "", "path", ".", at)
    spec = parse_spec(resolution)
    hashes = from_sri(row[-1]) if len(row) > 2 and isinstance(row[-1], str) else ()
    if spec.kind == "range" and not resolution.endswith((".tgz", ".tar.gz")):
        if len(row) < 2 or not isinstance(row[1], str):
            raise UnreadableError("a package from a registry has no field for its URL", at)
        return Artifact(name, resolution, "download" if row[1] else "configured", row[1], at, hashes)
    is_tarball = ":" not in resolution and resolution.endswith((".tgz", ".tar.gz"))
    if is_tarball or spec.kind == "path":
        return Artifact(name, "", "path", resolution if is_tarball else spec.target, at)
    if spec.kind == "git" and re.fullmatch(r"[0-9a-f]{7,}", spec.detail):
        # For GitHub, Bun records only the short form of the commit.
        return Artifact(name, spec.detail, "git", spec.target, at)
    spec = spec._replace(kind="url", target=resolution) if spec.kind == "alias" else spec
    return artifact_from_spec(
        name, "", spec, at, hashes, at, is_declared=declarations.declares(overridden_name(key), spec.target)
    )
