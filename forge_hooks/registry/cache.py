"""Keeps registries' answers in the user's cache folder. A cache that is broken or cannot be written is ignored."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from platformdirs import user_cache_path

_FILE = "registries-2.sqlite"
"""The number is the format's version. A release with another format uses another file."""

_FRESH_SECONDS = 3600

Key = tuple[str, ...]


class Cached(NamedTuple):
    value: Any
    is_fresh: bool
    """Whether it is under an hour old, so that what can change (yanks and malware records) may still be used."""


def load(keys: Iterable[Key]) -> dict[Key, Cached]:
    entries, now = {}, time.time()
    with suppress(sqlite3.Error, OSError, ValueError, TypeError), closing(_connect()) as database:
        for key in keys:
            row = database.execute("SELECT value, stored FROM answers WHERE key = ?", [_digest(key)]).fetchone()
            if row:
                entries[key] = Cached(json.loads(row[0]), 0 <= now - row[1] < _FRESH_SECONDS)
    return entries


def store(values: Mapping[Key, object]) -> None:
    """A value of None removes the entry."""
    now = time.time()
    with suppress(sqlite3.Error, OSError), closing(_connect()) as database, database:
        for key, value in values.items():
            if value is None:
                database.execute("DELETE FROM answers WHERE key = ?", [_digest(key)])
            else:
                database.execute("REPLACE INTO answers VALUES (?, ?, ?)", [_digest(key), json.dumps(value), now])


def _digest(key: Key) -> bytes:
    """Keys are hashed, since some registries have a token in their address."""
    return hashlib.sha256("\0".join(key).encode(errors="surrogatepass")).digest()


def _connect() -> sqlite3.Connection:
    folder = user_cache_path("forge-hooks", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(folder / _FILE, timeout=0.3)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value TEXT, stored REAL)")
    except sqlite3.DatabaseError as error:
        database.close()
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            (folder / _FILE).unlink()  # The next run starts a new one.
        raise
    return database
