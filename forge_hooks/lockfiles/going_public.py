"""Refuses a package that leaves a private source for a public one, where anyone may have published under its name."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from forge_hooks.codes.lockfiles import SOURCE_CHANGED
from forge_hooks.dependencies.diff import installs_the_same
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import REQUIREMENTS, Ecosystem, format_of
from forge_hooks.dependencies.hash_changes import pins_of
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import address_or_none
from forge_hooks.findings import Fix
from forge_hooks.lockfiles.comparison import Comparison
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.lockfiles.package_sources import PackageSources, Sources, includers_among
from forge_hooks.lockfiles.trust import Trust

_FilesByPackage = dict[str, list[PackageSources]]
"""The lockfiles that have a package, by its `name_key`."""


def with_moves(
    problems: dict[Lockfile, list[LockfileProblem]], files: Comparison, trust: Trust
) -> dict[Lockfile, list[LockfileProblem]]:
    """Adds the moves in these files, and in others whose registry settings have changed."""
    finder = _GoingPublic(files, trust)
    problems = dict(problems)
    for lock in files.with_reconfigured:
        moves = [] if lock.unreadable else list(finder.problems_of(lock))
        moved = {(SOURCE_CHANGED, move.name) for move in moves}
        problems[lock] = [*(each for each in problems.get(lock, ()) if (each.code, each.name) not in moved), *moves]
    return problems


class _GoingPublic:
    """Compares where the packages of one change come from, before and after."""

    def __init__(self, files: Comparison, trust: Trust) -> None:
        self._files = files
        self._trust = trust
        self._deleted = cache(self._find_deleted)
        self._sources = cache(self._find_sources)
        self._includers = cache(lambda lockfiles: includers_among(files.paths, lockfiles))
        self._file_hosts = cache(self._find_file_hosts)

    def problems_of(self, lock: Lockfile) -> Iterator[LockfileProblem]:
        ecosystem = lock.format.ecosystem
        versions = [self._sources(old, parent) for parent in self._files.parents if (old := parent.get(lock.path))]
        earlier = _by_package(versions) if versions else self._deleted(ecosystem)
        if not earlier or (lock.format.is_settings and (not versions or self._files.after.is_sample(lock))):
            return
        new = self._sources(lock, self._files.after)
        keeps_settings = bool(versions) and ecosystem not in self._files.with_other_registries
        for name, releases in new.releases.items():
            files = earlier.get(name)
            if not files:
                continue
            for release in releases.values():
                if keeps_settings and any(installs_the_same(before, release) for _, before in _releases(files, name)):
                    continue
                problem = self._problem(name, release, new, files)
                if problem and not (lock.format.is_settings and self._is_locked(name, lock)):
                    yield problem

    def _is_locked(self, name: str, manifest: Lockfile) -> bool:
        """Whether a lockfile beside or above the manifest has the package, and so decides what is installed."""
        after = self._files.after
        locks = (lock for lock in after.at_or_above(manifest) if not (lock.format.is_settings or lock.unreadable))
        return any(name in self._sources(lock, after).releases for lock in locks)

    def _problem(
        self, name: str, release: list[Artifact], new: PackageSources, files: list[PackageSources]
    ) -> LockfileProblem | None:
        now = _sources_of(release, new, lambda: self._file_hosts(files[0], new))
        if not now.public:
            return None
        # Thousands of moved lockfiles can have the package, and the first nearly always settles it.
        before = []
        for old, old_release in _releases(files, name):
            sources = _sources_of(old_release, old, partial(self._public_before, old, new, release))
            if sources.public and not sources.private:
                return None
            before.append(sources)
        private = sorted(source for sources in before for source in sources.private)
        if not private:
            return None
        old_releases = _releases(files, name)
        first, ecosystem = release[0], new.lock.format.ecosystem
        version = ecosystem.normalize_version(first.version)
        same_version = [
            (old, each) for old, each in old_releases if ecosystem.normalize_version(each[0].version) == version
        ]
        # With an extra index, nothing shows which packages were its own. Those that change as it goes are suspect.
        if any(sources.public for sources in before) and (now.private or same_version):
            return None
        breaks_pin = now.is_from_settings and self._trust.pin_for(first.name, ecosystem) is not None
        if not breaks_pin and any(_stays(each, old.lock, release, new.lock) for old, each in same_version):
            return None
        return _left(first, private[0], now)

    def _find_file_hosts(self, old: PackageSources, new: PackageSources) -> set[str]:
        """The hosts that may be the public registry's file host, whose name forge-hooks does not know."""
        hosts = old.possible_file_hosts or new.possible_file_hosts
        return (hosts & self._trust.mirror_hosts) or hosts

    def _public_before(self, old: PackageSources, new: PackageSources, release: list[Artifact]) -> set[str]:
        """Where the file host could be any of several, one that the package leaves may have been private."""
        hosts = self._file_hosts(old, new)
        if len(hosts) == 1:
            return hosts
        return hosts & {address.host for each in release if (address := address_or_none(each.address))}

    def _find_sources(self, lock: Lockfile, lockfiles: LockfileSet) -> PackageSources:
        includers = self._includers(lockfiles).get(lock.path, ()) if lock.format == REQUIREMENTS else ()
        return PackageSources(lock, lockfiles, includers)

    def _find_deleted(self, ecosystem: Ecosystem) -> _FilesByPackage:
        """An added lockfile may be one of these: moved, or written again by another package manager."""
        formats = [each for each in ecosystem.formats if not each.is_settings]
        files = self._files
        paths = [path for path in files.paths if format_of(path) in formats and not files.after.get(path)]
        return _by_package(
            [self._sources(old, parent) for parent in files.parents for path in paths if (old := parent.get(path))]
        )


