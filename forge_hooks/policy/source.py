"""Which policy judges a change."""

from typing import NamedTuple

from forge_hooks.change import Change
from forge_hooks.errors import PolicyError
from forge_hooks.git.history import first_parent_line
from forge_hooks.git.objects import Entry
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.load import load_policy, load_policy_file, refuse_oversized
from forge_hooks.policy.model import POLICY_FILE, Policy


class Standing(NamedTuple):
    """The newest valid policy at or before a commit, and what is wrong with the commit's own, if anything."""

    policy: Policy
    fault: PolicyError | None = None


def policy_in(repo: Repository, entry: Entry | None) -> Policy:
    if entry is None:
        return Policy()
    if not entry.is_file:
        raise PolicyError(f"{POLICY_FILE} is not a regular file", "replace the link with the file", path=POLICY_FILE)
    refuse_oversized(repo.size(entry.id), POLICY_FILE)
    return load_policy(repo.read(entry.id), state_dir=repo.shared_state_dir)


def policy_at(repo: Repository, commit: str | None) -> Policy:
    return policy_in(repo, entry_at(repo, commit, POLICY_FILE))


def worktree_policy(repo: Repository) -> Policy:
    return load_policy_file(repo.root / POLICY_FILE, state_dir=repo.shared_state_dir)


def standing_policy(repo: Repository, commit: str | None) -> Standing:
    fault: PolicyError | None = None
    invalid: set[Entry | None] = set()
    for ancestor in first_parent_line(repo, commit):
        entry = entry_at(repo, ancestor.tree, POLICY_FILE)
        if entry not in invalid:
            try:
                return Standing(policy_in(repo, entry), fault)
            except PolicyError as error:
                fault = fault or error
                invalid.add(entry)
    return Standing(Policy(), fault)


def governing_policy(change: Change) -> Policy:
    """The policy of the change's base. If that is invalid, only a change that edits it can be judged."""
    if change.initial:
        try:
            return policy_in(change.repo, change.after.entry(POLICY_FILE))
        except PolicyError:
            return Policy()  # The gate refuses the change for bringing it.
    policy, fault = standing_policy(change.repo, change.policy_commit)
    if fault and not change.deletes_ref and not any(file.path == POLICY_FILE for file in change.files):
        raise PolicyError(
            f"the policy that judges this change, in commit {str(change.policy_commit)[:12]}, is invalid: {fault}",
            f"{fault.fix}; then commit and land that repair first",
            path=fault.path,
            line=fault.line,
        )
    return policy
