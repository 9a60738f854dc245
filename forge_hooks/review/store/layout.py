"""How record files are named in the store: `v1/aa/bb/<rest of the path's hash>/<kind>-<old content>-<id>.json`.

Each reviewed path has one folder, called its shard, and a record is filed in the shard of every path that it lists.
A check can so tell from the names which records to open. A "location" is a file's path within the store.

A record of many files is copied into only a few shards, and the others hold a link to it. With a copy in each, a
checkout of the store would grow with the square of their number.
"""

import hashlib
from functools import lru_cache

from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.objects import FILE, TreeEntry, encode_name
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.envelope import MAX_LINK_BYTES, Envelope, decode_envelope, decode_link, refuse_oversized
from forge_hooks.review.records.record import Kind, Version

STORE_REF = f"refs/heads/{STORE_BRANCH}"

MAX_FILES_WITHOUT_LINKS = 100


def tracking_ref(remote: str) -> str:
    return f"refs/remotes/{remote}/{STORE_BRANCH}"


@lru_cache(maxsize=64)
def shard_of(path: str) -> str:
    """The store folder for the records that list a path."""
    digest = hashlib.sha256(encode_name(path)).hexdigest()
    return f"v1/{digest[:2]}/{digest[2:4]}/{digest[4:]}"


def name_prefix(kind: Kind, old: Version | None) -> str:
    """How the file name starts, for records of one kind whose edit starts from `old`."""
    return f"{kind}-{old.sha256[:16] if old else 'absent'}-"


def location_of(envelope: Envelope, path: str) -> str:
    record = envelope.record
    return f"{shard_of(path)}/{name_prefix(record.kind, record.files[path].old)}{envelope.id}.json"


def locations_of(envelope: Envelope) -> list[str]:
    return [location_of(envelope, path) for path in envelope.record.files]


def copy_locations_of(envelope: Envelope) -> set[str]:
    """Where a link may not replace the record: under its first path, and each path that a rejection blocks."""
    record = envelope.record
    return {location_of(envelope, path) for path in (min(record.files), *(finding.path for finding in record.findings))}


def follow_link(repo: Repository, entry: TreeEntry) -> TreeEntry:
    """The file that a link stands for. Any other file, or a link to nothing, is returned as it is."""
    if entry.mode != FILE or repo.size(entry.id) > MAX_LINK_BYTES:
        return entry
    target = decode_link(repo.read(entry.id))
    return TreeEntry(FILE, target) if target and repo.kind(target) == "blob" else entry


def read_envelope(repo: Repository, entry: TreeEntry) -> Envelope:
    """Parse a store file. Raises ValueError if it is not a record, and CannotCheckError if it cannot be read."""
    if entry.mode != FILE:
        raise ValueError("it is not a regular file")
    refuse_oversized(repo.size(entry.id))
    return decode_envelope(repo.read(entry.id))


def read_verified(repo: Repository, entry: TreeEntry) -> Envelope:
    """Like `read_envelope`, and a bad signature is a ValueError too."""
    envelope = read_envelope(repo, entry)
    envelope.verify()
    return envelope
