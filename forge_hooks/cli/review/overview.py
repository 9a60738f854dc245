"""`forge-hooks review inbox`, `log` and `sync`, which are about all changes and records, not one."""

import argparse
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from forge_hooks.cli.parser import set_examples
from forge_hooks.cli.reporting import add_format_option, print_findings, say, write
from forge_hooks.cli.review.common import add_key_option, note_unfetched_store, run_after_publish
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.findings import Finding
from forge_hooks.git.repository import Repository
from forge_hooks.output.json import dumps
from forge_hooks.output.progress import progress
from forge_hooks.review.approval.rejections import short_finding_id
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.store.reader import Store, known_tips, last_seen
from forge_hooks.review.store.sync import copy_records, publish
from forge_hooks.review.workflow.inbox import Inbox, Unlisted, Waiting
from forge_hooks.review.workflow.log import LogEntry, read_log
from forge_hooks.review.workflow.policies import current_policy
from forge_hooks.review.workflow.remote_changes import fetch_open_changes, require_remote
from forge_hooks.review.workflow.signing import signer_among
from forge_hooks.util.text import count, join_with_ellipsis, quote
from forge_hooks.util.times import iso_time

_PATHS_SHOWN = 6
_UPSTREAM = "upstream"


def configure_inbox(parser: argparse.ArgumentParser) -> None:
    add_key_option(parser)
    add_format_option(parser, ("text", "json"))
    set_examples(parser, "review inbox", "review inbox --key ~/.ssh/bot --format json")


def run_inbox(args: argparse.Namespace) -> int:
    repo = Repository()
    remote, key = require_remote(repo), find_key(repo, args.key)
    with progress(f"fetching from {remote}"):
        sources = fetch_open_changes(repo, remote)
        policy = current_policy(repo)
        reviewer = signer_among([policy], key).reviewer
        inbox = Inbox(repo, remote, policy, reviewer)
        inbox.add(sources)
    if args.format == "json":
        document = {"version": 1, "changes": [_json_change(waiting) for waiting in inbox.waiting]}
        write(dumps(document), sys.stdout)
    else:
        say(*_inbox_lines(inbox, reviewer.name, ("--key", quote(args.key)) if args.key else ()))
    for source, error in inbox.failures:
        finding = Finding.of_error(error)._replace(message=f"{source.ref} could not be checked: {error.message}")
        print_findings([finding], sys.stderr)
    return CannotCheckError.exit_code if inbox.failures else 0


def _inbox_lines(inbox: Inbox, reviewer: str, key_flags: tuple[str, ...]) -> Iterator[str]:
    for source, target, tip, files, size, needs in inbox.waiting:
        number = f"#{source.pull_request}" if source.pull_request else None
        name = " ".join(filter(None, (number, source.branch)))
        yield f"{name} -> {target}: {tip.subject} ({tip.author.name})"
        yield f"  {count(files, 'file')}, {size}; {'; '.join(needs)}"
        yield " ".join(("  forge-hooks review approve", *source.selection().flags, *key_flags))
        yield ""
    total = len(inbox.waiting)
    yield f"{count(total, 'change') if total else 'Nothing'} {'wait' if total > 1 else 'waits'} for {reviewer}."
    if inbox.unlisted:
        yield f"Not listed: {', '.join(f'{inbox.unlisted[why]} {why}' for why in Unlisted if inbox.unlisted[why])}."


def _json_change(waiting: Waiting) -> dict[str, Any]:
    source, author = waiting.source, waiting.tip.author
    return {
        "ref": source.ref,
        "commit": source.commit,
        "author": f"{author.name} <{author.email}>",
        "files": waiting.files,
        "pr": source.pull_request,
        "target": waiting.target,
        "subject": waiting.tip.subject,
        "added": waiting.size.added,
        "removed": waiting.size.removed,
        "needs": waiting.needs,
    }


def configure_log(parser: argparse.ArgumentParser) -> None:
    add_format_option(parser, ("text", "json"))
    set_examples(parser, "review log")


