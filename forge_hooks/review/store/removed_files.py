"""Searches the store's history for removed or replaced files, one level of folders at a time."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from forge_hooks.git.objects import TreeEntry, decode_name, tree_and_parents
from forge_hooks.git.repository import Repository
from forge_hooks.git.tree_versions import FolderHistory, TreeChange

Removed = set[tuple[str, TreeEntry]]
"""The location and entry of each file that a commit removed or replaced."""

FolderChanges = Mapping[str, list[TreeChange]]
"""The changes of each folder, by its path with a final slash. A commit that creates a folder is left out."""


class Search(NamedTuple):
    """The result of searching down to some depth."""

    removed: Removed
    deeper: FolderChanges
    """The folders that are left to search."""


def root_changes(repo: Repository, tip: str, stop_at: Container[str]) -> tuple[FolderChanges, set[str]]:
    """The root folder's changes from `tip` back to the commits in `stop_at`, and which of those were reached."""
    changes, reached = [], set()
    read = repo.read_unverified
    pending, visited = [(tip, *tree_and_parents(tip, read(tip)))], {tip}
    while pending:
        commit_id, tree, parent_ids = pending.pop()
        if commit_id in stop_at:
            reached.add(commit_id)
            continue
        for parent_id in parent_ids:
            parent_tree, grandparents = tree_and_parents(parent_id, read(parent_id))
            changes.append((parent_tree, tree))
            if parent_id not in visited:
                visited.add(parent_id)
                pending.append((parent_id, parent_tree, grandparents))
    return {"": changes}, reached


def search(repo: Repository, folders: FolderChanges, levels: int | None = None) -> Search:
    """Search these folders and those below them, but no more than `levels` deep."""
    removed: Removed = set()
    deeper = {}
    pending = [(path, changes, 0) for path, changes in folders.items()]
    while pending:
        path, changes, depth = pending.pop()
        if depth == levels:
            deeper[path] = changes
            continue
        history = FolderHistory(repo.read_unverified, changes)
        removed.update((path + decode_name(name), entry) for name, entry in history.replaced_files)
        for name, subfolder_changes in history.subfolder_changes.items():
            pending.append((f"{path}{decode_name(name)}/", subfolder_changes, depth + 1))
    return Search(removed, deeper)
