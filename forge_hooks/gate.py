"""One verdict from the three gates. Every entry point ends here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.errors import PolicyError
from forge_hooks.events.push import Push
from forge_hooks.findings import GATES, PATH_CLASSES, Finding, Report
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import worktree_changes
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
    own = None
    if change.initial or any(file.path == POLICY_FILE for file in change.files):
        try:
            own = policy_in(change.repo, change.after.entry(POLICY_FILE))
        except PolicyError as error:
            findings += Report.of_error(change.mode, error).findings
    if own and not options.policy and _maintainers_approved(change, policy):
        policy, own = policy._replace(lockfiles=own.lockfiles, scope=own.scope), None
    report = _lockfiles_and_scope(change, policy, options)
    if options.policy or change.initial:
        findings += report.findings
    else:
        findings += _pointing_at_policy_edit(change, report, policy, own, options)
        findings += _refused_at_push(change, report, options)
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


def tracked_files(repo: Repository, *, untracked: bool = False) -> GitSnapshot:
    head = repo.head()
    return GitSnapshot(repo, head, worktree_changes(repo, head, untracked=untracked))


def combine(mode: str, reports: Sequence[Report]) -> Report:
    """One report, in which a finding that several of them share stands once."""
    findings: dict[object, Finding] = {}
    for report in reports:
        earlier = set(findings)
        for number, finding in enumerate(report.findings):
            key = (_identity(finding), finding.message, finding.severity)
            if key not in earlier:
                findings[(key, number) if key in findings else key] = finding
    return Report(
        mode=mode,
        findings=tuple(findings.values()),
        base=reports[0].base if reports else None,
        head=reports[0].head if reports else None,
        files=sum(report.files for report in reports),
        scope={name: sorted({path for report in reports for path in report.scope[name]}) for name in PATH_CLASSES},
        packages=tuple(dict.fromkeys(package for report in reports for package in report.packages)),
    )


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


def approved_by_human(change: Change, policy: Policy, path: str) -> bool:
    if not policy.reviewers:
        return False
    from forge_hooks.review import check as review_gate

    return review_gate.approved_by_human(change, policy, path)


def _maintainers_approved(change: Change, policy: Policy) -> bool:
    if change.initial or not policy.review.maintainers:
        return False
    from forge_hooks.review import check as review_gate

    return review_gate.policy_edit_approved(change, policy)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.code, finding.path, finding.line, finding.package, finding.id


def _errors(findings: Iterable[Finding]) -> set[tuple[object, ...]]:
    return {_identity(finding) for finding in findings if finding.severity == "error"}


def _pointing_at_policy_edit(
    change: Change, report: Report, policy: Policy, own: Policy | None, options: Options
) -> Iterable[Finding]:
    """The findings; those that the change's own policy would lift get the fix of landing that policy."""
    if report.status == "refused" and change.head is None and not change.deletes_ref:
        with suppress(PolicyError):
            own = worktree_policy(change.repo) if (change.repo.root / POLICY_FILE).exists() else own
    if report.status != "refused" or own is None or own == policy:
        return report.findings
    lifted = _errors(report.findings) - _errors(_lockfiles_and_scope(change, own, options).findings)
    fix = landing.fix_for_unlanded_edit(change) if lifted else None
    return [replace(finding, fix=fix) if _identity(finding) in lifted else finding for finding in report.findings]


def _refused_at_push(change: Change, report: Report, options: Options) -> Iterator[Finding]:
    """Warnings for what passes at commit only because of a policy edit that the remote does not have yet."""
    awaited = landing.policy_awaiting_edit(change) if change.mode == "staged" else None
    if awaited is None:
        return
    refused_now = _errors(report.findings)
    later = _lockfiles_and_scope(change, awaited.policy, options).findings
    if later := tuple(f for f in later if f.severity == "error" and _identity(f) not in refused_now):
        command = landing.landing_push(change, awaited.remote, awaited.branch)
        fix = f"a push is judged by the {POLICY_FILE} on {awaited.remote}/{awaited.branch}; land yours first: {command}"
        yield from (replace(finding, severity="warning", fix=fix) for finding in later)
