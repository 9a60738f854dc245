"""Checks what a pass has changed against its scope."""

from collections.abc import Iterable, Iterator

from forge_hooks.codes.model import Code
from forge_hooks.codes.scope import (
    PATH_FORBIDDEN,
    PATH_OUT_OF_SCOPE,
    PATH_RESERVED,
    SECRET_FOUND,
    SPEC_NOT_APPROVED,
    TASK_OVERLAP,
)
from forge_hooks.engine.files import verdict_on
from forge_hooks.findings import Finding, Fix, PathClass, Report, empty_split
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy, worktree_policy
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.scope.classifier import Classifier
from forge_hooks.scope.explain import finding_for
from forge_hooks.tasks import fixes
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.secrets import secret_findings
from forge_hooks.tasks.snapshot.compare import TaskChanges, changes_since
from forge_hooks.tasks.snapshot.credentials import may_hold_credentials
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace

_PATH_REFUSALS = (PATH_FORBIDDEN, PATH_RESERVED, PATH_OUT_OF_SCOPE)


def check_pass(workspace: Workspace, current: Pass, before: TreeState, now: TreeState) -> Report:
    """Classify every path that differs between two states of the work tree, and report those not allowed."""
    repo = workspace.repo
    changes = changes_since(repo, before, now, classifier_for(repo, current))
    only_copies = {path for path in changes.paths & before.files.keys() if _is_ignored_credential_file(path, before)}
    classifier = classifier_for(repo, current).for_change(changes.links, before.has_file).protecting(only_copies)
    writers = [
        (other, classifier_for(repo, other).for_change(changes.links, before.has_file))
        for other in _concurrent_writers(workspace, current)
    ]
    undo_commits = fixes.uncommit(repo, current, before) if changes.committed else None
    split = empty_split()
    findings: list[Finding] = []
    from_checks = written_by_checks(workspace, current, before, now) - changes.committed
    for path in sorted(changes.paths | now.new_caches):
        allowed_to = (other for other, scope in writers if _class_of(path, scope, changes, before) == "work")
        if writer := next(allowed_to, None):
            findings.append(_overlap_warning(path, writer))
            continue
        path_class = "environment" if path in now.new_caches else _class_of(path, classifier, changes, before)
        # A check runs the task's code, so it is no way around the reserved and forbidden paths.
        if path in from_checks and path_class in ("work", "out_of_scope"):
            path_class = "environment"
        split[path_class].append(path)
        if finding := finding_for(classifier, path, path_class, Fix()):
            findings.append(_with_fix(finding, current, changes, before, undo_commits))
    work = [path for path in split["work"] if not classifier.is_forbidden(path)]
    findings += _spec_findings(repo, current, before.head, work)
    own_paths = {path for paths in split.values() for path in paths} - from_checks
    if current.writes or own_paths:
        findings += secret_findings(workspace, starting_policy(repo, before, now).scope, before, now, own_paths)
    files = sum(map(len, split.values()))
    return Report(mode="task", findings=tuple(findings), base=before.head, head=now.head, files=files, scope=split)


def written_by_checks(workspace: Workspace, current: Pass, before: TreeState, now: TreeState) -> set[str]:
    """The files that only the task's checks changed. One that the task went on to stage is the task's own."""
    if not current.checks:
        return set()
    from forge_hooks.tasks.checks.memory import CheckMemory

    written = CheckMemory(workspace.folder, current).written_by_checks(now)
    return {path for path in written if now.staged.get(path) == before.staged.get(path)}


def enforce_starting_policy(repo: Repository, report: Report) -> Report:
    """Make a pass's report final, using the policy of the commit that the task started from."""
    report = verdict_on(report, _policy_at_start(repo, report.base))
    return report._replace(findings=without_repeats(report.findings, report, SECRET_FOUND))


def without_repeats(findings: Iterable[Finding], report: Report, code: Code) -> tuple[Finding, ...]:
    """A path that the task may not change needs no second error: putting it back corrects both."""
    refused = {error.path for error in report.errors if error.code in _PATH_REFUSALS}
    return tuple(finding for finding in findings if finding.code != code or finding.path not in refused)


def _policy_at_start(repo: Repository, base: str | None) -> Policy:
    return last_valid_policy(repo, base if base and repo.kind(base) else None).policy


