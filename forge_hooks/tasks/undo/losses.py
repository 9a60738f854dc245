"""Works out which saved work is gone or overwritten.

Work is what a file added to its committed version. It is not lost while it is in the file, in a file that it was moved
to, or in a commit on a branch.
"""

import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import chain

from forge_hooks.git.objects import on_disk
from forge_hooks.git.reflogs import blobs_committed_since, stash_entries
from forge_hooks.git.status import Status
from forge_hooks.git.trees import entry_at
from forge_hooks.tasks.snapshot.credentials import may_hold_credentials
from forge_hooks.tasks.undo.save import MAX_FILE_BYTES, content_of
from forge_hooks.tasks.undo.states import SavedStates, Work

_MAX_COMPARED_BYTES = 1 << 20
_MAX_COMMITTED_VERSIONS = 20

_Comparison = Callable[[bytes, bytes, bytes], bool]
"""Whether the work that turned the first content into the second is in the third."""


class Losses:
    """Compares saved states with the work tree as `status` found it."""

    def __init__(self, states: SavedStates, status: Status) -> None:
        self._states, self._repo, self._status = states, states.repo, status
        self._uncommitted = set(status.present)
        self.id_on_disk = cache(self._id_on_disk)
        self._committed_since = cache(self._find_committed_since)
        self._blobs_since = cache(lambda *since: set(chain.from_iterable(self._committed_since(*since).values())))

    def overwritten(self, work: Work) -> list[str]:
        """The paths that have lost any line of their work."""
        lost = (path for path in work.files if self._is_lost(work, path, _has_every_line, anywhere=False))
        return sorted({*lost, *filter(lambda path: self._staged_is_lost(work, path), work.staged)})

    def discarded(self, work: Work, path: str) -> bool:
        """Whether most of its work is gone, from the index and the stash too. Formatting a file discards nothing."""
        if path in work.not_saved and path not in work.files:
            return path not in self._uncommitted and path not in self._committed_since(work.head, True)
        is_lost = path in work.files and self._is_lost(work, path, _has_most_words, anywhere=True)
        return is_lost or self._staged_is_lost(work, path, anywhere=True)

    def dropped_from_stash(self, work: Work) -> list[list[str]]:
        """Those that git still has."""
        listed = {entry.commit for entry in stash_entries(self._repo)} if work.stash else set()
        return [entry for entry in work.stash if entry[0] not in listed and self._repo.kind(entry[0])]

    def _is_lost(self, work: Work, path: str, has_work: _Comparison, *, anywhere: bool) -> bool:
        blob = work.files[path].id
        if blob == self.id_on_disk(path):
            return False
        if any(other not in work.files for other in self._paths_by_id.get(blob, ())):
            return False
        if not self._states.has(blob):
            return path not in self._uncommitted and path not in self._committed_since(work.head, anywhere)
        saved, base = self._states.blobs.read(blob), self._committed(work.head, path)
        now = self._on_disk(path)
        # A file that git calls unchanged has no work in it. Any change to a credential overwrites it.
        may_have_it = path in self._uncommitted and not may_hold_credentials(path)
        if may_have_it and now is not None and has_work(base or b"", saved, now):
            return False
        others = [*self._in_index(path)] if anywhere else []
        return not self._is_in_git(work, path, base, saved, others, anywhere)

    def _staged_is_lost(self, work: Work, path: str, *, anywhere: bool = False) -> bool:
        """A staged version counts only where it differed from the one on disk."""
        entry, file = work.staged.get(path), work.files.get(path)
        if entry is None or (file and file.id == entry.id) or not self._states.has(entry.id):
            return False
        saved, base = self._states.blobs.read(entry.id), self._committed(work.head, path)
        others = [*self._in_index(path), *filter(None, [self._on_disk(path)])]
        return not self._is_in_git(work, path, base, saved, others, anywhere)

    def _is_in_git(
        self, work: Work, path: str, base: bytes | None, saved: bytes, others: list[bytes], with_stash: bool
    ) -> bool:
        """Whether a commit has the work, or else one of the `others`."""
        if saved == base or any(_has_most_words(base or b"", saved, other) for other in others):
            return True
        if self._repo.blob_id(saved) in self._blobs_since(work.head, with_stash):
            return True
        versions = self._committed_since(work.head, with_stash).get(path, [])[-_MAX_COMMITTED_VERSIONS:]
        return any(_has_most_words(base or b"", saved, self._read(version) or b"") for version in versions)

    def _find_committed_since(self, head: str | None, with_stash: bool) -> dict[str, list[str]]:
        stash = [entry.commit for entry in stash_entries(self._repo)] if with_stash else []
        return blobs_committed_since(self._repo, head, stash)

    @cached_property
    def _paths_by_id(self) -> dict[str | None, list[str]]:
        paths: dict[str | None, list[str]] = {}
        for path in self._uncommitted:
            paths.setdefault(self.id_on_disk(path), []).append(path)
        return paths

    def _id_on_disk(self, path: str) -> str | None:
        content = self._on_disk(path)
        return None if content is None else self._states.id_of(content)

    def _on_disk(self, path: str) -> bytes | None:
        """None unless it is a file or symlink that could be saved."""
        try:
            status = on_disk(self._repo.root, path).lstat()
            is_file = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
            return content_of(self._repo.root, path) if is_file and status.st_size <= MAX_FILE_BYTES else None
        except OSError:
            return None

    def _in_index(self, path: str) -> Iterator[bytes]:
        if (entry := self._status.staged.get(path)) and (content := self._read(entry.id)) is not None:
            yield content

    def _committed(self, head: str | None, path: str) -> bytes | None:
        entry = entry_at(self._repo, head, path) if head and self._repo.kind(head) else None
        return self._read(entry.id) if entry else None

    def _read(self, blob: str) -> bytes | None:
        repo = self._repo
        return repo.read(blob) if repo.kind(blob) == "blob" and repo.size(blob) <= MAX_FILE_BYTES else None


def _has_every_line(base: bytes, saved: bytes, other: bytes) -> bool:
    return _missing_share(bytes.splitlines, base, saved, other) == 0


def _has_most_words(base: bytes, saved: bytes, other: bytes) -> bool:
    return _missing_share(re.compile(rb"[\w\x80-\xff]+").findall, base, saved, other) < 0.5


def _missing_share(split: Callable[[bytes], list[bytes]], base: bytes, saved: bytes, other: bytes) -> float:
    """How much of what `saved` added to `base` is not in `other`. Large and binary files are compared whole."""
    if max(len(saved), len(other), len(base)) > _MAX_COMPARED_BYTES or b"\0" in saved:
        return saved != other
    before, then, now = (Counter(split(content)) for content in (base, saved, other))
    if added := then - before:
        return (added - (now - before)).total() / added.total()
    # The work only removed or reordered something.
    return other.splitlines() == base.splitlines() != saved.splitlines()
