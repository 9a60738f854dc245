"""Reads the policy from a commit or the work tree, and chooses the policy and the target that apply to a change."""

from functools import lru_cache
from typing import NamedTuple

from forge_hooks.change import Change
from forge_hooks.errors import PolicyError
from forge_hooks.git.branches import default_branch
from forge_hooks.git.history import first_parent_commits
from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.guards import POLICY_FILES
from forge_hooks.policy.load import load_policy, load_policy_file, refuse_oversized
from forge_hooks.policy.model import POLICY_FILE, Policy


class LastValidPolicy(NamedTuple):
    """The newest valid policy at or before a commit. `error` is set if the commit's own policy is invalid."""

    policy: Policy
    error: PolicyError | None = None


PolicyEntries = tuple[TreeEntry | None, ...]
"""The tree entries of `POLICY_FILES`. Two commits with equal ones have the same policy."""


def policy_entries(repo: Repository, commit: str | None) -> PolicyEntries:
    return tuple(entry_at(repo, commit, path) for path in POLICY_FILES)


def touches_policy(change: Change) -> bool:
    return any(file.path in POLICY_FILES for file in change.files)


def read_entry(repo: Repository, entry: TreeEntry | None, path: str) -> bytes | None:
    if entry is None:
        return None
    if not entry.is_file:
        raise PolicyError(f"{path} is not a regular file", "replace the link with the file", path=path)
    refuse_oversized(repo.size(entry.id), path)
    return repo.read(entry.id)


@lru_cache(maxsize=16)
def _policy_from(repo: Repository, entries: PolicyEntries) -> Policy:
    """With no policy file, the defaults."""

    def read(path: str) -> bytes | None:
        return read_entry(repo, entries[POLICY_FILES.index(path)], path)

    data = read(POLICY_FILE)
    return Policy() if data is None else load_policy(data, state_dir=repo.shared_state_dir, read=read)


def policy_after(change: Change) -> Policy:
    return _policy_from(change.repo, tuple(map(change.after.entry, POLICY_FILES)))


def policy_at(repo: Repository, commit: str | None) -> Policy:
    return _policy_from(repo, policy_entries(repo, commit))


def worktree_policy(repo: Repository) -> Policy:
    return load_policy_file(repo.root / POLICY_FILE, state_dir=repo.shared_state_dir)


def last_valid_policy(repo: Repository, commit: str | None) -> LastValidPolicy:
    """Search first-parent history for a valid policy, so that an invalid one cannot switch the gates off."""
    newest_error: PolicyError | None = None
    invalid: set[PolicyEntries] = set()
    for ancestor in first_parent_commits(repo, commit):
        entries = policy_entries(repo, ancestor.tree)
        if entries not in invalid:
            try:
                return LastValidPolicy(_policy_from(repo, entries), newest_error)
            except PolicyError as error:
                newest_error = newest_error or error
                invalid.add(entries)
    return LastValidPolicy(Policy(), newest_error)


def policy_of_head(repo: Repository) -> LastValidPolicy:
    """Before the first commit, that of the work tree."""
    head = repo.head()
    return last_valid_policy(repo, head) if head else LastValidPolicy(worktree_policy(repo))


def committed_policy(repo: Repository) -> Policy:
    """Like `policy_of_head`, but an invalid policy is an error."""
    policy, error = policy_of_head(repo)
    if error:
        raise error
    return policy


def policy_for_change(change: Change) -> Policy:
    """The policy of the change's base. If that is invalid, only a change that edits the policy can be checked."""
    if change.initial:
        try:
            return policy_after(change)
        except PolicyError:
            return Policy()  # The engine reports the invalid policy as a finding of this change.
    policy, error = last_valid_policy(change.repo, change.policy_commit)
    if error and not change.deletes_ref and not touches_policy(change):
        raise PolicyError(
            f"the policy that applies to this change, in commit {str(change.policy_commit)[:12]}, is invalid: {error}",
            f"{error.fix}; then commit and land that correction first",
            path=error.path,
            line=error.line,
        )
    return policy


def stays_on_topic_branch(change: Change, policy: Policy) -> bool:
    """Whether it is only committed or pushed to its own branch, and so does not say where it will land."""
    return not change.target or (change.target == change.branch and not policy.is_protected(change.target))


def approval_target(change: Change, policy: Policy) -> str:
    """The change's target. For a topic branch, the one that it forks from, as `review approve` infers it."""
    if not stays_on_topic_branch(change, policy):
        return str(change.target)
    from forge_hooks.git.targets import Targets, upstream_branch

    repo = change.repo
    default = change.push.default_branch or default_branch(repo)
    if change.target == default:
        return default
    targets = Targets(repo, default, policy.is_protected)
    return targets.infer(change.head or change.base, upstream_branch(repo, change.branch))
