"""What one turn knows about a work tree's uncommitted files. It is read around every command, so it opens nothing."""

import json
import time
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.agents.effects.baseline import BaselineFile
from forge_hooks.git.disk import stamp_of
from forge_hooks.git.locate import WorkTreeLocation

RECORD_VERSION = 1

_SECONDS_BETWEEN_SAVES = 300
"""Some agents give no sign of a new turn after an interruption, in which the user may have worked."""


class TurnRecord(NamedTuple):
    turn: str
    saved_at: float
    """When the work was last saved. 0 if that failed."""
    state: int | None
    """The number of the state that was saved at the start of the turn."""
    older: list[str]
    """The paths that had uncommitted work then."""
    stamps: dict[str, str]
    """Of the files that have work or had it, and of git's logs, at the last comparison. By absolute path."""
    has_roles: bool
    discarded: list[str]
    """The paths whose loss the agent has been told about."""
    in_scope: list[str]
    """The changed paths that have been found to be in scope."""
    strays: dict[str, str]
    """The stamp of each path outside the scope that a command of this turn changed."""
    failure: str = ""
    """Why the work could not be saved, until the agent has been told."""

    @property
    def is_fresh(self) -> bool:
        return 0 <= time.time() - self.saved_at < _SECONDS_BETWEEN_SAVES

    @property
    def touched(self) -> list[str]:
        return [file for file, stamp in self.stamps.items() if stamp_of(file, follow_links=False) != stamp]


class RecordFile:
    """A record lasts for one turn. So one that is damaged, or has another version, is replaced."""

    def __init__(self, location: WorkTreeLocation, session: str) -> None:
        self.location = location
        self._path = BaselineFile(location, session).work_record

    def load(self) -> TurnRecord | None:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            document = json.loads(self._path.read_bytes())
            if document.pop("version") == RECORD_VERSION:
                return TurnRecord(**document)
        return None

    def save(self, record: TurnRecord) -> None:
        from forge_hooks.util.files import write_atomically

        write_atomically(self._path, json.dumps({"version": RECORD_VERSION, **record._asdict()}).encode(), 0o600)
