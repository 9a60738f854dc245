"""Asks a reviewer, then asks it again and then its fallbacks, until one gives a usable answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from forge_hooks.autoreview.answer import Answer, UnusableAnswerError, read_answer
from forge_hooks.autoreview.background import background_of
from forge_hooks.autoreview.command import with_absolute_paths
from forge_hooks.autoreview.copy import temporary_copy
from forge_hooks.autoreview.finding_paths import resolve_finding_paths
from forge_hooks.autoreview.packet import PacketFile, build_packet, parts_that_fit
from forge_hooks.autoreview.process import FinishedProcess, run_reviewer
from forge_hooks.autoreview.secrets import SecretFilter
from forge_hooks.autoreview.write_detector import WriteDetector
from forge_hooks.autoreview.writing_flags import mistaken_limit, writing_flag
from forge_hooks.codes.review import REVIEW_SPLIT_REQUIRED, REVIEW_UNAVAILABLE, REVIEWER_NOT_READ_ONLY
from forge_hooks.errors import ForgeError
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util.processes import cleaning_up_on_signals
from forge_hooks.util.text import join_with_count, quote

_NAMES_SHOWN = 5


class NoVerdictError(ForgeError):
    """The run ended without a verdict, so nothing is signed."""

    code = REVIEW_UNAVAILABLE


class RunRefusedError(NoVerdictError):
    """There is no verdict because the run broke a rule. Running it again unchanged will not help."""

    exit_code = 1


class ReviewerCommands(NamedTuple):
    """The programs to ask, and their limits."""

    commands: Sequence[Sequence[str]]
    """The reviewer, then its fallbacks."""
    timeout: float
    """Seconds for each try."""
    budget: int
    """The largest packet to send, in bytes."""


def refuse_writing_flags(commands: ReviewerCommands) -> None:
    """Raise RunRefusedError if any of the commands has a flag that lets an agent edit files."""
    for command in commands.commands:
        if flag := writing_flag(command):
            message = f"{command[0]} is given {flag}, which lets it write"
            raise RunRefusedError(message, f"run it without {flag}", code=REVIEWER_NOT_READ_ONLY)
        if flags := mistaken_limit(command):
            mistaken, limiting = flags
            message = f"{command[0]} is given {mistaken}, which takes no tool away"
            raise RunRefusedError(message, f"give that list to {limiting} instead", code=REVIEWER_NOT_READ_ONLY)


def ask(
    request: ReviewRequest,
    files: Sequence[PacketFile],
    commands: ReviewerCommands,
    report_progress: Callable[[str], None],
) -> Answer:
    """The verdict on all the files. Nobody is asked unless every part fits the budget."""
    secrets, change = SecretFilter(request.policy), request.change
    background = background_of(request, [file.path for file in files])
    parts = parts_that_fit(change, files, background, commands.budget)
    packets = [build_packet(change, part, background, secrets, commands.budget) for part in parts]
    for part, packet in zip(parts, packets, strict=True):
        if len(packet) > commands.budget:
            raise _too_large(part, len(packet), commands.budget)
    with cleaning_up_on_signals(), temporary_copy(change, secrets) as copy:
        answers = [
            _first_answer(request, files, part, packet, copy, commands, report_progress)
            for part, packet in zip(parts, packets, strict=True)
        ]
    findings = tuple(dict.fromkeys(finding for answer in answers for finding in answer.findings))
    return Answer(not findings, "\n".join(dict.fromkeys(answer.summary for answer in answers)), findings)


def _first_answer(
    request: ReviewRequest,
    files: Sequence[PacketFile],
    part: Sequence[PacketFile],
    packet: bytes,
    copy: Path,
    commands: ReviewerCommands,
    report_progress: Callable[[str], None],
) -> Answer:
    """The first usable answer. The first reviewer gets two tries, and each fallback one."""
    failures: dict[str, None] = {}
    for command in (commands.commands[0], *commands.commands):
        name = " ".join(command[:2])[:80]
        report_progress(f"Asking {name} ...")
        try:
            with _refusing_writes(name, WriteDetector(request.repo, request.policy, copy)):
                finished = run_reviewer(with_absolute_paths(command), packet, copy, commands.timeout)
            # Parse after the write check: parsing imports modules, whose bytecode may be cached in the work tree.
            return _answer_from(finished, files, part, copy)
        except UnusableAnswerError as error:
            failures[f"{name} {error}"] = None
            report_progress(f"No answer: it {error}")
    raise NoVerdictError(
        f"no reviewer answered, so nothing was signed: {'; '.join(failures)}",
        "run it again, with a longer --timeout or another reviewer as --fallback",
    )


def _answer_from(
    finished: FinishedProcess, files: Sequence[PacketFile], part: Sequence[PacketFile], copy: Path
) -> Answer:
    """The answer that a finished reviewer printed. A passing answer also needs exit code 0.

    It must cover the hunks of its part. A finding can be about any of the files, since the copy has them all.
    """
    crash = f"exited with code {finished.exit_code}" + (
        f" ({finished.last_error_line[:300]})" if finished.last_error_line else ""
    )
    headers = [hunk.header for file in part for hunk in file.hunks]
    try:
        answer = read_answer(finished.output, headers)
        answer = answer._replace(findings=tuple(dict.fromkeys(resolve_finding_paths(answer.findings, files, copy))))
    except UnusableAnswerError as error:
        raise UnusableAnswerError(f"{crash} and {error}" if finished.exit_code else str(error)) from error
    # Linters exit with 1 when they have findings. Asking again would be a second chance to pass.
    if finished.exit_code and answer.passed:
        raise UnusableAnswerError(crash)
    return answer


@contextmanager
def _refusing_writes(name: str, detector: WriteDetector) -> Iterator[None]:
    """Raise RunRefusedError if anything was changed during the block, however the block ended."""
    try:
        yield
    finally:
        if changed := detector.changes():
            raise RunRefusedError(
                f"the run of {name} does not count; changed during it: {join_with_count(changed, _NAMES_SHOWN)}",
                "check `git status`, and run the reviewer without write permission; "
                "if another program wrote these files, run the review again",
                code=REVIEWER_NOT_READ_ONLY,
            )


def _too_large(files: Sequence[PacketFile], size: int, budget: int) -> RunRefusedError:
    by_size = sorted((file for file in files if not file.withheld), key=lambda file: len(file.diff)) or list(files)
    fix = f"raise the budget to {size} with --budget, or have a human review it"
    if len(by_size) > 1:
        fix = f"review it in parts, as with --path {quote(by_size[0].path)}; or {fix}"
    message = f"the diff alone takes {size} bytes, and the budget is {budget}; the largest is {by_size[-1].path}"
    return RunRefusedError(message, fix, code=REVIEW_SPLIT_REQUIRED)
