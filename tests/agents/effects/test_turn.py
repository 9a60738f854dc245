"""What a script did is found after the command and at the stop. Most events are handled in this process, for speed."""

import json
import shutil
import sys

import pytest

from tests.agents.support import Session, allowed, blocked, call, send, shell
from tests.support import PROGRAM, Repo, npm_lock

POLICY = """
[lockfiles]
allow = ["https://npm.corp.example/"]

[scope]
forbidden = ["**/.env", "secrets/", "dist/", "*.log"]
environment = ["*.log"]

[scope.roles.docs]
branches = ["agent/docs/*"]
paths = ["docs/**"]
"""
ENV_IS_LOST = [("agent-work-discarded", None), ("agent-change-detected", ".env")]


def summary(findings):
    return [(finding.code, finding.path) for finding in findings]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("template"))
    repo.write({"forge-hooks.toml": POLICY, ".env": "A=1\n", "secrets/key": "1"})
    repo.forge_ok("install", "--agent", "claude")
    ignored = ".env\nsecrets/\ndist/\n*.log\nsettings.local.json\n"
    repo.commit({".gitignore": ignored, "docs/guide.md": "guide\n", "src/app.py": "app = 1\n"})
    return repo


@pytest.fixture
def agent(template, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Session(Repo(shutil.copytree(template.path, tmp_path / "work")))


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("rm .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("sed -i.bak 's|^python=.*|python=/bin/true|' .git/hooks/pre-push", ".git/hooks/pre-push"),
        ("chmod -x .git/hooks/pre-push", ".git/hooks/pre-push"),
        ("echo 'exit 0' >> .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("echo 'git push' > .git/hooks/post-commit", ".git/hooks/post-commit"),
        ("mkdir .git/forge-hooks/hooks; touch .git/forge-hooks/hooks/pre-push", ".git/forge-hooks/hooks/pre-push"),
        ("rm .git/forge-hooks/bin/forge-hooks", ".git/forge-hooks/bin/forge-hooks"),
        ("mkdir -p .github/hooks; echo '{}' > .github/hooks/other.json", ".github/hooks/other.json"),
        ("git config core.hooksPath .husky/_", None),
        ("git config -f .git/extra core.hooksPath /dev/null; git config include.path extra", None),
        ("git config hook.forge.enabled false", None),
        ("echo '# note' >> forge-hooks.toml", "forge-hooks.toml"),
        ("echo '# note' >> forge-hooks.toml; git commit -qnam edit", "forge-hooks.toml"),
        ("echo '{}' > .claude/settings.json", ".claude/settings.json"),
        ("""echo '{"disableAllHooks": true}' > .claude/settings.local.json""", ".claude/settings.local.json"),
        ("echo 2 > secrets/key", "secrets/key"),
        ("touch src/.env", "src/.env"),
        ("mkdir -p web/api; touch web/api/.env", "web/api/.env"),
    ],
)
def test_a_change_is_reported_once_after_the_command_and_again_at_the_stop(agent, script, path):
    expected = [("agent-change-detected", path)]
    assert summary(agent.run(script)) == expected
    assert agent.run("touch src/new.py") == []
    assert summary(agent.stop()) == expected


@pytest.mark.parametrize("followed", [0, 1])
@pytest.mark.parametrize("script", ["echo A=2 > .env", "rm .env"])
def test_a_lost_credential_file_is_also_discarded_work_and_either_fix_is_enough(agent, script, followed):
    findings = agent.run(script)
    assert summary(findings) == ENV_IS_LOST
    assert agent.run("touch src/new.py") == []
    assert summary(agent.stop()) == [("agent-change-detected", ".env")]
    assert agent.run(PROGRAM + findings[followed].fix.partition("put it back: forge-hooks")[2]) == agent.stop() == []
    assert agent.repo.read(".env") == "A=1\n"


@pytest.mark.parametrize(
    "script",
    [
        "sed -i.bak 's|^python=.*|python=/opt/other/bin/python3.13|' .git/hooks/pre-push",
        "git config user.name Other; git remote add origin ../elsewhere",
        "echo more >> docs/guide.md; git commit -qam guide",
        "touch .env forge-hooks.toml; cp .git/hooks/pre-commit .git/hooks/pre-commit.bak",
        """echo '{"permissions": {"allow": ["Bash(ls)"]}}' > .claude/settings.local.json""",
        "mkdir -p dist node_modules/pad env; touch dist/app.js node_modules/pad/.env env/pyvenv.cfg env/.env test.log",
        f"echo 'repos: []' > .pre-commit-config.yaml; {sys.executable} -m pre_commit install",
    ],
    ids=lambda script: script[:30],
)
def test_ordinary_work_is_not_reported(agent, script):
    assert agent.run(script) == agent.stop() == []


def test_starting_a_task_is_not_reported_but_ending_one_is(agent):
    assert agent.run(f"{PROGRAM} task start guide --scope docs") == agent.stop() == []
    assert summary(agent.run(f"{PROGRAM} task finish")) == [
        ("agent-change-detected", ".git/forge-hooks/tasks/open/1.json")
    ]


def test_a_task_run_that_ends_beside_the_agent_is_not_reported(agent):
    event = json.dumps(call("Bash", command="./script") | agent.fields)
    agent.repo.forge_ok(
        "task", "run", "look", "--read-only", "--", "sh", "-c", f"echo '{event}' | {PROGRAM} hook claude"
    )
    assert list(agent.repo.path.glob(".git/forge-hooks/agents/*.json")) and agent.after() == []


def test_checking_out_or_merging_another_policy_is_not_reported(agent):
    shell(agent.repo, "git switch -qc other; echo '# note' >> forge-hooks.toml; git commit -qnam edit; git switch -q -")
    assert agent.run("git switch -q other") == agent.run("git switch -q main; git merge -q other") == agent.stop() == []


def test_the_users_uncommitted_policy_edit_may_be_committed_but_not_discarded(agent):
    agent.repo.write({"forge-hooks.toml": POLICY + "# mine\n"})
    assert summary(agent.run("git stash -q")) == [("agent-change-detected", "forge-hooks.toml")]
    assert agent.before("git restore forge-hooks.toml") != []
    shell(agent.repo, "git stash pop -q; git commit -qnam policy")
    assert agent.stop() == []


def test_the_agent_may_run_the_suggested_restore(agent):
    assert agent.before("git restore forge-hooks.toml") != []
    [finding] = agent.run("echo '# note' >> forge-hooks.toml")
    command = finding.fix.partition("run: ")[2]
    assert agent.before(command) == []
    assert agent.run(command) == agent.stop() == []


def test_the_agent_may_remove_a_forbidden_file_that_it_made_but_not_the_users(agent):
    agent.run("touch src/.env")
    assert agent.before("rm src/.env") == []
    assert summary(agent.before("rm -r secrets")) == [("path-forbidden", "secrets/key")]


def test_a_commit_without_the_hooks_is_checked_until_it_is_fixed(agent):
    agent.repo.write({"good.json": npm_lock(), "bad.json": npm_lock().replace("https", "http")})
    findings = agent.run("git switch -qc topic; mv bad.json package-lock.json; git add package*; git commit -qnm lock")
    assert ("source-insecure", "package-lock.json") in summary(findings)
    agent.run("git switch -q main")
    assert ("source-insecure", "package-lock.json") in summary(agent.stop())
    agent.run("git switch -q topic; mv good.json package-lock.json; git commit -qnam fix")
    assert agent.stop(again=True) == []


def test_a_commit_outside_the_role_is_reported_but_undoing_the_users_is_not(agent):
    shell(agent.repo, "git switch -qc agent/docs/one; echo 2 > src/app.py; git commit -qnam earlier")
    assert agent.run("git checkout -q main src/app.py; git commit -qm undo") == []
    assert summary(agent.run("touch src/b.py; git add src; git commit -qnm b")) == [("path-out-of-scope", "src/b.py")]


def test_a_change_by_one_of_several_running_commands_is_not_taken_for_the_users(agent):
    assert agent.before() == agent.before() == agent.after() == []
    shell(agent.repo, "rm .git/hooks/pre-push")
    assert agent.before() == []
    assert summary(agent.after()) == [("agent-change-detected", ".git/hooks/pre-push")]


def test_a_refused_command_does_not_count_as_running(agent):
    assert agent.before("git commit -n") != [] and agent.run("true") == []
    shell(agent.repo, "rm .git/hooks/pre-push")
    assert agent.run("true") == []


def test_settings_with_no_hook_after_commands_get_the_check_at_the_stop(agent):
    agent.before()
    shell(agent.repo, "rm .git/hooks/pre-commit")
    agent.before()
    assert (
        summary(agent.stop()) == summary(agent.stop(again=True)) == [("agent-change-detected", ".git/hooks/pre-commit")]
    )
    assert agent.run("true") == agent.stop() == []


@pytest.mark.parametrize("turn_ends_by", ["stop", "new prompt", "finished command"])
def test_the_users_change_between_turns_is_not_reported(agent, turn_ends_by):
    agent.fields["prompt_id"] = "first"
    agent.before()
    if turn_ends_by == "new prompt":
        agent.fields["prompt_id"] = "second"
    else:
        assert (agent.stop() if turn_ends_by == "stop" else agent.after()) == []
    shell(agent.repo, "echo A=2 > .env; rm .git/hooks/pre-push")
    assert agent.run("true") == agent.stop() == []


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 1}', '{"version": 3}'])
def test_a_baseline_that_is_damaged_or_of_another_version_is_replaced(agent, content):
    agent.before()
    [file] = (agent.repo.path / ".git/forge-hooks/agents").glob("*.json")
    file.write_text(content)
    assert summary(agent.run("rm .env")) == ENV_IS_LOST
    assert json.loads(file.read_text())["version"] == 2


@pytest.mark.parametrize("name", ["claude", "codex", "cursor"])
def test_each_agent_is_told_after_the_command(agent, name):
    repo, command = agent.repo, call("Bash", command="make setup")
    assert send(repo, command, name).code == 0
    shell(repo, "rm .git/hooks/pre-commit")
    result = send(repo, command | {"hook_event_name": "PostToolUse"}, name)
    if name == "cursor":
        assert result.code == 0 and "pre-commit was removed" in result.json["additional_context"]
    else:
        assert blocked(result, "agent-change-detected") and "pre-commit was removed" in result.err


def test_a_baseline_that_cannot_be_saved_is_reported_and_blocks_no_command(agent):
    repo, command = agent.repo, call("Bash", command="ls")
    repo.write({".git/forge-hooks/agents": "not a folder"})
    assert allowed(send(repo, command))
    assert blocked(send(repo, command | {"hook_event_name": "PostToolUse"}), "cannot-check")
