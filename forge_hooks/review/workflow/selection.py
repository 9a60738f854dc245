"""Works out which change a reviewer means by `--rev`, `--pr`, `--staged` and `--target`."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from forge_hooks.change import Change, MergeDetails, Mode
from forge_hooks.git import trees
from forge_hooks.git.branches import (
    branch_from_option,
    branch_of_revision,
    branch_tip,
    default_branch,
    default_remote,
    tracked_branches,
)
from forge_hooks.git.history import first_parent_fork_point, first_parents_since
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import no_such_branch, resolve, split_range, suggest_fetching_all_branches
from forge_hooks.git.targets import Targets, upstream_branch
from forge_hooks.git.worktree import merging_parents, staged_changes
from forge_hooks.policy.history import PolicyHistory
from forge_hooks.policy.model import Policy
from forge_hooks.review.workflow.policies import first_with_reviewers
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util.text import quote


class Selection(NamedTuple):
    """The commit that the command line names, before its target is known."""

    head: str | None
    branch: str | None
    """The branch that it comes from."""
    start: str | None = None
    """For `A..B`, the revision A."""
    is_one_commit: bool = False
    """Whether it was named alone, so that it means that one commit if it has landed."""
    staged: bool = False
    flags: tuple[str, ...] = ()
    pull_request: int | None = None


def find_request(
    repo: Repository, rev: str | None = None, staged: bool = False, target: str | None = None, paths: Sequence[str] = ()
) -> ReviewRequest:
    """Build the request. `rev` is a commit, or `A..B` for what B adds to A. `paths` are as the user typed them."""
    start, end = split_range(rev or "")
    with suggest_fetching_all_branches(repo):
        head = repo.head() if rev is None else resolve(repo, end)
    branch = branch_of_revision(repo, end) or (repo.current_branch() if head == repo.head() else None)
    flags = ("--staged",) if staged else ("--rev", quote(rev)) if rev else ()
    selection = Selection(head, branch, start, bool(rev) and not start, staged, flags)
    return request_for(repo, selection, target, paths)


def request_for(
    repo: Repository, selection: Selection, target: str | None = None, paths: Sequence[str] = ()
) -> ReviewRequest:
    """The request for a selected commit. Without `target`, that is inferred."""
    with suggest_fetching_all_branches(repo):
        default = default_branch(repo)
    policy_commit = branch_tip(repo, default)
    policy = first_with_reviewers(repo, [policy_commit, selection.head])
    if target:
        selection = selection._replace(flags=(*selection.flags, "--target", quote(target)))
    target = branch_from_option(repo, target) or _inferred_target(repo, selection, default, policy)
    head, staged, start = selection.head, selection.staged, selection.start
    remote = default_remote(repo, target)
    remote_tip = _remote_tip(repo, remote, target, head, policy)
    tip = branch_tip(repo, target) or remote_tip
    if tip is None and head is not None:
        raise no_such_branch(repo, target)

    change = empty_change(repo, selection, target, tip)
    landed_in = None
    if staged:
        files = tuple(staged_changes(repo, head))
        change = replace(
            change, mode=Mode.STAGED, head=None, files=files, merge=MergeDetails(other_parents=merging_parents(repo))
        )
        if target == repo.current_branch():
            change, policy_commit = replace(change, target_tip=head), head
            policy = first_with_reviewers(repo, [head, tip])
    elif head and tip:
        # Commits that only the local target has are still waiting for review. With no remote, they have landed.
        landed_tip = (remote_tip or tip) if _contains(repo, tip, head) else tip
        range_start = resolve(repo, start) if start else None
        change = _committed_change(change, head, range_start, landed_tip, names_one_commit=selection.is_one_commit)
        if change.files and _contains(repo, landed_tip, head):
            landed_in = landed_tip
        # The target contains some of the change already. Use the policy from before it, not the change's own.
        if target == default and change.target_tip != tip:
            policy_commit = change.target_tip
            policy = first_with_reviewers(repo, [policy_commit, tip])
        elif landed_in and policy_commit:
            policy_commit = PolicyHistory(repo, policy_commit, landed_in).commit_for(change.base, str(change.head))
            policy = first_with_reviewers(repo, [policy_commit, branch_tip(repo, default)])
    return ReviewRequest(
        policy=policy,
        policy_commit=policy_commit,
        target=target,
        remote=remote,
        remote_tip=remote_tip,
        landed_in=landed_in,
        flags=selection.flags,
        pull_request=selection.pull_request,
        path_arguments=tuple(paths),
        selected_change=change,
    )


def empty_change(repo: Repository, selection: Selection, target: str, tip: str | None) -> Change:
    """A change at the selected commit that has its branches, but no base or files of its own yet."""
    head = selection.head
    return Change(
        repo=repo,
        mode=Mode.RANGE,
        base=head,
        head=head,
        files=(),
        policy_commit=head,
        branch=selection.branch,
        target=target,
        target_tip=tip,
    )


def between(change: Change, target_tip: str | None, base: str | None, head: str) -> Change:
    """The change from `base` to `head`, going to a target that is at `target_tip`."""
    files = tuple(trees.diff(change.repo, base, head))
    merge = MergeDetails(destination=target_tip)
    return replace(change, base=base, head=head, target_tip=target_tip, files=files, merge=merge)


def _inferred_target(repo: Repository, selection: Selection, default: str, policy: Policy) -> str:
    """Its own branch if that is protected, or the range's start, or else the branch that it forks from."""
    branch = selection.branch
    for named in (branch, selection.start and branch_of_revision(repo, selection.start)):
        if named and (named == default or policy.is_protected(named)):
            return named
    hint = upstream_branch(repo, branch) if branch or selection.pull_request else repo.current_branch()
    return Targets(repo, default, policy.is_protected).infer(selection.head, hint)


