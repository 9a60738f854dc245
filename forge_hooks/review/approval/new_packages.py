"""Finds the changed files that a rule with `when = "new-package"` covers."""

from collections import defaultdict

from forge_hooks.change import Change
from forge_hooks.dependencies.changes import ChangedLockfiles, dependency_diff
from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.findings import DependencyDiff
from forge_hooks.policy.model import Policy
from forge_hooks.util.text import join_with_count

_MAX_NAMES_SHOWN = 3


def files_with_new_packages(change: Change, tip: str | None, policy: Policy) -> dict[str, str]:
    """Each changed file that brings a new package, or might, with the reason as a clause."""
    if policy.shared and policy.shared.asks_for_review:
        policy = policy._replace(lockfiles=policy.shared.lockfiles)  # The repository's `ignore` excuses no shared rule.
    lockfiles = ChangedLockfiles.of(change, policy)
    diff = lockfiles.diff()
    new = _new_packages(diff)
    if new and tip != change.base:
        # What the target has gained since the fork will not be new when the change lands.
        new &= _new_packages(dependency_diff(change.since(tip), policy))
    names = defaultdict(list)
    for path, package in sorted(new):
        names[path].append(package)
    reasons = {path: f"since it adds {join_with_count(each, _MAX_NAMES_SHOWN)}" for path, each in names.items()}
    for path, _ in diff.unreadable:
        reasons.setdefault(path, "since it cannot be read in full, and may add a package")
    changed = {file.path for file in change.files}
    # A file that did not change itself was brought in by a new `-r` line, in one that did.
    if included := next((reason for path, reason in reasons.items() if path not in changed), None):
        for path, (_, lock) in lockfiles.pairs.items():
            if lock and lock.format == REQUIREMENTS:
                reasons.setdefault(path, included)
    return reasons


def _new_packages(diff: DependencyDiff) -> set[tuple[str, str]]:
    return {(row.path, row.package) for row in diff.changes if "new-package" in row.marks}
