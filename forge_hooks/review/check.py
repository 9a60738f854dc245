"""The review findings for a change, and the answers to what the other gates ask of review."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from forge_hooks.change import Change
from forge_hooks.codes.review import REVIEW_UNPUBLISHED
from forge_hooks.findings import Finding, Fix, Report, ReviewSummary
from forge_hooks.git import trees
from forge_hooks.git.branches import branch_tip, default_branch, default_remote
from forge_hooks.git.history import FirstParentHistory
from forge_hooks.policy.guards import CODEOWNERS_FILES, POLICY_FILES
from forge_hooks.policy.lookup import approval_target, last_valid_policy, stays_on_topic_branch
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.policy.reviewers import approving_maintainers
from forge_hooks.review.approval import explain
from forge_hooks.review.approval.contents import Contents
from forge_hooks.review.approval.result import file_statuses, refused_files, summarize
from forge_hooks.review.approval.status import ChangeReview, FileStatus
from forge_hooks.review.change_review import review_of, review_of_policy_edit
from forge_hooks.review.records.record import Version
from forge_hooks.review.store.reader import known_tips


def report_on(change: Change, policy: Policy) -> Report:
    """The review findings for a change, and who approved it."""
    if change.deletes_ref or (change.push.ref and change.target_tip and not _extends_first_parent_history(change)):
        return _report(change, [explain.history_rewritten(change)], ReviewSummary("unreviewed"))
    warnings = []
    if upstream := _commit_merged_by_pull(change):
        warnings.append(explain.history_rewritten(change, "warning"))
        change = _without_cleanly_merged_files(change, upstream)
    review = review_of(change, policy)
    statuses = file_statuses(review)
    findings = [finding for status in statuses for finding in explain.findings_for(review, status)]
    if all(status.passes for status in statuses) and (later := _after_edit_of_rules(change, policy, statuses)):
        report = report_on(*later)
        if report.review.result == "unreviewed":
            return report
    if change.push.remote and all(status.passes for status in statuses):
        warnings += _unpublished_record_warnings(change, policy)
    warnings += (warning for status in statuses for warning in explain.own_approval_warnings(review, status))
    if statuses and (policy.review.codeowners or review.requirements.owners):
        from forge_hooks.review.owners.rules import warnings_for

        paths = map(review.pending.path_on_target, review.paths())
        warnings += warnings_for(review.pending.change, review.requirements.owners, paths)
    return _report(change, [*warnings, *findings, *review.records.store.warnings], summarize(statuses))


def report_on_policy_edit(change: Change, policy: Policy) -> Report:
    """The review findings for the policy file alone, which needs a human maintainer's approval and no other."""
    if upstream := _commit_merged_by_pull(change):
        change = _without_cleanly_merged_files(change, upstream)
    review = review_of_policy_edit(change, policy)
    statuses = file_statuses(review, only=POLICY_FILE)
    findings = [finding for status in statuses for finding in explain.findings_for(review, status)]
    return _report(change, findings, summarize(statuses))


def policy_edit_approved(change: Change, policy: Policy) -> bool:
    """Whether a human maintainer has approved the change's edit of the policy, and no open finding blocks it."""
    if change.head and change.repo.kind(change.head) != "commit":
        return False
    reviews = (review_of_policy_edit(each, policy) for each in _as_it_may_land(change, policy))
    return any(POLICY_FILE in review.paths() and not refused_files(review, only=POLICY_FILE) for review in reviews)


def approved_by_human(change: Change, policy: Policy, path: str) -> bool:
    """Whether a human approved the file's content as the change leaves it, and no open finding blocks it."""
    return any(_has_human_approval(review_of(each, policy), path) for each in _as_it_may_land(change, policy))


def approved_by_maintainer(change: Change, policy: Policy, path: str) -> bool:
    """Whether a human maintainer has approved the change's edit of the file, and no open finding blocks it."""
    if change.head and change.repo.kind(change.head) != "commit":
        return False
    maintainers = approving_maintainers(policy)
    for review in (review_of(each, policy) for each in _as_it_may_land(change, policy)):
        approvers = (approval.reviewer for approval in review.approvals(path, whole_records=False))
        if any(each in maintainers and not review.why_not_counted(each, path) for each in approvers):
            return not review.rejections_of(path).blocking_findings
    return False


def _has_human_approval(review: ChangeReview, path: str) -> bool:
    content, rejections = review.pending.edit_from_base(path).new, review.rejections_of(path)
    approvals = review.records.about(path, "approve", lambda record: record.files[path].new == content)
    by_humans = (a for a in approvals if a.reviewer.is_human and not review.why_not_counted(a.reviewer, path))
    return not all(map(rejections.is_withdrawn, by_humans)) and not rejections.blocking_findings


