"""Codex's hooks. It shares Claude Code's replies and settings format, and has its own tools."""

from collections.abc import Mapping
from typing import Any, ClassVar

from forge_hooks.agents.adapters.claude import ClaudeCode
from forge_hooks.agents.adapters.protocol import EVERY_TOOL, Subscription, ToolKind


class Codex(ClaudeCode):
    TOOLS: ClassVar[Mapping[str, ToolKind]] = {
        **ClaudeCode.TOOLS,
        **dict.fromkeys(("shell", "localshell", "shellcommand", "execcommand"), "shell"),
        "applypatch": "patch",
    }
    EVENTS: ClassVar[Mapping[str, Subscription]] = {
        "PreToolUse": Subscription("before", ("Bash", "apply_patch"), EVERY_TOOL),
        "PostToolUse": Subscription("after", ("Bash",)),
        "Stop": Subscription("stop"),
    }
    PROJECT_VARIABLE = None
    GIT_DIR_IS_READ_ONLY = True
    INSTALL_NOTE = "Codex runs no hook until you trust it: start codex here, trust the folder, and then use /hooks."
    TURN_FIELD = "turn_id"

    @classmethod
    def sender(cls, fields: dict[str, Any]) -> str | None:
        return None


ADAPTER = Codex
