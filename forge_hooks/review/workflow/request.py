"""The change that a `review` command works on, narrowed to the paths on its command line."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from forge_hooks.change import Change
from forge_hooks.errors import UsageError
from forge_hooks.git.history import first_parent_commits
from forge_hooks.git.objects import SUBMODULE
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.review.approval.status import ChangeReview
from forge_hooks.review.change_review import review_of
from forge_hooks.review.records.record import Edit, Version


@dataclass(frozen=True, kw_only=True, eq=False)
class ReviewRequest:
    """One change to review, the branch that it goes to, and the policy that applies."""

    policy: Policy
    """The policy that lists the reviewers. Until review is turned on, it is one that has not landed."""
    policy_commit: str | None
    """The commit whose policy decides whether the change lands. None before the first commit."""
    target: str
    remote: str | None
    remote_tip: str | None
    """The target's tip on the remote, as of the last fetch."""
    landed_in: str | None
    """If the change has landed already, the target's tip. `change.target_tip` is then the tip from before it."""
    flags: tuple[str, ...]
    """The options that selected the change, quoted for a shell."""
    pull_request: int | None
    """The number of the pull or merge request, if the change was selected by that."""
    path_arguments: tuple[str, ...]
    """The files and folders on the command line, as typed. Empty means the whole change."""
    selected_change: Change

    @cached_property
    def review(self) -> ChangeReview:
        return review_of(self.selected_change, self.policy)

    @property
    def change(self) -> Change:
        """The change, measured from its fork point on the target."""
        return self.review.pending.change

    @property
    def repo(self) -> Repository:
        return self.selected_change.repo

    @cached_property
    def paths(self) -> list[str]:
        """The changed files that the command is about. An exempt file is included only if it is named exactly."""
        selected = (file.path for file in self.change.files if self.selects(file.path))
        return [path for path in selected if path in self._names or not self.review.requirements.is_exempt(path)]

    def selects(self, path: str) -> bool:
        """Whether the command line names this path or a folder above it, or names no paths at all."""
        return not self._names or any(_contains(name, path) for name in self._names)

    @cached_property
    def _names(self) -> list[str]:
        names = [self.resolve_path(typed) for typed in self.path_arguments]
        for name in names:
            if not self._has_changes_in(name):
                fix = f"see which files are changed: {self.command('show')}"
                raise UsageError(f"{name or '.'} is not changed in {self}", fix)
        return names

    def command(self, subcommand: str) -> str:
        """The command line that runs another `review` subcommand on the same change."""
        return " ".join(("forge-hooks review", subcommand, *self.flags))

    def resolve_path(self, typed: str) -> str:
        """Turn a typed path into git's name for it.

        It is relative to the current folder. If nothing is there, it is read from the root, so that a path copied
        from our own output works in any folder.
        """
        here, from_root = _repository_path(self.repo, typed), Path(typed).as_posix()
        exists_here = self._has_changes_in(here) or os.path.lexists(typed)
        return from_root if not exists_here and self._has_changes_in(from_root) else here

    def _has_changes_in(self, name: str) -> bool:
        return any(_contains(name, file.path) for file in self.change.files)

    @cached_property
    def commits(self) -> list[str]:
        """The commits since the fork point. For a staged change, those up to HEAD."""
        tip, base = self.change.head or self.repo.head(), self.change.base
        return self.repo.commits(tip, [base] if base else []) if tip else []

    def edit(self, path: str) -> Edit:
        return self.review.pending.edit_from_base(path)

    def has_blob(self, version: Version) -> bool:
        """Whether git has the version's content. It does not for a submodule, or for the result of a trial merge."""
        return version.mode != SUBMODULE and bool(version.object_id) and self.repo.kind(version.object_id) == "blob"

    def refreshed(self) -> "ReviewRequest":
        """A copy with nothing cached, which sees the records that were stored since."""
        return replace(self)

    def candidate_bases(self) -> list[str | None]:
        """The commits that a record could name as its `base`, best first.

        Each is the newest commit of the target's first-parent history that the change contains: first by the remote's
        target branch, then by the local one. Last, for a branch that was merged before, come the merges that brought
        its base in.
        """
        tips = filter(None, (self.remote_tip, self.change.target_tip))
        bases = (_newest_first_parent_in(self.repo, tip, self.change.base) for tip in tips)
        return list(dict.fromkeys([*bases, *self.review.pending.merges_of_base()])) or [None]

    def __str__(self) -> str:
        change = self.change
        end = change.head[:12] if change.head else "the index"
        return f"{change.base[:12] if change.base else 'nothing'}..{end} for {self.target}"


def _repository_path(repo: Repository, typed: str) -> str:
    """A path as git names it. The last part is not resolved, since a symlink is itself the file under review."""
    root, path = repo.work_dir, Path(typed)
    if root is None:
        return "/".join(path.parts)
    absolute = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    if not absolute.is_relative_to(root):
        raise UsageError(f"{typed} is outside the repository")
    return "/".join(absolute.relative_to(root).parts)


def _newest_first_parent_in(repo: Repository, tip: str, base: str | None) -> str | None:
    """The newest commit of `tip`'s first-parent history that is `base` or an ancestor of it."""
    if base is None:
        return None
    newer = set(repo.commits(tip, [base]))
    return next((commit.id for commit in first_parent_commits(repo, tip) if commit.id not in newer), None)


def _contains(name: str, path: str) -> bool:
    """Whether `name` is the path or a folder above it. The empty name is the root."""
    return name in ("", path) or path.startswith(f"{name}/")
