"""The tags in `review.tags`, in pre-push, under the pre-commit framework, on the server and in CI."""

import json

import pytest

from tests.review.team import KINDS, Team, forge, policy_text
from tests.support import make_key

ZERO = "0" * 40


@pytest.fixture
def team(tmp_path):
    for name in KINDS:
        make_key(tmp_path, name)
    team = Team(tmp_path, tmp_path, policy_text(tmp_path, 'tags = ["v*"]'))
    team.advance({"a.txt": "second commit"})
    return team


def ci(team, tag, old, new):
    event = team.folder / "event.json"
    event.write_text(json.dumps({"ref": f"refs/tags/{tag}", "before": old, "after": new}))
    checkout = team.clone(f"job-{tag}-{old}-{new}", "--depth", "1", "--no-tags")
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(event)}
    return checkout.forge("check", "--ci", env=variables)


def is_refused_everywhere(team, tag, code="history-rewritten"):
    """Pushes the clone's tag, or its absence, whatever the verdict."""
    ref = f"refs/tags/{tag}"
    old, new = (repo.git("for-each-ref", "--format=%(objectname)", ref) or ZERO for repo in (team.server, team.work))
    refspec = f"+{new}:{ref}" if new != ZERO else f":{ref}"
    results = [
        forge(team.work, "hook", "pre-push", "origin", team.server.path, stdin=f"{ref} {new} {ref} {old}\n".encode())
    ]
    if new != ZERO:
        variables = {"PRE_COMMIT_REMOTE_BRANCH": ref, "PRE_COMMIT_TO_REF": new}
        results.append(team.work.forge("hook", "framework", env=variables))
    results.append(team.push(refspec))
    with team.unguarded():
        team.push(refspec)
    results.append(ci(team, tag, old, new))
    verdicts = {(result.code, result.refused(code)) for result in results}
    assert verdicts in ({(0, False)}, {(1, True)}), results
    return verdicts == {(1, True)}


@pytest.mark.parametrize("flags", [(), ("-m", "release")], ids=["lightweight", "annotated"])
def test_a_tag_starts_on_a_protected_branch_and_stays(team, flags):
    team.work.git("tag", *flags, "v1", "main~")
    assert not is_refused_everywhere(team, "v1")
    team.work.git("tag", "--force", *flags, "v1", "main")
    assert is_refused_everywhere(team, "v1")
    team.work.git("tag", "--delete", "v1")
    assert is_refused_everywhere(team, "v1")


def test_a_merged_branchs_commit_cannot_be_tagged_but_a_release_branchs_can(team):
    team.branch("topic", {"b.txt": "x"})
    team.work.git("switch", "main")
    team.work.git("merge", "--no-ff", "topic")
    team.advance({"a.txt": "third commit"})
    team.work.git("tag", "V1", "topic")
    assert is_refused_everywhere(team, "V1")
    with team.unguarded():
        team.push("topic:release/1")
    team.work.git("tag", "v2", "topic")
    assert not is_refused_everywhere(team, "v2")


def test_a_tag_can_be_pushed_with_its_commit_and_other_tags_stay_free(team):
    team.work.commit({"b.txt": "x"})
    team.approve()
    team.work.git("push", "origin", "main", "main:refs/tags/v1", "main:refs/tags/nightly")
    team.lands("+main~:refs/tags/nightly")
    team.is_refused("history-rewritten", "main^{tree}:refs/tags/v2")


def test_a_tag_may_not_hold_an_edit_that_was_reverted_before_anyone_approved_it(team):
    team.work.commit({"a.txt": "unreviewed"})
    team.work.commit({"b.txt": "approved"})
    team.work.commit({"a.txt": "second commit"})
    team.work.git("tag", "v1", "main~2")
    team.work.git("tag", "v2", "main~")
    team.approve()
    assert team.push("v1", "--no-verify").code == 1
    team.lands()
    assert is_refused_everywhere(team, "v1", "review-missing") and is_refused_everywhere(team, "v2", "review-missing")


def test_an_older_commit_can_be_tagged_where_an_approved_branch_ends(team):
    for branch in "12":
        team.work.commit({"a.txt": f"draft {branch}"})
        team.work.commit({"a.txt": f"final {branch}"})
        team.approve()
        team.lands()
    team.advance({"a.txt": "a later hotfix"})
    team.work.git("tag", "v1", "main~3")
    team.work.git("tag", "v1-draft", "main~4")
    assert not is_refused_everywhere(team, "v1")
    assert is_refused_everywhere(team, "v1-draft", "review-missing")


def test_a_branch_and_a_protected_tag_share_a_name_only_for_the_same_commit(team):
    team.work.git("tag", "-m", "release", "v1")
    team.lands("v1")
    team.work.git("tag", "--delete", "v1")
    team.lands("main:refs/heads/v1")
    head = team.branch("topic", {"b.txt": "x"})
    team.is_refused("ref-not-allowed", "topic:refs/heads/v1")
    pushed = f"HEAD {head} refs/heads/v1 {team.work.git('rev-parse', 'main')}\n".encode()
    assert forge(team.work, "hook", "pre-push", "origin", team.server.path, stdin=pushed).refused("ref-not-allowed")
    team.lands("topic:refs/heads/v2")
    team.is_refused("ref-not-allowed", "main:refs/tags/v2")
    team.lands(":refs/heads/v2")
    team.lands("main:refs/tags/v2")
