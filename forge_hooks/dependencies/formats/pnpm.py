"""Reads pnpm-lock.yaml, versions 5, 6, 9 and 13. If it has two documents, the first locks pnpm and its plugins."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from forge_hooks.dependencies.formats.node import (
    Spec,
    artifact_from_spec,
    as_git_archive,
    mentions_url_path,
    overridden_name,
    parse_dependency,
    parse_spec,
    split_name,
    unlocked_artifact,
)
from forge_hooks.dependencies.formats.pnpm_prefixes import registries_by_prefix
from forge_hooks.dependencies.formats.pnpm_v13 import as_version_9
from forge_hooks.dependencies.hashes import from_sri
from forge_hooks.dependencies.model import (
    Alias,
    Artifact,
    Lockfile,
    Position,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
)
from forge_hooks.dependencies.syntax import yaml_file

_PACKAGE_GROUPS = ("dependencies", "optionalDependencies")
_IMPORTER_GROUPS = (*_PACKAGE_GROUPS, "devDependencies", "configDependencies", "packageManagerDependencies")
_BUILT_IN_PREFIXES = ("", "npmjs", "runtime", "tool")
_NAME = r"(?:@[^/@]+/)?[^/@:]+"
_OLD_KEY = re.compile(rf"([^/@]*)/({_NAME})[/@](\d+\.\d+\.\d[^_(/]*)(?:[_(].*)?")


def read(lock: Lockfile) -> None:
    for document in yaml_file.load_all(lock):
        version = document.get("lockfileVersion", document.get("shrinkwrapVersion"))
        if str(version).partition(".")[0] == "13":
            as_version_9(document)
        else:
            lock.expect_version(version, newest=9)
        lock.hashes_uncompressed = table_at(document, "settings").get("integrityTarget") == "tar"
        _DocumentReader(lock, document).read()


def _parse_key(key: str) -> tuple[str, str, str]:
    """Split a package key into its name, its version or URL, and the registry host that versions 5 and 6 may add."""
    if old := _OLD_KEY.fullmatch(key):
        return old[2], old[3], old[1].replace("+", ":")
    if re.match(rf"{_NAME}@", key):
        return *split_name(key.partition("(")[0]), ""
    return "", "", ""


def _is_version(text: str) -> bool:
    """Whether the text is a registry version, perhaps after a named registry's prefix, and not a path or URL."""
    return re.fullmatch(r"(?:[\w.-]+:(?=\d))?[^:/]+", text) is not None and not text.startswith(("file:", "link:"))


def _requested_target(spec: Spec) -> str:
    """Return what a specifier asks for, in a form that can be compared with the result of `_resolve_dependency`."""
    return _file_name(spec.target) if spec.kind == "url" else spec.target


def _file_name(url: str) -> str:
    """Return a tarball's file name, the only part of its URL that every lockfile version spells the same way."""
    return url.partition(".tgz")[0].rpartition("/")[2] + ".tgz"


