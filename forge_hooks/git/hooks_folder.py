"""Where git looks for hooks."""

import os
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository


def hooks_folder(repo: Repository) -> Path:
    # Git itself is asked, since libgit2 does not follow every kind of conditional include.
    try:
        folder = os.fsdecode(repo.git.run("rev-parse", "--git-path", "hooks")).removesuffix("\n")
    except CannotCheckError:
        folder = os.path.expanduser(repo.config("core.hooksPath") or repo.common_dir / "hooks")
    return Path(os.path.normpath((repo.work_dir or repo.git_dir) / folder))
