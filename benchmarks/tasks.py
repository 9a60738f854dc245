"""Tasks in a large work tree. Nothing that has to notice every change can cost less than `git status`."""

import json
import shlex
import sys
import time
from functools import cache
from pathlib import Path

from benchmarks.agents import end_turn
from benchmarks.measure import Case, Command
from benchmarks.repositories import PROGRAM, create, run, source_file

_FILES = 40_000
_START = (PROGRAM, "task", "start", "work", "--new", "--scope", "src/0/**")


@cache
def _checked_out(scratch: Path) -> Path:
    folder = create(scratch / "tasks", _FILES)
    run(folder, "git", "checkout", "HEAD", "--", ".")
    run(folder, PROGRAM, "install", "--agent", "claude")
    # Neither git nor a task trusts the times of a file that has only just been written.
    time.sleep(3)
    run(folder, "git", "status")
    return folder


def _without_open_task(scratch: Path) -> Path:
    folder = _checked_out(scratch)
    if any(folder.glob(".git/forge-hooks/tasks/open/*")):
        run(folder, PROGRAM, "task", "finish")
    return folder


def floor_and_status(scratch: Path) -> Command:
    return Command(["sh", "-c", '"$0" -c "import pygit2" && git status', sys.executable], _checked_out(scratch))


def stop(scratch: Path) -> Command:
    folder = _without_open_task(scratch)
    run(folder, *_START)
    for number in range(10):
        (folder / source_file(number * 50)).write_text("edited = True\n")
    hooks = json.loads((folder / ".claude/settings.json").read_bytes())["hooks"]

    def hook(name: str, **fields: object) -> Command:
        event = json.dumps({"hook_event_name": name, "cwd": str(folder), "session_id": "one", **fields})
        return Command(["sh", "-c", hooks[name][0]["hooks"][0]["command"]], folder, event)

    def send(command: Command) -> None:
        # A refusal has exit code 0 too.
        if reply := run(folder, *command.argv, stdin=command.stdin):
            raise RuntimeError(f"the hook refused, so its time means nothing:\n{reply}")

    send(hook("Stop"))
    # A stop also compares with what the turn's first command saw.
    first_command = hook("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    return hook("Stop")._replace(prepare=lambda: send(first_command))


def first_command(scratch: Path) -> Command:
    """Ten files have new edits each time, so that each run saves something."""
    folder = _without_open_task(scratch)
    [entry] = json.loads((folder / ".claude/settings.json").read_bytes())["hooks"]["PreToolUse"]
    fields = {"hook_event_name": "PreToolUse", "cwd": str(folder), "session_id": "one", "tool_name": "Bash"}
    argv, event = ["sh", "-c", entry["hooks"][0]["command"]], json.dumps(fields | {"tool_input": {"command": "make"}})

    def start_turn() -> None:
        end_turn(folder)
        for number in range(10):
            (folder / source_file(number * 50)).write_text(f"edited = {number}, {time.time_ns()}\n")

    start_turn()
    if run(folder, *argv, stdin=event) or "before: make" not in run(folder, PROGRAM, "undo", "--list"):
        raise RuntimeError("the hook saved no work, so its time means nothing")
    return Command(argv, folder, event, prepare=start_turn)


def start_and_finish(scratch: Path) -> Command:
    script = f'{shlex.join(_START)} && echo "value = $$" > {source_file(1)} && {shlex.quote(PROGRAM)} task finish'
    command = Command(["sh", "-c", script], _without_open_task(scratch))
    run(command.folder, *command.argv)  # A work tree's first task hashes every file.
    return command


_BASELINE = "floor and `git status`"

CASES = [
    Case(
        "Agent hook, a turn's first command with work saved, 40,000 files",
        first_command,
        _BASELINE,
        floor_and_status,
        1.5,
    ),
    Case("A stop under a task, 40,000 files", stop, _BASELINE, floor_and_status, 2.5),
    Case("`task start` and `task finish`, 40,000 files", start_and_finish, _BASELINE, floor_and_status, 6),
]
