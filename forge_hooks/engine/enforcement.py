"""Decides which findings refuse a change. The gates only report, and nothing else changes a severity."""

from forge_hooks.codes.lockfiles import SOURCE_CREDENTIALS, SOURCE_INSECURE, SOURCE_NOT_ALLOWED
from forge_hooks.codes.registry import REGISTRY_UNREACHABLE
from forge_hooks.codes.scope import PATH_FORBIDDEN, SECRET_FOUND
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Finding, Report
from forge_hooks.policy.model import Policy
from forge_hooks.policy.warn import only_warns


def enforce(report: Report, policy: Policy) -> Report:
    """The final report."""

    def enforced(finding: Finding) -> Finding:
        if finding.in_sample:
            return as_advice(finding)
        if finding.severity == "error" and report.failure is None and only_warns(finding, policy):
            message = f"{finding.message} (would be refused without `warn` in the policy)"
            return finding._replace(severity="warning", message=message, would_refuse=True)
        return finding

    report = report._replace(findings=tuple(map(enforced, report.findings)))
    report = _without_repeated_secrets(report)
    codes = {finding.code for finding in report.errors}
    # A registry that the policy refuses is never asked, and that refusal is a verdict.
    if REGISTRY_UNREACHABLE in codes and codes.isdisjoint((SOURCE_NOT_ALLOWED, SOURCE_INSECURE)):
        return report._replace(failure=CannotCheckError.exit_code)
    return report


def as_advice(finding: Finding) -> Finding:
    """For what does not refuse the change here, but would somewhere else."""
    return finding._replace(severity="warning")


def _without_repeated_secrets(report: Report) -> Report:
    """A secret needs no finding of its own in a forbidden file, or in a package's address that is refused for it."""
    files = {each.path for each in report.errors if each.code == PATH_FORBIDDEN}
    lines = {(each.path, each.line) for each in report.errors if each.code == SOURCE_CREDENTIALS}

    def is_repeat(finding: Finding) -> bool:
        return finding.code == SECRET_FOUND and (finding.path in files or (finding.path, finding.line) in lines)

    return report._replace(findings=tuple(each for each in report.findings if not is_repeat(each)))
