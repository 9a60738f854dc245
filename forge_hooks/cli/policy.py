"""`forge-hooks policy`: signs, follows and updates a shared policy, and shows the policy in force."""

import argparse
import sys
from pathlib import Path

from forge_hooks.cli.parser import add_command, set_examples
from forge_hooks.cli.policy_edits import say_how_to_land, start_policy
from forge_hooks.cli.reporting import say
from forge_hooks.git.locate import locate
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.guards import POLICY_FILE, SHARED_FILE, SHARED_FILES
from forge_hooks.policy.load import files_in, parse_policy
from forge_hooks.policy.lookup import last_valid_policy, policy_at, read_entry, worktree_policy
from forge_hooks.policy.origins import origins
from forge_hooks.review.records.keys import find_key
from forge_hooks.setup.following import fetch_copy, follow, update
from forge_hooks.setup.key_files import read_key_file
from forge_hooks.setup.policy_signing import sign_policy
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.text import pathspec, quote


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="policy_command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, example: str = "") -> argparse.ArgumentParser:
        return add_command(commands, name, summary, f"policy {name} {example}".strip())

    sign = command("sign", "raise a shared policy's serial, and write FILE.sig", "shared.toml --key ~/.ssh/id_ed25519")
    sign.add_argument("file", metavar="FILE")
    sign.add_argument("--key", metavar="KEY", help="your SSH key; by default FORGE_HOOKS_KEY, or git's signing key")
    follows = command("follow", "join a shared policy to this one", "https://git.example/corp/policy.git owner.pub")
    follows.add_argument("url", metavar="URL", help="the git repository that has shared.toml at its root")
    follows.add_argument("key_file", metavar="KEYS_FILE", help="the public keys that may sign it; - is standard input")
    command("update", "fetch the shared policy's latest version into .forge-hooks/")
    command("show", "list the policy's values, and where each comes from")
    set_examples(parser, "policy show", "policy update")


def run(args: argparse.Namespace) -> int:
    if args.policy_command == "sign":
        _sign(args.file, args.key)
    elif args.policy_command == "show":
        _show(Repository())
    else:
        repo = Repository()
        with locked_folder(repo.root):
            if args.policy_command == "follow":
                _follow(repo, args.url, args.key_file)
            else:
                _update(repo)
    return 0


def _sign(file: str, key: str | None) -> None:
    repo = Repository() if locate(Path.cwd()) else None
    serial = sign_policy(repo, file, find_key(repo, key))
    say(f"Signed {file} as serial {serial}. Commit and push it with {file}.sig.")


def _follow(repo: Repository, url: str, key_file: str) -> None:
    keys = [key.line for key in read_key_file(key_file)[0]]
    copy = fetch_copy(repo, url, keys)
    start_policy(repo)
    for name in follow(repo, url, keys, copy):
        say(f"Took {name} out of {POLICY_FILE}, since the shared policy lists that reviewer.")
    say(f"Following {url}, at serial {_serial(repo)}.")
    say_how_to_land(repo, SHARED_FILES)


def _update(repo: Repository) -> None:
    if not update(repo):
        say(f"{SHARED_FILE} is up to date, at serial {_serial(repo)}.")
        return
    files = " ".join(map(pathspec, SHARED_FILES))
    say(f"Updated {SHARED_FILE} to serial {_serial(repo)}. It is signed, so it needs no review:")
    say(f"  git add {files} && git commit -m 'Update the shared policy' {files}")
    old, new = last_valid_policy(repo, repo.head()).policy.shared, worktree_policy(repo)
    for reviewer in new.reviewers:
        if old and new.shared and reviewer.name in old.reviewers - new.shared.reviewers:
            message = f"warning: {reviewer.name} has left the shared policy, but {POLICY_FILE} lists them too"
            say(f"{message}: forge-hooks reviewer remove {quote(reviewer.name)}", stream=sys.stderr)


def _serial(repo: Repository) -> int:
    shared = worktree_policy(repo).shared
    assert shared
    return shared.serial


def _show(repo: Repository) -> None:
    if repo.work_dir:
        policy, own = worktree_policy(repo), files_in(repo.root)(POLICY_FILE)
    else:
        policy = policy_at(repo, repo.head())
        own = read_entry(repo, entry_at(repo, repo.head(), POLICY_FILE), POLICY_FILE)
    shared = policy.shared and parse_policy(policy.shared.text.encode(), SHARED_FILE)
    if policy.shared:
        say(f"# {SHARED_FILE} has serial {policy.shared.serial}")
    settings = origins(parse_policy(own or b"", POLICY_FILE), shared)
    say(*(f"{key} = {value}".ljust(60) + f"  # {origin}" for (key, value), origin in settings))
