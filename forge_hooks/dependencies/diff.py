"""Which packages differ between two versions of a lockfile. All reports of such changes are built on this."""

from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from forge_hooks.dependencies.model import Artifact, Lockfile

# All that decides what is installed. An artifact's place in the file is left out.
_CONTENT = ("version", "kind", "address", "file", "commit", "hashes")
artifact_content = attrgetter(*_CONTENT)
_named_content = attrgetter("name", *_CONTENT)


class PackageDiff(NamedTuple):
    """All artifacts of one package, before and after. Names and addresses are raw, and may contain credentials."""

    name: str
    """Empty for what belongs to no package, such as the file's default index."""
    old: list[Artifact]
    new: list[Artifact]


def diff_packages(old: Lockfile | None, new: Lockfile | None) -> list[PackageDiff]:
    """The packages whose versions, sources, hashes or install scripts differ, by name. None is an absent file."""
    lock = new or old
    if lock is None:
        return []
    sides = [side.artifacts if side else [] for side in (old, new)]
    # Most packages are the same on both sides, and comparing whole sets is the quickest way to leave those out.
    contents = [set(map(_named_content, side)) for side in sides]
    names = {entry[0] for entry in contents[0] ^ contents[1]}
    gains_script = new.with_install_script - old.with_install_script if old and new else set()
    name_key = cache(lock.format.ecosystem.name_key)
    keys = sorted(set(map(name_key, names | gains_script)))
    before, after = (_grouped(side, keys, name_key) for side in sides)
    diffs = (
        PackageDiff((after[key] or before[key])[0].name, before[key], after[key])
        for key in keys
        if after[key] or before[key]
    )
    return [diff for diff in diffs if diff.name in gains_script or not installs_the_same(diff.old, diff.new)]


def installs_the_same(old: Iterable[Artifact], new: Iterable[Artifact]) -> bool:
    return set(map(artifact_content, old)) == set(map(artifact_content, new))


def locked_version(artifact: Artifact) -> str | None:
    """Its version, else its commit, else `*` for a file with neither. None if the artifact locks no package."""
    if not artifact.name:
        return None
    return artifact.version or artifact.commit or (None if artifact.hashes is None else "*")


def _grouped(artifacts: list[Artifact], keys: list[str], name_key: Callable[[str], str]) -> dict[str, list[Artifact]]:
    """The artifacts of each of these packages, under any spelling of its name."""
    groups: dict[str, list[Artifact]] = {key: [] for key in keys}
    for artifact in artifacts:
        if (key := name_key(artifact.name)) in groups:
            groups[key].append(artifact)
    return groups
