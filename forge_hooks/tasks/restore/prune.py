"""Deletes from old quarantines the files whose content is safe somewhere else."""

import os
from contextlib import suppress
from pathlib import Path

from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import walk
from forge_hooks.git.worktree import published_commit
from forge_hooks.util.files import delete_file

RECENT_QUARANTINES = 20
_MAX_BYTES = 16 << 20


def prune_quarantines(repo: Repository, tasks_folder: Path) -> None:
    """A file goes if its content is published, or if a newer quarantine has it under the same path."""
    entries = [entry for entry in (tasks_folder / "quarantine").glob("*") if entry.stem.isdecimal()]
    old = sorted({int(entry.stem) for entry in entries})[:-RECENT_QUARANTINES]
    if not old or any(entry.suffix == ".plan" for entry in entries):
        return
    published = {entry.id for _, entry in walk(repo, published_commit(repo, repo.head()))}
    seen: set[tuple[Path, str]] = set()
    for top in sorted(entries, key=lambda entry: -int(entry.stem)):
        is_old = int(top.stem) <= old[-1]
        emptied = []
        for folder, subfolders, names in os.walk(top):
            if ".git" in (*subfolders, *names):  # A repository is of use only whole.
                subfolders.clear()
                continue
            emptied += [folder] if is_old else []
            for file in (Path(folder, name) for name in names):
                if file.is_file() and not file.is_symlink() and file.stat().st_size <= _MAX_BYTES:
                    key = file.relative_to(top), repo.blob_id(file.read_bytes())
                    if is_old and (key in seen or key[1] in published):
                        delete_file(file)
                    seen.add(key)
        for folder in reversed(emptied):
            with suppress(OSError):
                os.rmdir(folder)
