"""Checks a lockfile right after a command has changed it, since only then are the indirect packages known.

The lockfiles of a turn's installs are watched until the turn ends: commands may overlap, or go on in the background.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.effects.baseline import BaselineFile
from forge_hooks.agents.work_trees import watched_work_trees
from forge_hooks.git.disk import stamp_of

if TYPE_CHECKING:
    from forge_hooks.findings import Finding


def watch(event: Adapter, lockfiles: Sequence[Path]) -> None:
    for location in watched_work_trees(file.parent for file in lockfiles[:1]):
        record = BaselineFile(location, event.session).watched_lockfiles
        own = (file for file in lockfiles if file.is_relative_to(location.work_dir))
        _save(record, {file.relative_to(location.work_dir).as_posix(): stamp_of(file) for file in own} | _load(record))


def check_lockfiles(baseline: BaselineFile) -> Iterator["Finding"]:
    """The gate's findings on each watched lockfile that has changed since the agent last heard of it."""
    stamps = _load(baseline.watched_lockfiles)
    now = {path: stamp_of(baseline.location.work_dir / path) for path in stamps}
    if now == stamps:
        return
    from forge_hooks.engine.options import Options
    from forge_hooks.engine.pipeline import check_change
    from forge_hooks.events import local
    from forge_hooks.git.repository import Repository

    _save(baseline.watched_lockfiles, now)
    changed = {path for path in now if now[path] != stamps[path] and (baseline.location.work_dir / path).exists()}
    report = check_change(local.worktree(Repository.at(baseline.location)), Options(only=("lockfiles",)))
    yield from (with_way_back(finding) for finding in report.errors if finding.path in changed)


def with_way_back(finding: "Finding") -> "Finding":
    """Until the file is corrected, another install would be refused for it too."""
    if not finding.package:
        return finding
    first = f"take it out of {finding.path}: remove the dependency that brings it, or restore the file with git"
    advice = finding.remedy.advice
    return finding._replace(remedy=finding.remedy._replace(advice=f"{first}; then {advice}" if advice else first))


def _load(record: Path) -> dict[str, str]:
    try:
        return dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _save(record: Path, stamps: dict[str, str]) -> None:
    from forge_hooks.util.files import write_atomically

    with suppress(OSError):  # The stop checks the lockfiles in any case.
        write_atomically(record, json.dumps(stamps).encode(), 0o600)
