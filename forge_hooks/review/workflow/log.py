"""The data behind `review log`: every record in order, how many humans signed, and how long files waited for one.

This is the only code that reads the records' times. They come from the signers' clocks, and are only as exact as those.
"""

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

from forge_hooks.policy.model import Policy, Reviewer
from forge_hooks.policy.reviewers import human_maintainers, reviewers_by_key
from forge_hooks.review.approval.trusted import VerifiedRecord, attributed
from forge_hooks.review.records.record import Record, Version
from forge_hooks.review.store.reader import Store

_Period = tuple[int, int]
"""A start and an end, in seconds since 1970."""


class LogEntry(NamedTuple):
    """One record, and who signed it."""

    id: str
    record: Record
    reviewer: Reviewer | None
    """None if the policy does not list the key."""
    counted_as: VerifiedRecord | None = None


class Log(NamedTuple):
    """This repository's records, and two measures of how much work they gave to humans."""

    entries: list[LogEntry]
    """Oldest first."""
    human_interventions: int
    """How many records humans signed."""
    waiting_seconds: int
    """For how long at least one file was stopped by `max_rounds`, waiting for a human."""


def read_log(store: Store, policy: Policy, now: int) -> Log:
    """Read the whole store. A file that is still stopped counts as waiting until `now`."""
    reviewers = reviewers_by_key(policy)

    def entry(record_id: str, record: Record) -> LogEntry:
        signer = reviewers.get(record.signer)
        signed = signer and attributed(policy, signer, record_id, record)
        return LogEntry(record_id, record, signed.reviewer if signed else signer, signed)

    ours = (envelope for envelope in store.everything() if envelope.record.repository == policy.id)
    entries = _oldest_first([entry(envelope.id, envelope.record) for envelope in ours])
    by_reviewers = [each.counted_as for each in entries if each.counted_as]
    by_humans = sum(signed.reviewer.is_human for signed in by_reviewers)
    return Log(entries, by_humans, _total_seconds(_waiting_periods(by_reviewers, policy, now)))


def _oldest_first(entries: list[LogEntry]) -> list[LogEntry]:
    """Sort by time. Within one second, a record comes after those that it refers to."""
    depths: dict[str, int] = {}
    refers_to = {
        entry.id: {*entry.record.seen, *(finding_id.partition("-")[0] for finding_id in entry.record.closes)}
        for entry in entries
    }
    for record_id in TopologicalSorter(refers_to).static_order():
        depths[record_id] = 1 + max((depths[earlier] for earlier in refers_to.get(record_id, ())), default=0)
    return sorted(entries, key=lambda entry: (entry.record.time, depths[entry.id], entry.id))


def _waiting_periods(records: list[VerifiedRecord], policy: Policy, now: int) -> Iterator[_Period]:
    """Every period in which some file was stopped. Rejections are counted by target, path and old version."""
    rejections: dict[tuple[str, str, Version | None], list[VerifiedRecord]] = {}
    human_responses: dict[tuple[str, str], list[VerifiedRecord]] = {}
    maintainers = human_maintainers(policy)
    for signed in records:
        record, reviewer = signed.record, signed.reviewer
        for path in dict.fromkeys(finding.path for finding in record.findings):
            rejections.setdefault((record.target, path, record.files[path].old), []).append(signed)
        is_human_approval = record.kind == "approve" and reviewer.is_human
        if is_human_approval or (record.kind == "reopen" and reviewer.name in maintainers):
            for path in record.files:
                human_responses.setdefault((record.target, path), []).append(signed)
    for (target, path, _), of_file in rejections.items():
        yield from _stopped_periods(of_file, human_responses.get((target, path), []), policy.review.max_rounds, now)


def _stopped_periods(
    rejections: list[VerifiedRecord], human_responses: list[VerifiedRecord], max_rounds: int, now: int
) -> Iterator[_Period]:
    """For one file: from each rejection that reached `max_rounds` to the next human approval or reopening."""
    while len(rejections) >= max_rounds:
        stop = rejections[max_rounds - 1]
        later = [
            response.record
            for response in human_responses
            if stop.id in response.record.seen or response.record.time > stop.record.time
        ]
        yield stop.record.time, later[0].time if later else now
        reopening = next((record for record in later if record.kind == "reopen" and stop.id in record.seen), None)
        # After a reopening, only newer rejections count towards the next stop.
        rejections = [rejection for rejection in rejections if rejection.id not in reopening.seen] if reopening else []


def _total_seconds(periods: Iterable[_Period]) -> int:
    """The time that the periods cover. Overlaps count once."""
    total = counted_until = 0
    for start, end in sorted(periods):
        total += max(end - max(start, counted_until), 0)
        counted_until = max(counted_until, end)
    return total
