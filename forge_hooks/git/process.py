"""Running git as a child process."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from forge_hooks.errors import INSTALL_GIT_FIX, CannotCheckError
from forge_hooks.git.objects import decode_name, encode_name
from forge_hooks.util.programs import on_path
from forge_hooks.util.terminal import is_terminal

REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_PREFIX",
)
"""Git sets these for a hook. They would point a command that is meant for another repository at this one."""

STALL_SECONDS = 30

_PROGRESS_LINE = rb"(?m)^(?:remote: )?(?:[A-Z][a-z]+ (?:objects|deltas|connectivity): |Total \d|Delta compression ).*"


class Git:
    """Runs git in one repository. With `from_env`, variables such as GIT_DIR select it; otherwise they are removed."""

    def __init__(self, folder: Path, from_env: bool) -> None:
        self._folder = folder
        self._env = {name: value for name, value in os.environ.items() if from_env or name not in REPOSITORY_VARIABLES}
        for name in {"GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"} & self._env.keys():
            self._env[name] = os.path.abspath(self._env[name])
        # Replace refs and grafts are local, so they would show a history that the server does not get.
        self._env |= {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}

    def start(self, *arguments: str, errors: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        """Start git with pipes, and return without waiting."""
        try:
            return subprocess.Popen(
                [on_path("git"), *map(encode_name, arguments)],
                cwd=self._folder,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except FileNotFoundError as error:
            raise CannotCheckError(
                f"this needs `git {arguments[0]}`, and git is not on PATH", INSTALL_GIT_FIX
            ) from error

    def try_run(self, *arguments: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        """Run git to its end, whatever its exit code."""
        with self.start(*arguments) as process:
            output, errors = process.communicate(stdin)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run git and return its output. A non-zero exit code is an error."""
        result = self.try_run(*arguments, stdin=stdin)
        if result.returncode:
            raise command_error(result)
        return result.stdout

    def stream(self, *arguments: str, chunk_bytes: int) -> Iterator[bytes]:
        """Run git and yield its output in pieces. A non-zero exit code is an error."""
        with self.start(*arguments, errors=subprocess.DEVNULL) as process:
            assert process.stdout
            while chunk := process.stdout.read(chunk_bytes):
                yield chunk
        if process.returncode:
            raise CannotCheckError(f"git {' '.join(arguments)} failed", "git fsck")

    def try_run_remote(self, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        """Like `try_run`, for a command that talks to a remote. It is ended if it prints nothing for too long."""
        from queue import Empty, SimpleQueue
        from threading import Thread

        process = self.start(*arguments)
        assert process.stdin and process.stdout and process.stderr
        process.stdin.close()
        output, errors = bytearray(), bytearray()
        activity: SimpleQueue[bool] = SimpleQueue()

        def collect(pipe: IO[bytes], into: bytearray) -> None:
            with pipe:
                while data := os.read(pipe.fileno(), 1 << 16):
                    into += data
                    activity.put(True)
            activity.put(False)

        # Threads, because Windows cannot wait on pipes. Daemons, because a stalled ssh can keep a pipe open after git.
        for pipe, into in ((process.stdout, output), (process.stderr, errors)):
            Thread(target=collect, args=(pipe, into), daemon=True).start()
        timeout = stall_timeout()
        try:
            for _ in range(2):
                while activity.get(timeout=timeout):
                    pass
            process.wait(timeout)
        except (Empty, subprocess.TimeoutExpired):
            if process.poll() is None:
                raise stall_error(arguments[0]) from None
        finally:
            process.terminate()  # Unlike a kill, this lets git remove its lock files. It does nothing after an exit.
            process.wait()
        without_progress = re.sub(_PROGRESS_LINE, b"", bytes(errors).replace(b"\r", b"\n"))
        return subprocess.CompletedProcess(arguments, process.returncode, bytes(output), without_progress)

    def line(self, *arguments: str) -> str | None:
        """The one line that a command prints. None if it exits with 1, which these commands use for "not found"."""
        result = self.try_run(*arguments)
        if result.returncode not in (0, 1):
            raise command_error(result)
        return None if result.returncode else decode_name(result.stdout).removesuffix("\n")


def stall_timeout() -> float | None:
    """How long to wait for a remote that makes no progress. None means without limit."""
    # Someone who typed the command may be slow to enter a password, and can press Ctrl-C. Hooks get no terminal input.
    return None if is_terminal(sys.stdin) else STALL_SECONDS


def stall_error(command: str) -> CannotCheckError:
    return CannotCheckError(
        f"git {command} was stopped after {STALL_SECONDS} s with no progress from the remote",
        "check the connection to the remote, and try again",
    )


def error_text(result: "subprocess.CompletedProcess[bytes]") -> str:
    """Git's error output, on one line and without credentials."""
    from forge_hooks.util.text import redact  # Slow to load, and an agent's hook runs git after every command.

    return redact(" ".join(decode_name(result.stderr).split())) or f"exit code {result.returncode}"


def command_error(result: "subprocess.CompletedProcess[bytes]") -> CannotCheckError:
    message = f"git {result.args[0]} failed: {error_text(result)}"
    if "safe.bareRepository" in message:
        return CannotCheckError(message, "name the repository, by running the command again with `GIT_DIR=.` before it")
    return CannotCheckError(message)
