"""Which approvals the policy requires for a path."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from posixpath import splitext
from typing import TYPE_CHECKING, NamedTuple

from forge_hooks.change import Change, GitSnapshot
from forge_hooks.git import trees
from forge_hooks.git.history import first_parent_commits
from forge_hooks.policy.guards import CODEOWNERS_FILES, GUARD_FILES, SHARED_FILES, is_policy_file
from forge_hooks.policy.model import Policy, Reviewer, Rule
from forge_hooks.policy.reviewers import approving_maintainers, can_approve, may_override, refuses_self_approval
from forge_hooks.review.approval.authors import Authors
from forge_hooks.util.globs import GlobLists, Globs

if TYPE_CHECKING:
    from forge_hooks.review.owners.rules import OwnerRules

# An audit asks about one commit after another, mostly under the same policy.
_globs = lru_cache(maxsize=256)(Globs)
_glob_lists = lru_cache(maxsize=4)(GlobLists)


class ReviewRules:
    """The policy's review rules and exemptions, and the target's CODEOWNERS, looked up for the paths of one change."""

    def __init__(self, policy: Policy, change: Change, tip: str | None) -> None:
        self._policy, self._change, self._repo, self._tip = policy, change, change.repo, tip
        self._authors, self._refuses_self_approval = Authors(change, tip), refuses_self_approval(policy)
        self._links = {path for path, *sides in change.files if any(side and not side.is_file for side in sides)}
        self._new_links = {
            path for path, old, new in change.files if new and not new.is_file and not (old and old.mode == new.mode)
        }
        self._is_file_name = cache(self._names_a_file)
        self._guards = _globs(GUARD_FILES, ignore_case=True)
        self._exempt = _globs(policy.review.exempt, ignore_case=change.repo.ignore_case)
        self._rule_paths = _glob_lists(tuple(rule.paths for rule in policy.review.rules))
        self._reviewer_paths = {r.name: _globs(r.paths) for r in policy.reviewers if r.paths is not None}
        self.why_not_an_upgrade = cache(self._why_not_an_upgrade)
        maintainers = tuple(reviewer.name for reviewer in approving_maintainers(policy))
        self.guard_rule = Rule(GUARD_FILES, maintainers, approvals=1, humans=1, yields_to_upgrades=True)

    def for_commit(self, part: Change) -> "ReviewRules":
        """The rules for one commit of the change, which has its own authors and packages."""
        return ReviewRules(self._policy, part, self._tip)

    @cached_property
    def owners(self) -> "OwnerRules | None":
        """None unless the target has a CODEOWNERS file that is in force."""
        files = GitSnapshot(self._repo, self._tip)
        if self._policy.review.codeowners is False or not any(map(files.entry, CODEOWNERS_FILES)):
            return None
        from forge_hooks.review.owners.file import find_codeowners
        from forge_hooks.review.owners.rules import OwnerRules, is_in_force

        file = find_codeowners(files)
        if file is None or not is_in_force(file, self._policy):
            return None
        return OwnerRules(file, self._policy, self.counts_for, self._links)

    @cached_property
    def _leaves_signed_copy(self) -> bool:
        from forge_hooks.policy.updates import leaves_signed_copy

        return leaves_signed_copy(self._change, self._policy)

    def is_guard(self, path: str) -> bool:
        return self._applies(self._guards, path)

    def is_exempt(self, path: str) -> bool:
        """Whether the path needs no review. A guard file always does, except a signed copy of the shared policy."""
        if path in SHARED_FILES:
            return self._leaves_signed_copy
        # A symlink or submodule can put any files below its path, so a new one is exempt only if those would be.
        if path in self._new_links and not self._permits(self._exempt, f"{path}/file"):
            return False
        return self._permits(self._exempt, path) and not self.is_guard(path)

    def rules(self, path: str, path_in_change: str | None = None) -> list[Rule]:
        """Every rule that the path must meet. Where none of the policy's matches, it needs any one approval.

        `path_in_change` is the file's old name, if the target has renamed it to `path`.
        """
        edited = path_in_change or path
        rules = [*self._policy_rules(path, edited)] or [Rule()]
        if self.owners:
            rules += self.owners.rules(path, lambda reviewer: self.own_commit(reviewer, edited) is not None)
        return [*rules, self.guard_rule] if self.is_guard(path) else rules

    def is_stricter(self, path: str, than: str) -> bool:
        """Whether an edit of `path` may need approvals that one of `than` does not."""
        if self.is_exempt(path) or self.is_exempt(than):
            return not self.is_exempt(path)
        if any(self.counts_for(each, than) and not self.counts_for(each, path) for each in self._policy.reviewers):
            return True
        other_rules = self.rules(than)
        return not all(any(_implies(other, rule) for other in other_rules) for rule in self.rules(path))

    def counts_for(self, reviewer: Reviewer, path: str) -> bool:
        """Whether the reviewer has a way to approve this edit of the path, leaving aside who wrote it."""
        if not can_approve(self._policy, reviewer) or (is_policy_file(path) and not reviewer.keys):
            return False
        return self.is_in_paths(reviewer, path) and not (reviewer.upgrades and self.why_not_an_upgrade(path))

    def is_in_paths(self, reviewer: Reviewer, path: str) -> bool:
        """Whether the reviewer's `paths` cover the path."""
        return reviewer.paths is None or self._permits(self._reviewer_paths[reviewer.name], path)

    def own_commit(self, reviewer: Reviewer, path: str) -> str | None:
        """Where self-approval is off, a commit in which the reviewer edited the file. See `Authors.commit_by`."""
        commit = self._authors.commit_by(reviewer, path) if self._refuses_self_approval else None
        return None if commit is None or self._is_indispensable(reviewer, path) else commit

    def approves_own_work(self, reviewer: Reviewer, path: str) -> bool:
        """Whether the reviewer wrote the file, and counts for it only because nobody could take their place."""
        is_excused = self._refuses_self_approval and self._is_indispensable(reviewer, path)
        return is_excused and self._authors.commit_by(reviewer, path) is not None

    def _is_indispensable(self, reviewer: Reviewer, path: str) -> bool:
        """Unless the policy itself says `false`, an author counts where a rule could never be met without them."""
        if self._policy.review.self_approval is False:
            return False
        others = [r for r in self._policy.reviewers if r != reviewer and not r.upgrades and self.counts_for(r, path)]
        rules = [*self._policy_rules(path, path)] or [Rule()]
        rules += [self.guard_rule] if self.is_guard(path) else []
        return any(eligible(rule, [reviewer]) and missing_approvals(rule, others).total for rule in rules)

    def can_override(self, reviewer: Reviewer, path: str) -> bool:
        return may_override(self._policy, reviewer) and self.counts_for(reviewer, path) and not self.is_guard(path)

    def _policy_rules(self, path: str, path_in_change: str) -> Iterator[Rule]:
        for index in self._rule_paths.restricting(path, is_link=path in self._links, is_file_name=self._is_file_name):
            rule = self._policy.review.rules[index]
            if rule.when is None:
                yield rule
            elif reason := (self._new_packages if rule.when == "new-package" else self._weakened).get(path_in_change):
                yield rule._replace(reason=reason)

    @cached_property
    def _new_packages(self) -> dict[str, str]:
        from forge_hooks.review.approval.new_packages import files_with_new_packages

        return files_with_new_packages(self._change, self._tip, self._policy)

    def _why_not_an_upgrade(self, path: str) -> str | None:
        from forge_hooks.dependencies.upgrades import why_not_an_upgrade

        return why_not_an_upgrade(self._change, path, self._policy)

    @cached_property
    def _weakened(self) -> dict[str, str]:
        from forge_hooks.testsuite.weakening import weakened_files

        change = self._change
        weakened = weakened_files(change.before, change.after, [file.path for file in change.files])
        return {path: f"since it {action}" for path, action in weakened.items()}

    def _permits(self, globs: Globs, path: str) -> bool:
        return globs.permits(path, is_link=path in self._links, is_file_name=self._is_file_name)

    def _applies(self, globs: Globs, path: str) -> bool:
        return globs.restricts(path, is_link=path in self._links, is_file_name=self._is_file_name)

    def _names_a_file(self, name: str) -> bool:
        """Whether a plain name in the policy, such as `CHANGELOG.md` or `docs`, means a file rather than a folder.

        The target decides, not the change. Its history matters too, or one push could delete an exempt file and the
        next put a folder in its place.
        """
        if trees.folder_at(self._repo, self._tip, name):
            return False
        if splitext(name)[1]:
            return True
        commits = first_parent_commits(self._repo, self._tip)
        return any(trees.entry_at(self._repo, commit.tree, name) for commit in commits)


def _implies(rule: Rule, other: Rule) -> bool:
    """Whether any approvals that meet `rule` also meet `other`."""
    has_same_reviewers = other.reviewers is None or (
        rule.reviewers is not None and {*rule.reviewers} <= {*other.reviewers}
    )
    return has_same_reviewers and max(rule.approvals, rule.humans) >= other.approvals and rule.humans >= other.humans


class MissingApprovals(NamedTuple):
    """How many more approvals a rule needs, and how many of those must come from humans."""

    total: int
    humans: int


def eligible(rule: Rule, reviewers: Iterable[Reviewer]) -> list[Reviewer]:
    """The reviewers whose approval counts towards the rule."""
    return [reviewer for reviewer in reviewers if rule.reviewers is None or reviewer.name in rule.reviewers]


def missing_approvals(rule: Rule, approvers: Iterable[Reviewer]) -> MissingApprovals:
    approvers = list(approvers)
    if rule.yields_to_upgrades and any(reviewer.upgrades for reviewer in approvers):
        return MissingApprovals(0, 0)
    counted = eligible(rule, approvers)
    humans = max(rule.humans - sum(reviewer.is_human for reviewer in counted), 0)
    return MissingApprovals(max(rule.approvals - len(counted), humans), humans)
