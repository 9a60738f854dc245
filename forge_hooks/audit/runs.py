"""Finds the commits that a landed commit was approved together with.

A branch that is fast-forwarded or rebased onto its target leaves no mark of where it began and ended. Its approval is
of all its commits as one change, so each commit alone looks unapproved.
"""

import heapq
import math
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from forge_hooks.audit.branch import LandedBranch, Run
from forge_hooks.audit.signed_edits import SignedEdits
from forge_hooks.change import Change
from forge_hooks.codes.review import REVIEW_MISSING, REVIEW_REJECTED, REVIEW_SELF, REVIEW_STALE, REVIEW_STOPPED
from forge_hooks.findings import Report
from forge_hooks.git.history import CommitDetails
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.model import Policy
from forge_hooks.review.approval.contents import Contents
from forge_hooks.review.approval.requirements import ReviewRules
from forge_hooks.review.change_review import review_of
from forge_hooks.review.records.record import Edit, Version
from forge_hooks.review.store.layout import name_prefix

_UNAPPROVED = REVIEW_MISSING, REVIEW_REJECTED, REVIEW_SELF, REVIEW_STALE, REVIEW_STOPPED
_MAX_DISTANCE_TO_REVERT = 250
"""No record lists an edit that was undone before the approval, so only this bounds the search for it."""
_MAX_REBASE_SECONDS = 3600


class Checked(NamedTuple):
    """A run as one change, and the review gate's report on it."""

    run: Run
    change: Change
    report: Report


class _Candidate(NamedTuple):
    length: int
    run: Run
    undone_at: int = 0
    """The latest author time of the commits that are in the run only to undo an edit."""


