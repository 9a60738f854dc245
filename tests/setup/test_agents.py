import json
import sys

import pytest

from forge_hooks.agents.adapters import adapter_class
from forge_hooks.git.repository import Repository
from forge_hooks.policy.agents import AGENTS
from forge_hooks.setup.agents import agent_problems, install_agent, uninstall_agents
from tests.agents.support import FILES as PROJECT_FILES
from tests.agents.support import call, stop
from tests.support import Repo

FILES = {name: agent.hooks_file for name, agent in AGENTS.items()}
LOCAL_FILE = ".claude/settings.local.json"
OTHER_SETTINGS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "env": {"NAME": "Zoë"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}],
        "Notification": [],
    },
}


@pytest.fixture(autouse=True)
def _own_codex_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("HOME", str(tmp_path))


def command_for(repo, agent, event=None):
    """By default, the one that runs before a tool call."""
    hooks = json.loads(repo.read(FILES[agent]))["hooks"]
    entry = hooks[event or next(iter(hooks))][-1]
    hook = entry.get("hooks", [entry])[0]
    return hook.get("command") or hook["bash"]


def run_as_agent(repo, command, event, **env):
    env = {"PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": None} | env
    return repo.run("sh", "-c", command, stdin=json.dumps(event), env=env)


def problems(repo, severity="error"):
    return [finding for finding in agent_problems(Repository(repo.path)) if finding.severity == severity]


@pytest.mark.parametrize("agent", FILES)
def test_the_installed_command_works_off_path_and_says_how_to_install_forge_hooks(agent, tmp_path):
    project, linked = Repo.create(tmp_path / "a: $b *"), Repo(tmp_path / "linked tree")
    project.commit(PROJECT_FILES)
    install_agent(Repository(project.path), agent)
    assert sys.prefix not in project.read(FILES[agent]) and str(tmp_path) not in project.read(FILES[agent])
    project.git("worktree", "add", "--detach", linked.path)

    def edit_policy(folder):
        event = call("write_file" if agent == "gemini" else "Edit", file_path="forge-hooks.toml")
        return run_as_agent(Repo(folder), command_for(project, agent), event)

    assert "deny" not in edit_policy(linked.path / "docs").text
    refused = edit_policy(linked.path)
    assert refused.code == 0 and '"deny"' in refused.out and "agent-edit-refused" in refused.out
    assert problems(project) == []

    launcher = project.path / ".git/forge-hooks/bin/forge-hooks"
    script = launcher.read_text()
    launcher.write_text(script.replace(" -P ", " -P -I -S "))
    uninstalled = edit_policy(project.path)
    assert uninstalled.code == 2 and uninstalled.err.endswith(f"forge-hooks install --agent {agent}\n")
    launcher.write_text(script.replace(sys.executable, str(tmp_path / "gone")))
    assert edit_policy(project.path).refused("cannot-check")
    assert [problem.fix for problem in problems(project)] == [f"forge-hooks install --agent {agent}"]
    launcher.unlink()
    missing = edit_policy(project.path)
    [line] = missing.text.splitlines()
    assert "git+URL" in line and f"forge-hooks install --agent {agent}" in line
    assert missing.json["permissionDecision"] == "deny" if agent == "copilot" else missing.code == 2


def test_the_stop_command_blocks_once_with_or_without_forge_hooks(docs_role, tmp_path):
    docs_role.forge_ok("install", "--agent", "claude")
    command = command_for(docs_role, "claude", "Stop")

    def stops():
        here = {"CLAUDE_PROJECT_DIR": str(docs_role.path)}
        return [run_as_agent(Repo(tmp_path), command, stop(again), **here) for again in (False, True)]

    first, second = stops()
    assert "path-reserved" in first.json["reason"] and list(second.json) == ["systemMessage"]
    (docs_role.path / ".git/forge-hooks/bin/forge-hooks").unlink()
    assert [result.code for result in stops()] == [2, 0]


