"""The review status of each file of a change: who has approved it, and what it still needs."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

from forge_hooks.policy.guards import is_policy_file
from forge_hooks.policy.model import Reviewer, Rule
from forge_hooks.review.approval.pending import EditStatus, PendingChange
from forge_hooks.review.approval.rejections import FileRejections, ReviewFinding
from forge_hooks.review.approval.requirements import ReviewRules, missing_approvals
from forge_hooks.review.approval.signed_renames import SignedRenames
from forge_hooks.review.approval.trusted import RecordFilter, TrustedRecords, VerifiedRecord
from forge_hooks.review.records.record import Edit, Kind, Record, Version

_APPLIES_OR_LANDED = (EditStatus.APPLIES, EditStatus.LANDED)


class FileStatus(NamedTuple):
    """The result of review for one changed file."""

    path: str
    approvers: frozenset[Reviewer]
    records: list[VerifiedRecord]
    """Their approvals."""
    is_required: bool
    """False if the file's rules ask for no approval."""
    unmet: list[Rule]
    """The rules that still lack approvals."""
    blocking_findings: list[ReviewFinding]
    """Open findings about this very edit. They refuse it whatever approvals it has."""
    awaiting_human: list[ReviewFinding]
    """Humans' open findings about any edit of the same old content. Empty once a human has approved."""
    stopped: bool
    """The file has been rejected `max_rounds` times, so only humans' approvals count."""
    self_approvers: frozenset[Reviewer]
    """The reviewers whose approval does not count because they wrote the edit."""
    override: VerifiedRecord | None = None
    """The record that lets the file land although `unmet` is not empty."""

    @property
    def is_approved(self) -> bool:
        return not self.unmet

    @property
    def passes(self) -> bool:
        return (self.is_approved or self.override is not None) and not self.blocking_findings


