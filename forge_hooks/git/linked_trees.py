"""Lists, adds and removes a repository's work trees."""

import os
from contextlib import suppress
from pathlib import Path

from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.repository import Repository


def work_trees(repo: Repository) -> list[WorkTreeLocation]:
    """The main one first. A linked one whose folder was deleted is listed until git prunes it."""
    found = []
    if repo.git_dir == repo.common_dir:
        found += [WorkTreeLocation(repo.work_dir, repo.git_dir)] if repo.work_dir else []
    elif not repo.config_flag("core.bare"):
        main = repo.common_dir / (repo.config("core.worktree") or "..")
        found.append(WorkTreeLocation(main.resolve(), repo.common_dir))
    for git_dir in sorted(repo.common_dir.glob("worktrees/*/")):
        with suppress(OSError):
            marker = git_dir / os.fsdecode((git_dir / "gitdir").read_bytes()).rstrip("\r\n")
            found.append(WorkTreeLocation(marker.parent.resolve(), git_dir))
    return found


def is_branch_name(repo: Repository, name: str) -> bool:
    return repo.git.try_run("check-ref-format", "--branch", name).stdout.strip() == os.fsencode(name)


def add_work_tree(repo: Repository, folder: Path, branch: str, start: str | None) -> None:
    """With a `start`, the branch is new."""
    source = ("--no-track", "-b", branch, str(folder), start) if start else (str(folder), branch)
    repo.git.run("worktree", "add", "--quiet", *source)


def remove_new_work_tree(repo: Repository, folder: Path, branch: str) -> None:
    """Undo `add_work_tree`. Git refuses if anything in the folder has changed."""
    if repo.git.try_run("worktree", "remove", str(folder)).returncode == 0:
        repo.git.try_run("branch", "-D", branch)
