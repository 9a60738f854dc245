"""Claude Code's hooks."""

from collections.abc import Mapping
from typing import Any, ClassVar

from forge_hooks.agents.adapters.protocol import BLOCK, EVERY_TOOL, Adapter, HookReply, Subscription, ToolKind

_SHELLS = ("Bash", "PowerShell")


class ClaudeCode(Adapter):
    TOOLS: ClassVar[Mapping[str, ToolKind]] = {
        "bash": "shell",
        "powershell": "powershell",
        **dict.fromkeys(("write", "edit", "multiedit", "notebookedit"), "edit"),
    }
    EVENTS: ClassVar[Mapping[str, Subscription]] = {
        "PreToolUse": Subscription("before", (*_SHELLS, "Edit", "MultiEdit", "Write", "NotebookEdit"), EVERY_TOOL),
        "PostToolUse": Subscription("after", _SHELLS),
        "PostToolUseFailure": Subscription("after", _SHELLS),
        "Stop": Subscription("stop"),
    }
    PROJECT_VARIABLE: ClassVar[str | None] = "CLAUDE_PROJECT_DIR"
    REFUSES_BY_EXIT_CODE = True
    TURN_FIELD: ClassVar[str | None] = "prompt_id"

    @classmethod
    def sender(cls, fields: dict[str, Any]) -> str | None:
        if "cursor_version" in fields:
            return "cursor"
        return "copilot" if "timestamp" in fields and "permission_mode" not in fields else None

    def refusal(self, reason: str) -> dict[str, Any]:
        if self.stage == "stop":
            return {"systemMessage": reason} if self.is_last_stop else {"decision": "block", "reason": reason}
        if self.stage == "after":
            output = {"hookEventName": self.fields["hook_event_name"], "additionalContext": reason}
        else:
            output = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": output}

    def refuse_by_exit_code(self, reason: str) -> HookReply:
        return self.refuse(reason) if self.is_last_stop else HookReply(BLOCK, None, reason)


ADAPTER = ClaudeCode
