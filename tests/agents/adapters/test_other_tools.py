"""A tool that no adapter knows is checked by the command or the path in its input."""

import pytest

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.before import before_call
from tests.agents.support import FILES, call
from tests.support import Repo

POLICY = "forge-hooks.toml"


@pytest.fixture(scope="module")
def codes(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("tools"))
    repo.commit(FILES)
    repo.git("switch", "-c", "agent/docs/one")
    return lambda event: [finding.code for finding in before_call(ClaudeCode(event | {"cwd": str(repo.path)}))]


@pytest.mark.parametrize(
    ("event", "code"),
    [
        (call("Monitor", command="git push --no-verify"), "agent-command-refused"),
        (call("mcp__shell__run", cmd=["git", "commit", "-n"]), "agent-command-refused"),
        (call("mcp__shell__run", commands=["ls", "git commit -n"]), "agent-command-refused"),
        (call("create_and_run_task", task={"command": "git commit -n"}), "agent-command-refused"),
        (call("mcp__shell__run", command="rm app.py", cwd="src"), "path-out-of-scope"),
        (call("mcp__files__write_file", path=POLICY, content=""), "agent-edit-refused"),
        (call("mcp__files__move_file", source=POLICY, destination="docs/a"), "agent-edit-refused"),
        (call("mcp__files__delete", path="src"), "path-out-of-scope"),
        (call("multi_replace_string_in_file", replacements=[{"filePath": "src/app.py"}]), "path-out-of-scope"),
        (call("editFiles", files=["docs/a.md", "src/app.py"]), "path-out-of-scope"),
        (call("text_editor", command="create", path="src/a.py"), "path-out-of-scope"),
        (call("Frobnicate", file_path="src/app.py"), "path-out-of-scope"),
    ],
)
def test_it_is_refused_what_a_known_tool_would_be(codes, event, code):
    assert codes(event) == [code]


@pytest.mark.parametrize(
    "event",
    [
        call("Monitor", command="tail -f build.log"),
        *(
            call(name, file_path=POLICY)
            for name in ("Read", "read_file", "mcp__files__get_file_info", "LSP", "HTTPGet")
        ),
        call("Grep", pattern="a", path="src/app.py"),
        call("text_editor", command="view", path=POLICY),
        call("mcp__files__write_file", path="docs/a.md", content=""),
        call("mcp__forge__create_or_update_file", owner="a", repo="b", path="src/app.py"),
        call("Frobnicate", path="src"),
        call("Frobnicate", path=3, command=None, files=[1], cwd="\0"),
        call("TodoWrite", todos=[{"content": "git commit -n"}]),
        call("Frobnicate") | {"tool_input": "prose"},
    ],
)
def test_reading_and_what_is_no_path_pass(codes, event):
    assert codes(event) == []
