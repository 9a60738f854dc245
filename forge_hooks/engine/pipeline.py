"""Builds the change for each mode of `check`, chooses its policy, runs the gates, and builds the report."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from forge_hooks.change import Change, GitSnapshot, Mode
from forge_hooks.engine import policy_edits
from forge_hooks.engine.enforcement import enforce
from forge_hooks.engine.files import check_files
from forge_hooks.engine.gates import BEFORE_REVIEW, GATES
from forge_hooks.engine.options import DEFAULTS, Options
from forge_hooks.errors import PolicyError
from forge_hooks.events import local
from forge_hooks.findings import Finding, Report, combine
from forge_hooks.gate import Context
from forge_hooks.git.own_host import own_host
from forge_hooks.git.repository import Repository, ShallowCloneError
from forge_hooks.policy.limits import PathLimit, TaskScope
from forge_hooks.policy.lookup import policy_for_change, touches_policy, worktree_policy
from forge_hooks.policy.model import Policy
from forge_hooks.registry.verification import Verification, verification_for
from forge_hooks.review import gate as review_gate

if TYPE_CHECKING:
    from forge_hooks.events.push import Push


def check_change(change: Change, options: Options = DEFAULTS) -> Report:
    """Run the gates under the base's policy. An approved edit or a signed update applies at once, except to review."""
    base_policy = policy = options.policy or policy_for_change(change)
    invalid: list[Finding] = []
    try:
        edited = _edited_policy(change)
    except PolicyError as error:
        edited, invalid = None, [Finding.of_error(error)]
    if edited and not options.policy and _applies_at_once(change, base_policy, edited):
        policy = edited._replace(id=policy.id, reviewers=policy.reviewers, review=policy.review).with_warn(policy.warn)
        edited = None

    is_enforcing = options.in_ci or change.mode is Mode.CI or change.is_on_server
    rules = policy.allowing(options.allow).lockfiles
    verification = verification_for(rules, options.verify, is_enforcing=is_enforcing, started=options.started)
    check_under = partial(check_before_review, change.since_all_merge_bases(), options, verification)
    report = check_under(policy)
    findings = [*invalid, *report.findings]
    if not (options.policy or change.initial):
        findings = [*invalid, *policy_edits.with_advice(change, report, policy, edited, check_under)]

    review = GATES["review"]().check_change(change, Context(policy)) if "review" in options.only else Report()
    return enforce(report._replace(findings=(*findings, *review.findings), review=review.review), base_policy)


def check_before_review(change: Change, options: Options, verification: Verification | None, policy: Policy) -> Report:
    """Run the selected gates but review, under this policy and no other."""
    if options.as_of is not None:
        from forge_hooks.policy.history import with_exceptions_as_of

        policy = with_exceptions_as_of(policy, options.as_of)
    merged = (GitSnapshot(change.repo, each) for each in (*change.merge.other_parents, *change.push.published_bases))
    context = Context(
        policy=policy.allowing(options.allow),
        ignore_case=change.repo.ignore_case,
        task=options.task,
        earlier=(*merged, *options.earlier),
        verification=verification,
        list_dependencies=options.list_dependencies,
        approved_by_human=partial(review_gate.approved_by_human, change, policy),
        approved_by_maintainer=partial(review_gate.approved_by_maintainer, change, policy),
        own_host=partial(own_host, change.repo),
    )
    reports = [GATES[name]().check_change(change, context) for name in BEFORE_REVIEW if name in options.only]
    if options.watch_tests:
        from forge_hooks.testsuite.weakening import weakening_findings

        paths = [file.path for file in change.files]
        reports.append(Report(findings=tuple(weakening_findings(change.before, change.after, paths))))
    report = combine(change.mode.value, reports)._replace(base=change.base, head=change.head, files=len(change.files))
    return enforce(report, policy)


