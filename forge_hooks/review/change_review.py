"""Puts together the review state of a change, for the gate, the `review` commands and the audit."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise

from forge_hooks.change import Change
from forge_hooks.git.history import FirstParentHistory
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.model import Policy, Rule
from forge_hooks.review.approval.contents import CONFLICT, Contents
from forge_hooks.review.approval.pending import PendingChange
from forge_hooks.review.approval.requirements import ReviewRules
from forge_hooks.review.approval.status import ChangeReview
from forge_hooks.review.approval.trusted import TrustedRecords
from forge_hooks.review.records.masking import masked, with_versions
from forge_hooks.review.records.record import Edit, Record, Version, is_masked
from forge_hooks.review.store.reader import Store, known_tips


def review_of(change: Change, policy: Policy, store_tips: Iterable[str] | None = None) -> ChangeReview:
    """The review state of a change, taken from its fork point on the target.

    Records are read from `store_tips`. By default a server reads only the store that it will have after the push, and
    a clone also reads its local and remote-tracking stores.
    """
    assert change.target is not None
    repo, tip = change.repo, change.target_tip or change.base
    if change.head is None and tip != change.base:
        change = change.since(_fork_point_of_uncommitted(change, tip))
    if store_tips is None:
        store_tips = change.push.store_tips
        if not (change.is_on_server and change.push.ref):
            store_tips = [*store_tips, *known_tips(repo)]
    store = Store(repo, store_tips)
    pending = PendingChange(change, tip, FirstParentHistory(repo, tip), Contents(repo, store.deltas))
    records = TrustedRecords(store, policy, str(change.target), partial(unmasked_for, pending))
    return ChangeReview(records, pending, ReviewRules(policy, change, tip))


def review_of_policy_edit(change: Change, policy: Policy) -> ChangeReview:
    """The review state with no rule but the built-in one: a guard file needs a human maintainer."""
    without_rules = policy.review._replace(rules=(Rule(approvals=0),), codeowners=False)
    return review_of(change, policy._replace(review=without_rules))


def _fork_point_of_uncommitted(change: Change, tip: str | None) -> str | None:
    """The newest commit of the target that HEAD, or another parent of the merge in progress, contains."""
    repo, newest = change.repo, None
    for parent in filter(None, (change.base, *change.merge.other_parents)):
        merge_base = repo.merge_base(parent, tip) if tip else None
        if merge_base and (newest is None or repo.merge_base(newest, merge_base) == newest):
            newest = merge_base
    return newest


def unmasked(record: Record, contents: Contents, edits_of: Callable[[str], Iterable[Edit]]) -> Record:
    """The record with plain versions where one of a path's edits has them. One that stays masked matches nothing."""
    if not record.has_masked_versions:
        return record

    def candidates(path: str, version: Version) -> Iterator[Version | None]:
        yield from chain.from_iterable(edits_of(path))
        signed = record.files.get(path)
        if signed and signed.old and signed.old != version:
            # After a rebase the signed content is gone. Moving the edit back to where it started gives it again.
            start = plain(path, signed.old)
            yield from (contents.merge(path, *edit, start) for edit in edits_of(path))

    def plain(path: str, version: Version) -> Version:
        if not is_masked(version):
            return version
        real = (each for each in candidates(path, version) if each and each != CONFLICT)
        return next((each for each in real if masked(each, record.repository) == version), version)

    return with_versions(record, plain)


def unmasked_for(pending: PendingChange, record: Record) -> Record:
    """Tries the change, each of its commits, and the target's latest commits."""
    change, contents = pending.change, pending.contents

    def edits_at(path: str) -> Iterator[Edit]:
        yield pending.edit_from_base(path)
        yield pending.edit_on_target(path)
        newest = change.head or change.policy_commit
        commits = change.repo.commits(newest, [*filter(None, [change.base])]) if newest else []
        in_change = (contents.version(entry_at(change.repo, commit, path)) for commit in commits)
        for versions in (chain(in_change, [pending.edit_from_base(path).old]), pending.recent_versions(path)):
            yield from (Edit(older, newer) for newer, older in pairwise(versions) if older != newer)

    def edits_of(path: str) -> Iterator[Edit]:
        yield from edits_at(path)
        if pending.version_at_tip(path) is None:
            yield from edits_at(pending.target_history.follow_renames(path, record.base).path)

    return unmasked(record, contents, edits_of)
