"""Runs one check's command, with a time limit."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.util.processes import (
    cleaning_up_on_signals,
    deferring_signals,
    kill_process_tree,
    start_process_tree,
    start_reader,
    wait_for_exit,
)
from forge_hooks.util.programs import find_program

# A check runs the agent's code outside the agent's sandbox, often from a reviewer's shell. With these it could sign.
_KEY_VARIABLES = ("FORGE_HOOKS_KEY", "SSH_AUTH_SOCK", "SSH_AGENT_PID")
_HIDDEN_VARIABLES = (*_KEY_VARIABLES, "FORGE_HOOKS_REPLY", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_BYTES_KEPT = 1 << 16
"""Far more than is shown, so that the search for secrets sees the start of a key."""
_DRAIN_SECONDS = 2


class Outcome(NamedTuple):
    problem: str | None
    """As in "exited with code 1". None if it passed."""
    output: str = ""
    """The end of standard output and error. It may have secrets."""
    timed_out: bool = False


def run_program(command: Sequence[str], root: Path, timeout: float) -> Outcome:
    kept = bytearray()

    def keep(chunk: bytes) -> None:
        kept[:] = (kept + chunk)[-_BYTES_KEPT:]

    env = {name: value for name, value in os.environ.items() if name not in _HIDDEN_VARIABLES} | {"PWD": str(root)}
    with cleaning_up_on_signals(), deferring_signals() as signals:
        try:
            process = start_process_tree(
                command,
                find_program(command[0], root),
                bufsize=0,
                cwd=root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Outcome(f"could not start {command[0]}: {getattr(error, 'strerror', error)}")
        try:
            reader = start_reader(process.stdout, keep)
            code = wait_for_exit(process, timeout, signals)
        finally:
            kill_process_tree(process)
    reader.join(_DRAIN_SECONDS)  # A process that got away may hold the pipe open for ever.
    output = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", bytes(kept).decode("utf-8", "replace"))
    if code is None:
        return Outcome(f"did not finish within {timeout:.0f} s", output, timed_out=True)
    if code < 0:
        return Outcome(f"was ended by signal {-code}", output)
    return Outcome(f"exited with code {code}" if code else None, output)
