"""The record of one pass of a task, and its JSON form."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from forge_hooks.codes.model import Code
from forge_hooks.codes.scope import TASK_STATE_UNREADABLE
from forge_hooks.errors import UPGRADE_FIX, CannotCheckError
from forge_hooks.findings import PATH_CLASSES, Finding, Fix, Report
from forge_hooks.policy.limits import PathLimit
from forge_hooks.policy.model import Age, Check, ScopePolicy
from forge_hooks.util.package_urls import PackageId
from forge_hooks.util.text import quote

STATE_VERSION = 1
PASS_VERSION = 2
"""A pass needs it only if it has checks, which an older release would leave out."""

_FINDING_DETAILS = ("package", "purl", "output")

_Value = TypeVar("_Value")


class Marker(NamedTuple):
    """A line that a task added to postpone work. `kind` is "todo" or "skip"."""

    kind: str
    path: str
    line: int


class CheckResult(NamedTuple):
    name: str
    status: str
    """One of passed, failed, skipped (none of its paths changed) and not-run."""
    problem: str | None = None
    output: str = ""


class PassResult(NamedTuple):
    """What is recorded when a pass ends."""

    report: Report
    end_snapshot: str
    """The snapshot taken when the pass ended."""
    markers: tuple[Marker, ...] = ()
    abandoned: bool = False
    """Whether the process of its `task run` died, so that a later command ended it."""
    restored: bool = False
    """Whether every refused path has been put back. Any difference since then is later work, and must stay."""
    checks: tuple[CheckResult, ...] = ()


class Pass(NamedTuple):
    """One attempt at a task, with the scope and policy that it started with."""

    number: int
    """Passes are numbered from 1 in each work tree, so their order never depends on a clock."""
    token: str
    """A random id. `task run` puts it in the environment, so that its processes can find their pass."""
    name: str
    brief: str | None
    """What the task was asked to do, from `--brief`."""
    first_number: int
    """The number of the task's first pass. It is this pass's own number unless `--continue` was given."""
    limits: tuple[PathLimit, ...]
    """The paths that it may change: those of each role, and then the task's own."""
    policy: ScopePolicy
    branch: str | None
    baseline: str
    """The snapshot that changes are measured from: the one taken when the task's first pass started."""
    start_snapshot: str
    """The snapshot taken when this pass started."""
    concurrent_writers: tuple[int, ...] = ()
    """The numbers of the writing passes that were open when this one started."""
    command: tuple[str, ...] = ()
    """The program of `task run`. Empty for `task start`."""
    result: PassResult | None = None
    """None while the pass is open."""
    checks: tuple[Check, ...] = ()

    @property
    def writes(self) -> bool:
        """False for a read-only pass."""
        return all(limit.paths or limit.spec for limit in self.limits)

    @property
    def outcome(self) -> str:
        if self.result is None:
            return "open"
        return "abandoned" if self.result.abandoned else self.result.report.status

    def __str__(self) -> str:
        return f"task {self.name}, pass {self.number}"


def encode(record: Pass) -> bytes:
    """The pass as JSON. The keys are the stored format, so they do not follow the names of the fields."""
    policy = record.policy
    document = {
        "version": STATE_VERSION,
        "number": record.number,
        "token": record.token,
        "name": record.name,
        "brief": record.brief,
        "first": record.first_number,
        "limits": [
            {"kind": limit.kind, "name": limit.name, "paths": limit.paths, "spec": limit.spec}
            for limit in record.limits
        ],
        "policy": {"forbidden": policy.forbidden, "environment": policy.environment, "reserved": policy.reserved},
        "branch": record.branch,
        "baseline": record.baseline,
        "snapshot": record.start_snapshot,
        "beside": record.concurrent_writers,
        "command": record.command,
        "ending": record.result and _encode_result(record.result),
    }
    if record.checks:
        checks = [
            {"name": check.name, "run": check.run, "paths": check.paths, "timeout": check.timeout.text}
            for check in record.checks
        ]
        document |= {"version": PASS_VERSION, "checks": checks}
    return json.dumps(document, indent=2).encode() + b"\n"


def _encode_result(result: PassResult) -> dict[str, Any]:
    report = result.report
    return {
        "abandoned": result.abandoned,
        "restored": result.restored,
        "checkpoint": result.end_snapshot,
        "base": report.base,
        "head": report.head,
        "scope": report.scope,
        "findings": list(map(_encode_finding, report.findings)),
        "markers": [{"kind": marker.kind, "path": marker.path, "line": marker.line} for marker in result.markers],
        **({"checks": {check.name: check.status for check in result.checks}} if result.checks else {}),
    }


def _encode_finding(finding: Finding) -> dict[str, Any]:
    return {
        "gate": finding.gate,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "fix": finding.fix,
        "path": finding.path,
        "cause": finding.cause,
        **({"line": finding.line} if finding.line else {}),
        **{key: value for key in _FINDING_DETAILS if (value := getattr(finding, key))},
    }


