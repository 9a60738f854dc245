"""Refuses a change that drops a lockfile and keeps its project. One that comes back has no base to be compared with."""

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from forge_hooks.codes.lockfiles import LOCKFILE_REMOVED
from forge_hooks.dependencies.ecosystems import REQUIREMENTS, Format, format_of
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import folders_above, in_repository
from forge_hooks.findings import Fix, Severity
from forge_hooks.lockfiles.comparison import Comparison
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.util.text import allow_path_command


def removed_lockfiles(files: Comparison) -> dict[Lockfile, list[LockfileProblem]]:
    """By the base's copy of each. A merge does not remove a lockfile that one of its parents lacked."""
    removals = _Removals(files.parents[0], files.after, files.changed)
    return {
        old: removals.problems(old)
        for path in files.paths
        if (file_format := format_of(path)) and _manifest_patterns(path, file_format)
        if _pins_nothing(files.after.get(path)) and (old := files.parents[0].get(path))
        if not any(_pins_nothing(parent.get(path)) for parent in files.parents)
    }


def _pins_nothing(lock: Lockfile | None) -> bool:
    """Whether the file is absent, or locks no package that is fetched."""
    if lock is None:
        return True
    if lock.unreadable or lock.unsupported:
        return False
    return not any(artifact.name and artifact.kind != "path" for artifact in lock.artifacts)


def _manifest_patterns(path: str, file_format: Format) -> tuple[str, ...]:
    """The files that the lockfile is made from, by their path from its folder."""
    if file_format == REQUIREMENTS and not path.lower().endswith(".in"):
        return (posixpath.splitext(posixpath.basename(path))[0] + ".in",)
    return file_format.manifests


class _Removals:
    """The lockfiles that one change deletes or empties."""

    def __init__(self, before: LockfileSet, after: LockfileSet, changed: Collection[str]) -> None:
        self._before = before
        self._after = after
        self._changed = changed

    def problems(self, old: Lockfile) -> list[LockfileProblem]:
        """`old` is the base's copy of a lockfile that now pins nothing."""
        manifests = list(self._manifests(old))
        if not manifests or self._lost_last_dependency(old, manifests):
            return []
        if old.format.is_replaceable and self._is_replaced(old):
            return []
        manifest = posixpath.basename(manifests[0])
        verb = "emptied" if self._after.get(old.path) else "removed"
        text = f"{old.path} is {verb} while {manifest} stays, so nothing pins its packages any more"
        command = allow_path_command(old.path, LOCKFILE_REMOVED, "why it needs none", exception_end())
        fix = Fix("restore it; if this project is meant to have no lockfile, run", command)
        severity: Severity = "warning" if old.unreadable else "error"
        return [LockfileProblem(LOCKFILE_REMOVED, text, 1, severity=severity, fix=fix)]

    def _manifests(self, old: Lockfile) -> Iterator[str]:
        for manifest in _manifest_patterns(old.path, old.format):
            folder, pattern = posixpath.split(posixpath.normpath(posixpath.join(posixpath.dirname(old.path), manifest)))
            for name in fnmatch.filter(self._names_by_folder[folder], pattern):
                yield posixpath.join(folder, name)

    def _lost_last_dependency(self, old: Lockfile, manifests: list[str]) -> bool:
        """Package managers then empty or delete the lockfile themselves."""
        new = self._after.get(old.path)
        names = {artifact.name for artifact in old.artifacts if artifact.name and artifact.kind != "path"}
        names -= {artifact.name for artifact in (new.artifacts if new else ())}
        if _mentions_one(names, self._after, manifests):
            return False
        # The dependencies of a lockfile that is still written may have been in a workspace's other manifests.
        is_rewritten = new is not None and bool(new.text.strip())
        return is_rewritten or _mentions_one(names, self._before, manifests)

    def _is_replaced(self, old: Lockfile) -> bool:
        """By another lockfile of the same manifest, by its workspace's, or by one that is written here or above."""
        own_folder = posixpath.dirname(old.path)
        for folder in folders_above(old.path):
            for path in (posixpath.join(folder, name) for name in self._names_by_folder[folder]):
                other = format_of(path)
                if not other or other.is_settings or path.lower().endswith(".in"):
                    continue
                if other.has_references and not other.manifests:
                    continue
                shares_manifest = folder == own_folder and not set(other.manifests).isdisjoint(old.format.manifests)
                if not shares_manifest and other.ecosystem is not old.format.ecosystem:
                    continue
                if _has_usual_name(old.path) and self._is_earlier_second_lockfile(path, other):
                    continue
                lock = self._after.get(path)
                if lock is None or _pins_nothing(lock):
                    continue
                if shares_manifest or path in self._changed or _has_member(lock, own_folder):
                    return True
        return False

    def _is_earlier_second_lockfile(self, path: str, file_format: Format) -> bool:
        """Whether it is one like `tool.py.lock`, which pins other packages, and the base had it already."""
        return bool(file_format.names) and not _has_usual_name(path) and self._before.snapshot.kind(path) is not None

    @cached_property
    def _names_by_folder(self) -> defaultdict[str, list[str]]:
        names = defaultdict(list)
        for path in self._after.snapshot.paths():
            folder, _, name = path.rpartition("/")
            names[folder].append(name)
        return names


def _mentions_one(names: set[str], lockfiles: LockfileSet, manifests: list[str]) -> bool:
    """Whether one of the manifests has one of the names anywhere in its text."""
    snapshot = lockfiles.snapshot
    for path in manifests:
        if snapshot.kind(path) == "file":
            text = _words(snapshot.read(path).decode("utf-8", "replace"))
            if any(_words(name) in text for name in names):
                return True
    return False


def _words(text: str) -> str:
    """With one space around each word, so that a name is found whole, and however its parts are joined."""
    return " " + " ".join(re.findall(r"[a-z0-9]+", text.lower())) + " "


def _has_member(lock: Lockfile, folder: str) -> bool:
    local = (artifact.address for artifact in lock.artifacts if artifact.kind == "path")
    return any(in_repository(lock.path, path) == folder for path in local)


def _has_usual_name(path: str) -> bool:
    file_format = format_of(path)
    return file_format is not None and posixpath.basename(path).lower() in file_format.names
