"""What the commits of a change write. A push publishes all of it, even what a later commit takes out."""

from collections.abc import Sequence
from typing import NamedTuple

from forge_hooks.change import Change
from forge_hooks.git.history import changes_made_by
from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository


class WrittenFile(NamedTuple):
    path: str
    entry: TreeEntry
    commit: str | None
    """None for a file that is not committed yet."""


def files_written(change: Change) -> list[WrittenFile]:
    """Each version of a file that a commit of the change writes, oldest first."""
    repo = change.repo
    if change.head is None or repo.kind(change.head) != "commit":
        return []
    return files_written_by(repo, _new_commits(change, change.head))


def files_written_by(repo: Repository, newest_first: Sequence[str]) -> list[WrittenFile]:
    return [
        WrittenFile(file.path, file.new, commit)
        for commit in reversed(newest_first)
        for file in changes_made_by(repo, commit)
        if file.new
    ]


def _new_commits(change: Change, head: str) -> Sequence[str]:
    """Newest first."""
    if change.push.new_commits is not None:
        return change.push.new_commits
    # A branch can have several merge bases with its destination; skip every commit that the destination has.
    destination = change.policy_commit if change.base != change.target_tip and not change.initial else None
    return change.repo.commits(head, [commit for commit in (change.base, destination) if commit])
