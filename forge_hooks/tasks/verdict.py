"""The whole verdict on a pass: its scope, the lockfile gate, its tests and the policy's checks."""

from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.engine.files import check_lockfiles_between
from forge_hooks.findings import Report
from forge_hooks.git.own_host import own_host
from forge_hooks.tasks.check import check_pass, starting_policy, written_by_checks
from forge_hooks.tasks.records.record import CheckResult, Pass
from forge_hooks.tasks.secrets import SavedFiles
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.testsuite.weakening import weakening_findings
from forge_hooks.util.snapshot import FolderSnapshot, Kind


class Verdict(NamedTuple):
    report: Report
    """The policy's `warn` is not applied yet."""
    checks: tuple[CheckResult, ...]
    before: TreeState
    now: TreeState


def judge(workspace: Workspace, current: Pass, *, with_checks: bool, deadline: float | None = None) -> Verdict:
    before, now = workspace.before_and_now(current)
    report = check_pass(workspace, current, before, now)
    old, new = SavedFiles(workspace, before, before.files), _FilesOnDisk(workspace, now)
    lockfiles = Report()
    changed = sorted(set(report.paths) - written_by_checks(workspace, current, before, now))
    if changed:
        # As at the commit, what is trusted comes from HEAD, and not from edits that were there before the task.
        committed = SavedFiles(workspace, before, before.committed)
        policy, ignore_case = starting_policy(workspace.repo, before, now), workspace.repo.ignore_case
        lockfiles = check_lockfiles_between(
            committed, new, changed, policy, [old], ignore_case=ignore_case, own_host=lambda: own_host(workspace.repo)
        )
    findings = [*lockfiles.findings, *weakening_findings(old, new, changed)]
    results = tuple(CheckResult(check.name, "not-run") for check in current.checks)
    # A check such as `uv run pytest` would install the package that was just refused.
    if with_checks and current.checks and not lockfiles.errors:
        from forge_hooks.tasks.checks.run import check_findings, run_checks

        results, carried, after = run_checks(workspace, current, before, now, set(changed), deadline)
        if after.files != now.files or after.staged != now.staged or after.head != now.head:
            before, now = carried, after
            report = check_pass(workspace, current, before, now)
        findings += check_findings(current, results)
    report = report._replace(findings=(*report.findings, *findings), is_unverified=lockfiles.is_unverified)
    return Verdict(report, results, before, now)


class _FilesOnDisk(FolderSnapshot):
    """The files of the work tree that git does not ignore."""

    def __init__(self, workspace: Workspace, now: TreeState) -> None:
        super().__init__(workspace.repo.root)
        self._now = now

    def paths(self) -> Iterator[str]:
        return (path for path in self._now.files if not self._now.ignores(path))

    def kind(self, path: str) -> Kind | None:
        return super().kind(path) if path in self._now.files and not self._now.ignores(path) else None
