"""The review gate. Most changes need no review, so its rules are imported only once one does."""

from collections.abc import Sequence

from forge_hooks.change import Change
from forge_hooks.findings import Report
from forge_hooks.gate import Context
from forge_hooks.policy.model import Policy
from forge_hooks.util.snapshot import Snapshot


def check_change(change: Change, context: Context) -> Report:
    """A protected branch needs review of every file. On the default branch, the policy needs it in any case."""
    policy = context.policy
    if change.initial or not policy.review.branches:
        return Report()
    if policy.is_protected(change.target):
        return check_every_file(change, policy)
    from forge_hooks.review.policy_protection import check_policy_history, needs_policy_approval

    findings = check_policy_history(change, policy)
    if not findings and needs_policy_approval(change, policy):
        from forge_hooks.review.check import report_on_policy_edit

        return report_on_policy_edit(change, policy)
    return Report(findings=tuple(findings))


def check_files(files: Snapshot, paths: Sequence[str] | None, context: Context) -> Report:
    """Only a change is reviewed."""
    return Report()


def check_every_file(change: Change, policy: Policy) -> Report:
    from forge_hooks.review.check import report_on

    return report_on(change, policy)


def approved_by_human(change: Change, policy: Policy, path: str) -> bool:
    """Whether a human approved the file's content as the change leaves it, and no open finding blocks it."""
    if not policy.reviewers:
        return False
    from forge_hooks.review import check

    return check.approved_by_human(change, policy, path)


def approved_by_maintainer(change: Change, policy: Policy, path: str) -> bool:
    """Whether a human maintainer has approved the change's edit of the file, and no open finding blocks it."""
    if change.initial or not policy.review.maintainers:
        return False
    from forge_hooks.review import check

    return check.approved_by_maintainer(change, policy, path)


def policy_edit_approved(change: Change, policy: Policy) -> bool:
    """Whether a human maintainer has approved the change's edit of the policy, and no open finding blocks it."""
    if change.initial or not policy.review.maintainers:
        return False
    from forge_hooks.review import check

    return check.policy_edit_approved(change, policy)
