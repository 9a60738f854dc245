"""pnpm-lock.yaml, versions 5, 6 and 9. A first document, where there are two, locks pnpm itself and its plugins."""

import posixpath
import re

from forge_hooks.lockfiles.entries import (
    Alias,
    Entry,
    Lockfile,
    Place,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
)
from forge_hooks.lockfiles.formats.node import Spec, as_git_archive, entry_for, overridden_name, parse_spec, split_name
from forge_hooks.lockfiles.hashes import from_sri
from forge_hooks.lockfiles.syntax import yaml_file

_EDGES = ("dependencies", "optionalDependencies")
_IMPORTER_EDGES = (*_EDGES, "devDependencies", "configDependencies", "packageManagerDependencies")
_NAME = r"(?:@[^/@]+/)?[^/@:]+"
_OLD_KEY = re.compile(rf"([^/@]*)/({_NAME})[/@](\d+\.\d+\.\d[^_(/]*)(?:[_(].*)?")


def read(lock: Lockfile) -> None:
    for document in yaml_file.load_all(lock):
        lock.expect_version(document.get("lockfileVersion", document.get("shrinkwrapVersion")), newest=9)
        _Document(lock, document).read()


def _identity(key: str) -> tuple[str, str, str]:
    """The name, the version or address, and the registry's host where versions 5 and 6 put it in the key."""
    if old := _OLD_KEY.fullmatch(key):
        return old[2], old[3], old[1].replace("+", ":")
    if re.match(rf"{_NAME}@", key):
        return *split_name(key.partition("(")[0]), ""
    return "", "", ""


def _is_version(text: str) -> bool:
    return re.fullmatch(r"(?:[\w.-]+:)?\d[\w.+-]*", text) is not None and not text.startswith(("file:", "link:"))


def _label(spec: Spec) -> str:
    """What a spec asks for, in the form in which `_follow` names it."""
    return spec.target.rpartition("/")[2] if spec.kind == "url" else spec.target


