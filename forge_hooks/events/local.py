"""Changes that need no remote: the index, the work tree, and a range of commits."""

from forge_hooks.change import Change, GitSnapshot, MergeDetails, Mode
from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.branches import branch_from_option, branch_of_revision, branch_tip, default_branch
from forge_hooks.git.objects import FileChange, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import no_such_branch, require_range, resolve, suggest_fetching_all_branches
from forge_hooks.git.trees import MAX_CHANGED_PATHS, too_many_paths
from forge_hooks.git.worktree import merging_parents, staged_changes, worktree_changes
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import Policy


def staged(repo: Repository, branch: str | None = None, target: str | None = None) -> Change:
    """The change from HEAD to the index."""
    head = repo.head()
    return _uncommitted(repo, Mode.STAGED, head, staged_changes(repo, head), branch, target)


def worktree(repo: Repository, branch: str | None = None, target: str | None = None) -> Change:
    """The change from HEAD to the work tree, untracked files included."""
    head = repo.head()
    return _uncommitted(repo, Mode.WORKTREE, head, _changes_on_disk(repo, head), branch, target)


def tracked_files(repo: Repository, *, untracked: bool = False) -> GitSnapshot:
    """Every tracked file as it is in the work tree."""
    head = repo.head()
    return GitSnapshot(repo, head, _changes_on_disk(repo, head, untracked=untracked))


def _changes_on_disk(repo: Repository, head: str | None, *, untracked: bool = True) -> list[FileChange]:
    from forge_hooks.git.pipes import require_no_pipes

    require_no_pipes(repo)
    return worktree_changes(repo, head, untracked=untracked)


def _uncommitted(
    repo: Repository, mode: Mode, head: str | None, files: list[FileChange], branch: str | None, target: str | None
) -> Change:
    if len(files) > MAX_CHANGED_PATHS:
        raise too_many_paths(MAX_CHANGED_PATHS)
    current = repo.current_branch()
    target = branch_from_option(repo, target) or current
    return Change(
        repo=repo,
        mode=mode,
        base=head,
        head=None,
        files=tuple(files),
        policy_commit=head,
        branch=branch_from_option(repo, branch) or current or _branch_being_rebased(repo),
        target=target,
        target_tip=head if target is None or target == current else _existing_tip(repo, target),
        merge=MergeDetails(other_parents=merging_parents(repo)),
        initial=head is None,
    )


def revision_range(
    repo: Repository, text: str, branch: str | None = None, target: str | None = None, policy: Policy | None = None
) -> Change:
    """The change for `A..B`: from their merge base to B. A's policy applies, unless one is given."""
    start, end = require_range(text, "write it as A..B, for example: --range origin/main..HEAD")
    with suggest_fetching_all_branches(repo):
        old, new = resolve(repo, start), resolve(repo, end)
        base = repo.merge_base(old, new)
    source = branch_from_option(repo, branch) or branch_of_revision(repo, end)
    if source is None and new == repo.head():
        source = repo.current_branch()
    policy = policy or last_valid_policy(repo, old).policy
    target = branch_from_option(repo, target)
    if target and policy.review.branches and not policy.is_protected(target):
        _existing_tip(repo, target)  # A misspelt name would switch the review gate off.
    return Change(
        repo=repo,
        mode=Mode.RANGE,
        base=base,
        head=new,
        files=tuple(trees.diff(repo, base, new)),
        policy_commit=old,
        branch=source,
        target=target or branch_of_revision(repo, start) or _likely_target(repo, old, new, source, policy),
        target_tip=old,
        merge=MergeDetails(destination=old),
    )


def _likely_target(repo: Repository, start: str, end: str, source: str | None, policy: Policy) -> str | None:
    """The target of a range whose start is not a branch name. With no target, the review gate would not run."""
    if not policy.review.branches or policy.is_protected(source):
        return source
    try:
        default = default_branch(repo)
    except CannotCheckError as error:
        raise CannotCheckError("the range does not say which branch it goes to", "add --target BRANCH") from error
    from forge_hooks.git.targets import Targets, upstream_branch

    target = Targets(repo, default, policy.is_protected).infer(end, upstream_branch(repo, source))
    tip = branch_tip(repo, target)
    return target if tip is None or repo.merge_base(start, tip) == start else source


def _existing_tip(repo: Repository, target: str) -> str:
    if tip := branch_tip(repo, target):
        return tip
    raise no_such_branch(repo, target)


def _branch_being_rebased(repo: Repository) -> str | None:
    for folder in ("rebase-merge", "rebase-apply"):
        file = repo.git_dir / folder / "head-name"
        if file.is_file() and (name := decode_name(file.read_bytes()).strip()).startswith("refs/heads/"):
            return name.removeprefix("refs/heads/")
    return None
