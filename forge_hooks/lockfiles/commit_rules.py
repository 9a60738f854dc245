"""The rule on a newly pinned commit: it is in the repository that the file names, and not only in a fork."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from forge_hooks.codes.registry import COMMIT_NOT_IN_REPOSITORY
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.sources import archived_commit, is_commit
from forge_hooks.findings import Fix
from forge_hooks.lockfiles.base import EarlierFiles, FileBase
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.registry.commits import Question, Remote, Verdict, remote_of
from forge_hooks.registry.model import LockedPackage

_HEX_ID = "[0-9a-fA-F]{40}"
"""Looking for this first saves parsing the address of every download."""
_TEXTS = {
    "on-no-ref": "which is on no branch or tag of its repository: it may be a fork's",
    "left-the-branches": "which is on no branch, though the earlier one is: a tag may have been moved",
}


class NewCommits:
    def __init__(self) -> None:
        self._commits_in = cache(_commits_by_repository)

    def of(self, lock: Lockfile, base: FileBase | None) -> Iterator[tuple[LockedPackage, Question]]:
        """The commits that no file of the base pins. Without a base, all of them."""
        for artifact, remote, commit in _pins([lock]):
            key, earlier = _repository(remote), set[str]()
            if base:
                earlier = self._commits_in(base.versions)[key]
                if commit in earlier or commit in (anywhere := self._commits_in(base.ecosystem)[key]):
                    continue
                earlier = earlier or anywhere
            package = LockedPackage(lock, artifact.name, artifact.version, [artifact])
            yield package, Question(remote, commit, tuple(sorted(earlier)))


def not_in_repository(package: LockedPackage, commit: str, verdict: Verdict) -> LockfileProblem:
    artifact = package.artifacts[0]
    return LockfileProblem(
        COMMIT_NOT_IN_REPOSITORY,
        f"is pinned to commit {commit[:12]}, {_TEXTS[verdict]}",
        artifact.hash_at or artifact.at,
        package.name,
        package.version,
        fix=Fix("pin a commit from one of its branches; or if you have read this one and trust it, run"),
        excusable_until=exception_end(),
    )


def _pins(locks: Iterable[Lockfile]) -> Iterator[tuple[Artifact, Remote, str]]:
    """Without what a registry vouches for, and without submodules, which often follow a pull request."""
    for lock in locks:
        for artifact in () if lock.unreadable or lock.format.ecosystem.is_judged_by_address else lock.artifacts:
            commit = artifact.commit if artifact.kind == "git" else None
            if artifact.kind in ("archive", "download") and re.search(_HEX_ID, artifact.address):
                commit = archived_commit(artifact.address)
            if commit and is_commit(commit) and not artifact.is_public and (remote := remote_of(artifact.address)):
                yield artifact, remote, commit.lower()


def _commits_by_repository(files: EarlierFiles) -> defaultdict[str, set[str]]:
    commits = defaultdict(set)
    for _, remote, commit in _pins(files.locks):
        commits[_repository(remote)].add(commit)
    return commits


def _repository(remote: Remote) -> str:
    return remote.urls[0].lower().removesuffix(".git")
