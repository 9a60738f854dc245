"""Suggested commands that undo what a pass did. None of them discards commits from before the task."""

from forge_hooks.git.history import is_known_ancestor
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.util.text import pathspec, quote

COMMIT_RESTORED = "git commit -m 'Undo changes outside the task'"


def restore(current: Pass) -> str:
    """The `task restore` command for this pass. A read-only pass is named, since a writing one may be open too."""
    if current.writes:
        return "forge-hooks task restore"
    return f"forge-hooks task restore {current.number if current.name.isdecimal() else quote(current.name)}"


def retry_or_roll_back(current: Pass) -> str:
    """The fix for a failed command. A read-only pass gets no rollback, which could undo another task's work."""
    if not current.writes:
        return "run it again with --continue"
    # A name of digits would be read as a pass's number.
    undo = "pass: forge-hooks task rollback"
    if not current.name.isdecimal():
        undo = f"task: forge-hooks task rollback {quote(current.name)}"
    return f"run it again with --continue, or undo the {undo}"


def uncommit(repo: Repository, current: Pass, before: TreeState) -> str | None:
    """The command that takes the task's commits off HEAD. None if landed work would go with them."""
    base, branch = before.head, repo.current_branch()
    if landed := before.landed_tip:
        only_landed_between = base and before.landed_commits == set(repo.commits(landed, [base]))
        is_start_of_own_commits = only_landed_between and is_known_ancestor(repo, landed, str(base))
        return f"git reset --soft {landed[:12]}" if is_start_of_own_commits else None
    branch_existed = branch in before.branches
    if base is None:
        return f"git switch --orphan {quote(current.branch or 'main')}" if branch_existed else "git update-ref -d HEAD"
    began_at_base = before.branches[str(branch)] == base if branch_existed else _head_descends_from(repo, base)
    if began_at_base:
        return f"git reset --soft {base[:12]}"
    if current.branch and before.branches.get(current.branch) == base:
        return f"git switch {quote(current.branch)}"
    return f"git switch --detach {base[:12]}"


def _head_descends_from(repo: Repository, base: str) -> bool:
    return (head := repo.head()) is not None and is_known_ancestor(repo, head, base)


def reset_branch(branch: str, before: TreeState) -> str:
    """The command that moves a branch back to where it was in the snapshot, or deletes a new one."""
    tip = before.branches.get(branch)
    return f"git branch --force {quote(branch)} {tip[:12]}" if tip else f"git branch -D {quote(branch)}"


def reset_repository(path: str, before: TreeState, now: TreeState) -> str:
    """How to return a submodule or other nested repository to the commit that it had in the snapshot."""
    git = f'git -C "$(git rev-parse --show-toplevel)"/{quote(path)}'
    if path not in before.files:
        return f"move {quote(path)} out of the work tree"
    if path in now.files:
        return f"{git} switch --detach && {git} reset {before.files[path].id}"
    if path in before.staged:
        return f"git submodule update --init --force -- {pathspec(path)}"
    return f"its .git is gone, and snapshots do not include .git: clone it again at commit {before.files[path].id}"
