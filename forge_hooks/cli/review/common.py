"""What the `review` subcommands share: their options, and the steps to confirm, sign and publish a record."""

import argparse
import re
import sys
from collections import defaultdict

from forge_hooks.cli.reporting import say
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.branches import STORE_BRANCH, default_branch
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import fetch_all_branches_fix
from forge_hooks.output.progress import progress
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.review.approval.trusted import VerifiedRecord
from forge_hooks.review.records.keys import KEY_VARIABLE, find_key
from forge_hooks.review.records.record import Record
from forge_hooks.review.store.sync import fetch_store
from forge_hooks.review.workflow import after_publish, signing
from forge_hooks.review.workflow.remote_changes import fetch_pull_request, require_remote
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.selection import find_request, request_for
from forge_hooks.review.workflow.signing import Signer
from forge_hooks.util.text import join_with_count, quote

_PATHS_SHOWN = 5
_KEY_NOT_LANDED = "It does not count until the policy that lists this key has landed."
_KEY_ADDED_LATER = "It does not count: the policy did not list this key when the change landed."


def add_change_options(parser: argparse.ArgumentParser, *, paths: bool = True) -> None:
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument("--rev", help="the commit to review (default: HEAD), or A..B for what B adds to A")
    selection.add_argument("--pr", type=request_number, metavar="N", help="fetch and review this pull or merge request")
    selection.add_argument("--staged", action="store_true", help="review the index")
    parser.add_argument(
        "--target",
        metavar="BRANCH",
        help="the branch that it goes to (default: the protected branch that it forks from)",
    )
    if paths:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")


def request_number(text: str) -> int:
    if not re.fullmatch("[#!]?[1-9][0-9]{0,17}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not the number of a pull or merge request")
    return int(text.lstrip("#!"))


def add_key_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", metavar="FILE", help=f"the SSH key (default: {KEY_VARIABLE}, else user.signingkey)")


def add_publishing_options(parser: argparse.ArgumentParser) -> None:
    add_key_option(parser)
    parser.add_argument("--no-push", action="store_true", help="keep the record local, and fetch nothing but a --pr")


def add_full_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="show every changed line, those of lockfiles too")


def add_signing_options(parser: argparse.ArgumentParser) -> None:
    add_publishing_options(parser)
    add_full_option(parser)
    parser.add_argument("--yes", "-y", action="store_true", help="sign without asking")


