"""Reads the work tree from disk, without trusting the index's cached times or flags."""

import os
import stat
import unicodedata
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.branches import local_branches
from forge_hooks.git.disk import Folder, walk
from forge_hooks.git.ignore import IgnoreRules
from forge_hooks.git.locate import locate
from forge_hooks.git.objects import SUBMODULE, TreeEntry, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import (
    CONFLICTED,
    commits_made_here,
    conflict_stages,
    exclude_files,
    index_edits,
    merging_parents,
)
from forge_hooks.tasks.snapshot import credentials
from forge_hooks.tasks.snapshot.hashing import FileHasher
from forge_hooks.tasks.snapshot.listing import Listing, folder_of
from forge_hooks.tasks.snapshot.salted import IGNORED_FILE, is_salted, salted_id
from forge_hooks.tasks.snapshot.stat_cache import recorded_mode
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.snapshot.watched_paths import WatchedPaths
from forge_hooks.util.paths import folders_of
from forge_hooks.util.text import quote

_CACHE_MARKER_FILES = ("CACHEDIR.TAG", "pyvenv.cfg", "coverage_html")
_NOT_READ_YET = TreeEntry(0, "")


class _PathStatus(NamedTuple):
    """A path, and whether it is ignored by the current rules and by those of the baseline."""

    path: str
    ignored_now: bool = False
    ignored_before: bool = False
    watched: bool = True
    """Whether the ignored files directly in this folder are checked against `WatchedPaths`."""

    @property
    def ignored(self) -> bool:
        return self.ignored_now and self.ignored_before


class _AlwaysScanned:
    """Tracked paths and those in the baseline, with their parent folders. Ignore rules do not apply to them."""

    def __init__(self) -> None:
        self._listings: dict[str, list[Listing]] = {}
        """By folder, those that have a file in it. A folder above one has an entry too."""

    def add(self, listing: Listing) -> None:
        for folder in listing.folders:
            for above in folders_of(folder):
                self._listings.setdefault(above, [])
            self._listings.setdefault(folder, []).append(listing)

    def __contains__(self, path: str) -> bool:
        return path in self._listings or any(path in listing for listing in self._listings.get(folder_of(path), ()))

    def has_all(self, folder: str, paths: list[str], listing_id: str) -> bool:
        """`listing_id` is that of a folder's listing with exactly these paths."""
        return any(
            listing.id_of(folder) == listing_id or all(map(listing.files_in(folder).__contains__, paths))
            for listing in self._listings.get(folder, ())
        )


