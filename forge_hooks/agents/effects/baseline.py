"""The baseline of one agent session in one work tree, and the file that it is stored in.

It is read around every command, so this module imports no git code.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from forge_hooks.git.disk import stamp_of
from forge_hooks.git.locate import STATE_FOLDER, WorkTreeLocation

BASELINE_VERSION = 2

_SECONDS_KEPT = 7 * 24 * 3600

FileKind = Literal["policy", "settings", "hook", "task", "forbidden", "credentials"]


class WatchedFile(NamedTuple):
    """The state of a file that an agent's commands may not change."""

    kind: FileKind
    digest: str = ""
    """Empty if the file does not exist."""
    matches_head: bool = False
    """It is in the work tree, and is the same as in HEAD or missing from both."""
    is_executable: bool = False
    is_generated: bool = False
    """It is a hook that forge-hooks, a hook manager or Git LFS wrote."""


class WatchedState(NamedTuple):
    """Everything that an agent's commands must leave as it is."""

    files: dict[str, WatchedFile]
    """By absolute path."""
    hooks_folder: str
    configured_hooks: str
    """A digest of the `[hook]` sections of git's settings."""
    commits: list[str]
    """The commits that had been made in this work tree."""
    branches: dict[str, str]
    """The tip of each local branch. Empty without a task."""
    forbidden: list[str]
    salt: str
    """The key of the files' digests. A plain hash of a file that has a secret could be looked up."""


class Stamps(NamedTuple):
    """File times and sizes from the last comparison. While they are unchanged, another is not needed."""

    file_stamps: dict[str, str]
    """By absolute path."""
    folder_stamps: dict[str, str]
    """Folders in which a forbidden file may appear, as prefixes such as "" and `src/`."""
    subfolders: list[str]
    """The subfolders that those folders had, whether or not they are searched."""

    @property
    def any_file_changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.file_stamps.items())


class Baseline(NamedTuple):
    """The watched state from the start of a turn, and what the last comparison with it showed."""

    turn: str
    watched: WatchedState
    stamps: Stamps
    reported: list[str]
    """The differences that the agent has been told about and has not undone."""
    restorable: list[str]
    """The changed files that `git restore` would put back as they were."""


def session_file(location: WorkTreeLocation, session: str, suffix: str) -> Path:
    name = "session-" + re.sub(r"[^A-Za-z0-9-]", "_", session[:100])
    return location.git_dir / STATE_FOLDER / "agents" / f"{name}{suffix}"


class BaselineFile:
    """A baseline lasts for one turn. So one that is damaged, or has another version, is replaced and not repaired."""

    def __init__(self, location: WorkTreeLocation, session: str) -> None:
        self.location = location
        self._path = session_file(location, session, ".json")
        self._idle_marker = self._path.with_suffix(".idle")
        self.work_record = self._path.with_suffix(".work")
        """Exists once this turn has saved the uncommitted work."""
        self.sent_back_marker = self._path.with_suffix(".sent-back")
        """Exists once a stop of this turn has been refused, for an agent whose events do not say so."""
        self.watched_lockfiles = self._path.with_suffix(".lockfiles")
        """Exists once a command of this turn has installed packages."""

    def load(self) -> Baseline | None:
        try:
            document = json.loads(self._path.read_bytes())
            return _from_document(document) if document["version"] == BASELINE_VERSION else None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def save(self, baseline: Baseline) -> None:
        from forge_hooks.util.files import write_atomically

        write_atomically(self._path, json.dumps(_to_document(baseline)).encode(), 0o600)

    def delete(self) -> None:
        for file in (self._path, self.work_record, self._idle_marker, self.sent_back_marker, self.watched_lockfiles):
            file.unlink(missing_ok=True)
        self.forget_running()

    def delete_old_sessions(self) -> None:
        """An agent that is interrupted or killed sends no stop event, and leaves its baseline behind."""
        oldest_kept = self._path.stat().st_mtime - _SECONDS_KEPT
        for file in self._path.parent.iterdir():
            with suppress(FileNotFoundError):  # Another agent's turn may end at any time.
                if file.stat().st_mtime < oldest_kept:
                    file.unlink()

    def mark_running(self) -> None:
        """Commands can run side by side. They are only counted, since not every agent's events say which has ended."""
        self._path.with_suffix(f".running-{os.urandom(4).hex()}").touch()

    def mark_ended(self) -> None:
        for _, marker in reversed(self._running()):
            with suppress(FileNotFoundError):
                os.unlink(marker)
                return

    def forget_running(self) -> None:
        for _, marker in self._running():
            Path(marker).unlink(missing_ok=True)

    def running_since_ns(self) -> int:
        """When the first of the running commands started, by the file system's clock. 0 if none is running."""
        return next((started for started, _ in self._running()), 0)

    def _running(self) -> list[tuple[int, str]]:
        markers, prefix = [], f"{self._path.stem}.running-"
        with suppress(OSError), os.scandir(self._path.parent) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    markers += [(entry.stat().st_mtime_ns, entry.path)] if entry.name.startswith(prefix) else []
        return sorted(markers)

    def mark_idle(self) -> None:
        """Notes that the last command has ended, and left everything as it was."""
        self._idle_marker.touch()

    def clear_idle(self) -> bool:
        """Notes that a command is starting. Returns whether the session was idle."""
        was_idle = self._idle_marker.exists()
        if was_idle:
            self._idle_marker.unlink(missing_ok=True)
        return was_idle


def _to_document(baseline: Baseline) -> dict[str, Any]:
    """The names of the three classes' fields are the stored format."""
    document = {"version": BASELINE_VERSION, **baseline._asdict()}
    return {**document.pop("watched")._asdict(), **document.pop("stamps")._asdict(), **document}


def _from_document(document: dict[str, Any]) -> Baseline:
    document["files"] = {path: WatchedFile(*values) for path, values in document["files"].items()}
    document["watched"] = WatchedState(*(document[name] for name in WatchedState._fields))
    document["stamps"] = Stamps(*(document[name] for name in Stamps._fields))
    return Baseline(*(document[name] for name in Baseline._fields))
