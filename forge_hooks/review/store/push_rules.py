"""Checks a push to the review store: it may only add valid records, signed by the policy's reviewers."""

import re
from collections.abc import Iterable, Iterator

from forge_hooks.codes.model import Code
from forge_hooks.codes.review import (
    HISTORY_REWRITTEN,
    REVIEW_RECORD_INVALID,
    REVIEW_RECORD_REMOVED,
    REVIEW_SIGNER_UNKNOWN,
)
from forge_hooks.findings import Finding, Fix, Severity
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.history import changes_made_by
from forge_hooks.git.objects import FileChange, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.policy.reviewers import reviewers_by_key
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import NewerFormatError
from forge_hooks.review.store import layout
from forge_hooks.review.store.recovery import removed_files
from forge_hooks.util.text import count

_SYNC = "publish records with: forge-hooks review sync"
_REFUSED_KEY = re.compile(r"error\[review-signer-unknown\].*?(SHA256:[A-Za-z0-9+/]+)")


def check_store_update(repo: Repository, old: str | None, new: str | None, policy: Policy) -> list[Finding]:
    """The findings for a push that moves the store from `old` to `new`. None means that the branch does not exist."""
    if new is None:
        message = f"{STORE_BRANCH} holds the signed reviews, and may not be deleted"
        return [_finding(HISTORY_REWRITTEN, message, "leave it out of the push")]
    if repo.kind(new) != "commit" or (old and (repo.kind(old) is None or repo.merge_base(old, new) != old)):
        return [_finding(HISTORY_REWRITTEN, f"this push drops commits of {STORE_BRANCH}, which is append-only")]
    net_changes = trees.diff(repo, old, new)
    # Readers recover files from the history, so what a commit adds matters even if a later one removes it.
    commit_changes = (
        file for commit in repo.commits(new, [old] if old else []) for file in changes_made_by(repo, commit)
    )
    added: dict[TreeEntry, set[str]] = {}
    for file in (*net_changes, *commit_changes):
        if file.new:
            added.setdefault(file.new, set()).add(file.path)
    invalid, by_signer = _verify_added_files(repo, added, repo.commit(new).tree)
    return [*_removed_records(repo, net_changes), *invalid, *_unknown_signers(repo, old, by_signer, policy)]


def keys_refused_in(push_error: str) -> set[str]:
    """The fingerprints of the keys that a server's hook refused: in `git push`'s output, each follows the code."""
    return set(_REFUSED_KEY.findall(push_error))


def _removed_records(repo: Repository, files: Iterable[FileChange]) -> Iterator[Finding]:
    """A finding for each valid record that the push deletes or changes.

    A damaged or misplaced file may be removed, so that the record which it overwrote can be put back.
    """
    by_old_entry: dict[TreeEntry, list[FileChange]] = {}
    for file in files:
        if file.old:
            by_old_entry.setdefault(file.old, []).append(file)
    for entry, changes in by_old_entry.items():
        try:
            protected = set(layout.locations_of(layout.read_verified(repo, layout.follow_link(repo, entry))))
        except ValueError as error:
            protected = {file.path for file in changes if isinstance(error, NewerFormatError) and not file.new}
        if removal := next((file for file in changes if file.path in protected), None):
            verb = "changes" if removal.new else "deletes"
            yield _finding(REVIEW_RECORD_REMOVED, f"this push {verb} the record {removal.path} of {STORE_BRANCH}")


def _verify_added_files(
    repo: Repository, added: dict[TreeEntry, set[str]], tree: str
) -> tuple[list[Finding], dict[str, set[TreeEntry]]]:
    """Findings for the added files that are not valid records, and the valid ones by their signer's key."""
    invalid = []
    by_signer: dict[str, set[TreeEntry]] = {}
    for entry, locations in added.items():
        record_file = layout.follow_link(repo, entry)
        try:
            envelope = layout.read_verified(repo, record_file)
            if not locations <= set(layout.locations_of(envelope)):
                raise ValueError("its file name does not match its content")
            if record_file != entry:
                _require_copies(repo, envelope, record_file, tree)
            # A link and its record both come here, and one look at every location is enough.
            is_checked = record_file in by_signer.get(envelope.record.signer, ())
            if not is_checked and not all(trees.entry_at(repo, tree, place) for place in layout.locations_of(envelope)):
                raise ValueError("it is not filed under every path that it lists")
        except ValueError as error:
            fix = "upgrade forge-hooks where this check runs" if isinstance(error, NewerFormatError) else _SYNC
            invalid.append(_finding(REVIEW_RECORD_INVALID, f"{min(locations)} is not a valid record: {error}", fix))
        else:
            by_signer.setdefault(envelope.record.signer, set()).add(record_file)
    return invalid, by_signer


def _require_copies(repo: Repository, envelope: Envelope, record_file: TreeEntry, tree: str) -> None:
    if any(trees.entry_at(repo, tree, location) != record_file for location in layout.copy_locations_of(envelope)):
        raise ValueError("it links to a record that is not filed in full under its first path and its findings' paths")


def _unknown_signers(
    repo: Repository, old: str | None, by_signer: dict[str, set[TreeEntry]], policy: Policy
) -> Iterator[Finding]:
    """A finding for each signing key that the policy does not list. Records cannot be removed once they are in."""
    reviewers = reviewers_by_key(policy)
    unknown_keys = sorted(by_signer.keys() - reviewers.keys())
    # This push may be the one that turns review on, or may move a store with former reviewers' records to a new server.
    tolerated = not reviewers or (old is None and len(unknown_keys) < len(by_signer))
    removed = {entry for _, entry in removed_files(repo, old)} if old and unknown_keys else set()
    restorable = {layout.follow_link(repo, entry) for entry in removed}
    for key in unknown_keys:
        # Clones take the first fingerprint in the message for the refused key.
        message = (
            f"the key {key} belongs to no reviewer in the policy, and signed {count(len(by_signer[key]), 'record')}"
        )
        if tolerated or by_signer[key] <= restorable:
            yield _finding(REVIEW_SIGNER_UNKNOWN, message, "forge-hooks reviewer list", "warning")
        else:
            fix = f"leave {STORE_BRANCH} out of the push, and publish the other records with: forge-hooks review sync"
            yield _finding(REVIEW_SIGNER_UNKNOWN, message, fix)


def _finding(code: Code, message: str, fix: str = _SYNC, severity: Severity = "error") -> Finding:
    return Finding(code=code, message=message, remedy=Fix(fix), severity=severity)
