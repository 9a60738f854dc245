"""Tells an agent that its command has discarded work from before the turn."""

from collections.abc import Callable

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.work.record import TurnRecord
from forge_hooks.agents.work.saving import summary_of
from forge_hooks.codes.agents import AGENT_WORK_DISCARDED
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.repository import Repository
from forge_hooks.git.status import Status
from forge_hooks.tasks.undo.losses import Losses
from forge_hooks.tasks.undo.states import opened
from forge_hooks.util.paths import folders_of
from forge_hooks.util.text import join_with_count, quote

_MAX_NAMED = 20


def discarded_work(
    event: Adapter, location: WorkTreeLocation, status: Status, record: TurnRecord, may_be_cause: Callable[[str], bool]
) -> tuple[list[Finding], list[str]]:
    """Returns the findings, and every path whose work is lost now."""
    with opened(Repository.at(location)) as states:
        state = states.find(record.state)
        if state is None:
            return [], record.discarded
        work, losses = states.work(state), Losses(states, status)
        lost = [path for path in record.older if losses.discarded(work, path)]
        new = [path for path in lost if path not in record.discarded and may_be_cause(path)]
        if new and state == states.newest_first()[0] and "tool_input" in event.fields and (call := event.call()).script:
            removed = {name for path in lost for name in (path, *folders_of(path))}
            states.set_command(state.number, summary_of(call.script, call.folder, removed))
    findings = []
    if saved := [path for path in new if path not in work.not_saved]:
        findings.append(_finding(saved, undo_fix(event, location, state.number, saved)))
    if unsaved := [path for path in new if path in work.not_saved]:
        findings.append(_finding(unsaved, Fix(f"tell the user; it was not saved ({work.not_saved[unsaved[0]]})")))
    return findings, lost


def undo_fix(event: Adapter, location: WorkTreeLocation, number: int, paths: list[str]) -> Fix:
    named = ["--", *map(quote, paths)] if len(paths) <= _MAX_NAMED else []
    command = " ".join([f"forge-hooks undo {number}", *named])
    if event.folders[0].resolve() != location.work_dir:
        command = f"(cd {quote(str(location.work_dir))} && {command})"
    how = "ask to run this outside the sandbox" if event.GIT_DIR_IS_READ_ONLY else "put it back"
    return Fix(f"unless the user asked for that, {how}", command)


def _finding(paths: list[str], fix: Fix) -> Finding:
    message = f"uncommitted work from before this turn is gone or overwritten: {join_with_count(paths, _MAX_NAMED)}"
    return Finding(code=AGENT_WORK_DISCARDED, message=message, remedy=fix)
