"""Works out which paths a task changed: on disk, in the index or in commits."""

import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.history import changes_made_by
from forge_hooks.git.objects import FILE, SUBMODULE, SYMLINK, FileChange, TreeEntry, entry_of
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import commits_made_here
from forge_hooks.scope.classifier import Classifier
from forge_hooks.tasks.snapshot.listing import differing_paths
from forge_hooks.tasks.snapshot.state import TreeState


class TaskChanges(NamedTuple):
    """The paths that a task changed, and how."""

    paths: set[str]
    written: set[str]
    """The paths that were added or modified, not only deleted."""
    committed: set[str]
    """The paths that commits changed. Putting files back does not undo those."""
    on_other_branches: dict[str, str]
    """The paths that were committed on another branch, each with that branch's name."""
    links: set[str]
    """The paths that were written, anywhere, as a symlink or submodule, or that were one and were deleted."""


def changed_on_disk(repo: Repository, before: TreeState, now: TreeState) -> set[str]:
    paths = differing_paths(before.files, now.files)
    normalize = _mode_normalizer(repo)
    return {path for path in paths if normalize(before.files.get(path)) != normalize(now.files.get(path))}


def changes_since(repo: Repository, before: TreeState, now: TreeState, classifier: Classifier) -> TaskChanges:
    """Compare two states. Staging or committing an edit from before the task is no change, unless it is forbidden."""
    on_disk = changed_on_disk(repo, before, now)
    forbidden_commits = _forbidden_in_commits(repo, before, now, classifier)
    in_history = {file.path for file in forbidden_commits}
    links = {file.path for file in forbidden_commits if _is_link(file.new)}
    links |= {path for path in on_disk if _is_link(now.files.get(path) or before.files.get(path))}
    on_disk |= before.clashes.keys()  # However a conflict was resolved, the task chose it.
    changes = TaskChanges(on_disk | in_history, (on_disk & now.files.keys()) | in_history, in_history, {}, links)

    def count_as_changed(path: str, entry: TreeEntry | None) -> bool:
        if entry == before.committed.get(path):
            return False
        is_forbidden = entry and classifier.is_forbidden(path, is_link=_is_link(entry))
        if path not in on_disk and not is_forbidden and _predates_task(repo, before, path, entry):
            return False
        changes.paths.add(path)
        if entry:
            changes.written.add(path)
        if _is_link(entry):
            changes.links.add(path)
        return True

    for path in differing_paths(before.staged, now.staged):
        count_as_changed(path, now.staged.get(path))
    for path in differing_paths(before.committed, now.committed):
        if count_as_changed(path, now.committed.get(path)):
            changes.committed.add(path)
    for branch, file in _changes_on_other_branches(repo, before, now):
        if count_as_changed(file.path, file.new):
            changes.on_other_branches[file.path] = branch
    return changes


def commits_since(repo: Repository, before: TreeState, now: TreeState) -> list[str]:
    """The commits that HEAD has gained, newest first, other than landed ones."""
    if now.head is None or now.head == before.head or (before.head and repo.kind(before.head) is None):
        return []
    commits = repo.commits(now.head, [before.head] if before.head else [])
    return [commit for commit in commits if commit not in before.landed_commits]


def _is_link(entry: TreeEntry | None) -> bool:
    return entry is not None and entry.mode in (SYMLINK, SUBMODULE)


def _predates_task(repo: Repository, before: TreeState, path: str, entry: TreeEntry | None) -> bool:
    """Whether this staged or committed entry only records content that was there before the task started."""
    normalize = _mode_normalizer(repo)
    file = before.files.get(path)
    if entry == before.staged.get(path) or normalize(entry) == normalize(file):
        return True
    if entry and file and stat.S_ISREG(file.mode):
        with suppress(CannotCheckError):
            return normalize(entry) == normalize(TreeEntry(file.mode, repo.filtered_id(path)))
    return False


def _forbidden_in_commits(
    repo: Repository, before: TreeState, now: TreeState, classifier: Classifier
) -> list[FileChange]:
    """The forbidden files that any new commit writes, even if a later one deletes them."""
    return [
        file
        for commit in commits_since(repo, before, now)
        for file in changes_made_by(repo, commit)
        if file.new not in (None, before.committed.get(file.path))
        and classifier.is_forbidden(file.path, is_link=_is_link(file.new))
    ]


def _changes_on_other_branches(repo: Repository, before: TreeState, now: TreeState) -> Iterator[tuple[str, FileChange]]:
    """The changes that were committed in this work tree on a branch that is no longer checked out."""
    moved = {name: tip for name, tip in now.branches.items() if tip not in (before.branches.get(name), now.head)}
    if not moved:
        return
    made_here = commits_made_here(repo)
    old_tips = [tip for tip in {before.head, now.head, *before.branches.values()} if tip and repo.kind(tip)]
    for branch, tip in moved.items():
        for commit in made_here.intersection(repo.commits(tip, old_tips)):
            yield from ((branch, file) for file in changes_made_by(repo, commit))


def _mode_normalizer(repo: Repository) -> Callable[[TreeEntry | None], TreeEntry | None]:
    """A function that reduces an entry's permissions to what git tracks: at most the executable bit."""
    tracks_executable_bit = repo.config_flag("core.filemode", default=True)

    def normalize(entry: TreeEntry | None) -> TreeEntry | None:
        return entry and entry_of(
            FILE if stat.S_ISREG(entry.mode) and not tracks_executable_bit else entry.mode, entry.id
        )

    return normalize
