"""Reads the yarn.lock of Yarn 2 and later.

In Yarn's terms, an entry's key lists descriptors (`name@range`), and its `resolution` is a locator (`name@reference`).
"""

import posixpath
import re
from collections import Counter

from forge_hooks.dependencies.formats.node import (
    Spec,
    artifact_from_spec,
    jsr_name,
    mentions_url_path,
    parse_dependency,
    parse_spec,
    split_name,
)
from forge_hooks.dependencies.formats.node_declarations import Declarations
from forge_hooks.dependencies.hashes import MALFORMED, STRONG, YARN_CACHE, Hash, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, Table, UnreadableError, table_at, text_at
from forge_hooks.dependencies.naming import plain_version
from forge_hooks.dependencies.syntax import yaml_file
from forge_hooks.dependencies.syntax.limits import TOO_DEEP
from forge_hooks.util.addresses import unquote

_LOCAL_PROTOCOLS = ("workspace", "link", "portal", "file", "exec")
_FROM_REGISTRY = ("configured", "download")
_VERSION = re.compile(r"v?\d")
_ANY_RANGE = Spec("range", "")
_MAX_NESTING = 20

_Descriptor = tuple[str, str, Spec]
"""A parsed descriptor: the installed name, the registry package that it must resolve to, and its specifier."""


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    metadata = table_at(root, "__metadata")
    lock.expect_version(metadata.get("version"), newest=10)
    # Version 5 added `conditions`, and packages that have them lose their checksum in the upgrade.
    lock.dialect = "berry 2" if metadata["version"] in ("1", "2", "3", "4") else "berry"
    lock.settings_files = (".yarnrc.yml",)
    nodes = {key: table_at(root, key) for key in root if key != "__metadata"}
    checksums = _Checksums(text_at(metadata, "cacheKey"), nodes)
    declarations = Declarations(lock)
    for key, node in nodes.items():
        if "resolved" in node or not text_at(node, "resolution"):
            raise UnreadableError("an entry is not in the form that Yarn 2 and later write", (root, key))
        name, reference = split_name(node["resolution"])
        descriptors = [_parse_descriptor(descriptor) for descriptor in key.split(",")]
        artifact = _artifact(name, reference, node, checksums.of(node), descriptors)
        _check_key(lock, declarations, descriptors, artifact, (root, key))
        version = text_at(node, "version")
        if artifact.kind in _FROM_REGISTRY and not _is_same_version(version, artifact.version):
            lock.mismatch(artifact.name, version, f"is resolved to another version, {artifact.version}", artifact.at)
        lock.artifacts.append(artifact)
        if reference.startswith("patch:"):
            lock.artifacts += [Artifact(name, "", "path", path, artifact.at) for path in _patch_files(reference)]
        parent = None if artifact.kind == "path" else (artifact.name, artifact.version)
        specs = table_at(node, "dependencies")
        for child, specifier in specs.items():
            if isinstance(specifier, str) and not _is_registry_range(specifier) and not specifier.startswith("patch:"):
                declarations.add_spec(child, parse_spec(specifier), (specs, child), parent)
    declarations.add_unlocked_urls()


def _check_key(
    lock: Lockfile, declarations: Declarations, descriptors: list[_Descriptor], artifact: Artifact, at: Position
) -> None:
    """Report an entry that resolves to another package than the descriptors in its key ask for."""
    for alias, real_name, spec in descriptors:
        if spec.is_remote:
            declarations.add_spec(alias, spec, at, None)
        must_match_name = artifact.kind in _FROM_REGISTRY or (
            artifact.kind != "path" and spec.kind in ("range", "alias")
        )
        if must_match_name and real_name != artifact.name and not declarations.manifest_declares(alias, artifact.name):
            lock.mismatch(alias, artifact.version, f"is really {artifact.name}, which nothing asks for", artifact.at)


def _is_same_version(stated: str, resolved: str) -> bool:
    return stated in ("", resolved) or plain_version(stated) == plain_version(resolved)


def _is_registry_range(specifier: str) -> bool:
    """Whether it is `npm:` and a range or tag. Yarn reads `npm:latest` as a tag, where npm sees a package name."""
    return specifier.startswith("npm:") and "@" not in specifier


def _parse_descriptor(descriptor: str) -> _Descriptor:
    name, specifier = split_name(descriptor.strip())
    real_name = name
    if specifier.startswith("patch:"):
        real_name, specifier = split_name(_unwrapped(f"{name}@{specifier}"))
    spec = _ANY_RANGE if _is_registry_range(specifier) else parse_dependency(real_name, specifier)
    return name, spec.target if spec.kind == "alias" else real_name, spec


