"""Looks up what one reviewer has already signed about a change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forge_hooks.git.trees import entry_at
from forge_hooks.policy.model import Reviewer
from forge_hooks.review.approval.contents import CONFLICT
from forge_hooks.review.approval.pending import EditStatus
from forge_hooks.review.approval.trusted import VerifiedRecord
from forge_hooks.review.records.record import Record, Version
from forge_hooks.review.workflow.request import ReviewRequest


class PreviousReview(NamedTuple):
    """A reviewer's latest approval or rejection of one file."""

    signed: VerifiedRecord
    version: Version | None
    """What they reviewed then, merged onto the file as it is at the change's base."""


def existing_verdict(request: ReviewRequest, reviewer: Reviewer, paths: Sequence[str]) -> VerifiedRecord | None:
    """The reviewer's rejection, if it still blocks one of the paths. Otherwise an approval, if they approved all."""
    review = request.review
    for path in paths:
        for finding in review.rejections_of(path).blocking_findings:
            if finding.rejection.reviewer == reviewer:
                return finding.rejection
    approval = None
    needing_review = set(review.paths())
    for path in (path for path in paths if path in needing_review):
        approval = next((signed for signed in review.approvals(path) if signed.reviewer == reviewer), None)
        if approval is None:
            return None
    return approval


def records_by(request: ReviewRequest, reviewer: Reviewer, path: str) -> Iterator[VerifiedRecord]:
    """The reviewer's approvals and rejections of edits that start from the file's current or a recent version."""
    records, pending = request.review.records, request.review.pending
    if records.store.has_any(path, ""):

        def is_theirs(record: Record) -> bool:
            return records.reviewer_of(record) == reviewer

        for old in dict.fromkeys([*pending.old_versions(path), *pending.recent_versions(path)]):
            yield from records.starting_from(path, "approve", old, is_theirs)
            yield from records.starting_from(path, "reject", old, is_theirs)


def previous_review(request: ReviewRequest, reviewer: Reviewer, path: str) -> PreviousReview | None:
    """The reviewer's latest record of the file, unless its edit has landed since or no longer merges."""
    review, base_version = request.review, request.edit(path).old
    contents = review.pending.contents
    records = list(records_by(request, reviewer, path))
    superseded = {record_id for signed in records for record_id in signed.record.seen}
    for signed in (signed for signed in records if signed.id not in superseded):
        reviewed = contents.merge(path, *signed.record.files[path], base_version)
        if reviewed in (CONFLICT, base_version):
            continue
        has_landed = review.edit_status(signed.record, path) in (EditStatus.LANDED, EditStatus.UNDONE)
        if not has_landed and (reviewed is None or request.has_blob(reviewed) or contents.read(reviewed) is not None):
            return PreviousReview(signed, reviewed)
    return None


def approved_lower_in_stack(request: ReviewRequest, reviewer: Reviewer, path: str) -> tuple[Version, ...]:
    """The versions of the file that the reviewer approved on the branches that this one is stacked on, oldest first.

    A version must be both approved and in one of the change's commits. Nobody reviews intermediate commits, and an
    approval alone could be of a competing edit.
    """
    edit, previous = request.edit(path), previous_review(request, reviewer, path)
    record = previous.signed.record if previous else None
    if record is None or record.kind != "approve" or record.files[path].old != edit.old:
        return ()
    contents = request.review.pending.contents
    committed = {contents.version(entry_at(request.repo, commit, path)) for commit in request.commits}
    approved = (*record.via.get(path, ()), record.files[path].new)
    return tuple(version for version in approved if version and version in committed and version != edit.new)