class ApprovedRuns:
    """Grows a run from one commit, by what each unapproved file needs, until the gate passes it as one change."""

    def __init__(self, branch: LandedBranch) -> None:
        self._branch = branch
        self._found: dict[int, Checked] = {}
        self._contents = Contents(branch.repo)
        self._shortest = cache(self._search)
        self.file_approved_with_others = lru_cache(maxsize=8)(self._find_file_approved_with_others)

    def around(self, number: int) -> Checked | None:
        """An approved or overridden run that includes the commit. That may be the commit alone."""
        start = number
        while (
            self._branch.store_tips and number not in self._found and start > max(number - _MAX_DISTANCE_TO_REVERT, 0)
        ):
            if (checked := self._shortest(start)) is None:
                break
            if checked.report.review.result != "not-required":
                self._found |= dict.fromkeys(range(checked.run.first, checked.run.last + 1), checked)
                break
            # A commit and its revert change nothing together. They count as approved only inside an approved run.
            start = checked.run.first - 1
        return self._found.get(number)

    def run_of(self, number: int) -> Run | None:
        """The run that the commit passes review in, which may be the commit alone. None if it is unreviewed."""
        branch, alone = self._branch, Run(number, number)
        if not self.file_approved_with_others(number):
            report = branch.check(next(branch.changes(alone)), only=("review",))
            if report.review.result != "unreviewed":
                return alone
        approved = self.around(number)
        return approved.run if approved else None

    def _find_file_approved_with_others(self, number: int) -> str | None:
        """A file of the commit whose signed edits all take in other commits too, so that it cannot pass alone.

        This saves asking the gate, which tries every record of a file before it refuses.
        """
        branch, alone = self._branch, Run(number, number)
        if not branch.store_tips or self._has_own_approval(number):
            return None
        change = next(branch.changes(alone))
        policy = branch.policy_at(change.policy_commit).policy
        if change.initial or not policy.is_protected(change.target):
            return None
        rules = ReviewRules(policy, change, change.base)
        for path in (file.path for file in change.files if not rules.is_exempt(file.path)):
            if spans := set(self._signed_edits.spans(path, number)):
                return path if alone not in spans and any(rule.approvals for rule in rules.rules(path)) else None
        return None

    def _has_own_approval(self, number: int) -> bool:
        """Whether a record lists exactly this commit's edits. That is the usual case, and needs no search."""
        edits = {file.path: self._contents.edit_of(file) for file in self._branch.files(number).values()}
        for path, edit in islice(edits.items(), 1):
            envelopes = self._branch.store.about(path, name_prefix("approve", edit.old))
            return any(envelope.record.files == edits for envelope in envelopes)
        return False

    @cached_property
    def _signed_edits(self) -> SignedEdits:
        newest = len(self._branch.commits) - 1
        return SignedEdits(self._branch, review_of(next(self._branch.changes(Run(newest, newest))), Policy()))

    def _search(self, number: int) -> Checked | None:
        queue, seen = [_Candidate(0, Run(number, number))], set()
        while queue:
            _, run, undone_at = heapq.heappop(queue)
            if run in seen:
                continue
            seen.add(run)
            path = self.file_approved_with_others(number) if run.first == run.last else None
            outcome = {path} if path else self._check(run)
            if isinstance(outcome, Checked):
                # The reviewer cannot have seen a commit that was written after the approval.
                signed_at = max((each.time for each in outcome.report.review.signatures), default=math.inf)
                if undone_at <= signed_at and not self._overwrites_other_work(run, signed_at):
                    return outcome
                continue
            for path in outcome:
                for longer, time in self._extensions(run, path):
                    heapq.heappush(queue, _Candidate(longer.last - longer.first, longer, max(undone_at, time)))
        return None

    def _overwrites_other_work(self, run: Run, signed_at: float) -> bool:
        """Whether the run overwrites an edit that cannot have been a draft of the approved branch.

        Such an edit was written after the approval, or was there before the approved content came: by a merge, a
        squash or a rebase.
        """
        branch, contents = self._branch, self._contents
        numbers = range(run.first, run.last + 1)
        merged = [(number, parent) for number in numbers for parent in branch.commits[number].parents[1:]]

        def version_in(commit: str | None, path: str) -> Version | None:
            return contents.version(entry_at(branch.repo, commit, path))

        last_edits = {path: number for number in numbers for path in branch.files(number)}
        for number in numbers[:-1]:
            merged_later = [parent for merge, parent in merged if merge > number]
            for path, file in branch.files(number).items():
                if last_edits[path] == number:
                    continue
                is_apart = not self._could_be_draft(number, last_edits[path], path, signed_at)
                if not (is_apart or merged_later):
                    continue
                ends = branch.commits[run.first].first_parent, branch.commits[run.last].id
                whole = Edit(*(version_in(commit, path) for commit in ends))
                if contents.contains_edit(path, contents.edit_of(file), whole.new):
                    continue
                came_by_merge = (contents.contains_edit(path, whole, version_in(each, path)) for each in merged_later)
                if is_apart or (whole.old != whole.new and any(came_by_merge)):
                    return True
        return False

    def _could_be_draft(self, number: int, overwritten_in: int, path: str, signed_at: float) -> bool:
        """An approved branch's commits were written before the approval, and land as they were or in one rebase."""
        draft, final = self._branch.details(number), self._branch.details(overwritten_in)
        if max(draft.author.time, final.author.time) > signed_at:
            return False
        # In the approval's own second, a commit can be on either side of it.
        if final.committer.time < signed_at:
            return True
        # A record's base was on the target when it was signed, so a review that starts there saw the commit as landed.
        if self._signed_edits.has_base_in(path, range(number, overwritten_in)):
            return False
        return final.committer.time == signed_at or _are_rebased_together(draft, final, signed_at)

    def _check(self, run: Run) -> Checked | set[str]:
        """The run if it passes, or else a file that does not, for each way that it may have landed."""
        unapproved = set()
        for number, change in enumerate(self._branch.changes(run)):
            report = self._branch.check(change, only=("review",))
            result = report.review.result
            if result == "unreviewed":
                unapproved.update([each.path for each in report.findings if each.code in _UNAPPROVED and each.path][:1])
            elif result != "not-required" or number == 0:
                return Checked(run, change, report)
        return unapproved

    def _extensions(self, run: Run, path: str) -> Iterator[tuple[Run, int]]:
        """Longer runs in which the file gets a signed edit, or is unchanged. Each comes with its `undone_at`."""
        branch = self._branch
        edited_in = [number for number in range(run.first, run.last + 1) if path in branch.files(number)]
        if not edited_in:
            return
        for first, last in self._signed_edits.spans(path, edited_in[0]):
            yield Run(min(first, run.first), max(last, run.last)), 0
        for other in self._commits_that_cancel(path, edited_in[0], edited_in[-1]):
            # If the revert has an approval of its own, then what it reverts had landed before.
            if not isinstance(self._check(Run(other, other)), Checked):
                written = max(branch.details(number).author.time for number in (other, *edited_in))
                yield Run(min(other, run.first), max(other, run.last)), written

    def _commits_that_cancel(self, path: str, first: int, last: int) -> Iterator[int]:
        """The nearest commit that reverts the file's edit from `first` to `last`, and the nearest that it reverts."""
        files, count = self._branch.files, len(self._branch.commits)
        old, new = files(first)[path].old, files(last)[path].new
        later = range(last + 1, min(last + _MAX_DISTANCE_TO_REVERT, count))
        earlier = range(first - 1, max(first - _MAX_DISTANCE_TO_REVERT, 0), -1)
        yield from islice((number for number in later if (file := files(number).get(path)) and file.new == old), 1)
        yield from islice((number for number in earlier if (file := files(number).get(path)) and file.old == new), 1)


def _are_rebased_together(draft: CommitDetails, final: CommitDetails, since: float) -> bool:
    """A rebase is one person's, takes little time, and keeps edits of the same lines in the order of their writing."""
    return (
        draft.committer.email == final.committer.email
        and draft.committer.time >= max(since, final.committer.time - _MAX_REBASE_SECONDS)
        and draft.author.time <= final.author.time
    )
