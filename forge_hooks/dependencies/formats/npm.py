"""Reads package-lock.json and npm-shrinkwrap.json, versions 1 to 4.

npm 7 and later read the flat `packages` table, and npm 6 the nested `dependencies` tree, whatever the version number
says. So both are read, and they must agree.
"""

from collections.abc import Iterator
from functools import cached_property, partial

from forge_hooks.dependencies.formats.node import artifact_from_spec, parse_spec, split_name, without_name
from forge_hooks.dependencies.formats.node_declarations import ALL_GROUPS, INSTALLED_GROUPS, Declarations
from forge_hooks.dependencies.formats.npm_bundles import Bundles
from forge_hooks.dependencies.hashes import from_sri
from forge_hooks.dependencies.model import Artifact, Lockfile, Table, UnreadableError, table_at, text_at
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.dependencies.syntax.limits import MAX_DEPTH

_NO_MANIFEST_FIX = "if an override asks for this, commit package.json beside the lockfile; if not, lock again"
_MODULES = "node_modules/"


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    lock.expect_version(root.get("lockfileVersion", 1), newest=4)
    _Reader(lock, root).read()


class _Reader:
    """Reads one npm lockfile. A location is a package's install folder, such as `node_modules/a/node_modules/b`."""

    def __init__(self, lock: Lockfile, root: Table) -> None:
        self._lock = lock
        self._root = root
        packages = table_at(root, "packages")
        self._packages = {location: table_at(packages, location) for location in packages}
        self._declarations = Declarations(lock)
        self._bundles = Bundles(self._packages)
        self._flat: dict[str, Artifact] = {}
        self._required: set[str] = set()

    def read(self) -> None:
        nested = list(self._walk_nested(self._root, ""))
        flat = [(location, _installed_name(location), node) for location, node in self._packages.items()]
        for location, name, node in flat:
            self._declare(location, name, node)
        if not self._packages:
            self._declare_nested(nested)
        for location, name, node in flat:
            self._read_flat(location, name, node)
        for location, name, node in nested:
            self._read_nested(location, name, node)
        self._declarations.add_unlocked_urls()

    def _walk_nested(self, parent: Table, folder: str) -> Iterator[tuple[str, str, Table]]:
        """Yield the location, name and table of each entry of the `dependencies` tree that differs from `packages`."""
        children = table_at(parent, "dependencies")
        for name in children:
            node, location = table_at(children, name), folder + _MODULES + name
            flat_node = self._packages.get(location)
            if not (flat_node and _fetches_the_same(node, flat_node)):
                yield location, name, node
            if "dependencies" in node:
                target = text_at(flat_node, "resolved") if flat_node and flat_node.get("link") else location
                yield from self._walk_nested(node, f"{target}/" if target else "")

    def _declare(self, location: str, name: str, node: Table) -> None:
        """Record the aliases and URLs that the project, a workspace or an installed package asks for."""
        if not location:
            self._declarations.add_root(node)
        elif name:
            release = text_at(node, "name") or name, text_at(node, "version")
            self._declarations.add(node, INSTALLED_GROUPS, release, partial(self._bundles.provides, location))
        else:
            self._declarations.add(node, ALL_GROUPS, None)

    def _declare_nested(self, nested: list[tuple[str, str, Table]]) -> None:
        """Record the aliases and URLs that the packages of a version 1 file ask for."""
        bundles = Bundles({location: node for location, _, node in nested}, is_version_1=True)
        for location, name, node in nested:
            if isinstance(node.get("requires"), dict):
                self._required.update(node["requires"])
                release = _published_as(name, text_at(node, "version"))
                self._declarations.add(node, ("requires",), release, partial(bundles.provides, location))

    def _read_flat(self, location: str, name: str, node: Table) -> None:
        """Read one entry of `packages`."""
        version = text_at(node, "version")
        if not name or location.startswith(("../", "/")) or "/../" in location:
            self._lock.artifacts.append(Artifact(name or text_at(node, "name"), "", "path", location, (node, "")))
        if node.get("link"):
            self._read_link(name, node)
        elif name or node.get("resolved"):
            artifact = self._artifact(name, text_at(node, "name") or name, version, node)
            if node.get("inBundle") and self._has_bundling_ancestor(location):
                artifact = _as_bundled(artifact)
            if node.get("hasInstallScript"):
                self._lock.with_install_script.add(artifact.name)
            self._flat[location] = artifact
            self._lock.artifacts.append(artifact)
            if "patched" in node:
                patch = table_at(node, "patched")
                self._lock.artifacts.append(Artifact(name, "", "path", text_at(patch, "path"), (patch, "path")))

    def _read_link(self, name: str, node: Table) -> None:
        """Read a symbolic link to a workspace or another local folder."""
        target = text_at(node, "resolved")
        if "://" in target:
            raise UnreadableError(f"the link {name} does not lead to a folder", (node, "resolved"))
        other = _installed_name(target)
        if other and other != name and table_at(self._packages, target).get("resolved"):
            self._lock.mismatch(name, "", f"is a link to another package, {other}", (node, "resolved"))
        self._lock.artifacts.append(Artifact(name, "", "path", target.removeprefix("file:"), (node, "resolved")))

    def _has_bundling_ancestor(self, location: str) -> bool:
        """Whether an enclosing package bundles dependencies in its tarball. `inBundle` alone could be forged."""
        for _ in range(min(location.count(f"/{_MODULES}"), MAX_DEPTH)):
            location = location.rpartition(f"/{_MODULES}")[0]
            parent = table_at(self._packages, location)
            if _installed_name(location) and (parent.get("bundleDependencies") or parent.get("bundledDependencies")):
                return True
        return False

    def _read_nested(self, location: str, name: str, node: Table) -> None:
        """Read one entry of `dependencies`, and compare it with the same location in `packages`."""
        version = text_at(node, "version")
        real_name, real_version = _published_as(name, version)
        if not self._packages and name not in self._required and not self._declarations.manifest:
            # Version 1 does not record what the project itself asks for.
            self._declarations.add_spec(name, parse_spec(version), (node, "version"), None)
        artifact = self._artifact(name, real_name, real_version, node)
        if node.get("bundled") and not artifact.address and f"/{_MODULES}" in location:
            artifact = _as_bundled(artifact)
        if not node.get("resolved") and (origin := text_at(node, "from")):
            spec = parse_spec(without_name(origin))
            if spec.kind in ("git", "url") and not (node.get("bundled") and location in self._bundles.locations):
                self._declarations.add_spec(name, spec, (node, "from"), None)
        flat = self._flat.get(location)
        if _disagree(flat, artifact) if flat else self._is_nested_only(artifact):
            text = "is not the same in `packages` and in `dependencies`, so npm's version decides what is installed"
            self._lock.mismatch(*(flat or artifact)[:2], text, artifact.at)
        if not flat or flat.kind in ("configured", "download") or artifact.address != flat.address:
            self._lock.artifacts.append(artifact)

    def _is_nested_only(self, artifact: Artifact) -> bool:
        """Whether npm 6 would download a package version that `packages` does not list at all."""
        return bool(self._packages) and artifact.kind == "download" and artifact[:2] not in self._flat_versions

    @cached_property
    def _flat_versions(self) -> set[tuple[str, str]]:
        return {(artifact.name, artifact.version) for artifact in self._flat.values()}

    def _artifact(self, name: str, real_name: str, version: str, node: Table) -> Artifact:
        """Build the artifact for `real_name` installed as `name`, and report an alias that nothing declares."""
        # npm 6 wrote `"resolved": false` for some packages.
        resolved = text_at(node, "resolved") if node.get("resolved") else ""
        hashes, hash_at = from_sri(text_at(node, "integrity")), (node, "integrity")
        key, spec = "resolved", parse_spec(resolved)
        if (version_spec := parse_spec(version)).kind != "range":
            # If `version` is itself a URL or a path, npm fetches that, however harmless `resolved` looks.
            if resolved and spec.kind not in ("range", "alias") and spec.target != version_spec.target:
                other = artifact_from_spec(real_name, "", spec, (node, key), hashes, hash_at, is_declared=True)
                self._lock.artifacts.append(other._replace(hashes=None))
            key, spec, version = "version", version_spec, ""
        is_declared = spec.kind == "url" and self._declarations.declares(name, spec.target)
        if real_name != name and not (
            is_declared or spec.kind in ("git", "path") or self._declarations.declares(name, real_name)
        ):
            text = f"is really {real_name}, an alias that no parent declares"
            fix = None if self._declarations.manifest else _NO_MANIFEST_FIX
            self._lock.mismatch(name, version, text, (node, "name"), fix)
        if spec.kind not in ("range", "alias"):
            return artifact_from_spec(real_name, version, spec, (node, key), hashes, hash_at, is_declared=is_declared)
        if spec.target and spec[1:] not in ((real_name, version), (version, "")):
            self._lock.mismatch(real_name, version, "is resolved to another package or version", (node, key))
        return Artifact(real_name, version, "configured", "", (node, "version"), hashes, "warning", hash_at)