class Scan:
    """One walk over the work tree. With a baseline, a path is skipped only if the old and the new rules ignore it."""

    def __init__(self, repo: Repository, hasher: FileHasher, watched: WatchedPaths, baseline: TreeState | None) -> None:
        self._repo, self._hasher, self._watched, self._baseline = repo, hasher, watched, baseline
        self._precompose = repo.config_flag("core.precomposeUnicode")
        self._git_dirs = {str(repo.git_dir), str(repo.common_dir)}
        head = repo.head()
        known = baseline.listing_of(head) if baseline else None
        committed = Listing(trees.walk(repo, head)) if known is None else known.copy()
        edits = index_edits(repo, head)
        staged = committed.with_edits(edits)
        rules = IgnoreRules({}, set(), repo.ignore_case)
        branches = local_branches(repo).tips
        self._state = TreeState(head=head, branches=branches, committed=committed, staged=staged, rules=rules)
        self._state.merging = list(merging_parents(repo))
        self._state.made_here = commits_made_here(repo, rebased=True)
        self._state.conflicts = conflict_stages(repo) if CONFLICTED in edits.values() else {}
        self._always_scanned = _AlwaysScanned()
        if baseline:
            self._always_scanned.add(baseline.files)
        self._always_scanned.add(staged)
        self._folders_with_salted_ids = set(map(folder_of, baseline.files.salted() if baseline else ()))
        rules.add_files("", *exclude_files(repo))

    def run(self) -> TreeState:
        pending = {"": _PathStatus("")}
        try:
            for folder in walk(self._repo.root, strict=True, spell=self._name):
                to_read = self._read_folder(pending.pop(folder.prefix[:-1]), folder)
                for path in folder.subfolders.keys() - to_read.keys():
                    del folder.subfolders[path]
                pending |= to_read
        except PermissionError as error:
            fix = f"have git ignore it, or run: chmod u+rX {quote(str(error.filename))}"
            raise CannotCheckError(f"cannot read {error.filename}: {error.strerror}", fix) from error
        return self._state

    def _read_folder(self, current: _PathStatus, folder: Folder) -> dict[str, _PathStatus]:
        """Record a folder's files, and return the subfolders to read next."""
        prefix = folder.prefix
        with suppress(FileNotFoundError, NotADirectoryError):
            if not (mode := stat.S_IMODE(os.stat(folder.location).st_mode)) & stat.S_IROTH:
                self._state.folder_modes[current.path] = mode
        entries = folder.files | folder.subfolders
        if not entries:
            self._state.empty_folders.add(current.path)
        here = Path(folder.location) if entries.pop(f"{prefix}.git", None) and prefix else None
        if here and (location := locate(here)) and location.work_dir == here:
            if location.common_dir == self._repo.common_dir:
                self._state.ignored.add(current.path)  # A linked work tree has tasks of its own.
                return {}
            current = self._enter_repository(current, here)
        if (ignore_file := entries.get(f"{prefix}.gitignore")) and not ignore_file.is_symlink():
            self._state.rules.add_files(prefix, Path(folder.location, ".gitignore"))
            if self._is_new_cache(current.path, (entry.name for entry in entries.values())):
                self._state.new_caches.add(prefix)
                self._state.ignored.add(current.path)
                return {}
        unchanged = self._record_unchanged(current.path, folder)
        subfolders = (self._visit(current, path, entries[path]) for path in sorted(entries.keys() - unchanged))
        return {subfolder.path: subfolder for subfolder in subfolders if subfolder}

    def _record_unchanged(self, name: str, folder: Folder) -> list[str]:
        """Record the folder's cached files at once, if none has changed and no rule can leave one out."""
        cache = self._hasher.cache
        paths = cache.paths_in(name)
        if not paths or not self._always_scanned.has_all(name, paths, cache.listing_id(name)):
            return []
        with suppress(KeyError, FileNotFoundError):
            statuses = [folder.files[path].stat(follow_symlinks=False) for path in paths]
            if name not in self._folders_with_salted_ids and (files := cache.unchanged(name, statuses)):
                self._state.files.folders[name] = files
                return paths
        return []

    def _name(self, name: str) -> str:
        name = decode_name(os.fsencode(name))
        return unicodedata.normalize("NFC", name) if self._precompose else name

    def _enter_repository(self, current: _PathStatus, folder: Path) -> _PathStatus:
        """Record a nested repository's HEAD, and switch to its tracked files and ignore rules."""
        try:
            nested = Repository(folder)
        except CannotCheckError:
            return current  # Like git, treat a folder whose `.git` is broken as an ordinary folder.
        with closing(nested):
            if nested.work_dir != folder:
                return current
            if head := nested.head():
                self._state.files[current.path] = TreeEntry(SUBMODULE, head)
            staged = dict(trees.walk(nested, head)) | index_edits(nested, head)
            self._always_scanned.add(Listing((f"{current.path}/{path}", each) for path, each in staged.items() if each))
            self._state.rules.add_files(f"{current.path}/", *exclude_files(nested))
        self._state.rules.nested.add(f"{current.path}/")
        return _PathStatus(current.path)

    def _is_new_cache(self, path: str, names: Iterable[str]) -> bool:
        """Whether a tool made this folder since the baseline and had it ignore itself, as pytest and venv do."""
        if (
            self._baseline is None
            or not path
            or path in self._always_scanned
            or f"{path}/" in self._baseline.rules.texts
        ):
            return False
        made_by_tool = path.rpartition("/")[2][0] == "." or any(name.startswith(_CACHE_MARKER_FILES) for name in names)
        ignores_itself = "*" in self._state.rules.texts.get(f"{path}/", "").splitlines()
        return made_by_tool and ignores_itself and not self._watched.covers_file(f"{path}/.gitignore")

    def _is_new_install(self, folder: _PathStatus, entry: os.DirEntry[str]) -> bool:
        """Whether an install or a build made this folder since the baseline, under an ignore rule that is new too."""
        if not folder.ignored_now or folder.ignored_before or folder.path in self._always_scanned:
            return False
        has_marker = any(os.path.lexists(os.path.join(entry, name)) for name in _CACHE_MARKER_FILES)
        made_by_tool = has_marker or entry.name in credentials.GENERATED_FOLDERS
        return made_by_tool and not any(map(self._watched.covers_folder, (folder.path, *folders_of(folder.path))))

    def _visit(self, parent: _PathStatus, path: str, entry: os.DirEntry[str]) -> _PathStatus | None:
        """Record a file, or return a folder that is to be read."""
        if not entry.is_dir(follow_symlinks=False):
            with suppress(FileNotFoundError):
                if path in self._always_scanned or self._should_record(parent, path, entry):
                    self._record(path, entry)
                else:
                    self._skip(path, entry)
            return None
        current = self._child(parent, path, is_folder=True)
        if self._is_new_install(current, entry):
            self._state.new_caches.add(f"{path}/")
            self._state.ignored.add(path)
            return None
        if current.ignored:
            inherits = parent.ignored and parent.watched and not self._state.rules.excludes(path, True)
            current = current._replace(watched=inherits or self._watched.covers_folder(path))
            if self._baseline is None and not parent.ignored and entry.path not in self._git_dirs:
                files = credentials.watched_in_ignored_folder(self._repo.root, path)
                self._always_scanned.add(Listing((file, _NOT_READ_YET) for file in files))
        if entry.path not in self._git_dirs and (current.watched or path in self._always_scanned):
            return current
        self._skip(path, entry)
        return None

    def _skip(self, path: str, entry: os.DirEntry[str]) -> None:
        self._state.ignored.add(path)
        self._state.ignored_inodes[path] = entry.inode()

    def _child(self, parent: _PathStatus, path: str, *, is_folder: bool) -> _PathStatus:
        now = parent.ignored_now or self._state.rules.excludes(path, is_folder)
        if self._baseline is None:
            return _PathStatus(path, now, now)
        return _PathStatus(path, now, parent.ignored_before or self._baseline.rules.excludes(path, is_folder))

    def _should_record(self, parent: _PathStatus, path: str, entry: os.DirEntry[str]) -> bool:
        current = self._child(parent, path, is_folder=False)
        if current.ignored and not (parent.watched and self._watched.covers_file(path, is_link=entry.is_symlink())):
            # Only those that were there at the start: making a new one loses nothing.
            return self._baseline is None and not parent.ignored and credentials.is_watched(path, entry)
        is_new = self._baseline and path not in self._baseline.ignored
        if current.ignored and is_new and credentials.is_copy_of_template(Path(entry.path)):
            return False
        if self._baseline and self._baseline.was_ignored(path):
            # The baseline has no content to compare with, so go by the timestamps.
            status = entry.stat(follow_symlinks=False)
            return max(status.st_mtime_ns, status.st_ctime_ns) >= self._baseline.taken_ns
        return True

    def _record(self, path: str, entry: os.DirEntry[str]) -> None:
        status = entry.stat(follow_symlinks=False)
        if stat.S_ISLNK(status.st_mode) or stat.S_ISREG(status.st_mode):
            self._state.files[path] = TreeEntry(recorded_mode(status.st_mode), self._id_of(path, entry.path, status))

    def _id_of(self, path: str, file: str, status: os.stat_result) -> str:
        earlier = self._baseline.files.get(path) if self._baseline else None
        if earlier and is_salted(earlier.id):
            return salted_id(credentials.content_to_save(Path(file)), earlier.id)
        if credentials.may_hold_credentials(path):
            if earlier is None and self._state.ignores(path) and not self._links_to_tracked_file(file):
                return salted_id(credentials.content_to_save(Path(file)), IGNORED_FILE)
            return self._hasher.read(file, status.st_mode)  # This keeps its hash out of the cache.
        return self._hasher.id_of(path, file, status)

    def _links_to_tracked_file(self, file: str) -> bool:
        target, root = Path(os.path.realpath(file)), self._repo.root.resolve()
        return target.is_relative_to(root) and target.relative_to(root).as_posix() in self._state.staged
