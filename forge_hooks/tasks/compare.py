"""Which paths a task touched: on disk, in the index, or in commits."""

import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.filelist import Listing, filtered_id
from forge_hooks.git.history import own_changes
from forge_hooks.git.objects import FILE, Entry, entry_of
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.state import TreeState


class Touched(NamedTuple):
    paths: set[str]
    written: set[str]
    """Those that were not merely deleted."""
    committed: set[str]
    """Those that commits changed, which putting files back does not undo."""


def differing(before: Listing, after: Listing) -> set[str]:
    return {path for path, entry in after.items() if before.get(path) != entry} | (before.keys() - after.keys())


def changed_on_disk(repo: Repository, before: TreeState, now: TreeState) -> set[str]:
    paths = differing(before.files, now.files)
    as_git_sees = _normaliser(repo)
    return {path for path in paths if as_git_sees(before.files.get(path)) != as_git_sees(now.files.get(path))}


def touched_since(repo: Repository, before: TreeState, now: TreeState, is_forbidden: Callable[[str], bool]) -> Touched:
    on_disk = changed_on_disk(repo, before, now)
    touched = Touched(set(on_disk), on_disk & now.files.keys(), set())
    for old, new in ((before.staged, now.staged), (before.committed, now.committed)):
        for path in differing(old, new):
            entry = new.get(path)
            if entry == before.committed.get(path):
                continue
            if path in on_disk or (entry and is_forbidden(path)) or not _was_there(repo, before, path, entry):
                touched.paths.add(path)
                touched.written.update([path] if entry else ())
                touched.committed.update([path] if new is now.committed else ())
    in_history = _forbidden_in_commits(repo, before, now, is_forbidden)
    return Touched(*(paths | in_history for paths in touched))


def _was_there(repo: Repository, before: TreeState, path: str, entry: Entry | None) -> bool:
    """Whether staging or committing this entry only picked up work from before the task. The file is unchanged."""
    as_git_sees = _normaliser(repo)
    file = before.files.get(path)
    if entry == before.staged.get(path) or as_git_sees(entry) == as_git_sees(file):
        return True
    if entry and file and stat.S_ISREG(file.mode):
        with suppress(CannotCheckError):
            return as_git_sees(entry) == as_git_sees(Entry(file.mode, filtered_id(repo, path)))
    return False


def _forbidden_in_commits(
    repo: Repository, before: TreeState, now: TreeState, is_forbidden: Callable[[str], bool]
) -> set[str]:
    if now.head in (None, before.head) or (before.head and repo.kind(before.head) is None):
        return set()
    assert now.head
    return {
        file.path
        for commit in repo.commits(now.head, [before.head] if before.head else [])
        for file in own_changes(repo, commit)
        if file.new not in (None, before.committed.get(file.path)) and is_forbidden(file.path)
    }


def _normaliser(repo: Repository) -> Callable[[Entry | None], Entry | None]:
    """Of a file's permissions only the executable bit is a change, and only where git heeds it."""
    heeded = repo.config_flag("core.filemode", default=True)

    def as_git_sees(entry: Entry | None) -> Entry | None:
        return entry and entry_of(FILE if stat.S_ISREG(entry.mode) and not heeded else entry.mode, entry.id)

    return as_git_sees
