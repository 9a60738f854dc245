"""Gemini CLI's hooks."""

from collections.abc import Mapping
from typing import Any, ClassVar

from forge_hooks.agents.adapters.protocol import EVERY_TOOL, Adapter, Subscription, TimeLimit, ToolKind


class Gemini(Adapter):
    TOOLS: ClassVar[Mapping[str, ToolKind]] = {"runshellcommand": "shell", "writefile": "edit", "replace": "edit"}
    EVENTS: ClassVar[Mapping[str, Subscription]] = {
        "BeforeTool": Subscription("before", ("run_shell_command", "write_file", "replace"), EVERY_TOOL),
        "AfterTool": Subscription("after", ("run_shell_command",)),
        "AfterAgent": Subscription("stop"),
    }
    TIME_LIMIT = TimeLimit(60, units_per_second=1000)
    INSTALL_NOTE = "Gemini CLI runs them only if you start it in this folder, and trust the folder."

    @classmethod
    def disabling_setting(cls, settings: dict[str, Any]) -> str | None:
        config = settings.get("hooksConfig")
        return "hooksConfig.enabled" if isinstance(config, dict) and config.get("enabled") is False else None

    def refusal(self, reason: str) -> dict[str, Any]:
        # A denial after a command would hide the command's output from the model.
        if self.stage == "after":
            return {"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": reason}}
        return {"systemMessage": reason} if self.is_last_stop else {"decision": "deny", "reason": reason}


ADAPTER = Gemini
