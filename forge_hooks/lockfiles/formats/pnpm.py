"""pnpm-lock.yaml, versions 5, 6 and 9. A first document, where there are two, locks pnpm itself and its plugins."""

import posixpath
import re
from collections.abc import Iterator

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
    return re.fullmatch(r"(?:[\w.-]+:(?=\d))?[^:/]+", text) is not None and not text.startswith(("file:", "link:"))


def _label(spec: Spec) -> str:
    """What a spec asks for, in the form in which `_follow` names it."""
    return _file_name(spec.target) if spec.kind == "url" else spec.target


def _file_name(url: str) -> str:
    """Each lockfile version spells a tarball's address in its own way, and all keep its name."""
    return url.partition(".tgz")[0].rpartition("/")[2] + ".tgz"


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
                path = text_at(patch, "path")
                self._lock.entries.append(Entry(split_name(key)[0], "", "path", path, (patch, "path")))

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
                    wanted = text_at(table_at(importer, "specifiers"), name)
                    target, at = text_at(edges, name), (edges, name)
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
        if ".tgz" in plain and not re.match(rf"(?:{_NAME}@)?file:", plain):
            return _file_name(plain)
        real, version, _ = _identity(target)
        return real if _is_version(version) else ""

    def _read_package(self, key: str, node: Table) -> None:
        if "resolution" not in node:
            raise UnreadableError("a package has no resolution", (self._packages, key))
        resolution, at = table_at(node, "resolution"), (node, "resolution")
        name, reference, host = _identity(key)
        registry_name, _, version = reference.rpartition(":")
        from_registry = _is_version(reference)
        given = text_at(node, "name") or name, text_at(node, "version") or version
        if not from_registry:
            name, version = given[0] or key, text_at(node, "version")
            if "://" in reference and "tarball" not in resolution and "type" not in resolution:
                self._lock.entries.append(Entry(name, "", "archive", reference, (self._packages, key)))
        elif given != (name, version):
            self._lock.mismatch(name, version, f"calls itself {' '.join(given)}", (node, "name"))
        host = "npm.pkg.github.com" if registry_name == "gh" else host
        if registry := text_at(resolution, "registry") or (host and "tarball" not in resolution and f"https://{host}/"):
            self._lock.entries.append(Entry(name, version, "index", registry, at))
        self._lock.entries += _resolved(name, version, resolution, from_registry, at)
        self._read_edges((name, version), node)


def _resolved(name: str, version: str, node: Table, from_registry: bool, at: Place) -> Iterator[Entry]:
    kind = text_at(node, "type")
    if kind == "variations":
        for variant in tables_at(node, "variants"):
            yield from _resolved(name, version, table_at(variant, "resolution"), from_registry, (variant, "resolution"))
    elif kind == "directory":
        yield Entry(name, version, "path", text_at(node, "directory"), (node, "directory"))
    elif kind == "git":
        spec = parse_spec(text_at(node, "repo"))
        is_local = spec.kind == "path"
        yield Entry(name, version, "path" if is_local else "git", spec.target, at, commit=text_at(node, "commit"))
    elif kind in ("", "binary"):
        yield _download(name, version, node, from_registry and not kind, at)
    else:
        yield Entry(name, version, "archive", kind, (node, "type"))


def _download(name: str, version: str, node: Table, from_registry: bool, at: Place) -> Entry:
    key = "url" if node.get("type") else "tarball"
    location, hashes = text_at(node, key), from_sri(text_at(node, "integrity"))
    at, hash_at = (node, key) if location else at, (node, "integrity") if hashes else at
    # pnpm joins this to the registry's URL, so two slashes change the host.
    location = f"https:{location}" if location.startswith("//") else location
    if ":" not in location:
        return Entry(name, version, "configured", location, at, hashes, "error", hash_at)
    spec = parse_spec(location) if location.startswith("file:") else Spec("url", location)
    spec = spec if from_registry else as_git_archive(spec)
    return entry_for(name, version, spec, at, hashes, hash_at, declared=not from_registry)
