"""One verdict from the three gates. Every entry point ends here."""

from dataclasses import replace
from typing import NamedTuple

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.errors import PolicyError
from forge_hooks.events.local import tracked_files
from forge_hooks.events.push import Push
from forge_hooks.findings import GATES, Finding, Report, combine
from forge_hooks.git.repository import Repository
from forge_hooks.lockfiles import check as lockfile_gate
from forge_hooks.policy import landing
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.policy.source import governing_policy, policy_in, worktree_policy
from forge_hooks.scope import check as scope_gate
from forge_hooks.scope.classes import Classifier, TaskScope


class Options(NamedTuple):
    only: tuple[str, ...] = GATES
    allow: tuple[str, ...] = ()
    policy: Policy | None = None
    """A policy named by the user, in place of the repository's."""
    task: TaskScope | None = None


DEFAULTS = Options()


def judge(change: Change, options: Options = DEFAULTS) -> Report:
    return check(change, options.policy or governing_policy(change), options)


def check(change: Change, policy: Policy, options: Options = DEFAULTS) -> Report:
    findings: list[Finding] = []
    try:
        own = _policy_brought_by(change)
    except PolicyError as error:
        own = None
        findings.append(Finding.of_error(error))
    if own and not options.policy and _maintainers_approved(change, policy):
        policy, own = policy._replace(lockfiles=own.lockfiles, scope=own.scope), None

    own_work = change.since_all_merge_bases()

    def judge_under(other: Policy) -> Report:
        return _lockfiles_and_scope(own_work, other, options)

    report = judge_under(policy)
    if options.policy or change.initial:
        findings += report.findings
    else:
        findings += landing.pointing_at_policy_edit(change, report, policy, own, judge_under)
        findings += landing.refused_at_push(change, report, judge_under)
    if "review" in options.only and not change.initial and policy.is_protected(change.target):
        from forge_hooks.review import check as review_gate

        findings += review_gate.check_change(change, policy)
    return replace(report, findings=tuple(findings))


def judge_push(push: Push, options: Options = DEFAULTS) -> Report:
    reports = [_about(change.ref, judge(change, options)) for change in push.changes]
    if push.store and "review" in options.only:
        from forge_hooks.review.check import check_store_update

        findings = check_store_update(push.repo, push.store.old, push.store.new, options.policy or push.policy)
        reports.append(_about(push.store.ref, Report(mode=push.mode, findings=tuple(findings))))
    return combine(push.mode, reports)


def audit(repo: Repository, options: Options = DEFAULTS) -> Report:
    """Every tracked file as it is in the work tree, old debts included. Review judges changes only."""
    policy = (options.policy or worktree_policy(repo)).allowing(options.allow)
    tracked = tracked_files(repo)
    report = Report(mode="all", head=repo.head(), files=sum(1 for _ in tracked.paths()))
    if "lockfiles" in options.only:
        audited = lockfile_gate.audit(tracked, None, policy.lockfiles, ignore_case=repo.ignore_case)
        report = replace(report, findings=tuple(audited.findings))
    if "scope" in options.only:
        findings, split = scope_gate.audit(tracked.paths(), Classifier(policy.scope))
        report = replace(report, findings=(*report.findings, *findings), scope=split)
    return report


def approved_by_human(change: Change, policy: Policy, path: str) -> bool:
    if not policy.reviewers:
        return False
    from forge_hooks.review import check as review_gate

    return review_gate.approved_by_human(change, policy, path)


def _policy_brought_by(change: Change) -> Policy | None:
    if change.initial or any(file.path == POLICY_FILE for file in change.files):
        return policy_in(change.repo, change.after.entry(POLICY_FILE))
    return None


def _about(ref: str | None, report: Report) -> Report:
    return replace(report, findings=tuple(replace(finding, ref=ref) for finding in report.findings))


def _lockfiles_and_scope(change: Change, policy: Policy, options: Options) -> Report:
    repo = change.repo
    report = Report(mode=change.mode, base=change.base, head=change.head, files=len(change.files))
    if "lockfiles" in options.only:
        outcome = lockfile_gate.check_change(
            change.before,
            change.after,
            [file.path for file in change.files],
            policy.allowing(options.allow).lockfiles,
            merged=[GitSnapshot(repo, parent) for parent in change.merged],
            ignore_case=repo.ignore_case,
        )
        report = replace(report, findings=tuple(outcome.findings), packages=tuple(outcome.packages))
    if "scope" in options.only:
        classifier = Classifier.on_branch(policy.scope, change.branch, options.task, ignore_case=repo.ignore_case)
        findings, split = scope_gate.check_change(
            change, classifier, lambda path: approved_by_human(change, policy, path)
        )
        report = replace(report, findings=(*report.findings, *findings), scope=split)
    return report


def _maintainers_approved(change: Change, policy: Policy) -> bool:
    if change.initial or not policy.review.maintainers:
        return False
    from forge_hooks.review import check as review_gate

    return review_gate.policy_edit_approved(change, policy)
