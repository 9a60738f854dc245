"""The earlier lockfiles that a changed one is compared with, indexed for the rules.

A change can add or move thousands of lockfiles that are all compared with the same earlier ones, so every index is
built once, and only when a rule asks for it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property

from forge_hooks.dependencies.diff import artifact_content, locked_version
from forge_hooks.dependencies.ecosystems import FORMATS, SCRIPT, Ecosystem, Format
from forge_hooks.dependencies.hash_changes import Digest, EarlierHashes
from forge_hooks.dependencies.model import REGISTRY_KINDS, Alias, Artifact, Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import origins_in
from forge_hooks.util.addresses import credentials_in

Release = tuple[str, Hashable]
"""A package's name and normalized version."""


class EarlierFiles:
    """Some lockfiles of one ecosystem, as they were before the change."""

    def __init__(self, locks: Sequence[Lockfile], ecosystem: Ecosystem) -> None:
        self.locks = locks
        self._ecosystem = ecosystem
        self.name_key = cache(ecosystem.name_key)
        self.normalize_version = cache(ecosystem.normalize_version)

    def artifacts(self) -> Iterator[Artifact]:
        return (artifact for lock in self.locks for artifact in lock.artifacts)

    @cached_property
    def hashes(self) -> EarlierHashes:
        return EarlierHashes(self.artifacts(), self._ecosystem)

    @cached_property
    def owners_by_digest(self) -> dict[Digest, dict[str, Artifact]]:
        """The registries' files that have each hash, by their `content_name`."""
        owners: defaultdict[Digest, dict[str, Artifact]] = defaultdict(dict)
        for artifact in self.artifacts():
            if artifact.hashes and artifact.kind in REGISTRY_KINDS:
                for algorithm, digest, _ in artifact.hashes:
                    owners[algorithm, digest][self.content_name(artifact)] = artifact
        return owners

    def content_name(self, artifact: Artifact) -> str:
        """Equal for two artifacts that can be the same file."""
        return artifact.content_group or self.name_key(artifact.name)

    @cached_property
    def always_hashed(self) -> set[str]:
        """The `name_key` of each package that needed a hash, and had one in every version."""
        hashed = {self.name_key(each.name) for each in self.artifacts() if each.hashes and each.if_unhashed}
        return hashed - {self.name_key(each.name) for each in self.artifacts() if each.hashes == ()}

    @cached_property
    def ever_hashed(self) -> set[str]:
        """The packages that had a hash, or needed none since they were pinned in another way."""
        return {artifact.name for artifact in self.artifacts() if artifact.hashes or not artifact.if_unhashed}

    def has_same_releases(self, lock: Lockfile) -> bool:
        """Whether one of these files locks exactly the packages and versions that `lock` does."""
        return self._releases(lock) in self._release_sets

    @cached_property
    def _release_sets(self) -> set[frozenset[Release]]:
        return set(map(self._releases, self.locks))

    def _releases(self, lock: Lockfile) -> frozenset[Release]:
        return frozenset(
            (artifact.name, self.normalize_version(version))
            for artifact in lock.artifacts
            if (version := locked_version(artifact))
        )

    @cached_property
    def contents(self) -> set[tuple[str, object]]:
        """Each artifact's name, with all that decides what it installs."""
        return {(artifact.name, artifact_content(artifact)) for artifact in self.artifacts()}

    @cached_property
    def names(self) -> set[str]:
        """The `name_key` of each locked package that is not a local one."""
        locked = (artifact for lock in self.locks if not lock.format.is_settings for artifact in lock.artifacts)
        return {self.name_key(artifact.name) for artifact in locked if artifact.kind != "path"}

    @cached_property
    def credentials(self) -> set[str]:
        return set().union(*(credentials_in(artifact.address) for artifact in self.artifacts()))

    @cached_property
    def dialects(self) -> set[str]:
        return {lock.dialect for lock in self.locks}

    @cached_property
    def aliases(self) -> set[tuple[str, Alias]]:
        """Each with its file's dialect."""
        return {(lock.dialect, alias) for lock in self.locks for alias in lock.aliases}

    @cached_property
    def published(self) -> set[tuple[str, str, str]]:
        """The dialect, name and version of each package that comes from a registry."""
        return {
            (lock.dialect, artifact.name, artifact.version)
            for lock in self.locks
            for artifact in lock.artifacts
            if artifact.kind in REGISTRY_KINDS
        }

    @cached_property
    def origins(self) -> dict[str, set[str]]:
        return origins_in(self.locks)


class Base:
    """All lockfiles of a change's parents. A sample only warned, so it vouches for no file but other samples."""

    def __init__(self, parents: Sequence[LockfileSet], is_deleted: Callable[[str], bool]) -> None:
        self._parents = parents
        self._is_deleted = is_deleted
        self.of_formats = cache(self._of_formats)
        self.deleted = cache(self._deleted)

    def _of_formats(self, formats: tuple[Format, ...], with_samples: bool) -> EarlierFiles:
        """This lists the parents' trees."""
        found = (parent.find(set(formats).__contains__, with_samples=with_samples) for parent in self._parents)
        return EarlierFiles([lock for locks in found for lock in locks], formats[0].ecosystem)

    def _deleted(self, file_format: Format) -> EarlierFiles:
        locks = self.of_formats((file_format,), True).locks
        return EarlierFiles([lock for lock in locks if self._is_deleted(lock.path)], file_format.ecosystem)


class FileBase:
    """What one changed file is compared with. Other files of the base are read only if the result depends on them."""

    def __init__(self, file_format: Format, versions: Sequence[Lockfile], base: Base, is_sample: bool) -> None:
        self.versions = EarlierFiles(versions, file_format.ecosystem)
        """The file at the same path, in each parent that has it."""
        self.is_added = not any(lock.unreadable or (lock.text and not lock.text.isspace()) for lock in versions)
        """Also true if it was empty, since a file can be moved onto an empty one."""
        self._format = file_format
        self._base = base
        self._is_sample = is_sample

    @property
    def ecosystem(self) -> EarlierFiles:
        """Without its manifests, of which there can be thousands."""
        alike = (each for each in self._format.ecosystem.formats if each.has_references == self._format.has_references)
        return self._base.of_formats(tuple(each for each in alike if not each.is_manifest), self._is_sample)

    @property
    def predecessors(self) -> EarlierFiles:
        """The file's earlier versions. For an added file, the deleted files that it may have been moved from."""
        return self._base.deleted(self._format) if self.is_added else self.versions

    @property
    def compared(self) -> EarlierFiles:
        """The files whose problems and hashes are known: its earlier versions, or for an added file its ecosystem."""
        if not self.is_added:
            return self.versions
        return self._base.of_formats((self._format,), self._is_sample) if self._format.is_manifest else self.ecosystem

    def has_package(self, name: str) -> bool:
        """Whether any earlier lockfile of the ecosystem has a remote package of this name."""
        name = self._format.ecosystem.name_key(name)
        return name in self.versions.names or name in self.ecosystem.names

    def in_use(self) -> Iterator[EarlierFiles]:
        """The files whose sources count as in use, nearest first: the file's own versions nearly always settle it."""
        yield self.versions
        yield self._base.of_formats(tuple(each for each in FORMATS if each != SCRIPT), False)
        yield self._base.of_formats((SCRIPT,), False)

    def of_part(self, ecosystem: Ecosystem) -> "FileBase":
        versions = [lock.part(ecosystem) for lock in self.predecessors.locks]
        return FileBase(ecosystem.manifest_format, versions, self._base, self._is_sample)
