"""Infers the branch that a change is meant for, from where it forks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import branch_names, branch_tip
from forge_hooks.git.history import commit_details, first_parent_commits, first_parent_fork_point
from forge_hooks.git.objects import Commit
from forge_hooks.git.repository import Repository


class Targets:
    """The default branch and the protected ones. One instance can be asked about many changes."""

    def __init__(self, repo: Repository, default: str, is_protected: Callable[[str], bool]) -> None:
        self._repo, self._default, self._is_protected = repo, default, is_protected
        self._default_tip = branch_tip(repo, default)
        self._default_commits: set[str] = set()
        self._older_default_commits: Iterator[Commit] = first_parent_commits(repo, self._default_tip)

    def infer(self, head: str | None, hint: str | None = None) -> str:
        """The branch that `head` forks from most recently. `hint` wins where several have the same fork point."""
        if head and self._default_tip:
            with suppress(CannotCheckError):  # A shallow clone may not be able to tell.
                return self._infer(head, hint)
        return self._default

    def _infer(self, head: str, hint: str | None) -> str:
        if not self._tips_by_start:
            return self._default
        start = self._fork_from_default(head)
        tips = self._tips_by_start.get(start, {}) if start else {}
        forks = {name: first_parent_fork_point(self._repo, head, [tip]) for name, tip in tips.items()}
        newest = first_parent_fork_point(self._repo, head, tips.values())
        nearest = [name for name, fork in forks.items() if fork == newest]
        if hint in nearest:
            return hint
        if not nearest or (newest == start and not self._is_for_new_branch(head)):
            return self._default
        return nearest[0]

    def _is_for_new_branch(self, head: str) -> bool:
        """Whether a change that forks just where a protected branch starts is for it, as its first backport is."""
        repo, default_tip = self._repo, str(self._default_tip)
        own = repo.commits(head, [default_tip])
        if not own or not self._is_protected(self._default):
            return bool(own)
        first = commit_details(repo, own[-1])
        originals = (commit_details(repo, commit) for commit in repo.commits(default_tip, [head]))
        # A cherry-pick keeps the author, date and subject. So does landing by rebase, but there the copy is the newer.
        return any(
            (original.author, original.subject) == (first.author, first.subject)
            and original.committer.time <= first.committer.time
            for original in originals
        )

    @cached_property
    def _tips_by_start(self) -> dict[str | None, dict[str, str]]:
        """The other protected branches' names and tips, by the commit at which each leaves the default branch."""
        repo = self._repo
        names = branch_names(repo, self._default)
        tips: dict[str | None, dict[str, str]] = defaultdict(dict)
        for name in sorted(filter(self._is_protected, names - {self._default})):
            if tip := branch_tip(repo, name):
                tips[self._fork_from_default(tip)][name] = tip
        return tips

    def _fork_from_default(self, tip: str) -> str | None:
        """Like `first_parent_fork_point`, but the default branch's history is read only once for all branches."""
        own: set[str] = set()
        for commit, older in zip_longest(first_parent_commits(self._repo, tip), self._older_default_commits):
            if older:
                self._default_commits.add(older.id)
            if commit:
                own.add(commit.id)
            for candidate in filter(None, (commit, older)):
                if candidate.id in own and candidate.id in self._default_commits:
                    return candidate.id
        return None


def upstream_branch(repo: Repository, branch: str | None) -> str | None:
    """The branch that a local branch tracks. `git switch -c fix origin/release/1` sets it to the starting branch."""
    merge = repo.config(f"branch.{branch}.merge") if branch else None
    return merge and merge.removeprefix("refs/heads/")
