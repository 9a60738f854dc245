"""Stores the passes of one work tree: one file each, first in `open/` and then in `ended/`."""

import os
from pathlib import Path

from forge_hooks.tasks import TASK_VARIABLE
from forge_hooks.tasks.records import record
from forge_hooks.tasks.records.record import Pass
from forge_hooks.util import locks
from forge_hooks.util.files import delete_file, write_atomically


class PassStore:
    """Reads and writes passes. Writing needs the work tree's task lock; reading does not."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "tasks"

    def open_passes(self) -> list[Pass]:
        # A pass has ended once it is in ended/. Its file in open/ may survive a crash, or vanish while we read it.
        numbers = [number for number in self._numbers("open") if not self._file("ended", number).exists()]
        return [task_pass for number in numbers if (task_pass := self._read("open", number))]

    def passes(self) -> list[Pass]:
        numbers = sorted({*self._numbers("open"), *self._numbers("ended")})
        return [task_pass for number in numbers if (task_pass := self.find(number))]

    def find(self, number: int) -> Pass | None:
        return self._read("ended", number) or self._read("open", number)

    def next_number(self) -> int:
        return max((*self._numbers("open"), *self._numbers("ended")), default=0) + 1

    def save(self, current: Pass) -> None:
        write_atomically(self._file("ended" if current.result else "open", current.number), record.encode(current))
        if current.result:
            delete_file(self._file("open", current.number))

    def delete(self, number: int) -> None:
        for stage in ("open", "ended"):
            delete_file(self._file(stage, number))

    def run_lock(self, number: int) -> Path:
        """The file that `task run` keeps locked for as long as its process lives."""
        return self.folder / "running" / f"{number}.lock"

    def is_abandoned(self, current: Pass) -> bool:
        """Whether an open pass belongs to a `task run` whose process has died."""
        return bool(current.command) and not locks.is_held(self.run_lock(current.number))

    def _file(self, stage: str, number: int) -> Path:
        return self.folder / stage / f"{number}.json"

    def _numbers(self, stage: str) -> list[int]:
        try:
            names = [name.partition(".") for name in os.listdir(self.folder / stage)]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise record.unreadable_state(self.folder / stage, str(error.strerror)) from error
        return sorted(int(stem) for stem, _, suffix in names if stem.isdecimal() and suffix == "json")

    def _read(self, stage: str, number: int) -> Pass | None:
        file = self._file(stage, number)
        try:
            task_pass = record.read(file)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise record.unreadable_state(file, str(error.strerror)) from error
        if (task_pass.result is None) != (stage == "open"):
            raise record.unreadable_state(file, f"it does not belong in {stage}/")
        return task_pass


def is_this_process_in(current: Pass) -> bool:
    """Whether this process was started, directly or not, by the pass's `task run`."""
    return current.token == os.environ.get(TASK_VARIABLE)


def active_pass(open_passes: list[Pass]) -> Pass | None:
    """The pass whose scope applies: the one that started this process, else the writing one, else the newest."""
    return max(
        open_passes,
        key=lambda task_pass: (is_this_process_in(task_pass), task_pass.writes, task_pass.number),
        default=None,
    )