def read(file: Path) -> Pass:
    """Read and validate a stored pass."""
    data = file.read_bytes()  # Given bytes, `json` handles a byte-order mark and UTF-16.
    try:
        document = json.loads(data)
        require_supported_version(_expect(int, document["version"]), file, PASS_VERSION)
        record = _decode_pass(document)
        if record.number != int(file.stem):
            raise ValueError(f"it describes pass {record.number}")
        return record
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise unreadable_state(file, cause) from error


def require_supported_version(version: int, file: Path, supported: int = STATE_VERSION) -> None:
    if version > supported:
        raise CannotCheckError(
            f"{file} has format version {version}, and this forge-hooks reads up to {supported}",
            UPGRADE_FIX,
            code=TASK_STATE_UNREADABLE,
        )


def unreadable_state(file: Path, cause: str) -> CannotCheckError:
    """The error for a state file that is damaged."""
    return CannotCheckError(
        f"the task state in {file} cannot be read: {cause}",
        f"repair the file, or discard what it records: mv {quote(str(file))} {quote(f'{file}.damaged')}",
        code=TASK_STATE_UNREADABLE,
    )


def _decode_pass(document: dict[str, Any]) -> Pass:
    limits = tuple(
        PathLimit(
            _expect(str, limit["kind"]),
            _expect(str, limit["name"]),
            _expect_list(str, limit["paths"]),
            _optional_text(limit["spec"]),
        )
        for limit in document["limits"]
    )
    if not limits:
        raise ValueError("it has no limits")
    policy = document["policy"]
    return Pass(
        number=_expect(int, document["number"]),
        token=_expect(str, document["token"]),
        name=_expect(str, document["name"]),
        brief=_optional_text(document["brief"]),
        first_number=_expect(int, document["first"]),
        limits=limits,
        policy=ScopePolicy(
            _expect_list(str, policy["forbidden"]),
            _expect_list(str, policy["environment"]),
            _expect_list(str, policy["reserved"]),
        ),
        branch=_optional_text(document["branch"]),
        baseline=_expect(str, document["baseline"]),
        start_snapshot=_expect(str, document["snapshot"]),
        concurrent_writers=_expect_list(int, document["beside"]),
        command=_expect_list(str, document["command"]),
        result=None if document["ending"] is None else _decode_result(document["ending"]),
        checks=tuple(map(_decode_check, document["checks"])) if document["version"] > 1 else (),
    )


def _decode_check(document: dict[str, Any]) -> Check:
    paths = None if document["paths"] is None else _expect_list(str, document["paths"])
    check = Check(
        _expect(str, document["name"]),
        _expect_list(str, document["run"]),
        paths,
        Age(_expect(str, document["timeout"])),
    )
    if not (check.run and check.timeout.seconds):
        raise ValueError(f"the check {check.name} cannot run")
    return check


def _decode_result(document: dict[str, Any]) -> PassResult:
    scope = {name: list(_expect_list(str, document["scope"][name])) for name in PATH_CLASSES}
    report = Report(
        mode="task",
        findings=tuple(map(_decode_finding, document["findings"])),
        base=_optional_text(document["base"]),
        head=_optional_text(document["head"]),
        files=sum(map(len, scope.values())),
        scope=scope,
    )
    markers = (
        Marker(_expect(str, marker["kind"]), _expect(str, marker["path"]), _expect(int, marker["line"]))
        for marker in document["markers"]
    )
    abandoned, restored = _expect(bool, document["abandoned"]), _expect(bool, document["restored"])
    checks = tuple(CheckResult(name, _expect(str, status)) for name, status in dict(document.get("checks", {})).items())
    return PassResult(report, _expect(str, document["checkpoint"]), tuple(markers), abandoned, restored, checks)


def _decode_finding(document: dict[str, Any]) -> Finding:
    return Finding(
        code=Code(_expect(str, document["code"]), _expect(str, document["gate"])),
        severity="warning" if document["severity"] == "warning" else "error",
        message=_expect(str, document["message"]),
        remedy=Fix(_optional_text(document["fix"])),
        path=_optional_text(document["path"]),
        cause=_optional_text(document["cause"]),
        line=_expect(int, document["line"]) if "line" in document else None,
        package=_optional_text(document.get("package")),
        package_id=PackageId.of_purl(_expect(str, document["purl"])) if "purl" in document else None,
        output=_optional_text(document.get("output")),
    )


def _expect(kind: type[_Value], value: object) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is not of type {kind.__name__}")
    return value


def _expect_list(kind: type[_Value], values: object) -> tuple[_Value, ...]:
    return tuple(_expect(kind, value) for value in _expect(list, values))


def _optional_text(value: object) -> str | None:
    return None if value is None else _expect(str, value)
