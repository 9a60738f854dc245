"""Says which errors the policy's `warn` lets pass."""

from collections.abc import Collection

from forge_hooks.codes.model import Code
from forge_hooks.codes.scope import PATH_FORBIDDEN
from forge_hooks.findings import Finding
from forge_hooks.policy.model import Policy, SharedPolicy
from forge_hooks.util.globs import Globs


def only_warns(finding: Finding, policy: Policy) -> bool:
    """A repository's own `warn` does not apply to the shared policy's rules."""
    shared = policy.shared
    if not warn_covers(finding.code, policy.warn):
        return False
    return not (shared and _is_shared_rule(finding, shared)) or warn_covers(finding.code, shared.warn)


def warn_covers(code: Code, warn: Collection[str]) -> bool:
    """By itself, this is enough only for a code that no shared rule gives."""
    return code.may_be_warning and (code in warn or code.gate in warn)


def _is_shared_rule(finding: Finding, shared: SharedPolicy) -> bool:
    """Whether the finding comes from the shared `deny`, `forbidden` or review rules."""
    if finding.code == PATH_FORBIDDEN:
        return Globs(shared.forbidden, ignore_case=True).restricts(finding.path or "", is_link=True)
    return finding.from_shared_policy or (finding.gate == "review" and shared.asks_for_review)
