"""The files that are watched even when git ignores them: credentials and registry settings."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.git.disk import walk
from forge_hooks.git.objects import on_disk
from forge_hooks.secrets.names import is_credential_file

GENERATED_FOLDERS = frozenset(
    ("node_modules", "__pycache__", ".venv", "venv", "dist", "build", "target", "coverage", ".next", ".terraform")
)
"""Every build or install rewrites what is in these."""

_NOT_A_PERSONS = frozenset((".git", "pyvenv.cfg", "CACHEDIR.TAG"))
_NOT_SEARCHED = GENERATED_FOLDERS | {"vendor", "site-packages", ".cache", ".tox"}
_TEMPLATE_SUFFIXES = (".example", ".sample", ".template", ".dist")
_MAX_FOLDERS_SEARCHED = 200
_MAX_BYTES = 1 << 20


def may_hold_credentials(path: str) -> bool:
    if is_credential_file(path):
        return True
    file_format = format_of(path)
    is_settings = file_format is not None and file_format.is_settings and not file_format.is_manifest
    # These describe a project, so an ignored one was generated or downloaded.
    return is_settings and not path.endswith(("pyproject.toml", "go.mod"))


def is_watched(path: str, entry: os.DirEntry[str] | Path) -> bool:
    """Whether this is such a file, and one that can be saved. Some password managers make `.env` a pipe."""
    with suppress(OSError):
        is_file = may_hold_credentials(path) and entry.is_file()
        return is_file and entry.stat().st_size <= _MAX_BYTES and os.access(entry, os.R_OK)
    return False


def is_generated(path: str) -> bool:
    return not GENERATED_FOLDERS.isdisjoint(path.split("/")[:-1])


def among_ignored(root: Path, ignored: Iterable[str]) -> Iterator[str]:
    """The watched files among what git ignores. A folder ends in `/`."""
    for path in ignored:
        if is_generated(path):
            continue
        if path.endswith("/"):
            yield from watched_in_ignored_folder(root, path[:-1])
        elif may_hold_credentials(path) and is_watched(path, on_disk(root, path)):
            yield path


def is_template_of(template: Path, file: Path) -> bool:
    """As `.env.example` is of `.env` and `.env.local`."""
    is_named_so = template.suffix in _TEMPLATE_SUFFIXES and file.name.startswith(template.stem)
    return is_named_so and is_credential_file(file.name)


def is_copy_of_template(file: Path) -> bool:
    """Whether a credential file has no more in it than a template beside it, so that it has no secret yet."""
    if not is_credential_file(file.name):
        return False
    with suppress(OSError):
        templates = (other for other in file.parent.iterdir() if is_template_of(other, file))
        return any(filecmp.cmp(template, file, shallow=False) for template in templates)
    return False


def content_to_save(file: Path) -> bytes:
    """For a symlink: where it points, a NUL, and the content there. Work trees often share one `.env` that way."""
    if not file.is_symlink():
        return file.read_bytes()
    is_small_file = os.path.isfile(file) and file.stat().st_size <= _MAX_BYTES
    return os.fsencode(os.readlink(file)) + b"\0" + (file.read_bytes() if is_small_file else b"")


def watched_in_ignored_folder(root: Path, top: str) -> Iterator[str]:
    """Searches top folders first, and only so many: an ignored folder can have millions of files."""
    if top.rpartition("/")[2] in _NOT_SEARCHED:
        return
    for folder in islice(walk(on_disk(root, top), f"{top}/"), _MAX_FOLDERS_SEARCHED):
        if folder.has(*_NOT_A_PERSONS):
            folder.subfolders.clear()
            continue
        for name in _NOT_SEARCHED:
            folder.subfolders.pop(folder.prefix + name, None)
        yield from (path for path, entry in folder.files.items() if is_watched(path, entry))
