"""Runs a reviewer as a child process with a time limit, and then kills everything that it started."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from forge_hooks.autoreview.answer import MAX_ANSWER_BYTES, UnusableAnswerError
from forge_hooks.review.records.keys import KEY_VARIABLE
from forge_hooks.util.processes import (
    deferring_signals,
    kill_process_tree,
    start_process_tree,
    start_reader,
    wait_for_exit,
)
from forge_hooks.util.programs import find_program

_HIDDEN_VARIABLES = (KEY_VARIABLE, "SSH_AUTH_SOCK", "SSH_AGENT_PID", "OLDPWD")
_STDERR_BYTES_KEPT = 2000
_DRAIN_SECONDS = 2


class FinishedProcess(NamedTuple):
    """The result of a reviewer process that has exited."""

    exit_code: int
    output: bytes
    last_error_line: str


def run_reviewer(command: Sequence[str], packet: bytes, folder: Path, timeout: float) -> FinishedProcess:
    """Run the command in `folder`, with the packet as its input. Raises UnusableAnswerError if it exceeds a limit."""
    output, errors = bytearray(), bytearray()

    def keep_output(chunk: bytes) -> None:
        if len(output) <= MAX_ANSWER_BYTES:
            output.extend(chunk)
        if len(output) > MAX_ANSWER_BYTES:
            process.kill()

    def keep_errors(chunk: bytes) -> None:
        errors[:] = (errors + chunk)[-_STDERR_BYTES_KEPT:]

    with tempfile.TemporaryFile() as stdin, deferring_signals() as signals:
        stdin.write(packet)
        stdin.seek(0)
        process = _start(command, stdin, folder)
        try:
            readers = [start_reader(process.stdout, keep_output), start_reader(process.stderr, keep_errors)]
            if wait_for_exit(process, timeout, signals) is None and not signals:
                raise UnusableAnswerError(f"did not finish within {timeout:g} seconds")
        finally:
            kill_process_tree(process)
    for reader in readers:
        # A process that left the group may hold the pipe open for ever.
        reader.join(_DRAIN_SECONDS)
    if len(output) > MAX_ANSWER_BYTES:
        raise UnusableAnswerError("printed more than the limit of 16 MiB")
    return FinishedProcess(
        process.returncode, bytes(output), errors.decode("utf-8", "replace").strip().rpartition("\n")[2]
    )


def _start(command: Sequence[str], stdin: IO[bytes], folder: Path) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in os.environ.items() if not _is_hidden(name)}
    env |= {"PWD": str(folder), "GIT_CEILING_DIRECTORIES": str(folder.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    pipe = subprocess.PIPE
    try:
        return start_process_tree(
            command,
            find_program(command[0], folder),
            bufsize=0,
            cwd=folder,
            env=env,
            stdin=stdin,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except OSError as error:
        raise UnusableAnswerError(f"could not be started: {error.strerror}") from error


def _is_hidden(variable: str) -> bool:
    # Git's variables would lead from the copy back to the repository.
    return variable in _HIDDEN_VARIABLES or variable.startswith("GIT_")
