"""The files that an agent may never write, with or without a task."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.agents.actions import Write
from forge_hooks.agents.work_trees import uses_forge_hooks, work_trees_of
from forge_hooks.git.disk import GIT_DATA, GIT_HOOKS, GIT_SETTINGS, USER_GIT_SETTINGS
from forge_hooks.git.locate import STATE_FOLDER, WorkTreeLocation
from forge_hooks.policy.agents import ALL_SETTINGS_FILES, HOOKS_FOLDERS, USER_SETTINGS_FILES
from forge_hooks.policy.guards import CLIENT_HOOKS, POLICY_FILES

_AGENT_SETTINGS = "it contains an agent's hook settings"


class GuardedPath(NamedTuple):
    """A guarded file, or a folder whose contents are all guarded."""

    path: Path
    reason: str


def files_written_by(write: Write) -> list[Path]:
    """The named file and, if that is a symlink, its target. Removing a symlink does not touch the target."""
    if sys.platform == "win32" and not os.path.islink(write.file):
        # `FILE`, `file.`, `file:stream` and a short name such as `FILE~1` are all the same file.
        return [Path(os.path.realpath(write.file.parent / write.file.name.partition(":")[0]))]
    named = Path(os.path.normpath(Path(os.path.realpath(write.file.parent), write.file.name)))
    if write.removes or not os.path.islink(named):
        return [named]
    return [named, Path(os.path.realpath(named))]


class GuardedFiles:
    """The guarded files of the user, of the agent's work trees, and of other repositories that use forge-hooks."""

    def __init__(self, agent_folders: Sequence[Path]) -> None:
        self.work_trees: set[WorkTreeLocation] = set()
        self._reasons: dict[str, str] = {}
        self._json_hooks_folders: set[str] = set()
        home = Path(os.path.expanduser("~"))
        self._add("git's settings decide which hooks run", home, USER_GIT_SETTINGS)
        self._add(_AGENT_SETTINGS, home, USER_SETTINGS_FILES)
        for folder in {home, *agent_folders}:
            self._add_agent_settings(folder)
        for location in work_trees_of(agent_folders):
            self._add_work_tree(location)

    def add_if_it_uses_forge_hooks(self, location: WorkTreeLocation) -> None:
        if location not in self.work_trees and uses_forge_hooks(location):
            self._add_work_tree(location)

    def add_hooks_folder(self, folder: Path) -> None:
        """For a `core.hooksPath`. Only the hooks are guarded, since the folder may also have ordinary scripts."""
        self._add("it is a git hook", folder, CLIENT_HOOKS)

    def changed_by(self, file: Path, *, removes: bool) -> GuardedPath | None:
        """The guarded path that writing or removing `file` would change."""
        # Git never runs a sample hook. It leaves lock files behind when it is killed, and asks for their removal.
        if file.suffix == ".sample" or (removes and file.suffix == ".lock"):
            return None
        if file.suffix.casefold() == ".json" and _as_prefix(file.parent) in self._json_hooks_folders:
            return GuardedPath(file, _AGENT_SETTINGS)
        written = _as_prefix(file)
        for path, reason in self._reasons.items():
            prefix = _as_prefix(path)
            if written.startswith(prefix) or (
                removes and prefix.startswith(written) and self._is_removed_with(path, file)
            ):
                return GuardedPath(Path(path), reason)
        return None

    def below(self, folder: Path) -> Iterator[Path]:
        """The guarded paths inside a folder, relative to it."""
        paths = [*map(Path, self._reasons)]
        return (path.relative_to(folder) for path in paths if path.is_relative_to(folder))

    def _is_removed_with(self, guarded: str, removed_folder: Path) -> bool:
        """Removing a whole clone or linked work tree is allowed, since it leaves nothing to commit from."""
        is_whole_work_tree = any(location.work_dir.is_relative_to(removed_folder) for location in self.work_trees)
        return os.path.lexists(guarded) and not is_whole_work_tree

    def _add_work_tree(self, location: WorkTreeLocation) -> None:
        self.work_trees.add(location)
        self._add("it is the policy", location.work_dir, POLICY_FILES)
        self._add_agent_settings(location.work_dir)
        if (location.work_dir / ".git").is_file():
            self._add("it names the git directory", location.work_dir, (".git",))
        linked = location.common_dir / "worktrees"
        for folder in {location.common_dir, location.git_dir, *(linked.iterdir() if linked.is_dir() else ())}:
            self._add("it contains the git hooks", folder, (GIT_HOOKS,))
            self._add("it contains forge-hooks' own hooks and state", folder, (STATE_FOLDER,))
            self._add("git's settings decide which hooks run", folder, GIT_SETTINGS)
            self._add("it is git's internal data", folder, GIT_DATA)

    def _add_agent_settings(self, folder: Path) -> None:
        self._add(_AGENT_SETTINGS, folder, ALL_SETTINGS_FILES)
        self._json_hooks_folders.update(_as_prefix(os.path.realpath(folder / name)) for name in HOOKS_FOLDERS)

    def _add(self, reason: str, folder: Path, names: Iterable[str]) -> None:
        """Uses strings, and resolves only what exists, since this runs for most shell commands."""
        real_folder = os.path.realpath(folder)
        for name in names:
            top = os.path.join(real_folder, name.partition("/")[0])
            if os.path.islink(top) or ("/" in name and os.path.isdir(top)):
                self._reasons.update({str(file): reason for file in files_written_by(Write(folder / name))})
            else:
                self._reasons[os.path.join(real_folder, name)] = reason


def _as_prefix(path: str | Path) -> str:
    """Without case, which many file systems ignore, and with a final slash, so that only whole names match."""
    return str(path).replace(os.sep, "/").casefold().rstrip("/") + "/"
