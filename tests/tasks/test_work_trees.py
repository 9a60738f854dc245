"""Several tasks at once, and the log of them all."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from forge_hooks import UsageError, run_task, task_log
from forge_hooks.git.repository import Repository
from forge_hooks.tasks import prune
from forge_hooks.tasks.records import blocked
from forge_hooks.tasks.records.outcomes import Outcomes
from forge_hooks.tasks.restore import prune as quarantines
from tests.agents.support import call, edit, send
from tests.tasks.support import Project

SAMPLES = Path(__file__).parent / "records/shared-v1"


def test_tasks_run_side_by_side_from_the_default_branch(project):
    project.git("switch", "-c", "mine")
    project.commit({"mine.txt": "mine"})
    scripts = {"fix/a": "test ! -e mine.txt && echo 2 >src/a.py && git commit -qam a", "b": "echo 2 >README.md"}

    def run(name):
        return run_task(name, ["sh", "-c", scripts[name]], repository=project.path, scope=["src"], worktree=True)

    with ThreadPoolExecutor() as pool:
        assert [report.status for report in pool.map(run, scripts)] == ["passed", "refused"]
    assert project.git("status", "--porcelain") == "" and task_log(project.path) == []
    passes = {each["branch"]: each for each in project.ok("log", "--all", "--format", "json").json["passes"]}
    assert list(passes.values()) == task_log(project.path, all=True)
    assert (passes["fix/a"]["review"], passes["b"]["review"]) == ("not-required", None)
    assert Path(passes["b"]["worktree"], "README.md").read_text() == "2\n"
    shutil.rmtree(passes["b"]["worktree"])
    assert "(deleted)\n  1  b  refused" in project.ok("log", "--all").out


def test_the_api_spells_a_name_that_is_not_utf8_as_the_command_does(project):
    assert project.run_task(r"""echo 1 >"src/$(printf 'a\377')" """).code == 0
    assert task_log(project.path) == project.ok("log", "--format", "json").json["passes"]


def test_an_existing_branch_is_used_only_on_request(project):
    assert project.run_task("echo 2 >src/a.py", "--worktree").code == 0
    assert project.run_task("true", "--worktree").code == 2
    assert project.run_task("true", "--worktree", "--continue").json["scope"]["work"] == ["src/a.py"]


def test_a_task_that_cannot_start_leaves_nothing(project):
    assert project.run_task("true", "--worktree", "--role", "absent").code == 2
    assert project.run_task("true", "--worktree", name="two words").code == 2
    assert project.git("branch", "--list", "t") == "" and len(project.git("worktree", "list").splitlines()) == 1
    with pytest.raises(UsageError):
        run_task("t", "make test", repository=project.path)


def test_a_new_work_tree_does_not_silently_lack_the_policy(project):
    project.git("rm", "--cached", "forge-hooks.toml")
    project.git("commit", "-m", "no policy")
    result = project.run_task("true", "--worktree")
    assert result.code == 2 and "is not committed on main" in result.text


@pytest.mark.parametrize(("scope", "overlaps"), [("src/a.py", True), ("src/new", True), ("docs", False)])
def test_overlapping_scopes(project, scope, overlaps):
    project.start()
    assert (
        "overlaps that of task t" in project.run_task("true", "--worktree", "--scope", scope, name="u").err
    ) == overlaps


@pytest.mark.parametrize(
    ("scope", "meant"), [("scr/**", "src/**"), ("doc", "docs"), ("a.py", "src/a.py"), ("lib", None), ("src/*.c", None)]
)
def test_a_scope_that_is_close_to_a_path(project, scope, meant):
    warning = project.start("--scope", scope).err
    assert f"did you mean {meant}?" in warning if meant else not warning


def test_blocked_calls_are_listed_with_their_pass(project, tmp_path):
    project.git("worktree", "add", str(tmp_path / "other"))
    other, password = Project(tmp_path / "other"), os.urandom(9).hex()
    other.start()
    send(other, edit(other.path / "README.md"))
    send(other, edit(other.path / "src/a.py"))
    send(other, call("Bash", command=f"git push --no-verify https://me:{password}@git.example/a"))
    [entry] = task_log(project.path, all=True)
    assert [each["code"] for each in entry["blocked"]] == ["path-out-of-scope", "agent-command-refused"]
    assert "2 calls blocked" in project.ok("log", "--all").out and "README.md" in other.ok("log", "1").out
    send(project, call("Bash", command="git commit --no-verify"))
    assert "outside any task: 1 call blocked" in project.ok("log", "--all").out
    assert password not in project.read(".git/forge-hooks/blocked-1.jsonl")


def test_the_log_of_blocked_calls_is_bounded_and_loses_none_to_a_race(tmp_path):
    def block(number):
        blocked.add_blocked_calls(tmp_path, [blocked.BlockedCall("quiet", "code", str(number))])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(block, range(20)))
    blocked.add_blocked_calls(tmp_path, [blocked.BlockedCall("looping", "code", "again")] * 5000)
    assert len(blocked.blocked_calls(tmp_path)) == 20 + blocked.MAX_CALLS_PER_PASS
    blocked.add_blocked_calls(tmp_path, [blocked.BlockedCall(str(number), "code", "") for number in range(5000)])
    assert len(blocked.blocked_calls(tmp_path)) == blocked.MAX_CALLS


def test_the_shared_formats_of_version_1_still_open():
    """The samples are frozen."""
    assert blocked.blocked_calls(SAMPLES)[0].code == "path-out-of-scope"
    [outcome] = Outcomes(SAMPLES).newest_first()
    assert (outcome.refused, outcome.checks) == (["src/a.py"], {"tests": "failed"})


def test_old_passes_go_unless_they_have_something_to_restore(project, monkeypatch):
    monkeypatch.setattr(prune, "RECENT_PASSES", 1)
    monkeypatch.setattr(prune, "RECENT_RECORDS", 2)
    for number, path in enumerate(["README.md", *["src/a.py"] * 4]):
        run_task(f"t{number}", ["sh", "-c", f"echo {number} >{path}"], repository=project.path, scope="src")
    assert [each["pass"] for each in task_log(project.path)] == [1, 4, 5]
    project.ok("restore", "t0")
    assert project.read("README.md") == "readme\n"


def test_old_quarantines_keep_what_exists_nowhere_else(project, tmp_path, monkeypatch):
    monkeypatch.setattr(quarantines, "RECENT_QUARANTINES", 1)
    clone = Project(project.clone(tmp_path / "clone").path)
    saved = {"1/a": "only here", "1/b": "twice", "2/c": "readme\n", "3/b": "twice", "3/c": "readme\n"}
    clone.write({f".git/forge-hooks/tasks/quarantine/{path}": text for path, text in saved.items()})
    with closing(Repository(clone.path)) as repo:
        quarantines.prune_quarantines(repo, clone.state)
    folder = clone.state / "quarantine"
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*")} == {"1", "1/a", "3", "3/b", "3/c"}


def test_a_new_work_tree_has_the_hooks_that_are_not_committed(project):
    project.commit({".gitignore": ".claude/\n"})
    project.write({".husky/_/.gitignore": "*\n"})
    project.git("config", "core.hooksPath", ".husky/_")
    project.forge_ok("install")
    project.forge_ok("install", "--agent", "claude")
    script = "grep -q forge-hooks .claude/settings.json && echo 2 >README.md && ! git commit -am x && git restore ."
    result = project.run_task(script, "--worktree", "--scope", "src")
    assert result.code == 0, result.text


def test_hooks_that_a_new_work_tree_cannot_have_refuse_the_task(project):
    project.forge_ok("install")
    project.git("config", "core.hooksPath", ".git/hooks")
    refused = project.run_task("true", "--worktree")
    assert refused.code == 2 and "would have no hooks" in refused.text


def test_the_log_says_when_the_work_is_not_on_the_tasks_branch(project):
    assert project.run_task("git switch -qc elsewhere; echo 2 >src/a.py", "--worktree").code == 0
    assert "(now on elsewhere, 1 file not committed)\n" in project.ok("log", "--all").out
