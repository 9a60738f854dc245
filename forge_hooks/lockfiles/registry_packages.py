"""Which packages of a file a registry would be asked about. It imports no registry code."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from forge_hooks.dependencies.diff import artifact_content
from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.lockfiles.base import FileBase

Packages = dict[tuple[str, str], list[Artifact]]
"""Artifacts by name and version."""


def locked_packages(lock: Lockfile, base: FileBase | None) -> Packages:
    """The file's remote packages. With a base, only those that have an artifact that it lacks."""
    if lock.unreadable or lock.format.is_handwritten:
        return {}
    grouped: Packages = defaultdict(list)
    for artifact in lock.artifacts:
        if artifact.name and artifact.kind != "path" and (artifact.version or artifact.kind != "index"):
            grouped[artifact.name, artifact.version].append(artifact)
    known = base.predecessors.contents if base else set()
    return {
        (name, version): artifacts
        for (name, version), artifacts in grouped.items()
        if any((name, artifact_content(artifact)) not in known for artifact in artifacts)
    }


def _names_own_version(requirement: Artifact) -> bool:
    """A command or a script fetches the version that it names, whichever the project's lockfile has."""
    return bool(requirement.purl_type and requirement.version)


def with_parts(locks: Iterable[tuple[Lockfile, FileBase | None]]) -> Iterator[tuple[Lockfile, FileBase | None]]:
    """Adds, for a file with references, a manifest for each registry whose packages it names."""
    for lock, base in locks:
        yield lock, base
        for ecosystem in dict.fromkeys(map(lock.ecosystem_of, lock.artifacts if lock.format.has_references else ())):
            if ecosystem.registry and not lock.unreadable:
                yield lock.part(ecosystem), base and base.of_part(ecosystem)


class NewPackages:
    """What a change adds to one snapshot's lockfiles, and to its manifests where no lockfile covers that."""

    def __init__(self, files: LockfileSet) -> None:
        self._files = files
        self._covered_names = cache(self._names_with_a_source)
        self._own_names = cache(self._names_of_projects)

    def of(self, lock: Lockfile, base: FileBase | None) -> Packages:
        """Without a base, all of the file's packages are new."""
        if not lock.format.is_settings:
            return locked_packages(lock, base)
        if lock.unreadable or self._files.is_sample(lock):
            return {}
        earlier = [one for old in (base.predecessors.locks if base else ()) for one in old.requirements]
        known = {(one.name, version, one.address) for one in earlier for version in (one.version, "")}
        new = (one for one in lock.requirements if (one.name, one.version, one.address) not in known)
        return {
            (one.name, one.version): [one]
            for one in new
            if _names_own_version(one) or not self._is_covered(one.name, lock)
        }

    def _is_covered(self, name: str, manifest: Lockfile) -> bool:
        ecosystem = manifest.format.ecosystem
        key = ecosystem.name_key(name)
        has_source = any(key in self._covered_names(file) for file in self._files.at_or_above(manifest))
        return has_source or key in self._own_names(ecosystem)

    def _names_with_a_source(self, file: Lockfile) -> set[str]:
        """The names that a file locks, or takes from a folder, a repository or a URL."""
        artifacts = (one for one in file.artifacts if one.version or one.kind != "index")
        return {file.format.ecosystem.name_key(one.name) for one in artifacts}

    def _names_of_projects(self, ecosystem: Ecosystem) -> set[str]:
        """A workspace's members need not be published."""
        manifests = self._files.find(lambda file_format: file_format.is_settings and file_format in ecosystem.formats)
        return {ecosystem.name_key(one.own_name) for one in manifests if not self._files.is_sample(one)}
