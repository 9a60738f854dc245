"""Advice for a policy edit that has not landed yet. Until it does, changes are checked by the old policy."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.change import Change, Mode
from forge_hooks.engine.enforcement import as_advice
from forge_hooks.errors import ForgeError, PolicyError
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.git.branches import default_remote, tracked_branches
from forge_hooks.git.history import first_parent_commits
from forge_hooks.git.trees import diff, entry_at
from forge_hooks.policy.commands import (
    APPROVE_AND_COMMIT_POLICY,
    COMMIT_POLICY,
    COMMIT_STAGED_POLICY,
    push_policy_branch,
)
from forge_hooks.policy.guards import SHARED_FILE
from forge_hooks.policy.lookup import approval_target, policy_at, worktree_policy
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.util.text import pathspec, quote

CheckUnder = Callable[[Policy], Report]
"""Runs the gates but review on the change with another policy."""


class _RemotePolicy(NamedTuple):
    """The policy on the remote's default branch, which will apply to a push."""

    policy: Policy
    remote: str
    branch: str


def with_advice(
    change: Change, report: Report, base_policy: Policy, edited: Policy | None, check_under: CheckUnder
) -> list[Finding]:
    findings = _with_fixes_for_edit(change, report, base_policy, edited, check_under)
    return [*findings, *_refused_at_push(change, report, check_under)]


def _with_fixes_for_edit(
    change: Change, report: Report, base_policy: Policy, edited: Policy | None, check_under: CheckUnder
) -> Iterable[Finding]:
    """The report's findings. Where the edited policy would allow one, its fix becomes: land that edit first."""
    if report.status != "refused":
        return report.findings
    if change.head is None and not change.deletes_ref and (change.repo.root / POLICY_FILE).exists():
        with suppress(PolicyError):
            edited = worktree_policy(change.repo)
    if edited is None or edited == base_policy:
        return report.findings
    allowed_by_edit = _error_identities(report) - _error_identities(check_under(edited))
    fix = _fix_for_unlanded_edit(change, base_policy) if allowed_by_edit else None
    if edited.shared and base_policy.shared and edited.shared.text != base_policy.shared.text:
        fix = f"with the updated {SHARED_FILE} this is allowed: commit and land the policy's files first"
    return [
        finding._replace(remedy=Fix(fix)) if finding.identity in allowed_by_edit else finding
        for finding in report.findings
    ]


def _refused_at_push(change: Change, report: Report, check_under: CheckUnder) -> Iterator[Finding]:
    """Warnings for what passes at commit only because of a policy edit that the remote does not have yet."""
    remote_policy = _outdated_remote_policy(change) if change.mode is Mode.STAGED else None
    if remote_policy is None:
        return
    refused_now = _error_identities(report)
    if refused_later := [
        finding for finding in check_under(remote_policy.policy).errors if finding.identity not in refused_now
    ]:
        advice = f"land yours first: {_landing_push(change, remote_policy.remote, remote_policy.branch)}"
        if remote_policy.policy.review.maintainers:
            advice = f"have a human maintainer approve yours: {_approve_command(change, remote_policy.policy)}"
        fix = f"a push is checked by the {POLICY_FILE} on {remote_policy.remote}/{remote_policy.branch}; {advice}"
        yield from (as_advice(finding)._replace(remedy=Fix(fix)) for finding in refused_later)


def _approve_command(change: Change, policy: Policy) -> str:
    """The target is named, since the reviewer's clone may infer another."""
    revision = f"--rev {change.authored_head[:12]} " if change.authored_head else ""
    if change.push.merged_request:
        revision = f"--pr {change.push.merged_request} "
    return f"forge-hooks review approve {revision}--target {quote(approval_target(change, policy))} {POLICY_FILE}"


def _error_identities(report: Report) -> set[tuple[object, ...]]:
    return {finding.identity for finding in report.errors}


def _outdated_remote_policy(change: Change) -> _RemotePolicy | None:
    """The remote's policy, if this branch has a committed edit of the policy that the remote lacks."""
    repo = change.repo
    remote = default_remote(repo, change.branch)
    if remote is None or change.base is None:
        return None
    tracked = tracked_branches(repo, remote)
    branch = tracked.find_default()
    ours = change.before.entry(POLICY_FILE)
    try:
        if branch is None or ours == entry_at(repo, tracked.tips[branch], POLICY_FILE):
            return None
        if ours == entry_at(repo, repo.merge_base(tracked.tips[branch], change.base), POLICY_FILE):
            return None
        return _RemotePolicy(policy_at(repo, tracked.tips[branch]), remote, branch)
    except ForgeError:
        return None  # This only feeds an early warning; the push itself reports such a failure.


def _fix_for_unlanded_edit(change: Change, base_policy: Policy) -> str:
    if base_policy.review.maintainers:
        allows = f"the edited {POLICY_FILE} allows this, and counts as soon as a human maintainer"
        if change.authored_head:
            return f"{allows} approves it: {_approve_command(change, base_policy)}"
        from forge_hooks.policy.reviewers import needs_second_maintainer

        if not needs_second_maintainer(base_policy):
            return f"{allows} approves it: {APPROVE_AND_COMMIT_POLICY}"
        return f"{allows} other than its author approves it, so push it to a branch: {push_policy_branch(change.repo)}"
    if change.head is None:
        return (
            f"the edited {POLICY_FILE} allows this, but it counts only once it has landed. Commit it alone, and push "
            f"that commit to the default branch first: {COMMIT_POLICY}"
        )
    remote = change.push.remote or default_remote(change.repo, change.target) or "origin"
    branch = change.push.default_branch or change.target or "main"
    return f"this change's own {POLICY_FILE} allows this; land that first: {_landing_push(change, remote, branch)}"


def _landing_push(change: Change, remote: str, branch: str) -> str:
    """The command that puts the change's policy, and nothing else, on the default branch."""
    repo, tip = change.repo, change.authored_head or change.base
    landed = change.policy_commit if change.head else repo.ref(f"refs/remotes/{remote}/{branch}")
    destination = quote(f"refs/heads/{branch}")
    for commit in first_parent_commits(repo, tip):
        if commit.id == landed or entry_at(repo, commit.id, POLICY_FILE) != entry_at(repo, tip, POLICY_FILE):
            break
        if commit.parents == (landed,) and [file.path for file in diff(repo, landed, commit.id)] == [POLICY_FILE]:
            return f"git push {quote(remote)} {commit.id[:12]}:{destination}"
    return (
        f"git switch -c policy-first {str(landed)[:12]} && git checkout {str(tip)[:12]} -- {pathspec(POLICY_FILE)} && "
        f"{COMMIT_STAGED_POLICY} && git push {quote(remote)} HEAD:{destination} && git switch -"
    )
