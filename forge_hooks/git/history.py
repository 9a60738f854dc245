"""Walks commit history: who wrote each commit, what it changed, and the versions that a file has had."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.objects import Commit, FileChange, TreeEntry, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import diff, entry_at

_RECENT_COMMITS = 100


def first_parent_commits(repo: Repository, tip: str | None) -> Iterator[Commit]:
    """The first-parent history from `tip` back to the root. Reaching a shallow clone's boundary is an error."""
    while tip is not None:
        commit = repo.commit(tip)
        yield commit
        tip = commit.first_parent


def first_parents_since(repo: Repository, tip: str, commit: str) -> list[Commit]:
    """The commits of `tip`'s first-parent history that `commit` does not contain, oldest first."""
    newer = set(repo.commits(tip, [commit]))
    return [*takewhile(lambda each: each.id in newer, first_parent_commits(repo, tip))][::-1]


def is_known_ancestor(repo: Repository, tip: str, commit: str) -> bool:
    """Whether `commit` is in `tip`'s history. False where that cannot be read, as in a shallow clone."""
    with suppress(CannotCheckError):
        return repo.merge_base(tip, commit) == commit
    return False


def shallow_ends(repo: Repository, tip: str) -> frozenset[str]:
    """The commits at which a shallow clone's history of `tip` is cut off."""
    reached = set(repo.commits(tip))
    return frozenset(commit for commit in reached if not reached.issuperset(repo.commit(commit).parents))


def first_parent_fork_point(repo: Repository, tip: str, others: Iterable[str]) -> str | None:
    """The newest commit in `tip`'s first-parent history that is also in that of one of `others`."""
    newest: str | None = None
    for other in others:
        common = _common_first_parent(repo, tip, other)
        if common and (newest is None or repo.merge_base(newest, common) == newest):
            newest = common
    return newest


def _common_first_parent(repo: Repository, one: str, other: str) -> str | None:
    # Walk both histories in turn, so that the cost depends on their distance, not on the age of the repository.
    seen: set[str] = set()
    pending, is_shallow = [one, other], repo.is_shallow
    while pending:
        commit = pending.pop(0)
        if commit in seen:
            return commit
        seen.add(commit)
        if is_shallow and pending and repo.kind(commit) is None:
            continue
        pending += repo.commit(commit).parents[:1]
    return None


def changes_made_by(repo: Repository, commit_id: str) -> list[FileChange]:
    """The files that a commit changed. For a merge, only those that differ from every parent."""
    commit = repo.commit(commit_id)
    first, *merged = commit.parents or (None,)
    return [
        change
        for change in diff(repo, first, commit.tree)
        if all(entry_at(repo, parent, change.path) != change.new for parent in merged)
    ]


def has_ancestor(repo: Repository, tip: str, commit: str | None) -> bool:
    """Whether `commit` is `tip` or in its history."""
    return commit is not None and repo.kind(commit) == "commit" and not repo.commits(commit, [tip])


def tip_before_merge(repo: Repository, tip: str, commit: str | None) -> str:
    """The branch's last tip before a merge commit brought `commit` in; its current tip if none did.

    A CI job needs it, since it can start or re-run after the merge.
    A fast-forward cannot be detected: it looks like a branch that was created at, or updated to, that commit.
    """
    if commit is None or not has_ancestor(repo, tip, commit):
        return tip
    newer_than_commit, first_parents = set(repo.commits(tip, [commit])), []
    for ancestor in first_parent_commits(repo, tip):
        first_parents.append(ancestor.id)
        if ancestor.id not in newer_than_commit:
            break
    if first_parents[-1] == commit:
        return tip
    return first_parents[
        bisect_left(first_parents, True, key=lambda ancestor: not has_ancestor(repo, ancestor, commit))
    ]


class Identity(NamedTuple):
    """A commit's author or committer line. What a malformed line lacks is empty, or 0."""

    name: str
    email: str
    time: int


class CommitDetails(NamedTuple):
    """Anyone can put anything in these."""

    author: Identity
    committer: Identity
    message: str

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()


def commit_details(repo: Repository, commit: str) -> CommitDetails:
    header, _, message = decode_name(repo.read(commit)).partition("\n\n")
    return CommitDetails(_identity(header, "author"), _identity(header, "committer"), message)


