"""Checks each landed commit, alone or with the commits that it was approved together with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from forge_hooks.audit.branch import LandedBranch, Run
from forge_hooks.audit.runs import ApprovedRuns
from forge_hooks.change import Change
from forge_hooks.codes.review import REVIEW_MISSING, REVIEW_SELF, REVIEW_STALE, REVIEW_STOPPED
from forge_hooks.engine.gates import ALL_GATES, BEFORE_REVIEW
from forge_hooks.findings import Finding, Fix, Report, Signature
from forge_hooks.output.audit import Step
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.reviewers import reviewers_by_key
from forge_hooks.review.approval.requirements import missing_approvals
from forge_hooks.review.approval.result import signatures_of
from forge_hooks.review.change_review import review_of
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util.terminal import set_progress
from forge_hooks.util.text import quote


def audit_steps(branch: LandedBranch, numbers: Sequence[int]) -> list[Step]:
    runs, steps = ApprovedRuns(branch), []
    for done, number in enumerate(numbers):
        set_progress(f"auditing commit {done + 1} of {len(numbers)}")
        steps.append(_step(branch, runs, number))
    set_progress(None)
    return steps


def as_it_was_approved(request: ReviewRequest) -> ReviewRequest | None:
    """For one landed commit that lacks approval alone, the change that the audit finds it to be approved in."""
    repo, change = request.repo, request.change
    if not (request.landed_in and change.head and repo.commit(change.head).first_parent == change.base):
        return None
    branch = LandedBranch(repo, request.target, request.landed_in)
    if change.head not in branch.numbers or not (approved := ApprovedRuns(branch).around(branch.numbers[change.head])):
        return None
    commit = approved.change.policy_commit
    return replace(
        request,
        selected_change=approved.change,
        target=str(approved.change.target),
        policy_commit=commit,
        policy=last_valid_policy(repo, commit).policy,
    )


def with_review_of(report: Report, approved: Report) -> Report:
    """A commit's report, with the review gate's part taken from the report on the run that it was approved in."""
    of_other_gates = (finding for finding in report.findings if finding.gate != "review")
    of_review = (finding for finding in approved.findings if finding.gate == "review")
    return report._replace(findings=(*of_other_gates, *of_review), review=approved.review)


def _step(branch: LandedBranch, runs: ApprovedRuns, number: int) -> Step:
    alone, approved_in = Run(number, number), None
    change = next(branch.changes(alone))
    approved = runs.around(number) if runs.file_approved_with_others(number) else None
    report = branch.check(change, BEFORE_REVIEW if approved else ALL_GATES)
    if report.review.result == "unreviewed":
        approved = runs.around(number)
    if approved:
        change, report = approved.change, with_review_of(report, approved.report)
        approved_in = None if approved.run == alone else f"{change.base}..{change.head}"
    elif report.review.result == "unreviewed":
        report = report._replace(findings=tuple(_with_fixes_that_still_work(branch, change, report.findings)))
    signatures = report.review.signatures
    if report.review.result == "approved":
        signatures = tuple(sorted((*_overrides(branch, number, change), *signatures)))
    commit, details = branch.commits[number].id, branch.details(number)
    return Step(commit, details, report.review, report.findings, approved_in, signatures)


def _with_fixes_that_still_work(branch: LandedBranch, change: Change, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Only keys of the commit's time count for it, and the store takes only today's.

    Counting a newer key would let an unreviewed edit of the policy clear itself.
    """
    policy, current_keys = branch.policy_at(change.policy_commit).policy, reviewers_by_key(branch.current_policy)
    keys = reviewers_by_key(policy)
    remaining = {reviewer for key, reviewer in keys.items() if key in current_keys}
    review = review_of(change, policy) if remaining != set(keys.values()) else None
    fix = Fix(
        "too few of the keys that could approve it are still in the policy, so it cannot be cleared; "
        f"start later audits after it: forge-hooks audit {str(change.head)[:12]}..{quote(branch.target)}"
    )
    for finding in findings:
        if review and finding.path and finding.code in (REVIEW_MISSING, REVIEW_SELF, REVIEW_STALE, REVIEW_STOPPED):
            status = review.file_status(finding.path)
            able = status.approvers | {each for each in remaining if not review.why_not_counted(each, finding.path)}
            if any(missing_approvals(rule, able).total for rule in status.unmet):
                yield finding._replace(remedy=fix)
                continue
        yield finding


def _overrides(branch: LandedBranch, number: int, change: Change) -> tuple[Signature, ...]:
    """The overrides of a commit's files. A later approval clears the commit, but must not hide how it landed."""
    paths = [path for path in branch.files(number) if branch.store.has_any(path, "override-")]
    if not paths:
        return ()
    review = review_of(change, branch.policy_at(change.policy_commit).policy)
    return signatures_of(filter(None, map(review.override_of, set(paths).intersection(review.paths()))))
