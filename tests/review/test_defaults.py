"""Who must approve when the policy leaves `self_approval` and `codeowners` out."""

import pytest

from tests.review.policies import with_reviewer_settings
from tests.review.team import Team, forge, lines, policy_text

LEAD, SECOND, ALIAS = "lead@corp.example", "second@corp.example", "41+lead@noreply.example"


def team_of_two(folder, keys, review=""):
    settings = {name: f'emails = ["{name}@corp.example"]\nhandles = ["@{name}"]' for name in ("lead", "second")}
    policy = policy_text(keys, review, {"lead": "human", "second": "human"})
    return Team(folder, keys, with_reviewer_settings(policy, **settings))


@pytest.fixture
def team(tmp_path, keys):
    return team_of_two(tmp_path, keys)


def topic_by(team, email, files):
    team.work.git("switch", "--create", "topic")
    team.work.stage(files)
    team.work.git("commit", "--author", f"Some One <{email}>", "-m", "change")


def findings(team):
    result = forge(team.work, "check", "--range", "origin/main..HEAD", "--format", "json")
    return [f"{each['severity']} {each['code']} {each['path']}" for each in result.json["findings"]]


@pytest.mark.parametrize(("review", "expected"), [("", ["error review-self a.txt"]), ("self_approval = true", [])])
def test_an_author_needs_a_colleague(tmp_path, keys, review, expected):
    team = team_of_two(tmp_path, keys, review)
    topic_by(team, LEAD, {"a.txt": lines(l3="x")})
    team.approve()
    assert findings(team) == expected
    team.approve(by="second")
    assert findings(team) == []


@pytest.mark.parametrize("path", ["forge-hooks.toml", ".forgejo/workflows/ci.yml", "pay.py"])
def test_an_author_counts_where_a_rule_cannot_do_without_them(tmp_path, keys, path):
    team = team_of_two(tmp_path, keys, '[[review.rules]]\npaths = ["pay.py"]\nreviewers = ["lead"]')
    topic_by(team, LEAD, {path: team.work.read("forge-hooks.toml") + "# edited\n"})
    team.approve()
    assert findings(team) == [f"warning review-self {path}"]
    team.lands()


@pytest.mark.parametrize(
    ("mailmap", "author", "is_own"),
    [
        (f"Lead <{LEAD}> <{ALIAS}>", ALIAS, True),
        (f"\ufeff<{LEAD.upper()}>\t<{ALIAS}> # old\r\n", ALIAS, True),
        (f"<{ALIAS}> <{LEAD}>", ALIAS, True),
        (f"Lead <{LEAD}> some one <{ALIAS}>", ALIAS, True),
        (f"Lead <{LEAD}> Another <{ALIAS}>", ALIAS, False),
        (f"# <{LEAD}> <{ALIAS}>", ALIAS, False),
    ],
)
def test_the_targets_mailmap_names_the_author(team, mailmap, author, is_own):
    team.advance({".mailmap": mailmap})
    topic_by(team, author, {"a.txt": lines(l3="x"), ".mailmap": None})
    team.approve()
    assert ("error review-self a.txt" in findings(team)) == is_own


@pytest.mark.parametrize("edited", [None, "new.txt", "a.txt", "b.txt"])
def test_an_edit_in_a_merge_is_the_mergers(team, edited):
    topic_by(team, SECOND, {"a.txt": lines(l3="x")})
    team.advance({"a.txt": lines(l30="y")})
    team.work.git("merge", "--no-commit", "main")
    team.work.stage({edited: lines(l3="x", l15="mine", l30="y")} if edited else {})
    team.work.git("commit", "--author", f"Lead <{LEAD}>", "-m", "merge")
    team.approve()
    assert findings(team) == ([f"error review-self {edited}"] if edited else [])


@pytest.mark.parametrize(("author", "expected"), [(LEAD, ["error review-self c.txt"]), (SECOND, [])])
def test_an_author_is_followed_through_the_targets_rename(team, author, expected):
    topic_by(team, author, {"a.txt": lines(l3="x")})
    team.advance({"a.txt": None, "c.txt": lines(l30="y")})
    team.work.git("merge", "--no-commit", "main")
    team.work.git("commit", "--author", f"Lead <{LEAD}>", "-m", "merge")
    team.approve()
    assert findings(team) == expected


@pytest.mark.parametrize(
    ("path", "content", "review", "is_needed", "doctor_warns"),
    [
        (".github/CODEOWNERS", "a.txt @second", "", True, False),
        (".forgejo/CODEOWNERS", "a.* @second", "", True, False),
        (".github/CODEOWNERS", "a.txt @stranger", "", False, True),
        (".github/CODEOWNERS", "a.txt @second", "codeowners = false", False, False),
    ],
)
def test_codeowners_is_in_force_if_it_names_a_reviewer(tmp_path, keys, path, content, review, is_needed, doctor_warns):
    team = team_of_two(tmp_path, keys, review)
    team.advance({path: content})
    team.branch("topic", {"a.txt": lines(l3="x")})
    team.approve()
    assert findings(team) == ["error review-missing a.txt"] * is_needed
    assert ("warning[codeowners-unused]" in forge(team.work, "doctor").text) == doctor_warns


def test_any_human_approves_for_the_only_maintainer_who_owns_everything(team):
    team.advance({"CODEOWNERS": "* @lead"})
    topic_by(team, LEAD, {"a.txt": lines(l3="x")})
    team.approve(by="second")
    assert findings(team) == []


def test_ci_and_tool_settings_need_a_maintainer(team):
    guards = (
        ".gitea/workflows/a.yml .forgejo/actions/a/action.yml .woodpecker.yml .woodpecker/a.yaml .circleci/config.yml"
        " .drone.yml .travis.yml Jenkinsfile ci/Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml"
        " .buildkite/pipeline.yml .gitlab/ci/a.yml docs/CODEOWNERS .mcp.json .vscode/mcp.json .vscode/tasks.json"
    )
    others = ".vscode/extensions.json docs/jenkins.md src/buildspec.py .gitea/issue_template.md"
    team.branch(
        "topic", {path: "{}" if path.endswith(".json") else "# text\n" for path in f"{guards} {others}".split()}
    )
    team.approve(by="second")
    assert sorted(findings(team)) == sorted(f"error review-missing {path}" for path in guards.split())
