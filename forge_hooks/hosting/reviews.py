"""A pull request and its reviewers' latest decisions, in the same terms for GitHub, Gitea and Forgejo."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal, NamedTuple

from forge_hooks.errors import UsageError
from forge_hooks.git.objects import OBJECT_ID
from forge_hooks.hosting.api import Api

Decision = Literal["approve", "reject", "dismissed"]

_DECISIONS: dict[str, Decision] = {
    "APPROVED": "approve",
    "CHANGES_REQUESTED": "reject",
    "REQUEST_CHANGES": "reject",
    "DISMISSED": "dismissed",
}
"""A comment, a draft and a request for review leave the earlier decision standing."""
_NEW_TARGET_EVENTS = ("base_ref_changed", "automatic_base_change_succeeded", "change_target_branch")
_NOT_FOUND_FIX = "check the number and GITHUB_REPOSITORY, and that GITHUB_TOKEN can read that repository"


class PullRequest(NamedTuple):
    number: int
    target: str
    head: str
    is_merged: bool


class Review(NamedTuple):
    id: int
    login: str
    decision: Decision
    commit: str | None
    """The commit that was reviewed. None if the service no longer knows it."""
    time: int
    text: str


def pull_request(api: Api, number: int) -> PullRequest:
    if (item := api.get(f"pulls/{number}")) is None:
        raise UsageError(f"{api.repository} has no pull request {number}", _NOT_FOUND_FIX)
    with _in_known_format(api):
        return _pull_request(item)


def open_pull_requests(api: Api) -> list[PullRequest]:
    with _in_known_format(api):
        if (items := api.get_all("pulls")) is None:
            raise UsageError(f"there is no repository {api.repository}", _NOT_FOUND_FIX)
        return sorted(map(_pull_request, items))


def latest_reviews(api: Api, number: int) -> list[Review]:
    """Each login's latest decision, oldest first."""
    with _in_known_format(api):
        if (items := api.get_all(f"pulls/{number}/reviews")) is None:
            raise api.failure(f"it has no list of them for request {number}", _NOT_FOUND_FIX)
        # A deleted account's review has no user.
        reviews = (_review(item) for item in items if item["state"] in _DECISIONS and item.get("user"))
        in_order = sorted(reviews, key=lambda review: (review.time, review.id))
    latest = {review.login.casefold(): review for review in in_order}
    return [review for review in in_order if latest[review.login.casefold()] is review]


def retargeted_at(api: Api, number: int) -> int | None:
    """When the request last got another target branch. A review does not say which target it was for."""
    path, key = ("timeline", "type") if api.is_gitea else ("events", "event")
    with _in_known_format(api):
        if (events := api.get_all(f"issues/{number}/{path}")) is None:
            raise api.failure(f"it does not say whether the target of request {number} changed", _NOT_FOUND_FIX)
        return max((_time(each["created_at"]) for each in events if each[key] in _NEW_TARGET_EVENTS), default=None)


def _pull_request(item: Any) -> PullRequest:
    return PullRequest(
        int(item["number"]), str(item["base"]["ref"]), str(item["head"]["sha"]), bool(item.get("merged"))
    )


def _review(item: Any) -> Review:
    commit = item.get("commit_id") or ""
    return Review(
        id=int(item["id"]),
        login=str(item["user"]["login"]),
        decision="dismissed" if item.get("dismissed") else _DECISIONS[item["state"]],
        # Gitea stores whatever its API was given, and a branch's name would stand for later commits too.
        commit=commit if re.fullmatch(OBJECT_ID, commit) else None,
        time=_time(item["submitted_at"]),
        text=str(item.get("body") or ""),
    )


def _time(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())


@contextmanager
def _in_known_format(api: Api) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise api.failure("its reply is not in the format of GitHub, Gitea or Forgejo") from None
