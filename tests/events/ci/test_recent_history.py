"""A job fetches the old history only if it needs it."""

import pytest

from tests.events.ci.hosting import POLICY, ZEROS


@pytest.fixture
def old_file(hosting):
    """The id of a file that was deleted long ago."""
    hosting.push("main", {"old": "old"})
    blob = hosting.author.git("rev-parse", "HEAD:old")
    hosting.push("main", {"old": None}, *({"count": str(number)} for number in range(14)))
    return blob


def has(job, blob):
    return job.checkout.try_git("cat-file", "-e", blob).code == 0


def test_with_review_off_every_commit_of_the_change_is_checked_and_no_old_file_is_fetched(hosting, old_file):
    _, tip = hosting.push("topic", {".env": "x"}, {".env": None}, {"a": "1"}, {"a": "2"})
    hosting.push("main", {"upstream": "x"})
    jobs = [getattr(hosting, event)("topic") for event in ("pull_request", "merge_request", "merge_group")]
    jobs.append(hosting.github_push("refs/heads/topic", ZEROS, tip))
    jobs.append(hosting.github_push("refs/heads/main", *hosting.push("main", {".env": "y"}, {".env": None})))
    for job in jobs:
        assert (job.check().codes(), has(job, old_file)) == ({"path-forbidden"}, False)


def test_review_has_the_whole_history(hosting, old_file):
    hosting.enrol_reviewer()
    hosting.push("topic", {"a": "1"})
    job = hosting.pull_request("topic")
    assert (job.check().codes(), has(job, old_file)) == ({"review-missing"}, True)


def test_the_search_for_the_last_valid_policy_goes_back_as_far_as_it_must(hosting):
    hosting.push("main", {"forge-hooks.toml": "broken"}, *({"count": str(number)} for number in range(6)))
    hosting.push("topic", {"forge-hooks.toml": POLICY, ".env": "x"})
    assert hosting.pull_request("topic").check().codes() == {"path-forbidden"}
