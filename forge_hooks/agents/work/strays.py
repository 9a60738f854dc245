"""Tells an agent that its command, such as a formatter, has changed files outside its scope."""

from collections.abc import Collection, Sequence

from forge_hooks.agents.actions import Write
from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.sandbox import checkout_from_index
from forge_hooks.agents.scope import WorkTreeScope
from forge_hooks.agents.work.discarded import undo_fix
from forge_hooks.agents.work.record import TurnRecord
from forge_hooks.agents.work_trees import work_trees_of
from forge_hooks.codes.scope import PATH_OUT_OF_SCOPE, PATH_RESERVED
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.status import Status
from forge_hooks.tasks.status import status_report
from forge_hooks.tasks.undo.losses import Losses
from forge_hooks.tasks.undo.states import opened
from forge_hooks.util.text import pathspec, quote

_MAX_PATHS_IN_FIX = 100


def stray_changes(
    event: Adapter, location: WorkTreeLocation, status: Status, record: TurnRecord, changed: Collection[str]
) -> tuple[list[Finding], set[str]]:
    """Returns the findings, and those of the changed paths that are outside the scope."""
    scope = WorkTreeScope(location, work_trees_of(event.project_folders))
    outside = {path for path in changed if scope.classifier.classify(path) in ("out_of_scope", "reserved")}
    if not outside:
        return [], outside
    paths = sorted(outside - _as_saved(scope, status, record, outside))
    # Only the task knows whether a file is back to what it was at the task's start.
    if paths and (report := status_report(scope.repo)):
        paths = [path for path in paths if any(finding.path == path for finding in report.errors)]
    older = [path for path in paths if path in record.older and path in status.present and record.state]
    newer = [path for path in paths if path not in record.older][:_MAX_PATHS_IN_FIX]
    fixes = dict.fromkeys(older, undo_fix(event, location, record.state or 0, older))
    fixes |= dict.fromkeys(newer, _restore_fix(event, scope, newer))
    findings = [
        finding._replace(remedy=fixes.get(path, Fix("put it back as it was before this command")))
        for path in paths
        for finding in scope.check(location.work_dir / path, Write(location.work_dir / path))
        if finding.code in (PATH_OUT_OF_SCOPE, PATH_RESERVED)
    ]
    return findings, outside


def _as_saved(scope: WorkTreeScope, status: Status, record: TurnRecord, paths: set[str]) -> set[str]:
    """The files that were written, but are as they were at the start of the turn."""
    with opened(scope.repo) as states:
        state = states.find(record.state)
        saved, losses = states.work(state).files if state else {}, Losses(states, status)
        return {path for path in paths & saved.keys() if losses.id_on_disk(path) == saved[path].id}


def _restore_fix(event: Adapter, scope: WorkTreeScope, paths: Sequence[str]) -> Fix:
    restore = f"git -C {quote(str(scope.repo.root))} restore --staged --worktree -- {' '.join(map(pathspec, paths))}"
    command = checkout_from_index(scope.repo, paths) if event.GIT_DIR_IS_READ_ONLY else restore
    return Fix("give the command only files in the scope, and put these back", command)
