"""Gives access to a work tree's passes and snapshots, under a lock."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.objects import SUBMODULE, TreeEntry, on_disk
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import diff
from forge_hooks.git.worktree import CONFLICTED, published_commit
from forge_hooks.policy.model import ScopePolicy
from forge_hooks.secrets.names import is_credential_file
from forge_hooks.secrets.search import has_secret
from forge_hooks.tasks import refusals
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.records.store import PassStore
from forge_hooks.tasks.snapshot import state
from forge_hooks.tasks.snapshot.blobs import BlobStore, content_file
from forge_hooks.tasks.snapshot.carry import carry_forward
from forge_hooks.tasks.snapshot.credentials import content_to_save
from forge_hooks.tasks.snapshot.hashing import CHUNK_BYTES, FileHasher
from forge_hooks.tasks.snapshot.listing import Files, Listing, differing_paths
from forge_hooks.tasks.snapshot.salted import IGNORED_FILE, OTHER_FILE, is_salted
from forge_hooks.tasks.snapshot.scan import Scan
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.snapshot.watched_paths import WatchedPaths
from forge_hooks.util import locks


class Workspace:
    """A work tree and its task state. Get one from `locked`, which takes the lock."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.store = PassStore(repo.state_dir)
        self.folder = self.store.folder
        self.blobs = BlobStore(repo, content_file(repo.state_dir))

    @cached_property
    def _hasher(self) -> FileHasher:
        return FileHasher(self.repo, self.folder / "stat-cache.json")

    def is_pruned(self, snapshot: str) -> bool:
        return snapshot in self.blobs.pruned_snapshots()

    def load(self, snapshot: str) -> TreeState:
        if self.is_pruned(snapshot):
            raise refusals.snapshot_pruned()
        loaded = state.load(self.blobs, snapshot)
        for path, entry in loaded.files.salted().items():
            # Its copy is deleted once no restore needs it.
            if entry.id.startswith(IGNORED_FILE) and self.blobs.size(entry.id) is None:
                del loaded.files[path]
                loaded.ignored.add(path)
        return loaded

    def before_and_now(self, current: Pass, snapshot: str | None = None) -> tuple[TreeState, TreeState]:
        """A snapshot, by default the task's baseline, with what has landed since merged in; and the present state."""
        before = self._baseline(current) if snapshot in (None, current.baseline) else self.load(str(snapshot))
        now = self.scan_work_tree(current.policy, before)
        rules = dict(before.rules.texts)
        carry_forward(self.repo, self.blobs, before, now, current.branch)
        return before, now if rules == before.rules.texts else self.scan_work_tree(current.policy, before)

    def _baseline(self, current: Pass) -> TreeState:
        """Where the first pass has no copy of a credential file, the one from the start of this pass stands in."""
        baseline = self.load(current.baseline)
        if current.start_snapshot != current.baseline and not self.is_pruned(current.start_snapshot):
            listed = WatchedPaths(current.policy)
            for path, entry in self.load(current.start_snapshot).files.salted().items():
                if entry.id.startswith(IGNORED_FILE) and (baseline.was_ignored(path) or not listed.covers_file(path)):
                    baseline.files.setdefault(path, entry)
        return baseline

    def scan_work_tree(self, policy: ScopePolicy, baseline: TreeState | None = None) -> TreeState:
        """Read the current state of the work tree, and store nothing."""
        return Scan(self.repo, self._hasher, WatchedPaths(policy), baseline).run()

    def clock_ns(self) -> int:
        """The time by the file system's clock, which may differ from this machine's."""
        os.utime(self.folder / "lock")
        return (self.folder / "lock").stat().st_mtime_ns

    def save_snapshot(self, now: TreeState, started_ns: int) -> str:
        """Store the state from a scan that started at that time, and return its snapshot id."""
        now.taken_ns = started_ns
        with self.blobs.writing() as stored_ids:
            self._store_content(now, stored_ids)
            snapshot = state.save(now, self.blobs, stored_ids)
        self._hasher.cache.save(started_ns)
        return snapshot

    def _store_content(self, now: TreeState, stored_ids: set[str]) -> None:
        """Copy every file and index entry whose content is neither stored already nor published."""
        published = self._published(now)
        for path, entry in _unpublished(now.files, published).items():
            if entry.id in stored_ids:
                continue
            file = on_disk(self.repo.root, path)
            try:
                if is_salted(entry.id):
                    blob = self.blobs.add(content_to_save(file), stored_ids, salted_like=entry.id)
                elif content := _uncommitted_secret(file, path, entry, now):
                    self._hasher.cache.forget(entry.id)
                    blob = self.blobs.add(content, stored_ids, salted_like=OTHER_FILE)
                else:
                    blob = self._store_file(str(file), stored_ids)
                now.files[path] = TreeEntry(entry.mode, blob)
            except FileNotFoundError:
                del now.files[path]
        for entry in _unpublished(now.staged, published).values():
            if entry.id not in stored_ids and entry != CONFLICTED:
                self.blobs.add(self.repo.read(entry.id), stored_ids)

    def _published(self, now: TreeState) -> Listing:
        """Empty if that cannot be told, which costs only disk space."""
        with suppress(CannotCheckError):
            if commit := published_commit(self.repo, now.head):
                return now.committed.with_edits({path: new for path, _, new in diff(self.repo, now.head, commit)})
        return Listing()

    def _store_file(self, file: str, stored_ids: set[str]) -> str:
        """Store a file's content and return its id, which differs from the scan's if the file changed since."""
        status = os.lstat(file)
        if status.st_size > CHUNK_BYTES:
            return self.blobs.add_large(partial(self._hasher.read, file, status.st_mode), stored_ids)
        if stat.S_ISLNK(status.st_mode):
            return self.blobs.add(os.fsencode(os.readlink(file)), stored_ids)
        with open(file, "rb") as stream:
            return self.blobs.add(stream.read(), stored_ids)


def _unpublished(listing: Listing, published: Listing) -> Files:
    """The files whose content is not published, under their own path or one that they may have been moved from."""
    paths = sorted(differing_paths(published, listing))
    published_ids = {entry.id for entry in map(published.get, paths) if entry}
    files = ((path, entry) for path in paths if (entry := listing.get(path)))
    return {path: entry for path, entry in files if entry.id not in published_ids and entry.mode != SUBMODULE}


def _uncommitted_secret(file: Path, path: str, entry: TreeEntry, now: TreeState) -> bytes | None:
    """The file's content, if it has a secret and git does not have it under the same id anyway."""
    staged = now.staged.get(path)
    if (staged and staged.id == entry.id) or not stat.S_ISREG(entry.mode) or file.stat().st_size > CHUNK_BYTES:
        return None
    content = file.read_bytes()
    return content if is_credential_file(path) or has_secret(path, content) else None


@contextmanager
def locked(repo: Repository) -> Iterator[Workspace]:
    """Open a work tree's task state, and keep other task commands out until the block ends."""
    repo.require_work_tree()  # A bare repository is refused before anything is made in it.
    workspace = Workspace(repo)
    with locks.locked_file(workspace.folder / "lock"), closing(workspace.blobs):
        yield workspace
