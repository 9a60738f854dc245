"""The agent hooks, run as Claude Code runs them: by the command in the installed settings, through a shell."""

import json
import shutil
from functools import cache, partial
from pathlib import Path

from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.repositories import PROGRAM, create, run, source_file

_HARMLESS = {"command": "git status --short && pytest -q tests 2>&1 | tail -5"}
_EDIT = {"file_path": source_file(1), "old_string": "1", "new_string": "2"}


@cache
def _under_a_task(scratch: Path) -> Path:
    folder = create(scratch / "agent", 100)
    run(folder, "git", "checkout", "HEAD", "--", ".")
    run(folder, PROGRAM, "install", "--agent", "claude")
    run(folder, "git", "switch", "--create", "agent/work")
    run(folder, PROGRAM, "task", "start", "work", "--scope", "src/0/**")
    return folder


def end_turn(folder: Path) -> None:
    shutil.rmtree(folder / ".git/forge-hooks/agents", ignore_errors=True)


def hook(event_name: str, tool: str, tool_input: dict[str, str], *, starts_turn: bool = False) -> Maker:
    def make(scratch: Path) -> Command:
        folder = _under_a_task(scratch)
        [entry] = json.loads((folder / ".claude/settings.json").read_bytes())["hooks"][event_name]
        argv = ["sh", "-c", entry["hooks"][0]["command"]]
        fields = {"hook_event_name": event_name, "cwd": str(folder), "session_id": "one"}
        event = json.dumps(fields | {"tool_name": tool, "tool_input": tool_input})
        if event_name == _AFTER:
            run(folder, *argv, stdin=event.replace(_AFTER, _BEFORE))
        # A refusal has exit code 0 too.
        if reply := run(folder, *argv, stdin=event):
            raise RuntimeError(f"the hook refused, so its time means nothing:\n{reply}")
        return Command(argv, folder, event, prepare=partial(end_turn, folder) if starts_turn else None)

    return make


_BEFORE, _AFTER = "PreToolUse", "PostToolUse"

CASES = [
    Case("Agent hook, before a harmless shell command", hook(_BEFORE, "Bash", _HARMLESS), "floor", floor, 0.45),
    Case("Agent hook, after it", hook(_AFTER, "Bash", _HARMLESS), "floor", floor, 0.45),
    Case("Agent hook, a turn's first command", hook(_BEFORE, "Bash", _HARMLESS, starts_turn=True), "floor", floor, 1.5),
    Case("Agent hook, one edit under a role and a task", hook(_BEFORE, "Edit", _EDIT), "floor", floor, 1.5),
]
