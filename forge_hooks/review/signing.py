"""Drafting, signing and filing records."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.landing import COMMIT_POLICY
from forge_hooks.policy.model import POLICY_FILE, Reviewer
from forge_hooks.policy.source import standing_policy
from forge_hooks.review import sync
from forge_hooks.review.envelope import Envelope, refuse_oversized, signed_message
from forge_hooks.review.keys import SigningKey
from forge_hooks.review.ledger import Signed, reviewers_by_key
from forge_hooks.review.own_records import approved_below, own_records
from forge_hooks.review.policies import pending_policies
from forge_hooks.review.proposal import Fate
from forge_hooks.review.record import Kind, Record, Remark, encode_record
from forge_hooks.review.subject import Subject
from forge_hooks.review.writing import add_record
from forge_hooks.text import well_formed


class Signer(NamedTuple):
    reviewer: Reviewer
    key: SigningKey
    enrolled: bool
    """False while only a policy that has not landed lists the key."""


def identify(subject: Subject, key: SigningKey) -> Signer:
    if not subject.policy.reviewers or subject.policy.id is None:
        raise UsageError("review is not set up in this repository", "forge-hooks reviewer add NAME PUBKEY_FILE")
    for policy in (subject.policy, *pending_policies(subject.change)):
        if reviewer := reviewers_by_key(policy).get(key.public.fingerprint):
            return Signer(reviewer, key, policy is subject.policy)
    raise UsageError(
        f"the key {key.public.fingerprint} belongs to no reviewer in {POLICY_FILE}",
        "choose another with --key, or have a maintainer run: forge-hooks reviewer add NAME PUBKEY_FILE",
        code="review-signer-unknown",
    )


def draft(subject: Subject, signer: Signer, kind: Kind, paths: Sequence[str], reason: str = "") -> Record:
    return Record(
        kind=kind,
        repository=str(subject.policy.id),
        target=subject.target,
        base=subject.bases()[0],
        signer=signer.key.public.fingerprint,
        time=int(time.time()),
        files={path: subject.edit(path) for path in paths},
        seen=tuple(sorted({found.id for path in paths for found in _known(subject, signer.reviewer, path)})),
        reason=well_formed(reason),
    )


def approval(subject: Subject, signer: Signer, paths: Sequence[str] | None = None, reason: str = "") -> Record:
    """Of the subject's paths, or only of those given."""
    record = draft(subject, signer, "approve", _something(subject, paths), reason)
    stacks = {path: approved_below(subject, signer.reviewer, path) for path in record.files}
    record = replace(record, via={path: versions for path, versions in stacks.items() if versions})
    # The remote's commit outlives a rebase. Only where local commits would spend or void the approval is it no use.
    for base in subject.bases():
        if all(subject.case.proposal.fate(path, edit, base) is Fate.CARRIES for path, edit in record.files.items()):
            return replace(record, base=base)
    return record


def rejection(
    subject: Subject, signer: Signer, findings: Iterable[Remark], paths: Sequence[str] | None = None, reason: str = ""
) -> Record:
    record = draft(subject, signer, "reject", _something(subject, paths), reason)
    remarks = tuple(remark._replace(text=well_formed(remark.text)) for remark in findings)
    if not remarks:
        raise UsageError("a rejection needs a finding", "add: --finding PATH:LINE:TEXT")
    for remark in remarks:
        if remark.path not in record.files or subject.case.demands.is_exempt(remark.path):
            message = f"a finding is about {remark.path}, which is not under review in {subject}"
            raise UsageError(message, "name one of the files of: forge-hooks review show")
    return replace(record, findings=remarks)


def sign_and_store(subject: Subject, signer: Signer, record: Record) -> Signed:
    """Afterwards, `subject.refreshed()` sees the record, and `publish` shares it."""
    payload = encode_record(record)
    try:
        envelope = Envelope.of(payload, signer.key.sign(signed_message(payload)))
        refuse_oversized(len(envelope.encode()))
        envelope.verify()
    except ValueError as error:
        raise UsageError(f"the record would be invalid, so it was not stored: {error}") from error
    add_record(subject.repo, envelope, subject.remote)
    return Signed(envelope.id, record, signer.reviewer)


def publish(repo: Repository, remote: str | None) -> sync.Published | None:
    """Share the stored records. None if there is nowhere to put them yet."""
    try:
        return sync.publish(repo, remote) if remote else None
    except CannotCheckError as error:
        raise CannotCheckError(
            f"the record is signed and kept here, but not published: {error.message}", "forge-hooks review sync"
        ) from error


def _known(subject: Subject, reviewer: Reviewer, path: str) -> list[Signed]:
    return [*subject.case.dispute(path).rejections, *own_records(subject, reviewer, path)]


def _something(subject: Subject, paths: Sequence[str] | None) -> Sequence[str]:
    paths = subject.paths if paths is None else paths
    if not paths:
        raise UsageError(f"there is nothing to review in {subject}", _how_to_name_a_change(subject))
    return paths


def _how_to_name_a_change(subject: Subject) -> str:
    repo = subject.repo
    if not standing_policy(repo, repo.head()).policy.reviewers:
        return f"review starts once the policy is committed and pushed, which needs no approval: {COMMIT_POLICY}"
    if subject.change.mode == "staged":
        return "name the change: stage it first, or drop --staged"
    return "name the change: stage it and add --staged, or give a commit with --rev REV"
