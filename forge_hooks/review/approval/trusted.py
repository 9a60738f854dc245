"""Narrows the review store to the records that count: validly signed, by a reviewer, for this repository and branch."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from forge_hooks.policy.guards import is_policy_file
from forge_hooks.policy.model import Policy, Reviewer
from forge_hooks.policy.reviewers import reviewers_by_key, speaks_for
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.masking import ANY_MASKED
from forge_hooks.review.records.record import Kind, Record, Version
from forge_hooks.review.store.layout import name_prefix
from forge_hooks.review.store.reader import Store
from forge_hooks.util.globs import Globs

RecordFilter = Callable[[Record], bool]


def _accept_all(_: Record) -> bool:
    return True


class VerifiedRecord(NamedTuple):
    """A record with a valid signature, and the policy's reviewer whom it counts for."""

    id: str
    record: Record
    reviewer: Reviewer
    host: Reviewer | None = None
    """The host that signed it on the reviewer's behalf."""

    @property
    def name(self) -> str:
        """As reports show it."""
        return f"{self.reviewer.name} (via {self.host.name})" if self.host else self.reviewer.name


def attributed(policy: Policy, signer: Reviewer, record_id: str, record: Record) -> VerifiedRecord | None:
    """Whose record it is, given whose key signed it. None if the key may not sign such a record."""
    if record.on_behalf is None:
        return None if signer.is_host else VerifiedRecord(record_id, record, signer)
    name, login = record.on_behalf.reviewer, record.on_behalf.login
    reviewer = next((each for each in policy.reviewers if each.name == name and each.has_login(login)), None)
    if reviewer is None or not speaks_for(policy, signer, reviewer):
        return None
    return VerifiedRecord(record_id, record, reviewer, signer)


class TrustedRecords:
    """Looks up the records that count for one target branch under one policy.

    Each lookup applies its `where` filter before it verifies signatures, which is the slow part.
    """

    def __init__(self, store: Store, policy: Policy, target: str, unmask: Callable[[Record], Record]) -> None:
        self.store = store
        self.policy = policy
        self.target = target
        self._unmask = unmask
        self._unmasked: dict[str, Record] = {}
        self._reviewers = reviewers_by_key(policy)
        self._paths = {r.name: Globs(r.paths) for r in policy.reviewers if r.paths is not None}
        store.add_reviewers(self._reviewers)

    def about(self, path: str, kind: Kind, where: RecordFilter = _accept_all) -> Iterator[VerifiedRecord]:
        """The records of one kind that list the path, by reviewers whose `paths` cover it."""
        return self.counted(self.store.about(path, f"{kind}-", needs_strangers=False), self._for_path(path, where))

    def starting_from(
        self, path: str, kind: Kind, old: Version | None, where: RecordFilter = _accept_all
    ) -> Iterator[VerifiedRecord]:
        """The records of one kind whose edit of the path starts from `old`. Only masked others are opened."""
        starts = (old, ANY_MASKED) if old else (None,)
        envelopes = chain.from_iterable(
            self.store.about(path, name_prefix(kind, start), needs_strangers=False) for start in starts
        )
        starts_there = self._for_path(path, lambda record: record.files[path].old == old and where(record))
        return self.counted(envelopes, starts_there)

    def why_ignored(self, record: Record, path: str | None = None) -> str | None:
        """Why the record does not count here, as the end of a sentence. None if it does, given a valid signature."""
        if record.repository != self.policy.id:
            return "was signed for another repository"
        if record.target != self.target:
            return f"was signed for the branch {record.target}"
        if record.signer not in self._reviewers:
            return f"was signed with a key that the policy does not list ({record.signer})"
        signer, on_behalf = self._reviewers[record.signer].name, record.on_behalf
        if self.reviewer_of(record) is None:
            if on_behalf is None:
                return f"is by the host {signer}, which approves nothing itself"
            return (
                f"was signed for {on_behalf.reviewer} (@{on_behalf.login}), which the policy does not let {signer} do"
            )
        if path is not None and on_behalf and is_policy_file(path):
            return "was given in the browser, and the policy needs a maintainer's own key"
        if path is not None and (limited := self._not_covering(record, path)):
            return f"is by {limited}, whose `paths` do not cover this file"
        return None

    def reviewer_of(self, record: Record) -> Reviewer | None:
        """Whom the record would count for, given a valid signature."""
        signer = self._reviewers.get(record.signer)
        signed = signer and attributed(self.policy, signer, "", record)
        return signed.reviewer if signed else None

    def is_dismissed(self, envelope: Envelope) -> bool:
        """Whether it is an approval from the browser that has since been taken back there."""
        approval = envelope.record
        if not (approval.on_behalf and approval.kind == "approve"):
            return False
        dismissals = self.store.about(min(approval.files), "dismiss-")
        return any(
            self.counted(
                dismissals, lambda record: record.on_behalf == approval.on_behalf and envelope.id in record.seen
            )
        )

    def counted(self, envelopes: Iterable[Envelope], where: RecordFilter = _accept_all) -> Iterator[VerifiedRecord]:
        """Those of the given records that count, without duplicates."""
        yielded: set[str] = set()
        for envelope in envelopes:
            if envelope.id in yielded or self.why_ignored(envelope.record):
                continue
            if envelope.id not in self._unmasked:
                self._unmasked[envelope.id] = self._unmask(envelope.record)
            record = self._unmasked[envelope.id]
            if where(record) and self.store.has_valid_signature(envelope) and not self.is_dismissed(envelope):
                yielded.add(envelope.id)
                if signed := attributed(self.policy, self._reviewers[record.signer], envelope.id, record):
                    yield signed

    def _for_path(self, path: str, where: RecordFilter) -> RecordFilter:
        return lambda record: not self.why_ignored(record, path) and where(record)

    def _not_covering(self, record: Record, path: str) -> str | None:
        """The signer, or the reviewer whom they signed for, if their `paths` leave this one out."""
        names = self._reviewers[record.signer].name, record.on_behalf and record.on_behalf.reviewer
        return next((name for name in names if name in self._paths and not self._paths[name].matches(path)), None)
