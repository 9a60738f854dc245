"""The rules on how references are pinned: one that has a commit or digest keeps it, and a new one names a version.

References have no identity beside their name, and steps move between files. So they are counted, over the whole change.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING, SOURCE_UNPINNED
from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.scripts import format_in
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.lockfiles.rules import problem_of

if TYPE_CHECKING:
    from forge_hooks.lockfiles.comparison import Comparison

_Package = tuple[str, str]
"""An ecosystem, and a `name_key` in it."""


def missing_pins(lock: Lockfile, require_hashes: Collection[str]) -> Iterator[LockfileProblem]:
    """For an audit."""
    for artifact in _unpinned(lock):
        if lock.ecosystem_of(artifact).purl_type in require_hashes:
            yield _required(artifact)
        elif artifact.pinning == "moving":
            yield _moving(artifact)


def lost_and_missing_pins(
    files: "Comparison", require_hashes: Collection[str]
) -> dict[Lockfile, list[LockfileProblem]]:
    """What a merge takes from one of its parents is not new."""
    paths = _paths_to_count(files)
    after = _Counts(files.after, paths)
    parents = [_Counts(parent, paths) for parent in files.parents]
    moving_in = cache(lambda ecosystem: _moving_references(files.parents, ecosystem))
    problems: dict[Lockfile, list[LockfileProblem]] = {}
    for lock in filter(None, map(files.after.get, paths)):
        for artifact in _unpinned(lock):
            ecosystem, package, version = lock.ecosystem_of(artifact), _package(lock, artifact), artifact.version
            if not all(after.has_more(before, package, version, lock.path) for before in parents):
                continue
            if all(after.has_lost_pin(before, package) for before in parents):
                problem = _lost(artifact)
            elif not after.is_new(parents, package, version):
                continue
            elif ecosystem.purl_type in require_hashes:
                problem = _required(artifact)
            elif artifact.pinning == "moving" and (package, version) not in moving_in(ecosystem):
                problem = _moving(artifact)
            else:
                continue
            problems.setdefault(lock, []).append(problem)
    return problems


class _Counts:
    """How often some files of one snapshot refer to each package. A sample vouches for no other file."""

    def __init__(self, files: LockfileSet, paths: Iterable[str]) -> None:
        self._pinned: Counter[_Package] = Counter()
        self._unpinned: Counter[_Package] = Counter()
        self._by_version: Counter[tuple[_Package, str]] = Counter()
        self._by_file: Counter[tuple[_Package, str, str]] = Counter()
        for lock in filter(None, map(files.get, paths)):
            unpinned = [(_package(lock, each), each.version) for each in _unpinned(lock)]
            self._by_file.update((package, version, lock.path) for package, version in unpinned)
            if not files.is_sample(lock):
                self._pinned.update(_package(lock, each) for each in lock.artifacts if each.pinning == "pinned")
                self._unpinned.update(package for package, _ in unpinned)
                self._by_version.update(unpinned)

    def has_more(self, before: "_Counts", package: _Package, version: str, path: str) -> bool:
        return self._by_file[package, version, path] > before._by_file[package, version, path]

    def is_new(self, parents: Iterable["_Counts"], package: _Package, version: str) -> bool:
        """False if it only moved between files."""
        return all(self._by_version[package, version] > before._by_version[package, version] for before in parents)

    def has_lost_pin(self, before: "_Counts", package: _Package) -> bool:
        return self._pinned[package] < before._pinned[package] and self._unpinned[package] > before._unpinned[package]


def _paths_to_count(files: "Comparison") -> list[str]:
    """The changed files with references, and those that one of them pinned or pins."""
    paths = [
        path
        for path in files.paths
        if (file_format := format_in(files.after.snapshot, path)) and file_format.has_references
    ]
    locks = (side.get(path) for side in (*files.parents, files.after) for path in paths)
    return list(dict.fromkeys([*paths, *(path for lock in locks if lock for path in lock.pinned_files)]))


def _moving_references(parents: Iterable[LockfileSet], ecosystem: Ecosystem) -> set[tuple[_Package, str]]:
    """One more use of a branch that the repository already follows is no news."""
    locks = (
        lock
        for parent in parents
        for lock in parent.find(lambda each: each.has_references and ecosystem.is_in(each), with_samples=False)
    )
    return {
        (_package(lock, each), each.version) for lock in locks for each in lock.artifacts if each.pinning == "moving"
    }


def _unpinned(lock: Lockfile) -> list[Artifact]:
    return [artifact for artifact in lock.artifacts if artifact.pinning in ("version", "moving")]


def _package(lock: Lockfile, artifact: Artifact) -> _Package:
    ecosystem = lock.ecosystem_of(artifact)
    return ecosystem.purl_type, ecosystem.name_key(artifact.name)


def _pin_of(artifact: Artifact) -> tuple[str, str]:
    """What pins this kind of reference, and how to find that."""
    if artifact.kind == "image":
        return "digest", "append @sha256:DIGEST, which `docker buildx imagetools inspect IMAGE` shows"
    if artifact.kind == "archive":
        return "hash", "give its `integrity`, or name a full commit id in its address"
    return "commit", "name the full commit id, which `git ls-remote URL` shows, and put the version in a comment"


def _lost(artifact: Artifact) -> LockfileProblem:
    pin, how = _pin_of(artifact)
    text = f"was pinned to a {pin}, and no longer is"
    problem = problem_of(
        artifact, INTEGRITY_MISSING, text, f"that lost their {pin}", f"{how}; to leave it unpinned, run"
    )
    return problem._replace(excusable_until=exception_end())


def _required(artifact: Artifact) -> LockfileProblem:
    pin, how = _pin_of(artifact)
    text = f"is not pinned to a {pin}, which the policy's require_hashes asks for"
    return problem_of(artifact, INTEGRITY_MISSING, text, f"with no {pin}", how)


def _moving(artifact: Artifact) -> LockfileProblem:
    text = "names no version, so what it fetches can change at any time"
    return problem_of(artifact, SOURCE_UNPINNED, text, "like it", "name a released version", "warning")
