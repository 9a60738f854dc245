"""Finds the work trees that a path is in, without opening a repository."""

import os
from collections.abc import Iterable
from pathlib import Path

from forge_hooks.git.locate import STATE_FOLDER, WorkTreeLocation, locate
from forge_hooks.policy.guards import POLICY_FILE
from forge_hooks.tasks import TASK_VARIABLE


def work_trees_around(path: Path) -> list[WorkTreeLocation]:
    """The innermost first. A submodule is also in its parent; a linked work tree is separate wherever it is."""
    locations = []
    folder = next(filter(os.path.isdir, (path, *path.parents)), None)  # On Windows, even the drive may be missing.
    while folder and (location := locate(folder)):
        locations.append(location)
        if location.git_dir != location.common_dir or location.work_dir == location.work_dir.parent:
            break
        folder = location.work_dir.parent
    return locations


def work_trees_of(folders: Iterable[Path]) -> list[WorkTreeLocation]:
    """The work trees around any of the folders, with symlinks followed."""
    real_folders = (Path(os.path.realpath(folder)) for folder in folders)
    return list(dict.fromkeys(location for folder in real_folders for location in work_trees_around(folder)))


def innermost_work_trees(folders: Iterable[Path]) -> list[WorkTreeLocation]:
    return [location for folder in folders for location in work_trees_of([folder])[:1]]


def watched_work_trees(folders: Iterable[Path]) -> list[WorkTreeLocation]:
    return [location for location in work_trees_of(folders) if uses_forge_hooks(location)]


def may_have_task(location: WorkTreeLocation) -> bool:
    """False only if no task is open there. The full answer opens the repository."""
    folder = location.git_dir / STATE_FOLDER / "tasks" / "open"
    return TASK_VARIABLE in os.environ or (folder.is_dir() and bool(os.listdir(folder)))


def uses_forge_hooks(location: WorkTreeLocation) -> bool:
    return os.path.lexists(location.work_dir / POLICY_FILE) or os.path.lexists(location.common_dir / STATE_FOLDER)
