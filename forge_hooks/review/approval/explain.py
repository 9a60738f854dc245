"""Words the review gate's findings: why a file does not pass, and the commands by which someone can change that."""

from collections.abc import Iterator
from contextlib import suppress

from forge_hooks.change import Change, Mode
from forge_hooks.codes.review import (
    HISTORY_REWRITTEN,
    REVIEW_MISSING,
    REVIEW_OVERRIDDEN,
    REVIEW_REJECTED,
    REVIEW_SELF,
    REVIEW_STALE,
    REVIEW_STOPPED,
)
from forge_hooks.errors import CannotCheckError, PolicyError
from forge_hooks.findings import Finding, Fix, Severity
from forge_hooks.git.branches import default_remote
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.guards import is_policy_file
from forge_hooks.policy.lookup import policy_after
from forge_hooks.policy.model import POLICY_FILE, Reviewer, Rule
from forge_hooks.policy.reviewers import human_maintainers
from forge_hooks.review.approval.contents import CONFLICT
from forge_hooks.review.approval.pending import EditStatus
from forge_hooks.review.approval.rejections import ReviewFinding
from forge_hooks.review.approval.requirements import eligible, missing_approvals
from forge_hooks.review.approval.status import ChangeReview, FileStatus
from forge_hooks.review.approval.trusted import VerifiedRecord
from forge_hooks.review.records.record import Edit, Record, Version
from forge_hooks.review.store.layout import name_prefix
from forge_hooks.util.text import count, quote


def findings_for(review: ChangeReview, status: FileStatus) -> Iterator[Finding]:
    """The file's open rejections, then the approvals that it lacks or the override that takes their place."""
    yield from (_rejected(review, finding, "error") for finding in status.blocking_findings)
    if status.override:
        yield _overridden(review, status, status.override)
    elif not status.is_approved:
        on_other_edits = (finding for finding in status.awaiting_human if finding not in status.blocking_findings)
        yield from (_rejected(review, finding, "warning") for finding in on_other_edits)
        yield _unapproved(review, status)


def still_needed(review: ChangeReview, status: FileStatus) -> str:
    """Who can still give what, such as `needs 1 more approval (lead, bot), and 1 human approval (lead)`."""
    rules = list(status.unmet)
    for rule in status.unmet:
        # Listing a rule that is met along with another would read as one more approval to get.
        if any(other is not rule and _implies(review, status, other, rule) for other in rules):
            rules.remove(rule)
    return "needs " + ", and ".join(dict.fromkeys(_describe_unmet(review, status, rule) for rule in rules))


def history_rewritten(change: Change, severity: Severity = "error") -> Finding:
    """For a change that deletes a protected branch, or takes its old tip out of its first-parent history."""
    repo, old, new = change.repo, change.target_tip, change.head
    fix = f"git pull --rebase {quote(change.push.remote or 'origin')} {quote(str(change.target))}"
    if change.deletes_ref:
        problem, fix = "may not be deleted", "have a maintainer take it out of `review.branches` first"
    elif new is None or (old and repo.kind(old) and repo.merge_base(old, new) == old):
        problem = "this merge takes its published commits out of its first-parent history"
    else:
        problem = f"would lose its commit {str(old)[:12]}"
        fix = f"keep that commit, and use `git revert` to undo anything; first run: {fix}"
    message = f"{change.target} is protected, and {problem}"
    return Finding(code=HISTORY_REWRITTEN, severity=severity, message=message, remedy=Fix(fix))


def _rejected(review: ChangeReview, finding: ReviewFinding, severity: Severity) -> Finding:
    details = finding.details
    which_version = "" if severity == "error" else "an earlier version of "
    maintainers = " or ".join(human_maintainers(review.records.policy))
    return Finding(
        code=REVIEW_REJECTED,
        severity=severity,
        id=finding.short_id,
        path=details.path,
        line=details.line,
        message=f"{finding.rejection.name} rejected {which_version}{details.path}: {details.text}",
        remedy=Fix(
            f"correct {details.path} and get the new version approved, or ask {maintainers} to waive the finding: "
            f"forge-hooks review waive {finding.short_id} --reason 'why it can stay'"
        ),
    )


