"""Checks a tool call before the agent makes it.

This runs before every edit and command. So it opens a repository, and imports what that needs, only for a write that
lands in one.
"""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from forge_hooks.agents.actions import Action, GitCall, Refusal, RemovalIfUnset, UnnamedRemoval, Write
from forge_hooks.agents.adapters.protocol import Adapter, Call
from forge_hooks.agents.effects import turn
from forge_hooks.agents.effects.baseline import Baseline
from forge_hooks.agents.guarded import GuardedFiles, GuardedPath, files_written_by
from forge_hooks.agents.refusals import refusal
from forge_hooks.agents.work.start import saving_work, summary
from forge_hooks.agents.work_trees import work_trees_around, work_trees_of
from forge_hooks.codes.agents import AGENT_EDIT_REFUSED
from forge_hooks.codes.scope import PATH_FORBIDDEN
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.git.disk import walk
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.policy.guards import CLIENT_HOOKS

if TYPE_CHECKING:
    from forge_hooks.agents.place.check import PlaceChecker
    from forge_hooks.agents.place.home import Home
    from forge_hooks.agents.scope import WorkTreeScope
    from forge_hooks.findings import Finding

# Files past this number are checked when the agent stops. Guarded files are always checked.
_MAX_COPIED_FILES = 1000


def before_call(event: Adapter) -> Iterator["Finding"]:
    call = event.call()
    if not (call.script or call.writes):
        return
    with saving_work(event, call) as statuses:
        baselines = turn.before_command(event, statuses) if call.script else []
    checker = _ActionChecker(event, call, baselines)
    findings = list(checker.check())
    yield from findings
    if not any(finding.severity == "error" for finding in findings):
        checker.save_discarded_work()
        if call.script and event.is_known_command:
            turn.command_starts(event)


