"""Which work trees are an agent's own."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forge_hooks.agents.actions import UNKNOWN
from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.agents.effects.baseline import BaselineFile, session_file
from forge_hooks.agents.work_trees import (
    innermost_work_trees,
    may_have_task,
    uses_forge_hooks,
    work_trees_around,
    work_trees_of,
)
from forge_hooks.git.locate import STATE_FOLDER, WorkTreeLocation
from forge_hooks.policy.guards import POLICY_FILE

if TYPE_CHECKING:
    from forge_hooks.agents.scope import WorkTreeScope


class Home:
    """An agent owns the work tree that it was started in, those that it added, and one inside them that it entered.

    Under a task it owns only the task's, since no report of the task would show what it did in another. The exception
    is one that its CLI has made for a subagent, whose work is to be merged into the task's.
    """

    def __init__(self, event: Adapter, scope_of: Callable[[WorkTreeLocation], "WorkTreeScope"]) -> None:
        self._event = event
        self.scope_of = scope_of
        self.current = innermost_work_trees(event.folders)
        self.started = innermost_work_trees(event.project_folders) or self.current

    @cached_property
    def task_tree(self) -> WorkTreeLocation | None:
        """The work tree of the agent's open task."""
        candidates = dict.fromkeys([*self.started, *self.current, *self._around_start])
        return next((one for one in candidates if may_have_task(one) and self.scope_of(one).task), None)

    def owns(self, locations: Sequence[WorkTreeLocation]) -> bool:
        """`locations` are the work trees around one path, the innermost first."""
        if not locations or (locations[0] in self.started and self.started == self.current):
            return True
        own = [*self.started, *(one for one in self.current if self._is_inside_start(one))]
        if task_tree := self.task_tree:
            own = [task_tree, *(one for one in self.started if one.common_dir != task_tree.common_dir)]
            if locations[-1] not in own and self._is_subagents(locations[-1], task_tree):
                return True
        elif str(locations[-1].work_dir) in self.added:
            return True
        # The start may be in a submodule, or below a home folder that is a repository.
        is_above_start = locations[0] in self._around_start
        return is_above_start or any(one in own for one in locations) or self._is_throwaway(locations[-1])

    def has_no_hooks_to_skip(self, folder: Path, *, script_makes_repository: bool) -> bool:
        """Whether the folder is in an unrelated repository in the temporary folder, or is about to be."""
        if UNKNOWN in str(folder):
            return script_makes_repository and (folder.parts[1] == UNKNOWN or _is_temporary(folder))
        if locations := work_trees_of([folder]):
            return all(self._is_throwaway(one) and not uses_forge_hooks(one) for one in locations)
        return script_makes_repository and _is_temporary(folder)

    def note_added(self, path: Path) -> None:
        """Remembers, for the session, a work tree that the agent is about to add, or a file in another's."""
        if self.started and uses_forge_hooks(self.started[0]) and not os.path.lexists(path / ".git"):
            with suppress(OSError):
                self._added_file.parent.mkdir(parents=True, exist_ok=True)
                with self._added_file.open("ab") as stream:
                    stream.write(os.fsencode(os.path.realpath(path)) + b"\0")

    @property
    def _added_file(self) -> Path:
        return session_file(self.started[0], self._event.session, ".added")

    @property
    def added(self) -> list[str]:
        exists = self.started and self._added_file.is_file()
        return os.fsdecode(self._added_file.read_bytes()).split("\0") if exists else []

    @cached_property
    def _around_start(self) -> list[WorkTreeLocation]:
        return [outer for one in self.started for outer in work_trees_around(one.work_dir)[1:]]

    def _is_inside_start(self, location: WorkTreeLocation) -> bool:
        return any(location.work_dir.is_relative_to(one.work_dir) for one in self.started)

    def _is_subagents(self, location: WorkTreeLocation, task_tree: WorkTreeLocation) -> bool:
        """Whether it was added inside the task's work tree since the task began, and this session has worked in it."""
        from forge_hooks.tasks.records.store import PassStore

        if location.common_dir != task_tree.common_dir or not location.work_dir.is_relative_to(task_tree.work_dir):
            return False
        has_entered = location in self.current or BaselineFile(location, self._event.session).work_record.exists()
        if not has_entered or PassStore(location.git_dir / STATE_FOLDER).open_passes():
            return False
        # Each of these files is written once: by `git worktree add`, and at the start of a pass.
        passes = (task_tree.git_dir / STATE_FOLDER / "tasks" / "open").glob("*.json")
        with suppress(OSError, ValueError):
            return (location.git_dir / "commondir").stat().st_mtime_ns > max(one.stat().st_mtime_ns for one in passes)
        return False

    def _is_throwaway(self, location: WorkTreeLocation) -> bool:
        """A clone in which someone has installed the hooks is theirs, wherever it is."""
        is_related = any(location.common_dir == one.common_dir for one in (*self.started, *self._around_start))
        is_set_up = (location.work_dir / POLICY_FILE).exists() and (location.common_dir / "hooks/pre-commit").exists()
        return _is_temporary(location.work_dir) and not (is_related or is_set_up or self._is_inside_start(location))


def user_home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _is_temporary(path: Path) -> bool:
    """The nearest of the temporary folders and the home folder decides, since either may be inside the other."""
    names = ("/tmp", "/var/tmp", *filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))))
    temporary, home = {Path(os.path.realpath(name)) for name in names}, user_home()
    parents = Path(os.path.realpath(path)).parents
    return next((folder in temporary for folder in parents if folder in temporary or folder == home), False)
