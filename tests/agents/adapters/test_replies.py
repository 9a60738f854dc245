"""Each agent's events, as its CLI or its documentation has them, and the JSON with which they are refused."""

import json

import pytest

from tests.agents.support import allowed, blocked, call, edit, send, stop

AS_INSTALLED = {"FORGE_HOOKS_REPLY": "json"}
PATCH = "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n"
DENY = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "REASON"}
BLOCK = {"decision": "block", "reason": "REASON"}
COPILOT_DENY = {"permissionDecision": "deny", "permissionDecisionReason": "REASON"}
EDITOR_DENY = COPILOT_DENY | {"hookSpecificOutput": DENY}
FROM_COPILOT = {"timestamp": "2026-01-01T00:00:00Z"}


def gemini(tool, **given):
    return call(tool, **given) | {"hook_event_name": "BeforeTool"}


def copilot(tool, arguments):
    return {"sessionId": "one", "timestamp": 1, "toolName": tool, "toolArgs": arguments}


def reply(result):
    assert result.code == 0, result
    return json.loads(result.out.replace(json.dumps(result.err), '"REASON"'))


@pytest.mark.parametrize(
    ("agent", "event", "expected"),
    [
        ("claude", edit("src/app.py"), {"hookSpecificOutput": DENY}),
        ("claude", stop(), BLOCK),
        ("claude", call("Edit") | FROM_COPILOT | {"tool_input": PATCH.format("src/a.py")}, EDITOR_DENY),
        ("copilot", call("run_in_terminal", command="rm src/app.py") | FROM_COPILOT, EDITOR_DENY),
        ("copilot", call("replace_string_in_file", filePath="src/app.py") | FROM_COPILOT, EDITOR_DENY),
        ("codex", call("apply_patch", command=PATCH.format("src/a.py")), {"hookSpecificOutput": DENY}),
        ("codex", stop(again=True), {"systemMessage": "REASON"}),
        ("cursor", edit("src/app.py"), {"permission": "deny", "user_message": "REASON", "agent_message": "REASON"}),
        ("gemini", gemini("replace", file_path="src/app.py"), {"decision": "deny", "reason": "REASON"}),
        ("gemini", gemini("run_shell_command", command="rm app.py", dir_path="src"), BLOCK | {"decision": "deny"}),
        ("gemini", stop() | {"hook_event_name": "AfterAgent"}, {"decision": "deny", "reason": "REASON"}),
        ("gemini", stop(again=True) | {"hook_event_name": "AfterAgent"}, {"systemMessage": "REASON"}),
        ("copilot", copilot("create", {"path": "src/a.py"}), COPILOT_DENY),
        ("copilot", copilot("edit", '{"path": "src/app.py"}'), COPILOT_DENY),
        ("copilot", copilot("apply_patch", PATCH.format("src/a.py")), COPILOT_DENY),
        ("copilot", copilot("bash", '{"command": "rm src/app.py"}'), COPILOT_DENY),
        ("copilot", {"stopReason": "end_turn"}, BLOCK),
        ("copilot", {"stopReason": "end_turn", "stop_hook_active": True}, {}),
    ],
)
def test_installed_hooks_refuse_in_json(docs_role, agent, event, expected):
    docs_role.write({"src/app.py": "app = 2\n"})
    result = send(docs_role, event, agent, env=AS_INSTALLED)
    assert reply(result) == expected and "error[path-out-of-scope]" in result.err


@pytest.mark.parametrize(
    ("agent", "event"),
    [
        ("claude", call("Edit") | FROM_COPILOT | {"tool_input": PATCH.format("docs/a.md")}),
        ("gemini", gemini("write_file", file_path="docs/a.md")),
        ("gemini", gemini("read_file", file_path="src/app.py")),
        ("copilot", copilot("str_replace_editor", {"command": "view", "path": "src/app.py"})),
        ("copilot", copilot("bash", {"command": "rm src/app.py"}) | {"toolResult": {}}),
    ],
)
def test_a_harmless_call_gets_no_reply_so_the_agent_still_asks_for_permission(docs_role, agent, event):
    assert allowed(send(docs_role, event, agent))


@pytest.mark.parametrize(
    ("agent", "expected"), [("gemini", {"decision": "deny", "reason": "REASON"}), ("copilot", COPILOT_DENY)]
)
def test_an_unreadable_event_is_refused_in_json(project, agent, expected):
    assert reply(project.forge("hook", agent, stdin="prose")) == expected


def test_copilot_gets_the_exit_code_and_the_reason_from_older_claude_code_settings(docs_role):
    result = send(docs_role, edit("src/app.py") | FROM_COPILOT)
    assert blocked(result, "path-out-of-scope") and result.json["permissionDecisionReason"] == result.err


def test_copilot_is_sent_back_once_a_turn_even_if_its_event_does_not_count_stops(docs_role):
    docs_role.write({"src/app.py": "app = 2\n"})
    stops = [reply(send(docs_role, {"sessionId": "one", "stopReason": "end_turn"}, "copilot")) for _ in range(3)]
    assert stops == [BLOCK, {}, BLOCK]
