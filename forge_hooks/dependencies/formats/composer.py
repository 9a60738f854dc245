"""Reads composer.lock.

Packagist serves no files and no hashes: it points at a forge's archive of one commit. Such an archive therefore counts
as public and hashed if `source` names the same repository and commit. In return, a change may not move a package to
another repository.
"""

import re
from collections.abc import Iterator

from forge_hooks.dependencies.hashes import MALFORMED, STRONG, Hash, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Origin, Table, table_at, tables_at, text_at
from forge_hooks.dependencies.sources import address_or_none, archived_commit, repository_artifact, repository_name
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.util.addresses import FORGES

_SELF_HOSTED_ARCHIVE = r"/(?:zipball/|tarball/|archive/|repository/archive[.a-z]*+\?sha=)([0-9a-f]{40})(?:\.[.a-z]++)?$"


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    for package in (*tables_at(root, "packages"), *tables_at(root, "packages-dev")):
        _read_package(lock, package)


def _read_package(lock: Lockfile, package: Table) -> None:
    name, version = text_at(package, "name").lower(), str(package.get("version", ""))
    dist, source = table_at(package, "dist"), table_at(package, "source")
    commit = archived_commit(text_at(dist, "url"))
    matches_source = not source or (
        _repository_name(source) == _repository_name(dist) and text_at(source, "reference") == commit
    )
    if commit and not (matches_source and text_at(dist, "reference") in ("", commit)):
        lock.mismatch(name, version, "has an archive of another repository or commit than its source", (dist, "url"))
    is_public = bool(commit) and matches_source
    if dist:
        artifact = _dist_artifact(name, version, dist, commit or _self_hosted_commit(dist, source))
        lock.artifacts.append(_with_placeholders_filled(artifact, dist)._replace(is_public=is_public))
    if source:
        system, url, reference = (text_at(source, key) for key in ("type", "url", "reference"))
        artifact = repository_artifact(name, version, system, url, reference, (source, "url"))
        # With a `dist`, the repository is only a fallback, and some registries give a tag instead of a commit.
        lock.artifacts.append(artifact._replace(is_public=is_public, commit=None if dist else artifact.commit))
    for node in (dist, source):
        lock.artifacts += _mirrors(name, version, node)
    if origin := _repository_name(source or (dist if commit else {})):
        at = (source or dist, "url")
        if lock.origins.setdefault(name, Origin(origin, at, "error")).place != origin:
            lock.mismatch(name, version, "is listed twice, in different repositories", at)
    if package.get("type") in ("composer-plugin", "composer-installer"):
        lock.with_install_script.add(name)
    read_tls_options(lock, name, table_at(table_at(package, "transport-options"), "ssl"))


def read_tls_options(lock: Lockfile, name: str, tls: Table) -> None:
    """Report the `ssl` options of a package or repository that switch TLS checks off."""
    for key, unsafe in (("verify_peer", False), ("verify_peer_name", False), ("allow_self_signed", True)):
        if key in tls and bool(tls[key]) == unsafe:
            lock.tls_off(f"{key} of {name}", (tls, key))


def _dist_artifact(name: str, version: str, dist: Table, commit: str | None) -> Artifact:
    """Read a package's `dist`. `commit` is set for an archive of one commit, and then counts as a strong hash."""
    url, shasum, at = text_at(dist, "url"), text_at(dist, "shasum"), (dist, "url")
    if text_at(dist, "type") == "path" or ":" not in url or url.startswith("file:"):
        return Artifact(name, version, "path", url.removeprefix("file:"), at)
    hashes: tuple[Hash, ...] = (from_hex("sha1", shasum),) if shasum else ()
    if commit and MALFORMED not in hashes:
        hashes += (Hash("commit", bytes.fromhex(commit), STRONG),)
    # A branch keeps its version when it gets new commits, so the reference must tell its archives apart.
    is_branch = version.startswith("dev-") or version.endswith("-dev")
    file = f"{url} {text_at(dist, 'reference')}" if is_branch else ""
    artifact = Artifact(name, version, "archive", url, at, hashes, "error", (dist, "shasum" if shasum else "url"), file)
    is_unpinned_archive = not hashes and re.search(r"/(?:zipball|tarball)/", url)
    return artifact._replace(commit="") if is_unpinned_archive else artifact


def _self_hosted_commit(dist: Table, source: Table) -> str | None:
    """Return the source's commit if `dist` is an archive of it, served by the repository's self-hosted forge."""
    dist_address, source_address = address_or_none(text_at(dist, "url")), address_or_none(text_at(source, "url"))
    match = re.search(_SELF_HOSTED_ARCHIVE, text_at(dist, "url"))
    if (
        not (match and dist_address and source_address)
        or dist_address.host != source_address.host
        or dist_address.host in FORGES
    ):
        return None
    return match[1] if match[1] == text_at(source, "reference") == (text_at(dist, "reference") or match[1]) else None


def _with_placeholders_filled(artifact: Artifact, node: Table) -> Artifact:
    """Fill in the URL's placeholders where the value could change the URL's folder.

    Composer inserts values unescaped, so a `..` in one could lead out of an allowed prefix.
    """
    values = {"%package%": artifact.name, "%prettyVersion%": artifact.version, "%type%": text_at(node, "type")}
    address = artifact.address
    for placeholder, value in values.items():
        address = address.replace(placeholder, value, 1) if re.search(r"^\.|/\.|[%\\]", value) else address
    return artifact._replace(address=address)


def _mirrors(name: str, version: str, node: Table) -> Iterator[Artifact]:
    """Yield the mirrors of a `dist` or `source`. Composer tries a preferred mirror before the main URL."""
    for mirror in tables_at(node, "mirrors"):
        yield _with_placeholders_filled(
            Artifact(name, version, "archive", text_at(mirror, "url"), (mirror, "url")), node
        )


def _repository_name(node: Table) -> str:
    """Return the host and path of the repository that a `dist` or `source` points at, or "" if there is none."""
    return repository_name(text_at(node, "url"))
