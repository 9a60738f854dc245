"""Findings, and the report that lists them with the result."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from forge_hooks.codes.general import POLICY_INVALID
from forge_hooks.codes.model import Code
from forge_hooks.errors import ForgeError
from forge_hooks.util.package_urls import PackageId

Severity = Literal["error", "warning"]
Status = Literal["passed", "refused", "error"]
PathClass = Literal["work", "environment", "out_of_scope", "reserved", "forbidden"]
ChangeKind = Literal["added", "upgraded", "downgraded", "changed", "removed"]
Mark = Literal[
    "new-package", "major", "install-script", "source", "hash", "guard-weakened", "exemption", "runs-automatically"
]
ReviewResult = Literal["not-required", "approved", "overridden", "unreviewed"]
"""From best to worst."""

PATH_CLASSES: tuple[PathClass, ...] = ("work", "environment", "out_of_scope", "reserved", "forbidden")


class Fix(NamedTuple):
    """The way out of a finding."""

    advice: str | None = None
    """What to do, in words."""
    command: str | None = None
    """A command that does it."""
    exception: str | None = None
    """A command that has the policy allow the change as it is."""
    discards_edits: bool = False
    """Whether the command takes the finding's path out of the change by undoing its edits in the work tree."""

    def __str__(self) -> str:
        correction = ": ".join(filter(None, (self.advice, self.command)))
        return ", or run: ".join(filter(None, (correction, self.exception)))


class Finding(NamedTuple):
    """One problem, with its code, place and fix. Its text is raw: each output format does its own escaping."""

    code: Code
    message: str
    severity: Severity = "error"
    remedy: Fix = Fix()
    path: str | None = None
    line: int | None = None
    package: str | None = None
    package_id: PackageId | None = None
    id: str | None = None
    """A reviewer's finding has an id, by which it is answered or waived."""
    ref: str | None = None
    """The pushed ref that the finding is about."""
    excerpt: str | None = None
    cause: str | None = None
    """Text output groups findings that share a code and a cause: "and 2 more <cause>: a, b"."""
    would_refuse: bool = False
    """Whether this is a warning only because the policy's `warn` names its gate or code."""
    in_sample: bool = False
    """Whether its file is a sample or fixture that nothing installs from, so that it only warns."""
    other_gate: str | None = None
    """The gate that reports it, where that is not the one that declares its code."""
    output: str | None = None
    """The last lines that a failed check printed."""
    from_shared_policy: bool = False
    """Whether it comes from the shared policy's `deny`, to which the repository's own `warn` does not apply."""

    @classmethod
    def of_error(cls, error: ForgeError, gate: str | None = None) -> "Finding":
        gate = gate or ("policy" if error.code == POLICY_INVALID else "general")
        return cls(error.code, error.message, remedy=Fix(error.fix), path=error.path, line=error.line, other_gate=gate)

    @property
    def gate(self) -> str:
        return self.other_gate or self.code.gate

    @property
    def fix(self) -> str | None:
        return str(self.remedy) or None

    @property
    def purl(self) -> str | None:
        return self.package_id.purl if self.package_id else None

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two findings about the same problem, even if their wording differs."""
        return self.code, self.path, self.line, self.package, self.id


class DependencyChange(NamedTuple):
    """How one package of one lockfile changed. Credentials in its text are hidden, but nothing is escaped."""

    path: str
    ecosystem: str
    package: str
    kind: ChangeKind
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    marks: tuple[Mark, ...] = ()
    sources: tuple[str, ...] = ()
    """The new sources behind the mark `source`."""
    published: float | None = None
    """When the latest of the new versions was published, in seconds since 1970, if a registry said so."""


class UnreadableLockfile(NamedTuple):
    path: str
    reason: str


class DependencyDiff(NamedTuple):
    """The package changes of a change, risky ones first, and the lockfiles whose changes are not all known."""

    changes: tuple[DependencyChange, ...] = ()
    unreadable: tuple[UnreadableLockfile, ...] = ()


class Signature(NamedTuple):
    """Who signed a record that counts, and when."""

    time: int
    """By the signer's own clock."""
    reviewer: str
    kind: str
    reason: str
    id: str


