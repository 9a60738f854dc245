"""Files behind a symlinked folder. Package managers follow a link such as `.cargo` or `requirements`; git does not."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import PurePosixPath

from forge_hooks.dependencies.ecosystems import (
    GITMODULES,
    REQUIREMENTS,
    REQUIREMENTS_FOLDERS,
    SETTINGS_BY_FOLDER,
    format_of,
)
from forge_hooks.util.snapshot import Snapshot

_FILE_NAMES = {name for names in SETTINGS_BY_FOLDER.values() for name in names}
_MAX_LINKS = 40


def is_settings_folder(path: str) -> bool:
    """Whether the path has the name of a folder that a package manager reads its settings from."""
    return path.rpartition("/")[2].lower() in SETTINGS_BY_FOLDER


def may_affect_linked_settings(path: str) -> bool:
    """Whether, by its name, the path could be such a link, or the file behind one."""
    folder, _, name = path.lower().rpartition("/")
    return name in SETTINGS_BY_FOLDER or (name in _FILE_NAMES and not is_settings_folder(folder))


def is_linked_folder(snapshot: Snapshot, path: str) -> bool:
    """Whether a symlink or submodule takes the place of a settings folder."""
    return is_settings_folder(path) and snapshot.kind(path) in ("symlink", "submodule")


def has_moved_submodule(after: Snapshot, changed: Iterable[str]) -> bool:
    """A submodule's commit is in the tree, so it moves while .gitmodules stays the same."""
    return after.kind(GITMODULES) is not None and any(after.kind(path) == "submodule" for path in changed)


def link_target(snapshot: Snapshot, link: str) -> str | None:
    """The path that the link names, from the repository's root. None if its text does not settle that."""
    if snapshot.kind(link) != "symlink":
        return None
    target = os.fsdecode(snapshot.read(link)).removeprefix("./").rstrip("/")
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
    # `a/../b` is not `b` if `a` is itself a link.
    is_plain = posixpath.normpath(target) == target
    return folder if is_plain and not f"{folder}/".startswith(("/", "../")) else None


def linked_files(snapshot: Snapshot, link: str) -> dict[str, str | None]:
    """Maps each settings file, by its path through the link, to the path at which git stores it.

    A link is followed only straight to a folder of the repository that has such a file. Otherwise a later change could
    put one behind it unnoticed, so the result is then the usual file, mapped to None.
    """
    names = SETTINGS_BY_FOLDER[link.rpartition("/")[2].lower()]
    folder = link_target(snapshot, link)
    files: dict[str, str | None] = {}
    if folder and not any(snapshot.kind(str(part)) for part in PurePosixPath(folder, "file").parents[:-1]):
        stored = {name: posixpath.normpath(f"{folder}/{name}") for name in names}
        files = {f"{link}/{name}": path for name, path in stored.items() if snapshot.kind(path)}
    return files or {f"{link}/{names[0]}": None}


def stored_path(snapshot: Snapshot, path: str) -> str:
    """The path at which git stores a file, after following each link to a folder on the way."""
    for _ in range(_MAX_LINKS):
        folders = map(str, reversed(PurePosixPath(path).parents[:-1]))
        link = next((folder for folder in folders if snapshot.kind(folder) == "symlink"), None)
        if link is None or (target := link_target(snapshot, link)) is None:
            break
        path = posixpath.normpath(target + path.removeprefix(link))
    return path


def is_requirements_link(snapshot: Snapshot, path: str) -> bool:
    return path.rpartition("/")[2].lower() in REQUIREMENTS_FOLDERS and snapshot.kind(path) == "symlink"


def linked_requirements(snapshot: Snapshot, links: list[str]) -> list[str]:
    """The stored paths of the files that only their name through one of these links shows to be requirements files."""
    link_by_folder = {posixpath.dirname(stored_path(snapshot, f"{link}/file")): link for link in links}
    return [
        path
        for path in (snapshot.paths() if links else ())
        if (link := link_by_folder.get(posixpath.dirname(path)))
        and not format_of(path)
        and format_of(f"{link}/{posixpath.basename(path)}") == REQUIREMENTS
    ]