class _DocumentReader:
    """Reads one YAML document of the lockfile. An importer is pnpm's word for a project in the workspace."""

    def __init__(self, lock: Lockfile, root: Table) -> None:
        self._lock = lock
        self._root = root
        self._packages = table_at(root, "packages")
        overrides = [(overridden_name(key), str(text)) for key, text in table_at(root, "overrides").items()]
        self._overrides = {(name, _requested_target(self._spec(name, text))) for name, text in overrides}
        self._requested = set(self._overrides)
        self._peer_aliases: set[Alias] = set()

    def read(self) -> None:
        importers = table_at(self._root, "importers")
        self._read_importer("", self._root)
        for folder in importers:
            self._lock.artifacts.append(Artifact("", "", "path", folder, (importers, folder)))
            self._read_importer(folder, table_at(importers, folder))
        for key in self._packages:
            self._read_package(key, table_at(self._packages, key))
        snapshots = table_at(self._root, "snapshots")
        for key in snapshots:
            self._read_dependencies(_parse_key(key)[:2], table_at(snapshots, key), key)
        self._accept_peer_aliases()
        patches = table_at(self._root, "patchedDependencies")
        for key, patch in patches.items():
            if isinstance(patch, dict):
                path = text_at(patch, "path")
                self._lock.artifacts.append(Artifact(split_name(key)[0], "", "path", path, (patch, "path")))
        self._read_overrides_and_catalogs()

    def _read_overrides_and_catalogs(self) -> None:
        """Read the URLs in overrides and catalogs that are not locked yet, since pnpm would fetch them."""
        overrides, catalogs = table_at(self._root, "overrides"), table_at(self._root, "catalogs")
        specifiers = [(overridden_name(key), overrides, key) for key in overrides]
        for catalog in (table_at(catalogs, name) for name in catalogs):
            specifiers += [(name, table_at(catalog, name), "specifier") for name in catalog]
        locked_names = (
            {artifact.name for artifact in self._lock.artifacts if artifact.kind in ("git", "archive")}
            if specifiers
            else ()
        )
        for name, node, key in specifiers:
            if name not in locked_names:
                self._add_if_remote(name, parse_spec(text_at(node, key)), (node, key))

    def _add_if_remote(self, name: str, spec: Spec, at: Position) -> None:
        if spec.is_remote:
            self._lock.artifacts.append(unlocked_artifact(name, spec, at))

    def _spec(self, name: str, text: str) -> Spec:
        """Parse a specifier, looking it up first if it refers to a catalog."""
        if text.startswith("catalog:"):
            catalog = table_at(table_at(self._root, "catalogs"), text[8:] or "default")
            text = text_at(table_at(catalog, name), "specifier")
        return parse_dependency(name, text)

    def _read_importer(self, folder: str, importer: Table) -> None:
        for group in _IMPORTER_GROUPS:
            dependencies = table_at(importer, group)
            for name, dependency in dependencies.items():
                if isinstance(dependency, dict):
                    specifier, target, at = (
                        text_at(dependency, "specifier"),
                        text_at(dependency, "version"),
                        (dependency, "version"),
                    )
                else:
                    specifier = text_at(table_at(importer, "specifiers"), name)
                    target, at = text_at(dependencies, name), (dependencies, name)
                self._check_dependency(
                    name, self._spec(name, specifier), self._resolve_dependency(folder, name, target, at), at
                )

    def _check_dependency(self, name: str, spec: Spec, resolved: str, at: Position) -> None:
        """Report an importer's dependency that resolves to something other than what its specifier asks for."""
        self._requested.add((name, _requested_target(spec)))
        if not resolved or (name, resolved) in self._overrides:
            return
        if spec.kind in ("range", "alias"):
            is_requested = resolved == (spec.target if spec.kind == "alias" else name)
        elif resolved.endswith(".tgz"):
            is_requested = spec.kind == "url"  # a URL may redirect to a file of any name
        else:
            # A named registry's specifier contains the package's name, and so does the URL of a registry's file.
            is_requested = resolved == name or (spec.kind == "url" and resolved in spec.target)
            self._add_if_remote(name, spec, at)
        if not is_requested:
            self._lock.mismatch(name, "", f"is really {resolved}, which its specifier does not ask for", at)

    def _read_dependencies(self, parent: tuple[str, str], node: Table, key: str) -> None:
        """Record the aliases among a package's dependencies."""
        for group in _PACKAGE_GROUPS:
            dependencies = table_at(node, group)
            for name in dependencies:
                resolved = self._resolve_dependency("", name, text_at(dependencies, name), (dependencies, name))
                if resolved and resolved != name:
                    alias = Alias(parent, name, resolved)
                    self._lock.aliases[alias] = None if (name, resolved) in self._requested else (dependencies, name)
                    package = table_at(self._packages, key if key in self._packages else key.partition("(")[0])
                    if name in table_at(package, "peerDependencies"):
                        self._peer_aliases.add(alias)

    def _accept_peer_aliases(self) -> None:
        """Accept an aliased peer dependency if another package declares that alias, and so provides the peer."""
        provided = {alias[1:] for alias in self._lock.aliases if alias not in self._peer_aliases}
        self._lock.aliases |= {alias: None for alias in self._peer_aliases if alias[1:] in provided}

    def _resolve_dependency(self, folder: str, name: str, target: str, at: Position) -> str:
        """Return the registry package's name or the tarball's file name that a dependency resolves to, or "".

        A `link:` dependency is also recorded as a local path.
        """
        without_peers = target.partition("(")[0]
        if "@" not in without_peers and "/" not in without_peers and ":" not in without_peers:
            return name
        if target.startswith("link:"):
            self._lock.artifacts.append(Artifact(name, "", "path", posixpath.join(folder, target[5:]), at))
            return ""
        if re.match(r"\d+\.\d+\.\d[^/@_]*_", target):
            return name
        if ".tgz" in without_peers and not re.match(rf"(?:{_NAME}@)?file:", without_peers):
            return _file_name(without_peers)
        resolved, version, _ = _parse_key(target)
        return resolved if _is_version(version) else ""

    @cached_property
    def _registries_by_prefix(self) -> dict[str, str]:
        return {"gh": "https://npm.pkg.github.com/"} | registries_by_prefix(self._lock)

    def _read_package(self, key: str, node: Table) -> None:
        if "resolution" not in node:
            raise UnreadableError("a package has no resolution", (self._packages, key))
        resolution, at = table_at(node, "resolution"), (node, "resolution")
        name, reference, host = _parse_key(key)
        registry_name, _, version = reference.rpartition(":")
        from_registry = _is_version(reference)
        stated_release = text_at(node, "name") or name, text_at(node, "version") or version
        if not from_registry:
            name, version = stated_release[0] or key, text_at(node, "version")
            if "://" in reference and "tarball" not in resolution and "type" not in resolution:
                self._lock.artifacts.append(Artifact(name, "", "archive", reference, (self._packages, key)))
        elif stated_release != (name, version):
            self._lock.mismatch(name, version, f"calls itself {' '.join(stated_release)}", (node, "name"))
        registry = f"https://{host}/" if host else ""
        if from_registry and registry_name not in _BUILT_IN_PREFIXES:
            registry = self._registries_by_prefix.get(registry_name, "")
            if not registry:
                self._lock.from_unknown_registry.add(name)
        if registry := text_at(resolution, "registry") or ("" if "tarball" in resolution else registry):
            self._lock.artifacts.append(Artifact(name, version, "index", registry, at))
        self._lock.artifacts += artifacts_from_resolution(name, version, resolution, "" if from_registry else key, at)
        if node.get("requiresBuild") in (True, "true"):
            self._lock.with_install_script.add(name)
        self._read_dependencies((name, version), node, key)


