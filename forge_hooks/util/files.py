"""Replacing and deleting files, with the same result on every system. A crash leaves the old content or the new."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_IN_USE_SECONDS = 2
_RETRY_SECONDS = 0.02


def write_atomically(path: Path, data: bytes, mode: int | None = None, *, scratch: Path | None = None) -> None:
    """Replace `path`, keeping its permissions unless `mode` is given. A symlink is replaced, not followed.

    A kill can leave a copy behind. It is in the folder `scratch` if that is on the same disk, or else beside `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.is_file():
        mode = path.stat().st_mode & 0o777
    temporary = (scratch or path.parent) / f".forge-hooks-{os.urandom(6).hex()}.tmp"
    try:
        with open(temporary, "xb") as stream:
            if mode is not None:
                temporary.chmod(mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        replace_file(temporary, path)
    except OSError as error:
        if scratch is None or error.errno not in (errno.EXDEV, errno.EACCES):
            error.filename = str(path)
            raise
        write_atomically(path, data, mode)
    finally:
        delete_file(temporary)


def replace_file(source: Path, destination: Path) -> None:
    """`os.replace`, also where the destination is read-only or either is open for a moment."""
    _remove_with(lambda: os.replace(source, destination), destination)


def delete_file(file: Path) -> None:
    """Delete the file if it exists, also if it is read-only or open for a moment."""
    _remove_with(lambda: file.unlink(missing_ok=True), file)


def delete_scratch_folder(folder: Path) -> None:
    """Delete a folder that has only files, as far as possible."""
    with suppress(OSError):
        for file in folder.iterdir():
            delete_file(file)
        folder.rmdir()


def _remove_with(operation: Callable[[], None], file: Path) -> None:
    """Windows keeps a file that is read-only, or that another hook, an editor or a virus scanner has open."""
    if sys.platform != "win32":
        return operation()
    was_read_only = file.is_file() and not file.is_symlink() and not os.access(file, os.W_OK)
    if was_read_only:
        file.chmod(stat.S_IWRITE)
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return operation()
        except PermissionError as error:
            if time.monotonic() > deadline:
                if was_read_only:
                    file.chmod(stat.S_IREAD)
                error.strerror = "another program has it open, or access is denied"
                raise
        time.sleep(_RETRY_SECONDS)
