"""Finds the files that a commit of the store removed or replaced, so that deleting a rejection has no effect.

The answer depends only on commit ids, so it is cached on disk. A CI job's clone is read once and thrown away, so the
first search goes only as deep as the folders `v1/aa`. Each of those is searched when a shard in it is first asked for.
A later tip is searched in full, back to a cached one.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.review.store.removed_files import FolderChanges, Removed, Search, root_changes, search
from forge_hooks.util.files import write_atomically

_CACHE_FOLDER = "review-store-v2"
_INDEX = "index"
_MAX_CACHED_TIPS = 8
_FIRST_SEARCH_LEVELS = 2


class _Progress(NamedTuple):
    """How far one tip's history has been searched."""

    removed: Removed
    unsearched: dict[str, set[str]]
    """By the commit from which a first search started, the folders that it left for later."""


def removed_files(repo: Repository, tip: str) -> Removed:
    """The files that were removed anywhere in `tip`'s history."""
    return RemovedFiles(repo, [tip]).anywhere()


class RemovedFiles:
    """The files that were removed in the history of some tips. It is an error if a commit of theirs is missing."""

    def __init__(self, repo: Repository, tips: Sequence[str]) -> None:
        self._repo, self._tips = repo, tips
        self._cache_folder = repo.shared_state_dir / _CACHE_FOLDER
        self._progress = self._load_index()
        self._left_for_later: dict[str, FolderChanges] = {}
        self._by_shard: dict[str, dict[str, Removed]] = {}
        if not self._progress.keys() >= set(tips):
            # The history that the tips share comes first, so that it is read only once.
            shared = reduce(lambda one, other: repo.merge_base(one, other) or one, tips)
            for tip in (shared, *tips):
                # A cached tip moves to the end, so that it is among those that are kept.
                self._progress[tip] = self._progress.pop(tip) if tip in self._progress else self._search_from(tip)
            self._save_index()

    def anywhere(self) -> Removed:
        return self._below("")

    def in_shard(self, shard: str) -> Removed:
        folder = "/".join(shard.split("/")[:_FIRST_SEARCH_LEVELS]) + "/"
        if folder not in self._by_shard:
            by_shard: dict[str, Removed] = {}
            for location, entry in self._below(folder):
                by_shard.setdefault(location.rpartition("/")[0], set()).add((location, entry))
            self._by_shard[folder] = by_shard
        return self._by_shard[folder].get(shard, set())

    def _below(self, folder: str) -> Removed:
        """The files that were removed below the root, or below a folder at the depth of the first search."""
        wanted = [self._progress[tip] for tip in self._tips]
        for progress in wanted:
            for start, unsearched in progress.unsearched.items():
                if folders := {path for path in unsearched if path.startswith(folder)}:
                    self._search_folders(start, folders)
        return {file for progress in wanted for file in progress.removed if file[0].startswith(folder)}

    def _search_from(self, tip: str) -> _Progress:
        changes, reached = root_changes(self._repo, tip, self._progress)
        if not reached:
            first = self._first_search(tip, changes)
            return _Progress(first.removed, {tip: set(first.deeper)})
        progress = _Progress(search(self._repo, changes).removed, {})
        for earlier in (self._progress[commit] for commit in reached):
            progress.removed.update(earlier.removed)
            for start, folders in earlier.unsearched.items():
                progress.unsearched.setdefault(start, set()).update(folders)
        return progress

    def _first_search(self, start: str, changes: FolderChanges) -> Search:
        first = search(self._repo, changes, _FIRST_SEARCH_LEVELS)
        self._left_for_later[start] = first.deeper
        _save(self._cache_folder / start, first.deeper)
        return first

    def _search_folders(self, start: str, folders: Iterable[str]) -> None:
        """Finish a first search in these folders, for every tip that builds on it."""
        changes = self._left_for_later.get(start) or _load(self._cache_folder / start)
        changes = changes or self._first_search(start, root_changes(self._repo, start, ())[0]).deeper
        self._left_for_later[start] = changes
        removed = search(self._repo, {folder: changes[folder] for folder in folders}).removed
        for progress in self._progress.values():
            if start in progress.unsearched:
                progress.removed.update(removed)
                progress.unsearched[start].difference_update(folders)
        self._save_index()

    def _load_index(self) -> dict[str, _Progress]:
        return {
            tip: _Progress(
                {(location, TreeEntry(*entry)) for location, entry in removed},
                {start: set(folders) for start, folders in unsearched.items()},
            )
            for tip, (removed, unsearched) in _load(self._cache_folder / _INDEX).items()
        }

    def _save_index(self) -> None:
        """Keep the latest tips, and delete what only the others needed."""
        latest = dict(list(self._progress.items())[-_MAX_CACHED_TIPS:])
        _save(self._cache_folder / _INDEX, latest)
        needed = {start for tip in latest.values() for start, folders in tip.unsearched.items() if folders}
        with suppress(OSError):
            for file in self._cache_folder.glob("[0-9a-f]*"):
                if file.name not in needed:
                    file.unlink()


def _save(file: Path, document: object) -> None:
    body = json.dumps(document, default=sorted).encode()
    with suppress(OSError):
        write_atomically(file, hashlib.sha256(body).hexdigest().encode() + b"\n" + body)


def _load(file: Path) -> dict[str, Any]:
    """A cache file, or nothing if its checksum is wrong: a damaged cache could hide a rejection."""
    try:
        checksum, _, body = file.read_bytes().partition(b"\n")
    except OSError:
        return {}
    return dict(json.loads(body)) if checksum == hashlib.sha256(body).hexdigest().encode() else {}
