"""Makes the rows of the dependency diff for one lockfile: how each package changed, and its marks."""

from collections.abc import Callable, Iterator, Sequence

from forge_hooks.dependencies.diff import PackageDiff, installs_the_same, locked_version
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.hash_changes import EarlierHashes
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.sources import (
    comparable_source,
    moved_packages,
    new_sources,
    origins_in,
    source_name,
)
from forge_hooks.dependencies.versions import major_number, sort_keys
from forge_hooks.findings import ChangeKind, DependencyChange, Mark


class PackageNames:
    """The names of the packages in some lockfiles, and of those that have an install script."""

    def __init__(self, locks: Sequence[Lockfile], ecosystem: Ecosystem) -> None:
        self.packages: set[str] = set()
        self.fetched: set[str] = set()
        """Without those that are only local folders."""
        self.with_install_script: set[str] = set()
        for lock in locks:
            key = ecosystem.name_key
            artifacts = [artifact for artifact in lock.artifacts if lock.ecosystem_of(artifact) is ecosystem]
            self.packages.update(map(key, {artifact.name for artifact in artifacts}))
            self.fetched.update(map(key, {artifact.name for artifact in artifacts if artifact.kind != "path"}))
            self.with_install_script.update(map(key, lock.with_install_script))


class LockfileRows:
    """One lockfile, before and after. `known_at_base` reads the base's other lockfiles, so it is called last."""

    def __init__(
        self, old: Lockfile | None, new: Lockfile | None, known_at_base: Callable[[Ecosystem], PackageNames]
    ) -> None:
        lock = new or old
        assert lock, "a changed file exists on one side at least"
        self._path, self._ecosystem = lock.path, lock.format.ecosystem
        self._ecosystem_of = lock.ecosystem_of
        self._old, self._new = old, new
        self._known_at_base = known_at_base
        self._moved = moved_packages(new, origins_in([old])) if old and new else {}
        self._seen_sources: set[str] = set()
        self._unseen_artifacts = iter(old.artifacts if old else ())

    def change_of(self, diff: PackageDiff) -> DependencyChange | None:
        if all(map(_is_the_project, (*diff.old, *diff.new))):
            return None
        ecosystem = self._ecosystem_of((diff.new or diff.old)[0])
        old, new = versions_of(diff.old, ecosystem), versions_of(diff.new, ecosystem)
        stays = bool(diff.old and diff.new)
        sources = new_sources(diff.old, diff.new) if stays else self._unfamiliar_sources(diff.new)
        if not sources and diff.name in self._moved:
            sources = {self._moved[diff.name].place}
        applies: dict[Mark, bool] = {
            "new-package": self._is_new(diff),
            "major": has_new_major(old, new),
            "install-script": self._gains_install_script(diff),
            "source": bool(sources),
            "hash": stays and has_other_hash(diff, ecosystem),
        }
        marks = tuple(mark for mark in applies if applies[mark])
        if not marks and old == new and installs_the_same(installed(diff.old), installed(diff.new)):
            return None
        return DependencyChange(
            path=self._path,
            ecosystem=(diff.new or diff.old)[0].purl_type or ecosystem.purl_type,
            package=displayable(diff.name),
            kind=direction(old, new, ecosystem) if stays else "added" if diff.new else "removed",
            old=tuple(map(displayable, old)),
            new=tuple(map(displayable, new)),
            marks=marks,
            sources=tuple(sorted(map(displayable, sources))),
        )

    def index_changes(self, diff: PackageDiff) -> Iterator[tuple[PackageDiff, DependencyChange | None]]:
        """An address that belongs to no package, such as `--index-url`, gets a row under its own name."""
        for address in sorted({artifact.address for artifact in (*diff.old, *diff.new)}):
            old, new = ([each for each in side if each.address == address] for side in (diff.old, diff.new))
            if installs_the_same(old, new):
                continue
            change = DependencyChange(
                path=self._path,
                ecosystem=self._ecosystem.purl_type,
                package=displayable(address),
                kind="changed" if old and new else "added" if new else "removed",
                marks=("source",),
            )
            is_remote = address and any(artifact.kind != "path" for artifact in (*old, *new))
            yield PackageDiff("", old, new), change if is_remote else None

    def _is_new(self, diff: PackageDiff) -> bool:
        """A name that was only ever a local folder's is new once it is fetched."""
        was_fetched, is_fetched = (any(each.kind != "path" for each in side) for side in (diff.old, diff.new))
        if was_fetched or (diff.old and not is_fetched):
            return False
        ecosystem = self._ecosystem_of(diff.new[0])
        known = self._known_at_base(ecosystem)
        return ecosystem.name_key(diff.name) not in (known.fetched if is_fetched else known.packages)

    def _gains_install_script(self, diff: PackageDiff) -> bool:
        if not (self._new and diff.name in self._new.with_install_script):
            return False
        if self._old and diff.old:
            return diff.name not in self._old.with_install_script
        return self._ecosystem.name_key(diff.name) not in self._known_at_base(self._ecosystem).with_install_script

    def _unfamiliar_sources(self, artifacts: list[Artifact]) -> set[str]:
        """The remote sources of an added package that no package of the file had."""
        if not (self._old and self._old.artifacts):
            return set()
        remote = (
            each for each in artifacts if each.kind not in ("path", "configured", "public") and not each.is_public
        )
        sources = {
            key: source_name(each) for each in remote if (key := comparable_source(each)) not in self._seen_sources
        }
        # Parsing every address is slow, and the first few nearly always settle it.
        while sources and (artifact := next(self._unseen_artifacts, None)):
            self._seen_sources.add(source := comparable_source(artifact))
            sources.pop(source, None)
        return set(sources.values())


