"""SARIF 2.1.0, with the fields that GitHub's code scanning requires."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from forge_hooks.codes.model import Code
from forge_hooks.codes.table import CODES
from forge_hooks.findings import Finding, Report
from forge_hooks.output.code_scanning import fingerprinted, location_of, message_with_fix
from forge_hooks.output.json import dumps
from forge_hooks.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(report: Report) -> str:
    codes = sorted({finding.code for finding in report.findings})
    driver = {"name": "forge-hooks", "version": __version__, "rules": [_rule(code) for code in codes]}
    run = {
        "tool": {"driver": driver},
        "invocations": [_invocation(report)],
        "results": [
            _result(finding, codes.index(finding.code), fingerprint)
            for finding, fingerprint in fingerprinted(report.findings)
        ],
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(code: Code) -> dict[str, Any]:
    code = CODES.get(code, code)  # A stored task has only the name.
    return {
        "id": code,
        "name": code.title().replace("-", ""),
        "shortDescription": _message(code.summary),
        "fullDescription": _message(f"{code.summary} {code.reason}"),
        "help": _message(code.fix),
        "properties": {"tags": [code.gate]},
    }


def _invocation(report: Report) -> dict[str, Any]:
    invocation: dict[str, Any] = {"executionSuccessful": report.status != "error", "exitCode": report.exit_code}
    if report.status == "error":
        notes = [{"level": "error", "message": _message(message_with_fix(finding))} for finding in report.findings]
        invocation["toolExecutionNotifications"] = notes
    return invocation


def _result(finding: Finding, rule_index: int, fingerprint: str) -> dict[str, Any]:
    path, line = location_of(finding)
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(message_with_fix(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(path), "region": {"startLine": line}}}],
        "partialFingerprints": {"forgeHooksFinding/v1": fingerprint},
    }


def _artifact(path: str) -> dict[str, str]:
    """A file's location. `lockfiles FILE` can name one outside the repository, which needs an absolute URI."""
    if Path(path).is_absolute():
        return {"uri": Path(path).as_uri()}
    return {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> dict[str, str]:
    """A message object. Escapes `{0}` and `[text](target)`, which SARIF reads as a placeholder and a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "]\\x28")}
