"""Lists a change's dependency changes for `deps` and the API, with what the registries say about them."""

from typing import NamedTuple

from forge_hooks.change import Change
from forge_hooks.codes.registry import REGISTRY_UNREACHABLE
from forge_hooks.dependencies.changes import dependency_diff
from forge_hooks.dependencies.inventory import Inventory, inventory_of
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.events import local
from forge_hooks.findings import DependencyChange, DependencyDiff, Finding
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import policy_for_change, worktree_policy
from forge_hooks.policy.model import Policy
from forge_hooks.registry.verification import Verification, verification_for
from forge_hooks.util.globs import Globs


class DependencyListing(NamedTuple):
    diff: DependencyDiff
    findings: list[Finding] | None = None
    """What the registries found wrong, or could not answer. None if they were not asked."""

    @property
    def unreachable(self) -> list[Finding]:
        findings = self.findings or ()
        return [each for each in findings if each.code == REGISTRY_UNREACHABLE and each.severity == "error"]


def list_dependencies(repo: Repository, mode: str, revisions: str | None, verify: bool | None) -> DependencyListing:
    if revisions is not None:
        # The target does not matter here, and with the default policy none has to be found.
        change = local.revision_range(repo, revisions, policy=Policy()).since_all_merge_bases()
    else:
        change = (local.worktree if mode == "worktree" else local.staged)(repo)
    policy = policy_for_change(change)
    diff = dependency_diff(change, policy)
    verification = verification_for(policy.lockfiles, verify)
    return _verified(change, policy, diff, verification) if verification else DependencyListing(diff)


def list_packages(repo: Repository) -> Inventory:
    """Those of the tracked files, as they are in the work tree."""
    is_ignored = Globs(worktree_policy(repo).lockfiles.ignore, ignore_case=repo.ignore_case).matches
    return inventory_of(LockfileSet(local.tracked_files(repo), is_ignored))


def _verified(change: Change, policy: Policy, diff: DependencyDiff, verification: Verification) -> DependencyListing:
    """The gate does the asking, so that an address that the policy refuses is not contacted here either."""
    from forge_hooks.codes import registry
    from forge_hooks.engine.options import Options
    from forge_hooks.engine.pipeline import check_before_review

    # A listing is not a verdict, so a trial period does not apply to it.
    findings = check_before_review(
        change, Options(only=("lockfiles",)), verification, policy._replace(warn=())
    ).findings
    dates = verification.result.published if verification.result else {}

    def with_date(row: DependencyChange) -> DependencyChange:
        known = filter(None, (dates.get((row.path, row.package, version)) for version in row.new))
        return row._replace(published=max(known, default=None))

    diff = diff._replace(changes=tuple(map(with_date, diff.changes)))
    return DependencyListing(diff, [finding for finding in findings if finding.code in vars(registry).values()])