class ReviewSummary(NamedTuple):
    """What the review gate made of a change, whether or not `warn` lets it land."""

    result: ReviewResult = "not-required"
    signatures: tuple[Signature, ...] = ()
    """The approvals and overrides that count for at least one file, oldest first."""

    @property
    def approvers(self) -> tuple[str, ...]:
        return self._signers("approve")

    @property
    def overridden_by(self) -> tuple[str, ...]:
        return self._signers("override")

    @property
    def records(self) -> tuple[str, ...]:
        return tuple(sorted(signature.id for signature in self.signatures))

    def _signers(self, kind: str) -> tuple[str, ...]:
        return tuple(sorted({signature.reviewer for signature in self.signatures if signature.kind == kind}))

    @classmethod
    def of_all(cls, parts: Sequence["ReviewSummary"]) -> "ReviewSummary":
        """The worst result of the parts, with all their signatures."""
        return cls(
            max((part.result for part in parts), key=get_args(ReviewResult).index, default="not-required"),
            tuple(sorted({signature for part in parts for signature in part.signatures})),
        )


def empty_split() -> dict[PathClass, list[str]]:
    """An empty list of paths for each class."""
    return {name: [] for name in PATH_CLASSES}


class Report(NamedTuple):
    """The findings of a check, and its status: passed, refused or error."""

    mode: str = ""
    findings: tuple[Finding, ...] = ()
    base: str | None = None
    head: str | None = None
    files: int = 0
    """How many files were checked."""
    scope: dict[PathClass, list[str]] = empty_split()
    """The changed paths, by the class that the scope gate gave them."""
    dependencies: DependencyDiff = DependencyDiff()
    """Empty unless the check was asked for it."""
    review: ReviewSummary = ReviewSummary()
    failure: int | None = None
    """The exit code, if the check could not be completed."""
    is_unverified: bool = False
    """The change adds packages, and the registries were not asked or did not answer."""

    @classmethod
    def of_error(cls, mode: str, error: ForgeError) -> "Report":
        return cls(mode=mode, findings=(Finding.of_error(error),), failure=error.exit_code)

    @property
    def paths(self) -> list[str]:
        """The changed paths of all classes."""
        return [path for paths in self.scope.values() for path in paths]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def status(self) -> Status:
        if self.failure is not None:
            return "error"
        return "refused" if self.errors else "passed"

    @property
    def exit_code(self) -> int:
        return self.failure or int(self.status == "refused")


def combine(mode: str, reports: Sequence[Report]) -> Report:
    """Merge reports. A finding that an earlier report already has is dropped; repeats within one report are kept."""
    findings: list[Finding] = []
    earlier: set[object] = set()
    for report in reports:
        findings += [finding for finding in report.findings if _duplicate_key(finding) not in earlier]
        earlier.update(map(_duplicate_key, report.findings))
    return Report(
        mode=mode,
        findings=tuple(findings),
        base=reports[0].base if reports else None,
        head=reports[0].head if reports else None,
        files=sum(report.files for report in reports),
        scope={name: sorted({path for report in reports for path in report.scope[name]}) for name in PATH_CLASSES},
        dependencies=DependencyDiff(
            tuple(dict.fromkeys(change for report in reports for change in report.dependencies.changes)),
            tuple(dict.fromkeys(file for report in reports for file in report.dependencies.unreadable)),
        ),
        review=ReviewSummary.of_all([report.review for report in reports]),
        failure=next((report.failure for report in reports if report.failure), None),
        is_unverified=any(report.is_unverified for report in reports),
    )


def _duplicate_key(finding: Finding) -> tuple[object, ...]:
    return finding.identity, finding.message, finding.severity
