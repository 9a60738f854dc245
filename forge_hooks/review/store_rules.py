"""The store only grows, and only by valid records."""

from collections.abc import Iterable, Iterator

from forge_hooks.findings import Finding, Severity
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.history import own_changes
from forge_hooks.git.objects import Entry, FileChange
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.review import layout
from forge_hooks.review.ledger import reviewers_by_key
from forge_hooks.review.record import NewerFormatError

_SYNC = "publish records with: forge-hooks review sync"


def check_store_update(repo: Repository, old: str | None, new: str | None, policy: Policy) -> list[Finding]:
    """For a push that moves the store from `old` to `new`. None is "absent"."""
    if new is None:
        message = f"{STORE_BRANCH} holds the signed reviews, and may not be deleted"
        return [_finding("history-rewritten", message, "leave it out of the push")]
    if repo.kind(new) != "commit" or (old and (repo.kind(old) is None or repo.merge_base(old, new) != old)):
        return [_finding("history-rewritten", f"{STORE_BRANCH} only grows, and this push drops commits of it")]
    net = trees.diff(repo, old, new)
    # Readers recover files from the history, so what a commit adds matters even if a later one removes it.
    steps = (file for commit in repo.commits(new, [old] if old else []) for file in own_changes(repo, commit))
    added: dict[Entry, set[str]] = {}
    for file in (*net, *steps):
        if file.new:
            added.setdefault(file.new, set()).add(file.path)
    return [*_removals(repo, net), *_additions(repo, added, repo.commit(new).tree, policy)]


def _removals(repo: Repository, files: Iterable[FileChange]) -> Iterator[Finding]:
    # Only a damaged or misplaced file may go, which lets the record that it overwrote be put back.
    lost: dict[Entry, list[FileChange]] = {}
    for file in files:
        if file.old:
            lost.setdefault(file.old, []).append(file)
    for entry, places in lost.items():
        try:
            rightful = set(layout.locations_of(layout.read_verified(repo, entry)))
        except ValueError as error:
            rightful = {file.path for file in places if isinstance(error, NewerFormatError) and not file.new}
        if gone := next((file for file in places if file.path in rightful), None):
            verb = "changes" if gone.new else "deletes"
            yield _finding("review-record-removed", f"this push {verb} the record {gone.path} of {STORE_BRANCH}")


def _additions(repo: Repository, added: dict[Entry, set[str]], tree: str, policy: Policy) -> Iterator[Finding]:
    reviewers = reviewers_by_key(policy)
    for entry, locations in added.items():
        try:
            envelope = layout.read_verified(repo, entry)
            expected = set(layout.locations_of(envelope))
            if not locations <= expected:
                raise ValueError("it is not the record that its name says")
            if not all(trees.entry_at(repo, tree, location) for location in expected):
                raise ValueError("it does not stand under every path that it lists")
        except ValueError as error:
            fix = "upgrade forge-hooks where this check runs" if isinstance(error, NewerFormatError) else _SYNC
            yield _finding("review-record-invalid", f"{min(locations)} is no valid record: {error}", fix)
            continue
        # Refusing this would stop a clone from publishing anything, once its reviewer had been removed.
        if envelope.record.signer not in reviewers:
            message = f"record {envelope.id[:12]} does not count while the policy lacks key {envelope.record.signer}"
            yield _finding("review-signer-unknown", message, "forge-hooks reviewer list", "warning")


def _finding(code: str, message: str, fix: str = _SYNC, severity: Severity = "error") -> Finding:
    return Finding(gate="review", code=code, message=message, fix=fix, severity=severity)
