"""Signs, with a host's key, what reviewers decided about a pull request on their hosting service."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import remote as network
from forge_hooks.git.branches import default_branch, tracked_branches, tracked_default_tip
from forge_hooks.git.repository import Repository
from forge_hooks.hosting.api import Api
from forge_hooks.hosting.reviews import PullRequest, Review, latest_reviews, retargeted_at
from forge_hooks.policy.guards import is_policy_file
from forge_hooks.policy.model import Policy, Reviewer
from forge_hooks.policy.reviewers import speaks_for
from forge_hooks.review.approval.trusted import TrustedRecords
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import FindingText, OnBehalf, Record
from forge_hooks.review.store.reader import Store, known_tips
from forge_hooks.review.store.sync import add_record
from forge_hooks.review.workflow import after_publish, signing
from forge_hooks.review.workflow.remote_changes import RemoteChange
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.secrecy import secrets_of
from forge_hooks.review.workflow.selection import landing_commit
from forge_hooks.review.workflow.signing import Signer
from forge_hooks.util.text import count

_MAX_FINDING_LENGTH = 300


class Outcome(NamedTuple):
    """What became of one review."""

    result: Literal["signed", "skipped", "failed"]
    text: str


class Importer:
    """Brings the local store in step with the service's reviews. The remote must have been fetched."""

    def __init__(self, repo: Repository, remote: str, policy: Policy, host: Signer, api: Api) -> None:
        self._repo, self._remote, self._policy, self._host, self._api = repo, remote, policy, host, api
        self._store = Store(repo, known_tips(repo))
        self._retargeted_at = cache(lambda number: retargeted_at(api, number))

    def import_reviews(self, pull: PullRequest) -> list[Outcome]:
        reviews = latest_reviews(self._api, pull.number)
        outcomes = [*self._dismiss(pull, reviews)]
        outcomes += (self._import(pull, review) for review in reviews if review.decision != "dismissed")
        if any(outcome.result == "signed" for outcome in outcomes):
            after_publish.schedule_for(self._repo, self._remote, None, pull.head, pull.target, pull.number)
        return outcomes

    @cached_property
    def _imported(self) -> list[tuple[OnBehalf, Envelope]]:
        """No path leads to the records of a commit that is gone, so this reads the whole store."""
        return [(each.record.on_behalf, each) for each in self._store.everything() if each.record.on_behalf]

    def _standing(self, pull: PullRequest) -> Iterator[tuple[OnBehalf, Envelope]]:
        """The request's imported approvals and rejections that still count."""
        for on_behalf, envelope in self._imported:
            if on_behalf.request == pull.number and envelope.record.kind != "dismiss":
                records = TrustedRecords(self._store, self._policy, envelope.record.target, lambda record: record)
                if any(records.counted([envelope])):
                    yield on_behalf, envelope

    def _dismiss(self, pull: PullRequest, reviews: list[Review]) -> Iterator[Outcome]:
        """End the approvals of each login whose latest review is no approval. Ending a rejection would be a waiver."""
        approving = {review.login.casefold() for review in reviews if review.decision == "approve"}
        # What has landed stays approved, though its reviewer's account may be renamed or deleted.
        for on_behalf, envelope in () if pull.is_merged else self._standing(pull):
            approval, path = envelope.record, min(envelope.record.files)
            if approval.kind == "approve" and on_behalf.login.casefold() not in approving:
                dismissal = replace(
                    approval,
                    kind="dismiss",
                    signer=self._host.key.public.fingerprint,
                    time=int(time.time()),
                    files={path: approval.files[path]},
                    seen=(envelope.id,),
                    via={},
                )
                add_record(self._repo, signing.signed_envelope(dismissal, self._host.key), self._remote)
                yield Outcome("signed", f"ended the approval {envelope.id[:12]} by {on_behalf.reviewer}")

    def _import(self, pull: PullRequest, review: Review) -> Outcome:
        what = f"the {'approval' if review.decision == 'approve' else 'request for changes'} by @{review.login}"
        reviewers = [each for each in self._policy.reviewers if each.has_login(review.login)]
        if why := self._why_skipped(pull, review, reviewers):
            return Outcome("skipped", f"{what} {why}")
        request = self._request(pull, review.commit) if review.commit else None
        if request is None:
            return Outcome("failed", f"{what} is of a commit that cannot be fetched, so they have to review again")
        if not request.paths:
            return Outcome("skipped", f"{what} is of no file that needs review")
        record = self._record(request, reviewers[0], pull, review)
        signed = signing.sign_and_store(request, self._host, record)
        text = f"signed {what} of {count(len(record.files), 'file')} at {str(review.commit)[:12]}"
        text += f" as {reviewers[0].name} (via {self._host.reviewer.name}), in record {signed.id[:12]}"
        if any(map(is_policy_file, record.files)):
            text += "; it does not count for the policy, which needs a maintainer's own key"
        return Outcome("signed", text)

    def _why_skipped(self, pull: PullRequest, review: Review, reviewers: list[Reviewer]) -> str | None:
        if len(reviewers) != 1:
            return f"does not count: {'several reviewers have' if reviewers else 'no reviewer has'} that handle"
        if not speaks_for(self._policy, self._host.reviewer, reviewers[0]):
            return f"does not count: {self._host.reviewer.name} may not sign for {reviewers[0].name}"
        if not (self._policy.is_protected(pull.target) or pull.target == default_branch(self._repo)):
            return f"is not needed, since {pull.target} is not protected"
        # GitHub may move a review to a rebased commit, so each is signed once.
        if any(on_behalf.review == review.id for on_behalf, _ in self._standing(pull)):
            return "is signed already"
        if (retargeted := self._retargeted_at(pull.number)) and review.time <= retargeted:
            return f"is from before the target became {pull.target}, so they have to review again"
        return None

    def _request(self, pull: PullRequest, commit: str) -> ReviewRequest | None:
        """What the commit adds to the target, or added when it landed. None if it cannot be fetched."""
        repo = self._repo
        # Not every server gives out a commit by its id, and none has a ref for one that was pushed over.
        for source in (f"refs/pull/{pull.number}/head", commit):
            if not network.is_fetched(repo, commit):
                with suppress(CannotCheckError):
                    network.fetch(repo, self._remote, [source])
        tip = tracked_branches(repo, self._remote).tips.get(pull.target)
        if tip is None or repo.kind(commit) != "commit" or not network.is_fetched(repo, commit):
            return None
        if repo.merge_base(tip, commit) == commit:
            tip = repo.commit(landing_commit(repo, tip, commit)).first_parent
        change = RemoteChange(self._remote, f"refs/pull/{pull.number}/head", commit, None, pull.number)
        base = tip and repo.merge_base(tip, commit)
        return change.request(repo, self._policy, pull.target, tip, base, tracked_default_tip(repo, self._remote))

    def _record(self, request: ReviewRequest, reviewer: Reviewer, pull: PullRequest, review: Review) -> Record:
        signer = self._host._replace(reviewer=reviewer)
        if review.decision == "approve":
            record = signing.approval(request, signer)
        else:
            # Secrets are hidden first, since a part of one would not be recognised.
            text = " ".join(secrets_of(request).hide_in(review.text).split())[:_MAX_FINDING_LENGTH]
            text = f"changes were requested in #{pull.number}" + (f": {text}" if text else "")
            record = signing.rejection(request, signer, [FindingText(path, None, text) for path in request.paths])
        # The import comes after the review, which must not close a rejection that was made in between.
        rejections = (each for path in record.files for each in request.review.rejections_of(path).rejections)
        later = {each.id for each in rejections if each.record.time > review.time}
        # A review that was dismissed and restored would otherwise give the very record that was ended.
        earlier = {envelope.id for on_behalf, envelope in self._imported if on_behalf.review == review.id}
        return replace(
            record,
            time=review.time,
            seen=tuple(sorted({*record.seen, *earlier} - later)),
            on_behalf=OnBehalf(reviewer.name, review.login, pull.number, review.id),
        )
