"""Paging, rate limits, failures, and where the token goes."""

import os
import time
from contextlib import closing

import pytest

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.hosting.api import Api
from forge_hooks.hosting.reviews import latest_reviews, pull_request
from tests.review.hosted.github import TOKEN, GitHub


@pytest.fixture
def api(github):
    """Ana's approval is on the first page, and her request for changes on the third."""
    github.open(1, "a" * 40)
    for state in ("APPROVED", *["COMMENTED"] * 230, "CHANGES_REQUESTED"):
        github.review("ana", state)
    with closing(Api(os.environ)) as api:
        yield api


def decisions(api):
    return [review.decision for review in latest_reviews(api, 1)]


def test_every_page_is_read(api, github):
    assert decisions(api) == ["reject"] and len(github.requests) == 3


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_rate_limit_is_waited_for_and_a_long_one_fails(api, github, status):
    github.scripted["page=2"] = [(status, {"Retry-After": 0})]
    assert decisions(api) == ["reject"]
    github.scripted["page=2"] = [(status, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000})]
    github.requests.clear()
    with pytest.raises(CannotCheckError) as raised:
        decisions(api)
    assert "rate limit" in raised.value.fix and len(github.requests) == 2


@pytest.mark.parametrize("status", [200, 401, 403, 404, 422])
def test_a_page_that_fails_gives_no_part_of_the_list(api, github, status):
    github.scripted["page=3"] = [(status, {})]
    with pytest.raises(CannotCheckError) as raised:
        decisions(api)
    assert TOKEN not in f"{raised.value.message} {raised.value.fix}"


def test_a_renamed_repository_is_followed(api, github):
    github.scripted["^/repos/"] = [(301, {"Location": f"{github.url}/repositories/7/pulls/1"})]
    assert pull_request(api, 1).target == "main"


@pytest.mark.parametrize("by", ["redirect", "link"])
def test_no_other_server_is_asked(api, github, by):
    with GitHub() as other:
        if by == "link":
            github.links_to = other.url
        else:
            github.scripted["reviews"] = [(302, {"Location": f"{other.url}/repositories/7/pulls/1/reviews"})]
        with pytest.raises(CannotCheckError, match="another server"):
            decisions(api)
        assert other.requests == []


def test_an_unknown_request_is_a_usage_error(api):
    with pytest.raises(UsageError, match="no pull request 2"):
        pull_request(api, 2)


@pytest.mark.parametrize(
    ("name", "value"), [("GITHUB_TOKEN", " "), ("GITHUB_REPOSITORY", "corp/.."), ("GITHUB_API_URL", "git.example")]
)
def test_an_unusable_variable_is_named(github, name, value):
    with pytest.raises(UsageError, match=name):
        Api({**os.environ, name: value})


def test_reviews_that_cannot_be_fetched_sign_nothing(team, github):
    github.review("ana")
    for path, status in (("reviews", 403), ("events", 403), ("reviews", 404), ("events", 404)):
        github.scripted[path] = [(status, {})]
        assert team.try_import().code == 3 and "forge-reviews" not in team.server.git("branch")
