"""Compares a lockfile with its base, since a change hears only of what it introduces.

Most of the rules follow from this: a published version never changes.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cache

from forge_hooks.codes.lockfiles import (
    INTEGRITY_MISSING,
    SOURCE_CHANGED,
    SOURCE_CREDENTIALS,
    SOURCE_MISMATCH,
    SOURCE_UNPINNED,
)
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.dependencies.hash_changes import pins_of
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.sources import address_or_none, comparable_source, is_commit, moved_packages
from forge_hooks.findings import Fix, Severity
from forge_hooks.lockfiles.base import EarlierFiles, FileBase
from forge_hooks.lockfiles.hash_rules import hash_problems
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.lockfiles.rules import problem_of
from forge_hooks.lockfiles.trust import Trust, is_public
from forge_hooks.util.addresses import credentials_in, hide_path_tokens


def problems_since(
    lock: Lockfile, base: FileBase, trust: Trust, confirmed_origins: Collection[str]
) -> Iterator[LockfileProblem]:
    # A tag's digest changes with every rebuild, and an action's `v4` moves with every release.
    if lock.format.has_references:
        yield from () if base.is_added else _moved_packages(lock, base, trust)
        return
    if lock.format == REQUIREMENTS:
        yield from _lost_commits(lock, base)
    # An added file with no hashes has nothing to compare, so the base's other files need not be read.
    if base.is_added and all(artifact.hashes is None for artifact in lock.artifacts):
        return
    yield from hash_problems(lock, base)
    yield from _new_aliases(lock, base)
    yield from (problem for problem in _moved_packages(lock, base, trust) if problem.name not in confirmed_origins)


def _lost_commits(lock: Lockfile, base: FileBase) -> Iterator[LockfileProblem]:
    """pip-compile's input may ask for a branch or a tag, but not in place of a commit."""
    if not (unpinned := [each for each in lock.artifacts if each.kind == "git" and each.commit is None]):
        return

    def keys(artifact: Artifact) -> set[str]:
        return {artifact.name, artifact.address.lower().removesuffix(".git")} - {""}

    earlier = [each for each in base.predecessors.artifacts() if each.kind == "git"]
    pinned = {key for each in earlier if is_commit(each.commit or "") for key in keys(each)}
    known = {(each.name, each.address) for each in earlier if not is_commit(each.commit or "")}
    for artifact in unpinned:
        if keys(artifact) & pinned and (artifact.name, artifact.address) not in known:
            text = "was pinned to a commit, and no longer is"
            fix = "name a full commit hash, since a branch or a tag can move"
            yield problem_of(artifact, SOURCE_UNPINNED, text, "that lost their commit", fix)


def _new_aliases(lock: Lockfile, base: FileBase) -> Iterator[LockfileProblem]:
    """An alias passes if its parent declares it. That declaration is in the lockfile too, so it could be forged."""
    earlier = base.predecessors
    for alias, at in lock.aliases.items():
        if at and (lock.dialect, alias) not in earlier.aliases and (lock.dialect, *alias.parent) in earlier.published:
            text = f"now asks for {alias.target} under the name {alias.name}, which the same version did not before"
            fix = Fix("lock again with the package manager; if your own settings ask for this, run")
            yield LockfileProblem(
                SOURCE_MISMATCH, text, at, *alias.parent, text, fix=fix, excusable_until=exception_end()
            )


def _moved_packages(lock: Lockfile, base: FileBase, trust: Trust) -> Iterator[LockfileProblem]:
    if not (moved := moved_packages(lock, base.compared.origins)):
        return
    now, before = _by_name(lock.artifacts), _by_name(base.predecessors.artifacts())
    for name, (origin, at, if_moved, _) in moved.items():
        # A warning would be no news if another lockfile of the base has made the same move.
        if if_moved == "warning" and origin in base.ecosystem.origins.get(name, ()):
            continue
        new, artifacts = hide_path_tokens(origin), now[name]
        version = artifacts[0].version if artifacts else ""
        # Another project may simply lock a release from before the package moved.
        severity: Severity = "warning"
        if own := base.predecessors.origins.get(name):
            text = f"has moved from {hide_path_tokens(min(own))} to {new}"
            same_release = [each for each in before[name] if each.version == version]
            severity = "warning" if _is_renamed(same_release, artifacts, trust) else if_moved
        else:
            text = f"comes from {new} here, but from {hide_path_tokens(min(base.compared.origins[name]))} elsewhere"
        fix, cause = Fix("if the move is intended, run"), f"that moved to {displayable(new)}"
        problem = LockfileProblem(SOURCE_CHANGED, text, at, name, version, origin, severity, fix, cause)
        yield problem._replace(excusable_until=exception_end())


def _by_name(artifacts: Iterable[Artifact]) -> defaultdict[str, list[Artifact]]:
    by_name = defaultdict(list)
    for artifact in artifacts:
        by_name[artifact.name].append(artifact)
    return by_name


def _is_renamed(old: list[Artifact], new: list[Artifact], trust: Trust) -> bool:
    """The code is the same. A copy that leaves an owner whom the policy lists would hand over its later versions."""

    def is_listed(artifacts: list[Artifact]) -> bool:
        return any(trust.lists(address) for each in artifacts if (address := address_or_none(each.address)))

    pins = pins_of(new)
    return bool(pins) and pins <= pins_of(old) and (is_listed(new) or not is_listed(old))


class KnownProblems:
    def __init__(self, problems_in: Callable[[Lockfile], list[LockfileProblem]]) -> None:
        self._problems_in = problems_in
        self._keys_in = cache(self._find_keys)

    def leave_out(self, lock: Lockfile, problems: list[LockfileProblem], base: FileBase) -> list[LockfileProblem]:
        return [problem for problem in problems if not self._is_known(lock, problem, base.compared)]

    def _is_known(self, lock: Lockfile, problem: LockfileProblem, earlier: EarlierFiles) -> bool:
        credentials = credentials_in(problem.address) if problem.code == SOURCE_CREDENTIALS else set()
        if credentials and credentials <= earlier.credentials:
            return True
        return not self._keys_in(earlier).isdisjoint(_keys(lock, problem, earlier))

    def _find_keys(self, earlier: EarlierFiles) -> set[Hashable]:
        return {key for old in earlier.locks for each in self._problems_in(old) for key in _keys(old, each, earlier)}


def _keys(lock: Lockfile, problem: LockfileProblem, earlier: EarlierFiles) -> Iterator[Hashable]:
    """Two problems are the same if they share a key."""
    yield problem.identity
    if problem.artifact and _outlasts_upgrades(lock, problem, earlier):
        yield (problem.code, problem.severity), earlier.name_key(problem.name), comparable_source(problem.artifact)


def _outlasts_upgrades(lock: Lockfile, problem: LockfileProblem, earlier: EarlierFiles) -> bool:
    """A warning or a missing pin is no worse for another version from the same source."""
    if lock.format.ecosystem.is_judged_by_address and problem.code != SOURCE_CREDENTIALS:
        return True
    if problem.code == INTEGRITY_MISSING and problem.severity == "error" and problem.artifact:
        # The public registries serve a hash for everything.
        address = address_or_none(problem.artifact.address)
        is_private = address is not None and not is_public(problem.artifact, address, lock.format.ecosystem)
        return is_private and bool(problem.name) and problem.name not in earlier.ever_hashed
    return problem.code == SOURCE_UNPINNED or (problem.severity == "warning" and problem.code != SOURCE_CREDENTIALS)
