"""The packages that files have, as opposed to the sources that they name."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import Ecosystem, ecosystem_named
from forge_hooks.dependencies.hashes import Hash
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.findings import UnreadableLockfile
from forge_hooks.util.package_urls import PackageId


class Package(NamedTuple):
    """One version of a package in one file. Its text has no credentials, but is not escaped."""

    path: str
    ecosystem: str
    name: str
    version: str
    """A commit, if it has no version. Empty if the file gives only a range."""
    purl: str | None
    hashes: frozenset[Hash]


class Inventory(NamedTuple):
    packages: list[Package]
    unreadable: list[UnreadableLockfile]


def inventory_of(files: LockfileSet) -> Inventory:
    """Every package of every file. A manifest's is left out if a lockfile in its folder or above has it."""
    inventory = Inventory([], [])
    for lock in files.find(lambda file_format: True):
        if lock.why_incomplete:
            inventory.unreadable.append(UnreadableLockfile(lock.path, displayable(lock.why_incomplete)))
        above = files.at_or_above(lock) if lock.format.is_settings else ()
        locked = set().union(*(_names_in(other) for other in above if not other.format.is_settings))
        hashes: dict[tuple[str, str, str], set[Hash]] = {}
        for each in packages_in(lock):
            if (ecosystem := ecosystem_of(lock, each)).name_key(each.name) not in locked:
                hashes.setdefault((ecosystem.purl_type, each.name, version_of(each)), set()).update(each.hashes or ())
        for (kind, name, version), accepted in sorted(hashes.items()):
            purl = PackageId(kind, name, version).purl if ecosystem_named(kind).has_registry else None
            shown = displayable(name), displayable(version)
            inventory.packages.append(Package(lock.path, kind, *shown, purl, frozenset(accepted)))
    return inventory


@lru_cache(maxsize=8)  # The manifests of a workspace all ask about the same lockfile.
def _names_in(lock: Lockfile) -> frozenset[str]:
    return frozenset(lock.format.ecosystem.name_key(package.name) for package in packages_in(lock))


def packages_in(lock: Lockfile) -> Iterator[Artifact]:
    """Not the registries that a settings file names, nor the repository's own folders."""
    fetched = (each for each in lock.artifacts if not (lock.format.is_settings and each.kind in ("index", "channel")))
    for package in (*fetched, *lock.requirements):
        # go.sum also lists the go.mod of versions that Go did not select.
        if package.name and package.kind != "path" and package.file != "go.mod":
            yield package


def ecosystem_of(lock: Lockfile, package: Artifact) -> Ecosystem:
    """Unlike for the rules on sources, PyPI's package in a conda lockfile is PyPI's."""
    return ecosystem_named(package.purl_type) if package.purl_type else lock.format.ecosystem


def version_of(package: Artifact) -> str:
    return package.version or package.commit or ""


def exact_versions_of(package: Artifact) -> list[str]:
    """Each way in which an advisory could name this version: by its number, its commit, or an image's digest."""
    hashes = package.hashes or () if package.kind == "image" else ()
    digests = (f"{each.algorithm}:{each.digest.hex()}" for each in hashes)
    return [package.version, *filter(None, [package.commit]), *digests]


def name_key_of(ecosystem: Ecosystem, written: str) -> str:
    """For a name as people copy it from a file. An action's folder stands for its repository."""
    key = ecosystem.name_key(written)
    if ecosystem.purl_type != "actions":
        return key
    parts = key.split("/")
    # On another host, such as GitLab with its nested groups, the repository's name has no fixed length.
    return key if "." in parts[0] else "/".join(parts[:2])


def names_of(ecosystem: Ecosystem, name: str, version: str) -> list[str]:
    """The keys that stand for this package. An image is also known as `name:tag`."""
    key = ecosystem.name_key(name)
    return [key, f"{key}:{version.lower()}"] if ecosystem.purl_type == "image" and version else [key]


def is_same_version(ecosystem: Ecosystem, one: str, other: str) -> bool:
    """Go and Composer write a `v` in front, which people leave out."""
    normalize = ecosystem.normalize_version
    return bool(one) and normalize(one.removeprefix("v")) == normalize(other.removeprefix("v"))