def run_log(args: argparse.Namespace) -> int:
    repo = Repository()
    store = Store(repo, known_tips(repo))
    with progress("reading the records"):
        log = read_log(store, current_policy(repo), int(time.time()))
    print_findings(store.warnings, sys.stderr)
    if args.format == "json":
        document = {
            "version": 1,
            "records": [_json_record(entry) for entry in log.entries],
            "human_interventions": log.human_interventions,
            "waiting_seconds": log.waiting_seconds,
        }
        write(dumps(document), sys.stdout)
        return 0
    note_unfetched_store(repo)
    say(*(line for entry in log.entries for line in _log_lines(entry)))
    totals = f"{count(len(log.entries), 'record')}, {count(log.human_interventions, 'human intervention')}"
    say(f"{totals}, {timedelta(seconds=log.waiting_seconds)} spent waiting for humans")
    return 0


def configure_sync(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="sources",
        action="append",
        metavar="REMOTE",
        help=f"also publish the records last fetched from this remote (repeatable; default: {_UPSTREAM}, if any)",
    )
    parser.add_argument("--to", metavar="REMOTE", help="the remote to sync with (default: the default branch's)")
    set_examples(parser, "review sync", "review sync --from upstream --to origin")


def run_sync(args: argparse.Namespace) -> int:
    repo = Repository()
    remote = args.to or require_remote(repo)
    if unknown := sorted({remote, *(args.sources or ())} - set(repo.remotes())):
        raise UsageError(f"there is no remote {unknown[0]}", "see their names: git remote")
    # A fork takes its upstream's records. Those of any other remote may be private, so they have to be asked for.
    for source in args.sources or ([_UPSTREAM] if remote != _UPSTREAM and last_seen(repo, _UPSTREAM) else []):
        copy_records(repo, source)
    with progress(f"talking to {remote}"):
        published = publish(repo, remote)
    if published is None:
        say(f"Nothing was published: {remote} has no branch yet. Push the default branch, and run this again.")
        return 0
    say(f"In step with {remote}: published {count(published.records, 'record')}.")
    for key in sorted(published.refused_keys):
        say(f"The records of the key {key} stay here while the policy on {remote} does not list it.")
    if published.records:
        run_after_publish(repo)
    return 0


def _log_lines(entry: LogEntry) -> Iterator[str]:
    record = entry.record
    who = f"{entry.reviewer.name} ({entry.reviewer.kind})" if entry.reviewer else f"unlisted key {record.signer}"
    if entry.counted_as and entry.counted_as.host:
        who = entry.counted_as.name
    paths = join_with_ellipsis(list(record.files), _PATHS_SHOWN)
    yield f"{iso_time(record.time)} {entry.id[:12]} {record.kind:<7} by {who} for {record.target}: {paths}"
    for number, (path, line, text) in enumerate(record.findings, 1):
        yield f"    finding {entry.id[:12]}-{number}: {path}{f':{line}' if line else ''}: {text}"
    yield from (f"    closes {short_finding_id(finding_id)}" for finding_id in record.closes)
    if record.reason:
        yield f"    reason: {record.reason}"


def _json_record(entry: LogEntry) -> dict[str, Any]:
    record = entry.record
    return {
        "id": entry.id,
        "kind": record.kind,
        "time": iso_time(record.time),
        "reviewer": entry.reviewer and entry.reviewer.name,
        "human": bool(entry.reviewer and entry.reviewer.is_human),
        "key": record.signer,
        **({"on_behalf": record.on_behalf._asdict()} if record.on_behalf else {}),
        "target": record.target,
        "paths": list(record.files),
        "findings": [
            {"id": f"{entry.id[:12]}-{number}", "path": path, "line": line, "text": text}
            for number, (path, line, text) in enumerate(record.findings, 1)
        ],
        "closes": [short_finding_id(finding_id) for finding_id in record.closes],
        "reason": record.reason,
    }
