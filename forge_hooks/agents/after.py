"""Checks what a command did. It runs after every one, so it opens the repository only if a file has changed."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.effects import turn
from forge_hooks.agents.effects.baseline import BaselineFile
from forge_hooks.agents.refusals import refusal
from forge_hooks.agents.work.record import RecordFile, TurnRecord
from forge_hooks.agents.work_trees import may_have_task, watched_work_trees, work_trees_of
from forge_hooks.git.disk import stamp_of

if TYPE_CHECKING:
    from forge_hooks.findings import Finding
    from forge_hooks.git.status import Status


def after_call(event: Adapter) -> Iterator["Finding"]:
    for location in watched_work_trees(event.all_folders):
        file = RecordFile(location, event.session)
        if (record := file.load()) and event.is_in_turn(record.turn):
            check = _WorkCheck(event, file, record)
            yield from check.run()
            if check.record != record:
                file.save(check.record)
        if (baseline := BaselineFile(location, event.session)).watched_lockfiles.exists():
            from forge_hooks.agents.installs.after import check_lockfiles

            yield from check_lockfiles(baseline)
    yield from turn.after_command(event)


class _WorkCheck:
    """Compares one work tree's uncommitted files with the start of the turn."""

    def __init__(self, event: Adapter, file: RecordFile, record: TurnRecord) -> None:
        self._event, self._location, self.record = event, file.location, record
        self._started_ns = BaselineFile(file.location, event.session).running_since_ns()

    def run(self) -> Iterator["Finding"]:
        record = self.record
        if record.failure:
            from forge_hooks.codes.general import CANNOT_CHECK

            self.record = record._replace(failure="")
            message = f"uncommitted work could not be saved, so `forge-hooks undo` cannot help: {record.failure}"
            yield refusal(message, "tell the user, and discard nothing until it is repaired", CANNOT_CHECK)
        touched = {file: stamp_of(file, follow_links=False) for file in record.touched}
        is_limited = record.has_roles or self._may_be_under_task()
        if not (touched or is_limited) or not record.saved_at:
            return
        from forge_hooks.git.status import read_status

        status = read_status(self._location)
        if is_limited:
            yield from self._changes_outside_scope(status)
        if touched:
            from forge_hooks.agents.work.discarded import discarded_work

            findings, lost = discarded_work(self._event, self._location, status, record, self._may_be_by_command)
            self.record = self.record._replace(stamps=record.stamps | touched, discarded=lost)
            yield from findings

    def _may_be_under_task(self) -> bool:
        """An agent's task follows it into the repository's other work trees."""
        here, started_in = self._location, work_trees_of(self._event.project_folders)
        return any(may_have_task(one) for one in {here, *started_in} if one.common_dir == here.common_dir)

    def _changes_outside_scope(self, status: "Status") -> Iterator["Finding"]:
        """Only of files that were there before. A new one may be scratch, and is checked at the stop."""
        from forge_hooks.git.objects import on_disk
        from forge_hooks.git.status import is_mid_merge

        record, changed = self.record, {}
        for path in {*status.changed, *set(status.untracked).intersection(record.older)}.difference(record.in_scope):
            file = str(on_disk(self._location.work_dir, path))
            stamp = stamp_of(file, follow_links=False)
            if stamp not in (record.stamps.get(file), record.strays.get(path)) and self._changed_while_running(path):
                changed[path] = stamp
        if changed and not is_mid_merge(self._location):
            from forge_hooks.agents.work.strays import stray_changes

            findings, outside = stray_changes(self._event, self._location, status, record, changed)
            strays = record.strays | {path: changed[path] for path in outside}
            self.record = record._replace(strays=strays, in_scope=[*record.in_scope, *changed.keys() - outside])
            yield from findings

    def _changed_while_running(self, path: str) -> bool:
        """What changed between two commands is the user's edit, or an edit tool's. A missing file has no time."""
        try:
            status = os.lstat(self._location.work_dir / path)
        except OSError:
            return True
        return max(status.st_ctime_ns, status.st_mtime_ns) >= self._started_ns

    def _may_be_by_command(self, path: str) -> bool:
        """If the file is untouched, its work was lost from a commit, the stash or the index."""
        file = str(self._location.work_dir / path)
        return self.record.stamps.get(file) == stamp_of(file, follow_links=False) or self._changed_while_running(path)
