"""The audit as text, JSON and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, get_args

from forge_hooks.codes.review import REVIEW_OVERRIDDEN
from forge_hooks.findings import Finding, ReviewResult, ReviewSummary, Signature
from forge_hooks.git.history import CommitDetails
from forge_hooks.output import json, text
from forge_hooks.util.text import count, printable
from forge_hooks.util.times import iso_time

_COLUMNS = ("commit", "subject", "author", "time", "result", "approvers", "records", "findings", "signed", "reasons")


class Step(NamedTuple):
    """One commit of the first-parent history, and what the gates made of it."""

    commit: str
    details: CommitDetails
    review: ReviewSummary
    findings: tuple[Finding, ...]
    approved_in: str | None
    """If it was approved together with other commits, their range."""
    signatures: tuple[Signature, ...]
    """Those that count, and any override that approvals have since replaced. Oldest first."""

    @property
    def is_refused(self) -> bool:
        return self.review.result == "unreviewed" or any(finding.severity == "error" for finding in self.findings)


def status_of(steps: Sequence[Step]) -> str:
    return "refused" if any(step.is_refused for step in steps) else "passed"


def as_text(target: str, steps: Sequence[Step], colour: bool) -> str:
    results = Counter(step.review.result for step in steps)
    totals = [f"{results[result]} {result}" for result in get_args(ReviewResult) if results[result]]
    if failing := sum(any(f.severity == "error" and f.gate != "review" for f in step.findings) for step in steps):
        totals.append(f"{failing} with errors from other checks")
    summary = f"forge-hooks: {status_of(steps)} (audit of {printable(target)}, {count(len(steps), 'commit')})"
    lines = [line for step in steps for line in _text_lines(step, colour)]
    return "\n".join([*lines, *([""] if lines else []), summary + (f": {', '.join(totals)}" if totals else "")]) + "\n"


def as_json(steps: Sequence[Step]) -> str:
    return json.dumps({"version": 1, "status": status_of(steps), "steps": [_json_step(step) for step in steps]})


def as_csv(steps: Sequence[Step]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(map(_as_plain_text, _csv_row(step)) for step in steps)
    return stream.getvalue()


def _text_lines(step: Step, colour: bool) -> Iterator[str]:
    details = step.details
    yield printable(
        f"{step.commit[:12]}  {iso_time(details.committer.time)}  {step.review.result:<12}  "
        f"{details.subject} ({details.author.name})"
    )
    for signature in step.signatures:
        verb = "overridden" if signature.kind == "override" else "approved"
        reason = f": {signature.reason}" if signature.reason else ""
        yield printable(f"  signed      {iso_time(signature.time)}  {verb} by {signature.reviewer}{reason}")
    if step.approved_in:
        yield f"  as part of  {'..'.join(commit[:12] for commit in step.approved_in.split('..'))}"
    # The override's own line has said it already.
    findings = (finding for finding in step.findings if finding.code != REVIEW_OVERRIDDEN)
    yield from (f"  {line}" for line in text.paragraphs(findings, colour).splitlines() if line)


def _json_step(step: Step) -> dict[str, Any]:
    return {
        "commit": step.commit,
        "subject": step.details.subject,
        "author": _author(step),
        "time": step.details.committer.time,
        "result": step.review.result,
        "approvers": _signers(step),
        "records": step.review.records,
        "findings": [json.finding_fields(finding) for finding in step.findings],
        "signatures": [_json_signature(signature) for signature in step.signatures],
        "approved_in": step.approved_in,
    }


def _json_signature(signature: Signature) -> dict[str, Any]:
    return {name: getattr(signature, name) for name in ("id", "reviewer", "kind", "time", "reason")}


def _csv_row(step: Step) -> tuple[str, ...]:
    signatures = step.signatures
    return (
        step.commit,
        step.details.subject,
        _author(step),
        iso_time(step.details.committer.time),
        step.review.result,
        " ".join(_signers(step)),
        " ".join(step.review.records),
        " ".join(dict.fromkeys(f"{finding.severity}[{finding.code}]" for finding in step.findings)),
        ", ".join(f"{each.reviewer} {iso_time(each.time)}" for each in signatures),
        ", ".join(f"{each.reviewer}: {each.reason}" for each in signatures if each.reason),
    )


def _as_plain_text(cell: str) -> str:
    """Put an apostrophe where a formula could start. Some spreadsheets also begin a new cell at a semicolon."""
    return re.sub(r"(^|;)(?=[ \"]*[-=+@\uff1d\uff0b\uff0d\uff20])", r"\1'", printable(cell))


def _signers(step: Step) -> list[str]:
    return sorted({*step.review.approvers, *step.review.overridden_by})


def _author(step: Step) -> str:
    return f"{step.details.author.name} <{step.details.author.email}>"
