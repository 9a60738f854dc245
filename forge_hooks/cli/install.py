"""`forge-hooks install`."""

import argparse

from forge_hooks.cli.hook import AGENTS
from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.errors import UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.guards import CLIENT_HOOKS, SERVER_HOOKS
from forge_hooks.setup.agents import install_agent
from forge_hooks.setup.git_hooks import install_hooks


def configure(parser: argparse.ArgumentParser) -> None:
    side = parser.add_mutually_exclusive_group()
    side.add_argument("--server", action="store_true", help="the pre-receive hook, in the repository that is pushed to")
    side.add_argument(
        "--agent", action="append", default=[], choices=AGENTS, help="this agent's hooks as well (repeatable)"
    )
    set_examples(parser, "install", "install --agent claude", "install --server")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    if repo.work_dir is None and not args.server:
        raise UsageError("nobody commits in a bare repository", "forge-hooks install --server")
    for agent in args.agent:
        say(*install_agent(repo, agent))
    say(*install_hooks(repo, SERVER_HOOKS if args.server else CLIENT_HOOKS))
    if args.server and repo.work_dir:
        say("This repository is not bare. The hook judges what is pushed to it, not what is pushed from it.")
    return 0
