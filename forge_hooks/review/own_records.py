"""What one reviewer has already signed about a change."""

from collections.abc import Iterator, Sequence

from forge_hooks.policy.model import Reviewer
from forge_hooks.review.ledger import Signed, reviewers_by_key
from forge_hooks.review.subject import Subject


def counted_verdict(subject: Subject, reviewer: Reviewer, paths: Sequence[str]) -> Signed | None:
    """The reviewer's rejection that still vetoes one of the paths, else their approval that counts for them all."""
    case = subject.case
    for veto in (veto for path in paths for veto in case.dispute(path).vetoes):
        if veto.rejection.reviewer == reviewer:
            return veto.rejection
    found = None
    pending = set(case.paths())
    for path in (path for path in paths if path in pending):
        found = next((approval for approval in case.approvals(path) if approval.reviewer == reviewer), None)
        if found is None:
            return None
    return found


def own_records(subject: Subject, reviewer: Reviewer, path: str) -> Iterator[Signed]:
    """The reviewer's approvals and rejections that list an edit of the path's present or recent content."""
    ledger, proposal = subject.case.ledger, subject.case.proposal
    keys = {key for key, owner in reviewers_by_key(subject.policy).items() if owner == reviewer}
    if ledger.store.has_any(path, ""):
        for old in dict.fromkeys([*proposal.old_versions(path), *proposal.recent_versions(path)]):
            yield from ledger.starting_from(path, "approve", old, lambda record: record.signer in keys)
            yield from ledger.starting_from(path, "reject", old, lambda record: record.signer in keys)
