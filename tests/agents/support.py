"""Builds events as each agent sends them."""

import json

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.after import after_call
from forge_hooks.agents.before import before_call
from forge_hooks.agents.stop import at_stop

POLICY = """
[scope]
forbidden = ["**/.env"]
environment = [".omc/project-memory.json"]

[scope.roles.docs]
branches = ["agent/docs/*"]
paths = ["docs/**"]

[scope.roles.planned]
branches = ["agent/planned/*"]
paths = ["src/**"]
spec = "docs/plan.md"
"""

FILES = {"forge-hooks.toml": POLICY, "docs/guide.md": "guide\n", "src/app.py": "app = 1\n"}


def send(repo, event, agent="claude", **options):
    base = (
        {"workspace_roots": [str(repo.path)], "cursor_version": "3.0"} if agent == "cursor" else {"cwd": str(repo.path)}
    )
    env = {"CLAUDE_PROJECT_DIR": None} | options.pop("env", {})
    return repo.forge("hook", agent, stdin=json.dumps(base | event), env=env, **options)


def call(tool, **given):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}


def edit(path):
    return call("Write", file_path=str(path), content="text")


def stop(again=False):
    return {"hook_event_name": "Stop", "stop_hook_active": again}


def codes(repo, command):
    """The codes with which a shell command is refused, from a check in this process."""
    event = ClaudeCode(call("Bash", command=command) | {"cwd": str(repo.path)})
    return {finding.code for finding in before_call(event)}


def blocked(result, code):
    return result.code == 2 and f"error[{code}]" in result.err


def allowed(result):
    return (result.code, result.text) == (0, "")


class Session:
    """An agent in this process. `run` hides its command in a script, so that the check before it sees nothing."""

    def __init__(self, repo, **fields):
        self.repo = repo
        self.fields = {"cwd": str(repo.path), "session_id": "one"} | fields

    def before(self, command="./script"):
        return list(before_call(ClaudeCode(call("Bash", command=command) | self.fields)))

    def after(self):
        return list(after_call(ClaudeCode({"hook_event_name": "PostToolUse"} | self.fields)))

    def stop(self, again=False):
        return [finding for finding in at_stop(ClaudeCode(stop(again) | self.fields)) if finding.severity == "error"]

    def run(self, script):
        assert self.before() == []
        shell(self.repo, script)
        return self.after()

    def type(self, command):
        """Runs a command that the hook sees, and must allow."""
        assert self.before(command) == []
        shell(self.repo, command)
        return self.after()


def shell(repo, script):
    result = repo.run("sh", "-ec", script)
    assert result.code == 0, result
