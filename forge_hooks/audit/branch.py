"""The branch that `audit` is asked about, as the changes that landed on it and the policies that applied to them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import dropwhile
from typing import NamedTuple

from forge_hooks.change import Change, MergeDetails, Mode, PushDetails
from forge_hooks.engine import pipeline
from forge_hooks.engine.gates import ALL_GATES
from forge_hooks.engine.options import Options
from forge_hooks.errors import CannotCheckError, PolicyError, UsageError
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.git import trees
from forge_hooks.git.branches import (
    Branches,
    branch_from_option,
    branch_names,
    branch_of_revision,
    branch_tip,
    default_branch,
)
from forge_hooks.git.history import (
    CommitDetails,
    FirstParentHistory,
    commit_details,
    first_parent_commits,
    first_parent_fork_point,
)
from forge_hooks.git.objects import Commit, FileChange
from forge_hooks.git.repository import UNSHALLOW_FIX, Repository
from forge_hooks.git.revisions import (
    fetch_all_branches_fix,
    no_such_branch,
    require_range,
    resolve,
    split_range,
    suggest_fetching_all_branches,
)
from forge_hooks.git.targets import Targets
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.history import PolicyHistory
from forge_hooks.policy.lookup import LastValidPolicy, last_valid_policy, touches_policy
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.review.store.reader import Store, known_tips
from forge_hooks.util.text import quote


class Run(NamedTuple):
    """Consecutive commits of a `LandedBranch`, by the numbers of the first and the last."""

    first: int
    last: int


class LandedBranch:
    """The first-parent history of `tip`, on the branch `target`. Commits are numbered from the oldest."""

    def __init__(
        self,
        repo: Repository,
        target: str,
        tip: str,
        named_policy: Policy | None = None,
        remote: Branches | None = None,
    ) -> None:
        """`named_policy` replaces the policies of the history, and `remote` this clone's branches."""
        self.repo, self.target, self._tip, self._named_policy = repo, target, tip, named_policy
        self.commits: list[Commit] = []
        with suppress(CannotCheckError):  # A shallow clone has only the newer ones.
            self.commits.extend(first_parent_commits(repo, tip))
        self.commits.reverse()
        self.history = FirstParentHistory(repo, tip)
        self.numbers = {commit.id: number for number, commit in enumerate(self.commits)}
        self.store_tips = tuple(known_tips(repo)) + ((remote.store,) if remote and remote.store else ())
        self.store = Store(repo, self.store_tips)
        self._default = remote.default() if remote else default_branch(repo)
        self._remote = remote
        self.details = lru_cache(maxsize=64)(self._details)

    def files(self, number: int) -> dict[str, FileChange]:
        """What the commit changes, compared with its first parent."""
        return self.history.changes(self.commits[number])

    @cached_property
    def policy_added(self) -> int | None:
        """The number of the first commit that has a policy."""
        has_policy = (trees.entry_at(self.repo, commit.tree, POLICY_FILE) for commit in self.commits)
        return next((number for number, entry in enumerate(has_policy) if entry), None)

    @property
    def fork(self) -> int:
        """The number of the newest commit that the default branch's first-parent history has too, or -1."""
        history = self._policy_history
        return self.numbers.get(history.fork or "", -1) if history else len(self.commits) - 1

    def changes(self, run: Run) -> Iterator[Change]:
        """The run as one change. The first is the likeliest way that it landed.

        On the default branch there is no other. Another branch may have got the commits from the one that it was cut
        from, and the default branch's policy may have changed between a commit's time and its landing.
        """
        base, head = self.commits[run.first].first_parent, self.commits[run.last].id
        files = self.files(run.first).values() if run.first == run.last else trees.diff(self.repo, base, head)
        for target, policy_commit in self._targets_and_policy_commits(run):
            yield Change(
                repo=self.repo,
                mode=Mode.RANGE,
                base=base,
                head=head,
                files=tuple(files),
                policy_commit=policy_commit,
                target=target,
                target_tip=base,
                push=PushDetails(default_branch=self._default, store_tips=self.store_tips),
                merge=MergeDetails(destination=base, has_one_base=True),
                initial=policy_commit is None or self._adds_first_policy(run, policy_commit),
            )

    def policy_at(self, commit: str | None) -> LastValidPolicy:
        return LastValidPolicy(self._named_policy) if self._named_policy else last_valid_policy(self.repo, commit)

    def check(self, change: Change, only: tuple[str, ...] = ALL_GATES) -> Report:
        """The engine's report, offline, and with the exceptions that had not expired on the commit's day."""
        time = self.details(self.numbers[str(change.head)]).committer.time
        options = Options(only, verify=False, as_of=time)
        if not self._named_policy and (change.initial or touches_policy(change)):
            return pipeline.check_change(change, options)
        policy, error = self.policy_at(change.policy_commit)
        report = pipeline.check_change(change, options._replace(policy=policy))
        return report._replace(findings=(_invalid_policy(error), *report.findings)) if error else report

    @cached_property
    def current_policy(self) -> Policy:
        return self.policy_at(self._tip_of(self._default)).policy

    def _tip_of(self, name: str) -> str | None:
        return self._remote.tips.get(name) if self._remote else branch_tip(self.repo, name)

    def _details(self, number: int) -> CommitDetails:
        return commit_details(self.repo, self.commits[number].id)

    def _adds_first_policy(self, run: Run, policy_commit: str) -> bool:
        """Such a commit is checked as a first commit is: by its own policy, with no review."""
        if self._named_policy or POLICY_FILE not in self.files(run.first):
            return False
        return run.first == self.policy_added and not trees.entry_at(self.repo, policy_commit, POLICY_FILE)

    def _targets_and_policy_commits(self, run: Run) -> Iterator[tuple[str, str | None]]:
        base, history = self.commits[run.first].first_parent, self._policy_history
        if history is None or base is None:
            yield self.target, base
        elif run.last <= self.fork:
            policy = self.policy_at(base).policy
            targets = [self._default, self.target] if policy.is_protected(self._default) else [self.target]
            yield from ((target, base) for target in targets)
        else:
            start = self.details(run.last).committer.time
            end = self.details(run.last + 1).committer.time if run.last + 1 < len(self.commits) else math.inf
            policy_commits = history.commits_during(start, end)
            yield from ((self.target, commit) for commit in policy_commits)
            for name, shared in self._other_protected_branches.items():
                yield from ((name, commit) for commit in policy_commits if run.last <= shared)

    @cached_property
    def _policy_history(self) -> PolicyHistory | None:
        """None on the default branch, where a commit's parent has the policy."""
        default_tip = self._tip_of(self._default)
        return (
            PolicyHistory(self.repo, default_tip, self._tip) if default_tip and self.target != self._default else None
        )

    @cached_property
    def _other_protected_branches(self) -> dict[str, int]:
        """For each, the number of the newest commit that is in its first-parent history too."""
        repo = self.repo
        policy = self.current_policy
        names = set(self._remote.tips) if self._remote else branch_names(repo, self._default)
        forks = {
            name: first_parent_fork_point(repo, self._tip, filter(None, [self._tip_of(name)]))
            for name in sorted(filter(policy.is_protected, names - {self.target, self._default}))
        }
        return {name: self.numbers[fork] for name, fork in forks.items() if fork in self.numbers}


