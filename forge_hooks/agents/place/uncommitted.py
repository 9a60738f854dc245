"""Finds whose uncommitted work, stash entries and branches a command would discard."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, GitCall
from forge_hooks.agents.effects.baseline import BaselineFile
from forge_hooks.agents.place import shared_refs
from forge_hooks.agents.place.discards import Discard, FileKind, stash_verb
from forge_hooks.agents.place.home import Home
from forge_hooks.agents.refusals import refusal
from forge_hooks.agents.task_start import TaskStart, task_start
from forge_hooks.agents.work.record import RecordFile
from forge_hooks.agents.work.saving import save_before_discard
from forge_hooks.agents.work_trees import uses_forge_hooks, work_trees_around, work_trees_of
from forge_hooks.findings import Finding
from forge_hooks.git.linked_trees import work_trees
from forge_hooks.git.locate import WorkTreeLocation
from forge_hooks.git.objects import on_disk
from forge_hooks.git.reflogs import StashEntry, stash_entries
from forge_hooks.git.status import Status, hidden_from_status, is_mid_merge, read_status
from forge_hooks.tasks.undo.save import files_to_save
from forge_hooks.util.text import join_with_count

_MAX_NAMED = 5
_MAX_HIDDEN_FILES = 100
"""More than this were marked by a setting, and not by a person who keeps edits in them."""


class _WorkTree:
    """One work tree's uncommitted files, read once for a tool call."""

    def __init__(self, location: WorkTreeLocation) -> None:
        self.location = location
        self.status: Status = read_status(location)
        self.paths = files_to_save(location.work_dir, self.status)
        self.at_risk: set[str] = set()
        self.dropped: list[StashEntry] = []

    @cached_property
    def hidden(self) -> list[str]:
        paths = [path for path in hidden_from_status(self.location) if os.path.lexists(self.file(path))]
        return sorted(paths) if len(paths) <= _MAX_HIDDEN_FILES else []

    @cached_property
    def kinds(self) -> dict[str, FileKind]:
        nested = tuple(f"{folder}/" for folder in self.status.nested)
        kinds: dict[str, FileKind] = {path: "nested" if path.startswith(nested) else "ignored" for path in self.paths}
        kinds.update(dict.fromkeys(self.status.untracked, "untracked"))
        kinds.update(dict.fromkeys(self.status.changed, "tracked"))
        return kinds

    def file(self, path: str) -> Path:
        return on_disk(self.location.work_dir, path)

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.kinds)

    def lost_by(self, discard: Discard) -> list[str]:
        reached = set(discard.among(self.location.work_dir, self._sorted_paths))
        return sorted(path for path in reached if self.kinds[path] in discard.kinds)


