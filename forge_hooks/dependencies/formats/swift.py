"""Reads SwiftPM's Package.resolved, versions 1 to 3.

It records no hashes. A version's commit takes their place, so that a moved tag shows as a changed hash.
"""

from forge_hooks.dependencies.hashes import STRONG, Hash
from forge_hooks.dependencies.model import (
    Artifact,
    Lockfile,
    Origin,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
)
from forge_hooks.dependencies.sources import is_commit, repository_artifact, repository_name
from forge_hooks.dependencies.syntax import json_file


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    lock.expect_version(root.get("version"), newest=3)
    # Both layouts are read whatever the version, so that neither can hide a pin.
    for pin in tables_at(table_at(root, "object"), "pins"):
        _read_repository(lock, pin, "repositoryURL")
    for pin in tables_at(root, "pins"):
        if text_at(pin, "kind") == "registry":
            name, version = text_at(pin, "identity").lower(), text_at(table_at(pin, "state"), "version")
            lock.artifacts.append(Artifact(name, version, "configured", "", (pin, "identity")))
        else:
            _read_repository(lock, pin, "location")


def _read_repository(lock: Lockfile, pin: Table, key: str) -> None:
    location, state, at = text_at(pin, key), table_at(pin, "state"), (pin, key)
    if not location:
        raise UnreadableError(f"a pin has no {key}", at)
    last_segment = location.lower().rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")
    name = text_at(pin, "identity").lower() or last_segment
    version, revision = text_at(state, "version"), text_at(state, "revision")
    # With a mirror, the identity comes from the mirror's address, which may add to the name.
    if last_segment not in name:
        lock.mismatch(name, version, f"is fetched from a repository named {last_segment}", at)
    artifact = repository_artifact(name, version, "git", location, revision, at)
    if version and is_commit(revision):
        commit = Hash("commit", bytes.fromhex(revision), STRONG)
        artifact = artifact._replace(hashes=(commit,), hash_at=(state, "revision"))
    lock.artifacts.append(artifact)
    if repository := repository_name(location):
        lock.origins[name] = Origin(repository, at, "warning")
