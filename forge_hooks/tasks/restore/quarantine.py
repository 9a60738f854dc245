"""Saves what `restore` and `rollback` remove from the work tree."""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from forge_hooks.git.objects import on_disk
from forge_hooks.tasks.records.record import STATE_VERSION
from forge_hooks.util.files import delete_file, replace_file, write_atomically


def restore_job(pass_number: int) -> str:
    """How a plan file names the restore of a pass."""
    return f"restore {pass_number}"


def rollback_job(snapshot: str) -> str:
    """How a plan file names a rollback to a snapshot."""
    return f"rollback {snapshot}"


class Quarantine:
    """A new numbered folder for each attempt, so that nothing saved is ever overwritten.

    A plan file lists the paths until the work is done. If the attempt is killed, the next one reads the plan, because
    checking the half-restored work tree may no longer report those paths.
    """

    def __init__(self, tasks_folder: Path) -> None:
        self._root = tasks_folder / "quarantine"
        self._unfinished_plans = sorted(self._root.glob("*.plan"))
        stems = [entry.name.partition(".")[0] for entry in self._root.glob("*")]
        self._folder = self._root / str(max(map(int, filter(str.isdecimal, stems)), default=0) + 1)

    @property
    def unfinished(self) -> Path | None:
        """The folder that contains all quarantines, if an attempt was interrupted."""
        return self._root if self._unfinished_plans else None

    def unfinished_paths(self, job: str) -> set[str]:
        """The paths of interrupted attempts at this same job. A restore must not complete a rollback."""
        return {path for plan_job, paths in self._read_plans() if plan_job == job for path in paths}

    def unfinished_jobs(self) -> set[str]:
        return {job for job, _ in self._read_plans()}

    def _read_plans(self) -> Iterator[tuple[str, set[str]]]:
        for plan in self._unfinished_plans:
            with suppress(ValueError, KeyError, TypeError):
                document = json.loads(plan.read_bytes())
                yield str(document["job"]), set(document["paths"])

    def begin(self, job: str, paths: Iterable[str]) -> None:
        """Write the plan for a `restore_job` or `rollback_job`."""
        self._root.mkdir(0o700, exist_ok=True)
        plan = {"version": STATE_VERSION, "job": job, "paths": sorted(paths)}
        write_atomically(self._folder.with_suffix(".plan"), json.dumps(plan).encode())

    def move_in(self, root: Path, path: str) -> None:
        move(on_disk(root, path), on_disk(self._folder, path))

    def keep(self, path: str, data: bytes, version: Literal["", ".staged", ".before"] = "") -> None:
        """Save content that is no file to move: a symlink's target, or a path's version in the index or a snapshot."""
        write_atomically(on_disk(self._folder.with_suffix(version), path), data)

    def finish(self) -> list[Path]:
        """Delete the plans. Returns the folders with saved content: this attempt's, and any interrupted one's."""
        plans = [*self._unfinished_plans, self._folder.with_suffix(".plan")]
        for plan in plans:
            plan.unlink(missing_ok=True)
        folders = (plan.with_suffix(suffix) for plan in plans for suffix in ("", ".staged", ".before"))
        return [folder for folder in folders if folder.exists()]


def move(source: Path, destination: Path) -> None:
    """Move a file, symlink or folder. At every moment, a complete copy exists in at least one of the two places."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        replace_file(source, destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        if source.is_file() and not source.is_symlink():
            _copy_durably(str(source), str(destination))
            delete_file(source)
        else:
            shutil.move(source, destination, copy_function=_copy_durably)


def _copy_durably(source: str, destination: str) -> None:
    with open(source, "rb") as original, open(destination, "xb") as copy:
        shutil.copymode(source, destination)
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