class ChangeReview:
    """Works out, for each file of a change, who has approved it and what it still needs."""

    def __init__(self, records: TrustedRecords, pending: PendingChange, requirements: ReviewRules) -> None:
        self.records = records
        self.pending = pending
        self.requirements = requirements
        self.signed_renames = SignedRenames(records, pending, requirements)
        self._rejections: dict[str, FileRejections] = {}
        self._edit_statuses: dict[tuple[str, Edit, str | None], EditStatus] = {}
        self._stale_files: dict[str, str | None] = {}

    def paths(self) -> list[str]:
        """The paths that need review: changed, not exempt, and different from what the target already has."""
        changed = (file.path for file in self.pending.change.files if not self.requirements.is_exempt(file.path))
        return [path for path in changed if (edit := self.pending.edit_on_target(path)).old != edit.new]

    def rejections_of(self, path: str) -> FileRejections:
        if path not in self._rejections:
            self._rejections[path] = FileRejections(self.records, self.pending, path)
        return self._rejections[path]

    def file_status(self, path: str, *, whole_records: bool = True) -> FileStatus:
        """The file's status.

        Once every rule is met, the search goes on only among approvals of the same old content. Opening all of a
        file's earlier approvals, only to name one more approver, would make every check slower as history grows.
        """
        counted: list[VerifiedRecord] = []
        for approval in self.approvals(path, whole_records=whole_records):
            counted.append(approval)
            status = self._status_given(path, counted)
            if status.is_approved:
                others = self._approvals_beside(path, counted, whole_records)
                return self._status_given(path, [*counted, *others]) if others else status
        status = self._status_given(path, counted)
        return status._replace(override=self.override_of(path, whole_records=whole_records)) if status.unmet else status

    def why_not_counted(self, reviewer: Reviewer, path: str) -> str | None:
        """Why an approval of the file by this reviewer would not count, as a clause. None if it would."""
        if why := self.why_outside_paths(reviewer, path):
            return why
        if reviewer.upgrades and (why := self.requirements.why_not_an_upgrade(self.pending.path_on_target(path))):
            return f"{reviewer.name} approves only upgrades, and {why}"
        is_author = self.requirements.own_commit(reviewer, path) is not None
        return f"{reviewer.name} is one of its authors" if is_author else None

    def why_outside_paths(self, reviewer: Reviewer, path: str) -> str | None:
        """A clause if none of the reviewer's records would count for the file."""
        is_covered = self.requirements.is_in_paths(reviewer, self.pending.path_on_target(path))
        return None if is_covered else f"it is outside the `paths` of {reviewer.name}"

    def approvals(self, path: str, *, whole_records: bool = True, kind: Kind = "approve") -> Iterator[VerifiedRecord]:
        """The approvals, or overrides, that apply to the file. Those of its recent versions are tried first.

        With `whole_records`, an approval counts only if all the other files in it land as approved too.
        """
        if self.records.store.has_any(path, f"{kind}-"):
            yield from self._approvals_listing(path, path, whole_records, kind)
        for former in self.pending.target_history.former_paths(path):
            for approval in self._approvals_listing(former, path, whole_records, kind):
                if not self._is_blocked_under_former_path(approval, former, path):
                    # Callers look the edit up by the path that they asked about.
                    files = ChainMap(
                        {path: approval.record.files[former]}, cast("dict[str, Edit]", approval.record.files)
                    )
                    yield approval._replace(record=replace(approval.record, files=files))

    def override_of(self, path: str, *, whole_records: bool = True) -> VerifiedRecord | None:
        """An override that applies to the file, whether or not the file needs one."""
        if not self.records.policy.review.override:
            return None
        landing_path = self.pending.path_on_target(path)
        overrides = self.approvals(path, whole_records=whole_records, kind="override")
        return next((each for each in overrides if self.requirements.can_override(each.reviewer, landing_path)), None)

    def recent_versions(self, path: str) -> Iterable[Version | None]:
        """The versions that an approval of the file is likely to start from. Empty if the file has no approvals."""
        if not self.records.store.has_any(path, "approve-"):
            return ()
        return chain(self.pending.old_versions(path), self.pending.recent_versions(path))

    def edit_status(self, record: Record, path: str) -> EditStatus:
        """Whether the record's edit of one file still applies."""
        key = path, record.files[path], record.base
        if key not in self._edit_statuses:
            self._edit_statuses[key] = self.pending.edit_status(*key)
        status, lower_versions = self._edit_statuses[key], record.via.get(path)
        if status not in _APPLIES_OR_LANDED and (as_rename := self.signed_renames.status(record, path)):
            return as_rename
        # A rejection does not list the lower branches of a stack, so it is no longer matched once they land.
        # If the approval of the same edit still were, the rejected edit would get through.
        if lower_versions and status not in _APPLIES_OR_LANDED and not self._was_rejected(path, record.files[path]):
            return self.pending.status_on_stack(*key, lower_versions) or status
        return status

    def first_stale_file(self, approval: VerifiedRecord) -> str | None:
        """A file in the approval that would not end up as approved. An approval counts for all its files or none."""
        if approval.id not in self._stale_files:
            record = approval.record
            stale = (path for path in record.files if self.edit_status(record, path) not in _APPLIES_OR_LANDED)
            self._stale_files[approval.id] = next(stale, None)
        return self._stale_files[approval.id]

    def _approvals_beside(self, path: str, counted: list[VerifiedRecord], whole_records: bool) -> list[VerifiedRecord]:
        """Other reviewers' approvals that count, and start from the same content as the change or one of `counted`."""
        reviewers = {approval.reviewer for approval in counted}
        starts = {*self.pending.old_versions(path), *(approval.record.files[path].old for approval in counted)}
        return [
            approval
            for old in starts
            for approval in self.records.starting_from(path, "approve", old, self._could_apply(path, path))
            if approval.reviewer not in reviewers and self._counts(approval, path, path, whole_records)
        ]

    def _could_apply(self, listed: str, path: str) -> RecordFilter:
        """A quick test, made before a record's signature is verified."""
        edit = self.pending.edit_on_target(path)

        def could_apply(record: Record) -> bool:
            return (
                edit.old in record.via.get(listed, ())  # A lower branch of its stack has landed.
                or self.pending.contents.could_become(path, record.files[listed], edit)
                or self.signed_renames.status(record, listed) is EditStatus.APPLIES
            )

        return could_apply

    def _approvals_listing(self, listed: str, path: str, whole_records: bool, kind: Kind) -> Iterator[VerifiedRecord]:
        """The approvals whose edit of `listed` is the change's edit of `path`. The two differ after a rename."""
        could_apply = self._could_apply(listed, path)
        likely_versions = self.recent_versions(listed)
        likely = (self.records.starting_from(listed, kind, old, could_apply) for old in likely_versions)
        tried: set[str] = set()
        for approval in chain(chain.from_iterable(likely), self.records.about(listed, kind, could_apply)):
            if approval.id not in tried:
                tried.add(approval.id)
                if self._counts(approval, listed, path, whole_records):
                    yield approval

    def _counts(self, approval: VerifiedRecord, listed: str, path: str, whole_records: bool) -> bool:
        record, landing_path = approval.record, self.pending.path_on_target(path)
        return (
            self.edit_status(record, listed) is EditStatus.APPLIES
            and not (approval.host and is_policy_file(landing_path))
            and self.pending.history_for(listed, record.files[listed], record.base).path == landing_path
            and not (whole_records and self.first_stale_file(approval))
            and not self.rejections_of(path).is_withdrawn(approval)
        )

    def _is_blocked_under_former_path(self, approval: VerifiedRecord, former: str, path: str) -> bool:
        """Whether rejections from before a rename would keep the approval from landing the edit."""
        rejections = FileRejections(self.records, self.pending, former, renamed_to=path)
        if rejections.blocking_findings or rejections.is_withdrawn(approval):
            return True
        versions = [approval.record.files[former].old, *self.pending.old_versions(path)]
        return not approval.reviewer.is_human and any(
            rejections.reached_max_rounds(old) or rejections.open_findings_by_humans(old) for old in versions
        )

    def _was_rejected(self, path: str, edit: Edit) -> bool:
        rejections = self.rejections_of(path).of_old_content(edit.old)
        return any(rejection.record.files[path] == edit for rejection in rejections)

    def _status_given(self, path: str, approvals: list[VerifiedRecord]) -> FileStatus:
        """The file's status with exactly these approvals, less those whose reviewer does not count for it."""
        reviewers = {approval.reviewer for approval in approvals}
        self_approvers = {r for r in reviewers if self.requirements.own_commit(r, path) is not None}
        approvals = [approval for approval in approvals if not self.why_not_counted(approval.reviewer, path)]
        rejections = self.rejections_of(path)
        human_approved = any(approval.reviewer.is_human for approval in approvals)

        def awaiting_human(versions: Iterable[Version | None]) -> list[ReviewFinding]:
            if human_approved:
                return []
            return [finding for old in versions for finding in rejections.open_findings_by_humans(old)]

        def is_stopped(versions: Iterable[Version | None]) -> bool:
            return any(map(rejections.reached_max_rounds, versions))

        current = self.pending.old_versions(path)
        records, versions_to_report = [], dict.fromkeys(current)
        for approval in approvals:
            # Also check the version that the approval started from. Otherwise, once the target edits the file,
            # an agent's approval would escape the limit on rejections, or a human's open finding.
            versions = dict.fromkeys([*current, approval.record.files[path].old])
            if approval.reviewer.is_human or not (is_stopped(versions) or awaiting_human(versions)):
                records.append(approval)
            else:
                versions_to_report |= versions
        approvers = frozenset(approval.reviewer for approval in records)
        rules = self.requirements.rules(self.pending.path_on_target(path), path)
        return FileStatus(
            path=path,
            approvers=approvers,
            records=records,
            is_required=any(rule.approvals for rule in rules),
            unmet=[rule for rule in rules if missing_approvals(rule, approvers).total],
            blocking_findings=rejections.blocking_findings,
            awaiting_human=awaiting_human(versions_to_report),
            stopped=is_stopped(versions_to_report),
            self_approvers=frozenset(self_approvers),
        )
