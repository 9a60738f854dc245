"""Builds review records of every kind, and signs, stores and publishes them."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from forge_hooks.change import Mode
from forge_hooks.codes.review import REVIEW_SIGNER_UNKNOWN
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.commands import COMMIT_POLICY
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import POLICY_FILE, Policy, Reviewer
from forge_hooks.policy.reviewers import human_maintainers, reviewers_by_key
from forge_hooks.review.approval.pending import EditStatus
from forge_hooks.review.approval.rejections import ReviewFinding, findings_in, why_not_an_answer
from forge_hooks.review.approval.trusted import VerifiedRecord
from forge_hooks.review.records.delta import Delta
from forge_hooks.review.records.envelope import Envelope, refuse_oversized, signed_message
from forge_hooks.review.records.keys import SigningKey
from forge_hooks.review.records.record import Edit, FindingText, Kind, Record, TooLargeError, encode_record, is_masked
from forge_hooks.review.store import sync
from forge_hooks.review.store.branch_name import NameTakenError
from forge_hooks.review.store.sync import add_record
from forge_hooks.review.workflow.own_records import approved_lower_in_stack, records_by
from forge_hooks.review.workflow.policies import unlanded_policies
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.secrecy import secrets_of
from forge_hooks.util.text import escape_surrogates

_FINDING_ID = re.compile(r"(?P<record>[0-9a-f]{12,64})-(?P<number>[0-9]{1,9})")


class Signer(NamedTuple):
    """A signing key, and the reviewer that it belongs to."""

    reviewer: Reviewer
    key: SigningKey
    key_has_landed: bool
    """False if the key is listed only in a policy that has not landed, so that its records do not count yet."""


def identify(request: ReviewRequest, key: SigningKey) -> Signer:
    """Find the reviewer that the key belongs to."""
    return signer_among([request.policy, *unlanded_policies(request.change)], key)


def signer_among(policies: Sequence[Policy], key: SigningKey, *, as_host: bool = False) -> Signer:
    """Find the key's reviewer in the policy that applies, which is the first, or else in one that has not landed."""
    if not policies[0].reviewers or policies[0].id is None:
        raise UsageError("review is not set up in this repository", "forge-hooks reviewer add NAME KEYS_FILE")
    for policy in policies:
        if reviewer := reviewers_by_key(policy).get(key.public.fingerprint):
            if reviewer.is_host != as_host:
                raise _wrong_kind_of_key(reviewer)
            return Signer(reviewer, key, policy is policies[0])
    raise UsageError(
        f"the key {key.public.fingerprint} belongs to no reviewer in {POLICY_FILE}",
        "choose another with --key, or have a maintainer run: forge-hooks reviewer add NAME KEYS_FILE",
        code=REVIEW_SIGNER_UNKNOWN,
    )


def _wrong_kind_of_key(owner: Reviewer) -> UsageError:
    if owner.is_host:
        message = f"{owner.name} is a host, which approves nothing itself"
        return UsageError(message, "choose a reviewer's own key with --key, or run: forge-hooks review import")
    message = f"the key of {owner.name} cannot sign for other reviewers"
    return UsageError(message, "give the job a key of its own: forge-hooks reviewer add NAME KEYS_FILE --host")


def draft(request: ReviewRequest, signer: Signer, kind: Kind, paths: Sequence[str], reason: str = "") -> Record:
    """An unsigned record about these files, with the fields that all kinds share."""
    earlier = {signed.id for path in paths for signed in _records_known_to(request, signer.reviewer, path)}
    return Record(
        kind=kind,
        repository=str(request.policy.id),
        target=request.target,
        base=request.candidate_bases()[0],
        signer=signer.key.public.fingerprint,
        time=int(time.time()),
        files={path: request.edit(path) for path in paths},
        seen=tuple(sorted(earlier)),
        reason=escape_surrogates(secrets_of(request).hide_in(reason)),
    )


def approval(
    request: ReviewRequest, signer: Signer, paths: Sequence[str] | None = None, reason: str = "", kind: Kind = "approve"
) -> Record:
    """An unsigned approval or override of `paths`, by default all of the request's."""
    record = draft(request, signer, kind, _paths_to_sign(request, paths), reason)
    via = {path: approved_lower_in_stack(request, signer.reviewer, path) for path in record.files}
    record = replace(record, via={path: versions for path, versions in via.items() if versions})
    # Prefer the remote's commit as the base, since a rebase does not replace it. Use the local one only if the
    # target's unpushed commits would otherwise make the approval stale.
    bases = request.candidate_bases()
    for base in bases if len(bases) > 1 else ():
        if all(
            request.review.pending.edit_status(path, edit, base) is EditStatus.APPLIES
            for path, edit in record.files.items()
        ):
            return replace(record, base=base)
    return record


