"""GitHub Copilot's hooks. It also runs those in Claude Code's settings, with Claude Code's names for most things."""

from collections.abc import Mapping
from typing import Any, ClassVar

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.adapters.protocol import EVERY_TOOL, Adapter, Call, Subscription, TimeLimit, ToolKind

_SHELLS = ("bash", "powershell")
_FIELD_NAMES = {
    "sessionId": "session_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "hookEventName": "hook_event_name",
}
# An event from its own settings has no name. These fields tell which it is; the first that it has counts.
_EVENTS_BY_FIELD = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "agentName": "subagentStop",
    "stopReason": "agentStop",
}


class Copilot(Adapter):
    TOOLS: ClassVar[Mapping[str, ToolKind]] = {
        **ClaudeCode.TOOLS,
        **dict.fromkeys(("create", "strreplaceeditor"), "edit"),
        "runinterminal": "shell",
        "applypatch": "patch",
    }
    EVENTS: ClassVar[Mapping[str, Subscription]] = {
        "preToolUse": Subscription(
            "before", (*_SHELLS, "create", "edit", "str_replace_editor", "apply_patch"), EVERY_TOOL
        ),
        "postToolUse": Subscription("after", _SHELLS),
        "agentStop": Subscription("stop"),
    }
    REQUIRED_SETTINGS: ClassVar[Mapping[str, object]] = {"version": 1}
    PROJECT_VARIABLE = "COPILOT_PROJECT_DIR"
    TIME_LIMIT = TimeLimit(30, "timeoutSec")
    SHOWS_STANDARD_ERROR = False
    INSTALL_NOTE = "Copilot runs them only in a folder that you trust. Its cloud agent needs forge-hooks installed too."

    def __init__(self, fields: dict[str, Any]) -> None:
        name = next((event for field, event in _EVENTS_BY_FIELD.items() if field in fields), "")
        super().__init__({"hook_event_name": name} | {_FIELD_NAMES.get(key, key): fields[key] for key in fields})

    @classmethod
    def settings_entry(cls, subscription: Subscription, command: str) -> dict[str, Any]:
        limit = cls.time_setting(subscription.stage)
        return {"type": "command", **subscription.matcher, "bash": command, "powershell": command, **limit}

    @property
    def reports_earlier_stop(self) -> bool:
        """Its CLI sends this field, but its documentation does not promise it."""
        return "stop_hook_active" in self.fields

    def call(self) -> Call:
        tool_input = self.fields.get("tool_input")
        # `str_replace_editor` also shows files.
        if isinstance(tool_input, dict) and tool_input.get("command") == "view" and "path" in tool_input:
            return Call(self.folders[0])
        return super().call()

    def refusal(self, reason: str) -> dict[str, Any]:
        """VS Code names its events as Claude Code does, and reads only what is in `hookSpecificOutput`."""
        decision, name = self._decision(reason), self.fields["hook_event_name"]
        if decision and name in ("PreToolUse", "PostToolUse", "Stop"):
            return decision | {"hookSpecificOutput": {"hookEventName": name, **decision}}
        return decision

    def _decision(self, reason: str) -> dict[str, Any]:
        if self.stage == "stop":
            return {} if self.is_last_stop else {"decision": "block", "reason": reason}
        if self.stage == "after":
            return {"additionalContext": reason}
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


ADAPTER = Copilot