class UncommittedWork:
    """Follows one tool call. What it does not refuse, it saves."""

    def __init__(self, home: Home, session: str) -> None:
        self._home, self._session = home, session
        self._trees: dict[WorkTreeLocation, _WorkTree] = {}
        self._stashes: dict[Path, list[StashEntry | None]] = {}

    def check(self, discard: Discard) -> Iterator[Finding]:
        for locations in self._work_trees_reached_by(discard):
            location, is_own = locations[0], self._home.owns(locations)
            # A nested repository's files are saved with those of the work tree around it.
            keeper = next(filter(uses_forge_hooks, reversed(locations)), None)
            if is_own and keeper is None:
                continue
            tree = self._tree(location)
            lost = tree.lost_by(discard)
            if discard.unless_revision and self._home.scope_of(location).repo.find_commit(discard.unless_revision):
                continue
            if not is_own:
                yield from self._check_others_work(tree, lost, discard)
            elif self._home.task_tree in locations and discard.how not in ("resets-some", "may-lose"):
                yield from self._check_scope([*map(tree.file, lost)], discard)
            if keeper:
                lost += discard.among(location.work_dir, tree.hidden)
                self._tree(keeper).at_risk.update(
                    tree.file(path).relative_to(keeper.work_dir).as_posix() for path in lost
                )

    def save(self, command: str) -> None:
        for tree in self._trees.values():
            if tree.at_risk or tree.dropped:
                paths = [*tree.paths, *tree.at_risk]
                repo = self._home.scope_of(tree.location).repo
                save_before_discard(repo, tree.status, paths, tree.at_risk, tree.dropped, command)

    def note_stash_push(self, location: WorkTreeLocation, discard: Discard, *, has_written: bool) -> None:
        """With nothing to stash git makes no entry, and the `pop` that follows takes someone else's."""
        if has_written or self._tree(location).lost_by(discard):
            self._stash(location).insert(0, None)

    def check_stash(self, location: WorkTreeLocation, call: GitCall) -> Iterator[Finding]:
        repo, is_own = self._home.scope_of(location).repo, self._home.owns(work_trees_around(location.work_dir))
        for entry in shared_refs.entries_dropped_by(call, self._stash(location)):
            if not (is_own and shared_refs.is_made_here(repo, entry)):
                own = [n for n, one in enumerate(stash_entries(repo)) if is_own and shared_refs.is_made_here(repo, one)]
                verb = stash_verb(call).replace("clear", "drop").replace("branch", "branch NAME")
                fix = (
                    f"name your own entry: git stash {verb} 'stash@{{{own[0]}}}'" if own else "leave it; none is yours"
                )
                yield refusal(f"all work trees share one stash, and this entry is another's: {entry.message}", fix)
                return
            if stash_verb(call) in ("drop", "clear") and uses_forge_hooks(location):
                self._tree(location).dropped.append(entry)

    def check_branches(self, location: WorkTreeLocation, call: GitCall, switched_to: str | None) -> Iterator[Finding]:
        task_tree = self._home.task_tree
        if task_tree is None or location.common_dir != task_tree.common_dir:
            return
        current = switched_to or self._home.scope_of(location).repo.current_branch()
        own_tree = location if self._home.owns([location]) else task_tree
        repo, is_remote = self._home.scope_of(own_tree).repo, call.words[0] == "push"
        for branch in shared_refs.branches_lost_by(call, current):
            if UNKNOWN in branch:
                if call.words[0] == "branch":
                    yield refusal("this may delete or force another branch than the task's", "name each branch")
                continue
            if self._puts_back(call, branch):
                continue
            start = self._task_start
            own = start.branch if start else repo.current_branch()
            if branch != own and not (
                start and shared_refs.is_new_and_own(repo, branch, start.branches, is_remote=is_remote)
            ):
                named = "every branch" if branch == "*" else f"the branch {branch}"
                fix = f"work on the task's own branch{f', {own}' if own else ''}; if it is needed, ask the user"
                yield refusal(f"under a task, an agent may not delete or force {named}", fix)

    def work_tree_named(self, folder: Path, name: str) -> Path | None:
        """Git also finds a work tree by the end of its path."""
        trees = (tree for one in work_trees_of([folder])[:1] for tree in work_trees(self._home.scope_of(one).repo))
        return next((tree.work_dir for tree in trees if tree.work_dir.as_posix().endswith(f"/{name}")), None)

    def _work_trees_reached_by(self, discard: Discard) -> Iterator[list[WorkTreeLocation]]:
        """For each, also those around it."""
        folders = [target.parent if target.is_symlink() else target for target in discard.targets]
        if discard.how in ("removes", "may-lose") and folders[0].is_dir():
            linked = (tree for one in self._home.started for tree in work_trees(self._home.scope_of(one).repo))
            roots = (tree.work_dir for tree in linked)
            folders += [root for root in roots if root.is_relative_to(folders[0]) and root.is_dir()]
        if discard.how == "removes" and folders[0].is_dir():
            folders += [marker.parent for marker in folders[0].glob("*/.git") if not marker.parent.is_symlink()]
        return map(list, dict.fromkeys(filter(None, (tuple(work_trees_around(folder)) for folder in folders))))

    def _check_others_work(self, tree: _WorkTree, lost: list[str], discard: Discard) -> Iterator[Finding]:
        """Writing to a file there may be what the user asked for. It is saved first, like the agent's own."""
        root, added = tree.location.work_dir, self._home.added
        lost = [path for path in lost if str(tree.file(path)) not in added]
        if discard.removes(root):
            lost = [path for path in lost if tree.kinds[path] != "ignored"]
        if lost and discard.how not in ("overwrites", "may-lose"):
            message = f"this would discard uncommitted work in another work tree, {root}: {_named(lost)}"
            yield refusal(message, "leave that work tree as it is; if its changes have to go, ask the user")

    def _check_scope(self, files: list[Path], discard: Discard) -> Iterator[Finding]:
        """The task's own stray changes may go: those that the command names, or that this turn was seen to make."""
        location = self._home.task_tree
        assert location
        classifier, tree = self._home.scope_of(location).classifier, self._tree(location)
        paths = (file.relative_to(location.work_dir).as_posix() for file in files)
        outside = [path for path in paths if classifier.classify(path) in ("out_of_scope", "reserved")]
        outside = [path for path in outside if tree.kinds.get(path) != "ignored"]
        if not outside:
            return
        start, record = self._task_start, RecordFile(location, self._session).load()

        def is_someone_elses(path: str) -> bool:
            if start and path in start.uncommitted:
                return True
            if tree.file(path) in discard.targets or is_mid_merge(location) or record is None:
                return False
            return path in record.older or (path in tree.status.changed and path not in record.strays)

        if others := [*filter(is_someone_elses, outside)]:
            fix = "name only files of your own; to undo what you changed outside the scope: forge-hooks task restore"
            yield refusal(f"this would discard uncommitted work outside the task's scope: {_named(others)}", fix)

    @cached_property
    def _task_start(self) -> TaskStart | None:
        assert self._home.task_tree
        return task_start(self._home.scope_of(self._home.task_tree).repo)

    def _puts_back(self, call: GitCall, branch: str) -> bool:
        """Whether it returns the branch to where it was at the start of the task or turn, as a finding's fix does."""
        assert self._home.task_tree
        start, baseline = self._task_start, BaselineFile(self._home.task_tree, self._session).load()
        earlier = (start.branches if start else {}, baseline.watched.branches if baseline else {})
        return any(call.words == ("branch", "--force", branch, tips[branch][:12]) for tips in earlier if branch in tips)

    def _tree(self, location: WorkTreeLocation) -> _WorkTree:
        if location not in self._trees:
            self._trees[location] = _WorkTree(location)
        return self._trees[location]

    def _stash(self, location: WorkTreeLocation) -> list[StashEntry | None]:
        if location.common_dir not in self._stashes:
            self._stashes[location.common_dir] = [*stash_entries(self._home.scope_of(location).repo)]
        return self._stashes[location.common_dir]


def _named(paths: list[str]) -> str:
    return join_with_count(paths, _MAX_NAMED)
