"""A change that has not landed yet: what it would do to the target, and whether a signed edit still applies."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import chain, pairwise, starmap

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.git.history import FirstParentHistory, changes_made_by, first_parents_since, is_known_ancestor
from forge_hooks.git.objects import Commit
from forge_hooks.git.trees import renames_between, staged_renames
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.review.approval.contents import CONFLICT, Contents
from forge_hooks.review.approval.landing import find_landings
from forge_hooks.review.approval.target_history import FileHistory, TargetHistory
from forge_hooks.review.records.record import Edit, Version

_MAX_STACKED_COMMITS = 16


class EditStatus(Enum):
    """How a signed edit of one file relates to the change that is being checked."""

    APPLIES = auto()
    """Merged onto the target, the edit gives exactly what would land."""
    LANDED = auto()
    """The edit has landed on the target before, and is in what would land."""
    UNDONE = auto()
    """The edit has landed on the target before, and was reverted or rewritten since."""
    DIFFERS = auto()
    """The edit merges cleanly onto the target, but something else would land."""
    CONFLICTS = auto()
    """The edit does not merge cleanly onto the target."""
    UNRELATED = auto()
    """The edit starts from a commit, or a version of the file, that the target has not had."""


class PendingChange:
    """A change, together with the target's tip and the history that leads to it."""

    def __init__(self, change: Change, tip: str | None, history: FirstParentHistory, contents: Contents) -> None:
        self.change = change
        self.tip = tip
        self.contents = contents
        self.target_history = TargetHistory(history, tip, contents)
        self._target = GitSnapshot(change.repo, tip)
        self._edits_from_base: dict[str, Edit] = {}
        self._edits: dict[str, Edit] = {}

    def edit_from_base(self, path: str) -> Edit:
        """The file's edit as the author made it, from the change's base. The target may have moved on since."""
        if path not in self._edits_from_base:
            sides = self.change.before, self.change.after
            self._edits_from_base[path] = Edit(*(self.contents.version(side.entry(path)) for side in sides))
        return self._edits_from_base[path]

    def edit_on_target(self, path: str) -> Edit:
        """The file's edit as it would land, from the target's tip. Its new version is CONFLICT if it does not merge."""
        if path not in self._edits:
            at_tip = self.version_at_tip(self.path_on_target(path))
            if rename := self.renames_of_edited_files.get(path):
                old_path, new_path = rename
                sides = (
                    self.edit_from_base(old_path).old,
                    self.edit_from_base(new_path).new,
                    self.version_at_tip(old_path),
                )
                merged = self.contents.merge(path, *sides) if path == new_path else None
            else:
                merged = self.contents.merge(path, *self.edit_from_base(path), at_tip)
            self._edits[path] = Edit(at_tip, merged)
        return self._edits[path]

    def version_at_tip(self, path: str) -> Version | None:
        return self.contents.version(self._target.entry(path))

    @cached_property
    def renames(self) -> dict[str, str]:
        """The new path of each file that the change itself renames, by its old path."""
        repo, base, head, files = self.change.repo, self.change.base, self.change.head, self.change.files
        deleted = {path for path, old, new in files if old and old.is_file and not new} - {POLICY_FILE}
        added = {path for path, old, new in files if new and new.is_file and not old} - {POLICY_FILE}
        if not (base and deleted and added):
            return {}
        renames = renames_between(repo, base, head) if head else staged_renames(repo, base)
        return {old: new for old, new in renames.items() if old in deleted and new in added}

    @cached_property
    def renames_of_edited_files(self) -> dict[str, tuple[str, str]]:
        """The old and new path, by either, of each file that the change renames and the target has edited since."""
        renames: dict[str, tuple[str, str]] = {}
        for path, old, new in self.change.files if self.tip != self.change.base else ():
            is_edited = not new and self._target.entry(path) not in (None, old)
            if is_edited and (new_path := self.renames.get(path)) and not self._target.entry(new_path):
                renames |= dict.fromkeys((path, new_path), (path, new_path))
        return renames

    def path_on_target(self, path: str) -> str:
        """Where the change's edit of a file would land: elsewhere, if the target has renamed it since the fork."""
        if self.tip == self.change.base or self._target.entry(path):
            return path
        edit = self.edit_from_base(path)
        if not (edit.old and edit.new) or not self._commits_since_fork:
            return path
        renamed = self.history_for(path, edit, self._commits_since_fork[0].first_parent).path
        return path if self.change.after.entry(renamed) else renamed

    def history_for(self, path: str, edit: Edit, base: str | None) -> FileHistory:
        """The target's history of the file since `base`. An addition or a deletion does not follow a rename."""
        if edit.old and edit.new:
            return self.target_history.follow_renames(path, base)
        return FileHistory(path, self.target_history.versions(path, base))

    def old_versions(self, path: str) -> list[Version | None]:
        """The file at the target's tip and, if that differs, at the change's base."""
        at_tip, at_base = self.edit_on_target(path).old, self.edit_from_base(path).old
        return [at_tip] if at_tip == at_base else [at_tip, at_base]

    def recent_versions(self, path: str) -> Iterator[Version | None]:
        """The file's versions in the target's latest commits, newest first."""
        return self.target_history.recent_versions(path)

    @cached_property
    def authored_fork(self) -> str | None:
        """Where the author's own commits leave the target. In CI, the base of a pull request's merge can be newer."""
        head = self.change.authored_head
        return self.change.repo.merge_base(self.tip, head) if self.tip and head else None

    def merges_of_base(self) -> list[str]:
        """The target's merge commit that brought in the change's base, if the base got there through a merge."""
        repo, base = self.change.repo, self.change.base
        commits = self._commits_since_fork
        if base is None or not commits or commits[0].first_parent == base:
            return []
        index = bisect_left(commits, True, key=lambda commit: is_known_ancestor(repo, commit.id, base))
        return [commit.id for commit in commits[index : index + 1]]

    def is_untouched_by_target(self, commit: str | None) -> bool:
        """Whether, since the fork point, the target has changed none of the files that the change's commits touch."""
        repo, base = self.change.repo, self.change.base
        if self.tip == base:
            return True
        commits = repo.commits(commit, [base] if base else []) if commit else []
        paths = {file.path for file in chain(self.change.files, *(changes_made_by(repo, step) for step in commits))}
        return all(self.target_history.is_unchanged(path, base) for path in paths)

    def makes_same_edit(self, path: str, signed: Edit) -> bool:
        """Whether the change makes the signed edit, perhaps rebased. It does not matter if that has landed before."""
        edits = {self.edit_from_base(path), self.edit_on_target(path)}
        return any(self.contents.same_edit(path, signed, edit) for edit in edits)

    def edit_status(self, path: str, signed: Edit, base: str | None) -> EditStatus:
        """Whether an edit that was signed at `base` gives what would land, and has not landed before."""
        new_path, history = self.history_for(path, signed, base)
        start = self.start_index(path, signed.old, base, history)
        if start is None:
            return EditStatus.UNRELATED
        would_land = self.edit_on_target(path if self.path_on_target(path) == new_path else new_path).new
        later_versions = history[start + (history[start] == signed.old) :]
        if signed.new:
            self.contents.rebuild(path, signed.new, [signed.old, *later_versions], would_land)
        status = self._merge_through(path, signed, later_versions, would_land)
        if status is EditStatus.APPLIES and self._landed_in(path, signed, history[:start]):
            return EditStatus.UNDONE
        return status

    def status_on_stack(self, path: str, signed: Edit, base: str | None, via: Sequence[Version]) -> EditStatus | None:
        """The status of an edit that was approved on top of lower branches, whose versions of the file are `via`.

        None unless the target has only moved forward through those versions, and the signed content would land.
        """
        history = self.target_history.versions(path, base)
        if signed.old not in history or self.edit_on_target(path).new != signed.new:
            return None
        # `in` consumes the iterator up to its match, so this also checks the order.
        ahead = iter([signed.old, *via, signed.new])
        if not all(version in ahead for version in history[history.index(signed.old) :]):
            return None
        return EditStatus.LANDED if history[-1] == signed.new else EditStatus.APPLIES

    @cached_property
    def _commits_since_fork(self) -> list[Commit]:
        """The target's first-parent commits that the change's base does not contain, oldest first."""
        base = self.change.base
        return first_parents_since(self.change.repo, self.tip, base) if self.tip and base else []

    def _merge_through(
        self, path: str, signed: Edit, versions: list[Version | None], would_land: Version | None
    ) -> EditStatus:
        """Merge the signed edit onto each later version. Only the last must be clean; the others show if it landed."""
        rebased, result, landed_with_other_edits = signed, signed.new, False
        landed_at = next(self._versions_with(path, signed, versions), None)
        for index, version in enumerate(versions):
            direct = self.contents.merge(path, *signed, version)
            stepwise = self.contents.merge(path, *rebased, version)
            if index == landed_at or version == stepwise:
                is_kept = any(self.contents.contains_edit(path, edit, would_land) for edit in (rebased, signed))
                return EditStatus.LANDED if is_kept else EditStatus.UNDONE
            # The direct merge is what git does, and it brings back a hunk that landed and was reverted.
            # It conflicts where a hunk landed and was edited further, which a rebase at each step gets past.
            result = stepwise if direct == CONFLICT else direct
            if result == CONFLICT:
                landed_with_other_edits |= self.contents.has_lines_of(signed, version)
            else:
                rebased = Edit(version, result)
        if result == CONFLICT:
            return EditStatus.CONFLICTS
        if result != would_land:
            return EditStatus.DIFFERS
        return EditStatus.UNDONE if landed_with_other_edits else EditStatus.APPLIES

    def start_index(
        self, path: str, old: Version | None, base: str | None, history: list[Version | None]
    ) -> int | None:
        """The index of the first version in `history` at which the work that led to `old` had landed.

        None if that work has not landed. An edit that was reviewed on top of it must not land without it.
        """
        if not history:
            return None
        if old in history:
            return history.index(old)
        if (index := self.target_history.index_after_merge_of(path, old, base)) is not None:
            return min(index, len(history) - 1)
        # If the work was rebased, no commit has `old`. But applying a run of edits to the oldest version gives it.
        for index, version in enumerate(history):
            run_starts = history[max(index - _MAX_STACKED_COMMITS, 1) : index]
            if any(self.contents.merge(path, start, version, history[0]) == old for start in run_starts):
                return index
        return None

    def _landed_in(self, path: str, signed: Edit, versions: list[Version | None]) -> bool:
        """Whether one of these versions introduced the edit, as when a stack of branches is squashed."""
        with_edit = set(self._versions_with(path, signed, versions))
        return any(index > 0 and index - 1 not in with_edit for index in with_edit)

    def _versions_with(self, path: str, signed: Edit, versions: list[Version | None]) -> Iterator[int]:
        """The index of each version that has the edit."""
        edits = starmap(Edit, pairwise([signed.old, *versions]))
        return (landing.end for landing in find_landings(self.contents, path, signed, edits) if landing.is_certain)
