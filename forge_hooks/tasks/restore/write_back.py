"""Writes a snapshot's version of paths to the disk and the index. It is safe to kill, and to run again."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forge_hooks.codes.scope import RESTORE_INCOMPLETE
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.objects import SUBMODULE, SYMLINK, TreeEntry, on_disk
from forge_hooks.git.worktree import CONFLICTED, set_conflicts, set_staged
from forge_hooks.tasks import fixes
from forge_hooks.tasks.restore.moved import possibly_moved, renamed_ignored_paths
from forge_hooks.tasks.restore.quarantine import Quarantine, move
from forge_hooks.tasks.snapshot.compare import changed_on_disk
from forge_hooks.tasks.snapshot.listing import differing_paths
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.files import delete_scratch_folder, write_atomically
from forge_hooks.util.paths import folders_of
from forge_hooks.util.text import pathspec


class UndoResult(NamedTuple):
    """What a restore or rollback did."""

    paths: list[str]
    quarantines: list[Path]
    warnings: list[Finding]
    target_name: str = ""
    """The snapshot that the paths went back to, in words: "the start of task login"."""


def write_back(workspace: Workspace, job: str, target: TreeState, now: TreeState, wanted: set[str]) -> UndoResult:
    """Make the `wanted` paths match `target`, moving their current content to a quarantine first."""
    quarantine = Quarantine(workspace.folder)
    wanted = wanted | quarantine.unfinished_paths(job)
    root, clashes = workspace.repo.root, wanted & target.clashes.keys()
    wanted -= clashes
    changed = wanted & changed_on_disk(workspace.repo, target, now)
    ignored = set(filter(target.was_ignored, changed - target.files.keys()))
    repositories = {path for path in changed if (target.files.get(path) or now.files[path]).mode == SUBMODULE}
    new_files = changed - ignored - repositories - target.files.keys()
    moved = possibly_moved(root, target, now, new_files)
    renamed = _rename_back(root, target, moved)
    gone = {path for path in new_files if not os.path.lexists(on_disk(root, path))}
    files = {path: target.files.get(path) for path in sorted(changed - ignored - repositories - moved - gone)}
    in_index = wanted & differing_paths(target.staged, now.staged)
    resolved = {path for path in in_index if target.staged.get(path) == CONFLICTED}
    # Once the resolution is committed, a conflict in the index would keep `git reset --soft` from undoing that.
    conflicts = {path: target.conflicts[path] for path in resolved & target.conflicts.keys() if now.head == target.head}
    staged = {path: target.staged.get(path) for path in (in_index - resolved) | conflicts.keys()}
    if files or staged or clashes:
        scratch = workspace.folder / "scratch"
        delete_scratch_folder(scratch)
        try:
            # Extract first: a full disk or missing content then fails before the work tree is touched.
            extracted = _extract(workspace, scratch, files)
            quarantine.begin(job, {*files, *staged})
            _write_index(workspace, quarantine, staged, now)
            if conflicts:
                set_conflicts(workspace.repo, conflicts)
            for path in clashes:
                if (earlier := target.clashes[path]) and earlier.mode != SUBMODULE:
                    quarantine.keep(path, workspace.blobs.read(earlier.id), ".before")
            _write_files(root, quarantine, files, extracted, target)
            _write_through_links(workspace, quarantine, files)
        finally:
            delete_scratch_folder(scratch)
    _remove_emptied_folders(root, wanted - target.files.keys(), target)
    warnings = []
    for path in sorted(repositories):
        message = f"{path} is a nested repository, and its HEAD was not put back"
        warnings.append(incomplete(path, message, fixes.reset_repository(path, target, now)))
    for path in sorted(ignored):
        message = f"{path} stays on disk: git ignored it when the snapshot was taken, so it was not saved"
        warnings.append(incomplete(path, message, "if the task created it, delete it", "not in the snapshot"))
    for path in sorted(moved - gone):
        message = f"{path} stays on disk: it may be the only copy of an ignored file that the task moved"
        warnings.append(incomplete(path, message, "move it back, or delete it", "possibly moved"))
    for path in sorted(clashes):
        message = f"{path} stays as it is: its version in the snapshot conflicts with work that has landed since"
        fix = "compare it with that version, which is in the quarantine ending in .before"
        warnings.append(incomplete(path, message, fix))
    for path in sorted(resolved - conflicts.keys()):
        message = f"{path} had a conflict when the snapshot was taken, and its resolution is still in the index"
        warnings.append(incomplete(path, message, f"resolve it again, then: git add -- {pathspec(path)}"))
    return UndoResult(sorted({*files, *staged, *renamed}), quarantine.finish(), warnings)


def incomplete(path: str | None, message: str, fix: str, cause: str | None = None) -> Finding:
    code = RESTORE_INCOMPLETE
    return Finding(code=code, severity="warning", path=path, message=message, remedy=Fix(fix), cause=cause)


def _rename_back(root: Path, target: TreeState, moved: set[str]) -> list[str]:
    """Give renamed ignored files and folders their names back, and return those."""
    restored = []
    for name, earlier in renamed_ignored_paths(root, target, moved).items():
        if _obstacle(root, name) == name and _obstacle(root, earlier) is None:
            move(on_disk(root, name), on_disk(root, earlier))
            restored.append(earlier)
    return restored


def _extract(workspace: Workspace, scratch: Path, files: dict[str, TreeEntry | None]) -> dict[str, Path]:
    """Write the snapshot's content to temporary files, and return the file for each path."""
    scratch.mkdir(0o700)
    extracted: dict[str, Path] = {}
    for number, (path, entry) in enumerate(files.items()):
        if entry is None:
            continue
        extracted[path] = file = scratch / str(number)
        if entry.mode == SYMLINK:
            file.symlink_to(os.fsdecode(workspace.blobs.read(entry.id).partition(b"\0")[0]))
        else:
            with open(file, "xb") as stream:
                stream.writelines(workspace.blobs.parts(entry.id))
            file.chmod(stat.S_IMODE(entry.mode))
    return extracted