def _unwrapped(locator: str) -> str:
    """Strip `patch:` and `virtual:` wrappers, and return the inner locator, which is what gets downloaded."""
    for _ in range(_MAX_NESTING):
        name, reference = split_name(locator)
        if reference.startswith("patch:"):
            locator = unquote(reference[6:].partition("#")[0])
        elif reference.startswith("virtual:"):
            locator = f"{name}@{reference.partition('#')[2]}"
        else:
            return locator
    raise UnreadableError(TOO_DEEP)


def _artifact(
    name: str, reference: str, node: Table, hashes: tuple[Hash, ...], descriptors: list[_Descriptor]
) -> Artifact:
    at, hash_at, file = (node, "resolution"), (node, "checksum" if hashes else "resolution"), ""
    if reference.startswith(("patch:", "virtual:")):
        file = reference
        name, reference = split_name(_unwrapped(f"{name}@{reference}"))
    source, _, parameters = reference.partition("::")
    protocol, _, selector = source.partition(":")
    if protocol in _LOCAL_PROTOCOLS:
        return Artifact(name, "", "path", _local_path(reference), at)
    version = text_at(node, "version")
    if protocol in ("npm", "jsr"):
        name = jsr_name(name) if protocol == "jsr" else name
        address = _parameter(parameters, "__archiveUrl")
        artifact = Artifact(
            name, unquote(selector), "download" if address else "configured", address, at, hashes, "error", hash_at
        )
        if not _VERSION.match(selector) or "@" in artifact.version:
            artifact = artifact._replace(kind="archive", address=source)
    else:
        spec = parse_spec(reference)
        spec = spec if spec.kind == "git" else spec._replace(kind="url", target=reference)
        is_declared = all(mentions_url_path(requested.target, reference) for _, _, requested in descriptors)
        artifact = artifact_from_spec(name, version, spec, at, hashes, hash_at, is_declared=is_declared)
    # Yarn leaves out the checksum of a package for one platform, since only that platform downloads it.
    if file or "conditions" in node:
        return artifact._replace(file=file or artifact.file, if_unhashed=None if "conditions" in node else "error")
    return artifact


def _parameter(parameters: str, name: str) -> str:
    """Return one parameter of a reference's `::a=b&c=d` part. Repeated values are joined, so that none is hidden."""
    if not parameters:
        return ""
    pairs = (pair.partition("=") for pair in parameters.split("&"))
    return " ".join(unquote(value) for key, _, value in pairs if unquote(key) == name)


def _patch_files(reference: str) -> list[str]:
    """List the files that a `patch:` reference applies.

    Flags before a path end in `!`, `~/` is the project's folder, and `builtin<name>` is a patch inside Yarn.
    """
    source, _, parameters = reference.partition("::")
    files = (file.rpartition("!")[2] for file in unquote(source.partition("#")[2]).split("&"))
    return [
        file[2:] if file.startswith("~/") else _local_path(f"file:{file}::{parameters}")
        for file in files
        if not file.endswith(">")
    ]


def _local_path(reference: str) -> str:
    """Resolve a local reference. Its path is relative to the package that its `locator` parameter names."""
    path = ""
    for _ in range(_MAX_NESTING):
        source, _, parameters = reference.partition("::")
        protocol, _, selector = source.partition(":")
        if protocol not in _LOCAL_PROTOCOLS:
            return posixpath.join("node_modules/package", path)
        path = posixpath.join(unquote(selector.partition("#")[0]), path)
        if not (parent := _parameter(parameters, "locator")):
            return path.removesuffix("/") or path
        reference = split_name(parent)[1]
    raise UnreadableError(TOO_DEEP)


class _Checksums:
    """Reads the checksums of a lockfile's entries, taking Yarn's cache key into account.

    A checksum covers the zip file that Yarn builds, so it changes with the cache key, and checksums under different
    keys cannot be compared. Yarn replaces a checksum under another key instead of checking it, so one whose key differs
    from the rest of the file counts as weak.
    """

    def __init__(self, cache_key: str, nodes: dict[str, Table]) -> None:
        self._cache_key = cache_key
        checksums = filter(None, (text_at(node, "checksum") for node in nodes.values()))
        keys = Counter(checksum.rpartition("/")[0] or cache_key for checksum in checksums)
        self._is_current = keys[cache_key] == max(keys.values(), default=0)

    def of(self, node: Table) -> tuple[Hash, ...]:
        if not (checksum := text_at(node, "checksum")):
            return ()
        key, _, digest = checksum.rpartition("/")
        if (parsed := from_hex("sha512", digest)) == MALFORMED:
            return (parsed,)
        key = key or self._cache_key
        return (Hash(YARN_CACHE + key, parsed.digest, STRONG if self._is_current and key == self._cache_key else 1),)
