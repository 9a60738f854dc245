"""Lists, parses and verifies the files of the store, each only once, however many checks a process makes."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import starmap
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.objects import RawTree, TreeEntry, decode_name, encode_name, entry_in
from forge_hooks.git.repository import Repository, ShallowCloneError
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import COMPRESSED_START, NewerFormatError
from forge_hooks.review.store import layout
from forge_hooks.review.store.deltas import StoredDeltas
from forge_hooks.review.store.recovery import RemovedFiles

_LARGE_BYTES = 1 << 14
_MAX_STRANGERS_BYTES = 16 << 20
"""How much is kept of records that no reviewer signed. Anyone who can push can add any number of those."""


class StoreFile(NamedTuple):
    """A file of the store. With `removed`, only the store's history still has it."""

    location: str
    entry: TreeEntry
    removed: bool = False


class StoreFiles:
    """The files in some tips of the store, and those that their histories removed."""

    def __init__(self, repo: Repository, tips: tuple[str, ...]) -> None:
        self._repo = repo
        self._tips = tips
        self._listings: dict[str, list[tuple[list[bytes], RawTree]]] = {}
        self._parsed: dict[TreeEntry, Envelope | ValueError] = {}
        self.reviewer_keys: set[str] = set()
        """The fingerprints in each policy that has been used so far. Any other signer is a stranger."""
        self._strangers_bytes = 0
        self._dropped_signers: dict[TreeEntry, str] = {}
        self._signature_errors: dict[tuple[str, bytes], ValueError | None] = {}
        self.deltas = StoredDeltas(repo, tips)

    def in_shard(self, shard: str, prefix: str) -> Iterator[StoreFile]:
        """The shard's files whose names start with `prefix`: the present ones, then the removed ones."""
        present = dict.fromkeys(self._present(shard, encode_name(prefix)))
        yield from starmap(StoreFile, present)
        for location, entry in sorted(self._removed.in_shard(shard)):
            if location.startswith(f"{shard}/{prefix}") and (location, entry) not in present:
                yield StoreFile(location, entry, removed=True)

    def has_any(self, shard: str, prefix: str) -> bool:
        """Whether the shard has, or had, a name that starts with `prefix`. Far quicker than `in_shard`."""
        start = encode_name(prefix)
        for names, _ in self._listings_of(shard):
            if (first := bisect_left(names, start)) < len(names) and names[first].startswith(start):
                return True
        return any(location.startswith(f"{shard}/{prefix}") for location, _ in self._removed.in_shard(shard))

    def everywhere(self) -> Iterator[tuple[str, TreeEntry]]:
        """The location and entry of every file, present or removed. This walks the whole store."""
        for root in self._roots:
            yield from trees.walk(self._repo, root)
        yield from sorted(self._removed.anywhere())

    def parse(self, entry: TreeEntry) -> Envelope | ValueError:
        """The record that a file holds or links to, or why it is none."""
        if entry not in self._parsed:
            target = layout.follow_link(self._repo, entry)
            try:
                parsed = self._parsed.get(target) or self._read(target)
            except ValueError as error:
                parsed = _without_frames(error)
            self._parsed[entry] = self._parsed[target] = parsed
        return self._parsed[entry]

    def is_dropped(self, entry: TreeEntry) -> bool:
        """Whether it is a stranger's record that would have to be parsed again."""
        signer = self._dropped_signers.get(layout.follow_link(self._repo, entry)) if self._dropped_signers else None
        return signer is not None and signer not in self.reviewer_keys

    def signature_error(self, envelope: Envelope) -> ValueError | None:
        key = envelope.id, envelope.signature
        if key not in self._signature_errors:
            try:
                envelope.verify()
            except ValueError as error:
                self._signature_errors[key] = _without_frames(error)
        return self._signature_errors.setdefault(key, None)

    def _read(self, entry: TreeEntry) -> Envelope:
        """A large record is verified at once, so that unsigned ones cannot fill the cache."""
        envelope = layout.read_envelope(self._repo, entry)
        size = len(envelope.payload) + len(envelope.signature)
        is_compressed = envelope.payload.startswith(COMPRESSED_START)
        if size > _LARGE_BYTES or is_compressed:
            envelope.verify()
        if envelope.record.signer not in self.reviewer_keys:
            if self._strangers_bytes > _MAX_STRANGERS_BYTES:
                self._drop_strangers()
            self._strangers_bytes += _MAX_STRANGERS_BYTES if is_compressed else size
        return envelope

    def _drop_strangers(self) -> None:
        for entry, parsed in list(self._parsed.items()):
            if isinstance(parsed, Envelope) and parsed.record.signer not in self.reviewer_keys:
                self._dropped_signers[entry] = parsed.record.signer
                del self._parsed[entry]
        self._strangers_bytes = 0

    def _listings_of(self, shard: str) -> list[tuple[list[bytes], RawTree]]:
        if shard not in self._listings:
            folders = filter(None, dict.fromkeys(trees.folder_at(self._repo, root, shard) for root in self._roots))
            self._listings[shard] = [(sorted(tree), tree) for tree in map(self._repo.raw_tree, folders)]
        return self._listings[shard]

    def _present(self, shard: str, prefix: bytes) -> Iterator[tuple[str, TreeEntry]]:
        for names, tree in self._listings_of(shard):
            for name in names[bisect_left(names, prefix) : bisect_left(names, prefix + b"\xff")]:
                if entry := entry_in(tree, name):
                    yield f"{shard}/{decode_name(name)}", entry

    @cached_property
    def _roots(self) -> list[str]:
        return [self._repo.commit(tip).tree for tip in self._readable_tips]

    @cached_property
    def _removed(self) -> RemovedFiles:
        return RemovedFiles(self._repo, self._readable_tips)

    @cached_property
    def _readable_tips(self) -> tuple[str, ...]:
        for tip in self._tips:
            if self._repo.kind(tip) != "commit":
                message = f"the review store cannot be read: {tip} is missing, or is not a commit"
                if self._repo.is_shallow:
                    raise ShallowCloneError(message)
                raise CannotCheckError(message, f"git fsck && git fetch origin {STORE_BRANCH}")
        return self._tips


def _without_frames(error: ValueError) -> ValueError:
    """For an error that is kept. Its traceback, and a JSON error itself, would keep the whole file in memory."""
    return NewerFormatError(str(error)) if isinstance(error, NewerFormatError) else ValueError(str(error))


@lru_cache(maxsize=4)
def files_of(repo: Repository, tips: tuple[str, ...]) -> StoreFiles:
    return StoreFiles(repo, tips)
