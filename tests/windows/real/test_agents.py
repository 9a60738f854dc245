import json

import pytest

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.before import before_call
from tests.agents.support import allowed, blocked, call, edit, send, stop
from tests.tasks.support import POLICY


@pytest.fixture
def docs_role(project):
    project.write({".git/refs/heads/agent/docs/one": project.read(".git/refs/heads/main")})
    project.write({".git/HEAD": "ref: refs/heads/agent/docs/one\n"})
    return project


def codes(project, event):
    return {finding.code for finding in before_call(ClaudeCode(event | {"cwd": str(project.path)}))}


def in_git_bash(path):
    return f"/{path.drive[0].lower()}{path.as_posix()[2:]}"


@pytest.mark.parametrize(
    "spell", [str, lambda path: str(path).upper(), in_git_bash, "\\\\?\\{}".format, "{}.".format, "{}::$DATA".format]
)
def test_each_spelling_of_a_path_is_the_same_file(docs_role, spell):
    assert codes(docs_role, edit(spell(docs_role.path / "docs/guide.md"))) == set()
    assert codes(docs_role, edit(spell(docs_role.path / "src/a.py"))) == {"path-out-of-scope"}
    assert codes(docs_role, edit(spell(docs_role.path / "forge-hooks.toml"))) == {"agent-edit-refused"}


def test_commands_of_git_bash_and_powershell(docs_role):
    root = in_git_bash(docs_role.path)
    for tool, command, expected in [
        ("Bash", f'cd "{root}" && echo x > forge-hooks.toml', {"agent-edit-refused"}),
        ("Bash", f'rm "{root}"/forge-*.toml', {"agent-edit-refused"}),
        ("Bash", 'rm -f docs/*.tmp "docs/a?b" docs/a:b; ls 2>/dev/null > "$LOG"', set()),
        ("PowerShell", r"Remove-Item .\.GIT\hooks\pre-commit", {"agent-edit-refused"}),
        ("PowerShell", r"& 'C:\Program Files\Git\cmd\git.exe' commit --no-verify", {"agent-command-refused"}),
        ("PowerShell", r"Remove-Item Q:\no\such\drive", set()),
        ("PowerShell", "git status 2>$null; dir > NUL", set()),
    ]:
        assert codes(docs_role, call(tool, command=command)) == expected, command


def test_a_refusal_reaches_the_agent_as_utf8(docs_role):
    result = send(docs_role, edit(docs_role.path / "src/日本 é.py"))
    assert blocked(result, "path-out-of-scope") and "src/日本 é.py" in result.err


def test_cursor_sends_a_byte_order_mark_and_its_own_paths(docs_role):
    root = f"/{docs_role.path.as_posix()}"
    event = edit(f"{root}/src/a.py") | {"hook_event_name": "preToolUse", "workspace_roots": [root]}
    result = docs_role.forge("hook", "cursor", stdin="\ufeff" + json.dumps(event))
    assert result.json["permission"] == "deny" and "path-out-of-scope" in result.out


def test_a_turn_reports_what_a_script_did(docs_role):
    command = call("Bash", command="./script")
    assert allowed(send(docs_role, command))
    assert allowed(send(docs_role, command | {"hook_event_name": "PostToolUse"}))
    assert allowed(send(docs_role, command))
    docs_role.write({"forge-hooks.toml": POLICY + "# edited", "src/a.py": "a = 2"})
    result = send(docs_role, command | {"hook_event_name": "PostToolUse"})
    assert result.code == 2 and "forge-hooks.toml" in result.err
    assert blocked(send(docs_role, stop()), "path-out-of-scope")
