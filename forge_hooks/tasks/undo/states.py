"""The saved states of one work tree. They share a file with the tasks' snapshots, and SQLite's locks guard it."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal, NamedTuple

from forge_hooks.errors import UPGRADE_FIX, CannotCheckError
from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.snapshot.blobs import BlobStore, content_file
from forge_hooks.tasks.snapshot.salted import SAVED_WORK, salted_id

SAVED_STATE_VERSION = 1

DAYS_KEPT = 14
MAX_STORED_BYTES = 512 << 20
MAX_STATES = 500
"""Counted for each occasion, so that many removals in one turn do not push out what was there at its start."""

Occasion = Literal["turn", "discard", "undo"]

_TABLES = (
    "saved (number INTEGER PRIMARY KEY AUTOINCREMENT, version, time, occasion, command, listing)",
    "saved_salt (salt)",
    # Sizes are kept apart, since summing those of `content` would read past every blob.
    "saved_content (id PRIMARY KEY, size) WITHOUT ROWID",
)


class Work(NamedTuple):
    """The uncommitted work at one moment. Every id is salted, since any file may have a secret."""

    head: str | None
    files: dict[str, TreeEntry]
    """What was on disk, with all its permission bits."""
    staged: dict[str, TreeEntry | None]
    """The index entries that differed from HEAD. None is a staged removal."""
    deleted: list[str]
    """The tracked files that were not on disk."""
    not_saved: dict[str, str]
    """The reason for each file that was left out."""
    stash: list[list[str]]
    """The commit and the message of each stash entry that was about to be dropped."""
    restored: dict[str, str]
    """For a state that `undo` saved, the id that it was about to give each path."""

    @property
    def ids(self) -> set[str]:
        return {entry.id for entry in (*self.files.values(), *self.staged.values()) if entry}


class SavedState(NamedTuple):
    number: int
    time: float
    occasion: Occasion
    command: str
    """The command that followed, without the words that could be secret."""
    listing: str
    """The id of its `Work`."""


class SavedStates:
    """Get one from `opened`."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.file = content_file(repo.state_dir)
        self.blobs = BlobStore(repo, self.file)
        self._salt = ""

    def newest_first(self) -> list[SavedState]:
        if not self.file.exists():
            return []
        with self.blobs.database() as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'saved'").fetchone():
                return []
            rows = database.execute(
                "SELECT version, number, time, occasion, command, listing FROM saved ORDER BY number DESC"
            ).fetchall()
        if any(version != SAVED_STATE_VERSION for version, *_ in rows):
            raise CannotCheckError(f"a later release of forge-hooks saved the work in {self.file}", UPGRADE_FIX)
        return [SavedState(*row[1:]) for row in rows]

    def find(self, number: int | None) -> SavedState | None:
        return next((state for state in self.newest_first() if state.number == number), None)

    def work(self, state: SavedState) -> Work:
        try:
            work = Work(**json.loads(self.blobs.read(state.listing)))
            return work._replace(
                files={path: TreeEntry(*entry) for path, entry in work.files.items()},
                staged={path: entry and TreeEntry(*entry) for path, entry in work.staged.items()},
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise self.blobs.unreadable(f"saved state {state.number} is damaged") from error

    def id_of(self, content: bytes) -> str:
        """One salt serves the whole store, so that content which has not changed is stored once."""
        if not self._salt:
            with self.blobs.database() as database:
                [self._salt] = database.execute("SELECT salt FROM saved_salt").fetchone()
        return salted_id(content, f"{SAVED_WORK}{self._salt}-")

    def has(self, blob: str) -> bool:
        """False once the content has been deleted to stay within the size limit."""
        with self.blobs.database() as database:
            return bool(database.execute("SELECT 1 FROM saved_content WHERE id = ?", (blob,)).fetchone())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The transaction that the methods below need."""
        with self.blobs.transaction() as database:
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            if not database.execute("SELECT 1 FROM saved_salt").fetchone():
                database.execute("INSERT INTO saved_salt VALUES (?)", (os.urandom(16).hex(),))
            yield

    def add_content(self, content: bytes) -> str:
        if not self.has(blob := self.id_of(content)):
            self.blobs.insert(blob, 0, content)
            with self.blobs.database() as database:
                database.execute("INSERT INTO saved_content VALUES (?, ?)", (blob, len(content)))
        return blob

    def add(self, work: Work, occasion: Occasion, command: str) -> int:
        """Returns the state's number. If nothing has changed since the last state, that one stands for both."""
        listing = self.add_content(json.dumps(work._asdict(), sort_keys=True).encode())
        last = next(iter(self.newest_first()), None)
        with self.blobs.database() as database:
            if last and last.listing == listing and (last.occasion == "undo") == (occasion == "undo"):
                occasion = "turn" if last.occasion == "turn" else occasion
                values = (time.time(), occasion, command, last.number)
                database.execute("UPDATE saved SET time = ?, occasion = ?, command = ? WHERE number = ?", values)
                return last.number
            row = (SAVED_STATE_VERSION, time.time(), occasion, command, listing)
            return int(database.execute("INSERT INTO saved VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0)

    def set_command(self, number: int, command: str) -> None:
        with self.blobs.database() as database:
            database.execute("UPDATE saved SET command = ? WHERE number = ?", (command, number))

    def prune(self) -> None:
        """Past the size limit the largest files go first, or an agent's build output could push out a draft."""
        states = self.newest_first()
        kept: list[SavedState] = []
        for occasion in {state.occasion for state in states}:
            kept += [state for state in states if state.occasion == occasion][:MAX_STATES]
        kept = [state for state in kept if state.time > time.time() - DAYS_KEPT * 24 * 3600]
        with self.blobs.database() as database:
            [total] = database.execute("SELECT total(size) FROM saved_content").fetchone()
            if len(kept) == len(states) and total <= MAX_STORED_BYTES:
                return
            sizes: dict[str, int] = dict(database.execute("SELECT id, size FROM saved_content"))
            # Where thousands of files are untracked, the listings alone could fill the store.
            total = sum(sizes[state.listing] for state in kept)
            for state in sorted(sorted(kept)[:-1], key=lambda one: one.occasion == "turn"):
                if total > MAX_STORED_BYTES / 2:
                    kept.remove(state)
                    total -= sizes[state.listing]
            works = {state.listing: self.work(state) for state in sorted(kept)}
            used = {blob for work in works.values() for blob in work.ids} & sizes.keys()
            total = sum(sizes[blob] for blob in (*used, *works))
            newest = works[max(kept).listing].ids if kept else set()
            for blob in sorted(used - newest, key=sizes.__getitem__, reverse=True):
                if total > MAX_STORED_BYTES:
                    used.remove(blob)
                    total -= sizes[blob]
            database.executemany("DELETE FROM saved WHERE number = ?", ((one.number,) for one in {*states} - {*kept}))
            _delete_content(database, sizes.keys() - used - works.keys())


def _delete_content(database: sqlite3.Connection, blobs: set[str]) -> None:
    database.execute("PRAGMA secure_delete = ON")
    for table in ("content", "saved_content"):
        database.executemany(f"DELETE FROM {table} WHERE id = ?", zip(blobs))


@contextmanager
def opened(repo: Repository) -> Iterator[SavedStates]:
    repo.require_work_tree()
    states = SavedStates(repo)
    with closing(states.blobs):
        yield states
