"""Where git looks for hooks."""

import os
from pathlib import Path
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.objects import decode_name
from forge_hooks.git.repository import Repository


class HooksPath(NamedTuple):
    """Git's `core.hooksPath` setting."""

    value: str
    """With `~` expanded. It may be relative."""
    scope: str
    """Where it is set, in git's words: system, global, local, worktree or command."""


def hooks_path_setting(repo: Repository) -> HooksPath | None:
    """The `core.hooksPath` that is in effect, or None if it is not set."""
    # Ask git itself, because libgit2 does not follow every kind of conditional include.
    try:
        answer = repo.git.line("config", "--show-scope", "--type=path", "--get", "core.hooksPath")
    except CannotCheckError:
        answer = None
    # Under safe.bareRepository, git leaves out a bare repository's own settings without a word.
    if answer is None:
        value = repo.config("core.hooksPath")
        return None if value is None else HooksPath(os.path.expanduser(value), "local")
    scope, _, value = answer.partition("\t")
    return HooksPath(value, scope)


def configured_commands(repo: Repository, event: str) -> list[str]:
    """The commands that `hook.NAME.command` settings run at this event. Older git has no `hook list`, and runs none."""
    try:
        # A hook that is switched off has a label before its name, and so has no such setting.
        names = decode_name(repo.git.try_run("hook", "list", event).stdout).splitlines()
        return [*filter(None, (repo.git.line("config", "--get", f"hook.{name}.command") for name in names))]
    except CannotCheckError:
        return []


def hooks_folder(repo: Repository) -> Path:
    """The folder of the hooks that git runs when someone commits in this repository, or pushes from it."""
    return _hooks_folder_from(repo, repo.work_dir or repo.git_dir)


def receiving_hooks_folder(repo: Repository) -> Path:
    """The folder of the hooks that git runs when someone pushes to this repository.

    Git runs those from the git directory, so a relative `core.hooksPath` starts there even if there is a work tree.
    """
    return _hooks_folder_from(repo, repo.common_dir)


def _hooks_folder_from(repo: Repository, start: Path) -> Path:
    setting = hooks_path_setting(repo)
    return Path(os.path.normpath(start / setting.value)) if setting else repo.common_dir / "hooks"
