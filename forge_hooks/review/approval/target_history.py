"""What the target branch has done to a file since some commit: edits, renames, and merges of other branches."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from posixpath import basename
from typing import NamedTuple

from forge_hooks.git.history import FirstParentHistory
from forge_hooks.git.objects import Commit, TreeEntry
from forge_hooks.git.trees import renames_between
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.review.approval.contents import Contents
from forge_hooks.review.records.record import Version

_MAX_FILES_COMPARED = 100


class FileHistory(NamedTuple):
    """One file on the target, from a base commit to the tip."""

    path: str
    """The file's path at the tip."""
    versions: list[Version | None]
    """Oldest first. Empty if the base is not in the target's first-parent history."""


class TargetHistory:
    """The target's first-parent history up to `tip`, one file at a time."""

    def __init__(self, history: FirstParentHistory, tip: str | None, contents: Contents) -> None:
        self._history = history
        self._tip = tip
        self._contents = contents
        # Each is asked again for every file of a change.
        self._renames_in = cache(self._find_renames)
        self._renamed_from = cache(lambda commit: {new: old for old, new in self._renames_in(commit).items()})

    def versions(self, path: str, base: str | None) -> list[Version | None]:
        """The versions at this path since `base`, oldest first. Empty if `base` is not in the first-parent history."""
        return [self._contents.version(entry) for entry in self._history.versions(path, base, self._tip) or ()]

    def recent_versions(self, path: str) -> Iterator[Version | None]:
        """The file's versions in the latest commits, newest first."""
        return map(self._contents.version, self._history.recent_versions(path, self._tip))

    def is_unchanged(self, path: str, base: str | None) -> bool:
        return len(self._history.versions(path, base, self._tip) or ()) == 1

    def follow_renames(self, path: str, base: str | None) -> FileHistory:
        """The file's history since `base`, under its new path if git's merge would see it as renamed."""
        at_path = self.versions(path, base)
        if not any(before and not after for before, after in pairwise(at_path)):
            return FileHistory(path, at_path)
        by_commit = self._follow_each_commit(path, base)
        if at_path[-1]:  # Git compares only the two ends, so for it the file has not moved.
            return by_commit if by_commit.path == path else FileHistory(path, at_path)
        if base and at_path[0]:
            renamed = renames_between(self._history.repo, base, str(self._tip)).get(path)
        else:  # The file came with a branch that was merged since, and a later merge of it starts from there.
            is_similar = self._contents.are_similar(next(filter(None, at_path)), by_commit.versions[-1])
            renamed = by_commit.path if is_similar else None
        if renamed is None or POLICY_FILE in (path, renamed):
            return FileHistory(path, at_path)
        if renamed == by_commit.path:
            return by_commit
        # No single commit renamed it: one added the new path, and another deleted the old.
        return FileHistory(renamed, [*filter(None, (*by_commit.versions, *self.versions(renamed, base)))])

    def former_paths(self, path: str) -> Iterator[str]:
        """The paths that the file may have had in the latest commits, newest first. `follow_renames` decides."""
        names = [path]
        for commit in self._recent_commits:
            changes = self._history.changes(commit)
            for name, old, new in [changes[name] for name in names if name in changes]:
                if new and not old:
                    renamed = self._renamed_from(commit).get(name)
                    formers = [renamed] if renamed else self._deleted_files_like(name, new)
                    unseen = [former for former in formers if former not in names]
                    names += unseen
                    yield from unseen

    def index_after_merge_of(self, path: str, version: Version | None, base: str | None) -> int | None:
        """The index in `versions` at which a branch that has had this version was first merged in, if one was.

        A branch that is merged again starts from such a version. The target itself may never have had it.
        """
        entry = TreeEntry(version.mode, version.object_id) if version else None
        if base and self._history.merges_version(self._history.repo.commit(base), path, entry):
            return 0 if self._contents.version(entry) == version else None
        index = 0
        for commit in self._history.commits(base, self._tip) or ():
            index += path in self._history.changes(commit)
            if self._history.merges_version(commit, path, entry):
                return index if self._contents.version(entry) == version else None
        return None

    def _follow_each_commit(self, path: str, base: str | None) -> FileHistory:
        """The file's history through each commit that edits or renames it."""
        versions = self.versions(path, base)[:1]
        for commit in self._history.commits(base, self._tip) or ():
            changes = self._history.changes(commit)
            if path in changes:
                if changes[path].new is None:
                    path = self._renames_in(commit).get(path, path)
                versions.append(self._contents.version(changes[path].new))
        return FileHistory(path, versions)

    def _find_renames(self, commit: Commit) -> dict[str, str]:
        """The new path of each file that the commit renames. Git is started only if there can be one."""
        changes = self._history.changes(commit).values()
        if not commit.first_parent or all(each.new for each in changes) or all(each.old for each in changes):
            return {}
        renames = renames_between(self._history.repo, commit.first_parent, commit.id)
        return {old: new for old, new in renames.items() if POLICY_FILE not in (old, new)}

    def _deleted_files_like(self, path: str, entry: TreeEntry) -> list[str]:
        """For a rename that took two commits: one added the new path, and another deleted the old."""
        deleted, version = self._recently_deleted, self._contents.version
        if len(deleted) > _MAX_FILES_COMPARED:
            by_key = self._deleted_by_id_or_name
            alike = by_key[entry.id][:_MAX_FILES_COMPARED] + by_key[f"/{basename(path)}"][:_MAX_FILES_COMPARED]
            deleted = {name: deleted[name] for name in alike[:_MAX_FILES_COMPARED]}
        return [name for name, old in deleted.items() if self._contents.are_similar(version(old), version(entry))]

    @cached_property
    def _deleted_by_id_or_name(self) -> defaultdict[str, list[str]]:
        by_key = defaultdict(list)
        for path, old in self._recently_deleted.items():
            by_key[old.id].append(path)
            by_key[f"/{basename(path)}"].append(path)
        return by_key

    @cached_property
    def _recent_commits(self) -> list[Commit]:
        return list(self._history.recent_commits(self._tip))

    @cached_property
    def _recently_deleted(self) -> dict[str, TreeEntry]:
        changes = (change for commit in self._recent_commits[::-1] for change in self._history.changes(commit).values())
        return {path: old for path, old, new in changes if old and old.is_file and not new and path != POLICY_FILE}