def _sources_of(release: list[Artifact], file: PackageSources, file_hosts: Callable[[], set[str]]) -> Sources:
    """Finding the file host parses every address, so that is done only when the answer depends on it."""
    sources = file.of(release)
    if sources.private and file.lock.format.has_file_host and release[0].kind == "download":
        return file.of(release, file_hosts())
    return sources


def _by_package(files: Sequence[PackageSources]) -> _FilesByPackage:
    earlier = defaultdict(list)
    for file in files:
        for name in () if file.lock.unreadable else file.releases:
            earlier[name].append(file)
    return earlier


def _releases(files: list[PackageSources], name: str) -> Iterator[tuple[PackageSources, list[Artifact]]]:
    return ((file, release) for file in files for release in file.releases[name].values())


def _stays(old: list[Artifact], old_lock: Lockfile, new: list[Artifact], new_lock: Lockfile) -> bool:
    """Whether one version still accepts only the content that it did."""
    before, after = pins_of(old), pins_of(new)
    old_algorithms = {algorithm for algorithm, _ in before}
    if comparable := {pin for pin in after if pin[0] in old_algorithms}:
        return comparable <= before
    # Another package manager may hash something else, so there the version has to do.
    is_switch = (old_lock.format, old_lock.dialect) != (new_lock.format, new_lock.dialect)
    return is_switch and bool(after)


def _left(artifact: Artifact, private: str, now: Sources) -> LockfileProblem:
    private = displayable(private)
    if now.is_from_settings:
        text = f"came from {private}, but the settings now let it come from the public registry"
        advice = "put the registry's setting back, and lock again"
    else:
        text = f"came from {private}, and now comes from a public source"
        advice = f"take it from {private}" if artifact.in_manifest else f"lock it again against {private}"
    fix = Fix(f"{advice}; if the public package is the same project's, run")
    problem = LockfileProblem(SOURCE_CHANGED, text, artifact.at, *artifact[:2], private, fix=fix)
    return problem._replace(cause=f"that left {private}", excusable_until=exception_end())