def add_reason_option(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    summary = "the reason, which `review log` shows"
    parser.add_argument("--reason", required=required, type=_not_blank, metavar="TEXT", help=summary)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it may not be empty")
    return text.strip()


def request_from_args(args: argparse.Namespace) -> ReviewRequest:
    repo, paths = Repository(), getattr(args, "paths", ())
    if args.pr is None:
        return find_request(repo, args.rev, args.staged, args.target, paths)
    with progress("fetching"):
        change = fetch_pull_request(repo, require_remote(repo), args.pr)
    return request_for(repo, change.selection(), args.target, paths)


def begin_signing(args: argparse.Namespace) -> tuple[ReviewRequest, Signer]:
    """Select the change and the signer, and fetch the remote's records so that other reviewers' findings are shown."""
    request = request_from_args(args)
    key = find_key(request.repo, args.key)
    if request.remote and not (args.no_push or args.pr):
        try:
            fetch_store(request.repo, request.remote)
        except CannotCheckError as error:
            say(f"warning: the records on {request.remote} could not be fetched: {error.message}", stream=sys.stderr)
    return request, signing.identify(request, key)


def finish_signing(
    args: argparse.Namespace, request: ReviewRequest, signer: Signer, record: Record, action: str
) -> VerifiedRecord:
    """Ask for confirmation, then sign, store and publish. `action` is a phrase such as "approve 2 files"."""
    _warn_if_not_counted(request, signer, record)
    _warn_if_unprotected(request, record)
    if not args.yes and not _confirmed(f"As {signer.reviewer.name}, {action} for {request.target}?"):
        say("Nothing was signed.")
        raise SystemExit(1)
    signed = signing.sign_and_store(request, signer, record)
    say("", f"Signed record {signed.id[:12]} as {signer.reviewer.name}: {action} for {request.target}.")
    if not signer.key_has_landed:
        say(_KEY_ADDED_LATER if request.landed_in else _KEY_NOT_LANDED)
    publish_record(request, signed, args.no_push)
    return signed


def note_unfetched_store(repo: Repository) -> None:
    """In a single-branch clone, say that the records may be out of date."""
    if fetch_all_branches_fix(repo):
        note = f"note: `git fetch` does not update {STORE_BRANCH} in this clone; for the newest records:"
        say(f"{note} forge-hooks review sync", stream=sys.stderr)


def _warn_if_not_counted(request: ReviewRequest, signer: Signer, record: Record) -> None:
    """A reviewer's `paths` limit every kind of record. Being an author limits only an approval."""
    review, by_reason = request.review, defaultdict(list)
    why_not = review.why_not_counted if record.kind == "approve" else review.why_outside_paths
    for path in dict.fromkeys(finding.path for finding in record.findings) or record.files:
        if why := why_not(signer.reviewer, path):
            by_reason[why].append(path)
    for why, paths in by_reason.items():
        say("", f"warning: this record will not count for {join_with_count(paths, _PATHS_SHOWN)}: {why}")


def _warn_if_unprotected(request: ReviewRequest, record: Record) -> None:
    """A record counts only for the target that it names, so one for an unprotected branch is probably a mistake."""
    target, default = request.target, default_branch(request.repo)
    # Maintainers approve a policy edit for the default branch, whether or not that branch is protected.
    if request.policy.is_protected(target) or (target == default and POLICY_FILE in record.files):
        return
    warning = f"warning: {target} is not protected and needs no approval, and this record counts for no other branch"
    if request.policy.is_protected(default):
        warning += f"; to sign for {default}, use --target {quote(default)}"
    elif branches := request.policy.review.branches:
        warning += f"; give --target a protected branch ({', '.join(branches)})"
    say("", warning, stream=sys.stderr)


def _confirmed(question: str) -> bool:
    say("", f"{question} [y/N]")
    answer = sys.stdin.buffer.readline() if sys.stdin else b""
    if not answer:
        raise UsageError("nobody answered, so nothing was signed", "run it in a terminal, or add --yes")
    return answer.strip().lower() in (b"y", b"yes")


def publish_record(request: ReviewRequest, signed: VerifiedRecord, no_push: bool) -> None:
    remote, local = request.remote, f"It is on the local branch {STORE_BRANCH}."
    after_publish.schedule(request)
    if remote is None:
        say(local)
    elif no_push:
        say(f"{local} Publish it: forge-hooks review sync")
    elif (published := signing.publish(request.repo, remote)) is None or signed.record.signer in published.refused_keys:
        condition = f"the policy on {remote} lists this key" if published else f"{remote} has a branch"
        say(f"{local} Once {condition}, publish it: forge-hooks review sync")
    else:
        say(f"Published to {remote}.")
        run_after_publish(request.repo)


def run_after_publish(repo: Repository) -> None:
    """Run the user's command. Its failure is only a warning, since the records are on the remote already."""
    command = repo.config(after_publish.SETTING)
    if not command:
        say("A CI check that has run already must be run again.")
    for variables, exit_code in after_publish.run_scheduled(repo):
        if exit_code:
            assignments = " ".join(f"{name}={quote(value)}" for name, value in variables.items())
            warning = f"warning: {after_publish.SETTING} failed with exit code {exit_code}, but the record is published"
            retry = f'to try again: {assignments} sh -c "$(git config {after_publish.SETTING})"'
            say(f"{warning}; {retry}", stream=sys.stderr)
