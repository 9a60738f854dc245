"""Runs the command of `task run` as if it had been started directly, with the same terminal and signals."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from forge_hooks.codes.scope import COMMAND_FAILED
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding, Fix
from forge_hooks.tasks import TASK_VARIABLE, fixes
from forge_hooks.tasks.records.record import Pass
from forge_hooks.util.processes import kill_process_tree, start_process_tree
from forge_hooks.util.programs import find_program

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_FORWARDED = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_CTRL_C_ON_WINDOWS = 0xC000013A


class Launch(NamedTuple):
    """How the command is started."""

    folder: Path
    timeout: float | None = None
    stdout_to_stderr: bool = False
    forwards_signals: bool = True


class CommandResult(NamedTuple):
    findings: list[Finding]
    was_stopped: bool = False
    """It did not come to an end by itself, so whoever stopped it should not have to wait for checks."""


def require_program(command: Sequence[str], folder: Path) -> str:
    """The program's absolute path."""
    program = find_program(command[0], folder) if command else None
    if not program:
        cause = f"{command[0]} is not a program that can be run" if command else "no command is given"
        raise UsageError(cause, "name a program after --; for shell syntax: -- sh -c 'COMMAND'")
    return os.path.abspath(program)


def run_command(current: Pass, program: str, launch: Launch) -> CommandResult:
    """Run the pass's command to its end, or to the time limit."""
    child: subprocess.Popen[bytes] | None = None
    signals_before_start: list[int] = []
    # Do this before the handlers are installed, to keep short the time in which a Ctrl-C could miss the command.
    env = os.environ | {TASK_VARIABLE: current.token}
    if launch.folder != Path.cwd():
        env["PWD"] = str(launch.folder)
    # A group of its own also catches the processes that lose their parent, but it could not read from the terminal.
    has_own_group = launch.timeout is not None and not _in_foreground()

    def forward(number: int, _frame: object) -> None:
        if child is None:
            signals_before_start.append(number)
        elif signal.Signals(number).name not in _FROM_KEYBOARD or not _in_foreground():
            child.send_signal(number)

    with ExitStack() as handlers:
        for signal_number in (getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)):
            if launch.forwards_signals and signal.getsignal(signal_number) != signal.SIG_IGN:
                handlers.callback(signal.signal, signal_number, signal.signal(signal_number, forward))
        try:
            child = start_process_tree(
                current.command,
                program,
                env=env,
                cwd=launch.folder,
                start_new_session=has_own_group,
                stdout=2 if launch.stdout_to_stderr else None,
                close_fds=False,  # Pass on the caller's descriptors, such as `<(...)` or make's job slots.
            )
        except OSError as error:
            return CommandResult([_command_failed(current, f"could not be started: {error.strerror}")], True)
        for number in signals_before_start:
            forward(number, None)
        try:
            code = child.wait(launch.timeout)
        except subprocess.TimeoutExpired:
            kill_process_tree(child)
            return CommandResult([_command_failed(current, f"did not finish within {launch.timeout:g} s")], True)
        except BaseException:
            kill_process_tree(child)
            raise
    if code == _CTRL_C_ON_WINDOWS:
        return CommandResult([_command_failed(current, "was ended by Ctrl-C")], True)
    if code < 0:
        signal_name = signal.strsignal(-code)
        return CommandResult([_command_failed(current, f"was ended by signal {-code} ({signal_name})")], True)
    return CommandResult([_command_failed(current, f"exited with code {code}")] if code else [])


def _in_foreground() -> bool:
    """Whether the terminal sends Ctrl-C to the command itself. Many agents quit if they get a second one."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _command_failed(current: Pass, what_happened: str) -> Finding:
    return Finding(
        code=COMMAND_FAILED,
        message=f"the command {current.command[0]} {what_happened}",
        remedy=Fix(fixes.retry_or_roll_back(current)),
    )
