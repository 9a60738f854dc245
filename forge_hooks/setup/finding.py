"""Builds the findings that `doctor` reports."""

from forge_hooks.codes.model import Code
from forge_hooks.findings import Finding, Fix, Severity


def setup_finding(code: Code, message: str, fix: str | None, severity: Severity = "error") -> Finding:
    return Finding(code=code, message=message, remedy=Fix(fix), severity=severity, other_gate="setup")
