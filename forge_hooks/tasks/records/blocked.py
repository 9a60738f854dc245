"""The log of the calls that agents' hooks blocked. All work trees share it."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forge_hooks.util.files import write_atomically
from forge_hooks.util.locks import locked_file

_VERSION = 1
MAX_CALLS = 2000
MAX_CALLS_PER_PASS = 200
"""So that one agent in a loop does not push out the others' calls."""


class BlockedCall(NamedTuple):
    token: str | None
    """The pass's token. None outside a task."""
    code: str
    summary: str


def blocked_calls(shared_state_dir: Path) -> list[BlockedCall]:
    """Oldest first. A damaged line is left out: no verdict depends on this log."""
    calls = []
    with suppress(FileNotFoundError):
        for line in _file(shared_state_dir).read_bytes().splitlines():
            with suppress(ValueError, TypeError, KeyError):
                entry = json.loads(line)
                calls.append(
                    BlockedCall(entry["token"] and str(entry["token"]), str(entry["code"]), str(entry["summary"]))
                )
    return calls


def add_blocked_calls(shared_state_dir: Path, calls: Iterable[BlockedCall]) -> None:
    file = _file(shared_state_dir)
    with locked_file(file.with_suffix(".lock")):
        counts: Counter[str | None] = Counter()
        lines = []
        for call in reversed([*blocked_calls(shared_state_dir), *calls]):
            counts[call.token] += 1
            if counts[call.token] <= MAX_CALLS_PER_PASS:
                lines.append(json.dumps(call._asdict()) + "\n")
        write_atomically(file, "".join(reversed(lines[:MAX_CALLS])).encode())


def _file(shared_state_dir: Path) -> Path:
    return shared_state_dir / f"blocked-{_VERSION}.jsonl"
