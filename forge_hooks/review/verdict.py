"""Where each file of a change stands: who has approved it, and what it still needs."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from forge_hooks.globs import Globs
from forge_hooks.policy.guards import GUARD_FILES
from forge_hooks.policy.model import Policy, Reviewer, Rule
from forge_hooks.review.dispute import Dispute, Objection
from forge_hooks.review.ledger import Ledger, Signed, human_maintainers
from forge_hooks.review.proposal import Fate, Proposal
from forge_hooks.review.record import Edit, Record, Version


class Demands:
    """What the policy asks of each path."""

    def __init__(self, policy: Policy, ignore_case: bool) -> None:
        self._guards = Globs(GUARD_FILES, ignore_case=True)
        self._exempt = Globs(policy.review.exempt, ignore_case=ignore_case)
        self._rules = [(Globs(rule.paths, ignore_case=True), rule) for rule in policy.review.rules]
        self.guard_rule = Rule(GUARD_FILES, human_maintainers(policy), 1, 1)

    def is_exempt(self, path: str) -> bool:
        return self._exempt.matches(path) and not self._guards.matches(path)

    def rules(self, path: str) -> list[Rule]:
        rules = [rule for globs, rule in self._rules if globs.matches(path)] or [Rule()]
        return [*rules, self.guard_rule] if self._guards.matches(path) else rules


class Standing(NamedTuple):
    path: str
    approvers: frozenset[Reviewer]
    unmet: list[Rule]
    vetoes: list[Objection]
    awaiting_human: list[Objection]
    """Open findings of humans on other edits of this content, while no human has approved."""
    stopped: bool

    @property
    def is_approved(self) -> bool:
        return not self.unmet

    @property
    def passes(self) -> bool:
        return self.is_approved and not self.vetoes


class Case:
    """One proposal before one ledger."""

    def __init__(self, ledger: Ledger, proposal: Proposal, demands: Demands) -> None:
        self.ledger = ledger
        self.proposal = proposal
        self.demands = demands
        self._disputes: dict[str, Dispute] = {}
        self._fates: dict[tuple[str, Edit, str | None], Fate] = {}
        self._left_behind: dict[str, str | None] = {}

    def paths(self) -> list[str]:
        """Those that need review: changed, not exempt, and not on the target already."""
        changed = (file.path for file in self.proposal.change.files if not self.demands.is_exempt(file.path))
        return [path for path in changed if (edit := self.proposal.as_landing(path)).old != edit.new]

    def dispute(self, path: str) -> Dispute:
        if path not in self._disputes:
            self._disputes[path] = Dispute(self.ledger, self.proposal, path)
        return self._disputes[path]

    def standing(self, path: str, *, whole_records: bool = True) -> Standing:
        """One more approval never takes anything away, so the search ends as soon as there are enough."""
        counted: list[Signed] = []
        standing = self._weigh(path, counted)
        for approval in self.approvals(path, whole_records=whole_records):
            counted.append(approval)
            standing = self._weigh(path, counted)
            if standing.is_approved:
                break
        return standing

    def approvals(self, path: str, *, whole_records: bool = True) -> Iterator[Signed]:
        """The approvals that count for the path's content, the likeliest first."""
        edit = self.proposal.as_landing(path)

        def plausible(record: Record) -> bool:
            stacked = edit.old in record.via.get(path, ())
            return stacked or self.proposal.contents.could_become(path, record.files[path], edit)

        recent = (self.ledger.starting_from(path, "approve", old, plausible) for old in self.recent_versions(path))
        given: set[str] = set()
        for approval in chain(chain.from_iterable(recent), self.ledger.about(path, "approve", plausible)):
            if approval.id not in given:
                given.add(approval.id)
                if (
                    self.fate(approval.record, path) is Fate.CARRIES
                    and not (whole_records and self.left_behind(approval))
                    and not self.dispute(path).withdraws(approval)
                ):
                    yield approval

    def recent_versions(self, path: str) -> Iterable[Version | None]:
        """The old contents that an approval is likely to start from."""
        if not self.ledger.store.has_any(path, "approve-"):
            return ()
        return chain(self.proposal.old_versions(path), self.proposal.recent_versions(path))

    def fate(self, record: Record, path: str) -> Fate:
        question = path, record.files[path], record.base
        if question not in self._fates:
            self._fates[question] = self.proposal.fate(*question)
        fate, via = self._fates[question], record.via.get(path)
        if via and fate not in (Fate.CARRIES, Fate.LANDED) and not self._was_rejected(path, record):
            return self.proposal.fate_on_stack(*question, via) or fate
        return fate

    def _was_rejected(self, path: str, approval: Record) -> bool:
        """A rejection cannot follow an edit up a stack, so an approval of the same edit may not either."""
        edit = approval.files[path]
        return any(found.record.files[path] == edit for found in self.dispute(path).of_old_content(edit.old))

    def left_behind(self, approval: Signed) -> str | None:
        """A file of the approval that the result would not have as approved. Half of a change cannot land."""
        if approval.id not in self._left_behind:
            record = approval.record
            missing = (path for path in record.files if self.fate(record, path) not in (Fate.CARRIES, Fate.LANDED))
            self._left_behind[approval.id] = next(missing, None)
        return self._left_behind[approval.id]

    def _weigh(self, path: str, approvals: list[Signed]) -> Standing:
        dispute = self.dispute(path)
        has_human = any(found.reviewer.is_human for found in approvals)

        def awaiting(olds: Iterable[Version | None]) -> list[Objection]:
            return [] if has_human else [found for old in olds for found in dispute.awaiting_human(old)]

        # What was held back stays so when the target moves on from the old content that an agent approved.
        present = self.proposal.old_versions(path)
        approvers, held = set(), dict.fromkeys(present)
        for approval in approvals:
            olds = dict.fromkeys([*present, approval.record.files[path].old])
            if approval.reviewer.is_human or not (any(map(dispute.is_stopped, olds)) or awaiting(olds)):
                approvers.add(approval.reviewer)
            else:
                held |= olds
        unmet = [rule for rule in self.demands.rules(path) if any(shortfall(rule, approvers))]
        stopped = any(map(dispute.is_stopped, held))
        return Standing(path, frozenset(approvers), unmet, dispute.vetoes, awaiting(held), stopped)


def eligible(rule: Rule, reviewers: Iterable[Reviewer]) -> list[Reviewer]:
    return [reviewer for reviewer in reviewers if rule.reviewers is None or reviewer.name in rule.reviewers]


def shortfall(rule: Rule, approvers: Iterable[Reviewer]) -> tuple[int, int]:
    """How many more approvals the rule needs, and how many of those from humans."""
    counted = eligible(rule, approvers)
    humans = max(rule.humans - sum(reviewer.is_human for reviewer in counted), 0)
    return max(rule.approvals - len(counted), humans), humans
