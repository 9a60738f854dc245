"""The policy as it was when a commit landed."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.history import commit_details, first_parent_commits, first_parent_fork_point, is_known_ancestor
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import policy_entries
from forge_hooks.policy.model import ExceptEntry, Policy


def with_exceptions_as_of(policy: Policy, time: int) -> Policy:
    """The policy with the exceptions that had not expired by then, now without an end."""
    day = date(1970, 1, 1).toordinal() + time // 86400

    def valid(entries: tuple[ExceptEntry, ...]) -> tuple[ExceptEntry, ...]:
        return tuple(each._replace(until=None) for each in entries if not each.until or day <= each.until.toordinal())

    if shared := policy.shared:
        shared = shared._replace(lockfiles=shared.lockfiles._replace(exceptions=valid(shared.lockfiles.exceptions)))
    return policy._replace(
        shared=shared,
        lockfiles=policy.lockfiles._replace(exceptions=valid(policy.lockfiles.exceptions)),
        scope=policy.scope._replace(exceptions=valid(policy.scope.exceptions)),
    )


class _Version(NamedTuple):
    commit: str
    time: int


class PolicyHistory:
    """The policy's versions on the default branch since another branch forked from it.

    They apply to that branch too, and only commit times relate the two histories.
    None from before the fork is used, so a backdated commit cannot choose an older policy than its branch began with.
    """

    def __init__(self, repo: Repository, default_tip: str, branch_tip: str) -> None:
        self._repo = repo
        self.fork = first_parent_fork_point(repo, default_tip, [branch_tip])
        self._versions = list(self._oldest_first(default_tip))

    def commit_for(self, base: str | None, head: str) -> str | None:
        """A commit with the policy that most likely applied to the landed change from `base` to `head`."""
        if self.fork and is_known_ancestor(self._repo, self.fork, head):
            return base
        return self._commit_at(commit_details(self._repo, head).committer.time)

    def commits_during(self, start: int, end: float) -> list[str]:
        """A commit for each policy that was in force at some moment of the period, that of its start first."""
        later = (each.commit for each in self._versions if start <= each.time <= end)
        return list(dict.fromkeys([self._commit_at(start), self._commit_at(start - 1), *later]))

    def _commit_at(self, time: int) -> str:
        return next((each for each in reversed(self._versions) if each.time <= time), self._versions[0]).commit

    def _oldest_first(self, tip: str) -> Iterator[_Version]:
        repo, commits = self._repo, []
        with suppress(CannotCheckError):  # A shallow clone has only the newer ones.
            for commit in first_parent_commits(repo, tip):
                commits.append(commit)
                if commit.id == self.fork:
                    break
        previous: object = ()
        for commit in reversed(commits):
            if (entry := policy_entries(repo, commit.tree)) != previous:
                yield _Version(commit.id, commit_details(repo, commit.id).committer.time)
            previous = entry