def rejection(
    request: ReviewRequest,
    signer: Signer,
    findings: Iterable[FindingText],
    paths: Sequence[str] | None = None,
    reason: str = "",
) -> Record:
    """An unsigned rejection. It lists the files reviewed, and blocks those that the findings name."""
    secrets = secrets_of(request)
    record = draft(request, signer, "reject", _paths_to_sign(request, paths), reason)
    finding_texts = tuple(each._replace(text=escape_surrogates(secrets.hide_in(each.text))) for each in findings)
    if not finding_texts:
        raise UsageError("a rejection needs a finding", "add: --finding PATH:LINE:TEXT")
    for finding in finding_texts:
        if finding.path not in record.files or request.review.requirements.is_exempt(finding.path):
            message = f"a finding is about {finding.path}, which is not under review in {request}"
            raise UsageError(message, f"name one of the files listed by: {request.command('show')}")
    # Even a masked version lets a patient guesser confirm a short secret, so it is listed only where it must be.
    named = {finding.path for finding in finding_texts}
    files = {
        path: edit for path, edit in record.files.items() if path in named or not secrets.is_sensitive(path, edit.new)
    }
    return replace(record, files=files, findings=finding_texts)


def sign_and_store(request: ReviewRequest, signer: Signer, record: Record) -> VerifiedRecord:
    """Add the signed record to the local store. `request.refreshed()` then sees it, and `publish` pushes it."""
    published = secrets_of(request).mask(record)
    try:
        envelope = signed_envelope(published, signer.key)
    except TooLargeError as error:
        fix = f"sign it folder by folder: {request.command(record.kind)} FOLDER"
        raise UsageError(f"a record of {len(record.files):,} files cannot be stored: {error}", fix) from error
    except ValueError as error:
        raise UsageError(f"the record would be invalid, so it was not stored: {error}") from error
    add_record(request.repo, envelope, request.remote, _deltas_of(request, published))
    return VerifiedRecord(envelope.id, record, signer.reviewer)


def signed_envelope(record: Record, key: SigningKey) -> Envelope:
    """Raises ValueError for a record that no reader would accept."""
    payload = encode_record(record)
    envelope = Envelope.of(payload, key.sign(signed_message(payload)))
    refuse_oversized(len(envelope.encode()))
    envelope.verify()
    return envelope


def publish(repo: Repository, remote: str | None) -> sync.Published | None:
    """Push the local records. Returns None if there is no remote, or it has no branch yet."""
    try:
        return sync.publish(repo, remote) if remote else None
    except CannotCheckError as error:
        fix = error.fix if isinstance(error, NameTakenError) else "forge-hooks review sync"
        raise CannotCheckError(
            f"the record is signed and kept here, but not published: {error.message}", fix
        ) from error


def _deltas_of(request: ReviewRequest, record: Record) -> list[Delta]:
    """What lets any clone rebuild the signed content. Nothing is kept of a masked file, not even hashes of lines."""
    pending = request.review.pending
    edits = {path: edit for path, edit in record.files.items() if not any(map(is_masked, edit))}
    for old_path, new_path in pending.renames.items():
        if old_path in edits and new_path in edits:
            edits[new_path] = Edit(edits[old_path].old, edits[new_path].new)
    one_path_by_edit = {edit: path for path, edit in edits.items() if path != POLICY_FILE}
    deltas = (pending.contents.delta_of(path, edit) for edit, path in one_path_by_edit.items())
    return [*dict.fromkeys(filter(None, deltas))]


def _records_known_to(request: ReviewRequest, reviewer: Reviewer, path: str) -> list[VerifiedRecord]:
    """The file's rejections, which the signing screen shows, and the reviewer's own earlier records."""
    return [*request.review.rejections_of(path).rejections, *records_by(request, reviewer, path)]


def _paths_to_sign(request: ReviewRequest, paths: Sequence[str] | None) -> Sequence[str]:
    """The paths that a record will list. It is a usage error if there are none."""
    paths = request.paths if paths is None else paths
    if not paths:
        raise UsageError(f"there is nothing to review in {request}", _fix_for_empty_change(request))
    return paths