@pytest.mark.parametrize(("encoding", "indent", "newline"), [("utf-8", 4, "\n"), ("utf-8-sig", "\t", "\r\n")])
def test_install_is_idempotent_and_uninstall_restores_the_file(project, encoding, indent, newline):
    file = project.path / FILES["claude"]
    original = (
        (json.dumps(OTHER_SETTINGS, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode(encoding)
    )
    project.write({"dotfiles/claude.json": original})
    file.parent.mkdir()
    file.symlink_to("../dotfiles/claude.json")
    project.forge_ok("install", "--agent", "claude", "--agent", "cursor")
    installed = file.read_bytes()
    assert json.loads(installed)["hooks"]["PreToolUse"][:-1] == OTHER_SETTINGS["hooks"]["PreToolUse"]
    project.forge_ok("install", "--agent", "claude")
    assert file.read_bytes() == installed
    assert len(uninstall_agents(Repository(project.path))) == 3
    assert file.is_symlink() and file.read_bytes() == original
    assert not (project.path / FILES["cursor"]).exists()


def test_an_adapted_command_is_kept_and_uninstall_keeps_the_other_hook_in_its_group(project):
    handlers = [{"type": "command", "command": command} for command in ("uv run forge-hooks hook claude", "./notify")]
    project.write({FILES["claude"]: json.dumps({"disableAllHooks": True, "hooks": {"Stop": [{"hooks": handlers}]}})})
    assert [problem.message for problem in problems(project)][:2] == [
        ".claude/settings.json lacks the hook for PreToolUse",
        ".claude/settings.json switches every hook off",
    ]
    project.forge_ok("install", "--agent", "claude")
    handlers[0]["timeout"] = 3600
    assert json.loads(project.read(FILES["claude"]))["hooks"]["Stop"] == [{"hooks": handlers}]
    uninstall_agents(Repository(project.path))
    assert json.loads(project.read(FILES["claude"]))["hooks"] == {"Stop": [{"hooks": handlers[1:]}]}


@pytest.mark.parametrize(
    "content",
    [b'{"a": 1,}', b"// note\n{}", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": {}}}', b'{"a": 1, "a": 2}', b'"\xe9"'],
)
def test_broken_settings_are_refused_untouched(project, content):
    project.write({FILES["claude"]: content})
    result = project.forge("install", "--agent", "claude")
    assert result.code == 2 and FILES["claude"] in result.err
    assert (project.path / FILES["claude"]).read_bytes() == content


@pytest.mark.parametrize("agent", FILES)
def test_settings_with_no_hook_after_commands_are_healthy_and_install_adds_it(project, agent):
    install_agent(Repository(project.path), agent)
    complete = json.loads(project.read(FILES[agent]))
    hooks = {
        event: entries
        for event, entries in complete["hooks"].items()
        if not event.lower().startswith(("post", "aftertool"))
    }
    assert hooks != complete["hooks"]
    project.write({FILES[agent]: json.dumps(complete | {"hooks": hooks})})
    assert problems(project) == []
    install_agent(Repository(project.path), agent)
    assert json.loads(project.read(FILES[agent])) == complete


def test_new_hooks_use_the_command_that_the_user_adapted(project):
    entry = {"hooks": [{"type": "command", "command": "uv run forge-hooks hook codex"}]}
    project.write({FILES["codex"]: json.dumps({"hooks": {"PreToolUse": [entry]}})})
    install_agent(Repository(project.path), "codex")
    assert command_for(project, "codex", "PostToolUse") == "uv run forge-hooks hook codex"


def test_claude_code_also_gets_the_hooks_in_its_local_settings_which_git_ignores(project):
    install_agent(Repository(project.path), "claude")
    project.write({LOCAL_FILE: '{"model": "mine"}'})
    assert [problem.code for problem in problems(project, "warning")] == ["agent-hook-inactive"]
    install_agent(Repository(project.path), "claude")
    assert json.loads(project.read(LOCAL_FILE)) == {"model": "mine"} | json.loads(project.read(FILES["claude"]))
    assert project.git("status", "--porcelain", "--untracked-files") == f"?? {FILES['claude']}"
    assert problems(project, "warning") == [] and project.read(".git/info/exclude").count(LOCAL_FILE) == 1
    uninstall_agents(Repository(project.path))
    assert json.loads(project.read(LOCAL_FILE)) == {"model": "mine"}


def test_doctor_warns_until_codex_trusts_the_hooks_as_they_are(project, tmp_path):
    group = {"hooks": [{"type": "command", "command": "forge-hooks hook codex"}]}
    project.write({FILES["codex"]: json.dumps({"hooks": {"Stop": [group]}})})
    folder = f'[projects."{project.path}"]\ntrust_level = "trusted"\n'
    hook = f'[hooks.state."{project.path}/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "sha256:'
    # tests/agents/real checks our digests against those of Codex.
    trusted = f'{folder}{hook}8db4e26739feb0ba90211ea82a0190a075b7de8cf674519bd502ae9e12293af6"\n'

    def warning(config):
        Repo(tmp_path).write({"codex/config.toml": config})
        return "".join(problem.message for problem in problems(project, "warning"))

    assert "this folder" in warning("") and "cannot be read" in warning("[")
    assert all("Stop hook" in warning(text) for text in (folder, f'{folder}{hook}0"', f"{trusted}enabled = false"))
    assert "features.hooks" in warning(f"{trusted}[features]\nhooks = false")
    assert warning(trusted) == ""


def test_comments_in_the_settings_of_gemini_are_read_and_never_lost(project):
    project.write({FILES["gemini"]: '// mine\n{"url": "https://a.example", "hooks": {"enabled": true}}'})
    result = project.forge("install", "--agent", "gemini")
    assert result.code == 2 and "comments" in result.err and project.read(FILES["gemini"]).startswith("// mine")
    project.write({FILES["gemini"]: project.read(FILES["gemini"]).removeprefix("// mine")})
    install_agent(Repository(project.path), "gemini")
    project.write(
        {FILES["gemini"]: '{/* off */ "hooksConfig": {"enabled": false},' + project.read(FILES["gemini"])[1:]}
    )
    assert [problem.fix for problem in problems(project)] == [f"remove hooksConfig.enabled from {FILES['gemini']}"]


@pytest.mark.parametrize("agent", FILES)
def test_install_widens_a_hook_that_ran_only_for_the_known_tools(project, agent):
    install_agent(Repository(project.path), agent)
    complete, older = (json.loads(project.read(FILES[agent])) for _ in range(2))
    event, subscription = next(iter(adapter_class(agent).EVENTS.items()))
    older["hooks"][event][0]["matcher"] = "|".join(subscription.tools)
    project.write({FILES[agent]: json.dumps(older)})
    assert problems(project) == [] and any("every tool" in one.message for one in problems(project, "warning"))
    install_agent(Repository(project.path), agent)
    assert json.loads(project.read(FILES[agent])) == complete


@pytest.mark.parametrize(
    ("agent", "off", "on"),
    [
        ("gemini", {"hooksConfig": {"enabled": False}}, {"hooksConfig": {"enabled": True}}),
        ("claude", {"disableAllHooks": True}, {"disableAllHooks": False}),
    ],
)
def test_the_users_settings_switch_hooks_off_unless_the_projects_override_them(project, tmp_path, agent, off, on):
    install_agent(Repository(project.path), agent)
    Repo(tmp_path).write({FILES[agent]: json.dumps(off)})
    [problem] = problems(project)
    assert str(tmp_path / FILES[agent]) in problem.fix
    project.write({FILES[agent]: json.dumps(json.loads(project.read(FILES[agent])) | on)})
    assert problems(project) == []
