"""Builds artifacts from the entries of pixi.lock and conda-lock.yml, which mix conda's packages with PyPI's."""

import re
from collections.abc import Iterable, Iterator

from forge_hooks.dependencies.formats.python import archive_artifact, distribution_artifact, split_revision
from forge_hooks.dependencies.hashes import Hash, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, Table, text_at
from forge_hooks.dependencies.naming import is_distribution, python_name
from forge_hooks.dependencies.sources import location_artifact, repository_artifact
from forge_hooks.util.addresses import unquote

# The channel, and the platform's folder with the file. Only the channel is checked, so the rest must be plain.
_IN_CHANNEL = re.compile(r"([a-z3]++://[^?#]+)/((?:noarch|[a-z]++-[a-z0-9]++)/(?:[\w.+!=-]++|%2[1Bb])++)", re.ASCII)
_CHANNEL_NAME = r"(?:\w[\w.-]*+/?)*+"
_RESERVED_NAMES = ("", "defaults", "nodefaults", "local", "pkgs/main", "pkgs/r", "pkgs/msys2")
_FILE_NAME = re.compile(r"(.+)-([^-]++)-[^-]+\.(?:conda|tar\.bz2)")
# A forge's archive is not named after its package. An address that the project gives may still be an index's file.
_FROM_INDEX = r"https?://(?!.*/archive/|codeload\.)|direct\+https://[^/]++/packages/"


def hashes_in(table: Table) -> tuple[Hash, ...]:
    return tuple(
        from_hex(algorithm, digest) for algorithm in ("sha256", "md5") if (digest := text_at(table, algorithm))
    )


def channel_artifacts(location: str, at: Position, server: str = "") -> list[Artifact]:
    """Describe a channel in a list of them. A bare name, such as `conda-forge`, needs the `server` that it is on."""
    if re.fullmatch(_CHANNEL_NAME, location):
        if not server or location in _RESERVED_NAMES:
            return []
        location = f"{server}/{location}"
    return [location_artifact("", "", "channel", location.rstrip("/"), at)]


def listed_channels(table: Table, packages: Iterable[Artifact] = ()) -> Iterator[Artifact]:
    """The table's `channels`. Each is an address or a name, alone or under `url`.

    conda looks all names up on one server, which the packages from one of these channels reveal.
    """
    channels = table.get("channels") or []
    listed: list[tuple[str, Position]] = [
        (text_at(channel, "url"), (channel, "url"))
        if isinstance(channel, dict)
        else (str(channel), (table, "channels"))
        for channel in (channels if isinstance(channels, list) else [channels])
    ]
    in_use = (package.address.rpartition("/") for package in packages if package.kind == "channel")
    servers = {name: server for server, _, name in in_use}
    server = next((servers[name] for name, _ in listed if name in servers and name not in _RESERVED_NAMES), "")
    for location, at in listed:
        yield from channel_artifacts(location, at, server)


def add_conda_package(lock: Lockfile, name: str, version: str, location: str, hashes: Table, at: Position) -> None:
    """Add a built package, or the source of one. A missing name or version is taken from the file's name."""
    file = _FILE_NAME.fullmatch(unquote(location.partition("?")[0].rpartition("/")[2]))
    if file:
        name, version = name or file[1], version or file[2]
    if file and (in_channel := _IN_CHANNEL.fullmatch(location)) and not location.startswith("file:"):
        (channel, path), hash_at = in_channel.groups(), _hash_position(hashes, at)
        # Two channels can each build a file of one name. A mirror keeps the channel's name, so its hashes are compared.
        path = f"{channel.rpartition('/')[2]}/{path}"
        artifact = Artifact(name, version, "channel", channel, at, hashes_in(hashes), "error", hash_at, path)
    else:
        artifact = direct_artifact(name, version, location, hashes, at)
    # Older releases of conda-lock list virtual packages, such as `__osx`, in a temporary folder. None is installed.
    if not (artifact.kind == "path" and name.startswith("__")):
        lock.artifacts.append(artifact)
    if file and artifact.kind != "path" and (name.lower(), version) != (file[1].lower(), file[2]):
        lock.mismatch(name, version, f"is fetched as {file[0]}, which is another package or version", at)


def add_python_package(lock: Lockfile, name: str, version: str, location: str, hashes: Table, at: Position) -> None:
    """Add a package from a Python index, or from the address that the project gives for it."""
    name, url = python_name(name), location.removeprefix("direct+")
    if re.match(_FROM_INDEX, location) and is_distribution(url.partition("#")[0].partition("?")[0]):
        artifact = distribution_artifact(name, version, url, "", hashes_in(hashes), at, _hash_position(hashes, at))
        artifact = artifact._replace(if_unhashed="error" if url == location else "warning")
    else:
        artifact = direct_artifact(name, version, url, hashes, at)
    lock.artifacts.append(artifact._replace(purl_type="pypi"))


def direct_artifact(name: str, version: str, location: str, hashes: Table, at: Position) -> Artifact:
    """Describe a repository, a local path, or a file outside any channel or index."""
    if location.startswith("git+"):
        repository, revision = split_revision(location)
        # pixi puts the commit after `#`, where pip has options. conda-lock may give it as the hash.
        fragment = location.partition("#")[2]
        commit = fragment if fragment and "=" not in fragment else revision or text_at(hashes, "sha256")
        return repository_artifact(name, version, "git", repository.partition("?")[0], commit, at)
    artifact = archive_artifact(name, version, location, hashes_in(hashes), at)
    if artifact.kind == "path":
        return artifact
    # Neither tool downloads such a file in order to hash it.
    return artifact._replace(hash_at=_hash_position(hashes, at), if_unhashed=artifact.if_unhashed and "warning")


def _hash_position(hashes: Table, at: Position) -> Position:
    """A format that is read line by line has the hash on the line of the address."""
    return at if isinstance(at, int) else (hashes, "sha256" if "sha256" in hashes else "md5")
