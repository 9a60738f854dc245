"""Which copy of a shared policy may take the place of another, and when that needs no review."""

from forge_hooks.change import Change
from forge_hooks.errors import PolicyError
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.guards import POLICY_FILE, SHARED_FILE
from forge_hooks.policy.lookup import last_valid_policy, policy_after
from forge_hooks.policy.model import Policy, SharedPolicy


def refuse_step_back(old: SharedPolicy | None, new: SharedPolicy | None) -> None:
    """Anyone can get an old signed copy, or another policy that the same key signed. Neither is an update."""
    if not (old and new) or old.url != new.url or old.text == new.text:
        return
    if new.id != old.id:
        message = f"{SHARED_FILE} would become another policy: its `id` is not that of the one that is followed"
        fix = f'in its own repository, set id = "{old.id}" and sign it' if old.id else "remove its `id` and sign it"
    elif new.serial <= old.serial:
        message = f"{SHARED_FILE} would go from serial {old.serial} to {new.serial}, and an update must raise it"
        fix = f"if its own repository has no later one, set serial = {old.serial} there and sign it"
    else:
        return
    raise PolicyError(message, f"{fix}; then run: forge-hooks policy update", path=SHARED_FILE)


def checked_policy_after(change: Change) -> Policy:
    """The policy as the change leaves it. Raises PolicyError if it is invalid, or its copy is a step back."""
    policy = policy_after(change)
    if policy.shared:
        refuse_step_back(last_valid_policy(change.repo, change.base).policy.shared, policy.shared)
    return policy


def leaves_signed_copy(change: Change, policy: Policy) -> bool:
    """Whether the change leaves a copy that `policy` trusts, and `[shared]` as it is."""
    try:
        old, new = policy.shared, checked_policy_after(change).shared
    except PolicyError:
        return False
    return bool(old and new and (old.url, old.keys, old.id) == (new.url, new.keys, new.id))


def is_only_an_update(change: Change, policy: Policy, edited: Policy) -> bool:
    """Whether the edited policy is the one in force with a later copy. Such a one applies at once."""
    if not (policy.shared and edited.shared and edited.shared.serial > policy.shared.serial):
        return False
    keeps_own_file = change.after.entry(POLICY_FILE) == entry_at(change.repo, change.policy_commit, POLICY_FILE)
    return keeps_own_file and leaves_signed_copy(change, policy)
