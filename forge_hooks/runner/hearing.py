"""One run of an automated reviewer: whether it is asked, what it signs, and what is reported."""

from collections.abc import Callable, Iterator
from functools import cached_property

from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding, Report
from forge_hooks.review import explain, signing
from forge_hooks.review.ledger import Signed
from forge_hooks.review.own_records import counted_verdict
from forge_hooks.review.record import Record
from forge_hooks.review.remedies import flags_naming
from forge_hooks.review.signing import Signer
from forge_hooks.review.subject import Subject
from forge_hooks.runner.asking import NoVerdictError, Panel, RefusedError, ask
from forge_hooks.runner.packet import Exhibit, exhibits
from forge_hooks.runner.secrets import Secrets
from forge_hooks.text import quote

_SUMMARY_LENGTH = 2000


class Hearing:
    def __init__(self, subject: Subject, signer: Signer) -> None:
        _require_agent(signer)
        if not subject.change.files:
            raise UsageError(f"there is nothing to review in {subject}", "name the change with --rev REV or --staged")
        self.subject, self.signer = subject, signer
        pending = set(subject.case.paths())
        self._paths = [path for path in subject.paths if path in pending]

    @cached_property
    def _files(self) -> list[Exhibit]:
        return exhibits(self.subject.change, self._paths, Secrets(self.subject.policy))

    @cached_property
    def _shown(self) -> list[str]:
        return [file.path for file in self._files if not file.withheld]

    def earlier_verdict(self) -> Signed | None:
        """A rejection may be about a withheld file, and an approval never is."""
        subject, reviewer = self.subject, self.signer.reviewer
        return counted_verdict(subject, reviewer, self._paths) or counted_verdict(subject, reviewer, self._shown)

    def has_a_question(self) -> bool:
        return bool(self._shown) and not any(self._stopped(self.subject))

    def hear(self, panel: Panel, tell: Callable[[str], None]) -> Record:
        """The panel's verdict, to be signed."""
        answer = ask(self.subject, self._files, panel, tell)
        summary = answer.summary[:_SUMMARY_LENGTH]
        if answer.passed:
            return signing.approval(self.subject, self.signer, self._shown, summary)
        return signing.rejection(self.subject, self.signer, answer.findings, self._paths, summary)

    def report(self) -> Report:
        """By the records as they are now."""
        subject = self.subject.refreshed()
        return self._report([*self._unseen(subject), *self._fix_list(subject), *self._stopped(subject)])

    def failure(self, error: NoVerdictError) -> Report:
        finding = Finding.of_error(error, "review")
        return self._report([finding], None if isinstance(error, RefusedError) else error.exit_code)

    def _report(self, findings: list[Finding], failure: int | None = None) -> Report:
        change = self.subject.change
        return Report(
            mode=change.mode,
            findings=tuple(findings),
            base=change.base,
            head=change.head,
            files=len(self._paths),
            failure=failure,
        )

    def _fix_list(self, subject: Subject) -> Iterator[Finding]:
        """Every open finding about this content, whoever raised it."""
        for standing in map(subject.case.standing, self._paths):
            if standing.vetoes:
                yield from (found for found in explain.findings_for(subject.case, standing) if found.id)

    def _stopped(self, subject: Subject) -> Iterator[Finding]:
        for standing in map(subject.case.standing, self._paths):
            if standing.stopped and not standing.is_approved:
                yield from (found for found in explain.findings_for(subject.case, standing) if not found.id)

    def _unseen(self, subject: Subject) -> Iterator[Finding]:
        change = flags_naming(subject.change)
        for file in self._files:
            if file.withheld and not subject.case.standing(file.path).is_approved:
                yield Finding(
                    gate="review",
                    code="review-missing",
                    severity="warning" if self._shown else "error",
                    path=file.path,
                    message=f"{file.path} is {file.withheld}, so the reviewer was not shown it and does not approve it",
                    fix=f"a human runs: forge-hooks review approve {change} -- {quote(file.path)}",
                )


def _require_agent(signer: Signer) -> None:
    name = signer.reviewer.name
    if signer.reviewer.is_human:
        raise UsageError(
            f"the key is that of {name}, a human, and a command's verdict is never a human's",
            "name an agent's key with --key; to add one: forge-hooks reviewer add bot PUBKEY_FILE --agent",
        )
    if not signer.enrolled:
        raise UsageError(f"the policy that lists {name} has not landed", "land it on the default branch first")
