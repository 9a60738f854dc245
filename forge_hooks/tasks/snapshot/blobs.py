"""Stores snapshots and saved work in one SQLite file, which `git gc` cannot prune and `git push` cannot send."""

import contextlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.records.record import STATE_VERSION, require_supported_version, unreadable_state
from forge_hooks.tasks.snapshot.salted import IGNORED_FILE, SAVED_WORK, is_salted, salted_id
from forge_hooks.util.text import quote

_LOCK_WAIT_SECONDS = 20
"""Agents that work side by side write to the same file. Some give their hooks only 30 s."""
_PARTS_WITH_TOTAL_SIZE = (
    "SELECT (SELECT sum(size) FROM content WHERE id = :id), data FROM content WHERE id = :id ORDER BY part"
)


def content_file(state_dir: Path) -> Path:
    return state_dir / "tasks" / "content.sqlite"


class BlobStore:
    """Content by git blob id. Published blobs are not copied here; they are read from the repository."""

    def __init__(self, repo: Repository, file: Path) -> None:
        self._repo = repo
        self._file = file
        self._connection: sqlite3.Connection | None = None
        self._remembered: dict[str, bytes] = {}

    def remember(self, data: bytes, *, salted_like: str | None = None) -> str:
        """Make content readable for the rest of this command, without writing anything."""
        blob = salted_id(data, salted_like) if salted_like else self._repo.blob_id(data)
        self._remembered[blob] = data
        return blob

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A kill or a full disk rolls it back."""
        if not self._file.exists():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(0o600)
        with self.database() as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS content (id, part, size, data, PRIMARY KEY (id, part))")
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute(f"PRAGMA user_version = {STATE_VERSION}")
            yield database

    @contextlib.contextmanager
    def writing(self) -> Iterator[set[str]]:
        """One transaction, which yields the ids that snapshots have stored already."""
        with self.transaction() as database:
            rows = database.execute("SELECT id FROM content WHERE part = 0 AND id NOT GLOB ?", (f"{SAVED_WORK}*",))
            yield {blob for (blob,) in rows}

    def add(self, data: bytes, stored_ids: set[str], *, salted_like: str | None = None) -> str:
        blob = salted_id(data, salted_like) if salted_like else self._repo.blob_id(data)
        if blob not in stored_ids:
            self.insert(blob, 0, data)
            stored_ids.add(blob)
        return blob

    def add_large(self, read_chunks: Callable[[Callable[[bytes], None]], str], stored_ids: set[str]) -> str:
        """Store content in chunks. `read_chunks` passes each chunk to its argument, then returns the blob id."""
        assert self._connection
        parts = count()
        blob = read_chunks(lambda chunk: self.insert("", next(parts), chunk))
        if blob not in stored_ids:
            self._connection.execute("UPDATE content SET id = ? WHERE id = ''", (blob,))
            stored_ids.add(blob)
        self._connection.execute("DELETE FROM content WHERE id = ''")
        return blob

    def insert(self, blob: str, part: int, data: bytes) -> None:
        assert self._connection
        self._connection.execute(
            "INSERT INTO content VALUES (?, ?, ?, ?)", (blob, part, len(data), zlib.compress(data, 1))
        )

    def pruned_snapshots(self) -> set[str]:
        """The snapshots that `prune` deleted. Any other one that is missing means that the file is damaged."""
        with self.database() as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'pruned'").fetchone():
                return set()
            return {snapshot for (snapshot,) in database.execute("SELECT id FROM pruned")}

    def prune(self, snapshots: set[str], *, keep: set[str]) -> None:
        """In one transaction, mark these snapshots as pruned and delete snapshots' content that is not in `keep`."""
        with self.database() as database:
            database.execute("PRAGMA secure_delete = ON")  # Snapshots can contain secrets.
            with self.writing() as stored_ids:
                database.execute("CREATE TABLE IF NOT EXISTS pruned (id PRIMARY KEY) WITHOUT ROWID")
                database.executemany("INSERT INTO pruned VALUES (?)", zip(snapshots))
                database.executemany("DELETE FROM content WHERE id = ?", zip(stored_ids - keep))
            # SQLite reuses free pages, so rewriting the file is worth it only when most of them are free.
            [free], [total] = (database.execute(f"PRAGMA {name}_count").fetchone() for name in ("freelist", "page"))
            if free > total / 2:
                database.execute("VACUUM")

    def delete_credentials(self, *, keep: set[str]) -> None:
        """Overwrite the saved copies of ignored credential files, other than these."""
        with self.database() as database:
            rows = database.execute("SELECT id FROM content WHERE id GLOB ?", (f"{IGNORED_FILE}*",))
            if unneeded := {blob for (blob,) in rows} - keep:
                database.execute("PRAGMA secure_delete = ON")
                database.executemany("DELETE FROM content WHERE id = ?", zip(unneeded))

    def size(self, blob: str) -> int | None:
        """The size of stored content, or None if it is not stored here."""
        if blob in self._remembered:
            return len(self._remembered[blob])
        with self.database() as database:
            size: int | None = database.execute("SELECT sum(size) FROM content WHERE id = ?", (blob,)).fetchone()[0]
        return size

    def readable_size(self, blob: str) -> int | None:
        """The size of content that is here or in the repository, or None if it is in neither."""
        size = self.size(blob)
        return self._repo.size(blob) if size is None and self._repo.kind(blob) else size

    def read(self, blob: str) -> bytes:
        return b"".join(self.parts(blob))

    def parts(self, blob: str) -> Iterator[bytes]:
        """The content in chunks. After the last one, raises an error if they do not match the id."""
        if blob in self._remembered:
            yield self._remembered[blob]
            return
        digest, part = None, b""
        with self.database() as database:
            for size, data in database.execute(_PARTS_WITH_TOTAL_SIZE, {"id": blob}):
                digest = digest or self._repo.start_digest("blob", size or 0)
                digest.update(part := zlib.decompress(data))
                yield part
        if digest is None:
            if self._repo.kind(blob) != "blob":
                raise self.unreadable(f"content {blob} is neither there nor in the repository")
            yield self._repo.read(blob)
        elif (salted_id(part, blob) if is_salted(blob) else digest.hexdigest()) != blob:
            raise self.unreadable(f"content {blob} is damaged")

    def unreadable(self, cause: str) -> CannotCheckError:
        error = unreadable_state(self._file, cause)
        folder = self._file.parent
        error.fix = f"set this work tree's tasks aside: mv {quote(str(folder))} {quote(f'{folder}.damaged')}"
        return error

    @contextlib.contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        if self._connection is None and not self._file.exists():
            raise self.unreadable("it does not exist")
        try:
            if self._connection is None:
                self._connection = sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
                require_supported_version(self._connection.execute("PRAGMA user_version").fetchone()[0], self._file)
            yield self._connection
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_ERROR":
                raise self.unreadable(str(error)) from error
            fix = f"make room on the disk, and make sure that {quote(str(self._file.parent))} can be written"
            if error.sqlite_errorname == "SQLITE_BUSY":
                fix = "wait for the other forge-hooks command to finish, and run this again"
            raise CannotCheckError(f"cannot use {self._file}: {error}", fix) from error
        except (sqlite3.Error, zlib.error) as error:
            raise self.unreadable(str(error)) from error
