"""What the gates say: findings, and the report that gathers them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from forge_hooks.errors import ForgeError

Severity = Literal["error", "warning"]
Status = Literal["passed", "refused", "error"]
PathClass = Literal["work", "environment", "out_of_scope", "reserved", "forbidden"]

GATES = ("lockfiles", "scope", "review")
PATH_CLASSES: tuple[PathClass, ...] = ("work", "environment", "out_of_scope", "reserved", "forbidden")


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One thing that is wrong. Its text is raw: each output format does its own escaping."""

    gate: str
    code: str
    message: str
    severity: Severity = "error"
    fix: str | None = None
    path: str | None = None
    line: int | None = None
    package: str | None = None
    purl: str | None = None
    id: str | None = None
    """A reviewer's finding has an id, by which it is answered or waived."""
    ref: str | None = None
    """The pushed ref that the finding is about."""
    excerpt: str | None = None
    cause: str | None = None
    """Findings with one code and cause are one paragraph of text: "and 2 more <cause>: a, b"."""


class PackageChange(NamedTuple):
    """The versions of one package in one lockfile, before and after. No versions means absent."""

    path: str
    package: str
    old: tuple[str, ...]
    new: tuple[str, ...]


def empty_split() -> dict[PathClass, list[str]]:
    return {name: [] for name in PATH_CLASSES}


@dataclass(frozen=True, kw_only=True)
class Report:
    """The verdict on a change or an audit."""

    mode: str
    findings: tuple[Finding, ...] = ()
    base: str | None = None
    head: str | None = None
    files: int = 0
    """How many files were judged."""
    scope: dict[PathClass, list[str]] = field(default_factory=empty_split)
    packages: tuple[PackageChange, ...] = ()
    failure: int | None = None
    """The exit code, where there is no verdict."""

    @classmethod
    def of_error(cls, mode: str, error: ForgeError) -> "Report":
        gate = "policy" if error.code == "policy-invalid" else "general"
        finding = Finding(
            gate=gate, code=error.code, message=error.message, fix=error.fix, path=error.path, line=error.line
        )
        return cls(mode=mode, findings=(finding,), failure=error.exit_code)

    @property
    def status(self) -> Status:
        if self.failure is not None:
            return "error"
        return "refused" if any(finding.severity == "error" for finding in self.findings) else "passed"

    @property
    def exit_code(self) -> int:
        return self.failure or int(self.status == "refused")
