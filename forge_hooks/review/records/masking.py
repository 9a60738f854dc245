"""Masked versions, which stand in a record for content that has a secret.

The store is published and append-only. A plain hash there would let anyone look up, or quickly guess, a short file.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from forge_hooks.review.records.record import MASK_MARK, Edit, Record, Version

_ROUNDS = 50_000

ANY_MASKED = Version(0, MASK_MARK)


def masked(version: Version, repository: str) -> Version:
    """The version with a slow, salted hash and no object id. `repository` is the policy's `id`."""
    return Version(version.mode, MASK_MARK + _slow_hash(version.sha256, repository), "0" * 40)


def with_versions(record: Record, convert: Callable[[str, Version], Version]) -> Record:
    """A copy in which `convert(path, version)` replaces each version."""
    files = {path: Edit(*(side and convert(path, side) for side in edit)) for path, edit in record.files.items()}
    via = {path: tuple(convert(path, version) for version in versions) for path, versions in record.via.items()}
    return replace(record, files=files, via=via)


@lru_cache(maxsize=4096)
def _slow_hash(sha256: str, repository: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", sha256.encode(), repository.encode(), _ROUNDS, dklen=24).hex()
