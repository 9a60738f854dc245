"""`undo`: chooses a saved state, saves the present, and writes lost work back. It is safe to kill, and to run again."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError, UsageError, cause_of
from forge_hooks.git.disk import stamp_of
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.objects import SYMLINK, TreeEntry, on_disk
from forge_hooks.git.reflogs import StashEntry, add_stash_entry
from forge_hooks.git.repository import Repository
from forge_hooks.git.status import Status, read_status
from forge_hooks.git.trees import entry_at
from forge_hooks.git.worktree import set_staged
from forge_hooks.tasks.undo.losses import Losses
from forge_hooks.tasks.undo.save import files_to_save, save_work
from forge_hooks.tasks.undo.states import SavedState, SavedStates, Work, opened
from forge_hooks.util.files import delete_file, delete_scratch_folder, replace_file, write_atomically
from forge_hooks.util.locks import locked_file
from forge_hooks.util.paths import folders_of

_LIST_COMMAND = "forge-hooks undo --list"


class ListedState(NamedTuple):
    state: SavedState
    work: Work
    lost: list[str]
    """The paths that are gone or overwritten now."""


class Undone(NamedTuple):
    """What an undo did."""

    number: int
    paths: list[str]
    stash: list[str]
    """The messages of the stash entries that are back."""
    left: dict[str, str]
    """The reason for each path that was not put back."""
    present: int | None
    """The state that has what was replaced, if anything was."""


def list_states(repo: Repository) -> list[ListedState]:
    """Newest first."""
    with opened(repo) as states:
        losses = Losses(states, _status(repo))
        works = ((state, states.work(state)) for state in states.newest_first())
        return [ListedState(state, work, losses.overwritten(work)) for state, work in works if _has_content(work)]


def undo(repo: Repository, number: int | None, paths: Sequence[str]) -> Undone | None:
    """`paths` are files or folders, from the root; "" is the root. Returns None if nothing is lost."""
    with opened(repo) as states, locked_file(repo.state_dir / "undo.lock"):
        status = _status(repo)
        losses = Losses(states, status)
        for state, work, lost in _candidates(states, losses, number, paths):
            dropped = [] if paths else losses.dropped_from_stash(work)
            unsaved = {
                path: f"it was not saved ({reason})"
                for path, reason in work.not_saved.items()
                if path not in work.files and _is_among(path, paths) and losses.discarded(work, path)
            }
            if any(path not in work.files or states.has(work.files[path].id) for path in lost) or dropped or number:
                if not (lost or dropped or unsaved):
                    return None
                writer = _Writer(states, status, work, unsaved)
                written, present = writer.write(
                    lost, with_deletions=not paths, command=f"forge-hooks undo {state.number}"
                )
                for entry in reversed(dropped):
                    add_stash_entry(repo, StashEntry(*entry))
                return Undone(state.number, written, [message for _, message in dropped], writer.left, present)
    return None


def _status(repo: Repository) -> Status:
    return read_status(WorkTreeLocation(repo.root, repo.git_dir))


def _has_content(work: Work) -> bool:
    return bool(work.files or work.staged or work.stash or work.not_saved)


def _is_among(path: str, wanted: Sequence[str]) -> bool:
    return not wanted or any(not one or path == one or path.startswith(f"{one}/") for one in wanted)


def _candidates(states: SavedStates, losses: Losses, number: int | None, paths: Sequence[str]) -> Iterator[ListedState]:
    """The states to choose from, newest first, each with what it would put back."""
    chosen = [state for state in states.newest_first() if number in (None, state.number)]
    if number is not None and not chosen:
        raise UsageError(f"there is no saved state {number} in this work tree", _LIST_COMMAND)
    works = {state: states.work(state) for state in chosen}
    known = {path for work in works.values() for path in (*work.files, *work.staged, *work.not_saved)}
    for wanted in paths:
        if not any(_is_among(path, [wanted]) for path in known):
            where = "no saved state has" if number is None else f"saved state {number} does not have"
            raise UsageError(f"{where} {wanted or 'any file'}", _LIST_COMMAND)
    # Otherwise a second undo would replace what the first put back, with an older version or with what it replaced.
    already_back = {
        path
        for work in (works.values() if number is None else ())
        for path, blob in work.restored.items()
        if losses.id_on_disk(path) == blob
    }
    for state, work in works.items():
        if number is not None or state.occasion != "undo":
            named = (path for path in paths if path in work.files and losses.id_on_disk(path) != work.files[path].id)
            lost = {*named, *(path for path in losses.overwritten(work) if _is_among(path, paths))}
            yield ListedState(state, work, sorted(lost - already_back))


class _Writer:
    """Replaces a file only if its present content is in the store, and does so in one step."""

    def __init__(self, states: SavedStates, status: Status, work: Work, left: dict[str, str]) -> None:
        self._states, self._status, self._work = states, status, work
        self._repo, self._root = states.repo, states.repo.root
        self.left = left

    def write(self, lost: list[str], *, with_deletions: bool, command: str) -> tuple[list[str], int | None]:
        """Returns the paths that are back, and the number of the state that has what they replaced."""
        states, work = self._states, self._work
        paths = [path for path in lost if self._can_write(path)]
        if not paths:
            return [], None
        deletions = [path for path in work.deleted if with_deletions and self._came_back_unchanged(path)]
        files = {path: work.files[path] for path in paths if path in work.files}
        stamps = {path: stamp_of(on_disk(self._root, path), follow_links=False) for path in (*files, *deletions)}
        # A file that git ignores or calls unchanged is saved too, if it is about to be replaced.
        to_save = [*files_to_save(self._root, self._status), *stamps]
        restored = {path: entry.id for path, entry in files.items()}
        number, present = save_work(states, self._status, to_save, "undo", command, restored=restored)
        for path in [path for path in stamps if stamps[path] and path not in present.files]:
            self.left[path] = f"what is there now could not be saved ({present.not_saved.get(path, 'not a file')})"
        scratch = self._repo.state_dir / "undo-scratch"
        delete_scratch_folder(scratch)
        try:
            # Extract first: a full disk then fails before the work tree is touched.
            extracted = self._extract(scratch, {path: files[path] for path in files.keys() - self.left.keys()})
            # The files come last, since a second run after a kill goes by them.
            self._write_index([path for path in (*paths, *deletions) if path not in self.left], present)
            for path in [*(path for path in deletions if path not in self.left), *sorted(extracted)]:
                try:
                    self._replace(path, extracted.get(path), stamps[path], present)
                except OSError as error:
                    self.left[path] = cause_of(error)
        finally:
            delete_scratch_folder(scratch)
        written = sorted({*paths, *deletions} - self.left.keys())
        return written, number if any(path in present.files or present.staged.get(path) for path in paths) else None

    def _can_write(self, path: str) -> bool:
        entry = self._work.files.get(path)
        if entry and not self._states.has(entry.id):
            self.left[path] = "it was too large to keep, and has been deleted from the store"
        elif entry and (obstacle := self._file_in_place_of_folder(path)):
            self.left[path] = f"{obstacle} is in the way; move it, and run this again"
        return path not in self.left

    def _file_in_place_of_folder(self, path: str) -> str | None:
        folders = ((name, on_disk(self._root, name)) for name in folders_of(path))
        return next((name for name, folder in folders if folder.is_symlink() or folder.is_file()), None)

    def _came_back_unchanged(self, path: str) -> bool:
        """Whether a file that had been deleted is there again as git has it, so that deleting it loses nothing."""
        repo, head, status = self._repo, self._work.head, self._status
        if path in status.changed or path in status.untracked or not (head and repo.kind(head)):
            return False
        committed = entry_at(repo, head, path)
        return committed is not None and committed == entry_at(repo, status.head, path)

    def _extract(self, scratch: Path, files: dict[str, TreeEntry]) -> dict[str, Path]:
        scratch.mkdir(0o700)
        extracted = {path: scratch / str(number) for number, path in enumerate(files)}
        for path, file in extracted.items():
            content = self._states.blobs.read(files[path].id)
            if files[path].mode == SYMLINK:
                file.symlink_to(os.fsdecode(content.partition(b"\0")[0]))
            else:
                file.write_bytes(content)
                file.chmod(stat.S_IMODE(files[path].mode))
        return extracted

    def _write_index(self, paths: list[str], present: Work) -> None:
        repo, blobs, entries = self._repo, self._states.blobs, {}
        try:
            for path in self._work.staged.keys() & set(paths) - self._status.conflicted:
                entry, is_saved = self._work.staged[path], path in present.staged or path not in self._status.staged
                if is_saved and (entry is None or self._states.has(entry.id)):
                    entries[path] = entry and TreeEntry(entry.mode, repo.write("blob", blobs.read(entry.id)))
            if entries:
                set_staged(repo, entries)
        except CannotCheckError as error:
            # A stale lock on the index must not keep the files from coming back.
            self.left["the index"] = error.message

    def _replace(self, path: str, extracted: Path | None, stamp: str, present: Work) -> None:
        file = on_disk(self._root, path)
        if stamp_of(file, follow_links=False) != stamp:
            self.left[path] = "it changed during the undo; run this again"
        elif extracted is None:
            delete_file(file)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            if extracted.is_symlink():
                self._write_behind_link(path, present)
            _move(extracted, file)

    def _write_behind_link(self, path: str, present: Work) -> None:
        """Work trees often share one `.env` through symlinks. What is there now was saved only if the link still is."""
        link, _, saved = self._states.blobs.read(self._work.files[path].id).partition(b"\0")
        file = on_disk(self._root, path)
        target = Path(os.path.realpath(file.parent / os.fsdecode(link)))
        is_saved = path in present.files and file.is_symlink() and file.resolve() == target
        if saved and (is_saved or not target.exists()):
            write_atomically(target, saved, None if target.exists() else 0o600)


def _move(source: Path, destination: Path) -> None:
    try:
        replace_file(source, destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # The git directory is on another disk.
        if source.is_symlink():
            delete_file(destination)
            destination.symlink_to(os.readlink(source))
        else:
            write_atomically(destination, source.read_bytes(), stat.S_IMODE(source.stat().st_mode))
