"""Running as a git hook, natively or under the pre-commit framework."""

import argparse
import os
import sys

from forge_hooks.cli.reporting import print_report
from forge_hooks.codes.review import REVIEW_MISSING, REVIEW_STALE
from forge_hooks.engine.options import Options
from forge_hooks.engine.pipeline import check_push, run_checks
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.findings import Fix, Report, combine
from forge_hooks.git.repository import Repository
from forge_hooks.output.progress import progress
from forge_hooks.tasks.current import open_task_scope
from forge_hooks.util.terminal import is_terminal

_AWAITING_APPROVAL = (REVIEW_MISSING, REVIEW_STALE)
_MAX_INPUT_BYTES = 256 << 20  # About two million refs.


def run_git_hook(args: argparse.Namespace) -> int:
    """Check what git is about to commit, push or receive, and return the exit code."""
    options = Options(args.only, tuple(args.allow), list_dependencies=args.format == "github")
    with progress("checking"):
        report = _check_for_hook(Repository(), args, options)
    # Standard output belongs to git, as in `git push --porcelain`.
    return print_report(report, args.format, sys.stderr)


def _check_for_hook(repo: Repository, args: argparse.Namespace, options: Options) -> Report:
    if args.hook == "framework":
        return _check_under_framework(repo, options)
    if args.hook not in ("pre-push", "pre-receive"):
        return run_checks(repo, "staged", options, open_task_scope)
    from forge_hooks.events import git_hooks

    if args.hook == "pre-push":
        return check_push(git_hooks.pre_push(repo, _read_pushed_refs(), args.remote, args.url), options)
    return check_push(git_hooks.pre_receive(repo, _read_pushed_refs()), options)


def _read_pushed_refs() -> bytes:
    if sys.stdin is None or is_terminal(sys.stdin):
        raise UsageError(
            "this hook reads the pushed refs from standard input, and there is none",
            "let git run it, or check a range: forge-hooks check --range origin/main..HEAD",
        )
    data = bytearray()
    # In pieces, since one read would reserve memory for the whole limit.
    while piece := sys.stdin.buffer.read(1 << 16):
        data += piece
        if len(data) > _MAX_INPUT_BYTES:
            message = f"the list of pushed refs is over {_MAX_INPUT_BYTES >> 20} MiB"
            raise CannotCheckError(message, "push fewer refs at a time")
    return bytes(data)


def _check_under_framework(repo: Repository, options: Options) -> Report:
    """The framework runs one command at every stage, so its variables have to say what to check."""
    from forge_hooks.events import git_hooks

    if push := git_hooks.framework_push(repo):
        return check_push(push, options)
    revisions = git_hooks.framework_range()
    if not revisions and git_hooks.is_committing():
        return run_checks(repo, "staged", options, open_task_scope)
    from forge_hooks.events.ci import on_known_service

    if revisions:
        options = options._replace(in_ci=bool(os.environ.get("CI")))
        report = run_checks(repo, "range", options, open_task_scope, revisions=revisions)
        return _with_advice_for_lint_job(report, options) if options.in_ci else report
    mode = "ci" if on_known_service() else "staged"
    report = combine(
        f"{mode} and all",
        [run_checks(repo, mode, options, open_task_scope), run_checks(repo, "all", options, open_task_scope)],
    )
    return _with_advice_for_lint_job(report, options) if mode == "ci" else report


def _with_advice_for_lint_job(report: Report, options: Options) -> Report:
    """A job that runs every linter would stay red until someone approves, and hide what the linters found."""
    hook_id = "forge-review" if options.only == ("review",) else "forge-hooks"
    advice = f"to leave review to a job of its own, run `forge-hooks check --ci` there and set SKIP={hook_id} here"
    findings = (
        finding._replace(remedy=Fix(f"{finding.fix}; {advice}")) if finding.code in _AWAITING_APPROVAL else finding
        for finding in report.findings
    )
    return report._replace(findings=tuple(findings))