def check_push(push: "Push", options: Options = DEFAULTS) -> Report:
    """Check each ref of a push. An update of the review store is checked by the store's rules instead."""
    options = options._replace(started=time.monotonic())
    policy = options.policy or push.policy

    def verdict(findings: Iterable[Finding], policy: Policy = policy) -> Report:
        return enforce(Report(findings=tuple(findings)), policy)

    reports = [_with_ref(change.push.ref, check_change(change, options)) for change in push.changes]
    reports.append(verdict(each for each in push.findings if each.gate != "review" or "review" in options.only))
    if "review" in options.only and any(policy.is_protected_tag(change.push.ref or "") for change in push.changes):
        from forge_hooks.audit.tags import tags_on_unreviewed_content

        reports.append(verdict(tags_on_unreviewed_content(push, options.policy)))
    if policy.reviewers and "review" in options.only:
        from forge_hooks.review.store.branch_name import check_branch_name

        updates = (change for change in push.changes if change.head)
        reports += (_with_ref(change.push.ref, verdict(check_branch_name(change.target))) for change in updates)
    if push.store and "review" in options.only:
        from forge_hooks.review.store.push_rules import check_store_update

        findings = check_store_update(push.repo, push.store.old, push.store.new, policy)
        # A trial period does not apply: signed records that a push deletes are gone for good.
        reports.append(_with_ref(push.store.ref, verdict(findings, policy._replace(warn=()))))
    return combine(push.mode.value, reports)


def check_specs(change: Change, policy: Policy, limits: Sequence[PathLimit], work: list[str]) -> Iterator[Finding]:
    """Refuse the paths that a task wrote, or an agent is about to write, before the role's spec is agreed."""
    from forge_hooks.scope.gate import spec_findings

    for limit in limits:
        yield from spec_findings(change, limit, work, partial(review_gate.approved_by_human, change, policy))


def _edited_policy(change: Change) -> Policy | None:
    """The policy as the change leaves it, or None if the change does not touch it."""
    if not (change.initial or touches_policy(change)):
        return None
    from forge_hooks.policy.updates import checked_policy_after

    return checked_policy_after(change)


def _applies_at_once(change: Change, policy: Policy, edited: Policy) -> bool:
    from forge_hooks.policy.updates import is_only_an_update

    return is_only_an_update(change, policy, edited) or review_gate.policy_edit_approved(change, policy)


def _with_ref(ref: str | None, report: Report) -> Report:
    return report._replace(findings=tuple(finding._replace(ref=ref) for finding in report.findings))


def run_checks(
    repo: Repository,
    mode: str,
    options: Options,
    open_task_scope: Callable[[Repository], TaskScope | None],
    *,
    revisions: str | None = None,
    branch: str | None = None,
    target: str | None = None,
) -> Report:
    """`open_task_scope` is an argument because `tasks` imports the engine. It is required, so no caller omits it."""
    if mode == "all":
        return _check_tracked_files(repo, options)
    if mode == "ci":
        return _check_job(repo, branch, target, options)
    if revisions is not None:
        return check_change(local.revision_range(repo, revisions, branch, target, options.policy), options)
    change = (local.worktree if mode == "worktree" else local.staged)(repo, branch, target)
    task = open_task_scope(repo) if "scope" in options.only else None
    return check_change(change, options._replace(task=task))


def _check_job(repo: Repository, branch: str | None, target: str | None, options: Options) -> Report:
    """Start with as little history as may do. A check that reaches its end is made again with all of it."""
    from forge_hooks.events.ci import ci_event

    if not (options.policy and options.policy.reviewers):
        with suppress(ShallowCloneError):
            return check_push(ci_event(repo, branch, target), options)
    return check_push(ci_event(repo, branch, target, all_history=True), options)


def _check_tracked_files(repo: Repository, options: Options) -> Report:
    """Check every tracked file as it is in the work tree, old problems included."""
    tracked, policy = local.tracked_files(repo), options.policy or worktree_policy(repo)
    report = check_files(tracked, None, policy, options, ignore_case=repo.ignore_case, own_host=partial(own_host, repo))
    return report._replace(mode="all", head=repo.head(), files=sum(1 for _ in tracked.paths()))