def _invalid_policy(error: PolicyError) -> Finding:
    message = f"this landed while the policy was invalid, so the last valid one is used: {error.message}"
    return Finding.of_error(error)._replace(
        message=message, remedy=Fix("correct the policy, if that has not been done yet")
    )


def select_commits(
    repo: Repository, revisions: str | None, target: str | None, since: float | None, policy: Policy | None
) -> tuple[LandedBranch, list[int]]:
    """The branch, and the numbers of the commits to audit. `since` is in seconds since 1970."""
    with suggest_fetching_all_branches(repo):
        start, end = _resolve_range(repo, revisions) if revisions is not None else (None, None)
        target = branch_from_option(repo, target) or _inferred_target(repo, revisions, end, policy)
    tip = branch_tip(repo, target)
    if tip is None:
        raise no_such_branch(repo, target)
    # Commits after the range can be part of what its last ones were approved with.
    is_on_target = end is None or first_parent_fork_point(repo, tip, [end]) == end
    branch = LandedBranch(repo, target, tip if is_on_target else str(end), policy)
    _require_whole_history(branch)
    if start and end:
        in_range = set(repo.commits(end, [start]))
        numbers = [number for number, commit in enumerate(branch.commits) if commit.id in in_range]
    else:
        numbers = list(range(_first_to_audit(branch, policy), len(branch.commits)))
    if since is not None:
        # Not a filter, or a commit could hide between others behind an old date.
        numbers = list(dropwhile(lambda number: branch.details(number).committer.time < since, numbers))
    return branch, numbers


def _resolve_range(repo: Repository, revisions: str) -> tuple[str, str]:
    branch = quote(revisions.strip(".") or "BRANCH")
    start, end = require_range(revisions, f"write A..B, or for a branch: --target {branch}")
    old, new = resolve(repo, start), resolve(repo, end)
    if old != new and repo.merge_base(old, new) == new:
        raise UsageError(
            f"{revisions} is empty, since {start} is newer than {end}", f"write {quote(f'{end}..{start}')}"
        )
    return old, new


def _inferred_target(repo: Repository, revisions: str | None, end: str | None, policy: Policy | None) -> str:
    """A protected branch that the range names, or else the one that its end is on or forks from."""
    default = default_branch(repo)
    if revisions is None:
        return default
    policy = policy or last_valid_policy(repo, branch_tip(repo, default)).policy
    for side in filter(None, reversed(split_range(revisions))):
        if (name := branch_of_revision(repo, side)) and (name == default or policy.is_protected(name)):
            return name
    return Targets(repo, default, policy.is_protected).infer(end)


def _require_whole_history(branch: LandedBranch) -> None:
    """An approval can start from any earlier commit, and the policy can have been added in any."""
    if branch.commits and not branch.commits[0].parents:
        return
    if branch.repo.is_shallow:
        message = f"this shallow clone lacks the older history of {branch.target}"
        raise CannotCheckError(message, fetch_all_branches_fix(branch.repo) or UNSHALLOW_FIX)
    raise CannotCheckError(f"a commit of {branch.target} is missing or damaged", "git fetch --all && git fsck")


def _first_to_audit(branch: LandedBranch, named_policy: Policy | None) -> int:
    repo, added = branch.repo, branch.policy_added
    if added is not None and added <= branch.fork:
        return added
    # A branch that forked before there was a policy came under the default branch's all the same.
    if entry_at(repo, branch_tip(repo, default_branch(repo)), POLICY_FILE):
        return branch.fork + 1
    if named_policy is None:
        raise UsageError(
            f"{branch.target} has never been under a {POLICY_FILE}, so there is nothing to audit it by",
            "to see what a policy would have refused: forge-hooks audit --policy FILE",
        )
    return 0
