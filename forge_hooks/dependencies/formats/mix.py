"""Reads Elixir's mix.lock. It names each package's Hex repository, whose address is in the user's own settings."""

from typing import Any

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.hashes import MALFORMED, Hash, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, Origin, UnreadableError
from forge_hooks.dependencies.sources import repository_artifact
from forge_hooks.dependencies.syntax import elixir_terms

_INNER_STRENGTH = 128
"""Hex deprecated the inner checksum, because different packages can have the same one."""


def read(lock: Lockfile) -> None:
    entries = elixir_terms.parse_map(lock.text)
    for app, entry in entries.items():
        line = entries.lines[app]
        if not (isinstance(entry, tuple) and entry):
            raise UnreadableError(f"the entry of {app} is not a tuple", line)
        if entry[0] == "hex":
            _read_hex(lock, app, entry, line)
        elif entry[0] == "git":
            url, commit = _texts(entry, (1, 2), line)
            lock.artifacts.append(repository_artifact(app, "", "git", url, commit, line))
        else:
            text, fix = "comes from neither Hex nor git, so it is not checked", "check its source yourself"
            lock.report(LOCKFILE_UNSUPPORTED, text, line, fix, app, severity="warning")


def _read_hex(lock: Lockfile, app: str, entry: tuple[Any, ...], line: int) -> None:
    """Read `{:hex, name, version, inner checksum, managers, dependencies, repository, outer checksum}`."""
    name, version, inner, repository, outer = _texts(entry, (1, 2, 3, 6, 7), line)
    if not (name and version):
        raise UnreadableError("a Hex package has no name or no version", line)
    hashes = (*([from_hex("sha256", outer)] if outer else []), *([_inner_hash(inner)] if inner else []))
    lock.artifacts.append(Artifact(name, version, "configured", "", line, hashes))
    origin = Origin(repository or "hexpm", line, "warning", is_private=repository not in ("", "hexpm"))
    lock.origins.setdefault(name, origin)
    # An app is what the code calls, so it has moved when another package supplies it.
    lock.origins[app] = origin if app == name else origin._replace(place=f"{origin.place}'s package {name}")


def _inner_hash(digest: str) -> Hash:
    checksum = from_hex("sha256", digest)
    return checksum if checksum == MALFORMED else Hash("hex-inner", checksum.digest, _INNER_STRENGTH)


def _texts(entry: tuple[Any, ...], positions: tuple[int, ...], line: int) -> list[str]:
    """The strings at these positions. Older versions of Hex wrote shorter tuples, so a missing one is empty."""
    values = [entry[position] if position < len(entry) else None for position in positions]
    if not all(value is None or isinstance(value, str) for value in values):
        raise UnreadableError("a name, version, address or checksum is not text", line)
    return [value or "" for value in values]
