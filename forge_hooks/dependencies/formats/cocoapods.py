"""Reads Podfile.lock. Its checksums cover each pod's podspec, which says where the code is, and not the code."""

import re
from collections.abc import Iterator

from forge_hooks.codes.lockfiles import SOURCE_UNPINNED
from forge_hooks.dependencies.hashes import MALFORMED, Hash, from_hex
from forge_hooks.dependencies.model import (
    Artifact,
    Lockfile,
    Origin,
    Table,
    UnreadableError,
    table_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.sources import location_artifact, repository_artifact
from forge_hooks.dependencies.syntax import yaml_file

_POD = r"([^/(]++)[^(]*+\((.+)\)"
_PUBLIC_REPO = (
    r"(?i)trunk|master|https://cdn\.cocoapods\.org/?|(?:https://|git@)github\.com[/:]cocoapods/specs(?:\.git)?/?"
)
_REPOSITORY_KEYS = {":git": ":commit", ":hg": ":revision", ":svn": ":revision"}


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    if not root.keys() & {"PODS", "COCOAPODS"}:
        raise UnreadableError("it has neither PODS nor COCOAPODS")
    lock.expect_version(text_at(root, "COCOAPODS") or 1, newest=1)
    versions = dict(_pods(root))
    external, checkouts = table_at(root, "EXTERNAL SOURCES"), table_at(root, "CHECKOUT OPTIONS")
    for name in external | checkouts:
        _read_external(lock, name, versions.get(name, ""), table_at(external, name), table_at(checkouts, name))
    repos, checksums = table_at(root, "SPEC REPOS"), table_at(root, "SPEC CHECKSUMS")
    listed = [(name, repo) for repo in repos for name in texts_at(repos, repo)]
    # Files from before CocoaPods 1.5 name no repository.
    unlisted = versions.keys() - external.keys() - {name for name, _ in listed}
    for name, repo in [*listed, *((name, "") for name in sorted(unlisted))]:
        artifact = _repo_artifact(name, versions.get(name, ""), repo, repos if repo else root)
        hashes = _podspec_hashes(checksums, name) if name in versions else None
        lock.artifacts.append(artifact._replace(hashes=hashes, hash_at=(checksums, name)))
        if repo:
            place = "trunk" if artifact.kind == "public" else repo.removesuffix(".git")
            lock.origins[name] = Origin(place, artifact.at, "warning", is_private=artifact.kind != "public")


def _pods(root: Table) -> Iterator[tuple[str, str]]:
    """The name and version of each pod. A subspec counts as its pod."""
    items = root.get("PODS") or []
    for item in items if isinstance(items, list) else [None]:
        text = next(iter(item), None) if isinstance(item, dict) else item
        if not isinstance(text, str) or not (pod := re.fullmatch(_POD, text)):
            raise UnreadableError("an item of PODS is not a name and a version", (root, "PODS"))
        yield pod[1].strip(), pod[2]


def _repo_artifact(name: str, version: str, repo: str, table: Table) -> Artifact:
    at = table, repo or "PODS"
    if re.fullmatch(_PUBLIC_REPO, repo):
        return Artifact(name, version, "public", "", at)
    if re.fullmatch(r"[\w-]*", repo):  # The name of a repository in the user's home folder.
        return Artifact(name, version, "configured", "", at)
    return location_artifact(name, version, "index", repo, at)


def _podspec_hashes(checksums: Table, name: str) -> tuple[Hash, ...]:
    if not (digest := text_at(checksums, name)):
        return ()
    checksum = from_hex("sha1", digest)
    # CocoaPods has nothing stronger, so this is named apart from the SHA-1 that gets a warning.
    return (checksum if checksum == MALFORMED else checksum._replace(algorithm="podspec"),)


def _read_external(lock: Lockfile, name: str, version: str, source: Table, checkout: Table) -> None:
    """Read a pod that the Podfile gives an address. Its podspec's checksum differs between machines, so is left out."""
    for options in (source, checkout):
        for key in options:
            at = options, key
            if key in (":path", ":local"):
                lock.artifacts.append(Artifact(name, version, "path", text_at(options, key), at))
            elif key in (":podspec", ":http"):
                lock.artifacts.append(_download(name, version, options, key))
            elif key in _REPOSITORY_KEYS and not (options is source and source[key] == checkout.get(key)):
                _read_repository(lock, name, version, options, key)


def _download(name: str, version: str, options: Table, key: str) -> Artifact:
    artifact = location_artifact(name, version, "archive", text_at(options, key), (options, key))
    if artifact.kind == "path":
        return artifact
    algorithms = [algorithm for algorithm in ("sha256", "sha1") if f":{algorithm}" in options]
    hashes = tuple(from_hex(algorithm, text_at(options, f":{algorithm}")) for algorithm in algorithms)
    return artifact._replace(hashes=hashes, if_unhashed="warning", file=artifact.address)


def _read_repository(lock: Lockfile, name: str, version: str, options: Table, key: str) -> None:
    revision, at = text_at(options, _REPOSITORY_KEYS[key]), (options, key)
    artifact = repository_artifact(name, version, key[1:], text_at(options, key), revision, at)
    if artifact.commit == "" and text_at(options, ":tag") and ":branch" not in options:
        # Only a warning, since CocoaPods records no commit for a tag however often one locks again.
        text, fix = "is pinned by a tag, which can move", "name the :commit in the Podfile"
        lock.report(SOURCE_UNPINNED, text, at, fix, name, artifact.address, "warning")
        artifact = artifact._replace(commit=None)
    lock.artifacts.append(artifact)
