"""`forge-hooks init`."""

import argparse

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import say
from forge_hooks.git.repository import Repository
from forge_hooks.lockfiles.survey import Source
from forge_hooks.output.progress import progress
from forge_hooks.policy.guards import CLIENT_HOOKS
from forge_hooks.policy.landing import COMMIT_POLICY
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.policy.source import worktree_policy
from forge_hooks.setup.git_hooks import install_hooks
from forge_hooks.setup.starter import write_starter_policy
from forge_hooks.setup.trusted import sources_in_use
from forge_hooks.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-install", action="store_true", help="write the policy only")
    set_examples(parser, "init")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    policy = worktree_policy(repo)
    is_new = not (repo.root / POLICY_FILE).exists()
    if is_new:
        with progress("reading lockfiles"):
            sources = sources_in_use(repo, policy)
        write_starter_policy(repo.root, sources)
        say("Sources in use:" if sources else "No package sources found.", *map(_described, sources))
    say(f"Wrote {POLICY_FILE}." if is_new else f"{POLICY_FILE} is already there, and is left as it is.")
    if not args.no_install:
        say(*install_hooks(repo, CLIENT_HOOKS))
    if is_new:
        say(
            "",
            "Read the policy, then commit it; it counts for pushes once it is on the default branch:",
            f"  {COMMIT_POLICY}",
            "To require signed reviews: forge-hooks reviewer add NAME ~/.ssh/id_ed25519.pub",
        )
    return 0


def _described(source: Source) -> str:
    standing = "not secure, so not allowed" if not source.secure else "public" if source.public else "now allowed"
    return f"  {source.prefix}  {count(source.packages, 'package')}, {standing}"
