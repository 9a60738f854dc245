"""`forge-hooks init`: writes a first policy, or completes its list of sources, and installs the hooks."""

import argparse

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.policy_edits import describe_source, say_how_to_land, start_policy
from forge_hooks.cli.reporting import say
from forge_hooks.events.local import tracked_files
from forge_hooks.git.repository import Repository
from forge_hooks.lockfiles.registry_survey import survey_registries
from forge_hooks.policy.commands import COMMIT_POLICY
from forge_hooks.policy.lookup import worktree_policy
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.setup.install import install_client_hooks
from forge_hooks.setup.sources import allow_sources_in_use, turn_on_verify
from forge_hooks.setup.unread_lockfiles import unread_lockfile_warnings
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.text import join_with_ellipsis


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-install", action="store_true", help="write the policy, but install no hooks")
    asking = parser.add_mutually_exclusive_group()
    asking.add_argument("--offline", action="store_true", help="write a policy that asks no registry about packages")
    asking.add_argument("--verify", action="store_true", help="turn the registry check on in an existing policy")
    set_examples(parser, "init", "init --offline", "init --verify")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    policy = worktree_policy(repo)  # Raises if the policy is invalid, before anything is installed.
    is_new = start_policy(repo)
    if added := [] if is_new else allow_sources_in_use(repo):
        say(f"Added to `allow` in {POLICY_FILE}, since they are in use:", *map(describe_source, added))
    starts_verifying = (args.verify or (is_new and not args.offline)) and _start_verifying(repo)
    if not is_new and (added or starts_verifying):
        say_how_to_land(repo)
    elif not is_new:
        say(f"{POLICY_FILE} already exists, and was not changed.")
    say(*(f"Note: {warning.message}." for warning in unread_lockfile_warnings(repo, policy)))
    if not args.no_install:
        say(*install_client_hooks(repo))
    if is_new:
        say(
            "",
            "Read the policy, then commit it; it applies to pushes once it is on the default branch:",
            f"  {COMMIT_POLICY}",
            "To require signed reviews: forge-hooks reviewer add NAME ~/.ssh/id_ed25519.pub",
        )
    return 0


def _start_verifying(repo: Repository) -> bool:
    """Turn the registry check on, and say what it sends. Returns False if the policy has it already."""
    with locked_folder(repo.root):
        policy = worktree_policy(repo).lockfiles
        if policy.verify and policy.verify.malware:
            return False
        registries = survey_registries(tracked_files(repo, untracked=True), policy)
        turn_on_verify(repo.root, registries)
    say(
        "The registry check is on: the name of each package that a change adds is sent to that package's registry,",
        "and a public package's name and version to OSV (osv.dev), for malware. To stop it, remove [lockfiles.verify].",
    )
    if registries.internal:
        say(f"Taken for your own, and kept from both public services: {join_with_ellipsis(registries.internal, 12)}")
    if registries.file_hosts:
        say(f"Taken for the public registry's file host, in `mirrors`: {', '.join(registries.file_hosts)}")
    if registries.has_proxy:
        say("Note: OSV hears of no package from your own mirror until [lockfiles.verify] lists that in `mirrors`.")
    return True