def _identity(header: str, role: str) -> Identity:
    line = re.search(rf"(?m)^{role} ([^<\n]*)<([^>\n]*)> *([0-9]{{0,18}})", header)
    return Identity(line[1].strip(), line[2].strip(), int(line[3] or 0)) if line else Identity("", "", 0)


class FirstParentHistory:
    """The first-parent history of `tip`, read lazily. The commit None is the empty state before the root commit."""

    def __init__(self, repo: Repository, tip: str | None) -> None:
        self.repo = repo
        self._tip = tip
        self._commits: list[Commit] = []
        self._positions: dict[str | None, int] = {}
        self._changes = repo.first_parent_changes
        self._merged_versions: dict[str, set[tuple[str, TreeEntry | None]]] = {}

    def __contains__(self, commit: str | None) -> bool:
        return self._position(commit) is not None

    def commits(self, oldest: str | None, newest: str | None) -> list[Commit] | None:
        """The commits in `oldest..newest`, oldest first. None unless both are in this history, in that order."""
        start, end = self._position(newest), self._position(oldest)
        if start is None or end is None or end < start:
            return None
        return self._commits[start:end][::-1]

    def recent_commits(self, newest: str | None) -> Iterator[Commit]:
        """The latest commits up to `newest`, newest first, as far as the clone has them and their parents."""
        start = self._position(newest)
        assert start is not None
        with suppress(CannotCheckError):
            for position in range(start, start + _RECENT_COMMITS):
                if position == len(self._commits) and not self._read_next_parent():
                    return
                self.changes(self._commits[position])
                yield self._commits[position]

    def changes(self, commit: Commit) -> dict[str, FileChange]:
        """What a commit changes compared with its first parent, by path."""
        if commit.id not in self._changes:
            files = diff(self.repo, commit.first_parent, commit.tree)
            self._changes[commit.id] = {file.path: file for file in files}
        return self._changes[commit.id]

    def versions(self, path: str, oldest: str | None, newest: str | None) -> list[TreeEntry | None] | None:
        """The file's versions from `oldest` to `newest`. None unless both are in this history, in that order."""
        commits = self.commits(oldest, newest)
        if commits is None:
            return None
        edits = (self.changes(commit).get(path) for commit in commits)
        return [entry_at(self.repo, oldest, path), *(edit.new for edit in edits if edit)]

    def recent_versions(self, path: str, newest: str | None) -> Iterator[TreeEntry | None]:
        """The file's versions in the latest commits up to `newest`, newest first, as far as the clone has them."""
        with suppress(CannotCheckError):
            yield entry_at(self.repo, newest, path)
        edits = (self.changes(commit).get(path) for commit in self.recent_commits(newest))
        yield from (edit.old for edit in edits if edit)

    def merges_version(self, commit: Commit, path: str, entry: TreeEntry | None) -> bool:
        """Whether the commit is a merge, and a branch that it merges in has had this version of the file."""
        first, *merged = commit.parents or ("",)
        if not merged:
            return False
        if any(entry_at(self.repo, parent, path) == entry for parent in merged):
            return True
        if commit.id not in self._merged_versions:
            new_commits = (self.repo.commit(new) for parent in merged for new in self.repo.commits(parent, [first]))
            self._merged_versions[commit.id] = {
                (file.path, version)
                for new in new_commits
                for file in diff(self.repo, new.first_parent, new.tree)
                for version in (file.old, file.new)
            }
        return (path, entry) in self._merged_versions[commit.id]

    def _position(self, commit: str | None) -> int | None:
        """How many commits lie between the tip and this one. None if it is not in this history."""
        if commit not in self._positions and self._may_contain(commit):
            while commit not in self._positions and self._read_next_parent():
                pass
        return self._positions.get(commit)

    def _may_contain(self, commit: str | None) -> bool:
        """Avoids a walk to the root for a commit of another branch. A shallow clone cannot tell, and has to walk."""
        if commit is None or self._tip is None or self.repo.is_shallow:
            return True
        return self.repo.kind(commit) == "commit" and first_parent_fork_point(self.repo, self._tip, [commit]) == commit

    def _read_next_parent(self) -> bool:
        """Read one more commit. False at the root."""
        parent = self._commits[-1].first_parent if self._commits else self._tip
        if parent is not None:
            self._commits.append(self.repo.commit(parent))
        self._positions[parent] = len(self._commits) - (parent is not None)
        return parent is not None
