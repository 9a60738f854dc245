"""The JSON report."""

import json
from typing import Any

from forge_hooks.findings import Finding, Report, ReviewSummary
from forge_hooks.util.text import LOG_COMMAND, escape_surrogates, redact

_REQUIRED_FIELDS = ("gate", "code", "severity", "path", "line", "package", "message", "fix")
_OPTIONAL_FIELDS = ("id", "purl", "ref", "would_refuse", "output")


def render(report: Report) -> str:
    return dumps(document(report))


def dumps(value: object) -> str:
    """Serialize to JSON, hiding credentials and escaping text that a CI runner would take for a log command."""
    return LOG_COMMAND.sub(r"\1\\u005b", json.dumps(redacted(value), indent=2)) + "\n"


def redacted(value: Any) -> Any:
    """The data with credentials hidden, and lone surrogates escaped, in each of its strings."""
    if isinstance(value, dict):
        return {key: redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item) for item in value]
    return escape_surrogates(redact(value)) if isinstance(value, str) else value


def document(report: Report) -> dict[str, Any]:
    """The report as the data that `--format json` prints."""
    return {
        "version": 1,
        "status": report.status,
        "mode": report.mode,
        "base": report.base,
        "head": report.head,
        "findings": [finding_fields(finding) for finding in report.findings],
        "scope": {name: list(paths) for name, paths in report.scope.items()},
        **({} if report.review.result == "not-required" else {"review": _review(report.review)}),
    }


def _review(review: ReviewSummary) -> dict[str, Any]:
    return {
        "result": review.result,
        "approvers": list(review.approvers),
        "records": list(review.records),
        "overridden_by": list(review.overridden_by),
    }


def finding_fields(finding: Finding) -> dict[str, Any]:
    names = (*_REQUIRED_FIELDS, *(name for name in _OPTIONAL_FIELDS if getattr(finding, name)))
    return {name: redacted(getattr(finding, name)) for name in names}
