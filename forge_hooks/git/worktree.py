"""The index, the work tree and a merge in progress, as the gates and a task's snapshot need them."""

import contextlib
import os
import re
import stat
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import default_remote, tracked_branches
from forge_hooks.git.objects import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    FileChange,
    TreeEntry,
    decode_name,
    encode_name,
    fields_of,
    on_disk,
)
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.util.text import pathspec

CONFLICTED = TreeEntry(0, "conflicted")
"""The entry that a listing of the index gives for a path with an unresolved conflict."""


def staged_changes(repo: Repository, base: str | None) -> list[FileChange]:
    """How the index differs from a commit. During `commit -a` or `commit PATH`, git's temporary index is read."""
    repo.require_work_tree()  # A bare repository has no index: every file would look deleted.
    changes, conflicts = repo.call_backend(lambda backend: backend.staged(repo.tree_of(base)))
    if conflicts:
        raise CannotCheckError(
            f"{conflicts[0]} has an unresolved conflict", f"resolve it, then: git add -- {pathspec(conflicts[0])}"
        )
    return sorted(changes, key=lambda change: change.path)


def worktree_changes(repo: Repository, base: str | None, *, untracked: bool = True) -> list[FileChange]:
    """How the result of `git add --all` would differ from a commit, by path. `repo.read` can read the new blobs."""
    submodules = _declared_submodules(repo)
    changes, conflicts = repo.call_backend(lambda backend: backend.staged(repo.tree_of(base)))
    by_path = {change.path: change for change in changes}
    for path in {*conflicts, *submodules, *repo.call_backend(lambda backend: backend.unstaged(untracked))}:
        old = entry_at(repo, base, path)
        indexed = by_path[path].new if path in by_path else old
        by_path[path] = FileChange(path, old, _as_git_would_add(repo, path, indexed))
    return [by_path[path] for path in sorted(by_path) if by_path[path].old != by_path[path].new]


def index_entry(repo: Repository, path: str) -> TreeEntry | None:
    return repo.call_backend(lambda backend: backend.index_entry(path))


def merging_parents(repo: Repository) -> tuple[str, ...]:
    """The commits being merged in. During a clean merge there is no MERGE_HEAD, and GITHEAD_* variables name them."""
    merge_head = repo.git_dir / "MERGE_HEAD"
    if merge_head.exists():
        names = merge_head.read_text("ascii", "replace").split()
    else:
        names = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    return tuple(commit for name in names if (commit := repo.find_commit(name.lower())))


def submodule_head(folder: Path) -> str | None:
    """The commit that a nested repository has checked out."""
    if not (folder / ".git").exists():
        return None
    with closing(Repository(folder)) as nested:
        return nested.head()


def _declared_submodules(repo: Repository) -> list[str]:
    # `ignore = all` in this file hides a moved submodule from the diff, so each one is looked at directly.
    file = repo.root / ".gitmodules"
    text = decode_name(file.read_bytes()) if file.is_file() else ""
    paths = re.findall(r'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n\0]+)', text)
    return [path for path in paths if (entry := index_entry(repo, path)) and entry.mode == SUBMODULE]


def _as_git_would_add(repo: Repository, path: str, indexed: TreeEntry | None) -> TreeEntry | None:
    """The entry that `git add` would stage for a path. None if it would remove the path."""
    file = on_disk(repo.root, path)
    try:
        mode = file.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if any(folder.is_symlink() for folder in file.parents[: path.count("/")]):
        return None
    if stat.S_ISDIR(mode):
        if commit := submodule_head(file):
            return TreeEntry(SUBMODULE, commit)
        return indexed if indexed and indexed.mode == SUBMODULE else None
    if stat.S_ISLNK(mode):
        entry = TreeEntry(SYMLINK, repo.blob_id(os.fsencode(os.readlink(file))))
    elif stat.S_ISREG(mode):
        entry = TreeEntry(_file_mode(repo, mode, indexed), repo.filtered_id(path))
    else:
        return None
    if entry != indexed:
        repo.unstored[entry.id] = path
    return entry


