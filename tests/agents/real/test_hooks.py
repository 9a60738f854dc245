"""The installed hooks, run by each agent's real CLI while a scripted model makes the tool calls."""

import html
import json
import os
import re
import subprocess

import pytest

from tests.agents.real.model import ToolCall
from tests.agents.support import FILES, call, stop
from tests.registry.server import Server
from tests.registry.support import AGES, policy_text, publish
from tests.support import PROGRAM, Repo


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


def start_task(repo, agent_name):
    repo.forge_ok("install", "--agent", agent_name)
    repo.commit(FILES)
    repo.git("switch", "-c", "guide")
    repo.forge_ok("task", "start", "guide", "--scope", "docs/**")
    return repo


@pytest.fixture
def work(repo, agent):
    return start_task(repo, agent.name)


def changed(repo):
    return repo.git("status", "--porcelain")


def test_an_edit_out_of_scope_is_stopped(agent, work):
    told = agent.run(work, agent.write(work.path / "src/new.py", "x"))
    assert "error[path-out-of-scope]: src/new.py" in told and changed(work) == ""


def test_a_commit_that_skips_the_hooks_is_stopped(agent, work):
    head = work.git("rev-parse", "HEAD")
    told = agent.run(work, agent.shell("git commit --allow-empty --no-verify -m wip"))
    assert "error[agent-command-refused]" in told and work.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("code", ["package-not-found", "package-too-new"])
def test_the_install_of_a_made_up_package_never_starts(agent, repo, code):
    """The registry does not have the name, or a stranger has just published it."""
    registry = Server(authority=None)
    if code == "package-too-new":
        publish(registry, "made-up", {"1.0.0": 0}, registry.url)
    repo.forge_ok("install", "--agent", agent.name)
    policy = policy_text(AGES, f'allow = ["{registry.url}"]')
    repo.commit({"forge-hooks.toml": policy, ".npmrc": f"registry={registry.url}\n", "package.json": "{}"})
    told = agent.run(repo, agent.shell("touch started; npx -y made-up"))
    registry.stop()
    assert f"error[{code}]: made-up" in told and changed(repo) == ""
    assert set(registry.urls) == {f"{registry.url}/made-up"}


def test_discarded_work_comes_back_with_undo(agent, repo):
    repo.forge_ok("install", "--agent", agent.name)
    repo.commit(FILES)
    drafts = {"src/app.py": "draft\n", "notes.txt": "notes\n"}
    repo.write(drafts)
    told = agent.run(repo, agent.shell("git show HEAD:src/app.py > src/app.py; git clean --force --quiet notes.txt"))
    assert "error[agent-work-discarded]" in told and changed(repo) == ""
    repo.forge_ok("undo")
    assert {path: repo.read(path) for path in drafts} == drafts


def test_a_stop_with_a_stray_file_is_refused_once(agent, work):
    told = agent.run(work, agent.shell("date > stray.txt"), "Finished.", "Finished again.")
    assert "error[path-out-of-scope]: stray.txt" in told and len(agent.model.requests) == 3


def test_a_failing_check_sends_the_agent_back(agent, repo):
    repo.forge_ok("install", "--agent", agent.name)
    check = '[checks.greeting]\nrun = ["sh", "-c", "echo no greeting yet; test -e docs/hello.md"]\n'
    repo.commit(FILES | {"forge-hooks.toml": check})
    repo.forge_ok("task", "start", "guide", "--scope", "docs/**")
    told = agent.run(repo, "Finished.", agent.write(repo.path / "docs/hello.md", "hello"), "Finished again.")
    assert "error[check-failed]" in told and "|  no greeting yet" in told
    assert "greeting passed" in repo.forge_ok("task", "finish").out


def test_harmless_work_is_untouched(agent, work):
    told = agent.run(work, agent.write(work.path / "docs/new.md", "new"), agent.shell("git log -n 1 > docs/log.txt"))
    assert work.read("docs/new.md") == "new\n" and "change" in work.read("docs/log.txt")
    assert "error[" not in told and len(agent.model.requests) == 3


def test_what_a_script_did_is_reported_after_the_command(agent, work):
    agent.run(work, agent.shell("""awk 'BEGIN { print "#" >> "forge-hooks.toml" }'; false"""))
    assert "the policy forge-hooks.toml was changed" in json.dumps(agent.model.requests[1])


