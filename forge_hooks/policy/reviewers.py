"""Looks up the reviewers of a policy."""

from forge_hooks.policy.model import Policy, Reviewer
from forge_hooks.util.sshkeys import key_from_line


def reviewers_by_key(policy: Policy) -> dict[str, Reviewer]:
    return {key_from_line(key).fingerprint: reviewer for reviewer in policy.reviewers for key in reviewer.keys}


def speaks_for(policy: Policy, host: Reviewer, reviewer: Reviewer) -> bool:
    """Whether `host` may sign for the reviewer. A repository's own host key would let it forge the shared reviewers."""
    shared = policy.shared.reviewers if policy.shared else frozenset()
    return host.is_host and not reviewer.is_host and (host.name in shared or reviewer.name not in shared)


def can_approve(policy: Policy, reviewer: Reviewer) -> bool:
    """Whether the reviewer has a key of their own, or a login whose reviews a host key imports."""
    if reviewer.keys:
        return not reviewer.is_host
    has_login = any(handle.startswith("@") and "/" not in handle for handle in reviewer.handles)
    return has_login and any(host.keys and speaks_for(policy, host, reviewer) for host in policy.reviewers)


def may_override(policy: Policy, reviewer: Reviewer) -> bool:
    return reviewer.is_human and bool(reviewer.keys) and reviewer.name in policy.review.override


def refuses_self_approval(policy: Policy) -> bool:
    """Left out, `self_approval` is false once two humans can sign, and their commits can be told apart."""
    if policy.review.self_approval is None:
        return sum(bool(r.is_human and r.emails and can_approve(policy, r)) for r in policy.reviewers) > 1
    return not policy.review.self_approval


def needs_second_maintainer(policy: Policy) -> bool:
    """Whether a maintainer's own edit of the policy has to be approved by another one."""
    is_excused = policy.review.self_approval is None and len(human_maintainers(policy)) == 1
    return refuses_self_approval(policy) and not is_excused


def human_maintainers(policy: Policy) -> tuple[str, ...]:
    """Those with a key. No other can approve the policy or waive a finding."""
    return tuple(reviewer.name for reviewer in approving_maintainers(policy) if reviewer.keys)


def approving_maintainers(policy: Policy) -> list[Reviewer]:
    """The human maintainers, with those who approve only in the browser."""
    names = policy.review.maintainers
    return [r for r in policy.reviewers if r.is_human and r.name in names and can_approve(policy, r)]
