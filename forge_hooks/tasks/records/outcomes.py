"""What each pass left behind, for `review run`. All work trees share it, and it outlives them."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forge_hooks.tasks.records.record import require_supported_version, unreadable_state
from forge_hooks.util.files import write_atomically

_VERSION = 1
_KEPT = 200
"""Counted separately for refused passes, so that many good ones do not push them out."""


class Outcome(NamedTuple):
    """The fields' names are the stored format."""

    name: str
    brief: str | None
    status: str
    codes: list[str]
    """Those of its errors."""
    checks: dict[str, str]
    """Each check's status."""
    files: dict[str, str]
    """The blob id that it left at each changed path; empty for a deleted file."""
    refused: list[str]
    """The paths that its errors are about. An error without a path is about all of them."""


class Outcomes:
    def __init__(self, shared_state_dir: Path) -> None:
        self._folder = shared_state_dir / "task-outcomes"

    def add(self, outcome: Outcome, token: str) -> None:
        kind = "refused" if outcome.refused else "other"
        newest = max((int(file.name[:20]) for file in self._files()), default=0)
        name = f"{max(time.time_ns(), newest + 1):020}-{token}.{kind}.json"
        write_atomically(self._folder / name, json.dumps({"version": _VERSION, **outcome._asdict()}).encode())
        for file in self._files(kind)[_KEPT:]:
            file.unlink(missing_ok=True)

    def newest_first(self, kind: str = "*") -> Iterator[Outcome]:
        for file in self._files(kind):
            with suppress(FileNotFoundError):
                try:
                    document = json.loads(file.read_bytes())
                    require_supported_version(document["version"], file, _VERSION)
                    outcome = Outcome(*(document[field] for field in Outcome._fields))
                    yield outcome._replace(files=dict(outcome.files), checks=dict(outcome.checks))
                except (ValueError, TypeError, KeyError) as error:
                    raise unreadable_state(file, str(error)) from error

    def about(self, content: Mapping[str, str]) -> Iterator[tuple[Outcome, set[str]]]:
        """The passes that left any of this content, each with the paths for which it is the newest."""
        remaining = set(content.items())
        for outcome in self.newest_first():
            if matched := remaining & outcome.files.items():
                remaining -= matched
                yield outcome, {path for path, _ in matched}

    def _files(self, kind: str = "*") -> list[Path]:
        return sorted(self._folder.glob(f"{'[0-9]' * 20}-*.{kind}.json"), reverse=True)
