"""Keeps a protected tag off content that has been on its branch with no approval.

The review gate judges where a push leaves a branch. The commits on the way there can hold anything.
"""

from collections.abc import Iterator
from functools import cache

from forge_hooks.audit.branch import LandedBranch
from forge_hooks.audit.runs import ApprovedRuns
from forge_hooks.codes.review import REVIEW_MISSING
from forge_hooks.events.push import Push
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.objects import FileChange
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.model import Policy
from forge_hooks.review.approval.contents import Contents
from forge_hooks.util.text import quote


def tags_on_unreviewed_content(push: Push, named_policy: Policy | None) -> Iterator[Finding]:
    """A finding for each such tag. A branch's tip, before or after the push, has passed the gate and needs no audit."""
    after, policy = push.after, named_policy or push.policy
    if after is None:
        return
    protected = sorted(filter(policy.is_protected, after.tips), key=lambda name: name != after.find_default())
    tips = {after.tips[name] for name in protected}
    tips.update(each.target_tip for each in push.changes if each.target_tip and policy.is_protected(each.target))

    @cache
    def audit_of(name: str) -> _BranchAudit:
        return _BranchAudit(LandedBranch(push.repo, name, after.tips[name], named_policy, after))

    for change in push.changes:
        ref, commit = change.push.ref or "", change.head
        if policy.is_protected_tag(ref) and commit and commit not in tips and not change.initial:
            audits = (audit for audit in map(audit_of, protected) if commit in audit.branch.numbers)
            if (audit := next(audits, None)) and (problem := audit.problem_with(audit.branch.numbers[commit])):
                message = f"the tag {ref.removeprefix('refs/tags/')} is protected, and {problem[0]}"
                yield Finding(code=REVIEW_MISSING, ref=ref, message=message, remedy=Fix(problem[1]))


class _BranchAudit:
    def __init__(self, branch: LandedBranch) -> None:
        self.branch = branch
        self._short_ids = [commit.id[:12] for commit in branch.commits]
        self._contents = Contents(branch.repo)
        self._run_of = cache(ApprovedRuns(branch).run_of)

    def problem_with(self, tagged: int) -> tuple[str, str] | None:
        """Why a tag may not be on this commit, and the fix.

        Content that the tip still has is trusted. So an unapproved edit before the tag matters only if the file is
        edited again after it. Earlier commits than the tagged one are searched only if that edit is unapproved too.
        """
        branch, ids = self.branch, self._short_ids
        edited_later, unapproved_later = set[str](), set[str]()
        for number in range(tagged + 1, len(ids)):
            run = self._run_of(number)
            if run and run.first <= tagged:
                return f"{ids[tagged]} is only a part of what was approved", f"tag {ids[run.last]}, where that ends"
            edited_later.update(branch.files(number))
            unapproved_later.update(() if run else branch.files(number))
        for number in range(tagged, 0 if unapproved_later else max(tagged - 1, 0), -1):
            suspects = (edited_later if number == tagged else unapproved_later).intersection(branch.files(number))
            paths = [path for path in suspects if self._has_edit(tagged, branch.files(number)[path])]
            if paths and not self._run_of(number):
                approve = f"forge-hooks review approve --rev {ids[number]} --target {quote(branch.target)}"
                return (
                    f"has the edit of {min(paths)} in {ids[number]}, which nobody approved",
                    f"tag the tip of {branch.target}; or a reviewer runs: {approve}",
                )
        return None

    def _has_edit(self, number: int, file: FileChange) -> bool:
        contents, entry = self._contents, entry_at(self.branch.repo, self.branch.commits[number].id, file.path)
        return contents.contains_edit(file.path, contents.edit_of(file), contents.version(entry))
