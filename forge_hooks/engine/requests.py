"""Checks the change under review, so that the `review` commands agree with the hooks and CI."""

from dataclasses import replace

from forge_hooks.change import Change, Mode
from forge_hooks.engine import pipeline
from forge_hooks.engine.enforcement import as_advice
from forge_hooks.engine.gates import BEFORE_REVIEW
from forge_hooks.engine.options import Options
from forge_hooks.findings import Report, combine
from forge_hooks.policy.limits import TaskScope
from forge_hooks.policy.lookup import policy_for_change
from forge_hooks.policy.model import Policy
from forge_hooks.review import gate as review_gate
from forge_hooks.review.workflow.request import ReviewRequest


def _check_before_review(request: ReviewRequest, task: TaskScope | None) -> Report:
    options = Options(only=BEFORE_REVIEW, watch_tests=True)
    report = pipeline.check_change(_as_it_would_land(request), options)
    # A task limits the next commit, not the branch's earlier ones.
    if request.change.mode is Mode.STAGED and task:
        in_task = pipeline.check_change(request.selected_change, Options(only=("scope",), task=task))
        of_commit = report._replace(findings=in_task.findings, failure=in_task.failure)
        report = combine(report.mode, [report, of_commit])._replace(files=report.files)
    return _about_selected_paths(request, report)


def check_all_gates(request: ReviewRequest, task: TaskScope | None) -> Report:
    """All gates' findings about the selected paths."""
    report = combine(request.change.mode.value, [_check_before_review(request, task), _check_review(request)])
    return report._replace(files=len(request.paths))


def check_as_a_server_would(request: ReviewRequest) -> Report:
    """The gates before review, for a job that nobody watches: a registry that does not answer is an error."""
    return pipeline.check_change(_as_it_would_land(request), Options(only=BEFORE_REVIEW, in_ci=True))


def enforced_policy(request: ReviewRequest) -> Policy:
    """The policy that decides whether the change lands. Unlike `request.policy`, it may list no reviewers yet."""
    return policy_for_change(_as_it_would_land(request))


def _check_review(request: ReviewRequest) -> Report:
    # The review gate reads a staged change's commits from its `policy_commit`, so the policy is passed separately.
    change = replace(request.change, initial=request.policy_commit is None)
    report = pipeline.check_change(change, Options(only=("review",), policy=enforced_policy(request)))
    if request.policy.reviewers and not request.policy.is_protected(request.target):
        # For this target the engine reviews a policy edit at most. Show what the other files lack, as warnings.
        reported = {finding.path for finding in report.findings}
        findings = review_gate.check_every_file(change, request.policy).findings
        advice = (as_advice(finding) for finding in findings if finding.path not in reported)
        report = report._replace(findings=(*advice, *report.findings))
    return _about_selected_paths(request, report)


def _as_it_would_land(request: ReviewRequest) -> Change:
    return replace(request.change, policy_commit=request.policy_commit, initial=request.policy_commit is None)


def _about_selected_paths(request: ReviewRequest, report: Report) -> Report:
    findings = (finding for finding in report.findings if finding.path is None or request.selects(finding.path))
    return report._replace(findings=tuple(findings))