class _Document:
    def __init__(self, lock: Lockfile, root: Table) -> None:
        self._lock = lock
        self._root = root
        self._packages = table_at(root, "packages")
        overrides = [(overridden_name(key), str(text)) for key, text in table_at(root, "overrides").items()]
        self._overrides = {(name, _label(self._spec(name, text))) for name, text in overrides}
        self._asked = set(self._overrides)

    def read(self) -> None:
        importers = table_at(self._root, "importers")
        self._read_importer("", self._root)
        for folder in importers:
            self._lock.entries.append(Entry("", "", "path", folder, (importers, folder)))
            self._read_importer(folder, table_at(importers, folder))
        for key in self._packages:
            self._read_package(key, table_at(self._packages, key))
        snapshots = table_at(self._root, "snapshots")
        for key in snapshots:
            self._read_edges(_identity(key)[:2], table_at(snapshots, key))
        patches = table_at(self._root, "patchedDependencies")
        for key, patch in patches.items():
            if isinstance(patch, dict):
                self._lock.entries.append(
                    Entry(split_name(key)[0], "", "path", text_at(patch, "path"), (patch, "path"))
                )

    def _spec(self, name: str, text: str) -> Spec:
        if text.startswith("catalog:"):
            catalog = table_at(table_at(self._root, "catalogs"), text[8:] or "default")
            text = text_at(table_at(catalog, name), "specifier")
        return parse_spec(f"jsr:{name}" if text.startswith("jsr:") and not text.startswith("jsr:@") else text)

    def _read_importer(self, folder: str, importer: Table) -> None:
        for group in _IMPORTER_EDGES:
            edges = table_at(importer, group)
            for name, edge in edges.items():
                if isinstance(edge, dict):
                    wanted, target, at = text_at(edge, "specifier"), text_at(edge, "version"), (edge, "version")
                else:
                    wanted, target, at = (
                        text_at(table_at(importer, "specifiers"), name),
                        text_at(edges, name),
                        (edges, name),
                    )
                spec = self._spec(name, wanted)
                self._asked.add((name, _label(spec)))
                real = self._follow(folder, name, target, at)
                expected = spec.target if spec.kind == "alias" else name
                is_named = spec.kind in ("range", "alias") or spec.target.startswith(("gh:", "runtime:"))
                if real and real != expected and is_named and (name, real) not in self._overrides:
                    self._lock.mismatch(name, "", f"is really {real}, which its specifier does not ask for", at)

    def _read_edges(self, parent: tuple[str, str], node: Table) -> None:
        for group in _EDGES:
            edges = table_at(node, group)
            for name in edges:
                real = self._follow("", name, text_at(edges, name), (edges, name))
                if real and real != name and (name, real) not in self._asked:
                    self._lock.aliases[Alias(parent, name, real)] = (edges, name)

    def _follow(self, folder: str, name: str, target: str, at: Place) -> str:
        """The registry package or the remote tarball that an edge leads to, if any."""
        plain = target.partition("(")[0]
        if "@" not in plain and "/" not in plain and ":" not in plain:
            return name
        if target.startswith("link:"):
            self._lock.entries.append(Entry(name, "", "path", posixpath.join(folder, target[5:]), at))
            return ""
        if re.match(r"\d+\.\d+\.\d[^/@_]*_", target):
            return name
        if plain.endswith(".tgz") and "file:" not in plain:
            return plain.rpartition("/")[2]
        real, version, _ = _identity(target)
        return real if _is_version(version) else ""

    def _read_package(self, key: str, node: Table) -> None:
        name, version, host = _identity(key)
        from_registry = _is_version(version)
        given = text_at(node, "name") or name, text_at(node, "version") or version.rpartition(":")[2]
        if not from_registry:
            if ":" in version and not version.startswith("file:"):
                self._read_key_address(name, version, node, (self._packages, key))
            name, version = text_at(node, "name") or name or key, text_at(node, "version")
        elif given != (name, version.rpartition(":")[2]):
            self._lock.mismatch(name, version, f"calls itself {' '.join(given)}", (node, "name"))
        resolution = table_at(node, "resolution")
        if "resolution" not in node:
            raise UnreadableError("a package has no resolution", (self._packages, key))
        registry = text_at(resolution, "registry") or (
            "https://npm.pkg.github.com/" if version.startswith("gh:") else ""
        )
        if registry or (host and "tarball" not in resolution):
            self._lock.entries.append(
                Entry(name, version, "index", registry or f"https://{host}/", (node, "resolution"))
            )
        self._read_resolution(name, version.rpartition(":")[2], resolution, from_registry)
        self._read_edges((name, version), node)

    def _read_key_address(self, name: str, text: str, node: Table, at: Place) -> None:
        resolution = table_at(node, "resolution")
        if "tarball" not in resolution and "type" not in resolution:
            self._lock.entries.append(Entry(name, "", "archive", text, at))

    def _read_resolution(self, name: str, version: str, node: Table, from_registry: bool) -> None:
        kind, add = text_at(node, "type"), self._lock.entries.append
        hashes, hash_at = from_sri(text_at(node, "integrity")), (node, "integrity")
        if kind == "variations":
            for variant in tables_at(node, "variants"):
                self._read_resolution(name, version, table_at(variant, "resolution"), from_registry)
        elif kind == "directory":
            add(Entry(name, version, "path", text_at(node, "directory"), (node, "directory")))
        elif kind == "git":
            spec = parse_spec(text_at(node, "repo"))
            add(
                entry_for(
                    name,
                    version,
                    Spec("path" if spec.kind == "path" else "git", spec.target, text_at(node, "commit")),
                    (node, "repo"),
                    (),
                    hash_at,
                    declared=True,
                )
            )
        elif kind == "binary":
            add(
                entry_for(
                    name, version, Spec("url", text_at(node, "url")), (node, "url"), hashes, hash_at, declared=True
                )
            )
        elif kind:
            add(Entry(name, version, "archive", kind, (node, "type")))
        elif ":" in (tarball := text_at(node, "tarball")) or tarball.startswith("//"):
            spec = (
                parse_spec(tarball) if tarball.startswith("file:") else Spec("url", re.sub("^//", "https://", tarball))
            )
            spec = spec if from_registry else as_git_archive(spec)
            add(entry_for(name, version, spec, (node, "tarball"), hashes, hash_at, declared=not from_registry))
        else:
            add(Entry(name, version, "configured", tarball, (node, "tarball"), hashes, "error", hash_at))