def starting_policy(repo: Repository, before: TreeState, now: TreeState) -> Policy:
    """The policy from the start of the task, or the one that has landed since. A pass records only a part of it."""
    file = before.files.get(POLICY_FILE)
    if POLICY_FILE not in before.committed and file and file == now.files.get(POLICY_FILE):
        return worktree_policy(repo)
    return _policy_at_start(repo, before.landed_tip or before.head)


def _is_ignored_credential_file(path: str, before: TreeState) -> bool:
    return may_hold_credentials(path) and before.ignores(path)


def _class_of(path: str, classifier: Classifier, changes: TaskChanges, before: TreeState) -> PathClass:
    deleted = path not in changes.written
    if deleted and classifier.is_forbidden(path) and path not in before.staged and classifier.violated_limit(path):
        return "out_of_scope"  # Deleting a forbidden file cleans the repository, but this one was never in it.
    return classifier.classify(path, deleted=deleted)


def _with_fix(
    finding: Finding, current: Pass, changes: TaskChanges, before: TreeState, undo_commits: str | None
) -> Finding:
    """Add the command that undoes an error, which depends on whether and where the path was committed."""
    if finding.severity == "warning":
        return finding
    if branch := changes.on_other_branches.get(str(finding.path)):
        message, cause = f"{finding.message} (committed on {branch})", f"{finding.cause}, on {branch}"
        return finding._replace(message=message, cause=cause, remedy=Fix(command=fixes.reset_branch(branch, before)))
    restore = fixes.restore(current)
    if finding.path in changes.committed:
        command = f"{undo_commits} && {restore}" if undo_commits else f"{restore} && {fixes.COMMIT_RESTORED}"
        fix = Fix(command=command, discards_edits=not undo_commits)
        if finding.code == PATH_FORBIDDEN and not undo_commits:
            rebase = f"git rebase --interactive {str(before.landed_tip)[:12]}"
            fix = Fix("remove it from the commits that add it", rebase)
        return finding._replace(cause=f"{finding.cause}, in commits", remedy=fix)
    if finding.path in before.clashes:
        fix = Fix("ask the user to check how the conflict was resolved; a new task starts from the result")
        return finding._replace(cause=f"{finding.cause}, in a conflict with landed work", remedy=fix)
    return finding._replace(remedy=Fix(command=restore, discards_edits=True))


def refused_paths(report: Report) -> set[str]:
    """The paths that `task restore` would put back."""
    unapproved = (finding.path for finding in report.findings if finding.code == SPEC_NOT_APPROVED)
    scope = report.scope
    return {*scope["forbidden"], *scope["reserved"], *scope["out_of_scope"], *filter(None, unapproved)}


def classifier_for(repo: Repository, current: Pass) -> Classifier:
    """A classifier for the policy and limits that the pass recorded when it started."""
    return Classifier(current.policy, current.limits, ignore_case=repo.ignore_case)


def _concurrent_writers(workspace: Workspace, current: Pass) -> list[Pass]:
    """For a read-only pass, the writing passes that have been open at any time since its task started."""
    if current.writes:
        return []
    numbers = {*current.concurrent_writers, *range(current.first_number + 1, workspace.store.next_number())}
    return [other for number in sorted(numbers) if (other := workspace.store.find(number)) and other.writes]


def _overlap_warning(path: str, writer: Pass) -> Finding:
    return Finding(
        code=TASK_OVERLAP,
        severity="warning",
        path=path,
        message=f"{path} changed, and is attributed to {writer}, which was open at the same time",
        remedy=Fix("to tell the two apart, give each a work tree: git worktree add --detach ../reader"),
        cause=f"attributed to {writer}",
    )


def _spec_findings(repo: Repository, current: Pass, base: str | None, work: list[str]) -> Iterator[Finding]:
    limits = [limit for limit in current.limits if limit.spec]
    if not limits or not work:
        return
    from forge_hooks.engine.pipeline import check_specs
    from forge_hooks.events import local

    # Use the reviewers from the start of the task, so that it cannot commit a new key and approve its own spec.
    yield from check_specs(local.worktree(repo), _policy_at_start(repo, base), limits, work)
