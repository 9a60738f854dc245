"""Working out which change a reviewer means."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from forge_hooks.change import Change
from forge_hooks.errors import UsageError
from forge_hooks.git import trees
from forge_hooks.git.branches import (
    branch_meant_by,
    branch_named_by,
    branch_tip,
    default_branch,
    default_remote,
    tracked_branches,
)
from forge_hooks.git.history import first_parent_line, leaving_point
from forge_hooks.git.narrow_clone import no_such_branch, suggesting_widening
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import merging_parents, staged_changes
from forge_hooks.policy.model import Policy
from forge_hooks.review.check import open_case
from forge_hooks.review.policies import first_with_reviewers
from forge_hooks.review.record import Edit
from forge_hooks.review.verdict import Case


@dataclass(frozen=True)
class Subject:
    """A change under review, with the records that are known about it."""

    policy: Policy
    target: str
    remote: str | None
    published: str | None
    """Where the target stands on the remote."""
    wanted: tuple[str, ...]
    """The files and folders that the reviewer named, as typed; none means all."""
    _change: Change

    @cached_property
    def case(self) -> Case:
        return open_case(self._change, self.policy)

    @property
    def change(self) -> Change:
        """From where it leaves the target."""
        return self.case.proposal.change

    @property
    def repo(self) -> Repository:
        return self._change.repo

    @cached_property
    def paths(self) -> list[str]:
        """What a record lists: the changed files, or those that were named. An exempt one needs its own name."""
        names = [self.path_named(typed) for typed in self.wanted]
        for name in names:
            if not self._changes(name):
                raise UsageError(f"{name or '.'} is not changed in {self}", "see what is: forge-hooks review show")
        changed = (file.path for file in self.change.files)
        covered = (path for path in changed if not names or any(_covers(name, path) for name in names))
        return [path for path in covered if path in names or not self.case.demands.is_exempt(path)]

    def path_named(self, typed: str) -> str:
        """From the current folder. Where that names nothing, from the root, as the screen and the fixes spell it."""
        here, from_root = _repository_path(self.repo, typed), Path(typed).as_posix()
        return from_root if not (self._changes(here) or os.path.lexists(typed)) and self._changes(from_root) else here

    def _changes(self, name: str) -> bool:
        return any(_covers(name, file.path) for file in self.change.files)

    def edit(self, path: str) -> Edit:
        return self.case.proposal.as_written(path)

    def refreshed(self) -> "Subject":
        """The same change, before the store as it is now."""
        return replace(self)

    def bases(self) -> list[str | None]:
        """The newest commit that the change contains of the remote's first-parent line, then of the local one."""
        tips = filter(None, (self.published, self.change.target_tip))
        return list(dict.fromkeys(_newest_contained(self.repo, tip, self.change.base) for tip in tips)) or [None]

    def __str__(self) -> str:
        change = self.change
        end = change.head[:12] if change.head else "the index"
        return f"{change.base[:12] if change.base else 'nothing'}..{end} for {self.target}"


def find_subject(
    repo: Repository, rev: str | None = None, staged: bool = False, target: str | None = None, paths: Sequence[str] = ()
) -> Subject:
    """`rev` is a commit, or `A..B` for what B adds to A. `paths` are as typed, from the current folder."""
    start, dots, end = (rev or "").replace("...", "..", 1).rpartition("..")
    with suggesting_widening(repo):
        head = repo.head() if rev is None else repo.resolve(end or "HEAD")
        default = default_branch(repo)
    source = branch_named_by(repo, end or "HEAD") or repo.current_branch()
    policy = first_with_reviewers(repo, [branch_tip(repo, default), head])
    target = branch_meant_by(repo, target) or (source if source and policy.is_protected(source) else default)
    remote = default_remote(repo, target)
    published = _published_tip(repo, remote, target, head, policy)
    tip = branch_tip(repo, target) or published
    if tip is None and head is not None:
        raise no_such_branch(repo, target)
    change = Change(
        repo=repo, mode="range", base=head, head=head, files=(), policy_commit=head, target=target, target_tip=tip
    )
    if staged:
        files = tuple(staged_changes(repo, head))
        change = replace(change, mode="staged", head=None, files=files, merged=merging_parents(repo))
        if target == repo.current_branch():
            change, policy = replace(change, target_tip=head), first_with_reviewers(repo, [head, tip])
    elif head:
        after = repo.resolve(start or "HEAD") if dots else None
        # With no remote, nothing is known to be pushed: a commit of the target that is asked for stands alone.
        alone = after or (next(iter(repo.commit(head).parents), None) if rev else head)
        change = _committed(change, head, after, published or alone)
        # The local target holds the change already, and a change is not judged by its own policy.
        if target == default and change.target_tip != tip:
            policy = first_with_reviewers(repo, [change.target_tip, tip])
    return Subject(policy, target, remote, published, tuple(paths), change)


def _committed(change: Change, head: str, after: str | None, settled: str | None) -> Change:
    """`head` from its fork point. If the target has it already, `settled` is where review of the target left off."""
    repo, tip = change.repo, change.target_tip
    if tip and repo.merge_base(tip, head) == head:
        tip = settled
    start = after or tip
    base = repo.merge_base(start, head) if start else None
    return replace(change, base=base, target_tip=tip, files=tuple(trees.diff(repo, base, head)))


def _repository_path(repo: Repository, typed: str) -> str:
    """A path as git names it. The last part is not resolved, since a symlink is itself the file under review."""
    root, path = repo.work_dir, Path(typed)
    if root is None:
        return "/".join(path.parts)
    absolute = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    if not absolute.is_relative_to(root):
        raise UsageError(f"{typed} is outside the repository")
    return "/".join(absolute.relative_to(root).parts)


def _published_tip(repo: Repository, remote: str | None, target: str, head: str | None, policy: Policy) -> str | None:
    """For a protected branch that the remote lacks, where it leaves one that the remote has."""
    tips = tracked_branches(repo, remote).tips if remote else {}
    if target in tips or head is None or not policy.is_protected(target):
        return tips.get(target)
    return leaving_point(repo, head, [tip for name, tip in tips.items() if policy.is_protected(name)])


def _newest_contained(repo: Repository, tip: str, start: str | None) -> str | None:
    if start is None:
        return None
    beyond = set(repo.commits(tip, [start]))
    return next((commit.id for commit in first_parent_line(repo, tip) if commit.id not in beyond), None)


def _covers(name: str, path: str) -> bool:
    return name in ("", path) or path.startswith(f"{name}/")
