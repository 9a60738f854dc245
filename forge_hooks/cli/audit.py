"""`forge-hooks audit`: says who approved each change on a branch, and what got past the gates."""

import argparse
import re
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from forge_hooks.audit.branch import LandedBranch, select_commits
from forge_hooks.audit.steps import audit_steps
from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, say, write
from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import fetch_all_branches_fix
from forge_hooks.output import audit as render
from forge_hooks.output.progress import progress
from forge_hooks.output.text import wants_colour
from forge_hooks.policy.load import load_named_policy

_SECONDS = {"hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400, "year": 365 * 86400}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("range", nargs="?", metavar="A..B", help="default: from the commit that added the policy")
    parser.add_argument("--target", metavar="BRANCH", help="the branch to audit (default: the default branch)")
    parser.add_argument(
        "--since", type=_parse_time, metavar="DATE", help="start at this day or time, such as 2026-01-31"
    )
    parser.add_argument("--policy", metavar="FILE", help="say what this policy would have refused")
    add_format_option(parser, ("text", "json", "csv"))
    set_examples(parser, "audit", "audit v1.0..v1.1 --format csv", "audit --policy forge-hooks.toml --since 2026-01-31")


def run(args: argparse.Namespace) -> int:
    with progress("reading the history"):
        repo = Repository()
        policy = load_named_policy(args.policy, repo.shared_state_dir)
        branch, numbers = select_commits(repo, args.range, args.target, args.since, policy)
        steps = audit_steps(branch, numbers)
    _mention_missing_records(branch, steps)
    if args.format == "text":
        write(render.as_text(branch.target, steps, wants_colour(sys.stdout)), sys.stdout)
    else:
        write(render.as_json(steps) if args.format == "json" else render.as_csv(steps), sys.stdout)
    return int(render.status_of(steps) == "refused")


def _mention_missing_records(branch: LandedBranch, steps: Sequence[render.Step]) -> None:
    """The audit is offline, so it has only the records that were fetched."""
    if all(step.review.result == "not-required" for step in steps):
        return
    if branch.store_tips:
        from forge_hooks.cli.review.common import note_unfetched_store

        note_unfetched_store(branch.repo)
    elif fix := fetch_all_branches_fix(branch.repo):
        raise CannotCheckError(f"the review store, {STORE_BRANCH}, has not been fetched", fix)
    elif branch.repo.remotes():
        note = f"note: this clone has no branch {STORE_BRANCH}, and so no approvals; if the remote has it: git fetch"
        say(note, stream=sys.stderr)


def _parse_time(text: str) -> float:
    """Git's own parser is not used, since it takes whatever it does not understand for the present moment."""
    if ago := re.fullmatch(r"(\d{1,6})[ .](hour|day|week|month|year)s?(?:[ .]ago)?", text.strip()):
        return time.time() - int(ago[1]) * _SECONDS[ago[2]]
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"`{text}` is not a date; write it as 2026-01-31, 2026-01-31T09:00+01:00 or '2 weeks ago'"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
