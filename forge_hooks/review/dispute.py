"""What the rejections of one file still stand in the way of."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from forge_hooks.policy.model import Reviewer
from forge_hooks.review.ledger import Ledger, Signed, human_maintainers
from forge_hooks.review.proposal import Proposal
from forge_hooks.review.record import Edit, Record, Remark, Version


class Objection(NamedTuple):
    """One finding of a rejection."""

    rejection: Signed
    number: int
    remark: Remark

    @property
    def id(self) -> str:
        return f"{self.rejection.id}-{self.number}"

    @property
    def short_id(self) -> str:
        return shortened(self.id)


def shortened(finding_id: str) -> str:
    record_id, _, number = finding_id.partition("-")
    return f"{record_id[:12]}-{number}"


def objections_of(rejection: Signed) -> list[Objection]:
    return [Objection(rejection, number, remark) for number, remark in enumerate(rejection.record.findings, 1)]


class Dispute:
    """A rejection lists the whole change, but is about the files that its findings name."""

    def __init__(self, ledger: Ledger, proposal: Proposal, path: str) -> None:
        self._ledger = ledger
        self._proposal = proposal
        self._path = path

    @cached_property
    def of_this_content(self) -> list[Signed]:
        """The rejections of the edit that the change makes. A rebase does not shake them off."""
        return list(self._ledger.about(self._path, "reject", lambda r: self._names_file(r) and self._is_repeated(r)))

    def of_old_content(self, old: Version | None) -> list[Signed]:
        return list(self._ledger.starting_from(self._path, "reject", old, self._names_file))

    @cached_property
    def rejections(self) -> list[Signed]:
        """All that bear on the change."""
        rounds = (found for old in self._proposal.old_versions(self._path) for found in self.of_old_content(old))
        return list({found.id: found for found in (*rounds, *self.of_this_content)}.values())

    @cached_property
    def vetoes(self) -> list[Objection]:
        # Approving a mended version must not clear the way for the rejected one.
        return [found for found in self._unsettled(self.of_this_content) if not self._overruled(found, same=True)]

    def awaiting_human(self, old: Version | None) -> list[Objection]:
        """The open findings of humans about any edit of that old content."""
        by_humans = (found for found in self.of_old_content(old) if found.reviewer.is_human)
        return [found for found in self._unsettled(by_humans) if not self._overruled(found, same=False)]

    def is_stopped(self, old: Version | None) -> bool:
        limit = self._ledger.policy.review.max_rounds
        rounds = {found.id for found in self.of_old_content(old)}
        if len(rounds) >= limit:
            rounds -= {seen for found in self._by_maintainers(reopening=True) for seen in found.record.seen}
        return len(rounds) >= limit

    def withdraws(self, approval: Signed) -> bool:
        """Whether its signer went on to reject this content. Closing that finding does not revive the approval."""
        own = (found for found in self.of_this_content if found.reviewer == approval.reviewer)
        return any(found.id not in approval.record.seen for found in own)

    def _names_file(self, record: Record) -> bool:
        return any(remark.path == self._path for remark in record.findings)

    def _is_repeated(self, record: Record) -> bool:
        return self._proposal.repeats(self._path, record.files[self._path])

    def _by_maintainers(self, *, reopening: bool) -> Iterator[Signed]:
        maintainers = human_maintainers(self._ledger.policy)
        records = self._ledger.about(self._path, "reopen" if reopening else "waive")
        return (found for found in records if found.reviewer.name in maintainers)

    def _unsettled(self, rejections: Iterable[Signed]) -> Iterator[Objection]:
        for objection in (found for rejection in rejections for found in objections_of(rejection)):
            if objection.remark.path == self._path and not self._waived(objection) and not self._answered(objection):
                yield objection

    def _waived(self, objection: Objection) -> bool:
        return any(objection.id in found.record.closes for found in self._by_maintainers(reopening=False))

    def _answered(self, objection: Objection) -> bool:
        for answer in self._ledger.about(self._path, "answer", lambda record: objection.id in record.closes):
            listed = answer.record.files.items()
            files = {path: edit for path, edit in listed if path == self._path or not self._answers(answer, path)}
            unchanged = all(self._proposal.repeats(path, edit) for path, edit in files.items())
            if unchanged and why_not_an_answer(objection, answer.reviewer, files) is None:
                return True
        return False

    def _answers(self, answer: Signed, path: str) -> bool:
        """Whether the answer lists the path for a finding about it, and not for the fix."""
        objections = (found for rejection in self._ledger.about(path, "reject") for found in objections_of(rejection))
        return any(found.remark.path == path and found.id in answer.record.closes for found in objections)

    def _overruled(self, objection: Objection, *, same: bool) -> bool:
        """Whether the human who raised it has approved since; with `same`, this very content."""
        rejection = objection.rejection

        def later(record: Record) -> bool:
            return rejection.id in record.seen and (not same or self._is_repeated(record))

        approvals = self._ledger.about(self._path, "approve", later)
        return rejection.reviewer.is_human and any(found.reviewer == rejection.reviewer for found in approvals)


def why_not_an_answer(objection: Objection, signer: Reviewer, files: Mapping[str, Edit]) -> str | None:
    rejection = objection.rejection
    fixes = {path: edit for path, edit in files.items() if path != objection.remark.path}
    if not fixes:
        return "an answer names another file than the one that the finding is about"
    if signer.is_human:
        return None
    if rejection.reviewer.is_human:
        return "a human's finding takes a human's answer"
    reviewed = rejection.record.files
    if rejection.reviewer == signer and all(
        edit.new == (reviewed[path].new if path in reviewed else edit.old) for path, edit in fixes.items()
    ):
        return "an agent cannot answer its own finding with a file that has not changed since"
    return None
