"""The rules on hashes that need a base: a version keeps its hash, a package keeps having one, and none is copied."""

from base64 import b64encode
from collections.abc import Iterator
from functools import cache

from forge_hooks.codes.lockfiles import INTEGRITY_CHANGED, INTEGRITY_MISSING, SOURCE_MISMATCH
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.hash_changes import HashChange, KnownHashes, digests_of
from forge_hooks.dependencies.hashes import MALFORMED
from forge_hooks.dependencies.model import REGISTRY_KINDS, Artifact, Lockfile, LockfileProblem
from forge_hooks.findings import Severity
from forge_hooks.lockfiles.base import EarlierFiles, FileBase
from forge_hooks.lockfiles.messages import LOCK_AGAIN_FIX, exception_end
from forge_hooks.lockfiles.rules import problem_of

_COMPARE_WITH_REGISTRY = "compare the new hash with those that the registry lists"

# What is wrong with one package, and how the report names the others of its kind.
_WORDING: dict[HashChange, tuple[str, str]] = {
    "replaced": ("has another hash than before, for the same version", "with another hash"),
    "lost": ("has lost its hash", "that lost theirs"),
    "weakened": ("has a weaker hash than before, for the same version", "with a weaker hash"),
    "incomparable": (
        "has a hash of another algorithm than before, so the two cannot be compared",
        "with another algorithm",
    ),
    "gained-copy": (
        "has gained a hash: it is either for another copy of this version, or for other content",
        "that gained one",
    ),
    "gained-hash": (
        "has gained a hash: either the release has a new file, or the hash would let other content be installed",
        "that gained one",
    ),
    "gained-file": ("has gained a file, for the same version", "that gained one"),
}


def hash_problems(lock: Lockfile, base: FileBase) -> Iterator[LockfileProblem]:
    earlier = base.compared
    is_same_project = lock.dialect in base.predecessors.dialects
    # Releases do gain wheels, which a lockfile picks up when it is regenerated for some other change.
    is_regenerated = cache(lambda: not earlier.has_same_releases(lock))
    for artifact in lock.artifacts:
        if artifact.hashes is None:
            continue
        known = earlier.hashes.of(artifact)
        if known and artifact.hashes in known.lists:
            continue
        if not (known and known.digests) and (copied := _copied_hash(artifact, base)):
            # An entry that installs another package than it names is reported for that.
            if not any(each.code == SOURCE_MISMATCH and each.at == artifact.at for each in lock.problems):
                yield copied
            continue
        change = earlier.hashes.change_of(artifact, is_same_project=is_same_project)
        if change is None or (change == "gained-file" and is_regenerated()):
            continue
        is_routine = change in ("gained-copy", "gained-file") or (change == "gained-hash" and is_regenerated())
        problem = _changed_hash(artifact, change, is_routine)
        yield _pointing_at_new_hash(lock, artifact, known, problem) if known else problem


def with_dropped_hashes(lock: Lockfile, problems: list[LockfileProblem], base: FileBase) -> list[LockfileProblem]:
    """Where a format may do without hashes, a package that had one must still have one after an upgrade."""
    unhashed = [each for each in lock.artifacts if each.hashes == () and each.if_unhashed != "error"]
    if not unhashed or lock.dialect not in base.predecessors.dialects:
        return problems
    earlier = base.predecessors
    # In a file that has hashes, an entry that needs none is pinned in another way, such as by a signature.
    has_hashes = any(artifact.hashes for artifact in lock.artifacts)
    dropped = {}
    for artifact in unhashed:
        is_exempt = artifact.if_unhashed is None and (has_hashes or artifact.kind not in REGISTRY_KINDS)
        if is_exempt or earlier.hashes.of(artifact) or earlier.name_key(artifact.name) not in earlier.always_hashed:
            continue
        text = "has no hash, though the version that it replaces had one"
        problem = problem_of(artifact, INTEGRITY_MISSING, text, "that lost theirs")
        dropped[problem.identity] = problem
    return [*(problem for problem in problems if problem.identity not in dropped), *dropped.values()]


def _changed_hash(artifact: Artifact, change: HashChange, is_routine: bool) -> LockfileProblem:
    text, cause = _WORDING[change]
    if is_routine:
        return problem_of(artifact, INTEGRITY_CHANGED, text, cause, _COMPARE_WITH_REGISTRY, "warning")
    if change == "gained-hash":
        fix = f"{_COMPARE_WITH_REGISTRY}; if they agree, run"
    elif change == "incomparable":
        fix = f"put the old hash back, or {_COMPARE_WITH_REGISTRY}; if they agree, run"
    else:
        fix = "put the old hash back; if the package really was published again, find out why, then run"
    severity: Severity = artifact.if_hash_replaced if change == "replaced" else "error"
    return problem_of(artifact, INTEGRITY_CHANGED, text, cause, fix, severity)._replace(excusable_until=exception_end())


def _pointing_at_new_hash(
    lock: Lockfile, artifact: Artifact, old: KnownHashes, problem: LockfileProblem
) -> LockfileProblem:
    new = [each for each in artifact.hashes or () if each != MALFORMED and each[:2] not in old.digests]
    # A hash of an algorithm that the base did not use contradicts nothing, so it comes last.
    new.sort(key=lambda each: each.algorithm not in old.strength_by_algorithm)
    # Another package may have the same digest, so the search starts at the artifact.
    start = min(lock.line_of(artifact.at), lock.line_of(problem.at))
    spellings = (text for each in new for text in (each.digest.hex(), b64encode(each.digest).decode()))
    lines = (line for text in spellings for line in lock.lines_by_digest.get(text, ()) if line >= start)
    return problem._replace(at=next(lines, problem.at))


def _copied_hash(artifact: Artifact, base: FileBase) -> LockfileProblem | None:
    """A registry's file holds its package's name, so two packages never have one hash."""
    if not artifact.hashes or artifact.kind not in REGISTRY_KINDS:
        return None
    owner = _other_owner(artifact, base.compared)
    # The base's other lockfiles are read only for a name that is new here, and not for every upgrade.
    if owner is None and base.compared.name_key(artifact.name) not in base.compared.names:
        owner = _other_owner(artifact, base.ecosystem)
    if owner is None:
        return None
    text = f"has the hash of another package, {displayable(owner.name)} {displayable(owner.version)}"
    fix = f"{LOCK_AGAIN_FIX}; if the two really are one file, run"
    problem = problem_of(artifact, INTEGRITY_CHANGED, text, "with another package's hash", fix)
    return problem._replace(excusable_until=exception_end())


def _other_owner(artifact: Artifact, earlier: EarlierFiles) -> Artifact | None:
    for digest in sorted(digests_of(artifact)):
        owners = earlier.owners_by_digest.get(digest)
        if owners and earlier.content_name(artifact) not in owners:
            owner = next(iter(owners.values()))
            if owner.name != artifact.name:
                return owner
    return None
