"""The approval of a rename, after the target has edited the file. Git's merge moves those edits to the new path.

A record lists a rename as a deletion and an addition, and by then neither of the two applies alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.review.approval.contents import CONFLICT
from forge_hooks.review.approval.pending import EditStatus, PendingChange
from forge_hooks.review.approval.rejections import has_finding_on
from forge_hooks.review.approval.requirements import ReviewRules
from forge_hooks.review.approval.trusted import TrustedRecords
from forge_hooks.review.records.record import Edit, Record, Version


class _Rename(NamedTuple):
    old_path: str
    new_path: str
    edit: Edit
    """From the content at the old path to that at the new one."""


class _Outcome(NamedTuple):
    """What has become of one signed rename."""

    status: EditStatus | None = None
    obstacle: str | None = None


class SignedRenames:
    """Finds the renames in a record that apply with the target's edits merged in, or have landed that way."""

    def __init__(self, records: TrustedRecords, pending: PendingChange, requirements: ReviewRules) -> None:
        self._records, self._pending, self._requirements = records, pending, requirements
        # The record is kept beside its outcomes, so that no other object can get its id.
        self._outcomes: dict[int, tuple[Record, dict[str, _Outcome]]] = {}

    def status(self, record: Record, path: str) -> EditStatus | None:
        """APPLIES or LANDED if the path is the old or the new one of such a rename."""
        return self._outcome(record, path).status

    def why_rebase_first(self, path: str) -> str | None:
        """Why a file that the change renames, and the target has edited, can be approved only after a rebase."""
        pending = self._pending
        if (paths := pending.renames_of_edited_files.get(path)) is None:
            return None
        old_path, new_path = paths
        edit = Edit(pending.edit_from_base(old_path).old, pending.edit_from_base(new_path).new)
        return self._obstacle(_Rename(old_path, new_path, edit))

    def why_stale(self, record: Record, path: str) -> str | None:
        """Why the record's rename from or to the path may not take the target's edits with it."""
        return self._outcome(record, path).obstacle

    def _outcome(self, record: Record, path: str) -> _Outcome:
        if all(record.files[path]):
            return _Outcome()
        if id(record) not in self._outcomes:
            outcomes = {each: outcome for rename, outcome in self._find_outcomes(record) for each in rename[:2]}
            self._outcomes[id(record)] = record, outcomes
        return self._outcomes[id(record)][1].get(path, _Outcome())

    def _find_outcomes(self, record: Record) -> Iterator[tuple[_Rename, _Outcome]]:
        for rename in self._pending_renames(record):
            if obstacle := self._obstacle(rename):
                yield rename, _Outcome(obstacle=obstacle)
            elif self._applies(rename, record.base):
                yield rename, _Outcome(EditStatus.APPLIES)
        for old_path in _deleted_by(record):
            if not (self._pending.version_at_tip(old_path) or self._pending.edit_on_target(old_path).new):
                new_path = self._pending.target_history.follow_renames(old_path, record.base).path
                if (landed := _rename_in(record, old_path, new_path)) and self._has_landed(landed, record.base):
                    yield landed, _Outcome(EditStatus.LANDED)

    def _pending_renames(self, record: Record) -> Iterator[_Rename]:
        """The record's renames that the change makes too, of files that the target has edited."""
        for old_path in _deleted_by(record):
            is_edited = self._pending.version_at_tip(old_path) not in (None, record.files[old_path].old)
            if is_edited and (rename := _rename_in(record, old_path, self._pending.renames.get(old_path, old_path))):
                yield rename

    def _applies(self, rename: _Rename, base: str | None) -> bool:
        versions = self._pending.target_history.versions
        history = versions(rename.old_path, base)
        # A target that has lacked the old path or had the new one may have taken this rename before, and reverted it.
        return all(history) and not any(versions(rename.new_path, base)) and self._merges(rename, base, history)

    def _has_landed(self, rename: _Rename, base: str | None) -> bool:
        history = self._pending.target_history.versions(rename.old_path, base)
        return self._merges(rename, base, [*filter(None, history)])

    def _merges(self, rename: _Rename, base: str | None, history: list[Version | None]) -> bool:
        """Whether merging the rename with the last of these versions gives what the new path would have."""
        pending, contents, signed = self._pending, self._pending.contents, rename.edit
        start = pending.start_index(rename.old_path, signed.old, base, history)
        would_land = pending.edit_on_target(rename.new_path).new
        if start is None or not signed.new or would_land in (None, CONFLICT):
            return False
        later_versions = history[start + (history[start] == signed.old) :]
        contents.rebuild(rename.new_path, signed.new, [signed.old, *later_versions], would_land)
        return contents.are_similar(*signed) and contents.merge(rename.old_path, *signed, history[-1]) == would_land

    def _obstacle(self, rename: _Rename) -> str | None:
        """A clause that says why the target's edits need review at the new path."""
        if self._requirements.is_stricter(rename.new_path, than=rename.old_path):
            return f"{rename.new_path} has stricter rules than {rename.old_path}"
        return "the rename has been rejected" if self._may_be_rejected(rename) else None

    def _may_be_rejected(self, rename: _Rename) -> bool:
        """A rejection no longer matches once the target's edits are merged in, so the approval must not either."""
        old_path, new_path, edit = rename

        def rejects_deletion(record: Record) -> bool:
            return not record.files[old_path].new and has_finding_on(record, old_path)

        def rejects_addition(record: Record) -> bool:
            rejected = _rename_in(record, old_path, new_path)
            is_corrected = rejected and rejected.edit.old == edit.old and rejected.edit.new != edit.new
            return not (is_corrected or record.files[new_path].old) and has_finding_on(record, new_path)

        about = self._records.about
        return any(about(old_path, "reject", rejects_deletion)) or any(about(new_path, "reject", rejects_addition))


def _deleted_by(record: Record) -> Iterator[str]:
    return (path for path, edit in record.files.items() if not edit.new)


def _rename_in(record: Record, old_path: str, new_path: str) -> _Rename | None:
    """None unless the record deletes the one path and adds the other."""
    deletion, addition = record.files.get(old_path), record.files.get(new_path)
    if deletion and addition and not deletion.new and not addition.old:
        return _Rename(old_path, new_path, Edit(deletion.old, addition.new))
    return None