def _committed_change(
    change: Change, head: str, range_start: str | None, tip: str, *, names_one_commit: bool
) -> Change:
    """The change that ends at `head`, for a target that is at `tip`.

    Commits that have landed are set against the target as it was before them. Against its tip they would change
    nothing, and so would pass whether or not anyone had approved them.
    """
    repo = change.repo
    base = repo.merge_base(range_start or tip, head)
    if base != head:
        if range_start is None:
            return between(change, tip, base, head)
        fork = repo.merge_base(tip, head)
        includes_landed = fork == head or (fork != base and _contains(repo, tip, range_start))
        return between(change, range_start if includes_landed else tip, base, head)
    if _contains(repo, tip, head):
        landing = landing_commit(repo, tip, head)
        # Unless it is asked for, a commit on the target itself is only where a branch with no commits yet starts.
        if names_one_commit or landing != head:
            parent = repo.commit(landing).first_parent
            return between(replace(change, branch=None), parent, parent, landing)
    return between(change, tip, head, head)


def landing_commit(repo: Repository, tip: str, commit: str) -> str:
    """`commit` itself if it is in `tip`'s first-parent history, or else the merge that brought it in."""
    later = first_parents_since(repo, tip, commit)
    if not later or later[0].first_parent == commit:
        return commit
    return later[bisect_left(later, True, key=lambda candidate: _contains(repo, candidate.id, commit))].id


def _contains(repo: Repository, tip: str, commit: str) -> bool:
    return repo.merge_base(tip, commit) == commit


def _remote_tip(repo: Repository, remote: str | None, target: str, head: str | None, policy: Policy) -> str | None:
    """The target's tip on the remote. For a new protected branch, its fork point from an existing protected one."""
    tips = tracked_branches(repo, remote).tips if remote else {}
    if target in tips or head is None or not policy.is_protected(target):
        return tips.get(target)
    return first_parent_fork_point(repo, head, [tip for name, tip in tips.items() if policy.is_protected(name)])
