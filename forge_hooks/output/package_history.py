"""The answer of `deps --find`, as text and JSON."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from forge_hooks.findings import ReviewSummary
from forge_hooks.git.history import CommitDetails
from forge_hooks.output import json
from forge_hooks.util.text import count, printable
from forge_hooks.util.times import iso_time


class AtTip(NamedTuple):
    """A file at a branch's tip that has the package. Here and below, an empty version stands for a range."""

    branch: str
    ref: str
    """With the remote's name in front, if the tip is the remote's alone."""
    path: str
    version: str


class Event(NamedTuple):
    commit: str
    details: CommitDetails
    kind: Literal["added", "removed"]
    path: str
    version: str
    review: ReviewSummary = ReviewSummary()
    merged_in: str | None = None
    """The merge or squash of the commit's branch, if that version was gone again by then. `review` is then of that."""


class Unread(NamedTuple):
    commit: str
    path: str
    reason: str


class PackageHistory(NamedTuple):
    query: str
    default_branch: str
    tips: list[AtTip]
    unlocked: list[AtTip]
    """The files that have the name on a branch where none says which version gets installed."""
    history: list[Event]
    """Oldest first."""
    unreadable: list[Unread]
    """The files that may have the package."""


def as_text(found: PackageHistory) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(found))


def as_json(found: PackageHistory) -> str:
    return json.dumps(
        {
            "version": 1,
            "branches": _names(found.tips),
            "tips": [tip._asdict() | {"version": tip.version or None} for tip in found.tips],
            "unlocked": _names(found.unlocked),
            "history": [_json_event(event) for event in found.history],
            **({"unreadable": [file._asdict() for file in found.unreadable]} if found.unreadable else {}),
        }
    )


def _lines(found: PackageHistory) -> Iterator[str]:
    for heading, tips in (("Branches:", found.tips), ("Branches that lock no version of it:", found.unlocked)):
        if tips:
            width = max(len(tip.ref) for tip in tips)
            yield from (heading, *(f"  {tip.ref:{width}}  {tip.path}  {tip.version}".rstrip() for tip in tips), "")
    if found.history:
        yield from (f"History of {found.default_branch}:", *map(_event_line, found.history), "")
    for file in found.unreadable:
        yield f"{file.path} at {file.commit[:12]} could not be read, and may have it: {file.reason}"
    yield f"forge-hooks: {found.query} {_summary(found)}"


def _event_line(event: Event) -> str:
    details, review = event.details, event.review
    people = [details.author.name]
    people += [f"on the branch that {event.merged_in[:12]} merged"] if event.merged_in else []
    people += [f"approved by {', '.join(review.approvers)}"] if review.approvers else []
    people += [f"overridden by {', '.join(review.overridden_by)}"] if review.overridden_by else []
    people += ["unreviewed"] if review.result == "unreviewed" else []
    what = f"{event.kind:<7}  {event.path}  {event.version}".rstrip()
    return f"  {event.commit[:12]}  {iso_time(details.committer.time)}  {what}  {details.subject} ({'; '.join(people)})"


def _summary(found: PackageHistory) -> str:
    branches = len(_names(found.tips))
    now = f"is on {branches or 'no'} {'branches' if branches > 1 else 'branch'}"
    additions = len({event.commit for event in found.history if event.kind == "added" and not event.merged_in})
    before = "was on a branch before that was merged into" if found.history else "was never on"
    before = f"{count(additions, 'commit')} brought it to" if additions else before
    doubts = ["some lock no version of it"] if found.unlocked else []
    doubts += [f"{count(len(found.unreadable), 'file')} could not be read"] if found.unreadable else []
    return f"{now}, and {before} {found.default_branch}" + (f"; but {' and '.join(doubts)}" if doubts else "")


def _names(tips: list[AtTip]) -> list[str]:
    return sorted({tip.branch for tip in tips})


def _json_event(event: Event) -> dict[str, Any]:
    details, review = event.details, event.review
    return {
        "commit": event.commit,
        "kind": event.kind,
        "path": event.path,
        "version": event.version or None,
        "subject": details.subject,
        "author": f"{details.author.name} <{details.author.email}>",
        "time": details.committer.time,
        "approvers": sorted({*review.approvers, *review.overridden_by}),
        **({"merged_in": event.merged_in} if event.merged_in else {}),
    }
