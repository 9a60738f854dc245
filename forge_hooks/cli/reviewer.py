"""`forge-hooks reviewer`: adds, removes and lists the reviewers in the policy."""

import argparse
import os
import sys

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.policy_edits import say_how_to_land, start_policy
from forge_hooks.cli.reporting import say
from forge_hooks.errors import UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy, worktree_policy
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.policy.reviewers import can_approve, human_maintainers, refuses_self_approval
from forge_hooks.setup.key_files import read_key_file
from forge_hooks.setup.reviewers import Addition, add_reviewer, remove_key, remove_reviewer
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.sshkeys import key_from_line
from forge_hooks.util.text import quote


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="reviewer_command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return add_command(commands, name, summary, f"reviewer {name} {example}".strip())

    add = command(
        "add",
        "add a reviewer, or add to an existing one; the first reviewer turns review on",
        "lead ~/.ssh/id_ed25519.pub --email lead@corp.example",
    )
    add.add_argument("name", metavar="NAME")
    summary = "SSH public keys, one on each line; - is standard input; optional with --handle"
    # With `nargs="?"`, older Pythons would no longer take the file after an option.
    add.add_argument("key_file", metavar="KEYS_FILE", help=summary).required = False
    for flag, metavar, summary in (
        ("--email", "ADDRESS", "an address in the reviewer's commits; by default, the key's comment"),
        ("--handle", "@NAME", "a user or team name, as in CODEOWNERS"),
        ("--paths", "GLOB", "the reviewer's records count only for these paths"),
    ):
        add.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{summary} (repeatable)")
    for kind, summary in (("agent", "the reviewer is a program"), ("host", "the key is for `review import` alone")):
        add.add_argument(f"--{kind}", dest="kind", action="store_const", const=kind, help=summary)
    add.add_argument("--upgrades", action="store_true", help="the agent approves only dependencies' version moves")
    add.add_argument(
        "--maintainer", action="store_true", help="the reviewer may approve guard files and waive findings"
    )
    remove = command("remove", "remove a reviewer or one key, whose records then stop counting", "bot")
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("--key", metavar="FINGERPRINT", help="remove only this key, as `reviewer list` shows it")
    command("list", "list the reviewers and their keys", "")
    set_examples(parser, "reviewer add lead ~/.ssh/id_ed25519.pub", "reviewer list")


def run(args: argparse.Namespace) -> int:
    repo = Repository()
    if args.reviewer_command == "list":
        policy = worktree_policy(repo) if repo.work_dir else last_valid_policy(repo, repo.head()).policy
        say(*_listing(policy) or ["There are no reviewers. Add one: forge-hooks reviewer add NAME KEYS_FILE"])
        return 0
    # Each edit depends on the policy that was read before it, so the lock covers the read too.
    with locked_folder(repo.root):
        before = worktree_policy(repo)
        if (shared := before.shared) and args.name in shared.reviewers:
            fix = f"edit shared.toml in {shared.url} and sign it; then run: forge-hooks policy update"
            raise UsageError(f"{args.name} is a reviewer of the shared policy", fix)
        (_add if args.reviewer_command == "add" else _remove)(repo, before, args)
    return 0


def _remove(repo: Repository, before: Policy, args: argparse.Namespace) -> None:
    if args.key is None:
        remove_reviewer(repo, before, args.name)
        say(f"Removed {args.name}, whose approvals and rejections stop counting once this lands.")
    else:
        key = remove_key(repo, before, args.name, args.key)
        say(f"Removed the key {key.fingerprint} of {args.name}. Its records stop counting once this lands.")
    after = worktree_policy(repo)
    if after.review.self_approval is False and len(human_maintainers(after)) == 1 < len(human_maintainers(before)):
        [last] = human_maintainers(after)
        say(
            f"warning: {last} is now the only maintainer, and self_approval is false, so nobody could approve {last}'s "
            f"own edits of {POLICY_FILE}. In this same edit, set self_approval = true, or add a maintainer: "
            "forge-hooks reviewer add NAME KEYS_FILE --maintainer --email ADDRESS",
            stream=sys.stderr,
        )
    say_how_to_land(repo)


def _add(repo: Repository, before: Policy, args: argparse.Namespace) -> None:
    keys, addresses = ([], []) if args.key_file is None else read_key_file(args.key_file)
    emails = args.email or ([] if args.kind else _unclaimed(before, args.name, addresses))
    start_policy(repo)
    addition = Addition(args.name, keys, args.kind, args.maintainer, emails, args.handle, args.paths, args.upgrades)
    add_reviewer(repo, before, addition)
    after = worktree_policy(repo)
    if after == before:
        say(f"{args.name} has {('all that', 'that key', 'those keys')[min(len(keys), 2)]} already")
        return
    say(*_listing(after, args.name))
    if any(each.name == args.name and each.is_human and not each.emails for each in after.reviewers):
        say(
            f"warning: {args.name} has no address, so their approval of their own commits would count. Add one: "
            f"forge-hooks reviewer add {quote(args.name)} --email ADDRESS",
            stream=sys.stderr,
        )
    if any(each.name == args.name and not (each.keys or can_approve(after, each)) for each in after.reviewers):
        say(f"{args.name} can approve once a host has a key: forge-hooks reviewer add NAME KEYS_FILE --host")
    if refuses_self_approval(after) and not refuses_self_approval(before):
        say(
            "Once this has landed, authors cannot approve their own work. To let them, set review.self_approval = true."
        )
    if not before.reviewers:
        say(f"Review is on for {', '.join(filter(None, after.review.branches))} once this {POLICY_FILE} has landed.")
    say_how_to_land(repo)
    if not before.reviewers:
        approve = f"forge-hooks review approve --key {_signing_key_file(args.key_file, len(keys))}"
        say(
            "From then on, sign each change:",
            f"  {approve}",
            "On the protected branch itself, add --staged and then commit.",
        )


def _unclaimed(policy: Policy, name: str, addresses: list[str]) -> list[str]:
    """The addresses in the keys' comments, for a reviewer who has none yet. Another reviewer's are left out."""
    if any(each.name == name and (each.emails or not each.is_human) for each in policy.reviewers):
        return []
    taken = {email.casefold() for each in policy.reviewers for email in each.emails}
    return [address for address in addresses if address.casefold() not in taken]


def _listing(policy: Policy, only: str | None = None) -> list[str]:
    rows = []
    for reviewer in policy.reviewers:
        if only in (None, reviewer.name):
            status = ", maintainer" if reviewer.name in policy.review.maintainers else ""
            rows.append(f"{reviewer.name}: {reviewer.kind}{status}{', upgrades only' if reviewer.upgrades else ''}")
            rows += [f"  {key.kind} {key.fingerprint}" for key in map(key_from_line, reviewer.keys)]
            lists = {"emails": reviewer.emails, "handles": reviewer.handles, "paths": reviewer.paths}
            rows += [f"  {label}: {', '.join(values)}" for label, values in lists.items() if values]
    return rows


def _signing_key_file(public: str, key_count: int) -> str:
    """The file to give to `--key`. If there is no private key file, the public one selects the key in ssh-agent."""
    if key_count > 1 or not public.endswith(".pub"):
        return "PRIVATE_KEY_FILE"
    private = public.removesuffix(".pub")
    return quote(private if os.path.exists(private) else public)
