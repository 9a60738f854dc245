"""Works out which files of a change to check, and which earlier files each is compared with."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.links import may_affect_linked_settings
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.scripts import format_in
from forge_hooks.findings import DependencyDiff
from forge_hooks.lockfiles.base import Base, FileBase
from forge_hooks.lockfiles.package_sources import registry_settings
from forge_hooks.lockfiles.registry_packages import NewPackages, with_parts


class Comparison:
    """The lockfiles after a change, beside those of its base and of any other parent that it merges."""

    def __init__(
        self, parents: Sequence[LockfileSet], after: LockfileSet, changed: Sequence[str], candidates: Sequence[str]
    ) -> None:
        self.parents = parents
        self.after = after
        self.changed = frozenset(changed)
        checked = [path for path in candidates if self._is_checked(after, path)]
        if any(after.snapshot.kind(path) == "symlink" for path in candidates):
            # A link to a folder can make pip read files that have not changed.
            checked += sorted(after.included.keys() - parents[0].included.keys())
        self.paths = dict.fromkeys([*checked, *after.linked_settings(filter(may_affect_linked_settings, candidates))])
        """The changed files that are checked, deleted ones too."""
        self._locks = after.with_includes(self.paths)
        self.pairs = list(self._pairs())
        """Each file that is new, altered or newly installed from, with what it is compared with."""

    def adds_packages(self) -> bool:
        """Whether a registry could be asked about the change."""
        new_packages = NewPackages(self.after)
        lockfiles_first = sorted(with_parts(self.pairs), key=lambda pair: pair[0].format.is_settings)
        return any(new_packages.of(lock, base) for lock, base in lockfiles_first if lock.format.ecosystem.registry)

    def dependency_diff(self) -> DependencyDiff:
        from forge_hooks.dependencies.changes import ChangedLockfiles

        return ChangedLockfiles(self.parents[0], self.after, sorted(self.changed)).diff()

    @cached_property
    def with_other_registries(self) -> set[Ecosystem]:
        """The ecosystems in which a file that names registries now names others."""
        ecosystems = set()
        for path in self.paths:
            old, new = self.parents[0].get(path), self.after.get(path)
            lock = new or old
            if lock and not (new and new.unreadable) and _named_registries(old) != _named_registries(new):
                ecosystems.add(lock.format.ecosystem)
        return ecosystems

    @cached_property
    def with_reconfigured(self) -> list[Lockfile]:
        """The changed files, and those that may take their registry from a setting that has changed."""
        formats = {
            file_format
            for ecosystem in self.with_other_registries
            if any(each.settings_files for each in ecosystem.formats)
            for file_format in ecosystem.formats
            if file_format.settings_files or file_format.is_settings
        }
        reconfigured = self.after.find(formats.__contains__) if formats else []
        return list(dict.fromkeys([*(lock for lock, _ in self.pairs), *reconfigured]))

    def _pairs(self) -> Iterator[tuple[Lockfile, FileBase]]:
        base = Base(self.parents, lambda path: path in self.changed and self.after.snapshot.kind(path) is None)
        for lock in dict.fromkeys([*self._locks, *self._installed_samples()]):
            versions = {parent: old for parent in self.parents if (old := self._version(parent, lock.path))}
            if self.parents[0] in versions and lock.path not in self.paths and lock.path not in self.changed:
                continue
            if not any(self._is_same(lock, old, parent) for parent, old in versions.items()):
                yield lock, FileBase(lock.format, list(versions.values()), base, self.after.is_sample(lock))

    def _installed_samples(self) -> Iterator[Lockfile]:
        """The files in folders of samples that are installed from, if the change names other local folders."""
        for lock in self._locks:
            if (folders := _local_folders(lock)) and not folders <= _local_folders(self.parents[0].get(lock.path)):
                yield from self.after.with_includes(sorted(self.after.installed_samples(lock.format.ecosystem)))

    def _is_checked(self, files: LockfileSet, path: str) -> bool:
        """A file of no known format is checked only while it is included."""
        if format_in(files.snapshot, path):
            return True
        return files.snapshot.kind(path) is not None and path in files.included

    def _version(self, parent: LockfileSet, path: str) -> Lockfile | None:
        """None if the parent did not check the file, or only as a sample. All its problems are then new."""
        old = parent.get(path) if self._is_checked(parent, path) else None
        return None if old and parent.is_sample(old) and not self.after.is_sample(old) else old

    def _is_same(self, lock: Lockfile, old: Lockfile, parent: LockfileSet) -> bool:
        """As after a change of mode, or a merge that takes one parent's file whole."""
        if old.text != lock.text or old.included_texts != lock.included_texts or not lock.text:
            return False
        return not lock.unsupported or parent.snapshot.read(lock.path) == self.after.snapshot.read(lock.path)


def _local_folders(lock: Lockfile | None) -> set[str]:
    return {*lock.members, *(each.address for each in lock.artifacts if each.kind == "path")} if lock else set()


def _named_registries(lock: Lockfile | None) -> set[object]:
    """A requirements file also takes its index from the files that it includes."""
    if lock is None:
        return set()
    return {*lock.includes, *((index.name, index.address, index.index_role) for index in registry_settings(lock))}
