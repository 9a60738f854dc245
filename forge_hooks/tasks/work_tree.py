"""Gives a task a work tree and a branch of its own."""

import os
import shutil
from pathlib import Path

from forge_hooks.errors import UsageError
from forge_hooks.git.branches import branch_tip, default_branch
from forge_hooks.git.hooks_folder import hooks_path_setting
from forge_hooks.git.linked_trees import add_work_tree, is_branch_name, work_trees
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.agents import ALL_SETTINGS_FILES
from forge_hooks.policy.guards import CLIENT_HOOKS
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.util.locks import locked_file
from forge_hooks.util.text import quote


def work_tree_for(repo: Repository, name: str, *, may_exist: bool) -> tuple[Path, bool]:
    """The task's work tree, and whether its branch is new.

    It is beside the repository: inside, test runners would find its files, and `git clean` would remove them.
    """
    if not is_branch_name(repo, name):
        raise UsageError(f"{name} cannot be the name of a branch", "choose a name such as fix-login")
    hook_files = _hook_files(repo)
    # Two `git worktree add` at once can each trip over the other's half-written entry.
    with locked_file(repo.shared_state_dir / "worktrees.lock"):
        main = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
        folder = main.with_name(f"{main.name}.worktrees") / name
        if repo.ref(f"refs/heads/{name}"):
            if not may_exist:
                fix = "choose another name, or add --continue to go on with that branch"
                raise UsageError(f"there is a branch {name} already", fix)
            if not (folder.exists() and any(tree.work_dir == folder.resolve() for tree in work_trees(repo))):
                add_work_tree(repo, folder, name, None)
                _copy_missing(hook_files, repo.root, folder)
            return folder, False
        default = default_branch(repo)
        start = branch_tip(repo, default)
        if start is None:
            raise UsageError(f"the default branch, {default}, has no commit to start from", "commit first")
        if (repo.root / POLICY_FILE).exists() and entry_at(repo, start, POLICY_FILE) is None:
            message = f"{POLICY_FILE} is not committed on {default}, so the task would run without it"
            raise UsageError(message, f"land it on {default} first")
        if folder.exists():
            raise UsageError(f"{folder} exists already", f"choose another name, or move {quote(str(folder))} away")
        add_work_tree(repo, folder, name, start)
        _copy_missing(hook_files, repo.root, folder)
        return folder, True


def _hook_files(repo: Repository) -> list[Path]:
    """The files in this work tree, relative to it, from which git and the agents take their hooks."""
    files = [Path(name) for name in ALL_SETTINGS_FILES]
    setting = hooks_path_setting(repo)
    if setting and not os.path.isabs(setting.value):
        folder = Path(os.path.normpath(setting.value))
        if any((repo.root / folder / name).exists() for name in CLIENT_HOOKS):
            if folder.parts[:1] in ((), ("..",), (".git",)):
                message = f"core.hooksPath is {quote(setting.value)}, so a new work tree would have no hooks"
                raise UsageError(message, f"git config core.hooksPath {quote(str((repo.root / folder).resolve()))}")
            files += (folder / name for name in os.listdir(repo.root / folder))
    return [file for file in files if (repo.root / file).is_file()]


def _copy_missing(files: list[Path], source: Path, destination: Path) -> None:
    """Git checks out only what is committed, which husky's `.husky/_` never is. The task would run with no hooks."""
    for file in files:
        if not os.path.lexists(destination / file):
            (destination / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / file, destination / file)
