"""`forge-hooks check`: runs the gates on a change."""

import argparse

from forge_hooks.cli.parser import (
    add_allow_option,
    add_mode_options,
    add_only_option,
    add_policy_option,
    add_verify_options,
    set_examples,
)
from forge_hooks.cli.reporting import add_format_option, print_report
from forge_hooks.engine.options import Options
from forge_hooks.engine.pipeline import run_checks
from forge_hooks.git.repository import Repository
from forge_hooks.output.progress import progress
from forge_hooks.policy.load import load_named_policy
from forge_hooks.tasks.current import open_task_scope


def configure(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    add_mode_options(modes, "staged", "worktree", "all", "ci")
    modes.add_argument("--range", metavar="A..B", help="from the merge base of A and B to B, under A's policy")
    add_only_option(parser)
    add_policy_option(parser)
    parser.add_argument("--branch", metavar="NAME", help="the branch that the change comes from, for roles")
    parser.add_argument("--target", metavar="BRANCH", help="the branch that it goes to, for review")
    add_allow_option(parser)
    add_verify_options(parser)
    add_format_option(parser)
    set_examples(parser, "check", "check --range origin/main..HEAD --only lockfiles,scope --format json")


def run(args: argparse.Namespace) -> int:
    args.mode = "range" if args.range is not None else args.mode or "staged"
    with progress("checking"):
        repo = Repository()
        policy = load_named_policy(args.policy, repo.shared_state_dir)
        options = Options(
            args.only, tuple(args.allow), policy, verify=args.verify, list_dependencies=args.format == "github"
        )
        report = run_checks(
            repo, args.mode, options, open_task_scope, revisions=args.range, branch=args.branch, target=args.target
        )
    return print_report(report, args.format)
