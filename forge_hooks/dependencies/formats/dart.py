"""Reads pubspec.lock, for Dart and Flutter."""

from forge_hooks.dependencies.hashes import from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Table, UnreadableError, table_at, text_at
from forge_hooks.dependencies.sources import repository_artifact
from forge_hooks.dependencies.syntax import yaml_file

_PUBLIC_SINCE_HASHES = "https://pub.dev"
"""pub has written this address since Dart 2.19, which also began to record hashes."""


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    if root and not root.keys() & {"packages", "sdks", "sdk"}:
        raise UnreadableError("it has neither packages nor sdks")
    packages = table_at(root, "packages")
    artifacts = [artifact for name in packages if (artifact := _artifact(lock, name, table_at(packages, name)))]
    needs_hashes = any(artifact.hashes or artifact.address == _PUBLIC_SINCE_HASHES for artifact in artifacts)
    lock.artifacts += artifacts if needs_hashes else [artifact._replace(if_unhashed=None) for artifact in artifacts]


def _artifact(lock: Lockfile, name: str, package: Table) -> Artifact | None:
    """None for a package that comes with the SDK."""
    source, version = text_at(package, "source"), text_at(package, "version")
    if source == "sdk":
        return None
    if source == "hosted" and isinstance(package.get("description"), str):
        return Artifact(name, version, "configured", "", (package, "description"), ())
    if source not in ("hosted", "git", "path"):
        raise UnreadableError(f"the source of {name} is not hosted, git, path or sdk", (package, "source"))
    description = table_at(package, "description")
    if source == "path":
        return Artifact(name, version, "path", text_at(description, "path"), (description, "path"))
    if not (url := text_at(description, "url")):
        raise UnreadableError(f"{name} has no url", (package, "description"))
    at = description, "url"
    if source == "git":
        return repository_artifact(name, version, "git", url, text_at(description, "resolved-ref"), at)
    if (fetched := text_at(description, "name")) != name:
        lock.mismatch(name, version, f"is fetched as {fetched}, which is another package", (description, "name"))
    digest = text_at(description, "sha256")
    hashes = (from_hex("sha256", digest),) if digest else ()
    return Artifact(name, version, "index", url, at, hashes, hash_at=(description, "sha256"))
