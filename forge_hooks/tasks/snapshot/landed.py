"""Finds the work that a rebase, pull or merge has brought from the target since a snapshot."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import default_branch, default_remote
from forge_hooks.git.history import is_known_ancestor
from forge_hooks.git.repository import Repository
from forge_hooks.git.targets import Targets, upstream_branch
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.tasks.snapshot.state import TreeState


class Arrival(NamedTuple):
    """A stretch of the target's history that the snapshot did not have."""

    start: str
    end: str
    commits: set[str]
    """Those that others made."""
    own_commits: list[str]
    """Those that were made in this work tree since the snapshot, newest first. Pushing them does not excuse them."""
    is_merged: bool
    """False if neither HEAD nor a merge in progress has it. A squashed merge may still have brought its files."""


def arrivals(repo: Repository, before: TreeState, now: TreeState, branch: str | None) -> Iterator[Arrival]:
    """`branch` was checked out when the snapshot was taken."""
    if now.head is None or (before.head and repo.kind(before.head) is None):
        return
    if (now.head, now.merging, now.staged) == (before.head, before.merging, before.staged):
        return
    had = [commit for commit in (before.head, *before.merging) if commit and repo.kind(commit)]
    tips = _target_tips(repo, before, branch)
    made_before = [tip for tip in before.branches.values() if repo.kind(tip)]
    merged = [(_shared(repo, tip, [head]), True) for tip in tips for head in (now.head, *now.merging)]
    for end, is_merged in (*merged, *((tip, False) for tip in tips)):
        start = end and _shared(repo, end, had)
        if start and end and start != end:
            commits = repo.commits(end, had)
            made_here = (now.made_here - before.made_here).intersection(commits)
            own = [commit for commit in repo.commits(end, [*had, *made_before]) if commit in made_here]
            yield Arrival(start, end, set(commits).difference(own), own, is_merged)
            had.append(end)


def _target_tips(repo: Repository, before: TreeState, branch: str | None) -> list[str]:
    """The default branch, the protected branch that the work forks from, and what the branch pulls from."""
    names = [upstream_branch(repo, branch)]
    with suppress(CannotCheckError):
        default = default_branch(repo)
        policy = last_valid_policy(repo, before.head).policy
        names = [default, Targets(repo, default, policy.is_protected).infer(before.head, names[0]), *names]
    remotes = dict.fromkeys(filter(None, (default_remote(repo, branch), *repo.remotes())))
    refs: list[str] = []
    for name in dict.fromkeys(filter(None, names)):
        refs += (f"refs/remotes/{remote}/{name}" for remote in remotes)
        # Whatever the task merges into its own branch is on that branch, and has not landed by that.
        if not name == branch == repo.current_branch():
            refs.append(f"refs/heads/{name}")
    return list(dict.fromkeys(filter(None, map(repo.ref, refs))))


def _shared(repo: Repository, tip: str, others: list[str]) -> str | None:
    """The newest commit of `tip`'s history that one of the others has too."""
    newest: str | None = None
    for other in others:
        with suppress(CannotCheckError):  # A shallow clone may not be able to tell.
            base = repo.merge_base(tip, other)
            if base and (newest is None or is_known_ancestor(repo, base, newest)):
                newest = base
    return newest
