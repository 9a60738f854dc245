"""What `git status` says of a work tree. Agents' hooks ask this after commands, so it opens no repository."""

import os
from subprocess import CompletedProcess, TimeoutExpired
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.locate import WorkTreeLocation, named_work_tree
from forge_hooks.git.objects import TreeEntry, fields_of
from forge_hooks.git.process import Git, command_error

_STATUS = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignored=matching"
_MAX_SECONDS = 25
"""An agent goes ahead without a word when its hook takes too long, and some allow only 30 s."""
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Status(NamedTuple):
    """Paths are relative to the root. An ignored folder ends in `/`."""

    head: str | None
    changed: dict[str, bool]
    """The tracked files that differ from HEAD, each with whether it is still in the work tree."""
    staged: dict[str, TreeEntry | None]
    """The index entries that differ from HEAD. None is a staged removal."""
    conflicted: set[str]
    untracked: list[str]
    ignored: list[str]
    nested: list[str]
    """The untracked repositories, and the submodules that have changes."""

    @property
    def present(self) -> list[str]:
        """The changed and untracked files that are in the work tree."""
        return [*(path for path, exists in self.changed.items() if exists), *self.untracked]


class PendingStatus:
    """Starts git at once, so that the caller can do other work while it reads a large tree."""

    def __init__(self, location: WorkTreeLocation) -> None:
        self._process = git_in(location).start(*_STATUS.split())
        self._outcome: Status | CannotCheckError | None = None

    def result(self) -> Status:
        self._outcome = self._outcome or self._wait()
        if isinstance(self._outcome, CannotCheckError):
            raise self._outcome
        return self._outcome

    def _wait(self) -> Status | CannotCheckError:
        with self._process as process:
            try:
                output, errors = process.communicate(timeout=_MAX_SECONDS)
            except TimeoutExpired:
                process.kill()
                return CannotCheckError(f"git status did not end within {_MAX_SECONDS} s", "git status")
        if process.returncode:
            return command_error(CompletedProcess(["status"], process.returncode, output, errors))
        return _parse(fields_of(output))


def read_status(location: WorkTreeLocation) -> Status:
    return PendingStatus(location).result()


def git_in(location: WorkTreeLocation) -> Git:
    return Git(location.work_dir, location == named_work_tree())


def hidden_from_status(location: WorkTreeLocation) -> list[str]:
    """The files that are marked assume-unchanged or skip-worktree. Git does not say whether they have changed."""
    rows = fields_of(git_in(location).run("ls-files", "-v", "-z"))
    return [row[2:] for row in rows if row[0] in "hsS"]


def is_mid_merge(location: WorkTreeLocation) -> bool:
    """Whether a merge, rebase or the like has stopped halfway, so that others' changes look uncommitted."""
    return any(os.path.lexists(location.git_dir / name) for name in _UNFINISHED)


def _parse(rows: list[str]) -> Status:
    status = Status(None, {}, {}, set(), [], [], [])
    for row in rows:
        kind, _, rest = row.partition(" ")
        if kind == "#" and rest.startswith("branch.oid ") and not rest.endswith("(initial)"):
            status = status._replace(head=rest.split()[1])
        elif kind == "?":
            (status.nested if rest.endswith("/") else status.untracked).append(rest.rstrip("/"))
        elif kind == "!":
            status.ignored.append(rest)
        elif kind == "u":
            *_, mode_on_disk, _, _, _, path = rest.split(" ", 9)
            status.changed[path] = bool(int(mode_on_disk, 8))
            status.conflicted.add(path)
        elif kind == "1":
            letters, submodule, _, staged_mode, mode_on_disk, _, staged_id, path = rest.split(" ", 7)
            if submodule.startswith("S"):
                status.nested.append(path)
                continue
            status.changed[path] = bool(int(mode_on_disk, 8))
            if letters[0] != ".":
                status.staged[path] = None if letters[0] == "D" else TreeEntry(int(staged_mode, 8), staged_id)
    return status
