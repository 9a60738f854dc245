"""What one reviewer has already signed about a change."""

from collections.abc import Iterator, Sequence

from forge_hooks.git.trees import entry_at
from forge_hooks.policy.model import Reviewer
from forge_hooks.review.contents import CONFLICT
from forge_hooks.review.ledger import Signed, reviewers_by_key
from forge_hooks.review.proposal import Fate
from forge_hooks.review.record import Version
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


def last_seen(subject: Subject, reviewer: Reviewer, path: str) -> tuple[Signed, Version | None] | None:
    """The reviewer's last record of the file, and what it showed them, moved onto the present old content."""
    case, edit = subject.case, subject.edit(path)
    records = list(own_records(subject, reviewer, path))
    superseded = {earlier for found in records for earlier in found.record.seen}
    for found in (found for found in records if found.id not in superseded):
        shown = case.proposal.contents.merge(path, *found.record.files[path], edit.old)
        pending = shown not in (CONFLICT, edit.old) and case.fate(found.record, path) not in (Fate.LANDED, Fate.UNDONE)
        if pending and (shown is None or case.proposal.contents.read(shown) is not None):
            return found, shown
    return None


def approved_below(subject: Subject, reviewer: Reviewer, path: str) -> tuple[Version, ...]:
    """The contents that the reviewer approved last, one on top of another, and that the change's commits build on.

    Commits alone prove nothing, since nobody reviews them, and an approval alone may be of a rival edit.
    """
    edit, last = subject.edit(path), last_seen(subject, reviewer, path)
    if last is None or last[0].record.kind != "approve" or last[0].record.files[path].old != edit.old:
        return ()
    record, contents = last[0].record, subject.case.proposal.contents
    built_on = {contents.version(entry_at(subject.repo, commit, path)) for commit in subject.commits}
    approved = (*record.via.get(path, ()), record.files[path].new)
    return tuple(version for version in approved if version and version in built_on and version != edit.new)
