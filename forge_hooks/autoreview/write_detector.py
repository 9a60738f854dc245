"""Detects that a reviewer wrote to its copy or to the repository, even if it then restored the content."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.disk import NEVER_REWRITTEN, stamp_of, walk
from forge_hooks.git.locate import STATE_FOLDER, locate
from forge_hooks.git.objects import decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import staged_changes
from forge_hooks.policy.model import Policy
from forge_hooks.review.store.layout import STORE_REF
from forge_hooks.scope.classifier import Classifier

_OF_ONE_WORK_TREE = ("config.worktree", f"{STATE_FOLDER}/tasks/open")
_FOLDER_PREFIX = "its copy of the folder"

_State = dict[str, object]
"""For each watched file or ref, by the name shown to the user: a value that changes when it is written."""


class WriteDetector:
    """Records the state of the copy and the repository when it is created, to compare with later.

    It ignores other work trees, records that other reviewers add, and the policy's `scope.environment` files.
    """

    def __init__(self, repo: Repository, policy: Policy, copy: Path) -> None:
        self._repo, self._copy = repo, copy
        self._classifier = Classifier(policy.scope._replace(forbidden=()), ignore_case=repo.ignore_case)
        self._store_tip = repo.ref(STORE_REF)
        self._branch = repo.current_branch()
        self._were_elsewhere = set(self._branches_of_other_work_trees())
        self._switches = self._switches_in_other_work_trees()
        self._before = self._read_state()

    def changes(self) -> list[str]:
        """The names of everything that has been written since the detector was created."""
        before, after = self._before, self._read_state()
        checked_out_elsewhere = {*self._were_elsewhere, *self._branches_of_other_work_trees()}
        for switch in self._switches_in_other_work_trees() - self._switches:
            checked_out_elsewhere |= {f"refs/heads/{name}" for name in switch.split()[-3::2] if name != self._branch}
        names = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
        names -= checked_out_elsewhere | ({STORE_REF} if self._store_only_grew() else set())
        # A folder changes along with its files. Name it only if no file changed, as when one was added and deleted.
        return sorted({name for name in names if not name.startswith(_FOLDER_PREFIX)} or names)

    def _read_state(self) -> _State:
        repo = self._repo
        # Read git first: that imports modules, whose bytecode may be cached in the work tree.
        state = self._git_state()
        for folder in walk(self._copy):
            state[f"{_FOLDER_PREFIX} {folder.prefix or './'}"] = _stamp(folder.location)
            state |= {f"its copy of {path}": _stamp(file) for path, file in folder.files.items()}
        shared = (repo.common_dir / name for name in NEVER_REWRITTEN if name not in _OF_ONE_WORK_TREE)
        for top in {*shared, *(repo.git_dir / name for name in NEVER_REWRITTEN)}:
            state[str(top)] = "" if top.is_dir() else _stamp(top)
            state |= {file.path: _stamp(file) for folder in walk(top) for file in folder.files.values()}
        state[str(repo.common_dir / "config")] = self._settings()
        for folder in walk(repo.work_dir) if repo.work_dir else ():
            here = Path(folder.location)
            is_linked = folder.prefix and folder.has(".git") and self._is_linked_work_tree(here)
            if is_linked or here in (self._copy, repo.git_dir):
                folder.subfolders.clear()
                continue
            folder.subfolders.pop(f"{folder.prefix}.git", None)
            watched = (path for path in folder.files if self._classifier.classify(path) != "environment")
            state |= {path: _stamp(folder.files[path]) for path in watched}
        return state

    def _settings(self) -> list[str]:
        """Git's settings, without where other branches push and pull: a first push from any work tree writes that."""
        lines, is_other_branch = [], False
        with suppress(OSError):
            for line in decode_name((self._repo.common_dir / "config").read_bytes()).splitlines():
                if "[" in line:
                    branch = re.fullmatch(r'\[branch "([^"]*)"\]', line.strip())
                    is_other_branch = branch is not None and branch[1] != self._branch
                if not is_other_branch:
                    lines.append(line)
        return lines

    def _is_linked_work_tree(self, folder: Path) -> bool:
        location = locate(folder)
        return location is not None and location.git_dir != location.common_dir

    def _git_state(self) -> _State:
        """Refs and the index by content, not file times: editors refresh the index and git packs refs at any time."""
        with closing(Repository(self._repo.work_dir or self._repo.git_dir)) as repo:
            state: _State = {"HEAD": (repo.symbolic_ref("HEAD"), repo.head())}
            for prefix in ("refs/heads/", "refs/tags/"):
                state |= {prefix + name: tip for name, tip in repo.refs(prefix).items()}
            with suppress(CannotCheckError):
                state["the index"] = repo.work_dir and staged_changes(repo, repo.head())
            return state

    def _other_git_dirs(self) -> set[Path]:
        repo = self._repo
        return {repo.common_dir, *(repo.common_dir / "worktrees").glob("*")} - {repo.git_dir}

    def _branches_of_other_work_trees(self) -> Iterator[str]:
        for folder in self._other_git_dirs():
            with suppress(OSError):
                yield decode_name((folder / "HEAD").read_bytes()).strip().removeprefix("ref: ")

    def _switches_in_other_work_trees(self) -> set[str]:
        """The lines of their reflogs that end in "moving from A to B"."""
        lines: list[str] = []
        for folder in self._other_git_dirs():
            with suppress(OSError):
                lines += decode_name((folder / "logs" / "HEAD").read_bytes()).splitlines()
        return {line for line in lines if "\tcheckout: moving from " in line}

    def _store_only_grew(self) -> bool:
        now = self._repo.ref(STORE_REF)
        return self._store_tip is None or (
            now is not None and self._repo.merge_base(self._store_tip, now) == self._store_tip
        )


def _stamp(path: str | os.PathLike[str]) -> str:
    return stamp_of(path, follow_links=False)
