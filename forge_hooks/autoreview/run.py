"""The steps of `review run`, from the selected change to the report."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from forge_hooks.autoreview.attempts import NoVerdictError, ReviewerCommands, RunRefusedError, ask
from forge_hooks.autoreview.background import tasks_behind
from forge_hooks.autoreview.packet import PacketFile, packet_files
from forge_hooks.codes.checks import TASK_REFUSED
from forge_hooks.codes.review import REVIEW_MISSING
from forge_hooks.engine.files import verdict_on
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding, Fix, Report
from forge_hooks.review.approval import explain
from forge_hooks.review.approval.explain import flags_selecting
from forge_hooks.review.approval.trusted import VerifiedRecord
from forge_hooks.review.records.record import Record
from forge_hooks.review.workflow import signing
from forge_hooks.review.workflow.own_records import existing_verdict
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.signing import Signer
from forge_hooks.util.text import quote

_SUMMARY_LENGTH = 2000


class ReviewerRun:
    """One `review run`: decides whether to ask the reviewer, turns its answer into a record, and reports."""

    def __init__(self, request: ReviewRequest, signer: Signer) -> None:
        _require_agent(request, signer)
        if not request.change.files:
            raise UsageError(f"there is nothing to review in {request}", "select a change with --rev REV or --staged")
        self.request, self.signer = request, signer
        needing_review = set(request.review.paths())
        paths = [path for path in request.paths if path in needing_review]
        self._paths = [path for path in paths if not request.review.why_outside_paths(signer.reviewer, path)]
        self.left_to_others = len(paths) - len(self._paths)
        """The number of files outside the reviewer's `paths`. Its verdict on them would not count."""

    @cached_property
    def _files(self) -> list[PacketFile]:
        return packet_files(self.request.change, self._paths, self.request.policy)

    @cached_property
    def _shown_paths(self) -> list[str]:
        return [file.path for file in self._files if not file.withheld]

    def earlier_verdict(self) -> VerifiedRecord | None:
        """This reviewer's record about the same content, if it still counts.

        There are two look-ups because a rejection may name a withheld file, while an approval never lists one.
        """
        verdict_on = partial(existing_verdict, self.request, self.signer.reviewer)
        return verdict_on(self._paths) or verdict_on(self._shown_paths)

    def has_files_to_review(self) -> bool:
        """False if every file is withheld, or if one has been rejected `max_rounds` times and needs a human."""
        return bool(self._shown_paths) and not any(self._stopped_findings(self.request))

    def ask_reviewer(self, commands: ReviewerCommands, report_progress: Callable[[str], None]) -> Record:
        """Run the reviewer, and return its verdict as an unsigned record."""
        self._refuse_refused_work()
        answer = ask(self.request, self._files, commands, report_progress)
        summary = answer.summary[:_SUMMARY_LENGTH]
        if answer.passed:
            return signing.approval(self.request, self.signer, self._shown_paths, summary)
        return signing.rejection(self.request, self.signer, answer.findings, self._paths, summary)

    def _refuse_refused_work(self) -> None:
        for outcome, paths in tasks_behind(self.request):
            if refused := sorted(paths.intersection(outcome.refused)):
                raise RunRefusedError(
                    f"{refused[0]} is as task {outcome.name} left it, which was refused ({', '.join(outcome.codes)})",
                    f"correct it with: forge-hooks task run {quote(outcome.name)} --continue -- COMMAND; "
                    f"or a human runs: {self.request.command('approve')}",
                    code=TASK_REFUSED,
                    path=refused[0],
                )

    def report(self) -> Report:
        """What still blocks the files, counting the record that this run signed."""
        request = self.request.refreshed()
        return self._report(
            [*self._withheld_findings(request), *self._open_findings(request), *self._stopped_findings(request)]
        )

    def failure(self, error: NoVerdictError) -> Report:
        """The report for a run that ended without a verdict."""
        finding = Finding.of_error(error, "review")
        return self._report([finding], None if isinstance(error, RunRefusedError) else error.exit_code)

    def _report(self, findings: list[Finding], failure: int | None = None) -> Report:
        change = self.request.change
        report = Report(
            mode=change.mode.value,
            findings=tuple(findings),
            base=change.base,
            head=change.head,
            files=len(self._paths),
            failure=failure,
        )
        return verdict_on(report, self.request.policy)

    def _open_findings(self, request: ReviewRequest) -> Iterator[Finding]:
        """Every open finding about this content, whoever raised it."""
        for status in map(request.review.file_status, self._paths):
            if status.blocking_findings:
                yield from (finding for finding in explain.findings_for(request.review, status) if finding.id)

    def _stopped_findings(self, request: ReviewRequest) -> Iterator[Finding]:
        """A finding for each file that has been rejected so often that only a human's approval counts."""
        for status in map(request.review.file_status, self._paths):
            if status.stopped and not status.is_approved:
                yield from (finding for finding in explain.findings_for(request.review, status) if not finding.id)

    def _withheld_findings(self, request: ReviewRequest) -> Iterator[Finding]:
        flags = flags_selecting(request.change)
        for file in self._files:
            if file.withheld and not request.review.file_status(file.path).is_approved:
                yield Finding(
                    code=REVIEW_MISSING,
                    severity="warning" if self._shown_paths else "error",
                    path=file.path,
                    message=f"{file.path} is {file.withheld}, so the reviewer was not shown it and does not approve it",
                    remedy=Fix(f"a human runs: forge-hooks review approve {flags} -- {quote(file.path)}"),
                )


def _require_agent(request: ReviewRequest, signer: Signer) -> None:
    name = signer.reviewer.name
    if signer.reviewer.is_human:
        raise UsageError(
            f"the key belongs to {name}, a human, and a program's verdict cannot be signed as a human's",
            "name an agent's key with --key; to add one: forge-hooks reviewer add bot KEYS_FILE --agent",
        )
    if not signer.key_has_landed and request.landed_in:
        message = f"{name} was not a reviewer when {request} landed, so its verdict would not count"
        raise UsageError(message, "use the key of a reviewer of that time, or select a change that has not landed")
    if not signer.key_has_landed:
        raise UsageError(f"the policy that lists {name} has not landed", "land it on the default branch first")
