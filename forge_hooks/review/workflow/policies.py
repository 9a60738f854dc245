"""Finds the policy that lists the reviewers, for the `review` commands."""

from collections.abc import Iterator
from contextlib import suppress

from forge_hooks.change import Change
from forge_hooks.errors import PolicyError
from forge_hooks.git.branches import (
    branch_tip,
    default_branch,
    tracked_default_tip,
)
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy, policy_after, worktree_policy
from forge_hooks.policy.model import Policy


def current_policy(repo: Repository) -> Policy:
    """The policy for commands that are not about one change, such as `review log`."""
    return first_with_reviewers(repo, [branch_tip(repo, default_branch(repo)), repo.head()])


def remote_policy(repo: Repository, remote: str) -> Policy:
    """The policy on the remote's default branch, as last fetched. A job must not trust what is checked out."""
    return last_valid_policy(repo, tracked_default_tip(repo, remote)).policy


def unlanded_policies(change: Change) -> Iterator[Policy]:
    """The valid policies that have not landed yet: the one in the change, and the one in the work tree."""
    with suppress(PolicyError):
        yield policy_after(change)
    if change.repo.work_dir:
        with suppress(PolicyError):
            yield worktree_policy(change.repo)


def first_with_reviewers(repo: Repository, commits: list[str | None]) -> Policy:
    """The policy of the first of these commits that lists reviewers, or else the work tree's.

    The fallbacks are for the time before the policy that turns review on has landed.
    """
    for commit in commits:
        if (policy := last_valid_policy(repo, commit).policy).reviewers:
            return policy
    return worktree_policy(repo) if repo.work_dir else Policy()
