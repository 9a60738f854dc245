"""Remembers the ids of files. One is used again only if the file's ctime, which no program can set, is unchanged."""

import contextlib
import json
import os
import stat
import struct
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from forge_hooks.git.objects import SYMLINK, as_entry
from forge_hooks.tasks.snapshot.listing import Files, LazyFolder, encode_folder, folder_of
from forge_hooks.util.files import write_atomically

_VERSION = 3
_CLOCK_RESOLUTION_NS = 2_000_000_000
"""The coarsest timestamps of any file system. A file that is newer could change again and keep the same times."""

_STAMP = struct.Struct("<qqQQQ")
_stamp_fields = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_mode", "st_ino")
_SEPARATOR = "//"


class _Row(NamedTuple):
    """A folder's sorted paths, their stamps and their ids, each joined: a whole folder is compared in one step."""

    paths: str = ""
    stamps: str = ""
    ids: str = ""
    listing_id: str = ""

    def files(self) -> Files:
        modes = (recorded_mode(mode) for _, _, _, mode, _ in _STAMP.iter_unpack(bytes.fromhex(self.stamps)))
        entries = map(as_entry, zip(modes, self.ids.split(), strict=False))
        return dict(zip(self.paths.split(_SEPARATOR), entries, strict=False))


_Stamped = dict[str, tuple[str, str]]
"""The stamp and the id of each path."""


class StatCache:
    def __init__(self, file: Path, blob_id: Callable[[bytes], str]) -> None:
        self._file, self._blob_id = file, blob_id
        self._rows = _load(file)
        self._split_rows: dict[str, _Stamped] = {}
        self._unchanged: dict[str, _Row] = {}
        self._seen: dict[str, tuple[os.stat_result, str]] = {}

    def paths_in(self, folder: str) -> list[str]:
        return self._rows[folder].paths.split(_SEPARATOR) if folder in self._rows else []

    def listing_id(self, folder: str) -> str:
        return self._rows[folder].listing_id

    def unchanged(self, folder: str, statuses: Iterable[os.stat_result]) -> LazyFolder | None:
        """The files of `paths_in`, if each is as it was."""
        row = self._rows[folder]
        if row.stamps != _stamps(statuses):
            return None
        self._unchanged[folder] = row
        return LazyFolder(row.listing_id, row.files)

    def id_of(self, path: str, status: os.stat_result) -> str | None:
        if (folder := folder_of(path)) not in self._split_rows:
            self._split_rows[folder] = _split(self._rows.get(folder))
        stamp, blob = self._split_rows[folder].get(path, ("", None))
        return blob if stamp and stamp == _stamps([status]) else None

    def add(self, path: str, status: os.stat_result, blob: str) -> None:
        self._seen[path] = status, blob

    def forget(self, blob: str) -> None:
        """Keep this id out of the file."""
        self._seen = {path: seen for path, seen in self._seen.items() if seen[1] != blob}
        self._unchanged = {folder: row for folder, row in self._unchanged.items() if blob not in row.ids}

    def save(self, scan_started_ns: int) -> None:
        """Keep the files that were old enough, when the scan started, for their times to be trusted."""
        if os.name == "nt":
            return  # On Windows, `st_ctime` is the creation time.
        edited: dict[str, _Stamped] = {}
        for path, (status, blob) in self._seen.items():
            is_old = max(status.st_mtime_ns, status.st_ctime_ns) < scan_started_ns - _CLOCK_RESOLUTION_NS
            if is_old and (stamp := _stamps([status])):
                if (folder := folder_of(path)) not in edited:
                    edited[folder] = _split(self._unchanged.get(folder))
                edited[folder][path] = stamp, blob
        rows = self._unchanged | {folder: self._joined(files) for folder, files in edited.items()}
        if rows != self._rows:
            _save(self._file, rows)

    def _joined(self, files: _Stamped) -> _Row:
        paths = sorted(files)
        stamps, ids = zip(*map(files.__getitem__, paths), strict=True)
        row = _Row(_SEPARATOR.join(paths), "".join(stamps), " ".join(ids))
        return row._replace(listing_id=self._blob_id(encode_folder(row.files())))


@cache
def recorded_mode(mode: int) -> int:
    return SYMLINK if stat.S_ISLNK(mode) else mode


def _stamps(statuses: Iterable[os.stat_result]) -> str:
    """Empty if a file has a time, centuries away, that does not fit."""
    try:
        return b"".join(starmap(_STAMP.pack, map(_stamp_fields, statuses))).hex()
    except struct.error:
        return ""


def _split(row: _Row | None) -> _Stamped:
    paths, stamps, ids, _ = row or _Row()
    width = 2 * _STAMP.size
    pairs = ((stamps[at * width : (at + 1) * width], blob) for at, blob in enumerate(ids.split()))
    return dict(zip(paths.split(_SEPARATOR), pairs, strict=False))


def _checksum(rows: dict[str, _Row]) -> int:
    """Of the ids alone, for speed: a damaged path or stamp matches no file, and a damaged listing id no folder."""
    checksum = 0
    for row in rows.values():
        checksum = zlib.crc32(row.ids.encode(), checksum)
    return checksum


def _save(file: Path, rows: dict[str, _Row]) -> None:
    document = {"version": _VERSION, "checksum": _checksum(rows), "folders": rows}
    with contextlib.suppress(OSError):
        write_atomically(file, json.dumps(document).encode(), 0o600)


def _load(file: Path) -> dict[str, _Row]:
    """Nothing if the checksum is wrong: with a damaged id, a restore could write another file's content."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        document = json.loads(file.read_bytes())
        if document["version"] == _VERSION:
            rows = {folder: _Row._make(map(str, row)) for folder, row in document["folders"].items()}
            return rows if document["checksum"] == _checksum(rows) else {}
    return {}
