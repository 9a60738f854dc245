"""Keeps deltas in the messages of the store's commits. Its files are only records and links."""

from collections.abc import Iterable, Iterator, Sequence

from forge_hooks.git.objects import decode_name, parse_commit
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.delta import Delta, parse_deltas

_MAX_MISSING_BLOBS = 16


def deltas_in(repo: Repository, commits: Iterable[str]) -> Iterator[Delta]:
    return (delta for commit in commits for delta in parse_deltas(decode_name(repo.read(commit))))


class StoredDeltas:
    """Looks up the deltas in the history of some tips. It reads each commit once, and only as far back as it must."""

    def __init__(self, repo: Repository, tips: Sequence[str]) -> None:
        self._repo = repo
        self._unread = list(tips)
        self._visited = set(tips)
        self._by_result: dict[str, list[Delta]] = {}

    def rebuild(self, blob_id: str, sources: Sequence[bytes]) -> bytes | None:
        """A missing blob, from deltas and the lines of `sources`. A delta can start from another missing blob."""
        known = {self._repo.blob_id(source): source for source in sources}
        tried: set[str] = set()

        def content_of(wanted: str) -> bytes | None:
            if wanted in known:
                return known[wanted]
            if self._repo.kind(wanted) == "blob":
                return self._repo.read(wanted)
            if wanted in tried or len(tried) == _MAX_MISSING_BLOBS:
                return None
            tried.add(wanted)
            for delta in self._leading_to(wanted):
                old = content_of(delta.old)
                new = None if old is None else delta.apply(old, sources)
                if new is not None and self._repo.blob_id(new) == wanted:
                    return new
            return None

        return content_of(blob_id)

    def _leading_to(self, blob_id: str) -> Iterator[Delta]:
        """The deltas that claim to give this blob, newest first. A wrong one must not hide the others."""
        known, position = self._by_result.setdefault(blob_id, []), 0
        while position < len(known) or self._unread:
            if position < len(known):
                yield known[position]
                position += 1
            else:
                self._read_next_commit()

    def _read_next_commit(self) -> None:
        commit = self._unread.pop(0)
        raw = self._repo.read_unverified(commit)
        for delta in parse_deltas(decode_name(raw)):
            self._by_result.setdefault(delta.new, []).append(delta)
        parents = [parent for parent in parse_commit(commit, raw).parents if parent not in self._visited]
        self._visited.update(parents)
        self._unread += parents