def _overridden(review: ChangeReview, status: FileStatus, override: VerifiedRecord) -> Finding:
    name, reason = override.reviewer.name, override.record.reason
    return Finding(
        code=REVIEW_OVERRIDDEN,
        severity="warning",
        path=status.path,
        message=f"{name} overrode the review of {status.path} in record {override.id[:12]}: {reason}",
        remedy=Fix(f"it still {still_needed(review, status)}; {how_to_approve(review, status.path)}"),
        cause=f"in record {override.id[:12]}",
    )


def _unapproved(review: ChangeReview, status: FileStatus) -> Finding:
    path, needs = status.path, still_needed(review, status)
    if all(_can_be_met(review, status, rule) for rule in status.unmet):
        fix = how_to_approve(review, path)
    elif leavers := _leavers(review, path):
        fix = _without_leavers(review, leavers)
    else:
        fix = without_enough_reviewers(review, path)
    if status.stopped:
        code, rounds = REVIEW_STOPPED, count(review.records.policy.review.max_rounds, "rejection")
        why = f"after {rounds} only a human's approval counts"
        fix += f"; or a maintainer lets agents approve again: {reopen_command(review, path)}"
    elif author := _self_approver(status):
        commit = review.requirements.own_commit(author, path)
        edit = f"commit {commit[:12]}" if commit else "this edit"
        code, why = REVIEW_SELF, f"the approval by {author.name} does not count, since they are an author of {edit}"
    elif status.awaiting_human:
        code, why = REVIEW_MISSING, "while a human's finding is open, a human has to approve"
    elif why := next(_stale_approvals(review, status), ""):
        code = REVIEW_STALE
    else:
        code, why = REVIEW_MISSING, next(_ignored_approvals(review, path), "")
    message = f"{path} {needs}" + (f": {why}" if why else "")
    return Finding(code=code, path=path, message=message, remedy=Fix(fix), cause=f"that each {needs}")


def _self_approver(status: FileStatus) -> Reviewer | None:
    """An author whose approval would otherwise have counted towards a rule that is not met."""
    authors = (author for rule in status.unmet for author in eligible(rule, status.self_approvers))
    return min(authors, key=lambda author: author.name, default=None)


def _can_still_approve(review: ChangeReview, status: FileStatus, rule: Rule) -> list[Reviewer]:
    others = (r for r in eligible(rule, review.records.policy.reviewers) if r not in status.approvers)
    others = (r for r in others if review.requirements.counts_for(r, review.pending.path_on_target(status.path)))
    leavers = _leavers(review, status.path)
    return [r for r in others if r.name not in leavers and not review.why_not_counted(r, status.path)]


def _leavers(review: ChangeReview, path: str) -> list[str]:
    """The maintainers whom this edit of the policy removes. Their approval counts, but they may be gone."""
    if path == POLICY_FILE:
        with suppress(PolicyError):
            staying = {reviewer.name for reviewer in policy_after(review.pending.change).reviewers}
            # With no reviewer left, review is being switched off, and nobody has to have gone.
            return [name for name in human_maintainers(review.records.policy) if staying and name not in staying]
    return []


def _without_leavers(review: ChangeReview, leavers: list[str]) -> str:
    policy, rules = review.records.policy, review.requirements
    staying = (r for r in policy.reviewers if r.name in human_maintainers(policy) and r.name not in leavers)
    ways = ["push it to a branch with --no-verify, and have an administrator land it past the check"]
    if authors := [reviewer.name for reviewer in staying if rules.own_commit(reviewer, POLICY_FILE) is not None]:
        ways.insert(0, f"have someone else commit this edit, so that {' or '.join(authors)} can approve it")
    ways.append(f"if {' or '.join(leavers)} can still sign, {how_to_approve(review, POLICY_FILE)}")
    return "; or ".join(ways)


def _can_be_met(review: ChangeReview, status: FileStatus, rule: Rule) -> bool:
    return not missing_approvals(rule, [*status.approvers, *_can_still_approve(review, status, rule)]).total


def _implies(review: ChangeReview, status: FileStatus, strict: Rule, other: Rule) -> bool:
    """Whether any approvals that meet the first rule meet the other too."""
    more, fewer = (missing_approvals(rule, status.approvers) for rule in (strict, other))
    reviewers, others = (set(_can_still_approve(review, status, rule)) for rule in (strict, other))
    return bool(reviewers) and reviewers <= others and more.total >= fewer.total and more.humans >= fewer.humans


