"""When a baseline is taken, compared and dropped.

A turn lasts from the user's prompt to the agent's stop. Its baseline is taken before its first command and dropped at
its stop, so what the user changes between two turns is never compared.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.effects.baseline import Baseline, BaselineFile
from forge_hooks.agents.work_trees import watched_work_trees
from forge_hooks.errors import ForgeError
from forge_hooks.git.disk import stamp_of, walk
from forge_hooks.git.locate import WorkTreeLocation

if TYPE_CHECKING:
    from forge_hooks.findings import Finding
    from forge_hooks.git.status import PendingStatus


def before_command(event: Adapter, statuses: Mapping[WorkTreeLocation, "PendingStatus"]) -> list[Baseline]:
    """Makes sure that each of the agent's work trees has a baseline for this turn, and returns them."""
    baselines = []
    for file in _baseline_files(event):
        # A failure must not block every command, including the one that would repair it. `after_command` reports it.
        with suppress(OSError, ForgeError):
            was_idle, baseline = file.clear_idle(), file.load()
            if baseline and not event.is_in_turn(baseline.turn):
                baseline = None
                file.forget_running()
            # What changed while no command was running is the user's work, often because the agent asked for it.
            if baseline is None or (was_idle and baseline.stamps.any_file_changed):
                baseline = _start(file, event, statuses.get(file.location))
            baselines.append(baseline)
    return baselines


def command_starts(event: Adapter) -> None:
    """For a command that has not been refused, and whose end the agent will report."""
    for file in _baseline_files(event):
        with suppress(OSError):
            file.mark_running()


def after_command(event: Adapter) -> Iterator["Finding"]:
    """The differences from the baseline that the agent has not been told about yet."""
    for file in _baseline_files(event):
        baseline = file.load() or _start(file, event)
        if baseline.stamps.any_file_changed or _may_have_new_forbidden_file(file, baseline):
            findings, updated = _compare(file, baseline, event)
            yield from (finding for finding in findings if _key(finding) not in baseline.reported)
            baseline = updated
        if event.is_known_command:
            file.mark_ended()
        if not baseline.reported and not file.running_since_ns():
            file.mark_idle()


def at_stop(event: Adapter) -> Iterator[tuple[WorkTreeLocation, list["Finding"]]]:
    """Every difference from each work tree's baseline, from a full comparison."""
    for file in _baseline_files(event):
        if (baseline := file.load()) and event.is_in_turn(baseline.turn):
            file.clear_idle()
            yield file.location, _compare(file, baseline, event)[0]


def track_earlier_stop(event: Adapter) -> None:
    """Adds `stop_hook_active` to an event that lacks it. Otherwise the agent could be sent back for ever."""
    markers = [file.sent_back_marker for file in _baseline_files(event)]
    event.fields["stop_hook_active"] = any(marker.exists() for marker in markers)
    for marker in markers:
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def end_turn(event: Adapter) -> None:
    for file in _baseline_files(event):
        with suppress(OSError):
            file.delete()


def _baseline_files(event: Adapter) -> list[BaselineFile]:
    locations = watched_work_trees(event.all_folders)
    return [BaselineFile(location, event.session) for location in locations]


def _may_have_new_forbidden_file(file: BaselineFile, baseline: Baseline) -> bool:
    """Whether a stamped folder has a new forbidden file, or a new subfolder that might contain one."""
    root, stamps = file.location.work_dir, baseline.stamps
    changed = [prefix for prefix, stamp in stamps.folder_stamps.items() if stamp_of(f"{root}/{prefix}") != stamp]
    if not changed:
        return False
    from forge_hooks.util.globs import Globs

    forbidden, known_subfolders = Globs(baseline.watched.forbidden, ignore_case=True), set(stamps.subfolders)
    for folder in (folder for prefix in changed for folder in islice(walk(root / prefix, prefix), 1)):
        unwatched = (path for path, entry in folder.files.items() if entry.path not in stamps.file_stamps)
        if folder.subfolders.keys() - known_subfolders or any(map(forbidden.matches, unwatched)):
            return True
    return False


def _start(file: BaselineFile, event: Adapter, status: "PendingStatus | None" = None) -> Baseline:
    from forge_hooks.agents.effects.watched import WatchedReader
    from forge_hooks.git.repository import Repository
    from forge_hooks.git.status import PendingStatus

    watched, stamps = WatchedReader(Repository.at(file.location)).read(status or PendingStatus(file.location))
    baseline = Baseline(event.turn, watched, stamps, reported=[], restorable=[])
    file.save(baseline)
    file.delete_old_sessions()
    return baseline


def _compare(file: BaselineFile, baseline: Baseline, event: Adapter) -> tuple[list["Finding"], Baseline]:
    """Returns the differences, and the baseline as it has been saved with them."""
    from forge_hooks.agents.effects.compare import compare
    from forge_hooks.agents.effects.watched import WatchedReader
    from forge_hooks.git.repository import Repository

    repo = Repository.at(file.location)
    now, stamps = WatchedReader(repo, baseline.watched).read()
    findings, restorable = compare(repo, baseline.watched, now, in_sandbox=event.GIT_DIR_IS_READ_ONLY)
    updated = baseline._replace(stamps=stamps, reported=[*map(_key, findings)], restorable=restorable)
    if updated != baseline:
        file.save(updated)
    return findings, updated


def _key(finding: "Finding") -> str:
    return f"{finding.code} {finding.path} {finding.message}"
