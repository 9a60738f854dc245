"""Tells the samples and fixtures that nobody installs from, and the files that only lie in such a folder."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.sources import in_repository
from forge_hooks.util.globs import Globs

_SAMPLE_FOLDER = r"""(?ix)
    (?:^|[/_.-]) (?: fixtures? | test[_-]?(?:data|cases?|projects?) | templates? | snapshots? ) (?:[_.-][^/]*+)? /
    | (?:^|/) _*+(?:tests?|specs?)_*+ / [^/]++ /
    | (?:^|/) (?: node_modules | bower_components | vendor | third[_-]?party | site-packages ) /
    | \{\{ [^/]*+ /
"""


def is_in_sample_folder(path: str) -> bool:
    """Whether the file is in a folder of fixtures, templates or copied packages, or in a subfolder of the tests."""
    return "/" in path and re.search(_SAMPLE_FOLDER, path) is not None


def installed_from(paths: Sequence[str], read: Callable[[str], Lockfile | None]) -> set[str]:
    """The files in folders of samples that another file has as a member or dependency, includes or links to."""
    samples = set(filter(is_in_sample_folder, paths))
    queue = [path for path in paths if path not in samples]
    seen = set(queue)
    for lock in filter(None, map(read, queue)):
        folders = {in_repository(lock.path, each.address) for each in lock.artifacts if each.kind == "path"}
        used = {lock.stored_at, *lock.includes, *member_files(lock, samples)}
        used.update(path for path in (samples if folders else ()) if posixpath.dirname(path) in folders)
        queue += used - seen
        seen |= used
    return set(filter(is_in_sample_folder, seen))


def member_files(lock: Lockfile, paths: Iterable[str]) -> list[str]:
    """Those of the paths that lie directly in the folder of a member of this file's workspace."""
    globs = [(glob.startswith("!"), in_repository(lock.path, glob.lstrip("!"))) for glob in lock.members]
    # With a file name at the end, a glob does not also match the folders below a member.
    members = Globs(f"{'!' if is_negated else ''}{folder}/manifest" for is_negated, folder in globs if folder)
    return [path for path in paths if members.matches(f"{posixpath.dirname(path)}/manifest")] if globs else []