def _report(change: Change, findings: Iterable[Finding], summary: ReviewSummary) -> Report:
    return Report(mode=change.mode.value, findings=tuple(findings), review=summary)


def _after_edit_of_rules(
    change: Change, policy: Policy, statuses: Sequence[FileStatus]
) -> tuple[Change, Policy] | None:
    """The commits that follow an edit of the policy or CODEOWNERS and were approved apart from it, and their policy.

    They have to meet the new rules too, since history will not show that they came in the same push.
    """
    repo, base, head = change.repo, change.base, change.head
    follows_own_policy = change.policy_commit == base
    rule_files = {*CODEOWNERS_FILES, *POLICY_FILES} if follows_own_policy else {*CODEOWNERS_FILES}
    if not (base and head and base == change.target_tip) or rule_files.isdisjoint(file.path for file in change.files):
        return None
    history = FirstParentHistory(repo, head)
    records = {each.id: each.record for status in statuses for each in (*status.records, status.override) if each}
    for commit in (history.commits(base, head) or [])[:-1]:
        if not (edited := rule_files.intersection(history.changes(commit))):
            continue
        later = replace(change.since(commit.id), target_tip=commit.id)
        later_paths = {file.path for file in later.files}
        together = (record.files for record in records.values() if not edited.isdisjoint(record.files))
        if not any(later_paths.intersection(files) for files in together):
            if edited.intersection(POLICY_FILES):
                policy = last_valid_policy(repo, commit.id).policy
            later = replace(later, policy_commit=commit.id) if follows_own_policy else later
            return (later, policy) if policy.is_protected(change.target) else None
    return None


def _extends_first_parent_history(change: Change) -> bool:
    """Whether the branch's old tip is in the first-parent history of its new tip."""
    repo, old_tip = change.repo, change.target_tip
    return repo.kind(str(old_tip)) == "commit" and old_tip in FirstParentHistory(repo, change.head)


def _as_it_may_land(change: Change, policy: Policy) -> Iterator[Change]:
    """A change to a topic branch, as a change to each branch that its approvals may be signed for."""
    if not stays_on_topic_branch(change, policy):
        yield change
        return
    repo = change.repo
    default = change.push.default_branch or default_branch(repo)
    yield _retargeted(
        change, default, change.policy_commit if change.push.default_branch else branch_tip(repo, default)
    )
    if (target := approval_target(change, policy)) != default:
        yield _retargeted(change, target, branch_tip(repo, target))


def _retargeted(change: Change, target: str, tip: str | None) -> Change:
    repo, change = change.repo, replace(change, target=target, target_tip=tip)
    if change.head and tip and repo.kind(change.head) == "commit":
        return change.since(repo.merge_base(tip, change.head))
    return change


def _commit_merged_by_pull(change: Change) -> str | None:
    """The remote's tip of the target, if the commit being made merges it in, as `git pull --no-rebase` does."""
    repo = change.repo
    if len(change.merge.other_parents) != 1 or change.base is None or change.target_tip != change.base:
        return None
    remote, merged = default_remote(repo, change.target), change.merge.other_parents[0]
    remote_tip = repo.ref(f"refs/remotes/{remote}/{change.target}") if remote else None
    return merged if merged == remote_tip and merged not in FirstParentHistory(repo, change.base) else None


def _without_cleanly_merged_files(change: Change, upstream: str) -> Change:
    """Leave out the files that are exactly the clean merge of HEAD and `upstream`. They bring nothing new to review."""
    repo, contents = change.repo, Contents(change.repo)
    commits = repo.merge_base(str(change.base), upstream), change.base, upstream

    def merged(path: str) -> Version | None:
        return contents.merge(path, *(contents.version(trees.entry_at(repo, commit, path)) for commit in commits))

    return replace(change, files=tuple(f for f in change.files if contents.version(f.new) != merged(f.path)))


def _unpublished_record_warnings(change: Change, policy: Policy) -> Iterator[Finding]:
    """A warning for each file that passes in this clone but would fail with the remote's records alone."""
    remote = change.push.remote
    if set(known_tips(change.repo)) <= set(change.push.store_tips):
        return
    from forge_hooks.review.store.sync import sync_command

    fix = Fix(sync_command(change.repo, remote))
    for status in refused_files(review_of(change, policy, change.push.store_tips)):
        yield Finding(
            code=REVIEW_UNPUBLISHED,
            severity="warning",
            path=status.path,
            message=f"{status.path} needs a review record that is not on {remote} yet, so a check there will fail",
            remedy=fix,
            cause="with records that are not published there",
        )