def _describe_unmet(review: ChangeReview, status: FileStatus, rule: Rule) -> str:
    """What a rule still needs and who can give it, such as `1 more human approval (lead, second)`."""
    missing, humans = missing_approvals(rule, status.approvers)
    if status.stopped or (status.awaiting_human and not humans):
        humans = missing if status.stopped else 1
    can_sign = _can_still_approve(review, status, rule)
    names = ", ".join(r.name for r in can_sign if r.is_human or humans < missing) or "no other reviewer can give one"
    if rule is review.requirements.guard_rule:
        return f"the approval of a human maintainer ({names}), since it is a guard file"
    has_some = any(r.is_human or humans < missing for r in eligible(rule, status.approvers))
    kind = ("more " if has_some else "") + ("human " if humans == missing else "")
    by_humans = f", {humans} by a human" if 0 < humans < missing else ""
    return f"{count(missing, f'{kind}approval')}{by_humans} ({names}) {rule.reason}".rstrip()


def _stale_approvals(review: ChangeReview, status: FileStatus) -> Iterator[str]:
    """A sentence for each recent approval of the file that was meant for this change and no longer counts."""
    path = status.path
    later_versions: set[Version | None] = set()

    def may_be_for_this_change(record: Record) -> bool:
        # Most approvals of a file are of earlier edits that landed, and say nothing about this one.
        return record.files[path].new not in later_versions or review.pending.makes_same_edit(path, record.files[path])

    for old in review.recent_versions(path):
        for approval in review.records.starting_from(path, "approve", old, may_be_for_this_change):
            if approval.reviewer not in status.approvers and (why := _why_stale(review, approval, path)):
                yield f"the approval by {approval.name} {why}"
        later_versions.add(old)


def _why_stale(review: ChangeReview, approval: VerifiedRecord, path: str) -> str | None:
    edit_status, target = review.edit_status(approval.record, path), review.records.target
    if edit_status is EditStatus.APPLIES:
        if approval.reviewer.upgrades and (why := review.why_not_counted(approval.reviewer, path)):
            return f"does not count: {why}"
        other = review.first_stale_file(approval)
        return other and f"also covers {other}, which would not land as approved"
    if edit_status in (EditStatus.LANDED, EditStatus.UNDONE):
        is_replay = review.pending.makes_same_edit(path, approval.record.files[path])
        return "has been used already: that edit landed before" if is_replay else None
    if why := review.signed_renames.why_stale(approval.record, path):
        return f"does not cover what {target} has changed in the renamed file since, as {why}"
    if edit_status is EditStatus.CONFLICTS:
        return f"conflicts with what {target} has changed in the file since"
    if edit_status is EditStatus.UNRELATED:
        return f"starts from a commit or a version of the file that {target} has not had"
    if _later_approvals_complete_it(review, approval, path):
        return "is for a part of this edit, and commits that were approved one by one have to land one by one"
    return "is for other content"


def _later_approvals_complete_it(review: ChangeReview, approval: VerifiedRecord, path: str) -> bool:
    """Whether a chain of further approvals leads from this approval's result to the change's."""
    reached = [approval.record.files[path].new]
    for version in reached:
        for later in review.records.starting_from(path, "approve", version):
            if later.record.files[path].new not in reached:
                reached.append(later.record.files[path].new)
    return review.pending.edit_from_base(path).new in reached[1:]


def _ignored_approvals(review: ChangeReview, path: str) -> Iterator[str]:
    """A sentence for each approval of exactly this edit that has the wrong repository, branch, key or reviewer."""
    edit = review.pending.edit_from_base(path)
    for envelope in review.records.store.about(path, name_prefix("approve", edit.old)):
        why = review.records.why_ignored(envelope.record, path)
        why = why or ("was dismissed in the browser" if review.records.is_dismissed(envelope) else None)
        if why and envelope.record.files[path] == edit and review.records.store.has_valid_signature(envelope):
            yield f"an approval of this content {why}"


