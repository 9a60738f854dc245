"""Merges landed work into a snapshot, so that it is neither counted as the task's change nor put back."""

import stat
from contextlib import closing, suppress

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.history import changes_made_by
from forge_hooks.git.objects import SUBMODULE, FileChange, TreeEntry, entry_of, on_disk
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import diff, entry_at, renames_between
from forge_hooks.git.worktree import CONFLICTED, checked_out_content
from forge_hooks.tasks.snapshot.blobs import BlobStore
from forge_hooks.tasks.snapshot.landed import Arrival, arrivals
from forge_hooks.tasks.snapshot.salted import is_salted
from forge_hooks.tasks.snapshot.state import TreeState


def carry_forward(repo: Repository, blobs: BlobStore, before: TreeState, now: TreeState, branch: str | None) -> None:
    """Change `before` to what it would be now if the task had only rebased, pulled or merged."""
    carrier = _Carrier(repo, blobs, before, now)
    for arrival in list(arrivals(repo, before, now, branch)):
        carrier.carry(arrival)


class _Carrier:
    def __init__(self, repo: Repository, blobs: BlobStore, before: TreeState, now: TreeState) -> None:
        self._repo, self._blobs, self._before, self._now = repo, blobs, before, now

    def carry(self, arrival: Arrival) -> None:
        repo, before, now = self._repo, self._before, self._now
        if not arrival.commits:
            return
        before.is_carried = True
        in_head = arrival.is_merged and repo.merge_base(str(now.head), arrival.end) == arrival.end
        if in_head:
            before.landed_commits |= arrival.commits
            before.landed_tip = arrival.end
        changes = self._changes_of_others(arrival)
        for path, old, new in self._follow_renames(arrival, changes) if in_head else changes:
            is_staged = now.staged.get(path) == new != before.staged.get(path)
            if (arrival.is_merged or is_staged) and before.staged.get(path) != CONFLICTED:
                self._carry_path(FileChange(path, old, new), in_head=in_head or now.committed.get(path) == new)

    def _changes_of_others(self, arrival: Arrival) -> list[FileChange]:
        repo = self._repo
        ends = {change.path: change.new for change in diff(repo, arrival.start, arrival.end)}
        for commit in arrival.own_commits:
            for path, old, new in changes_made_by(repo, commit) if len(repo.commit(commit).parents) == 1 else ():
                ends[path] = self._merge(new, ends.get(path, entry_at(repo, arrival.end, path)), old)
                if ends[path] == CONFLICTED:
                    ends[path] = entry_at(repo, arrival.end, path)
                    self._before.clashes.setdefault(path, self._before.files.get(path))
        changes = (FileChange(path, entry_at(repo, arrival.start, path), new) for path, new in ends.items())
        return [change for change in changes if change.old != change.new]

    def _follow_renames(self, arrival: Arrival, changes: list[FileChange]) -> list[FileChange]:
        """Git takes an edit from before the task to the file's new name, so the snapshot's entries go there too."""
        before, by_path = self._before, {change.path: change for change in changes}
        edited = [path for path, old, new in changes if not new and _as_tracked(before.files.get(path)) != old]
        renames = renames_between(self._repo, arrival.start, arrival.end) if edited else {}
        for path in edited:
            if (new_path := renames.get(path)) and new_path in by_path and new_path not in before.files:
                by_path[new_path] = FileChange(new_path, by_path.pop(path).old, by_path[new_path].new)
                for listing in (before.files, before.staged, before.committed):
                    listing.put(new_path, listing.pop(path, None))
        return list(by_path.values())

    def _carry_path(self, change: FileChange, *, in_head: bool) -> None:
        before, (path, old, new) = self._before, change
        for listing in (before.staged, before.committed) if in_head else (before.staged,):
            merged = self._merge(old, listing.get(path), new)
            listing.put(path, new if merged == CONFLICTED else merged)
        if any(entry and entry.mode == SUBMODULE for entry in (old, new)):
            self._carry_submodule(change)
            return
        file = self._carry_file(change)
        if file == CONFLICTED:
            before.clashes.setdefault(path, before.files.get(path))
            file = new
        before.files.put(path, file)
        if new and new.is_file and path.rpartition("/")[2] == ".gitignore":
            before.rules.add(path.removesuffix(".gitignore"), self._blobs.read(new.id))

    def _carry_file(self, change: FileChange) -> TreeEntry | None:
        path, old, new = change
        earlier, present = self._before.files.get(path), self._now.files.get(path)
        if earlier is None and present is None and old and self._now.staged.get(path) == new:
            return None  # It is outside a sparse checkout.
        if _as_tracked(earlier) == old and _as_tracked(present) == new:
            return present
        if not (earlier and old and earlier.id == old.id):
            old = self._checked_out(path, old)
        if not (present and new and present.id == new.id):
            new = self._checked_out(path, new)
        merged = self._merge(old, _as_tracked(earlier), new)
        if present and is_salted(present.id) and merged and merged.is_file:
            merged = TreeEntry(merged.mode, self._blobs.remember(self._blobs.read(merged.id), salted_like=present.id))
        keeps_permissions = merged and earlier and _as_tracked(earlier) == TreeEntry(merged.mode, earlier.id)
        return TreeEntry(earlier.mode, merged.id) if keeps_permissions and merged and earlier else merged

    def _carry_submodule(self, change: FileChange) -> None:
        """A submodule's files move only once it is updated."""
        path, _, new = change
        files = self._before.files
        if new is None or self._now.files.get(path) != new:
            return
        earlier = files.get(path)
        files[path] = new
        with suppress(CannotCheckError), closing(Repository(on_disk(self._repo.root, path))) as nested:
            for name, old, landed in diff(nested, earlier.id if earlier else None, new.id):
                if _as_tracked(files.get(inner := f"{path}/{name}")) == old:
                    files.put(inner, landed)
                    if landed and landed.mode != SUBMODULE and _as_tracked(self._now.files.get(inner)) != landed:
                        self._blobs.remember(nested.read(landed.id))

    def _checked_out(self, path: str, entry: TreeEntry | None) -> TreeEntry | None:
        """The entry as git writes it to disk, after line-ending conversion and filters."""
        if entry and entry.is_file and self._repo.kind(entry.id):
            return TreeEntry(entry.mode, self._blobs.remember(checked_out_content(self._repo, path, entry.id)))
        return entry

    def _merge(self, base: TreeEntry | None, ours: TreeEntry | None, theirs: TreeEntry | None) -> TreeEntry | None:
        if base in (ours, theirs) or ours == theirs:
            return theirs if ours == base else ours
        if not (base and ours and theirs and base.is_file and ours.is_file and theirs.is_file):
            return CONFLICTED
        from forge_hooks.git.merge import merge_text

        text = merge_text(*(self._blobs.read(entry.id) for entry in (base, ours, theirs)))
        mode = theirs.mode if ours.mode == base.mode else ours.mode
        return CONFLICTED if text is None else TreeEntry(mode, self._blobs.remember(text))


def _as_tracked(file: TreeEntry | None) -> TreeEntry | None:
    """The entry without the permissions that git does not track."""
    return entry_of(file.mode, file.id) if file and stat.S_ISREG(file.mode) else file
