"""Computes the git blob id of a file's raw bytes, with no filter applied."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.snapshot.stat_cache import StatCache

CHUNK_BYTES = 4 << 20


class FileHasher:
    def __init__(self, repo: Repository, cache_file: Path) -> None:
        self._repo = repo
        self.cache = StatCache(cache_file, repo.blob_id)

    def id_of(self, path: str, file: str, status: os.stat_result) -> str:
        blob = self.cache.id_of(path, status) or self.read(file, status.st_mode)
        self.cache.add(path, status, blob)
        return blob

    def read(self, file: str, mode: int, sink: Callable[[bytes], object] = len) -> str:
        """Hash a file or a symlink's target, and pass `sink` exactly the bytes that were hashed."""
        if stat.S_ISLNK(mode):
            target = os.fsencode(os.readlink(file))
            sink(target)
            return self._repo.blob_id(target)
        with open(file, "rb", buffering=0) as stream:
            remaining = os.fstat(stream.fileno()).st_size
            digest = self._repo.start_digest("blob", remaining)
            while remaining and (chunk := stream.read(min(remaining, CHUNK_BYTES))):
                remaining -= len(chunk)
                digest.update(chunk)
                sink(chunk)
        if remaining:
            raise CannotCheckError(f"{file} shrank while it was being read", "stop what writes to it, and try again")
        return str(digest.hexdigest())
