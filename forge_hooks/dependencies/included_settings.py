"""Reads the files that a settings file includes. What they set counts as its own, at the line that includes them."""

import posixpath
import re
from collections.abc import Callable

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.ecosystems import Format
from forge_hooks.dependencies.includes import possible_includers
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, UnreadableError
from forge_hooks.dependencies.sources import in_repository

Includes = list[tuple[str, Position]]
"""Paths from the folder of the file that names them."""

_MAX_FILES = 100


def read_with_includes(lock: Lockfile, read: Callable[[Lockfile], Includes]) -> None:
    queue = read(lock)
    for location, at in queue:
        path = in_repository(lock.path, location)
        if path in lock.included_texts:
            continue
        if len(lock.included_texts) == _MAX_FILES:
            raise UnreadableError(f"it includes more than {_MAX_FILES} files", at)
        part = other_file(lock, location, lock.format)
        if path is None or part is None:
            report_unchecked(lock, location, at)
            continue
        lock.included_texts[path] = part.text
        if lock.path not in possible_includers(path):
            text = f"a later change to {path} alone will not be checked"
            fix = "move it into this project's folder, and give it this file's ending"
            lock.report(LOCKFILE_UNSUPPORTED, text, at, fix, address=path, severity="warning")
        try:
            queue += [(_from_includer(location, inner), at) for inner, _ in read(part)]
        except UnreadableError as error:
            raise UnreadableError(f"it includes {path}, and {error.cause}", at) from None
        _take_over(lock, part, location, at)


def report_unchecked(lock: Lockfile, location: str, at: Position) -> None:
    text = f"the settings that it takes from {location} are not checked"
    fix = "move any sources and registries among them into this file"
    lock.report(LOCKFILE_UNSUPPORTED, text, at, fix, address=location, severity="warning")


def other_file(lock: Lockfile, location: str, file_format: Format) -> Lockfile | None:
    """A file for a reader to fill in, by its path from this one's folder. None if the repository has no such file."""
    path, text = in_repository(lock.path, location), lock.sibling(location)
    if path is None or text is None:
        return None
    other = Lockfile(path, file_format, lock.snapshot)
    other.text = text.replace("\r\n", "\n").replace("\r", "\n")
    return other


def _take_over(lock: Lockfile, part: Lockfile, location: str, at: Position) -> None:
    def moved(artifact: Artifact) -> Artifact:
        address = _from_includer(location, artifact.address) if artifact.kind == "path" else artifact.address
        return artifact._replace(address=address, at=at)

    lock.artifacts += map(moved, part.artifacts)
    lock.requirements += map(moved, part.requirements)
    lock.members += part.members
    lock.problems += [problem._replace(at=at) for problem in part.problems]
    lock.tls_switches += [(setting, at, host) for setting, _, host in part.tls_switches]


def _from_includer(location: str, path: str) -> str:
    """Turn a path from the included file's folder into one from its includer's."""
    is_absolute = re.match(r"[~$%\\]|[A-Za-z]:", path)
    return path if is_absolute else posixpath.join(posixpath.dirname(location), path)
