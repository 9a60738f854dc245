"""The project that a command installs into, and what its files have gained since HEAD."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from forge_hooks.agents.work_trees import work_trees_of
from forge_hooks.change import Change, GitSnapshot
from forge_hooks.dependencies.commands.table import PackageManager
from forge_hooks.dependencies.install import manifest_format
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.ranges import parse_range, pinned_version
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.events import local
from forge_hooks.git.repository import Repository
from forge_hooks.util.snapshot import FolderSnapshot, Kind, MemorySnapshot, Snapshot


class Project:
    """Files are read from disk, as the package manager reads them. Outside a repository, all that they have is new."""

    def __init__(self, folder: Path, manager: PackageManager) -> None:
        self._manager = manager
        folder = Path(os.path.realpath(folder))
        location = next(iter(work_trees_of([folder])), None)
        self.repo = Repository.at(location) if location else None
        above = [one for one in (folder, *folder.parents) if not location or one.is_relative_to(location.work_dir)]
        self.folder = next((one for one in above if os.path.isfile(one / manager.manifest)), folder)
        self.root = location.work_dir if location else self.folder
        self._folders = [one for one in (self.folder, *self.folder.parents) if one.is_relative_to(self.root)]
        self.manifest = self._path_of(self.folder / manager.manifest)
        self.ecosystem = manifest_format(self.manifest).ecosystem
        self.committed: Snapshot = GitSnapshot(self.repo, self.repo.head()) if self.repo else MemorySnapshot({})
        self._before = LockfileSet(self.committed)
        self._on_disk = LockfileSet(_FollowingLinks(self.root))

    def files_named(self, names: str) -> list[Path]:
        """Where files of these names would apply to the project, nearest first."""
        return [folder / name for folder in self._folders for name in names.split()]

    def snapshot_of(self, files: list[Path]) -> Snapshot:
        return MemorySnapshot({self._path_of(file): file.read_bytes() for file in files})

    @cached_property
    def change(self) -> Change | None:
        """The uncommitted change to the package manager's files, in the project's workspace."""
        if not self.repo:
            return None
        manager, whole = self._manager, local.worktree(self.repo)
        names = tuple(f"/{name}" for name in f"{manager.manifest} {manager.lockfiles} {manager.settings_files}".split())
        workspace = self.root / posixpath.dirname(self._lockfile) if self._lockfile else self.folder
        above = set(map(self._path_of, self.files_named(manager.settings_files)))
        files = (one for one in whole.files if f"/{one.path}".endswith(names))
        in_reach = (one for one in files if one.path in above or (self.root / one.path).is_relative_to(workspace))
        return replace(whole, files=tuple(in_reach))

    def declared(self) -> list[Artifact]:
        """What the project's own manifest asks a registry for."""
        manifest = self._on_disk.get(self.manifest)
        return manifest.requirements if manifest else []

    def default_sources(self) -> list[Artifact]:
        """The registries that a Gemfile names for all of its gems."""
        manifest = self._on_disk.get(self.manifest)
        return [one for one in (manifest.artifacts if manifest else ()) if one.kind == "index" and not one.name]

    def gained(self) -> Iterator[tuple[str, Artifact]]:
        """What the manifests newly ask for, each with its file. What git's lockfile already settles is left to that."""
        changed = [file.path for file in self.change.files] if self.change else []
        for path in dict.fromkeys([self.manifest, *changed]):
            manifest = self._on_disk.get(path)
            if not (manifest and manifest.format.is_settings):
                continue
            new = self._new_in(manifest, [*manifest.requirements, *_addressed(manifest)])
            if new and path != self.manifest and self.change and self._tracked.is_sample(manifest):
                continue
            for package in new:
                locked = self.as_locked(package)
                is_settled = locked and self._lockfile and self._tracked.snapshot.kind(self._lockfile)
                if not (is_settled or self.has_own_source(package, manifest)):
                    yield path, locked or package

    def read_requirements(self, file: Path) -> tuple[list[Lockfile], list[tuple[str, Artifact]]]:
        """A requirements file with those that it includes, and the entries that they have gained."""
        file = Path(os.path.realpath(file))
        if not file.is_relative_to(self.root):
            return Project(file.parent, self._manager._replace(manifest=file.name)).read_requirements(file)
        locks = self._on_disk.with_includes([self._path_of(file)])
        gained = ((lock, self._new_in(lock, [*lock.requirements, *lock.artifacts])) for lock in locks)
        return locks, [(lock.path, one) for lock, entries in gained for one in entries]

    def as_locked(self, package: Artifact) -> Artifact | None:
        """The package pinned to the lockfile's version, if that is in its range."""
        if package.kind not in ("configured", "index") or not (lock := self._on_disk.get(self._lockfile or "")):
            return None
        purl_type, key = self.ecosystem.purl_type, self.ecosystem.name_key
        contains = parse_range(purl_type, package.constraint) or (lambda version: True)
        for one in lock.artifacts:
            if one.version and key(one.name) == key(package.name) and contains(one.version):
                pins = (operator + one.version for operator in ("", "=", "=="))
                return package._replace(constraint=next((pin for pin in pins if pinned_version(purl_type, pin)), ""))
        return None

    def has_own_source(self, package: Artifact, manifest: Lockfile | None = None) -> bool:
        """Whether the name is that of a workspace's member, or the manifest takes it from a folder or an address."""
        if package.kind not in ("configured", "index"):
            return False
        key = self.ecosystem.name_key
        manifests = [manifest, *filter(None, [self._on_disk.get(self.manifest)])] if manifest else []
        elsewhere = {key(one.name) for file in manifests for one in file.artifacts if one.kind != "index"}
        return key(package.name) in elsewhere or key(package.name) in self._members

    @cached_property
    def _members(self) -> set[str]:
        manifests = self._tracked.find(
            lambda one: one.is_settings and one.ecosystem is self.ecosystem, with_samples=False
        )
        return {self.ecosystem.name_key(manifest.own_name) for manifest in manifests}

    @cached_property
    def _tracked(self) -> LockfileSet:
        return LockfileSet(self.change.after if self.change else MemorySnapshot({}))

    @cached_property
    def _lockfile(self) -> str | None:
        """Its path. It is parsed only if something has been added to a manifest."""
        return next(map(self._path_of, filter(os.path.isfile, self.files_named(self._manager.lockfiles))), None)

    def _new_in(self, lock: Lockfile, entries: list[Artifact]) -> list[Artifact]:
        old = self._before.get(lock.path)
        known = {_identity(one) for one in (*old.requirements, *old.artifacts)} if old else set()
        return [one for one in entries if _identity(one) not in known]

    def _path_of(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()


class _FollowingLinks(FolderSnapshot):
    """A package manager reads what a symlink leads to."""

    def kind(self, path: str) -> Kind | None:
        return "file" if os.path.isfile(self._root / path) else None

    def size(self, path: str) -> int:
        return (self._root / path).stat().st_size

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()


def _addressed(manifest: Lockfile) -> list[Artifact]:
    return [one for one in manifest.artifacts if one.kind in ("git", "archive")]


def _identity(package: Artifact) -> tuple[str, ...]:
    return package.name, package.kind, package.address, package.constraint
