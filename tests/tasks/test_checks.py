"""A task's work is done when the policy's checks pass."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from forge_hooks.tasks.records import record
from forge_hooks.util.locks import locked_file
from tests.agents.support import allowed, blocked, send, stop
from tests.support import PROGRAM, make_key, npm_lock
from tests.tasks.support import POLICY, split

EDIT = "echo 2 >src/a.py"
PASS_2 = Path(__file__).parent / "records/pass-v2/1.json"


def add_check(project, script, *settings):
    command = json.dumps(["sh", "-c", f"echo >>.git/runs; {script}"])
    project.commit({"forge-hooks.toml": "\n".join([POLICY, "[checks.tests]", f"run = {command}", *settings])})


def runs(project):
    return len(project.read(".git/runs")) if (project.path / ".git/runs").exists() else 0


def statuses(project):
    return [
        check["status"] for each in project.ok("log", "--format", "json").json["passes"] for check in each["checks"]
    ]


def test_a_failing_check_sends_the_agent_back_and_runs_once_for_each_state(project):
    add_check(project, "seq 100; grep -q good src/a.py")
    project.start()
    project.write({"src/a.py": "bad"})
    result = send(project, stop())
    assert blocked(result, "check-failed") and "|  100\n" in result.err and "|  50\n" not in result.err
    assert blocked(send(project, stop()), "check-failed") and runs(project) == 1
    project.write({"src/a.py": "good"})
    project.stage()
    assert project.status().code == project.check().code == 0 and runs(project) == 1
    assert allowed(send(project, stop())) and project.finish().code == 0
    assert (runs(project), statuses(project)) == (2, ["passed"])


def test_the_task_cannot_change_its_checks(project):
    add_check(project, "echo broken; false")
    result = project.task("run", "t", "--", "sh", "-c", "echo >forge-hooks.toml; git commit -qam off")
    assert result.refused("check-failed") and "| broken" in result.out
    assert "check-failed" in project.run_task("true", "--continue").codes()


def test_a_new_pass_tries_a_failed_check_again(project):
    add_check(project, "test -e build/tool")
    assert project.run_task(EDIT).codes() == {"check-failed"}
    assert project.run_task("mkdir build; touch build/tool", "--continue").code == 0


def test_checks_that_do_not_apply(project):
    add_check(project, "false", 'paths = ["docs"]')
    assert project.run_task(EDIT).code == project.run_task("true", "--read-only", name="r").code == 0
    assert (runs(project), statuses(project)) == (0, ["skipped"])


def test_what_a_check_writes_is_not_the_tasks_until_the_task_touches_it(project):
    add_check(project, "echo $$ >report.xml; echo $$ >>README.md; echo $$ >>src/a.py")
    project.start()
    project.write({"src/a.py": "2"})
    assert allowed(send(project, stop())) and allowed(send(project, stop())) and runs(project) == 1
    project.write({"src/a.py": "3"})
    assert allowed(send(project, stop())) and project.finish().code == 0 and runs(project) == 2
    for _ in range(2):
        result = project.run_task("echo mine >README.md", "--continue")
        assert split(result) == {"work": ["src/a.py"], "environment": ["report.xml"], "out_of_scope": ["README.md"]}


def test_a_check_is_no_way_to_a_reserved_path(project):
    add_check(project, "sh src/test.sh")
    result = project.run_task("echo 'echo >forge-hooks.toml' >src/test.sh")
    assert (result.code, split(result)["reserved"]) == (1, ["forge-hooks.toml"])


def test_a_failed_check_runs_again_after_an_install(project):
    add_check(project, "date +%N >build/cache; test -e build/lib/python/site-packages/tool")
    project.write({"build/lib/python/site-packages/pip": ""})
    project.start()
    assert blocked(send(project, stop()), "check-failed") and blocked(send(project, stop()), "check-failed")
    project.write({"build/lib/python/site-packages/tool": ""})
    assert project.finish().code == 0 and runs(project) == 2


@pytest.mark.parametrize(
    ("file", "code"),
    [("site/node_modules/pad/index.js", 0), ("env/pyvenv.cfg", 0), ("deploy/dist/a", 1), ("hidden/a.py", 1)],
)
def test_an_install_under_a_new_ignore_rule(project, file, code):
    project.start("--scope", "src", "--scope", ".gitignore")
    project.write({file: "1", ".gitignore": "node_modules/\nenv/\ndist/\nhidden/\n"})
    assert project.finish().code == code


@pytest.mark.parametrize("under_task", [False, True])
def test_a_pipe_named_gitignore_does_not_hang_the_stop(project, under_task):
    if under_task:
        project.start()
    os.mkfifo(project.path / "src/.gitignore")
    event = json.dumps(stop() | {"cwd": str(project.path)})
    command = [PROGRAM, "hook", "claude"]
    done = subprocess.run(command, cwd=project.path, input=event, text=True, capture_output=True, timeout=20)
    assert (done.returncode, "src/.gitignore" in done.stderr) == ((0, False) if under_task else (2, True))


@pytest.mark.parametrize("command", ["check --worktree", "check --all", "deps --worktree", "lockfiles"])
def test_a_pipe_named_gitignore_does_not_hang_a_command(project, command):
    os.mkfifo(project.path / "src/.gitignore")
    done = subprocess.run([PROGRAM, *command.split()], cwd=project.path, text=True, capture_output=True, timeout=20)
    assert done.returncode == 3 and "rm src/.gitignore" in done.stderr


@pytest.mark.skipif(not shutil.which("flock") or not shutil.which("setsid"), reason="needs util-linux")
@pytest.mark.parametrize("hangs", ["check", "command"])
def test_what_hangs_is_ended_with_its_children(project, hangs):
    script = "setsid flock .git/a sleep 600 & (flock .git/b sleep 600 &); sleep 600"
    add_check(project, script, 'timeout = "1s"')
    result = project.run_task(EDIT) if hangs == "check" else project.run_task(script, "--timeout", "1s")
    assert result.codes() == {f"{hangs}-failed"} and "did not finish within 1 s" in result.out
    for name in "ab":
        with locked_file(project.path / ".git" / name):
            pass


def test_a_stop_answers_within_the_agents_time_limit(project):
    add_check(project, "test -e .git/quick || sleep 600; false")
    project.forge_ok("install", "--agent", "claude")
    settings = project.read(".claude/settings.json")
    assert json.loads(settings)["hooks"]["Stop"][0]["hooks"][0]["timeout"] == 3600
    project.write({".claude/settings.json": settings.replace('"timeout"', '"other"')})
    project.forge_ok("install", "--agent", "claude")
    assert '"timeout": 3600' in project.read(".claude/settings.json")
    project.commit({".claude/settings.json": settings.replace("3600", "1")})
    project.start()
    assert "did not finish" in send(project, stop()).json["systemMessage"]
    project.write({".git/quick": ""})
    assert project.finish().codes() == {"check-failed"}


def test_no_secret_of_the_output_is_shown_or_stored(project, tmp_path):
    key = make_key(tmp_path, "key")
    password, variable = (f"Zq{os.urandom(9).hex()}" for _ in range(2))
    project.write({".env": f"DB_PASSWORD={password}\n"})
    add_check(project, f"cut -d= -f2 .env; echo $DEPLOY_TOKEN; cat {key}; echo the end; false")
    result = project.task("run", "t", "--", "sh", "-c", EDIT, env={"DEPLOY_TOKEN": variable})
    stored = "".join(file.read_text() for file in (project.path / ".git/forge-hooks").rglob("*.json"))
    for text in (result.text, stored):
        assert "the end" in text
        assert not any(secret in text for secret in (password, variable, key.read_text().splitlines()[3]))


def test_a_check_is_given_nothing_to_sign_with(project, tmp_path):
    names = ("FORGE_HOOKS_KEY", "SSH_AUTH_SOCK", "SSH_AGENT_PID", "OTHER")
    add_check(project, f"echo {' '.join(f'${{{name}+{name}}}' for name in names)} >.git/seen")
    project.start()
    project.sh(EDIT)
    assert allowed(send(project, stop(), env=dict.fromkeys(names, str(tmp_path / "absent"))))
    assert project.read(".git/seen") == "OTHER\n"


def test_a_missing_program_fails_the_check(project):
    project.commit({"forge-hooks.toml": '[checks.tests]\nrun = ["./absent"]\n'})
    assert "could not start ./absent" in project.run_task(EDIT).json["findings"][0]["message"]


@pytest.mark.parametrize("table", ["", "run = []", 'run = "pytest -q"', 'run = ["a"]\ntimeout = "soon"'])
def test_an_invalid_check_is_named(project, table):
    project.commit({"forge-hooks.toml": f"[checks.tests]\n{table}\n"})
    result = project.task("start", "t")
    assert result.refused("policy-invalid") and "checks.tests" in result.err


def test_a_refused_package_is_not_given_to_a_check(project):
    add_check(project, "true")
    project.commit({"forge-hooks.toml": project.read("forge-hooks.toml") + "\n[lockfiles]\nallow = []\n"})
    project.start()
    project.commit({"src/package-lock.json": npm_lock("other.example")})
    assert project.finish().codes() == {"source-not-allowed"}
    assert (runs(project), statuses(project)) == (0, ["not-run"])


def test_a_deleted_test_is_named_in_a_task_and_at_any_stop(project):
    project.commit({"src/test_a.py": "def test_a():\n    assert 1\n"})
    assert project.run_task("rm src/test_a.py").codes("warning") == {"tests-weakened"}
    result = send(project, stop())
    assert result.code == 0 and "removes 1 test" in result.json["systemMessage"]


def test_a_task_that_changed_nothing(project):
    assert project.run_task("true").codes("warning") == {"task-no-change"}
    assert not project.run_task("true", "--read-only", name="r").codes("warning")


def test_pass_version_2_still_opens():
    """The sample is frozen."""
    stored = record.read(PASS_2)
    assert (stored.checks[0].timeout.seconds, stored.result.checks[0].status) == (600, "failed")
    assert stored.result.report.findings[0].output == "broken"
    assert json.loads(record.encode(stored)) == json.loads(PASS_2.read_bytes())
