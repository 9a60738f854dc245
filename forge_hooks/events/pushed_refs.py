"""Works out what each ref of a push changes: its base, the commits that it publishes, and its files.

History is walked once for the whole push. A walk for each ref would take quadratic time with a tag on every commit.
So would listing every tag's files, since each has nearly all those of the one before it, and the same findings.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from forge_hooks.change import Change, MergeDetails
from forge_hooks.git import trees
from forge_hooks.git.branches import Branches
from forge_hooks.git.history import commit_details, first_parent_commits, first_parent_fork_point, is_known_ancestor
from forge_hooks.git.objects import FileChange
from forge_hooks.git.repository import Repository
from forge_hooks.policy.guards import POLICY_FILES
from forge_hooks.policy.lookup import policy_entries
from forge_hooks.policy.model import POLICY_FILE, Policy


class RefHistory(NamedTuple):
    """One ref's history. `PushDetails` and `MergeDetails` describe the fields."""

    merge_base: str | None
    has_one_base: bool
    new_commits: tuple[str, ...]
    published_bases: tuple[str, ...]


class PushedHistory:
    """The commits that `heads` add to the default branch. `published` are the remote's other branch tips."""

    def __init__(self, repo: Repository, heads: Sequence[str], default_tip: str, published: Sequence[str]) -> None:
        self._repo, self._default_tip = repo, default_tip
        self._merge_bases: dict[str, str | None] = {}
        self._parents = self._commits_ahead(heads)
        ahead = list(self._parents)
        new = repo.commits(heads, [default_tip, *published]) if ahead and published else ahead
        new = [commit for commit in new if commit in self._parents]
        self._unclaimed = {commit: position for position, commit in enumerate(new)}

        # A commit has the same merge bases as its parents, if they agree. Map each to the oldest such commit.
        self._same_bases_as: dict[str, str] = {}
        for commit in reversed(ahead):
            inherited = {self._same_bases_as.get(parent, parent) for parent in self._parents[commit]}
            self._same_bases_as[commit] = inherited.pop() if len(inherited) == 1 else commit

        self._bases_of_new: dict[str, frozenset[str]] = {}
        for commit in reversed(new):
            of_parents = [self._published_bases(parent) for parent in self._parents[commit]]
            self._bases_of_new[commit] = of_parents[0] if len(of_parents) == 1 else frozenset().union(*of_parents)

    def claim(self, head: str) -> RefHistory:
        """The history of one of the heads. Its new commits are left out of what later calls return."""
        representative = self._same_bases_as.get(head, head)
        # In a shallow clone, a parent that the walk did not list may be missing, not on the default branch.
        is_on_default = representative not in self._parents and not self._repo.is_shallow
        base = representative if is_on_default else self._merge_base(head if self._repo.is_shallow else representative)
        return RefHistory(base, is_on_default, self._claim_commits(head), tuple(sorted(self._published_bases(head))))

    def _commits_ahead(self, heads: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """The commits that the default branch lacks, children first, each with its parents."""
        repo, default_tip = self._repo, self._default_tip
        ahead = {commit: repo.commit(commit).parents for commit in repo.commits(heads, [default_tip])}
        # The walk stops by commit date, so after a wrong clock it can list commits of the default branch too.
        oldest = (commit for commit, parents in ahead.items() if ahead.keys().isdisjoint(parents))
        if any(is_known_ancestor(repo, default_tip, commit) for commit in oldest):
            excluded = [default_tip, *filter(None, map(self._merge_base, heads))]
            return {commit: repo.commit(commit).parents for commit in repo.commits(heads, excluded)}
        return ahead

    def _merge_base(self, commit: str) -> str | None:
        if commit not in self._merge_bases:
            self._merge_bases[commit] = self._repo.merge_base(self._default_tip, commit)
        return self._merge_bases[commit]

    def _published_bases(self, commit: str) -> frozenset[str]:
        if commit in self._bases_of_new:
            return self._bases_of_new[commit]
        return frozenset([commit] if commit in self._parents else [])

    def _claim_commits(self, head: str) -> tuple[str, ...]:
        positions: dict[str, int] = {}
        pending = [head]
        while pending:
            commit = pending.pop()
            if commit in self._unclaimed:
                positions[commit] = self._unclaimed.pop(commit)
                pending += self._parents[commit]
        return tuple(sorted(positions, key=positions.__getitem__))


def with_bases(changes: list[Change], before: Branches, policy: Policy, published: Iterable[str]) -> Iterator[Change]:
    """Give each change its base."""
    topic_heads = [_topic_head(change, policy) for change in changes]
    if heads := [head for head in topic_heads if head]:
        repo, default_tip = changes[0].repo, str(changes[0].policy_commit)
        known = [tip for tip in set(published) - {default_tip} if repo.kind(tip) == "commit"]
        history = PushedHistory(repo, heads, default_tip, known)
    new_protected = [
        change
        for change, head in zip(changes, topic_heads, strict=True)
        if not (head or change.initial or change.target_tip) and _is_commit(change)
    ]
    fork_points = _fork_points(new_protected, before, policy) if new_protected else {}
    policy_added_in: dict[str, str | None] = {}
    for change, head in zip(changes, topic_heads, strict=True):
        own = history.claim(head) if head else None
        if own and (own.merge_base or not change.initial):
            yield _as_topic(change, own)
        elif not _is_commit(change):
            yield change
        elif change.initial:
            yield replace(change, base=_commit_that_added_policy(change, policy_added_in))
        else:
            yield replace(change, base=change.target_tip or fork_points[change.head])


def _topic_head(change: Change, policy: Policy) -> str | None:
    """The pushed commit, if the ref is checked from where it forks from the default branch."""
    if change.policy_commit is None or change.target == change.push.default_branch:
        return None
    if policy.is_protected(change.target) and not change.initial:
        return None
    return change.head if _is_commit(change) else None


def _is_commit(change: Change) -> bool:
    return change.head is not None and change.repo.kind(change.head) == "commit"


def _as_topic(change: Change, history: RefHistory) -> Change:
    push = change.push._replace(new_commits=history.new_commits, published_bases=history.published_bases)
    merge = MergeDetails(destination=change.policy_commit, has_one_base=history.has_one_base)
    return replace(change, base=history.merge_base, push=push, merge=merge)


def _fork_points(changes: list[Change], before: Branches, policy: Policy) -> dict[str | None, str | None]:
    """For the head of each new protected branch, where it forks from the existing ones."""
    repo, heads = changes[0].repo, {str(change.head) for change in changes}
    tips = [tip for name, tip in before.tips.items() if policy.is_protected(name)] or [before.tips[before.default()]]
    if len(heads) == 1 or repo.is_shallow:
        return {head: first_parent_fork_point(repo, head, tips) for head in heads}
    # Reading all of history once is faster than a walk for each pair of a new and an existing branch.
    protected: set[str] = set()
    for tip in tips:
        protected.update(takewhile(lambda commit: commit not in protected, _first_parent_ids(repo, tip)))
    return {head: next(filter(protected.__contains__, _first_parent_ids(repo, head)), None) for head in heads}


def _first_parent_ids(repo: Repository, tip: str) -> Iterator[str]:
    return (commit.id for commit in first_parent_commits(repo, tip))


def _commit_that_added_policy(change: Change, known: dict[str, str | None]) -> str | None:
    """A first push is checked from here, since older history was written before there were any rules.

    `known` has the answer for each commit that was walked for another ref, and gains those of this walk.
    """
    walked, oldest = [], None
    for commit in first_parent_commits(change.repo, change.head):
        if commit.id in known:
            oldest = known[commit.id]
            break
        walked.append(commit)
    for commit in reversed(walked):
        if oldest is None and trees.entry_at(change.repo, commit.tree, POLICY_FILE):
            oldest = commit.id
        known[commit.id] = oldest
    return oldest


def with_files(changes: Sequence[Change]) -> list[Change]:
    """The changes, in the same order. A tag leaves out the files that an older tag has with the same content."""
    tags = [change for change in changes if _can_share_files(change)]
    tags.sort(key=lambda tag: commit_details(tag.repo, str(tag.head)).committer.time)
    shortened: dict[str | None, Change] = {}
    latest: dict[object, str] = {}
    for tag in tags:
        # Only with all of these equal does a file get the same findings in both tags.
        conditions = tag.base, tag.push.published_bases, policy_entries(tag.repo, tag.head)
        if conditions in latest:
            shortened[tag.push.ref] = _without_files_of(tag, latest[conditions])
        latest[conditions] = str(tag.head)
    return [shortened.get(change.push.ref) or _with_all_files(change) for change in changes]


def _can_share_files(change: Change) -> bool:
    """A branch cannot, since its name selects roles and review. Nor can a tag that may have several merge bases."""
    if change.branch or change.head is None or change.repo.kind(change.head) != "commit":
        return False
    return change.merge.has_one_base or not (change.base and change.merge.destination)


def _with_all_files(change: Change) -> Change:
    # A deletion, or a tag of a blob, has no paths to check.
    has_paths = change.head is not None and change.repo.kind(change.head) != "blob"
    return replace(change, files=tuple(trees.diff(change.repo, change.base, change.head)) if has_paths else ())


def _without_files_of(tag: Change, other_head: str) -> Change:
    repo, head, new_commits = tag.repo, str(tag.head), tag.push.new_commits
    # An edit of the policy stays, because it decides how the other files are checked.
    paths = sorted({*POLICY_FILES, *(file.path for file in trees.diff(repo, other_head, head))})
    files = (FileChange(path, trees.entry_at(repo, tag.base, path), trees.entry_at(repo, head, path)) for path in paths)
    if new_commits is None:
        new_commits = tuple(repo.commits(head, [commit for commit in (tag.base, other_head) if commit]))
    push = tag.push._replace(new_commits=new_commits, shares_files=True)
    return replace(tag, push=push, files=tuple(file for file in files if file.old != file.new))