def _installed_name(location: str) -> str:
    """Return the package name at the end of a location, or "" for the root and for workspaces."""
    _, separator, name = f"/{location}".rpartition(f"/{_MODULES}")
    return name if separator else ""


def _fetches_the_same(nested: Table, flat: Table) -> bool:
    return (
        nested.get("version") == flat.get("version")
        and nested.get("resolved") == flat.get("resolved")
        and nested.get("integrity") == flat.get("integrity")
        and "from" not in nested
    )


def _published_as(name: str, version: str) -> tuple[str, str]:
    """Return the real name and version of a package whose `version` may be an alias, `npm:name@version`."""
    return split_name(version[4:]) if version.startswith("npm:") else (name, version)


def _as_bundled(artifact: Artifact) -> Artifact:
    """Drop the need for a hash: a bundled package is covered by the hash of the tarball that contains it."""
    return artifact if artifact.hashes else artifact._replace(hashes=None)


def _disagree(flat: Artifact, nested: Artifact) -> bool:
    """Whether `packages` and `dependencies` would install different things at one location."""
    if flat.kind == "git" == nested.kind:
        return flat.commit != nested.commit
    if flat.kind == "path" or nested.kind == "path":
        return flat.kind != nested.kind
    if nested.version and flat[:2] != nested[:2]:
        return True
    if flat.address and nested.address and flat.address != nested.address:
        return True
    algorithms = {checksum.algorithm for checksum in flat.hashes or ()}
    return any(
        checksum.algorithm in algorithms and checksum not in (flat.hashes or ()) for checksum in nested.hashes or ()
    )
