"""`codeowners = true`, as the hooks and the server apply it."""

import pytest

from forge_hooks.policy.guards import CODEOWNERS_FILES
from forge_hooks.review.owners.file import MAX_BYTES
from tests.review.policies import with_reviewer_settings
from tests.review.team import Team, forge, lines, policy_text


@pytest.fixture
def owned_by(tmp_path, keys):
    """A team with the given CODEOWNERS on main, on a branch that edits a.txt."""

    def start(content, review="", location="docs/CODEOWNERS"):
        policy = with_reviewer_settings(
            policy_text(keys, f"codeowners = true\n{review}"),
            lead='emails = ["lead@corp.example"]',
            second='emails = ["second@corp.example"]\nhandles = ["@Second", "@corp/team"]',
            bot='handles = ["@corp/team"]',
        )
        team = Team(tmp_path, keys, policy)
        team.advance({location: content})
        team.branch("topic", {"a.txt": lines(l3="x")})
        return team

    return start


def findings(team):
    return forge(team.work, "check", "--range", "main..HEAD", "--format", "json").json["findings"]


@pytest.mark.parametrize("owner", ["@second", "SECOND@corp.example", "@gone @second"])
def test_one_owner_must_approve(owned_by, owner):
    team = owned_by(f"\ufeff*.txt {owner}\r\n")
    assert [f["message"] for f in findings(team)] == [
        "a.txt needs 1 approval (second) from its owners in docs/CODEOWNERS:1"
    ]
    team.approve()
    assert team.verdict_everywhere() == {"review-missing"}
    team.approve(by="second")
    assert team.verdict_everywhere() == set()


def test_a_rule_that_the_owners_approval_would_meet_is_not_listed_as_well(owned_by):
    team = owned_by("* @corp/team", '[[review.rules]]\n[[review.rules]]\nreviewers = ["lead"]')
    assert findings(team)[0]["message"] == (
        "a.txt needs 1 approval (lead), and 1 approval (second, bot) from its owners in docs/CODEOWNERS:1"
    )


def test_a_section_can_ask_for_two_owners(owned_by):
    team = owned_by("[Text][2] @corp/team\n*.txt\n")
    team.approve(by="second")
    assert findings(team)[0]["message"].startswith("a.txt needs 1 more approval (bot)")
    team.approve(by="bot")
    assert findings(team) == []


def test_every_location_is_a_guard_file_and_the_change_cannot_choose_its_own_owners(owned_by):
    team = owned_by("a.txt @second\n", 'exempt = ["docs/", ".git*/"]\noverride = ["second"]')
    team.work.commit(dict.fromkeys(CODEOWNERS_FILES, "* @corp/team\n"))
    team.approve(by="bot")
    assert {finding["path"] for finding in findings(team)} == {"a.txt", *CODEOWNERS_FILES}
    team.sign("override", "--reason", "urgent", by="second")
    assert {f["path"] for f in findings(team) if f["severity"] == "error"} == set(CODEOWNERS_FILES)


def test_no_role_may_edit_it_but_a_folder_of_that_name_is_ordinary(owned_by):
    team = owned_by("", '[scope.roles.any]\nbranches = ["topic"]')
    team.work.commit({"docs/CODEOWNERS": "* @second", "codeowners/code.py": ""})
    team.approve(by="bot")
    assert {(f["gate"], f["path"]) for f in findings(team)} == {(g, "docs/CODEOWNERS") for g in ("scope", "review")}


def test_a_link_in_the_place_of_an_owned_folder_needs_its_owner(owned_by):
    team = owned_by("/deploy/ @second\n")
    (team.work.path / "deploy").symlink_to("docs")
    team.work.commit({})
    team.approve()
    assert [finding["path"] for finding in findings(team)] == ["deploy"]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("rule_file", ["docs/CODEOWNERS", "forge-hooks.toml"])
def test_server_and_audit_agree_on_a_push_that_tightens_the_rules_and_goes_on(owned_by, rule_file, together):
    team = owned_by("b.txt @second\n")
    team.work.git("reset", "--hard", "main")
    rule = (
        "a.txt @second\n"
        if rule_file.startswith("docs")
        else '[[review.rules]]\npaths = ["a.txt"]\nreviewers = ["second"]\n'
    )
    team.work.commit({rule_file: team.work.read(rule_file) + rule})
    team.work.commit({"a.txt": lines(l3="x")})
    for revisions in ["main..HEAD"] if together else ["main..HEAD~", "HEAD~..HEAD"]:
        team.approve("--rev", revisions)
    if not together:
        team.is_refused("review-missing")
        team.approve("--rev", "HEAD~..HEAD", by="second")
    team.lands()
    assert forge(team.work, "audit", "main..topic", "--target", "main").code == 0


def test_the_targets_newest_file_applies_to_an_older_branch(owned_by):
    team = owned_by("* lead@corp.example\n")
    team.approve()
    team.advance({".github/CODEOWNERS": "* @second\n"})
    assert ".github/CODEOWNERS:1" in findings(team)[0]["message"]


def test_a_path_with_unknown_owners_falls_to_the_maintainers(owned_by):
    team = owned_by("* @gone\n")
    team.approve(by="second")
    assert [(f["code"], f["severity"]) for f in findings(team)] == [
        ("owner-unknown", "warning"),
        ("review-missing", "error"),
    ]
    team.approve()
    assert "warning[owner-unknown]" in team.lands().text


def test_a_maintainer_takes_the_place_of_an_only_owner_who_wrote_the_change(owned_by):
    team = owned_by("* @second\n", "self_approval = false")
    team.work.git("commit", "--amend", "--no-edit", "--author", "Second <second@corp.example>")
    team.approve(by="second")
    [finding] = findings(team)
    assert finding["code"] == "review-self" and "(lead) in place of its owners" in finding["message"]
    team.approve()
    team.lands()


@pytest.mark.parametrize(
    ("content", "line"), [("\n!a.txt @second\n", 2), ("#" * (MAX_BYTES + 1), None)], ids=["!", "big"]
)
def test_an_unsupported_file_is_reported_and_its_correction_can_land(owned_by, content, line):
    team = owned_by(content, location=".github/CODEOWNERS")
    team.approve(by="second")
    assert [finding["code"] for finding in findings(team)] == ["review-missing"] * (line is None)
    [warning] = [f for f in forge(team.work, "doctor", "--format", "json").json["findings"] if f["gate"] == "review"]
    assert (warning["code"], warning["path"], warning["line"]) == ("codeowners-unsupported", ".github/CODEOWNERS", line)
    team.work.commit({".github/CODEOWNERS": "* @second\n!a.txt @second\n"})
    assert ("codeowners-unsupported", 2) in [(finding["code"], finding["line"]) for finding in findings(team)]
    team.work.commit({".github/CODEOWNERS": "* @second\n"})
    team.approve()
    assert "warning" not in team.lands().text
