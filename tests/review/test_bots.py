"""A reviewer who approves only upgrades, and reserved paths under a role."""

import pytest

from tests.review.team import Team, forge, policy_text

FLOW = ".github/workflows/ci.yml"
STEPS = "jobs:\n  test:\n    steps:\n      - uses: corp/setup@v1\n      - run: make\n"
UPGRADED = STEPS.replace("v1", "v2")


@pytest.fixture
def team(tmp_path, keys):
    policy = policy_text(keys, '[scope.roles.docs]\nbranches = ["docs/*"]\npaths = ["docs/**"]')
    team = Team(tmp_path, keys, policy.replace("[reviewers.bot]", "[reviewers.bot]\nupgrades = true"))
    team.advance({FLOW: STEPS})
    return team


def upgrades(team, by="bot"):
    with team.unguarded():
        team.push("HEAD")
        return forge(team.work, "review", "upgrades", "--key", team.keys / by)


def test_one_command_approves_a_bump_of_a_guard_file_once(team):
    team.branch("renovate/setup", {FLOW: UPGRADED})
    assert "not limited to upgrades" in upgrades(team, "other-bot").err
    assert "Published 1 record" in upgrades(team).out
    assert "Published 0 records" in upgrades(team).out
    assert team.verdict_everywhere() == set()


def test_other_files_and_other_branches_are_left_to_people(team):
    team.branch("topic", {FLOW: STEPS.replace("v1", "v3")})
    assert "Published 0 records" in upgrades(team).out
    team.branch("renovate/setup", {FLOW: UPGRADED, "a.txt": "more\n"})
    assert "a.txt is left to other reviewers" in upgrades(team).out
    team.is_refused("review-missing")
    team.approve("a.txt", by="second")
    team.lands()


def test_nothing_is_approved_while_another_gate_refuses(team):
    team.branch("renovate/setup", {FLOW: UPGRADED, "requirements.txt": "--index-url https://other.example/\n"})
    result = upgrades(team)
    assert "not approved: error[source-not-allowed]" in result.out and "Published 0 records" in result.out


def test_its_approval_of_anything_else_does_not_count(team):
    team.branch("renovate/setup", {FLOW: UPGRADED.replace("make", "make deploy")})
    assert "will not count" in team.approve(by="bot").out
    assert "its line 5 changes in more than a version" in team.is_refused("review-stale").text


def test_a_reserved_path_passes_under_a_role_once_a_maintainer_has_approved_it(team):
    def scope():
        return forge(team.work, "check", "--range", "main..HEAD", "--branch", "docs/x", "--only", "scope")

    team.branch("docs/x", {FLOW: UPGRADED})
    team.approve(by="second")
    team.approve(by="bot")
    assert scope().refused("path-reserved")
    team.approve()
    assert scope().code == 0
    team.lands("HEAD")
    team.work.commit({FLOW: UPGRADED + "# more\n"})
    assert scope().refused("path-reserved")
