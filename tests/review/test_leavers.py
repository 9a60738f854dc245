"""The refusal of an edit that removes a maintainer, who may be gone."""

from tests.review.policies import with_reviewer_settings
from tests.review.team import Team, forge, policy_text

POLICY = "forge-hooks.toml"


def removal(team):
    assert forge(team.work, "reviewer", "remove", "lead").code == 0
    team.work.stage()
    (finding,) = forge(team.work, "check", "--format", "json").json["findings"]
    assert "lead" not in finding["message"]
    return finding["fix"]


def test_the_other_maintainer_can_approve_if_someone_else_commits(tmp_path, keys):
    emails = {name: f'emails = ["{name}@corp.example"]' for name in ("lead", "second")}
    policy = policy_text(keys).replace('maintainers = ["lead"]', 'maintainers = ["lead", "second"]')
    team = Team(tmp_path, keys, with_reviewer_settings(policy, **emails))
    assert "review approve" in removal(team)
    team.work.git("commit", "--author", "second <second@corp.example>", "-m", "Remove")
    assert "someone else commit this edit, so that second can approve" in team.work.try_git("push").text
    team.work.git("commit", "--amend", "--author", "other <other@corp.example>", "-m", "Remove")
    team.approve(by="second")
    team.work.git("push")


def test_with_no_other_maintainer_an_administrator_lands_it(team):
    assert forge(team.work, "reviewer", "add", "second", team.keys / "second.pub", "--maintainer").code == 0
    assert "an administrator" in removal(team)
