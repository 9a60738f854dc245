"""Saying why a file does not pass review, and who can change that."""

from collections.abc import Iterator

from forge_hooks.change import Change
from forge_hooks.findings import Finding, Severity
from forge_hooks.policy.model import Rule
from forge_hooks.review import remedies
from forge_hooks.review.dispute import Objection
from forge_hooks.review.layout import name_prefix
from forge_hooks.review.ledger import Signed, human_maintainers
from forge_hooks.review.proposal import Fate
from forge_hooks.review.record import Record, Version
from forge_hooks.review.verdict import Case, Standing, eligible, shortfall
from forge_hooks.text import count, quote


def findings_for(case: Case, standing: Standing) -> Iterator[Finding]:
    yield from (_objection(case, found, "error") for found in standing.vetoes)
    if not standing.is_approved:
        others = (found for found in standing.awaiting_human if found not in standing.vetoes)
        yield from (_objection(case, found, "warning") for found in others)
        yield _unapproved(case, standing)


def history_rewritten(change: Change, severity: Severity = "error") -> Finding:
    repo, old, new = change.repo, change.target_tip, change.head
    fix = f"git pull --rebase {quote(change.remote or 'origin')} {quote(str(change.target))}"
    if change.deletes_ref:
        what, fix = "may not be deleted", "have a maintainer take it out of `review.branches` first"
    elif new is None or (old and repo.kind(old) and repo.merge_base(old, new) == old):
        what = "would have its published commits on the side of a merge, off its first-parent line"
    else:
        what, fix = f"would lose its commit {str(old)[:12]}", f"build on it, and undo with `git revert`: {fix}"
    message = f"{change.target} is protected, and {what}"
    return Finding(gate="review", code="history-rewritten", severity=severity, message=message, fix=fix)


def _objection(case: Case, objection: Objection, severity: Severity) -> Finding:
    remark, reviewer = objection.remark, objection.rejection.reviewer
    content = "" if severity == "error" else "an earlier version of "
    maintainers = " or ".join(human_maintainers(case.ledger.policy))
    return Finding(
        gate="review",
        code="review-rejected",
        severity=severity,
        id=objection.short_id,
        path=remark.path,
        line=remark.line,
        message=f"{reviewer.name} rejected {content}{remark.path}: {remark.text}",
        fix=f"mend it and have it approved, or have {maintainers} run: "
        f"forge-hooks review waive {objection.short_id} --reason 'why it can stay'",
    )


def _unapproved(case: Case, standing: Standing) -> Finding:
    path = standing.path
    needs = "needs " + ", and ".join(dict.fromkeys(_need(case, standing, rule) for rule in standing.unmet))
    fix = remedies.approving(case, path)
    if standing.stopped:
        code, rounds = "review-stopped", count(case.ledger.policy.review.max_rounds, "rejection")
        why = f"after {rounds} only a human's approval counts"
        fix += f"; or a maintainer: {remedies.reopening(case, path)}"
    elif standing.awaiting_human:
        code, why = "review-missing", "while a human's finding is open, a human has to approve"
    elif why := next(_stale_approvals(case, standing), ""):
        code = "review-stale"
    else:
        code, why = "review-missing", next(_ignored_approvals(case, path), "")
    message = f"{path} {needs}" + (f": {why}" if why else "")
    return Finding(gate="review", code=code, path=path, message=message, fix=fix, cause=f"that each {needs}")


def _need(case: Case, standing: Standing, rule: Rule) -> str:
    missing, humans = shortfall(rule, standing.approvers)
    if standing.stopped or (standing.awaiting_human and not humans):
        humans = missing if standing.stopped else 1
    able = [r for r in eligible(rule, case.ledger.policy.reviewers) if r not in standing.approvers and r.keys]
    names = ", ".join(r.name for r in able if r.is_human or humans < missing) or "nobody is left"
    if rule is case.demands.guard_rule:
        return f"as a guard file the approval of a human maintainer ({names})"
    noun = ("more " if eligible(rule, standing.approvers) else "") + ("human " if humans == missing else "")
    return (
        count(missing, f"{noun}approval") + (f", {humans} by a human" if 0 < humans < missing else "") + f" ({names})"
    )


def _stale_approvals(case: Case, standing: Standing) -> Iterator[str]:
    path = standing.path
    later: set[Version | None] = set()

    def worth_a_look(record: Record) -> bool:
        # Most approvals of a file are of its past, which says nothing about this change.
        return record.files[path].new not in later or case.proposal.repeats(path, record.files[path])

    for old in case.recent_versions(path):
        for approval in case.ledger.starting_from(path, "approve", old, worth_a_look):
            if approval.reviewer not in standing.approvers and (why := _why_stale(case, approval, path)):
                yield f"the approval by {approval.reviewer.name} {why}"
        later.add(old)


def _why_stale(case: Case, approval: Signed, path: str) -> str | None:
    fate, target = case.fate(approval.record, path), case.ledger.target
    if fate is Fate.CARRIES:
        other = case.left_behind(approval)
        return other and f"also covers {other}, which this change does not have as approved"
    if fate in (Fate.LANDED, Fate.UNDONE):
        return (
            "is spent: that edit has landed once" if case.proposal.repeats(path, approval.record.files[path]) else None
        )
    if fate is Fate.CONFLICTS:
        return f"does not carry over what {target} has changed in the file since"
    if fate is Fate.UNRELATED:
        return f"starts from a state that {target} has not had"
    if _is_continued(case, approval, path):
        return "is for a part of this edit, and commits that were approved one by one have to land one by one"
    return "is for other content"


def _is_continued(case: Case, approval: Signed, path: str) -> bool:
    """Whether further approvals lead from its content to the change's."""
    reached = [approval.record.files[path].new]
    for version in reached:
        for found in case.ledger.starting_from(path, "approve", version):
            if found.record.files[path].new not in reached:
                reached.append(found.record.files[path].new)
    return case.proposal.as_written(path).new in reached[1:]


def _ignored_approvals(case: Case, path: str) -> Iterator[str]:
    edit = case.proposal.as_written(path)
    for envelope in case.ledger.store.about(path, name_prefix("approve", edit.old)):
        why = case.ledger.why_ignored(envelope.record)
        if why and envelope.record.files[path] == edit and case.ledger.store.is_authentic(envelope):
            yield f"an approval of this content {why}"
