"""`forge-hooks uninstall`."""

import argparse

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.git.repository import Repository
from forge_hooks.setup.agents import uninstall_agents
from forge_hooks.setup.git_hooks import uninstall_hooks


def configure(parser: argparse.ArgumentParser) -> None:
    set_examples(parser, "uninstall")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    done = [*uninstall_hooks(repo), *uninstall_agents(repo)]
    say(*done or ["No hook of forge-hooks is installed here."])
    return 0