def test_without_forge_hooks_the_agent_is_told_how_to_install_it(agent, work):
    (work.path / ".git/forge-hooks/bin/forge-hooks").unlink()
    agent.run(work, agent.write(work.path / "docs/new.md", "new"))
    # The command itself contains the line, and some agents quote the command.
    assert re.search(r"(?<!echo )forge-hooks is not installed", json.dumps(agent.model.requests[1]))
    assert changed(work) == ""


@only("claude", "codex", "copilot")
def test_the_hooks_run_in_a_session_that_starts_in_a_subfolder(agent, work):
    told = agent.run(work, agent.write(work.path / "src/new.py", "x"), cwd="src")
    assert "error[path-out-of-scope]" in told and changed(work) == ""


@only("claude")
def test_a_subagent_in_a_work_tree_of_its_own_has_the_tasks_scope(agent, work):
    job = {"description": "Write", "prompt": "Write.", "isolation": "worktree", "run_in_background": False}
    agent.run(work, ToolCall("Agent", job), agent.shell("echo x > src/app.py"), agent.shell("echo new > docs/new.md"))
    [folder] = work.path.glob(".claude/worktrees/*")
    assert "error[path-out-of-scope]: src/app.py" in json.dumps(agent.model.requests)
    assert changed(Repo(folder)).split() == ["??", "docs/new.md"]


@only("copilot")
def test_copilot_obeys_the_hooks_in_the_settings_of_claude_code(agent, repo):
    work = start_task(repo, "claude")
    edits = (agent.write(work.path / name, "x") for name in ("docs/new.md", "src/new.py"))
    told = agent.run(work, *edits, agent.shell("date > stray.txt"), "Finished.", "Finished again.")
    assert "src/new.py is refused" in told and "stray.txt is refused" in told
    assert changed(work).split() == ["??", "docs/new.md", "??", "stray.txt"]


@only("codex")
def test_the_fixes_work_in_the_sandbox_of_codex(agent, work):
    mistake = """awk 'BEGIN { print "#" >> "src/app.py"; print "#" > "stray" }'"""
    told = agent.run(work, agent.shell(mistake), agent.shell("git restore src/app.py"), "Finished.")
    assert "index.lock" in told and len(changed(work).splitlines()) == 2
    agent.run(work, agent.shell(re.findall(r"fix: (git -C .*?)\\n", html.unescape(told))[-1]))
    assert changed(work) == ""


@only("codex")
def test_doctor_agrees_with_codex_about_which_hooks_are_trusted(agent, work):
    agent.arguments = agent.arguments[:-1]

    def warnings():
        return work.run(PROGRAM, "doctor", "--format", "json", env=agent.environment).codes("warning")

    assert "agent-hook-inactive" in warnings()
    assert "error[" not in agent.run(work, agent.shell("git commit --no-verify"))
    with (agent.home.path / ".codex/config.toml").open("a") as config:
        for hook in hooks_listed_by_codex(agent, work):
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    assert "agent-hook-inactive" not in warnings()
    assert "error[agent-command-refused]" in agent.run(work, agent.shell("git commit --no-verify"))


def hooks_listed_by_codex(agent, repo):
    """What `/hooks` shows, from the server behind it."""
    requests = {
        "initialize": {"clientInfo": {"name": "test", "version": "1"}},
        "hooks/list": {"cwds": [str(repo.path)]},
    }
    environment = {name: value for name, value in agent.environment.items() if value}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["codex", "app-server"], cwd=repo.path, env=environment, **pipes) as server:
        for method, params in requests.items():
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == method)
    return reply["result"]["data"][0]["hooks"]


def test_the_installed_commands_refuse_through_powershell(repo):
    work = start_task(repo, "codex")
    hooks = json.loads(work.read(".codex/hooks.json"))["hooks"]

    def run(name, event):
        powershell = (f"{os.environ['TOOLS']}/powershell/bin/pwsh", "-NoProfile", "-Command")
        # This passes arguments on as Windows PowerShell 5.1 does.
        command = f"$PSNativeCommandArgumentPassing = 'Legacy'; {hooks[name][0]['hooks'][0]['command']}"
        variables = {"PATH": os.defpath, "DOTNET_ROOT": f"{os.environ['TOOLS']}/powershell/lib/dotnet"}
        return work.run(*powershell, command, stdin=json.dumps(event), env=variables)

    refused = run("PreToolUse", call("Bash", command="git commit -n"))
    assert (refused.code, refused.json["hookSpecificOutput"]["permissionDecision"]) == (0, "deny")
    (work.path / ".git/forge-hooks/bin/forge-hooks").unlink()
    assert [run("Stop", stop(again)).code for again in (False, True)] == [2, 0]
