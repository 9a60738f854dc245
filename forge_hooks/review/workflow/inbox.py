"""Finds the changes on a remote that one reviewer's approval would bring closer to landing."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import default_branch, tracked_branches
from forge_hooks.git.history import CommitDetails, commit_details
from forge_hooks.git.repository import Repository
from forge_hooks.git.targets import Targets
from forge_hooks.policy.model import POLICY_FILE, Policy, Reviewer
from forge_hooks.review.approval.contents import CONFLICT
from forge_hooks.review.approval.explain import still_needed
from forge_hooks.review.approval.requirements import missing_approvals
from forge_hooks.review.approval.result import refused_files
from forge_hooks.review.approval.status import ChangeReview, FileStatus
from forge_hooks.review.change_review import review_of_policy_edit
from forge_hooks.review.workflow.file_diff import Size, size_of
from forge_hooks.review.workflow.remote_changes import RemoteChange
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util import terminal


class Unlisted(StrEnum):
    """Why a change that has not landed does not wait for this reviewer."""

    READY = "needing no more review"
    FOR_OTHERS = "waiting for other reviewers"
    REJECTED = "rejected"
    CONFLICTS = "in conflict with the target"


class Waiting(NamedTuple):
    """A change that waits for the reviewer."""

    source: RemoteChange
    target: str
    tip: CommitDetails
    files: int
    size: Size
    needs: list[str]
    """What its files lack, each distinct sentence once."""


class Inbox:
    """Sorts a remote's changes for one reviewer. The remote must have been fetched."""

    def __init__(self, repo: Repository, remote: str, policy: Policy, reviewer: Reviewer) -> None:
        self._repo, self._policy, self._reviewer = repo, policy, reviewer
        self._default = default_branch(repo)
        self._targets = Targets(repo, self._default, policy.is_protected)
        self._tips = tracked_branches(repo, remote).tips
        self.waiting: list[Waiting] = []
        """Oldest first."""
        self.unlisted: Counter[Unlisted] = Counter()
        self.failures: list[tuple[RemoteChange, CannotCheckError]] = []
        """Anyone can open a request, so one that cannot be read must not hide the others."""

    def add(self, sources: Sequence[RemoteChange]) -> None:
        for number, source in enumerate(sources, 1):
            terminal.set_progress(f"checking change {number} of {len(sources)}")
            try:
                self._add(source)
            except CannotCheckError as error:
                self.failures.append((source, error))
        terminal.set_progress(None)
        self.waiting.sort(key=lambda waiting: (waiting.tip.committer.time, waiting.source.ref))

    def _add(self, source: RemoteChange) -> None:
        request = self._request(source)
        if request is None or not self._needs_review(request):
            return
        review, only = request.review, None
        if not self._policy.is_protected(request.target):
            review, only = review_of_policy_edit(request.change, self._policy), POLICY_FILE
        if any(_conflicts_with_target(review, path) for path in review.paths()):
            self.unlisted[Unlisted.CONFLICTS] += 1
            return
        refused = refused_files(review, only)
        if not refused:
            self.unlisted[Unlisted.READY] += 1
        elif any(status.blocking_findings and not status.stopped for status in refused):
            self.unlisted[Unlisted.REJECTED] += 1
        elif not any(_would_help(review, status, self._reviewer) for status in refused):
            self.unlisted[Unlisted.FOR_OTHERS] += 1
        else:
            needs = list(dict.fromkeys(still_needed(review, status) for status in refused if status.unmet))
            tip, size = commit_details(self._repo, source.commit), size_of(request, request.paths)
            self.waiting.append(Waiting(source, request.target, tip, len(request.paths), size, needs))

    def _needs_review(self, request: ReviewRequest) -> bool:
        if self._policy.is_protected(request.target):
            return bool(request.review.paths())
        return bool(self._policy.review.branches) and POLICY_FILE in request.review.paths()

    def _request(self, source: RemoteChange) -> ReviewRequest | None:
        """None if its commits are on the target, or have no history in common with it."""
        repo, head = self._repo, source.commit
        target = self._targets.infer(head)
        tip = self._tips.get(target)
        base = tip and repo.merge_base(tip, head)
        if base in (None, head):
            return None
        return source.request(repo, self._policy, target, tip, base, self._tips.get(self._default))


def _conflicts_with_target(review: ChangeReview, path: str) -> bool:
    return review.pending.edit_on_target(path).new == CONFLICT or bool(review.signed_renames.why_rebase_first(path))


def _would_help(review: ChangeReview, status: FileStatus, reviewer: Reviewer) -> bool:
    """Whether the reviewer's approval would be one of those that the file lacks."""
    needs_human = status.stopped or status.awaiting_human
    if (needs_human and not reviewer.is_human) or review.why_not_counted(reviewer, status.path):
        return False
    with_theirs = status.approvers | {reviewer}
    return any(
        missing_approvals(rule, with_theirs).total < missing_approvals(rule, status.approvers).total
        for rule in status.unmet
    )