def _fix_for_empty_change(request: ReviewRequest) -> str:
    repo = request.repo
    if not last_valid_policy(repo, repo.head()).policy.reviewers:
        return f"review starts once the policy is committed and pushed, which needs no approval: {COMMIT_POLICY}"
    if request.change.mode is Mode.STAGED:
        return "stage the change first, or drop --staged"
    return "to select a change, stage it and add --staged, or give a commit with --rev REV"


def find_findings(request: ReviewRequest, ids: Sequence[str]) -> list[ReviewFinding]:
    """The findings with these ids, which may be abbreviated as `review status` prints them."""
    return [_find_finding(request, finding_id) for finding_id in dict.fromkeys(ids)]


def answer(request: ReviewRequest, signer: Signer, findings: Sequence[ReviewFinding], fix_path: str) -> Record:
    """An unsigned record that closes the findings because another file, `fix_path`, deals with them."""
    if request.edit(fix_path) == (None, None):
        raise UsageError(f"there is no file {fix_path} in {request}", "give --by the file that contains the fix")
    paths = list(dict.fromkeys([*(finding.details.path for finding in findings), fix_path]))
    record = replace(draft(request, signer, "answer", paths), closes=tuple(finding.id for finding in findings))
    for finding in findings:
        if why := why_not_an_answer(finding, signer.reviewer, {fix_path: record.files[fix_path]}):
            message = f"finding {finding.short_id} cannot be answered this way: {why}"
            raise UsageError(message, _ask_maintainers(request, "waive it"))
    return record


def waiver(request: ReviewRequest, signer: Signer, findings: Sequence[ReviewFinding], reason: str) -> Record:
    """An unsigned record that closes the findings without a fix."""
    _require_maintainer(request, signer, "waive a finding")
    files = {finding.details.path: finding.rejection.record.files[finding.details.path] for finding in findings}
    record = draft(request, signer, "waive", (), reason)
    return replace(record, files=files, closes=tuple(finding.id for finding in findings))


def reopening(request: ReviewRequest, signer: Signer, path: str, reason: str) -> Record:
    """An unsigned record that stops the file's rejections so far from counting towards `max_rounds`."""
    _require_maintainer(request, signer, "reopen a file")
    history = request.review.rejections_of(path)
    rejections = list(history.rejections)
    # An approval from before a rebase is still subject to the rejections of the version that it started from.
    for old in {signed.record.files[path].old for signed in request.review.approvals(path, whole_records=False)}:
        rejections += history.of_old_content(old)
    if not rejections:
        raise UsageError(
            f"{path} has no rejection in {request}, so there is nothing to reopen", _list_findings(request)
        )
    record = draft(request, signer, "reopen", [path], reason)
    return replace(record, seen=tuple(sorted({*record.seen, *(rejection.id for rejection in rejections)})))


def _find_finding(request: ReviewRequest, finding_id: str) -> ReviewFinding:
    match = _FINDING_ID.fullmatch(finding_id)
    if match is None:
        raise UsageError(
            f"{finding_id} is not the id of a finding, which looks like 3f2a9c41d07b-1", _list_findings(request)
        )
    records = request.review.records
    envelopes = records.store.rejections_named(match["record"], (file.path for file in request.change.files))
    if len(envelopes) > 1:
        raise UsageError(
            f"{finding_id} matches several records", "give the record's full id: forge-hooks review log --format json"
        )
    for envelope in envelopes:
        if why := records.why_ignored(envelope.record):
            raise UsageError(f"finding {finding_id} does not count for {request.target}: it {why}", "check --target")
    for rejection in records.counted(envelopes):
        for finding in findings_in(rejection):
            if finding.number == int(match["number"]):
                return finding
    raise UsageError(
        f"there is no finding {finding_id}",
        f"fetch the records with `forge-hooks review sync`, and {_list_findings(request)}",
    )


def _list_findings(request: ReviewRequest) -> str:
    return f"see the open findings and their ids: {request.command('status')}"


def _require_maintainer(request: ReviewRequest, signer: Signer, action: str) -> None:
    name = signer.reviewer.name
    if name not in human_maintainers(request.policy):
        message = f"only a human maintainer can {action}, and {name} is not one"
        raise UsageError(message, _ask_maintainers(request, "do it"))


def _ask_maintainers(request: ReviewRequest, action: str) -> str:
    return f"ask {' or '.join(human_maintainers(request.policy))} to {action}"
