"""Reads the git repositories, URLs and folders that package.json and a workspace's settings ask for."""

import posixpath
import re
from collections.abc import Container
from contextlib import suppress

from forge_hooks.dependencies.formats.node import Spec, overridden_name, parse_spec, split_name, without_name
from forge_hooks.dependencies.formats.node_declarations import ALL_GROUPS
from forge_hooks.dependencies.manifests.common import (
    SEMANTIC_VERSION,
    add_members,
    add_requirement,
    add_source,
    exact_version,
    load_unless_template,
    tables,
)
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, Table, UnreadableError
from forge_hooks.dependencies.sources import folders_above
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.dependencies.templates import has_template_tags
from forge_hooks.dependencies.unknown_keys import read_other_keys
from forge_hooks.util.addresses import unquote

PACKAGE_LISTS = ("patchedDependencies", "onlyBuiltDependencies", "ignoredBuiltDependencies")
"""pnpm's settings that may name a package by its address, and fetch nothing."""
_COMMENT_KEYS = ("//", "#", "_")
"""No package's name starts like this, so people write comments under such keys."""
_MAX_WRAPPERS = 20
_EXACT = rf"[=v]?{SEMANTIC_VERSION}"
# npm reads whatever comes before a forge's host as a user, even `workspace:` or `$name`.
_ON_FORGE = r"(?i)[^/]*@(?:www\.)?((?:gist\.)?github\.com|gitlab\.com|bitbucket\.org|git\.sr\.ht)[:/]++([^#]*+)"
# Yarn gives these to git, for which `host:path` is ssh, and a host may be an alias with no dot.
_OVER_SSH = r"(?:[\w.-]++@)?[\w.-]{2,}+:[^#]*\.git(?=#|$)"
# pnpm installs these from a repository's releases. A name in the aqua registry starts with its host, if not GitHub.
_RELEASED_TOOL = r"(?i)(?:gh-release|aqua):(?:([\w-]++\.[\w.-]++)/)?([^@\s]++)"
_CRATES = "https://index.crates.io/"
_PNPM_FILES = ("pnpm-lock.yaml", "pnpm-workspace.yaml")
_ONLY_IN_HPACK = {"library", "executable", "executables", "tests", "ghc-options", "default-extensions"}


def read(lock: Lockfile) -> None:
    # Bun accepts comments and trailing commas.
    _read_manifest(lock, load_unless_template(lock, json_file.load_with_comments))


def read_json5(lock: Lockfile) -> None:
    _read_manifest(lock, load_unless_template(lock, lambda lock: json_file.load(lock, json_file.from_json5(lock.text))))


def read_yaml(lock: Lockfile) -> None:
    """Haskell's hpack and other tools have a package.yaml too, so it counts in full only where pnpm is in use."""
    from forge_hooks.dependencies.syntax import yaml_file

    pnpm_files = (posixpath.join(folder, name) for folder in folders_above(lock.path) for name in _PNPM_FILES)
    if any(map(lock.snapshot.kind, pnpm_files)):
        _read_manifest(lock, yaml_file.load(lock))
        return
    with suppress(UnreadableError):
        if _ONLY_IN_HPACK.isdisjoint(root := yaml_file.load(lock)):
            _read_manifest(lock, root)
            lock.requirements = []


def _read_manifest(lock: Lockfile, root: Table) -> None:
    for group in tables(root, *ALL_GROUPS, "resolutions"):
        _read_specifiers(lock, group)
    workspaces = root.get("workspaces")
    add_members(lock, workspaces.get("packages") if isinstance(workspaces, dict) else workspaces)
    lock.own_name = str(root.get("name", ""))
    optional_peers = {name for meta in tables(root, "peerDependenciesMeta") for name in meta}
    # Unity's packages have a package.json too, and a registry of their own.
    for key in () if "unity" in root else ALL_GROUPS:
        for group in tables(root, key):
            _read_requirements(lock, group, optional_peers if key == "peerDependencies" else ())
    for settings in tables(root, "", "pnpm", "workspaces"):
        read_overrides_and_catalogs(lock, settings)
    if isinstance(package_manager := root.get("packageManager"), str):
        _read_specifier(lock, *split_name(package_manager), (root, "packageManager"))
    for settings in tables(root, "pnpm"):
        read_other_keys(lock, settings, PACKAGE_LISTS)


