"""Runs the lockfile and scope gates on the commits made during a turn, in case they were made without the hooks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.change import Change, Mode
from forge_hooks.codes.scope import PATH_OUT_OF_SCOPE, PATH_RESERVED
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Finding
from forge_hooks.git import trees
from forge_hooks.git.branches import branch_tip, default_branch
from forge_hooks.git.history import is_known_ancestor
from forge_hooks.git.repository import Repository


class _Series(NamedTuple):
    """New commits that follow each other. They are checked as one change, so a later commit can fix an earlier one."""

    branch: str | None
    base: str | None
    head: str


class NewCommits:
    """Checks the commits that are still on a branch or at HEAD. Merges are left to the push hook."""

    def __init__(self, repo: Repository, commits: set[str]) -> None:
        self._repo = repo
        self._series = list(_series_of(repo, commits)) if commits else []

    def have_changed(self, path: str) -> bool:
        """Whether the commits, taken together, change this path."""
        repo = self._repo
        return any(trees.entry_at(repo, one.base, path) != trees.entry_at(repo, one.head, path) for one in self._series)

    def check(self) -> Iterator[Finding]:
        repo = self._repo
        for series in self._series:
            from forge_hooks.engine.gates import BEFORE_REVIEW
            from forge_hooks.engine.options import Options
            from forge_hooks.engine.pipeline import check_change

            branch, base, head = series
            change = Change(
                repo=repo,
                mode=Mode.RANGE,
                base=base,
                head=head,
                files=tuple(trees.diff(repo, base, head)),
                policy_commit=base,
                branch=branch,
                target=branch,
                target_tip=base,
                initial=base is None,
            )
            for finding in check_change(change, Options(only=BEFORE_REVIEW)).errors:
                if not self._undoes_earlier_commit(series, finding):
                    yield finding._replace(ref=f"committed on {branch or 'a detached HEAD'}")

    def _undoes_earlier_commit(self, series: _Series, finding: Finding) -> bool:
        """Putting back a file that the branch should not have changed is allowed, as it is by the commit hook."""
        repo = self._repo
        if finding.code in (PATH_OUT_OF_SCOPE, PATH_RESERVED) and finding.path and series.base:
            with suppress(CannotCheckError):
                fork = repo.merge_base(branch_tip(repo, default_branch(repo)) or series.base, series.base)
                return trees.entry_at(repo, fork, finding.path) == trees.entry_at(repo, series.head, finding.path)
        return False


def _series_of(repo: Repository, commits: set[str]) -> Iterator[_Series]:
    """Groups the commits by branch, the checked-out one first. Each commit is in one branch's series only."""
    parents = {commit: repo.commit(commit).parents for commit in commits if repo.kind(commit)}
    tips = [(repo.current_branch(), repo.head())]
    tips += ((branch, tip) for branch, tip in repo.refs("refs/heads/").items() if tip in parents)
    unchecked = {commit for commit in parents if len(parents[commit]) < 2}
    for branch, tip in dict.fromkeys(tips):
        on_branch = {commit for commit in unchecked if tip and is_known_ancestor(repo, tip, commit)}
        for head in sorted(on_branch - {parent for commit in on_branch for parent in parents[commit]}):
            base: str | None = head
            while base in on_branch:
                base = next(iter(parents[base]), None)
            yield _Series(branch, base, head)
        unchecked -= on_branch
