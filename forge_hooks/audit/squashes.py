"""Finds the branch that a commit is the squash of. Git records no link, so only their edits can be compared."""

from collections.abc import Container, Iterable, Sequence

from forge_hooks.git import trees
from forge_hooks.git.log import Commit, commits_between
from forge_hooks.git.objects import FileChange
from forge_hooks.git.repository import Repository


class SquashedBranches:
    def __init__(self, repo: Repository, default_tip: str, tips: Iterable[str]) -> None:
        self._repo, self._default_tip = repo, default_tip
        self._by_paths: dict[frozenset[str], list[tuple[str, str]]] = {}
        for tip in dict.fromkeys(tips):
            if (fork := repo.merge_base(default_tip, tip)) and (changes := trees.diff(repo, fork, tip)):
                self._by_paths.setdefault(frozenset(each.path for each in changes), []).append((fork, tip))

    def commits_of(self, commit: Commit, changes: Sequence[FileChange], earlier: Container[str]) -> list[Commit]:
        """The commits that it squashes, oldest first. `earlier` has those of the history before it."""
        for fork, tip in self._by_paths.get(frozenset(each.path for each in changes), ()):
            if fork in earlier and self._are_same_edits(trees.diff(self._repo, fork, tip), changes):
                commits = commits_between(self._repo, self._default_tip, tip, commit.id)
                own = {each.id for each in commits}
                if all(parent in own or parent in earlier for each in commits for parent in each.parents):
                    return commits
        return []

    def _are_same_edits(self, of_branch: Iterable[FileChange], landed: Iterable[FileChange]) -> bool:
        from forge_hooks.review.approval.contents import Contents

        contents = Contents(self._repo)
        ours, theirs = ({file.path: contents.edit_of(file) for file in side} for side in (of_branch, landed))
        return all(contents.same_edit(path, edit, theirs[path]) for path, edit in ours.items())
