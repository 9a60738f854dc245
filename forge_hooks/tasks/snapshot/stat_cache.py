"""Remembers the ids of files. One is used again only if the file's ctime, which no program can set, is unchanged."""

import contextlib
import json
import os
import struct
from collections.abc import Iterable, Sequence
from itertools import starmap
from operator import attrgetter
from pathlib import Path

from forge_hooks.util.files import write_atomically

_VERSION = 2
_CLOCK_RESOLUTION_NS = 2_000_000_000
"""The coarsest timestamps of any file system. A file that is newer could change again and keep the same times."""

_STAMP = struct.Struct("<qqQQQ")
_stamp_fields = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_mode", "st_ino")
_SEPARATOR = "//"

_Row = tuple[str, str, str]
"""A folder's sorted paths, their stamps and their ids, each joined: a whole folder is compared in one step."""
_Files = dict[str, tuple[str, str]]
"""The stamp and the id of each path."""


class StatCache:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._rows = _load(file)
        self._split_rows: dict[str, _Files] = {}
        self._unchanged: dict[str, _Row] = {}
        self._seen: dict[str, tuple[os.stat_result, str]] = {}

    def ids_of_folder(self, paths: Sequence[str], statuses: Iterable[os.stat_result]) -> list[str]:
        """The ids of these sorted paths of one folder, if all are as they were. Otherwise none."""
        row = self._rows.get(folder := _folder_of(paths[0]))
        if row is None or row[:2] != (_SEPARATOR.join(paths), _stamps(statuses)):
            return []
        self._unchanged[folder] = row
        return row[2].split()

    def id_of(self, path: str, status: os.stat_result) -> str | None:
        if (folder := _folder_of(path)) not in self._split_rows:
            self._split_rows[folder] = _split(self._rows.get(folder))
        stamp, blob = self._split_rows[folder].get(path, ("", None))
        return blob if stamp and stamp == _stamps([status]) else None

    def add(self, path: str, status: os.stat_result, blob: str) -> None:
        self._seen[path] = status, blob

    def forget(self, blob: str) -> None:
        """Keep this id out of the file."""
        self._seen = {path: seen for path, seen in self._seen.items() if seen[1] != blob}
        self._unchanged = {folder: row for folder, row in self._unchanged.items() if blob not in row[2]}

    def save(self, scan_started_ns: int) -> None:
        """Keep the files that were old enough, when the scan started, for their times to be trusted."""
        if os.name == "nt":
            return  # On Windows, `st_ctime` is the creation time.
        edited: dict[str, _Files] = {}
        for path, (status, blob) in self._seen.items():
            is_old = max(status.st_mtime_ns, status.st_ctime_ns) < scan_started_ns - _CLOCK_RESOLUTION_NS
            if is_old and (stamp := _stamps([status])):
                if (folder := _folder_of(path)) not in edited:
                    edited[folder] = _split(self._unchanged.get(folder))
                edited[folder][path] = stamp, blob
        rows = self._unchanged | {folder: _joined(files) for folder, files in edited.items()}
        if rows != self._rows:
            with contextlib.suppress(OSError):
                write_atomically(self._file, json.dumps({"version": _VERSION, "folders": rows}).encode(), 0o600)


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _stamps(statuses: Iterable[os.stat_result]) -> str:
    """Empty if a file has a time, centuries away, that does not fit."""
    try:
        return b"".join(starmap(_STAMP.pack, map(_stamp_fields, statuses))).hex()
    except struct.error:
        return ""


def _split(row: _Row | None) -> _Files:
    paths, stamps, ids = row or ("", "", "")
    width = 2 * _STAMP.size
    pairs = ((stamps[at * width : (at + 1) * width], blob) for at, blob in enumerate(ids.split()))
    return dict(zip(paths.split(_SEPARATOR), pairs, strict=False))


def _joined(files: _Files) -> _Row:
    paths = sorted(files)
    return _SEPARATOR.join(paths), "".join(files[path][0] for path in paths), " ".join(files[path][1] for path in paths)


def _load(file: Path) -> dict[str, _Row]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        document = json.loads(file.read_bytes())
        if document["version"] == _VERSION:
            rows = document["folders"].items()
            return {folder: (str(paths), str(stamps), str(ids)) for folder, (paths, stamps, ids) in rows}
    return {}