def artifacts_from_resolution(
    name: str, version: str, node: Table, direct_key: str, at: Position
) -> Iterator[Artifact]:
    """Yield what a resolution fetches. `direct_key` is the package's key, or "" if it comes from a registry."""
    kind = text_at(node, "type")
    if kind == "variations":
        for variant in tables_at(node, "variants"):
            yield from artifacts_from_resolution(
                name, version, table_at(variant, "resolution"), direct_key, (variant, "resolution")
            )
    elif kind == "directory":
        yield Artifact(name, version, "path", text_at(node, "directory"), (node, "directory"))
    elif kind == "git":
        spec = parse_spec(text_at(node, "repo"))
        is_local = spec.kind == "path"
        yield Artifact(name, version, "path" if is_local else "git", spec.target, at, commit=text_at(node, "commit"))
    elif kind in ("", "binary"):
        yield _download(name, version, node, direct_key, at)
    else:
        yield Artifact(name, version, "archive", kind, (node, "type"))


def _download(name: str, version: str, node: Table, direct_key: str, at: Position) -> Artifact:
    is_runtime = bool(node.get("type"))
    key = "url" if is_runtime else "tarball"
    location, hashes = text_at(node, key), from_sri(text_at(node, "integrity"))
    at, hash_at = (node, key) if location else at, (node, "integrity") if hashes else at
    # pnpm joins this to the registry's URL, so two slashes change the host.
    location = f"https:{location}" if location.startswith("//") else location
    if ":" not in location:
        return Artifact(name, version, "configured", location, at, hashes, "error", hash_at)
    spec = parse_spec(location) if location.startswith("file:") else Spec("url", location)
    spec = as_git_archive(spec) if direct_key else spec
    is_declared = is_runtime or (bool(direct_key) and mentions_url_path(direct_key, location))
    return artifact_from_spec(name, version, spec, at, hashes, hash_at, is_declared=is_declared)