def _file_mode(repo: Repository, mode: int, indexed: TreeEntry | None) -> int:
    if indexed and indexed.mode == SYMLINK and not repo.config_flag("core.symlinks", default=True):
        return SYMLINK
    if repo.config_flag("core.filemode", default=True):
        return EXECUTABLE if mode & stat.S_IXUSR else FILE
    return indexed.mode if indexed and indexed.is_file else FILE


def index_edits(repo: Repository, head: str | None) -> dict[str, TreeEntry | None]:
    """What the index has in place of `head`'s entries. None means that it lacks the path."""
    changes, conflicts = repo.call_backend(lambda backend: backend.staged(repo.tree_of(head)))
    return {change.path: change.new for change in changes} | dict.fromkeys(conflicts, CONFLICTED)


def published_commit(repo: Repository, head: str | None) -> str | None:
    """HEAD's merge base with the remote's default branch. `git gc` keeps its blobs after any local rewrite."""
    if head is None or (remote := default_remote(repo, repo.current_branch())) is None:
        return None
    branches = tracked_branches(repo, remote)
    if default := branches.find_default():
        with contextlib.suppress(CannotCheckError):
            return repo.merge_base(head, branches.tips[default])
    return None


def commits_made_here(repo: Repository, *, rebased: bool = False) -> set[str]:
    """The commits created in this work tree, according to its reflog. Fetched commits are not included.

    `rebased` adds the copies that a rebase made, and clean merges.
    """
    file = repo.git_dir / "logs" / "HEAD"
    if repo.config("extensions.refStorage") == "reftable":
        log = repo.git.try_run("log", "--walk-reflogs", "--no-show-signature", "--format=- %H %x09%gs", "HEAD").stdout
    else:
        log = file.read_bytes() if file.is_file() else b""
    actions = rb"(?:commit|cherry-pick|revert|am)\b"
    if rebased:
        actions += rb"|(?:rebase|pull)[^\n(]*\((?:pick|continue|reword|edit|squash|fixup)\)|[^\n]*: Merge made by"
    created = re.findall(rb"(?m)^\S+ ([0-9a-f]+) [^\t\n]*\t(?:%s)" % actions, log)
    return {commit.decode() for commit in created}


def exclude_files(repo: Repository) -> list[Path]:
    """The ignore files outside the work tree, lowest precedence first."""
    configured = repo.config("core.excludesFile")
    default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
    personal = os.path.expanduser(default if configured is None else configured)
    return [repo.root / personal, repo.common_dir / "info" / "exclude"]


def checked_out_content(repo: Repository, path: str, blob: str) -> bytes:
    """What git would write to disk for this blob, after line-ending conversion and smudge filters."""
    return repo.git.run("-C", str(repo.root), "cat-file", "--filters", f"--path={path}", blob)


def conflict_stages(repo: Repository) -> dict[str, list[str]]:
    """Each conflicted path's index entries, as `MODE ID STAGE`."""
    stages: dict[str, list[str]] = {}
    for row in fields_of(repo.git.run("-C", str(repo.root), "ls-files", "--unmerged", "-z")):
        entry, _, path = row.partition("\t")
        stages.setdefault(path, []).append(entry)
    return stages


def set_conflicts(repo: Repository, stages: Mapping[str, list[str]]) -> None:
    """Put back what `conflict_stages` gave, in place of the paths' resolutions."""
    removal = "0 " + "0" * len(repo.blob_id(b""))
    lines = "".join(f"{entry}\t{path}\0" for path, entries in stages.items() for entry in (removal, *entries))
    repo.git.run("update-index", "-z", "--index-info", stdin=encode_name(lines))


def set_staged(repo: Repository, entries: Mapping[str, TreeEntry | None]) -> None:
    """Set index entries; None removes one. This runs git, since libgit2 drops unknown index extensions."""
    absent = TreeEntry(0, "0" * len(repo.blob_id(b"")))
    # Removals come first, to make room where a file and a folder have swapped.
    rows = sorted((entry or absent, path) for path, entry in entries.items())
    lines = "".join(f"{entry.mode:o} {entry.id}\t{path}\0" for entry, path in rows)
    repo.git.run("update-index", "-z", "--index-info", stdin=encode_name(lines))
