"""A change, as the gates see it: the changed paths, their content before and after, and the target branch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from forge_hooks.git import trees
from forge_hooks.git.merge import changes_from_other_merge_bases
from forge_hooks.git.objects import SUBMODULE, SYMLINK, FileChange, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.util.snapshot import Kind


class GitSnapshot:
    """The files of a commit, with uncommitted changes applied."""

    def __init__(self, repo: Repository, commit: str | None, changes: Sequence[FileChange] = ()) -> None:
        self._repo = repo
        self._tree = repo.tree_of(commit)
        self._changed = {change.path: change.new for change in changes}
        self._entries = dict(self._changed)

    def entry(self, path: str) -> TreeEntry | None:
        if path not in self._entries:
            self._entries[path] = trees.entry_at(self._repo, self._tree, path)
        return self._entries[path]

    def paths(self) -> Iterator[str]:
        yield from (path for path, _ in trees.walk(self._repo, self._tree) if path not in self._changed)
        yield from (path for path, entry in self._changed.items() if entry)

    def kind(self, path: str) -> Kind | None:
        entry = self.entry(path)
        if entry is None:
            return None
        if entry.mode == SUBMODULE:
            return "submodule"
        return "symlink" if entry.mode == SYMLINK else "file"

    def size(self, path: str) -> int:
        entry = self._existing(path)
        return len(entry.id) if entry.mode == SUBMODULE else self._repo.size(entry.id)

    def read(self, path: str) -> bytes:
        return content_of(self._repo, self._existing(path))

    def _existing(self, path: str) -> TreeEntry:
        if entry := self.entry(path):
            return entry
        raise FileNotFoundError(path)


def content_of(repo: Repository, entry: TreeEntry) -> bytes:
    """A file's bytes, a symlink's target, or a submodule's commit id."""
    return entry.id.encode() if entry.mode == SUBMODULE else repo.read(entry.id)


class Mode(StrEnum):
    """How a change was selected. The value is the report's `mode`."""

    STAGED = "staged"
    WORKTREE = "worktree"
    RANGE = "range"
    PUSH = "push"
    CI = "ci"


class PushDetails(NamedTuple):
    """What a push or a CI job knows about the side that receives the change. Empty for a local change."""

    ref: str | None = None
    """The full name of the ref that moves from `target_tip` to `head`. None for a pull request."""
    remote: str | None = None
    """The name or URL of the remote. None on the server itself."""
    default_branch: str | None = None
    """The branch whose tip is `policy_commit`."""
    store_tips: tuple[str, ...] = ()
    """The review store as the receiving side has it, and as it will have it after this push."""
    new_commits: tuple[str, ...] | None = None
    """For a ref that is neither the default branch nor protected, the commits that it publishes, children first.

    A commit that several refs of the push share is listed for the first of them only. None for any other change:
    what the remote has on another branch never excuses what lands on a protected one.
    """
    published_bases: tuple[str, ...] = ()
    """For such a ref, the commits that it builds on which the remote has already, though not on the default branch."""
    shares_files: bool = False
    """For a tag, whether `files` leaves out those that are checked for another tag of the push."""
    merged_request: str | None = None
    """The pull request's number, or a placeholder for it, if a clone lacks `head`: a fork's, or the server's merge."""


class MergeDetails(NamedTuple):
    """How the change relates to other branches' history. Empty for a plain commit."""

    other_parents: tuple[str, ...] = ()
    """The parents, besides HEAD, of a merge that is being committed."""
    destination: str | None = None
    """If `base` was found as the merge base of `head` and another commit, that other commit."""
    shared: tuple[FileChange, ...] = ()
    """With several merge bases, what the others add to `base`. `files` starts from the result."""
    has_one_base: bool = False
    """`base` is known to be the only merge base, which saves a search for others."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """The files that differ between a base and a commit, the index or the work tree, and where they are going."""

    repo: Repository
    mode: Mode
    base: str | None
    """The commit that `files` starts from; None is the empty tree."""
    head: str | None
    """The commit that `files` ends at; None for the index, the work tree and a deleted ref."""
    files: tuple[FileChange, ...]
    policy_commit: str | None
    """The commit whose policy applies to the change."""
    branch: str | None = None
    """The branch that the change comes from, which selects the roles."""
    target: str | None = None
    """The branch that it goes to, which decides whether it needs review."""
    target_tip: str | None = None
    """The target's tip before the change. It can be ahead of `base` in a range, and is None for a new branch."""
    push: PushDetails = field(default_factory=PushDetails)
    merge: MergeDetails = field(default_factory=MergeDetails)
    initial: bool = False
    """A first commit, or a push to a remote with no branches: checked by its own policy, with no review."""

    @property
    def deletes_ref(self) -> bool:
        return self.push.ref is not None and self.head is None

    @property
    def is_on_server(self) -> bool:
        return self.mode is Mode.PUSH and self.push.remote is None

    @property
    def authored_head(self) -> str | None:
        """`head` as the author's clone knows it. For a pull request that is its tip, since only CI has the merge."""
        if self.mode is Mode.CI and self.push.ref is None and self.head:
            parents = self.repo.commit(self.head).parents
            if len(parents) == 2 and parents[0] == self.target_tip:
                return parents[1]
        return self.head

    @cached_property
    def before(self) -> GitSnapshot:
        """The files before the change."""
        return GitSnapshot(self.repo, self.base, self.merge.shared)

    @cached_property
    def after(self) -> GitSnapshot:
        """The files after the change."""
        if self.push.shares_files:
            return GitSnapshot(self.repo, self.head)
        return GitSnapshot(self.repo, self.base, (*self.merge.shared, *self.files))

    def since(self, base: str | None, shared: Sequence[FileChange] = ()) -> "Change":
        """The same end result, as a change from another commit (with `shared` applied to that commit first)."""
        candidates = (*trees.diff(self.repo, base, self.base), *shared, *self.merge.shared, *self.files)
        start = GitSnapshot(self.repo, base, shared)
        paths = sorted({file.path for file in candidates})
        files = (FileChange(path, start.entry(path), self.after.entry(path)) for path in paths)
        return replace(
            self,
            base=base,
            merge=self.merge._replace(shared=tuple(shared)),
            files=tuple(file for file in files if file.old != file.new),
        )

    def since_all_merge_bases(self) -> "Change":
        """The change without what the destination already has through another merge base (a criss-cross merge)."""
        if self.merge.has_one_base or not (self.base and self.head and self.merge.destination):
            return self
        shared = changes_from_other_merge_bases(self.repo, self.base, self.head, self.merge.destination)
        return self.since(self.base, shared) if shared else self
