import stat
import subprocess
import sys
import threading

import pytest

from forge_hooks.util import locks
from forge_hooks.util.files import write_atomically

HOLD = """
import pathlib, sys, time
from forge_hooks.util import locks
folder = pathlib.Path(sys.argv[1])
with locks.locked_file(folder / "lock"), locks.locked_folder(folder):
    print(flush=True)
    time.sleep(60)
"""


def test_locks_hold_until_their_process_dies(tmp_path):
    with subprocess.Popen([sys.executable, "-c", HOLD, str(tmp_path).upper()], stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            with locks.try_lock_folder(tmp_path) as is_free:
                assert locks.is_held(tmp_path / "lock") and not is_free
        finally:
            holder.kill()
    with locks.locked_file(tmp_path / "lock"), locks.locked_folder(tmp_path):
        assert locks.is_held(tmp_path / "lock")


def test_a_read_only_file_is_replaced_and_stays_read_only(tmp_path):
    write_atomically(file := tmp_path / "file", b"old", stat.S_IREAD)
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new" and not file.stat().st_mode & stat.S_IWRITE


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    write_atomically(file := tmp_path / "file", b"old")
    threading.Timer(0.3, file.open().close).start()
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"


def test_a_file_that_stays_open_is_left_as_it_is(tmp_path):
    write_atomically(file := tmp_path / "file", b"old")
    with file.open(), pytest.raises(PermissionError, match="another program has it open"):
        write_atomically(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
