"""What each `task` command does, and what it prints."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_hooks.cli.reporting import print_report, say, write
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding, Report
from forge_hooks.git.objects import decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.output import text
from forge_hooks.output.json import document
from forge_hooks.output.progress import progress
from forge_hooks.tasks import command, finish, history, locks, refusals, start, summary, undo
from forge_hooks.tasks.record import Pass
from forge_hooks.tasks.status import status_report
from forge_hooks.tasks.workspace import Workspace, locked
from forge_hooks.text import redact, well_formed


def perform(args: argparse.Namespace) -> int:
    try:
        return _ACTIONS[args.action](Repository(), args)
    except refusals.RefusedError as error:
        if getattr(args, "format", "text") == "text":
            raise
        finding = Finding(gate="scope", code=error.code, message=error.message, fix=error.fix)
        return print_report(Report(mode="task", findings=(finding,)), args.format)


def _start(repo: Repository, args: argparse.Namespace) -> int:
    with _tidied(repo) as space, progress("taking a snapshot"):
        current = start.prepare(space, _request(args))
        space.ledger.save(current)
    if args.format != "text":
        return print_report(Report(mode="task", base=repo.head()), args.format)
    say(summary.opening(current))
    return 0


def _status(repo: Repository, args: argparse.Namespace) -> int:
    with progress("checking"):
        report = status_report(repo, args.name)
    if report is None:
        raise refusals.not_open(args.name)
    if args.format == "text":
        say(*summary.split(report.scope.items()), *([""] if report.files and report.findings else []))
    return print_report(report, args.format)


def _finish(repo: Repository, args: argparse.Namespace) -> int:
    declared = args.declared and [_standard_input() if word == "-" else word for word in args.declared]
    with _tidied(repo) as space, progress("checking"):
        ended = finish.finish(space, args.name, declared)
    return _print_ending(ended, None, args.format)


def _run(repo: Repository, args: argparse.Namespace) -> int:
    words = tuple(args.command[1:] if args.command[0] == "--" else args.command)
    command.require_program(words)
    here = Path.cwd()
    with ExitStack() as alive:
        with _tidied(repo) as space, progress("taking a snapshot"):
            current = start.prepare(space, _request(args)._replace(command=words))
            alive.enter_context(locks.holding(space.run_lock(current.number)))
            space.ledger.save(current)
        failure = command.run_command(current, keep_output_clean=args.format != "text")
        repo = _reopened(repo, here)
        with locked(repo) as space, progress("checking"):
            alive.close()
            ended = finish.end(space, current, extra=failure)
            undone = undo.restore(space, ended) if args.restore else None
    return _print_ending(ended, undone, args.format)


def _restore(repo: Repository, args: argparse.Namespace) -> int:
    with _tidied(repo) as space, progress("restoring"):
        undone = undo.restore(space, undo.pass_to_restore(space, args.name))
    return _print_undone(undone)


def _rollback(repo: Repository, args: argparse.Namespace) -> int:
    with _tidied(repo) as space, progress("rolling back"):
        undone = undo.rollback(space, args.which)
    return _print_undone(undone)


def _log(repo: Repository, args: argparse.Namespace) -> int:
    if args.format not in ("text", "json"):
        raise UsageError(f"a log has no {args.format} form", "forge-hooks task log --format json")
    passes: list[Pass] = []
    if Workspace(repo).folder.exists():
        with _tidied(repo) as space:
            passes = space.ledger.passes()
    shown = passes if args.which is None else [history.find_pass(passes, args.which)]
    if args.format == "json":
        failure = history.latest_failure(passes)
        log = {"version": 1, "passes": list(map(_log_entry, shown)), "latest_failure": failure and failure.number}
        write(json.dumps(log, indent=2) + "\n", sys.stdout)
    elif args.which is None:
        say(*summary.log(passes))
    else:
        say(*summary.detail(shown[0]))
        if shown[0].ending and (findings := shown[0].ending.report.findings):
            write("\n" + text.paragraphs(findings, text.wants_colour(sys.stdout)).removesuffix("\n"), sys.stdout)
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
def _tidied(repo: Repository) -> Iterator[Workspace]:
    """The locked work tree, once the runs that have died are ended and told of."""
    with locked(repo) as space:
        _warn(history.notices(finish.end_abandoned(space)))
        yield space


def _reopened(repo: Repository, here: Path) -> Repository:
    """The command may have changed git's settings, or removed the folder that it was started in."""
    repo.close()
    os.chdir(here if here.is_dir() else repo.root)
    return Repository()


def _request(args: argparse.Namespace) -> start.Request:
    return start.Request(args.name, tuple(args.scope), args.role, args.read_only, args.brief, args.repeat)


def _standard_input() -> str:
    data = sys.stdin.buffer.read() if sys.stdin else b""
    return data.decode("utf-16", "replace") if data.startswith((b"\xff\xfe", b"\xfe\xff")) else decode_name(data)


def _warn(findings: Sequence[Finding]) -> None:
    write(text.paragraphs(findings, text.wants_colour(sys.stderr)), sys.stderr)


def _print_ending(ended: Pass, undone: undo.Undone | None, format_name: str) -> int:
    assert ended.ending
    report = ended.ending.report
    if format_name == "text":
        say(*summary.summary(ended, undone))
        return report.exit_code
    if undone:
        say(f"forge-hooks: {summary.what_was_undone(undone)}", stream=sys.stderr)
        report = replace(report, findings=(*report.findings, *undone.warnings))
    return print_report(report, format_name)


def _print_undone(undone: undo.Undone) -> int:
    _warn(undone.warnings)
    say(f"forge-hooks: {summary.what_was_undone(undone)}")
    return 0


def _log_entry(one: Pass) -> dict[str, Any]:
    markers = one.ending.markers if one.ending else ()
    return {
        "pass": one.number,
        "first": one.first,
        "name": well_formed(one.name),
        "brief": one.brief and well_formed(redact(one.brief)),
        "status": one.outcome,
        "report": one.ending and document(one.ending.report),
        "markers": [marker._replace(path=well_formed(marker.path))._asdict() for marker in markers],
    }
