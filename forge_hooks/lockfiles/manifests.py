"""Keeps a manifest from repeating a problem that its lockfile has."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Mapping

from forge_hooks.codes.lockfiles import SOURCE_NOT_ALLOWED
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.sources import comparable_source, folders_above

ProblemsByFile = Mapping[Lockfile, list[LockfileProblem]]


def without_repeats(problems: ProblemsByFile) -> ProblemsByFile:
    """Drop a manifest's problem if a lockfile in its folder or above has it too. That one's fix names the manifest."""
    remaining = {lock: dict(enumerate(of_file)) for lock, of_file in problems.items()}
    placed = [(lock, index, problem) for lock in problems for index, problem in enumerate(problems[lock])]
    in_manifests = [(lock, index, problem) for lock, index, problem in placed if _is_from_manifest(lock, problem)]
    locked = defaultdict(list)
    for lock, index, problem in placed if in_manifests else ():
        # A problem of an index or repository that belongs to no package is the same as that of any package from it.
        for name in () if lock.format.is_settings else {problem.name, ""}:
            locked[posixpath.dirname(lock.path), name, _subject(lock, problem)].append((lock, index, problem))
    for manifest, own_index, own in in_manifests:
        for folder in folders_above(manifest.path):
            for lock, index, same in locked.get((folder, own.name, _subject(manifest, own)), ()):
                if same.severity == "error" or own.severity == "warning":
                    remaining[lock][index] = _with_fix_in(manifest, same)
                    remaining[manifest].pop(own_index, None)
    return {lock: list(of_file.values()) for lock, of_file in remaining.items()}


def _is_from_manifest(lock: Lockfile, problem: LockfileProblem) -> bool:
    """uv's sources count, although they are settings."""
    artifact = problem.artifact
    return artifact is not None and lock.format.is_settings and (artifact.in_manifest or artifact.kind != "index")


def _subject(lock: Lockfile, problem: LockfileProblem) -> Hashable:
    return lock.format.ecosystem.purl_type, problem.code, problem.artifact and comparable_source(problem.artifact)


def _with_fix_in(manifest: Lockfile, problem: LockfileProblem) -> LockfileProblem:
    """Locking again would not help while the manifest asks for that source."""
    if problem.code != SOURCE_NOT_ALLOWED or not problem.fix.exception:
        return problem
    return problem._replace(
        fix=problem.fix._replace(advice=f"change it in {displayable(manifest.path)} and lock again")
    )
