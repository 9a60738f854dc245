"""Decides which checks have to run, runs them, and reports those that fail."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from forge_hooks.codes.checks import CHECK_FAILED
from forge_hooks.findings import Finding, Fix
from forge_hooks.policy.model import Check
from forge_hooks.secrets.hiding import hide_secrets
from forge_hooks.secrets.names import is_credential_file
from forge_hooks.secrets.search import MAX_SEARCHED_BYTES, secrets_in, text_of
from forge_hooks.tasks.checks.memory import CheckMemory
from forge_hooks.tasks.checks.process import run_program
from forge_hooks.tasks.records.record import CheckResult, Pass
from forge_hooks.tasks.snapshot.listing import differing_paths
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.globs import Globs
from forge_hooks.util.text import quote

_LINES_SHOWN = 20
_LINE_LENGTH = 300


def run_checks(
    workspace: Workspace, current: Pass, before: TreeState, now: TreeState, changed: set[str], deadline: float | None
) -> tuple[tuple[CheckResult, ...], TreeState, TreeState]:
    """The results, and `before` and `now` as the checks left them. `deadline` is by `time.monotonic`."""
    memory = CheckMemory(workspace.folder, current)
    fingerprint = memory.fingerprint(now)
    circumstances = cache(lambda: memory.circumstances(workspace.repo.root, now))
    results: dict[str, CheckResult] = {}
    to_run = []
    for check in current.checks:
        if check.paths is not None and not any(map(Globs(check.paths, ignore_case=True).matches, changed)):
            results[check.name] = CheckResult(check.name, "skipped")
        elif known := memory.result(check.name, fingerprint, circumstances):
            results[check.name] = known
        else:
            to_run.append(check)
    if to_run:
        try:
            for check in to_run:
                results[check.name] = _run(workspace, check, now, deadline)
        finally:  # A check that is interrupted has written files too.
            before, after = workspace.before_and_now(current)
            memory.add_written(differing_paths(now.files, after.files) - changed, after)
            circumstances = cache(lambda: memory.circumstances(workspace.repo.root, after))
            for state in {fingerprint, memory.fingerprint(after)}:
                for result in results.values():
                    if result.status in ("passed", "failed"):
                        memory.add_result(result, state, circumstances)
            memory.save()
        now = after
    return tuple(results[check.name] for check in current.checks), before, now


def check_findings(current: Pass, results: tuple[CheckResult, ...]) -> Iterator[Finding]:
    for check, result in zip(current.checks, results, strict=True):
        message = f"the check {check.name} {result.problem}"
        if result.status == "failed":
            command = hide_secrets(" ".join(map(quote, check.run)))
            fix = Fix("correct the cause, until this passes in the repository's root", command)
            yield Finding(CHECK_FAILED, message, remedy=fix, output=result.output or None)
        elif result.problem:
            fix = Fix("it runs when the task ends; to give the hook more time", "forge-hooks install --agent NAME")
            yield Finding(CHECK_FAILED, message, "warning", fix)


def _run(workspace: Workspace, check: Check, now: TreeState, deadline: float | None) -> CheckResult:
    seconds = check.timeout.seconds if deadline is None else min(check.timeout.seconds, deadline - time.monotonic())
    outcome = run_program(check.run, workspace.repo.root, seconds) if seconds > 0 else None
    if outcome is None or (outcome.timed_out and seconds < check.timeout.seconds):
        return CheckResult(check.name, "not-run", "did not finish within the time that the agent gives its hook")
    if outcome.problem is None:
        return CheckResult(check.name, "passed")
    lines = hide_secrets(outcome.output, _credentials(workspace, now)).strip().splitlines()
    end = "\n".join(line[:_LINE_LENGTH] for line in lines[-_LINES_SHOWN:])
    return CheckResult(check.name, "failed", outcome.problem, end)


def _credentials(workspace: Workspace, now: TreeState) -> Iterator[str]:
    """The passwords in files such as `.env`. They have no shape by which to find them in the output."""
    for path in filter(is_credential_file, {*now.files, *now.ignored}):
        file = workspace.repo.root / path
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= MAX_SEARCHED_BYTES:
                yield from (secret.value for secret in secrets_in(path, text_of(file.read_bytes())))
