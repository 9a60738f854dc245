"""Locks between processes. The operating system releases them when their process dies, so none is ever stale."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forge_hooks.errors import CannotCheckError

_RETRY_SECONDS = 0.02
_FOLDER_WAIT_SECONDS = 30
_FILE_WAIT_SECONDS = 300
"""Longer, because a task holds its lock while it takes a snapshot of the whole work tree."""

_folders_locked_by_thread: set[tuple[int, Path]] = set()

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


@contextmanager
def locked_file(file: Path) -> Iterator[None]:
    """Wait for the lock on `file`, which is created if needed, and hold it for the length of the block."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with _open_lock_file(file) as descriptor:
        _wait_for_lock(descriptor, file, _FILE_WAIT_SECONDS)
        yield


def is_held(file: Path) -> bool:
    """Whether some process is inside `locked_file(file)` now."""
    if not file.exists():
        return False
    with _open_lock_file(file) as descriptor:
        return not _try_lock(descriptor)


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Make other forge-hooks commands wait while this one reads, edits and writes files in `folder`.

    Take it before the first read, or a concurrent edit is lost. It creates no file in the folder, and may be nested.
    """
    folder = folder.resolve()
    key = (threading.get_ident(), folder)
    with ExitStack() as stack:
        if key not in _folders_locked_by_thread:
            try:
                _wait_for_lock(_open_folder(folder, stack), folder, _FOLDER_WAIT_SECONDS)
            except OSError:
                # Some network drives can lock only files.
                _wait_for_lock(
                    stack.enter_context(_open_lock_file(_lock_file_for(folder))), folder, _FOLDER_WAIT_SECONDS
                )
            _folders_locked_by_thread.add(key)
            stack.callback(_folders_locked_by_thread.remove, key)
        yield


@contextmanager
def try_lock_folder(folder: Path) -> Iterator[bool]:
    """Try to lock a folder, without waiting or creating a file in it. Yields False if another process has the lock.

    Where a folder cannot be locked, as on some network drives, it always yields True.
    """
    with ExitStack() as stack:
        may_proceed = True
        with suppress(OSError):
            may_proceed = _try_lock(_open_folder(folder, stack))
        yield may_proceed


def _wait_for_lock(descriptor: int, locked_path: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise CannotCheckError(
                f"another process has kept {locked_path} locked for {seconds:g} s",
                "wait for the other forge-hooks command to finish, or end it if it is suspended, and run this again",
            )
        time.sleep(_RETRY_SECONDS)


def _open_folder(folder: Path, stack: ExitStack) -> int:
    if sys.platform == "win32":  # It can lock only files.
        return stack.enter_context(_open_lock_file(_lock_file_for(folder.resolve())))
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    return descriptor


@contextmanager
def _open_lock_file(file: Path) -> Iterator[int]:
    # A lock needs only read access, so task state can still be read in a git directory that cannot be written.
    read_only = file.exists() and not os.access(file, os.W_OK)
    descriptor = os.open(file, os.O_RDONLY if read_only else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock_file_for(folder: Path) -> Path:
    import hashlib
    import tempfile

    return Path(tempfile.gettempdir(), f"forge-hooks-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.lock")