def _write_index(
    workspace: Workspace, quarantine: Quarantine, staged: dict[str, TreeEntry | None], now: TreeState
) -> None:
    repo = workspace.repo
    for path, entry in staged.items():
        current, file = now.staged.get(path), now.files.get(path)
        only_in_index = current not in (CONFLICTED, now.committed.get(path))
        if current and only_in_index and current.mode != SUBMODULE and not (file and file.id == current.id):
            quarantine.keep(path, repo.read(current.id), ".staged")
        if entry and entry != CONFLICTED and entry.mode != SUBMODULE and repo.kind(entry.id) is None:
            repo.write("blob", workspace.blobs.read(entry.id))
    if entries := {path: entry for path, entry in staged.items() if entry != CONFLICTED}:
        set_staged(repo, entries)


def _write_files(
    root: Path, quarantine: Quarantine, files: Iterable[str], extracted: dict[str, Path], target: TreeState
) -> None:
    """Swap the files. If one cannot be moved, the others are still put back before the error is raised."""
    failures: list[OSError] = []
    # Move all old files out before any new one goes in: on some file systems, `A` and `a` are the same file.
    for path in files:
        try:
            obstacle = _obstacle(root, path)
            if obstacle == path or (obstacle and path in extracted):
                quarantine.move_in(root, obstacle)
        except OSError as error:
            failures.append(error)
    for path, file in extracted.items():
        try:
            _move_into_place(root, path, file, target)
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _write_through_links(workspace: Workspace, quarantine: Quarantine, files: dict[str, TreeEntry | None]) -> None:
    """Put back the content behind each ignored credential file that is a symlink. The links are back already."""
    for path, entry in files.items():
        if entry and entry.mode == SYMLINK and (saved := workspace.blobs.read(entry.id).partition(b"\0")[2]):
            file = Path(os.path.realpath(on_disk(workspace.repo.root, path)))
            if not file.is_file():
                write_atomically(file, saved, 0o600)
            elif (present := file.read_bytes()) != saved:
                quarantine.keep(f"{path}.target", present)
                write_atomically(file, saved)


def _move_into_place(root: Path, path: str, file: Path, target: TreeState) -> None:
    if obstacle := _obstacle(root, path):
        # It could not be moved out, or was written since. It is in no quarantine, so it must not be replaced.
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(on_disk(root, obstacle)))
    for folder in folders_of(path):
        on_disk(root, folder).mkdir(target.folder_modes.get(folder, 0o777) | stat.S_IRWXU, exist_ok=True)
    move(file, on_disk(root, path))


def _obstacle(root: Path, path: str) -> str | None:
    """The path itself if it exists, or a file or symlink that is where one of its folders should be."""
    for name in [*folders_of(path), path]:
        try:
            if not stat.S_ISDIR(on_disk(root, name).lstat().st_mode) or name == path:
                return name
        except FileNotFoundError:
            break
    return None


def _remove_emptied_folders(root: Path, removed: Iterable[str], target: TreeState) -> None:
    folders = {folder for path in removed for folder in folders_of(path)} - target.empty_folders
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            location = on_disk(root, folder)
            if _obstacle(root, folder) == folder and not target.was_ignored(folder) and location != Path.cwd():
                location.rmdir()
