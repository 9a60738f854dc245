"""`forge-hooks review`: the table of its subcommands."""

import argparse

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.review import jobs, overview, run_reviewer, show_status, sign

_COMMANDS = {
    "inbox": (overview, "list the remote's branches and requests that wait for you"),
    "show": (show_status, "print the change as a reviewer sees it"),
    "approve": (sign, "sign the change as approved"),
    "reject": (sign, "sign the change as rejected, with findings"),
    "answer": (sign, "close findings whose fix is in another file"),
    "waive": (sign, "close findings without a fix (human maintainers only)"),
    "reopen": (sign, "let agents review a file again after too many rejections (human maintainers only)"),
    "override": (sign, "let the change land without its approvals (humans in review.override only)"),
    "run": (run_reviewer, "have a program review the change, and sign its verdict with an agent's key"),
    "import": (jobs, "sign what reviewers decided on GitHub, Gitea or Forgejo, with a host's key"),
    "upgrades": (jobs, "approve the version moves on a bot's branches, with an agent's key"),
    "status": (show_status, "say whether the change can land, and who still has to approve each file"),
    "log": (overview, "list the records, and how long files waited for humans"),
    "sync": (overview, "fetch the remote's records, and publish the local ones"),
}
"""The module that has each one's `configure_NAME` and `run_NAME`, and its line in the help."""


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="review_command", metavar="COMMAND", required=True)
    for name, (module, summary) in _COMMANDS.items():
        getattr(module, f"configure_{name}")(add_command(commands, name, summary))
    set_examples(parser, "review inbox", "review approve --pr 12 --key ~/.ssh/id_ed25519", "review status")


def run(args: argparse.Namespace) -> int:
    module, _ = _COMMANDS[args.review_command]
    return int(getattr(module, f"run_{args.review_command}")(args))
