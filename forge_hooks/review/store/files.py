"""Lists, parses and verifies the files of the store, each only once, however many checks a process makes.

Files that a commit removed or replaced are listed too, so that deleting a rejection has no effect. That list depends
only on commit ids, so it is cached on disk, and a later tip is searched only back to a cached one.
"""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.objects import (
    FOLDER,
    RawTree,
    TreeEntry,
    decode_name,
    encode_name,
    entry_in,
    parse_commit,
    parse_tree,
)
from forge_hooks.git.repository import Repository, ShallowCloneError
from forge_hooks.git.tree_rows import differing_rows
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import COMPRESSED_START, NewerFormatError
from forge_hooks.review.store import layout
from forge_hooks.review.store.deltas import StoredDeltas
from forge_hooks.util.files import write_atomically

Removed = set[tuple[str, TreeEntry]]
"""The location and entry of each file that a commit removed or replaced."""

_LARGE_BYTES = 1 << 14
_MAX_STRANGERS_BYTES = 16 << 20
"""How much is kept of records that no reviewer signed. Anyone who can push can add any number of those."""
_CACHE_FILE = "removed-records"
_MAX_CACHED_TIPS = 8  # The local store and each remote's can be at different commits.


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
        for location, entry in sorted(self._removed.get(shard, ())):
            if location.startswith(f"{shard}/{prefix}") and (location, entry) not in present:
                yield StoreFile(location, entry, removed=True)

    def has_any(self, shard: str, prefix: str) -> bool:
        """Whether the shard has, or had, a name that starts with `prefix`. Far quicker than `in_shard`."""
        start = encode_name(prefix)
        for names, _ in self._listings_of(shard):
            if (first := bisect_left(names, start)) < len(names) and names[first].startswith(start):
                return True
        return any(location.startswith(f"{shard}/{prefix}") for location, _ in self._removed.get(shard, ()))

    def everywhere(self) -> Iterator[tuple[str, TreeEntry]]:
        """The location and entry of every file, present or removed. This walks the whole store."""
        for root in self._roots:
            yield from trees.walk(self._repo, root)
        yield from sorted(file for files in self._removed.values() for file in files)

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
    def _removed(self) -> dict[str, Removed]:
        by_shard: dict[str, Removed] = {}
        for tip in self._readable_tips:
            for location, entry in removed_files(self._repo, tip):
                by_shard.setdefault(location.rpartition("/")[0], set()).add((location, entry))
        return by_shard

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


def removed_files(repo: Repository, tip: str) -> Removed:
    """The files that were removed anywhere in `tip`'s history. It is an error if a commit of it is missing."""
    cache_file = repo.shared_state_dir / _CACHE_FILE
    by_tip = _load(cache_file)
    if tip not in by_tip:
        by_tip[tip] = set(_search(repo, tip, by_tip))
        _save(cache_file, dict(list(by_tip.items())[-_MAX_CACHED_TIPS:]))
    return by_tip[tip]


def _search(repo: Repository, tip: str, cached: Mapping[str, Removed]) -> Iterator[tuple[str, TreeEntry]]:
    pending, visited = [repo.commit(tip)], {tip}
    while pending:
        commit = pending.pop()
        if commit.id in cached:
            yield from cached[commit.id]
            continue
        for parent_id in commit.parents:
            parent = parse_commit(parent_id, repo.read_unverified(parent_id))
            yield from _removed_between(repo, parent.tree, commit.tree)
            if parent_id not in visited:
                visited.add(parent_id)
                pending.append(parent)


def _removed_between(repo: Repository, old_root: str, new_root: str) -> Iterator[tuple[str, TreeEntry]]:
    """Several times quicker than `trees.diff`, since it parses only the rows that differ, and opens no new folder."""
    pending: list[tuple[str, str, str | None]] = [("", old_root, new_root)]
    while pending:
        folder, old_id, new_id = pending.pop()
        old_rows, new_rows = differing_rows(_raw(repo, old_id), _raw(repo, new_id), len(old_id) // 2)
        before = parse_tree(old_id, old_rows) if old_rows else {}
        after = parse_tree(old_id, new_rows) if before else {}
        for name, _ in before.items() - after.items():
            path, old, new = folder + decode_name(name), entry_in(before, name), entry_in(after, name)
            if old and old.mode == FOLDER:
                pending.append((f"{path}/", old.id, new.id if new and new.mode == FOLDER else None))
            elif old and old != new:
                yield path, old


@lru_cache(maxsize=512)  # The old folders of one commit are the new ones of an earlier commit.
def _raw(repo: Repository, tree_id: str | None) -> bytes:
    return repo.read_unverified(tree_id) if tree_id else b""


def _save(file: Path, by_tip: Mapping[str, Removed]) -> None:
    body = json.dumps(by_tip, default=sorted).encode()
    with suppress(OSError):
        write_atomically(file, hashlib.sha256(body).hexdigest().encode() + b"\n" + body)


def _load(file: Path) -> dict[str, Removed]:
    """The cache, or nothing if its checksum is wrong: a damaged cache could hide a rejection."""
    try:
        checksum, _, body = file.read_bytes().partition(b"\n")
    except OSError:
        return {}
    by_tip = json.loads(body) if checksum == hashlib.sha256(body).hexdigest().encode() else {}
    return {tip: {(location, TreeEntry(*entry)) for location, entry in files} for tip, files in by_tip.items()}