def _is_the_project(artifact: Artifact) -> bool:
    return artifact.kind == "path" and artifact.address in ("", ".")


def installed(artifacts: list[Artifact]) -> list[Artifact]:
    """Without the go.mod files that go.sum lists for versions that Go did not select, unless there is nothing else."""
    return [artifact for artifact in artifacts if artifact.file != "go.mod"] or artifacts


def versions_of(artifacts: list[Artifact], ecosystem: Ecosystem) -> list[str]:
    """The locked versions, lowest first if they can be ordered."""
    versions = sorted(set(filter(None, map(locked_version, installed(artifacts)))))
    keys = sort_keys(ecosystem.version_order, versions) if len(versions) > 1 else None
    return sorted(versions, key=keys.__getitem__) if keys else versions


def direction(old: Sequence[str], new: Sequence[str], ecosystem: Ecosystem) -> ChangeKind:
    """For a package that is locked on both sides, perhaps in several versions. Those that stay are left aside."""
    gone, come = set(old) - set(new), set(new) - set(old)
    keys = sort_keys(ecosystem.version_order, {*(gone or old), *come}) if old and come else None
    if keys is None:
        return "changed"
    before, after = ([keys[version] for version in side] for side in (gone or old, come))
    if max(after) > max(before) and not min(after) < min(before):
        return "upgraded"
    # An older copy beside the versions that stay is no downgrade.
    if gone and min(after) < min(before) and not max(after) > max(before):
        return "downgraded"
    return "changed"


def has_new_major(old: Sequence[str], new: Sequence[str]) -> bool:
    before, after = (set(map(major_number, side)) - {None} for side in (old, new))
    return bool(before and after - before)


def has_other_hash(diff: PackageDiff, ecosystem: Ecosystem) -> bool:
    """Whether a version that stays now accepts content that it did not: by another hash or commit, or by none."""
    earlier = EarlierHashes(diff.old, ecosystem)
    if any(map(earlier.change_of, diff.new)):
        return True
    # A repository has a commit in place of a hash. The gate lets that move, since a branch keeps its version.
    old_versions = {artifact.version for artifact in diff.old if artifact.commit or artifact.hashes}
    old_commits = {artifact.commit for artifact in diff.old}
    new_commits = (artifact for artifact in diff.new if artifact.commit and artifact.commit not in old_commits)
    return any(artifact.version and artifact.version in old_versions for artifact in new_commits)
