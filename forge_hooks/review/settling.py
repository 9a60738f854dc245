"""Drafting the records that settle a dispute: answers, waivers and reopenings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forge_hooks.errors import UsageError
from forge_hooks.review.dispute import Objection, objections_of, why_not_an_answer
from forge_hooks.review.ledger import human_maintainers
from forge_hooks.review.record import Record
from forge_hooks.review.signing import Signer, draft
from forge_hooks.review.subject import Subject

_FINDING_ID = re.compile(r"([0-9a-f]{12,64})-([0-9]{1,9})")
_LIST_THEM = "see the open findings and their ids: forge-hooks review status"


def find_objections(subject: Subject, ids: Sequence[str]) -> list[Objection]:
    return [_find(subject, text) for text in dict.fromkeys(ids)]


def answer(subject: Subject, signer: Signer, objections: Sequence[Objection], by: str) -> Record:
    if subject.edit(by) == (None, None):
        raise UsageError(f"there is no file {by} in {subject}", "give --by the file that holds the fix")
    paths = list(dict.fromkeys([*(found.remark.path for found in objections), by]))
    record = replace(draft(subject, signer, "answer", paths), closes=tuple(found.id for found in objections))
    for found in objections:
        if why := why_not_an_answer(found, signer.reviewer, {by: record.files[by]}):
            raise _not_allowed(f"finding {found.short_id} cannot be answered so: {why}", subject, "waive it")
    return record


def waiver(subject: Subject, signer: Signer, objections: Sequence[Objection], reason: str) -> Record:
    _require_maintainer(subject, signer, "waive a finding")
    files = {found.remark.path: found.rejection.record.files[found.remark.path] for found in objections}
    record = draft(subject, signer, "waive", (), reason)
    return replace(record, files=files, closes=tuple(found.id for found in objections))


def reopening(subject: Subject, signer: Signer, path: str, reason: str) -> Record:
    _require_maintainer(subject, signer, "reopen a file")
    dispute = subject.case.dispute(path)
    # A stop outlasts a rebase for as long as an approval from before it does.
    olds = {found.record.files[path].old for found in subject.case.approvals(path, whole_records=False)}
    rounds = [*dispute.rejections, *(found for old in olds for found in dispute.of_old_content(old))]
    if not rounds:
        raise UsageError(f"{path} has no rejection in {subject}, so there is nothing to reopen", _LIST_THEM)
    record = draft(subject, signer, "reopen", [path], reason)
    return replace(record, seen=tuple(sorted({*record.seen, *(found.id for found in rounds)})))


def _find(subject: Subject, text: str) -> Objection:
    parts = _FINDING_ID.fullmatch(text)
    if parts is None:
        raise UsageError(f"{text} is not the id of a finding, which looks like 3f2a9c41d07b-1", _LIST_THEM)
    ledger = subject.case.ledger
    named = ledger.store.rejections_named(parts[1], (file.path for file in subject.change.files))
    if len(named) > 1:
        raise UsageError(
            f"{text} fits several records", "give the record's whole id: forge-hooks review log --format json"
        )
    for envelope in named:
        if why := ledger.why_ignored(envelope.record):
            raise UsageError(f"finding {text} does not count for {subject.target}: it {why}", "check --target")
    for objection in (found for rejection in ledger.counted(named) for found in objections_of(rejection)):
        if objection.number == int(parts[2]):
            return objection
    raise UsageError(
        f"there is no finding {text}", f"fetch the records with `forge-hooks review sync`, and {_LIST_THEM}"
    )


def _require_maintainer(subject: Subject, signer: Signer, action: str) -> None:
    if signer.reviewer.name not in human_maintainers(subject.policy):
        raise _not_allowed(
            f"only a human maintainer can {action}, and {signer.reviewer.name} is none", subject, "do it"
        )


def _not_allowed(message: str, subject: Subject, action: str) -> UsageError:
    return UsageError(message, f"ask {' or '.join(human_maintainers(subject.policy))} to {action}")
