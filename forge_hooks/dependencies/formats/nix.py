"""Reads Nix's flake.lock, versions 5 to 7. Each input has what was asked for, `original`, and what is `locked`."""

import re

from forge_hooks.codes.lockfiles import SOURCE_OUTSIDE_REPO
from forge_hooks.dependencies.hashes import from_sri
from forge_hooks.dependencies.model import Artifact, Lockfile, Origin, Table, UnreadableError, table_at, text_at
from forge_hooks.dependencies.sources import is_commit, location_artifact, repository_name
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.util.addresses import unquote

_FORGE_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "sourcehut": "git.sr.ht"}
_REPOSITORY_TYPES = (*_FORGE_HOSTS, "git", "hg", "mercurial")
_COMMIT_IN_ADDRESS = r"(?i)[/=-][0-9a-f]{40}(?:[0-9a-f]{24})?(?![0-9a-z])"
_OPTIONS_THAT_CHANGE_CONTENT = ("submodules", "lfs", "exportIgnore")


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    lock.expect_version(root.get("version"), newest=7)
    if root["version"] in range(5):
        raise UnreadableError(f"its format version, {root['version']}, is older than Nix reads", (root, "version"))
    nodes, root_key = table_at(root, "nodes"), text_at(root, "root")
    if root_key not in nodes:
        raise UnreadableError("its root is not one of its nodes", (root, "root"))
    # Keys such as `nixpkgs_2` are renumbered by unrelated changes, so a node is named for the input that it is.
    names = {key: name for parent in nodes for key, name in _inputs(nodes, parent).items()}
    direct = _inputs(nodes, root_key)
    for key in nodes:
        if key != root_key:
            _read_node(lock, names.get(key, key), table_at(nodes, key), is_direct=key in direct)


def _inputs(nodes: Table, parent: str) -> dict[str, str]:
    """The names of a node's inputs, by their nodes' keys. An input that follows another has no node of its own."""
    inputs = table_at(table_at(nodes, parent), "inputs")
    names = {key: name for name, key in inputs.items() if isinstance(key, str)}
    if missing := next((name for key, name in names.items() if key not in nodes), None):
        raise UnreadableError(f"the input {missing} has no node", (inputs, missing))
    return names


def _read_node(lock: Lockfile, name: str, node: Table, *, is_direct: bool) -> None:
    locked = table_at(node, "locked")
    if not locked:
        raise UnreadableError(f"the input {name} is not locked", (node, "locked"))
    locked.update(table_at(node, "info"))  # Version 5 has the hash there, and Nix lets it override the rest.
    artifact = _artifact(name, locked)
    if artifact.kind == "path" and not is_direct and not artifact.address.startswith("/"):
        return  # It is a folder of another input.
    if artifact.kind == "path" and artifact.address.startswith("/nix/store/") and text_at(locked, "narHash"):
        # NixOS resolves a bare `nixpkgs` to the system's own copy. Its hash pins it, but other machines lack it.
        fix = "give the input a URL in flake.nix, and lock again"
        lock.report(
            SOURCE_OUTSIDE_REPO, "is read from one machine's Nix store", artifact.at, fix, name, severity="warning"
        )
    else:
        lock.artifacts.append(artifact)
    if text := _disagreement(table_at(node, "original"), locked):
        fix = f"lock it again with: nix flake update {name}"
        lock.mismatch(name, "", text, artifact.at, fix if is_direct and name.replace("-", "").isalnum() else None)
    if is_direct and (origin := _origin(artifact)):
        lock.origins[name] = Origin(origin, artifact.at, "warning")


def _artifact(name: str, locked: Table) -> Artifact:
    input_type, revision = text_at(locked, "type"), text_at(locked, "rev")
    if input_type == "path":
        return Artifact(name, "", "path", text_at(locked, "path"), (locked, "path"))
    is_repository, address = input_type in _REPOSITORY_TYPES, _address(locked)
    at = (locked, "owner" if input_type in _FORGE_HOSTS else "url")
    artifact = location_artifact(name, "", "git" if is_repository else "archive", address, at)
    if artifact.kind == "path":
        return artifact
    nar_hash = text_at(locked, "narHash")
    if is_repository:
        content = " ".join((input_type, revision, *filter(locked.get, _OPTIONS_THAT_CHANGE_CONTENT)))
    elif re.search(_COMMIT_IN_ADDRESS, address):
        content = f"{input_type} {address}"
    else:
        # With no revision, an address may rightly serve new content, so its hashes are not compared.
        content = f"{address} {revision or nar_hash}"
    return artifact._replace(
        hashes=from_sri(nar_hash),
        # A clone is checked against its commit, and a forge's archive is not.
        if_unhashed="warning" if is_repository and input_type not in _FORGE_HOSTS else "error",
        hash_at=(locked, "narHash"),
        file=content,
        commit=revision if is_repository or is_commit(revision) else None,
    )


def _address(reference: Table) -> str:
    input_type = text_at(reference, "type")
    if input_type not in _FORGE_HOSTS:
        return text_at(reference, "url") or f"flake:{text_at(reference, 'id')}"
    host = text_at(reference, "host") or _FORGE_HOSTS[input_type]
    return f"https://{host}/{unquote(text_at(reference, 'owner'))}/{text_at(reference, 'repo')}"


def _origin(artifact: Artifact) -> str:
    """Its repository. For an archive, whose path changes with each release, its host unless that is a forge."""
    repository = repository_name(artifact.address)
    host = repository.partition("/")[0]
    return repository if artifact.kind == "git" or host in _FORGE_HOSTS.values() else host


def _disagreement(original: Table, locked: Table) -> str | None:
    """Nix fetches what is locked without comparing the two. A tarball may redirect, and a name is looked up."""
    if (revision := text_at(original, "rev")) and revision != text_at(locked, "rev"):
        return "is locked at another commit than the one that is asked for"
    if text_at(original, "type") not in _REPOSITORY_TYPES:
        return None
    wanted, fetched = repository_name(_address(original)), repository_name(_address(locked))
    return f"asks for {wanted}, but is locked to {fetched}" if wanted and fetched and wanted != fetched else None
