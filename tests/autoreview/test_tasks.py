"""What `review run` knows of the work behind a change."""

import pytest

from tests.support import Repo

TEST = "def test_a():\n    assert 1\n"


def with_policy(scenario, addition, files=()):
    scenario.start({"forge-hooks.toml": scenario.repo.read("forge-hooks.toml") + addition, **dict(files)}, {})


def run_task(repo, script, *flags, name="t"):
    return repo.forge("task", "run", name, *flags, "--", "sh", "-c", script)


@pytest.fixture
def checked(scenario):
    with_policy(scenario, '[checks.tests]\nrun = ["grep", "-q", "good", "app.py"]\n')
    return scenario


def test_refused_work_is_not_approved_even_after_its_work_tree_is_gone(checked):
    repo = checked.repo
    repo.git("config", "core.autocrlf", "true")
    assert run_task(repo, r"printf 'bad\r\n' >app.py; git commit -qam bad", "--worktree").code == 1
    repo.git("worktree", "remove", f"{repo.path}.worktrees/t")
    assert checked.run("pass", flags=["--rev", "t"]).codes() == {"task-refused"}
    assert not checked.calls and not checked.has_records()


@pytest.mark.parametrize(("name", "flags"), [("t", ["--continue"]), ("other", [])])
def test_work_that_was_mended_is_reviewed_with_its_brief(checked, name, flags):
    repo = checked.repo
    assert run_task(repo, "echo bad >app.py; echo new >lib.py").code == 1
    assert run_task(repo, "echo good >app.py", "--brief", "Make it good", *flags, name=name).code == 0
    repo.commit(message="Mend the app\n\nIt was bad.")
    assert checked.run("pass").code == 0
    packet = checked.calls[-1]["packet"]
    assert packet["tasks"] == [
        {"name": name, "brief": "Make it good", "checks": [{"name": "tests", "status": "passed"}]}
    ]
    assert packet["commits"][-1]["message"] == "Mend the app\n\nIt was bad."


def test_the_rest_of_a_task_is_reviewed_once_its_refused_paths_are_restored(checked):
    assert run_task(checked.repo, "echo good >app.py; echo x >other", "--scope", "app.py", "--restore").code == 1
    checked.repo.commit()
    assert checked.run("pass").code == 0


def test_a_later_round_sees_the_earlier_findings(scenario):
    [finding] = scenario.run("reject:app.py").json["findings"]
    scenario.repo.commit({"app.py": "one = 3\n"})
    scenario.run("pass")
    [earlier] = scenario.calls[-1]["packet"]["earlier_findings"]
    assert earlier["path"] == "app.py" and earlier["text"] in finding["message"]


def test_long_markdown_is_split_by_section(scenario):
    text = "".join(f"## Part {number}\n```\n# code\n```\n" + "Some words.\n" * 96 for number in range(12))
    scenario.start({}, {"plan.md": text})
    assert scenario.run("pass", flags=["--budget", "9000"]).code == scenario.gate().code == 0
    headers = [header for call in scenario.calls for file in call["packet"]["files"] for header in file["hunks"]]
    assert len(scenario.calls) > 1 and headers == [f"@@ -0,0 +{number * 100 + 1},100 @@" for number in range(12)]


def test_a_finding_about_a_file_in_another_part_is_filed_under_that_file(scenario):
    text = "".join(f"## Part {number}\n" + "Some words.\n" * 99 for number in range(12))
    scenario.start({}, {"a.md": text, "b.md": text})
    result = scenario.run("reject:b.md", "pass", flags=["--budget", "9000"])
    assert [file["path"] for file in scenario.calls[0]["packet"]["files"]] == ["a.md"]
    assert result.code == 1
    assert [each["path"] for each in scenario.gate().json["findings"] if each["code"] == "review-rejected"] == ["b.md"]


def test_a_rule_for_weakened_tests(scenario):
    with_policy(scenario, '[[review.rules]]\nwhen = "tests-weakened"\nhumans = 1\n', {"test_a.py": TEST})
    scenario.repo.commit({"test_a.py": None, "test_b.py": TEST})
    assert scenario.run("pass").code == scenario.gate().code == 0
    scenario.repo.commit({"test_b.py": None})
    scenario.run("pass")
    assert "since it removes 1 test" in scenario.gate().json["findings"][0]["message"]
    assert "warning[tests-weakened]" in scenario.repo.forge("review", "show").text


def test_work_in_another_work_tree_is_not_the_reviewers(scenario, tmp_path):
    Repo.create(tmp_path / "remote", "--bare")
    scenario.repo.git("worktree", "add", "-b", "other", str(tmp_path / "other"))
    script = (
        f"(cd {tmp_path}/other && git commit --allow-empty -m a && git push -u ../remote other && git switch -c b"
        ' && git commit --allow-empty -m b && git switch -c c) >&2 && exec "$@"'
    )
    assert scenario.repo.forge(*scenario.arguments(["sh", "-c", script, "sh", *scenario.command("pass")])).code == 0
