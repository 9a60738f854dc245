"""composer.lock.

Packagist serves no files and no hashes: it points at a forge's archive of one commit. So such an archive counts as
public and hashed where `source` agrees with it, and a package must stay in the repository that it was in.
"""

from collections.abc import Iterator

from forge_hooks.lockfiles.entries import Entry, Home, Lockfile, Table, table_at, tables_at, text_at
from forge_hooks.lockfiles.formats.python import repository
from forge_hooks.lockfiles.hashes import STRONG, Hash, from_hex
from forge_hooks.lockfiles.places import archived_commit, repository_of, try_address
from forge_hooks.lockfiles.syntax import json_file


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    for package in (*tables_at(root, "packages"), *tables_at(root, "packages-dev")):
        _read_package(lock, package)


def _read_package(lock: Lockfile, package: Table) -> None:
    name, version = text_at(package, "name").lower(), str(package.get("version", ""))
    dist, source = table_at(package, "dist"), table_at(package, "source")
    commit = archived_commit(text_at(dist, "url"))
    agrees = not source or (_home(source) == _home(dist) and text_at(source, "reference") == commit)
    if commit and not (agrees and text_at(dist, "reference") in ("", commit)):
        lock.mismatch(name, version, "has an archive of another repository or commit than its source", (dist, "url"))
    is_public = bool(commit) and agrees
    if dist:
        lock.entries.append(_dist(name, version, dist, commit)._replace(is_public=is_public))
    if source:
        system, url, reference = (text_at(source, key) for key in ("type", "url", "reference"))
        entry = repository(name, version, system, url, reference, (source, "url"))
        # Beside an archive, the repository is only a fallback, and some registries name it by a tag.
        lock.entries.append(entry._replace(is_public=is_public, commit=None if dist else entry.commit))
    for node in (dist, source):
        lock.entries += _mirrors(name, version, node)
    if home := _home(source or (dist if commit else {})):
        lock.homes[name] = Home(home, (source or dist, "url"), "error")
    tls = table_at(table_at(package, "transport-options"), "ssl")
    for key, unsafe in (("verify_peer", False), ("verify_peer_name", False), ("allow_self_signed", True)):
        if key in tls and bool(tls[key]) == unsafe:
            lock.tls_off(f"{key} of {name}", (tls, key))


def _dist(name: str, version: str, dist: Table, commit: str | None) -> Entry:
    url, shasum, at = text_at(dist, "url"), text_at(dist, "shasum"), (dist, "url")
    if text_at(dist, "type") == "path" or ":" not in url or url.startswith("file:"):
        return Entry(name, version, "path", url.removeprefix("file:"), at)
    hashes: tuple[Hash, ...] = (from_hex("sha1", shasum),) if shasum else ()
    if commit:
        hashes += (Hash("commit", bytes.fromhex(commit), STRONG),)
    # A branch keeps its version as it moves on.
    is_branch = version.startswith("dev-") or version.endswith("-dev")
    file = f"{url} {text_at(dist, 'reference')}" if is_branch else ""
    return Entry(name, version, "archive", url, at, hashes, "error", (dist, "shasum" if shasum else "url"), file)


def _mirrors(name: str, version: str, node: Table) -> Iterator[Entry]:
    """A preferred mirror is tried before the address itself. Its path goes on with `%package%` and the like."""
    for mirror in tables_at(node, "mirrors"):
        yield Entry(name, version, "archive", text_at(mirror, "url"), (mirror, "url"))


def _home(node: Table) -> str:
    address = try_address(text_at(node, "url"))
    return repository_of(address).place.lower() if address else ""
