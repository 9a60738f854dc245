"""Review of the policy on a default branch that is not protected itself.

The default branch's policy applies to every branch. An unreviewed edit there could turn review off for all the others.
"""

from forge_hooks.change import Change
from forge_hooks.codes.review import HISTORY_REWRITTEN
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.branches import default_branch
from forge_hooks.git.history import FirstParentHistory, first_parent_fork_point
from forge_hooks.policy.guards import SHARED_FILE
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.util.text import quote


def needs_policy_approval(change: Change, policy: Policy) -> bool:
    """Whether the change edits the policy on the default branch, while review guards only other branches."""
    edits_policy = any(file.path == POLICY_FILE for file in change.files)
    return edits_policy and _goes_to_unprotected_default(change, policy)


def check_policy_history(change: Change, policy: Policy) -> list[Finding]:
    """A finding if a push drops versions of the policy from the default branch's first-parent history.

    That history is what keeps the approval of an earlier policy from being used again. Other rewrites are allowed.
    """
    repo, old, new = change.repo, change.target_tip, change.head
    if not (change.push.ref and old and new and _goes_to_unprotected_default(change, policy)):
        return []
    fork = first_parent_fork_point(repo, old, [new])
    if fork == old:
        return []
    for path in (POLICY_FILE, SHARED_FILE):
        before, after = (FirstParentHistory(repo, tip).versions(path, fork, tip) or [] for tip in (old, new))
        if after[: len(before)] != before:
            break
    else:
        return []
    return [
        Finding(
            code=HISTORY_REWRITTEN,
            path=path,
            message=f"this push takes an edit of {path} out of the first-parent history of {change.target}",
            remedy=Fix(f"git pull --rebase {quote(change.push.remote or 'origin')} {quote(str(change.target))}"),
        )
    ]


def _goes_to_unprotected_default(change: Change, policy: Policy) -> bool:
    if change.initial or change.target is None or not policy.review.branches or policy.is_protected(change.target):
        return False
    return change.target == (change.push.default_branch or default_branch(change.repo))