def read_overrides_and_catalogs(lock: Lockfile, settings: Table) -> None:
    extensions = (f"packageExtensions.*.{group}" for group in ALL_GROUPS)
    for group in tables(settings, "overrides", "catalog", "catalogs.*", *extensions):
        _read_specifiers(lock, group)
    for catalog in tables(settings, "catalog", "catalogs.*"):
        _read_requirements(lock, catalog)
    for plugins in tables(settings, "configDependencies"):
        for name, plugin in plugins.items():
            if isinstance(plugin, dict):
                add_source(lock, name, "archive", plugin.get("tarball"), (plugin, "tarball"))
            else:
                _read_specifier(lock, name, str(plugin).partition("+sha")[0], (plugins, name))


def _read_requirements(lock: Lockfile, group: Table, not_installed: Container[str] = ()) -> None:
    for name, text in group.items():
        if not isinstance(text, str) or name in not_installed or name.startswith(_COMMENT_KEYS):
            continue
        spec = parse_spec(text.strip())
        if spec.kind == "alias":
            add_requirement(
                lock, spec.target, exact_version(_EXACT, spec.detail), (group, name), constraint=spec.detail
            )
        elif spec.kind == "range" and ":" not in spec.target and not has_template_tags(text):
            add_requirement(lock, name, exact_version(_EXACT, spec.target), (group, name), constraint=spec.target)


def _read_specifiers(lock: Lockfile, group: Table, parent: str = "") -> None:
    """Overrides nest only in package.json, with the key `.` for the `parent` package itself."""
    for selector, value in group.items():
        name = parent if selector == "." else selector
        if isinstance(value, dict) and lock.format.is_manifest:
            _read_specifiers(lock, value, name)
        elif isinstance(value, str) and not (name.startswith(_COMMENT_KEYS) and " " in value):
            _read_specifier(lock, name, value, (group, selector))


def _read_specifier(lock: Lockfile, selector: str, text: str, at: Position) -> None:
    text = text.strip()
    if ":" not in text and "/" not in text:
        return
    name = overridden_name(selector)
    spec = Spec("range", text) if text.startswith(("workspace:", "$", "{{", "<%")) else _fetched_spec(text)
    if tool := re.match(_RELEASED_TOOL, text):
        add_source(lock, name, "git", f"https://{tool[1] or 'github.com'}/{tool[2]}", at)
    elif text.startswith("crate:"):
        lock.artifacts.append(Artifact(name, "", "index", _CRATES, at, is_public=True, in_manifest=True))
    elif spec.is_remote:
        add_source(lock, name, "git" if spec.kind == "git" else "archive", spec.target, at)
    elif repository := _unusual_repository(text, spec):
        add_source(lock, name, "git", repository, at)
    elif spec.kind == "path":
        lock.artifacts.append(Artifact(name, "", "path", spec.target, at, in_manifest=True))


def _fetched_spec(text: str) -> Spec:
    """Looks inside Yarn's `patch:`, and inside an alias, for the specifier that is fetched."""
    for _ in range(_MAX_WRAPPERS):
        if text.startswith("patch:"):
            text = split_name(unquote(text.removeprefix("patch:").partition("#")[0]))[1]
        elif text.startswith("npm:"):
            text = split_name(text.removeprefix("npm:"))[1]
    return parse_spec(without_name(text))


def _unusual_repository(text: str, spec: Spec) -> str | None:
    """The address of a repository in a spelling that some package manager fetches, though none writes it."""
    if on_forge := re.match(_ON_FORGE, text):
        return f"ssh://git@{on_forge[1]}/{on_forge[2]}"
    over_ssh = re.match(_OVER_SSH, text) if spec.kind == "url" else None
    return "ssh://" + over_ssh[0].replace(":", "/", 1) if over_ssh else None
