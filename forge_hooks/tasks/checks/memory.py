"""Remembers a task's check results for each state of the files, and which files its checks wrote."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from forge_hooks.git.disk import stamp_of, walk
from forge_hooks.git.objects import on_disk
from forge_hooks.tasks.records.record import CheckResult, Pass
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.util.files import write_atomically

_VERSION = 1
_RESULTS_KEPT = 100
_FOLDERS_STAMPED = 50
"""Of each ignored folder, top ones first. That reaches a virtual environment's `site-packages`."""


class CheckMemory:
    """One file for each task. It is a cache: without it, the checks run again and their files count as the task's."""

    def __init__(self, tasks_folder: Path, current: Pass) -> None:
        self._file = memory_file(tasks_folder, current.first_number)
        self._current = current
        self._results: dict[str, tuple[str, CheckResult]] = {}
        self._written: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError, KeyError):
            document = json.loads(self._file.read_bytes())
            if (document["version"], document["baseline"]) == (_VERSION, current.baseline):
                self._results = {key: (when, CheckResult(*rest)) for key, when, *rest in document["results"]}
                self._written = dict(document["written"])

    def fingerprint(self, state: TreeState) -> str:
        return self._digest(sorted(state.files.items()))

    def circumstances(self, root: Path, state: TreeState) -> str:
        """What else can end a failure: a new pass, or an install into an ignored folder such as `.venv`."""
        stamps = []
        for top in (on_disk(root, path) for path in sorted(state.ignored)):
            stamps += [stamp_of(top), *(stamp_of(folder.location) for folder in islice(walk(top), _FOLDERS_STAMPED))]
        return self._digest([self._current.number, stamps])

    def result(self, name: str, fingerprint: str, circumstances: Callable[[], str]) -> CheckResult | None:
        earlier, result = self._results.get(f"{fingerprint} {name}", ("", None))
        return result if result and (result.status == "passed" or earlier == circumstances()) else None

    def add_result(self, result: CheckResult, fingerprint: str, circumstances: Callable[[], str]) -> None:
        self._results[f"{fingerprint} {result.name}"] = "" if result.status == "passed" else circumstances(), result

    def written_by_checks(self, state: TreeState) -> set[str]:
        """The paths that are still as a check left them."""
        return {path for path, digest in self._written.items() if digest == self._digest(state.files.get(path))}

    def add_written(self, paths: set[str], state: TreeState) -> None:
        self._written |= {path: self._digest(state.files.get(path)) for path in paths}

    def save(self) -> None:
        results = [(key, when, *result) for key, (when, result) in self._results.items()][-_RESULTS_KEPT:]
        document = {"version": _VERSION, "baseline": self._current.baseline, "results": results}
        write_atomically(self._file, json.dumps(document | {"written": self._written}).encode())

    def _digest(self, value: object) -> str:
        # Salted, because a file may have a secret.
        return hashlib.sha256(json.dumps([self._current.baseline, value]).encode()).hexdigest()


def memory_file(tasks_folder: Path, first_number: int) -> Path:
    return tasks_folder / "checks" / f"{first_number}.json"
