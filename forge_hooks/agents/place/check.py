"""Refuses what would take an agent out of its place, and says which work has to be saved before the rest."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forge_hooks.agents.actions import UNKNOWN, GitCall, RemovalIfUnset, Write, file_in
from forge_hooks.agents.guarded import files_written_by
from forge_hooks.agents.place.discards import (
    Discard,
    arguments_of,
    branches_reset_by,
    discard_by_git,
    discard_by_write,
    stash_verb,
)
from forge_hooks.agents.place.home import Home, user_home
from forge_hooks.agents.refusals import refusal
from forge_hooks.agents.work_trees import watched_work_trees, work_trees_around, work_trees_of
from forge_hooks.codes.agents import AGENT_EDIT_REFUSED

if TYPE_CHECKING:
    from forge_hooks.agents.place.uncommitted import UncommittedWork
    from forge_hooks.findings import Finding

_USER_SETTINGS = (
    *(".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases"),
    *(".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc"),
    *(".config/fish", ".config/nushell", ".config/powershell", ".ssh", ".config/git", ".git-credentials"),
)
_WRITE_TO_WORK_TREE = (
    *("add", "am", "apply", "checkout", "checkout-index", "cherry-pick", "clean", "commit", "merge", "mv", "pull"),
    *("read-tree", "rebase", "reset", "restore", "revert", "rm", "stash", "switch", "update-index"),
)
_IF_CONFINED = "if you may not work there, stop and say what the change should be"
_ASK = "if the work needs it, tell the user what the change should be"


class PlaceChecker:
    """Checks the actions of one tool call, in their order."""

    def __init__(self, home: Home, git_calls: Sequence[GitCall], session: str) -> None:
        self._home, self._git_calls, self._session = home, git_calls, session
        self._switched_to: str | None = None
        self._has_written = False
        self.uncommitted: UncommittedWork | None = None
        """Set once an action may discard something."""

    @cached_property
    def _work(self) -> "UncommittedWork":
        from forge_hooks.agents.place.uncommitted import UncommittedWork

        self.uncommitted = UncommittedWork(self._home, self._session)
        return self.uncommitted

    def check_removal(self, write: Write) -> Iterator["Finding"]:
        """Removing the home folder, the repository or a folder above one of them."""
        if not write.removes or write.scope_applies == "never" or write.keeps_tracked_files:
            return
        removed = files_written_by(write)[0]
        kept = {user_home(): "the home folder"}
        for location in self._home.started:
            kept |= dict.fromkeys((location.work_dir, location.common_dir.parent), "the repository")
        for folder, name in kept.items():
            if folder.is_relative_to(removed) or removed == folder / "*":
                fix = "remove only the files that you made, by name; if all of it has to go, ask the user"
                yield refusal(f"this would remove {name}, {folder}", fix)
                return

    def check_removal_if_unset(self, removal: RemovalIfUnset) -> Iterator["Finding"]:
        for finding in self.check_removal(removal.write):
            fix = f"write the path out, or use ${{{removal.variable}:?}}, which fails if it is empty"
            yield refusal(f"if ${removal.variable} is not set, {finding.message}", fix)

    def check_possible_write(self, write: Write) -> None:
        """Another work tree was not saved at the start of the turn, so it is before an unknown program gets a path."""
        file = files_written_by(write)[-1]
        if os.path.lexists(file) and not self._home.owns(watched_work_trees([file])):
            list(self._work.check(Discard((file,), how="may-lose")))

    def check_write(self, write: Write, *, is_command: bool) -> Iterator["Finding"]:
        if write.is_uncertain or write.keeps_tracked_files:
            return
        self._has_written = True
        file = files_written_by(write)[-1]
        locations = work_trees_around(file.parent if file.is_symlink() else file)
        is_own = self._home.owns(locations) or any(
            self._home.owns(work_trees_of([other.parent])) for other in write.alternatives
        )
        if not is_own and (task_tree := self._home.task_tree):
            named = file.parent if file.name == UNKNOWN else file
            message = f"{named} is in another work tree than that of the open task"
            fix = f"make the change in {task_tree.work_dir}; {_IF_CONFINED}"
            yield refusal(message, fix, AGENT_EDIT_REFUSED, str(named))
        elif _is_user_setting(write) and self._home.task_tree:
            message = f"under a task, an agent may not change the user's shell, ssh or git settings, such as {file}"
            yield refusal(message, f"set it for one command instead; {_ASK}", AGENT_EDIT_REFUSED, str(file))
        elif not is_own and not write.removes and not os.path.lexists(file):
            self._home.note_added(file)
        # An edit in its own work tree is the agent's job, and what it edits was saved at the start of the turn.
        elif (is_command or write.removes or not is_own) and (discard := discard_by_write(write)):
            yield from self._work.check(discard)

    def check_git(self, call: GitCall) -> Iterator["Finding"]:
        name, verb = call.words[0], stash_verb(call)
        if name == "worktree":
            yield from self._check_work_tree_command(call)
        if UNKNOWN in str(call.folder) or not (locations := work_trees_of([call.folder])):
            return
        writes = name in _WRITE_TO_WORK_TREE and verb not in ("list", "show") and "--dry-run" not in call.words
        if writes and not self._home.owns(locations) and (task_tree := self._home.task_tree):
            message = f"git {name} would change {locations[0].work_dir}, another work tree than that of the open task"
            yield refusal(message, f"run it in {task_tree.work_dir}; {_IF_CONFINED}")
            return
        if discard := discard_by_git(call):
            # By identity, since a script can have the same call twice.
            position = next(index for index, one in enumerate(self._git_calls) if one is call)
            later = self._git_calls[position + 1 :]
            comes_back = discard.how == "stashes" and any(stash_verb(one) in ("pop", "apply") for one in later)
            yield from self._work.check(discard._replace(how="resets-some") if comes_back else discard)
            if discard.how == "stashes":
                self._work.note_stash_push(locations[0], discard, has_written=self._has_written)
        if verb in ("pop", "drop", "branch", "clear"):
            yield from self._work.check_stash(locations[0], call)
        elif _may_force(call) and self._home.task_tree:
            yield from self._work.check_branches(locations[0], call, self._switched_to)
        if name in ("switch", "checkout") and "--" not in call.words:
            arguments = arguments_of(call)
            self._switched_to = next(iter(arguments.values("-b", "-B", "-c", "-C") or arguments.operands), None)

    def _check_work_tree_command(self, call: GitCall) -> Iterator["Finding"]:
        verb, name = [*arguments_of(call, "-b -B --reason").operands, "", ""][:2]
        removes_by_force = verb == "remove" and arguments_of(call).has("-f", "--force")
        script_adds_one = any(one.words[:2] == ("worktree", "add") for one in self._git_calls)
        if removes_by_force and UNKNOWN in name and not script_adds_one:
            fix = "name each work tree, or leave out --force, so that git keeps one that has changes"
            yield refusal("this may discard uncommitted work in another work tree, which it does not name", fix)
        if not name or UNKNOWN in name or "\0" in name:
            return
        folder = file_in(call.folder, name)
        if verb == "add":
            self._home.note_added(folder)
        elif verb in ("remove", "move"):
            folder = folder if folder.exists() else self._work.work_tree_named(call.folder, name) or folder
            removal = Write(folder, "if-committed", removes=True)
            yield from self.check_removal(removal)
            # Without force, git itself refuses a work tree that has changes.
            if self._home.task_tree or removes_by_force:
                yield from self.check_write(removal, is_command=True)

    def check_unnamed_removal(self, folder: Path) -> None:
        list(self._work.check(Discard((Path(os.path.realpath(folder)),), how="may-lose")))


def _may_force(call: GitCall) -> bool:
    """Spares an everyday push the opening of the repository."""
    name, *words = call.words
    if name in ("push", "branch"):
        return any(word[:1] in "-+:" and word not in ("-u", "-q") for word in words)
    return name == "update-ref" or (name in ("checkout", "switch") and bool(branches_reset_by(call)))


def _is_user_setting(write: Write) -> bool:
    home, files = user_home(), files_written_by(write)
    for setting in (home / name for name in _USER_SETTINGS):
        if any(file.is_relative_to(setting) for file in files):
            return True
        if write.removes and setting.is_relative_to(files[0]) and setting.exists():
            return True
    return False
