"""What the gates judge: the changed paths, their bytes on either side, and where the change is going."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from forge_hooks.git import trees
from forge_hooks.git.forks import shared_beyond
from forge_hooks.git.objects import SUBMODULE, SYMLINK, Entry, FileChange
from forge_hooks.git.repository import Repository
from forge_hooks.snapshot import Kind


class GitSnapshot:
    """The files of a commit, with changes that are not committed laid over them."""

    def __init__(self, repo: Repository, commit: str | None, changes: Sequence[FileChange] = ()) -> None:
        self._repo = repo
        self._tree = repo.tree_of(commit)
        self._changed = {change.path: change.new for change in changes}

    def entry(self, path: str) -> Entry | None:
        return self._changed[path] if path in self._changed else trees.entry_at(self._repo, self._tree, path)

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

    def _existing(self, path: str) -> Entry:
        if entry := self.entry(path):
            return entry
        raise FileNotFoundError(path)


def content_of(repo: Repository, entry: Entry) -> bytes:
    """A file's bytes, a symlink's target, or a submodule's commit id."""
    return entry.id.encode() if entry.mode == SUBMODULE else repo.read(entry.id)


@dataclass(frozen=True, kw_only=True)
class Change:
    repo: Repository
    mode: str
    """The name in the report: staged, worktree, range, push or ci."""
    base: str | None
    """The commit that `files` starts from; None is the empty tree."""
    head: str | None
    """The commit that `files` ends at; None for the index, the work tree and a deleted ref."""
    files: tuple[FileChange, ...]
    policy_commit: str | None
    """The commit whose policy judges the change."""
    branch: str | None = None
    """Where the change comes from, which selects the roles."""
    target: str | None = None
    """The branch that it goes to, which decides whether it needs review."""
    target_tip: str | None = None
    """Where the target stands before the change. It is ahead of `base` in a range, and None for a new branch."""
    ref: str | None = None
    """In a push, the full name of the ref that moves from `target_tip` to `head`."""
    remote: str | None = None
    """In a push from a clone, the name or URL of the remote."""
    default_branch: str | None = None
    """In a push or in CI, the branch whose tip is `policy_commit`."""
    store_tips: tuple[str, ...] = ()
    """In a push, the review store as the receiving side has it, and as it will have it after this push."""
    merged: tuple[str, ...] = ()
    """The other parents of a merge that is being committed."""
    forked_from: str | None = None
    """Where `base` is a merge base, the commit that it is one with."""
    shared: tuple[FileChange, ...] = ()
    """What further merge bases add to `base`; `files` starts from the result."""
    initial: bool = False
    """A first commit, or a push to a remote with no branches: judged by its own policy, with no review."""

    @property
    def deletes_ref(self) -> bool:
        return self.ref is not None and self.head is None

    @property
    def authored_head(self) -> str | None:
        """`head` as a clone knows it: for a request in CI, the author's tip, since only the job has the merge."""
        if self.mode == "ci" and self.ref is None and self.head:
            parents = self.repo.commit(self.head).parents
            if len(parents) == 2 and parents[0] == self.target_tip:
                return parents[1]
        return self.head

    @cached_property
    def before(self) -> GitSnapshot:
        return GitSnapshot(self.repo, self.base, self.shared)

    @cached_property
    def after(self) -> GitSnapshot:
        return GitSnapshot(self.repo, self.base, (*self.shared, *self.files))

    def since(self, base: str | None, shared: Sequence[FileChange] = ()) -> "Change":
        """The same result, measured from another commit with `shared` laid over it."""
        paths = {file.path for file in (*trees.diff(self.repo, base, self.base), *shared, *self.shared, *self.files)}
        start = GitSnapshot(self.repo, base, shared)
        files = (FileChange(path, start.entry(path), self.after.entry(path)) for path in sorted(paths))
        return replace(self, base=base, shared=tuple(shared), files=tuple(f for f in files if f.old != f.new))

    def since_all_merge_bases(self) -> "Change":
        if not (self.base and self.head and self.forked_from):
            return self
        shared = shared_beyond(self.repo, self.base, self.head, self.forked_from)
        return self.since(self.base, shared) if shared else self
