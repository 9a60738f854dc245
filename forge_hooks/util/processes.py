"""Ends a child process together with everything that it started, also when this process gets a signal."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

if sys.platform == "win32":
    from weakref import WeakKeyDictionary

    from forge_hooks.util import windows

    _jobs: "WeakKeyDictionary[subprocess.Popen[bytes], windows.Job]" = WeakKeyDictionary()

_POLL_SECONDS = 0.01


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Turn terminating signals into SystemExit, so that clean-up code runs.

    A child that is in its own process group would otherwise survive a signal that ends this process.
    """

    def exit_on(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as handlers:
        for number in _terminating_signals():
            if signal.getsignal(number) == signal.SIG_DFL:
                handlers.callback(signal.signal, number, signal.signal(number, exit_on))
        yield


@contextmanager
def deferring_signals() -> Iterator[list[int]]:
    """Collect terminating signals in a list, and raise them when the block ends.

    A signal raised inside `Popen` would leave a child running whose process id we never learn.
    """
    received: list[int] = []

    def defer(number: int, _frame: object) -> None:
        received.append(number)

    try:
        with ExitStack() as handlers:
            for number in _terminating_signals():
                if callable(signal.getsignal(number)):
                    handlers.callback(signal.signal, number, signal.signal(number, defer))
            yield received
    finally:
        for number in received:
            signal.raise_signal(number)


def start_reader(stream: IO[bytes] | None, keep: Callable[[bytes], None]) -> threading.Thread:
    """Start a thread that passes everything from the stream to `keep`."""

    def read() -> None:
        assert stream is not None
        with stream:
            while chunk := stream.read(1 << 16):
                keep(chunk)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


def start_process_tree(command: Sequence[str], program: str | None, **options: Any) -> "subprocess.Popen[bytes]":
    """Start a process for `kill_process_tree`. `program` is what `find_program` found, and the options are Popen's."""
    if sys.platform == "win32":
        if program is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        # Not as `executable`: for a batch file, cmd.exe would look the first word up again.
        process = subprocess.Popen([program, *command[1:]], creationflags=windows.CREATE_SUSPENDED, **options)
        _jobs[process] = windows.Job(process.pid)
        return process
    return subprocess.Popen(command, executable=program, **options)


def wait_for_exit(process: "subprocess.Popen[bytes]", timeout: float, signals: Sequence[int]) -> int | None:
    """The exit code. None if the time runs out first, or if `deferring_signals` adds to `signals`."""
    deadline = time.monotonic() + timeout
    while (code := process.poll()) is None and not signals and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return code


def kill_process_tree(process: "subprocess.Popen[bytes]") -> None:
    """Kill the process, its descendants, and its process group if it leads one."""
    if sys.platform == "win32":
        _jobs[process].kill()
    else:
        # Test runners often give their workers a group of their own.
        descendants = _descendants(process.pid) if process.poll() is None else []
        for target in (-process.pid, *descendants):
            with suppress(OSError):
                os.kill(target, signal.SIGKILL)
    process.kill()
    process.wait()


def _descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for child, parent in _parents():
        children.setdefault(parent, []).append(child)
    found = children.pop(pid, [])
    for each in found:
        found.extend(children.pop(each, []))
    return found


def _parents() -> Iterator[tuple[int, int]]:
    """Each process with its parent. A container may have no `ps`, and macOS has no /proc."""
    if sys.platform == "linux":
        for folder in filter(str.isdecimal, os.listdir("/proc") if os.path.isdir("/proc") else ()):
            with suppress(OSError, IndexError):
                yield int(folder), int(Path("/proc", folder, "stat").read_bytes().rpartition(b")")[2].split()[1])
    else:
        with suppress(OSError):
            listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, check=False)
            yield from ((int(pid), int(parent)) for pid, parent in map(bytes.split, listing.stdout.splitlines()))


def _terminating_signals() -> list[int]:
    """Empty outside the main thread, where Python allows no handlers."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
