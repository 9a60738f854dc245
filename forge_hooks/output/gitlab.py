"""GitLab's Code Quality report."""

from typing import Any

from forge_hooks.findings import Finding, Report
from forge_hooks.output.code_scanning import fingerprinted, location_of, message_with_fix
from forge_hooks.output.json import dumps

_SEVERITIES = {"error": "critical", "warning": "minor"}


def render(report: Report) -> str:
    return dumps([_issue(report, finding, fingerprint) for finding, fingerprint in fingerprinted(report.findings)])


def _issue(report: Report, finding: Finding, fingerprint: str) -> dict[str, Any]:
    path, line = location_of(finding)
    return {
        "description": message_with_fix(finding),
        "check_name": finding.code,
        "fingerprint": fingerprint,
        "severity": "blocker" if report.status == "error" else _SEVERITIES[finding.severity],
        "location": {"path": path, "lines": {"begin": line}},
    }