class _ActionChecker:
    """Checks the actions of one tool call, and keeps the work trees that it has opened for them."""

    def __init__(self, event: Adapter, call: Call, baselines: Sequence[Baseline]) -> None:
        self._event = event
        self._call = call
        self._actions: list[Action] = [*call.writes]
        if call.script:
            from forge_hooks.agents.shell.interpreter import script_actions

            self._actions += script_actions(call.script, call.folder)
        self._git_calls = [action for action in self._actions if isinstance(action, GitCall)]
        self._baselines = baselines
        self._scopes: dict[WorkTreeLocation, WorkTreeScope] = {}

    @cached_property
    def _guarded(self) -> GuardedFiles:
        return GuardedFiles(self._event.all_folders)

    @cached_property
    def _home(self) -> "Home":
        from forge_hooks.agents.place.home import Home

        return Home(self._event, self._scope)

    @cached_property
    def _place(self) -> "PlaceChecker":
        from forge_hooks.agents.place.check import PlaceChecker

        return PlaceChecker(self._home, self._git_calls, self._event.session)

    def check(self) -> Iterator["Finding"]:
        checked: set[Action] = set()
        for action in self._actions:
            # The same git command does something else the second time, as `git stash pop` does.
            if isinstance(action, GitCall):
                yield from self._place.check_git(action)
            elif action not in checked:
                checked.add(action)
                yield from self._check_action(action)
        if any(isinstance(action, InstallCommand) for action in self._actions):
            from forge_hooks.agents.installs.before import check_installs

            yield from check_installs(self._event, self._actions)

    def save_discarded_work(self) -> None:
        if "_place" in vars(self) and self._place.uncommitted:
            self._place.uncommitted.save(summary(self._call))

    def _check_action(self, action: Action) -> Iterator["Finding"]:
        if isinstance(action, Refusal):
            yield from self._check_command(action)
        elif isinstance(action, UnnamedRemoval):
            self._place.check_unnamed_removal(action.folder)
        elif isinstance(action, RemovalIfUnset):
            yield from self._place.check_removal_if_unset(action)
        elif isinstance(action, Write) and action.is_uncertain:
            yield from self._check_write(action)
            if not Path(os.path.normpath(action.file)).is_relative_to(self._event.folders[0]):
                self._place.check_possible_write(action)
        elif isinstance(action, Write):
            findings = [*self._place.check_removal(action)] or self._check_write(action)
            yield from findings or self._place.check_write(action, is_command=bool(self._call.script))

    def _check_command(self, refused: Refusal) -> Iterator["Finding"]:
        names = {call.words[0] for call in self._git_calls}
        makes_repository = "init" in names and not names & {"clone", "worktree"}
        if refused.hooks_of and self._home.has_no_hooks_to_skip(
            refused.hooks_of, script_makes_repository=makes_repository
        ):
            return
        folder = refused.only_if_task_in
        if folder is None or any(self._scope(location).task for location in work_trees_around(folder)):
            yield refusal(refused.message, refused.fix)

    def _check_write(self, write: Write) -> list["Finding"]:
        for one in (write, *self._copied_files(write)):
            if findings := self._guard_findings(one) or self._scope_findings(one):
                # A command that may run in several folders passes if one is in scope. The stop checks the result.
                others = (self._scope_findings(write._replace(file=file)) for file in write.alternatives)
                if findings[0].code in (AGENT_EDIT_REFUSED, PATH_FORBIDDEN) or all(others):
                    return findings
        return []

    def _copied_files(self, write: Write) -> Iterator[Write]:
        """One write for each file that copying a folder would create or replace."""
        if (source := write.copied_from) is None:
            return
        destination = files_written_by(write)[-1]
        paths = [path for path in self._guarded.below(destination) if os.path.lexists(source / path)]
        if work_trees_around(destination):
            files = (path for folder in walk(source) for path in folder.files)
            paths += map(Path, islice(files, _MAX_COPIED_FILES))
        yield from (Write(destination / path, write.scope_applies) for path in paths)

    def _guard_findings(self, write: Write) -> list["Finding"]:
        for file in files_written_by(write):
            locations = work_trees_around(file.parent)
            for location in locations:
                self._guarded.add_if_it_uses_forge_hooks(location)
            # Reading `core.hooksPath` opens the repository, so it is done only where it can matter.
            if file.name.lower() in CLIENT_HOOKS or (locations and write.removes):
                for location in self._guarded.work_trees:
                    if folder := self._scope(location).configured_hooks_folder:
                        self._guarded.add_hooks_folder(folder)
            guarded = self._guarded.changed_by(file, removes=write.removes)
            undoes_its_own_change = write.restores and any(str(file) in one.restorable for one in self._baselines)
            if guarded and not undoes_its_own_change:
                return [_guard_finding(guarded, write)]
        return []

    def _scope_findings(self, write: Write) -> list["Finding"]:
        if write.scope_applies == "never":
            return []
        # A write through a symlink changes only the target. If that is outside every work tree, the link is checked.
        for file in reversed(files_written_by(write)):
            if scopes := [*map(self._scope, work_trees_around(file if write.keeps_tracked_files else file.parent))]:
                applicable = [scopes[0], *(outer for outer in scopes[1:] if outer.classifier.limits)]
                findings = [finding for scope in applicable for finding in scope.check(file, write)]
                if write.removes:
                    findings += scopes[0].check_removal(file, self._baselines)
                return findings
        return []

    def _scope(self, location: WorkTreeLocation) -> "WorkTreeScope":
        if location not in self._scopes:
            from forge_hooks.agents.scope import WorkTreeScope

            self._scopes[location] = WorkTreeScope(location, work_trees_of(self._event.project_folders))
        return self._scopes[location]


def _guard_finding(guarded: GuardedPath, write: Write) -> "Finding":
    message = f"an agent may not change {guarded.path.name}: {guarded.reason}"
    fix = "leave it as it is; if it has to change, tell the user what the change should be"
    if write.is_uncertain:
        message += ", and this program is not known to only read it"
        fix = f"to read it, use cat or pass it on standard input with `<`; otherwise {fix}"
    return refusal(message, fix, AGENT_EDIT_REFUSED, str(guarded.path))
