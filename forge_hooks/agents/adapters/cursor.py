"""Cursor's hooks. It expects JSON in reply to every event, and may have several project folders open."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.adapters.protocol import (
    BLOCK,
    Adapter,
    Call,
    HookReply,
    Subscription,
    TimeLimit,
    ToolKind,
    script_in,
)


class Cursor(Adapter):
    TOOLS: ClassVar[Mapping[str, ToolKind]] = {
        **ClaudeCode.TOOLS,
        **dict.fromkeys(("shell", "runterminalcmd"), "shell"),
        **dict.fromkeys(("strreplace", "searchreplace", "editnotebook", "editfile"), "edit"),
        **dict.fromkeys(("delete", "deletefile"), "delete"),
        "applypatch": "patch",
    }
    EVENTS: ClassVar[Mapping[str, Subscription]] = {
        "preToolUse": Subscription("before", ("Write", "StrReplace", "Delete", "EditNotebook"), "MCP:.*"),
        "beforeShellExecution": Subscription("before"),
        "postToolUse": Subscription("after", ("Shell",)),
        "stop": Subscription("stop"),
    }
    REQUIRED_SETTINGS: ClassVar[Mapping[str, object]] = {"version": 1}
    REFUSES_BY_EXIT_CODE = True
    TIME_LIMIT = TimeLimit(30)  # Its default depends on the platform, so this is a low guess.
    SESSION_FIELD = "conversation_id"
    TURN_FIELD = "generation_id"

    @classmethod
    def settings_entry(cls, subscription: Subscription, command: str) -> dict[str, Any]:
        on_failure = {"failClosed": True} if subscription.stage == "before" else {}
        return {"command": command, **subscription.matcher, **on_failure, **cls.time_setting(subscription.stage)}

    @property
    def may_send_back(self) -> bool:
        return super().may_send_back and not self.fields.get("loop_count") and self.fields.get("status") != "aborted"

    @property
    def folders(self) -> list[Path]:
        return self.project_folders if self.project_folders and not self.fields.get("cwd") else super().folders

    @property
    def project_folders(self) -> list[Path]:
        roots = self.fields.get("workspace_roots")
        return [Path(self.path_in(root, "cwd")).absolute() for root in roots] if isinstance(roots, list) else []

    def call(self) -> Call:
        if self.event_name == "beforeshellexecution" or (not self.event_name and "command" in self.fields):
            return Call(self.folders[0], script=script_in(self.fields.get("command")))
        return super().call()

    def allow(self) -> HookReply:
        return HookReply(output={} if self.stage in ("stop", "after") else {"permission": "allow"})

    def refusal(self, reason: str) -> dict[str, Any]:
        if self.stage == "after":
            return {"additional_context": reason}
        if self.stage != "stop":
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        if self._is_claude_code_stop:
            return ClaudeCode(self.fields).refusal(reason)
        return {"followup_message": reason} if self.may_send_back else {}

    def refuse_by_exit_code(self, reason: str) -> HookReply:
        if self._is_claude_code_stop:
            return ClaudeCode(self.fields).refuse_by_exit_code(reason)
        return HookReply(0 if self.stage in ("stop", "after") else BLOCK, self.refusal(reason), reason)

    @property
    def _is_claude_code_stop(self) -> bool:
        """A stop in Claude Code's format expects Claude Code's reply."""
        return "stop_hook_active" in self.fields and "loop_count" not in self.fields


ADAPTER = Cursor
