"""The result of review for a whole change, which passes as one edit or else commit by commit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from forge_hooks.change import Change
from forge_hooks.findings import ReviewResult, ReviewSummary, Signature
from forge_hooks.git import trees
from forge_hooks.git.history import FirstParentHistory, first_parent_commits
from forge_hooks.review.approval.pending import PendingChange
from forge_hooks.review.approval.status import ChangeReview, FileStatus
from forge_hooks.review.approval.trusted import VerifiedRecord


def file_statuses(review: ChangeReview, only: str | None = None) -> list[FileStatus]:
    """The status of each file. If the change only lacks approvals, and each of its commits passes, those commits'."""
    whole = list(_each_file(review, only))
    refused = [status for status in whole if not status.passes]
    if not refused or any(status.blocking_findings or status.stopped for status in refused):
        return whole
    by_commit = []
    for commit_review in _review_of_each_commit(review) or ():
        for status in _each_file(commit_review, only):
            if not status.passes:
                return whole
            by_commit.append(status)
    return by_commit or whole


def refused_files(review: ChangeReview, only: str | None = None) -> list[FileStatus]:
    """The files that keep the change from landing."""
    return [status for status in file_statuses(review, only) if not status.passes]


def summarize(statuses: Sequence[FileStatus]) -> ReviewSummary:
    records = (each for status in statuses for each in (*status.records, status.override))
    return ReviewSummary(_result(statuses), signatures_of(filter(None, records)))


def signatures_of(records: Iterable[VerifiedRecord]) -> tuple[Signature, ...]:
    """Each record once, oldest first."""
    signatures = {
        Signature(each.record.time, each.name, each.record.kind, each.record.reason, each.id) for each in records
    }
    return tuple(sorted(signatures))


def _result(statuses: Sequence[FileStatus]) -> ReviewResult:
    if not all(status.passes for status in statuses):
        return "unreviewed"
    if any(status.override for status in statuses):
        return "overridden"
    return "approved" if any(status.is_required for status in statuses) else "not-required"


def _each_file(review: ChangeReview, only: str | None) -> Iterator[FileStatus]:
    """With `only`, that path alone is checked, whatever has become of the other files in its approvals."""
    return (review.file_status(path, whole_records=not only) for path in review.paths() if only in (None, path))


def _review_of_each_commit(review: ChangeReview) -> Iterable[ChangeReview] | None:
    """A review for each first-parent commit of the change, as if it landed alone on its parent.

    None if the commits do not start on the target's first-parent history, or the target has since edited their files.
    """
    change, tip = review.pending.change, review.pending.tip
    repo = change.repo
    newest = change.head or change.policy_commit
    if change.head and tip == change.base == repo.commit(change.head).first_parent:
        return None  # It is one commit already.
    history = FirstParentHistory(repo, newest)
    if newest == change.base or change.base not in history or not review.pending.is_untouched_by_target(newest):
        return None

    def review_alone(part: Change) -> ChangeReview:
        pending = PendingChange(part, part.base, history, review.pending.contents)
        return ChangeReview(review.records, pending, review.requirements.for_commit(part))

    def newest_first() -> Iterator[ChangeReview]:
        if change.head is None:
            yield review_alone(change.since(newest))
        for commit in first_parent_commits(repo, newest):
            if commit.id in (change.base, tip):
                return
            files = tuple(trees.diff(repo, commit.first_parent, commit.id))
            yield review_alone(replace(change, base=commit.first_parent, head=commit.id, files=files))

    return newest_first()