def own_approval_warnings(review: ChangeReview, status: FileStatus) -> Iterator[Finding]:
    """An author's approval that had to count does not pass for a colleague's, unless a colleague has approved too."""
    authors = sorted(r.name for r in status.approvers if review.requirements.approves_own_work(r, status.path))
    if authors and len(authors) == len(status.approvers):
        yield Finding(
            code=REVIEW_SELF,
            severity="warning",
            path=status.path,
            message=f"{status.path} is approved only by its author ({', '.join(authors)}), whom its rules require",
            remedy=Fix("have a second person approve it too: forge-hooks review approve"),
            cause="approved only by its author",
        )


def how_to_approve(review: ChangeReview, path: str) -> str:
    """The steps that get the file approved, starting with a rebase where an approval would not count without one."""
    change, approve = review.pending.change, "a reviewer runs: forge-hooks review approve"
    if any(each.is_host for each in review.records.policy.reviewers) and not is_policy_file(path):
        approve = "a reviewer approves the pull request in the browser, or runs: forge-hooks review approve"
    if _needs_rebase(review, path):
        return f"{_rebase_command(review)}; then {approve} --target {quote(review.records.target)}"
    return f"{'' if change.head else 'with the change staged, '}{approve} {flags_selecting(change)}"


def without_enough_reviewers(review: ChangeReview, path: str) -> str:
    """The ways out where too few reviewers could approve the file, because of who wrote it or of their `paths`."""
    policy, rules = review.records.policy, review.requirements
    ways = ["have a maintainer add a reviewer who can approve it: forge-hooks reviewer add NAME KEYS_FILE"]
    if any(rules.own_commit(reviewer, path) is not None for reviewer in policy.reviewers):
        # For a guard file, adding a reviewer is itself an edit that the same maintainer could not approve.
        ways = ["have someone who need not approve it make this edit", *([] if rules.is_guard(path) else ways)]
        if policy.review.self_approval is None:
            ways.append(f"set `self_approval = true` under [review] in {POLICY_FILE}, and land that first")
    if names := [reviewer.name for reviewer in policy.reviewers if rules.can_override(reviewer, path)]:
        flags = flags_selecting(review.pending.change)
        ways.append(f"{' or '.join(names)} runs: forge-hooks review override {flags} --reason 'why it cannot wait'")
    return "; or ".join(ways)


def reopen_command(review: ChangeReview, path: str) -> str:
    return f"forge-hooks review reopen {quote(path)} {flags_selecting(review.pending.change)} --reason 'what changed'"


def flags_selecting(change: Change) -> str:
    """The flags that make a `review` command in another clone select this change."""
    if change.push.merged_request:
        return f"--pr {change.push.merged_request} --target {quote(str(change.target))}"
    head = change.authored_head
    revision = head and head[:12]
    if change.base and (change.mode is Mode.RANGE or (change.mode is Mode.CI and change.push.ref)):
        revision = f"{change.base[:12]}..{revision}"  # The target may have these commits already.
    return f"{f'--rev {revision}' if head else '--staged'} --target {quote(str(change.target))}"


def _needs_rebase(review: ChangeReview, path: str) -> bool:
    """Whether the target has changed the file in such a way that even a new approval would be stale."""
    pending, change = review.pending, review.pending.change
    if pending.edit_on_target(path).new == CONFLICT:
        return True
    if path in pending.renames_of_edited_files:
        return bool(review.signed_renames.why_rebase_first(path))
    if pending.tip == change.base and change.authored_head == change.head:
        return False
    fork, edit = change.base, pending.edit_from_base(path)
    with suppress(CannotCheckError):  # A shallow clone may not be able to tell.
        if (head := change.authored_head) and head != change.head and pending.tip:
            fork = pending.authored_fork
            edit = Edit(*(pending.contents.version(entry_at(change.repo, commit, path)) for commit in (fork, head)))
        return pending.edit_status(path, edit, fork) not in (EditStatus.APPLIES, EditStatus.UNRELATED)
    return False


def _rebase_command(review: ChangeReview) -> str:
    change, target = review.pending.change, review.records.target
    remote = default_remote(change.repo, target)
    # Without the flag, git would drop a commit that has landed and been reverted.
    rebase = "git rebase --reapply-cherry-picks"
    if remote is None or (change.mode is not Mode.CI and change.repo.ref(f"refs/heads/{target}") == review.pending.tip):
        return f"{rebase} {quote(target)}"
    return f"git fetch {quote(remote)} && {rebase} {quote(f'{remote}/{target}')}"
