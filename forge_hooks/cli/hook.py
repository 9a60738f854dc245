"""`forge-hooks hook`: what the shims, the pre-commit framework and the coding agents run."""

import argparse

from forge_hooks.cli.parser import add_allow_option, add_command, add_only_option, set_examples
from forge_hooks.cli.reporting import add_format_option
from forge_hooks.policy.agents import AGENTS

_GIT_HOOKS = {
    "pre-commit": "check what is being committed",
    "pre-merge-commit": "check a merge that is being committed",
    "pre-push": "check every ref of a push; reads git's list of refs from standard input",
    "pre-receive": "check every ref of a push, on the server",
    "framework": "check the commit or push that the pre-commit framework or prek was started for",
}


def configure(parser: argparse.ArgumentParser) -> None:
    hooks = parser.add_subparsers(dest="hook", metavar="HOOK", required=True)
    for name, summary in _GIT_HOOKS.items():
        hook = add_command(hooks, name, summary, f"hook {name}")
        if name == "pre-push":
            hook.add_argument("remote", nargs="?", default="origin", help="the remote's name, as git passes it")
            hook.add_argument("url", nargs="?", help="its address, as git passes it")
        add_only_option(hook)
        add_allow_option(hook)
        add_format_option(hook)
    for name in AGENTS:
        summary = f"check an action of the {name} agent; reads its event from standard input"
        add_command(hooks, name, summary, f"hook {name}")
    set_examples(parser, "hook pre-commit")


def run(args: argparse.Namespace) -> int:
    if args.hook in AGENTS:
        from forge_hooks.cli.agent_hook import run_agent_hook

        return run_agent_hook(args.hook)
    from forge_hooks.cli.git_hook import run_git_hook

    args.mode = "push" if args.hook in ("pre-push", "pre-receive") else "staged"
    return run_git_hook(args)
