"""Copies a work tree's uncommitted work into the store, in one transaction."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.locate import locate
from forge_hooks.git.objects import SYMLINK, TreeEntry, on_disk
from forge_hooks.git.status import Status, read_status
from forge_hooks.tasks.snapshot import credentials
from forge_hooks.tasks.undo.states import Occasion, SavedStates, Work

MAX_FILE_BYTES = 32 << 20
MAX_STATE_BYTES = 128 << 20
MAX_FILES = 10_000

_MAX_NAMED_UNSAVED = 1000
_CROWDED = 1000
"""A top folder with more untracked files than this is probably a tool's."""


def files_to_save(root: Path, status: Status) -> list[str]:
    """The changed, untracked and ignored credential files, also in submodules and other nested repositories."""
    paths = [*status.present, *credentials.among_ignored(root, status.ignored)]
    for folder in status.nested:
        location = locate(on_disk(root, folder))
        # A linked work tree has a store of its own.
        if location and location.work_dir == on_disk(root, folder) and location.git_dir == location.common_dir:
            with suppress(CannotCheckError):
                paths += (f"{folder}/{path}" for path in files_to_save(location.work_dir, read_status(location)))
    return paths


def save_work(
    states: SavedStates,
    status: Status,
    paths: Iterable[str],
    occasion: Occasion,
    command: str,
    *,
    stash: Sequence[Sequence[str]] = (),
    restored: Mapping[str, str] | None = None,
) -> tuple[int | None, Work]:
    """Save these files and what is staged. Returns the state's number, or None if there was nothing to save."""
    root = states.repo.root
    sizes = dict(_sizes(root, paths))
    deleted = sorted(path for path, exists in status.changed.items() if not exists and path not in sizes)
    work = Work(status.head, {}, {}, deleted, {}, [*map(list, stash)], dict(restored or {}))
    has_work = bool(sizes or status.staged or stash or restored)
    if not has_work and not states.newest_first():
        return None, work
    with states.writing():
        _add_files(states, work, _most_valuable_first(sizes, status, work.restored))
        _add_staged(states, work, status)
        number = states.add(work, occasion, command) if has_work else None
        # An undo must not delete the state that it is about to read.
        if occasion != "undo":
            states.prune()
    return number, work


def content_of(root: Path, path: str) -> bytes:
    """A symlink's content is where it points. For a credential file, a NUL and what is there follow."""
    file = on_disk(root, path)
    if credentials.may_hold_credentials(path) or not file.is_symlink():
        return credentials.content_to_save(file)
    return os.fsencode(os.readlink(file))


def _sizes(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = on_disk(root, path).lstat()
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield path, status


def _most_valuable_first(
    files: dict[str, os.stat_result], status: Status, about_to_replace: Mapping[str, str]
) -> list[tuple[str, os.stat_result]]:
    """What looks like a tool's output comes last, and otherwise small files come first."""
    in_top_folder = Counter(path.partition("/")[0] for path in files)

    def rank(path: str) -> tuple[bool, bool, int, str]:
        is_crowded = in_top_folder[path.partition("/")[0]] > _CROWDED
        is_output = path not in status.changed and (is_crowded or credentials.is_generated(path))
        return path not in about_to_replace, is_output, files[path].st_size, path

    return [(path, files[path]) for path in sorted(files, key=rank)]


def _add_files(states: SavedStates, work: Work, files: list[tuple[str, os.stat_result]]) -> None:
    room, unsaved = MAX_STATE_BYTES, []
    for path, status in files:
        if status.st_size > MAX_FILE_BYTES:
            unsaved.append((path, f"too large: over {MAX_FILE_BYTES >> 20} MiB"))
        elif status.st_size > room or len(work.files) >= MAX_FILES:
            unsaved.append((path, f"too large: past {MAX_STATE_BYTES >> 20} MiB or {MAX_FILES} files in all"))
        else:
            try:
                content = content_of(states.repo.root, path)
            except OSError as error:
                unsaved.append((path, str(error.strerror)))
                continue
            mode = SYMLINK if stat.S_ISLNK(status.st_mode) else status.st_mode
            work.files[path] = TreeEntry(mode, states.add_content(content))
            room -= len(content)
    work.not_saved.update(unsaved[:_MAX_NAMED_UNSAVED])


def _add_staged(states: SavedStates, work: Work, status: Status) -> None:
    """Git's own copy would not do: once nothing refers to it, `git gc` deletes it."""
    repo, room = states.repo, MAX_STATE_BYTES
    for path, entry in list(status.staged.items())[:MAX_FILES]:
        if entry is None:
            work.staged[path] = None
        elif (size := repo.size(entry.id)) <= min(MAX_FILE_BYTES, room):
            work.staged[path] = TreeEntry(entry.mode, states.add_content(repo.read(entry.id)))
            room -= size
        else:
            work.not_saved.setdefault(path, "its staged version is too large")
