"""Finds a named pipe in the place of a file that git reads. Git and libgit2 both wait on one for ever."""

import stat
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.disk import walk
from forge_hooks.git.ignore import IgnoreRules
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import exclude_files
from forge_hooks.util.text import quote


def require_no_pipes(repo: Repository) -> None:
    rules = IgnoreRules({}, set(), repo.ignore_case)
    rules.add_files("", *exclude_files(repo))
    for folder in walk(repo.root):
        for path in folder.files.keys() & {f"{folder.prefix}.gitignore", f"{folder.prefix}.gitattributes"}:
            if stat.S_ISFIFO(folder.files[path].stat(follow_symlinks=False).st_mode):
                raise CannotCheckError(f"{path} is a named pipe, on which git would wait for ever", f"rm {quote(path)}")
        if folder.has(".gitignore"):
            rules.add_files(folder.prefix, Path(folder.location, ".gitignore"))
        for path in list(folder.subfolders):
            if path == f"{folder.prefix}.git" or rules.excludes(path, True):
                del folder.subfolders[path]
