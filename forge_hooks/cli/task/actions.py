"""Runs each `task` command."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forge_hooks.cli.reporting import print_report, say
from forge_hooks.cli.task import printing
from forge_hooks.errors import DISK_FULL_ERRORS, CannotCheckError, UsageError, cause_of
from forge_hooks.findings import Finding, Report
from forge_hooks.git.objects import decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.output.progress import progress
from forge_hooks.tasks import command, finish, history, refusals, start, summary
from forge_hooks.tasks.declared import limits
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.restore import commands
from forge_hooks.tasks.restore.quarantine import Quarantine
from forge_hooks.tasks.run import Listener, run_pass
from forge_hooks.tasks.start_warnings import start_warnings
from forge_hooks.tasks.status import status_report
from forge_hooks.tasks.workspace import Workspace, locked
from forge_hooks.util.text import is_utf16, quote


def perform(args: argparse.Namespace) -> int:
    try:
        return _ACTIONS[args.action](Repository(), args)
    except refusals.TaskRefusedError as error:
        if args.format == "text":
            raise
        finding = Finding.of_error(error, "scope")
        return print_report(Report(mode="task", findings=(finding,)), args.format)
    except OSError as error:
        disk_full = error.errno in DISK_FULL_ERRORS
        fix = "make room on the disk" if disk_full else "make sure that it and its folder can be written"
        raise CannotCheckError(cause_of(error), f"{fix}, then run the command again") from error


def _start(repo: Repository, args: argparse.Namespace) -> int:
    with _open_workspace(repo) as (workspace, warnings):
        with progress("taking a snapshot"):
            current = start.prepare(workspace, _request(args))
        workspace.store.save(current)
        for warning in start_warnings(workspace, current):
            printing.note(warning)
    if args.format != "text":
        return printing.structured_report(Report(mode="task", base=repo.head()), warnings, None, args.format)
    say(summary.start_line(current))
    return 0


def _status(repo: Repository, args: argparse.Namespace) -> int:
    with progress("checking"):
        report = status_report(repo, args.name)
    if report is None:
        raise refusals.not_open(args.name)
    if args.format == "text":
        say(*summary.paths_by_class(report.scope.items()), *([""] if report.files and report.findings else []))
    return print_report(report, args.format)


def _finish(repo: Repository, args: argparse.Namespace) -> int:
    declared = args.declared and [_standard_input() if word == "-" else word for word in args.declared]
    with _open_workspace(repo) as (workspace, warnings), progress("checking"):
        ended = finish.finish(workspace, args.name, declared)
    return printing.pass_result(ended, warnings, None, args.format)


def _run(repo: Repository, args: argparse.Namespace) -> int:
    words = tuple(args.command[1:] if args.command[0] == "--" else args.command)
    warnings: list[Finding] = []

    def warn_of(abandoned: list[Pass]) -> None:
        warnings.extend(history.abandonment_warnings(abandoned))
        printing.warn(warnings)

    request, listener = _request(args)._replace(command=words), Listener(printing.note, warn_of)
    launch = command.Launch(Path.cwd(), args.timeout, stdout_to_stderr=args.format != "text")
    with run_pass(repo, request, launch, in_new_work_tree=args.worktree, listener=listener) as (workspace, ended):
        undone = None
        if args.restore:
            with _explain_if_interrupted(workspace, "restore"):
                undone = commands.restore(workspace, ended)
    if args.worktree and ended.outcome != "passed":
        printing.note(f"run the commands for this task in its work tree: cd {quote(str(workspace.repo.root))}")
    return printing.pass_result(ended, warnings, undone, args.format)


def _restore(repo: Repository, args: argparse.Namespace) -> int:
    with _open_workspace(repo) as (workspace, warnings), _explain_if_interrupted(workspace, "restore"):
        undone = commands.restore(workspace, commands.pass_to_restore(workspace, args.name))
    return printing.undo_result(undone, warnings, args.format)


def _rollback(repo: Repository, args: argparse.Namespace) -> int:
    with _open_workspace(repo) as (workspace, warnings), _explain_if_interrupted(workspace, "rollback"):
        undone = commands.rollback(workspace, args.which)
    return printing.undo_result(undone, warnings, args.format)


def _log(repo: Repository, args: argparse.Namespace) -> int:
    if args.format not in ("text", "json"):
        raise UsageError(f"a log has no {args.format} form", "forge-hooks task log --format json")
    printing.log(repo, args.which, args.format, everywhere=args.all)
    return 0


_ACTIONS = {
    "start": _start,
    "status": _status,
    "finish": _finish,
    "run": _run,
    "restore": _restore,
    "rollback": _rollback,
    "log": _log,
}


@contextmanager
def _open_workspace(repo: Repository) -> Iterator[tuple[Workspace, list[Finding]]]:
    """Lock the task state and end any abandoned passes. Yields the workspace and the warnings about those."""
    with locked(repo) as workspace:
        warnings = history.abandonment_warnings(finish.end_abandoned(workspace))
        printing.warn(warnings)
        yield workspace, warnings


@contextmanager
def _explain_if_interrupted(workspace: Workspace, action: str) -> Iterator[None]:
    """If putting files back stops half way, say where the files that are missing from the work tree went."""
    try:
        with progress("putting files back"):
            yield
    except (OSError, CannotCheckError, KeyboardInterrupt):
        if folder := Quarantine(workspace.folder).unfinished:
            printing.note(
                f"task {action} stopped half way; the files that it moved are in {folder}; run it again to complete it"
            )
        raise


def _request(args: argparse.Namespace) -> start.StartRequest:
    return start.StartRequest(args.name, tuple(args.scope), args.role, args.read_only, args.brief, args.repeat)


def _standard_input() -> str:
    data = sys.stdin.buffer.read(limits.MAX_BYTES + 1) if sys.stdin else b""
    if len(data) > limits.MAX_BYTES:
        raise limits.over_limit(f"{limits.MAX_BYTES >> 20} MiB")
    if is_utf16(data):
        raise UsageError("standard input is UTF-16", "send it as UTF-8")
    return decode_name(data)
