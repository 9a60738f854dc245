"""What an agent's adapter provides, with defaults for the event fields that most agents share."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from forge_hooks.agents.actions import FOLDER_FIELDS, Write, file_in, native_path, patch_writes
from forge_hooks.errors import UPGRADE_FIX, CannotCheckError

BLOCK = 2
"""The exit code with which a hook refuses."""

STOP_SECONDS = 3600
"""The time that the installed settings give the stop hook, which runs a task's checks."""
EVERY_TOOL = ".*"

Stage = Literal["before", "after", "stop"]
ToolKind = Literal["shell", "powershell", "edit", "delete", "patch"]

_STOP_EVENTS = ("stop", "subagentstop", "agentstop", "afteragent")
_PATH_FIELDS = ("file_path", "notebook_path", "path", "target_file", "target_notebook")


class HookReply(NamedTuple):
    """The hook's answer to the agent."""

    exit_code: int = 0
    output: dict[str, Any] | None = None
    """Printed as JSON on standard output."""
    reason: str = ""
    """Printed on standard error."""


class Call(NamedTuple):
    """A tool call that the agent is about to make: either a shell script, or edits of named files."""

    folder: Path
    writes: tuple[Write, ...] = ()
    script: str = ""


class Subscription(NamedTuple):
    """An event that `install --agent` adds a hook for."""

    stage: Stage
    tools: tuple[str, ...] = ()
    """The tools that the hook must be called for. Empty for an event that is not about a tool."""
    others: str = ""
    """A pattern for the tools that it is installed for as well."""

    @property
    def matcher(self) -> dict[str, str]:
        is_limited = self.tools and self.others != EVERY_TOOL
        return {"matcher": "|".join(filter(None, (*self.tools, self.others)))} if is_limited else {}


class TimeLimit(NamedTuple):
    """How an agent's settings say how long it waits for a hook."""

    default_seconds: int
    key: str = "timeout"
    units_per_second: int = 1


class Adapter(ABC):
    """An instance reads one event and builds the reply. The class describes the agent's settings file."""

    TOOLS: ClassVar[Mapping[str, ToolKind]]
    """The tools that can write. Names are in lower case without underscores, since versions spell them differently."""
    EVENTS: ClassVar[Mapping[str, Subscription]]
    REQUIRED_SETTINGS: ClassVar[Mapping[str, object]] = {}
    """Top-level keys that the settings file needs beside `hooks`."""
    PROJECT_VARIABLE: ClassVar[str | None] = None
    """The environment variable in which the agent gives the folder that it was started in."""
    REFUSES_BY_EXIT_CODE: ClassVar[bool] = False
    """`hook NAME` exits with 2 to refuse, unless the installed settings ask it for JSON."""
    SHOWS_STANDARD_ERROR: ClassVar[bool] = True
    """The agent passes on what a failed hook printed there."""
    GIT_DIR_IS_READ_ONLY: ClassVar[bool] = False
    """Its commands run in a sandbox in which they cannot write to the git directory."""
    INSTALL_NOTE: ClassVar[str | None] = None
    """What `install --agent` tells the user to do next."""
    TIME_LIMIT: ClassVar[TimeLimit] = TimeLimit(600)
    SESSION_FIELD: ClassVar[str] = "session_id"
    TURN_FIELD: ClassVar[str | None] = None
    """The event field that changes with each prompt from the user."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.event_name = str(fields.get("hook_event_name") or "").lower()

    @classmethod
    def sender(cls, fields: dict[str, Any]) -> str | None:
        """The agent that sent the event, if it is another one that also runs the hooks in this agent's settings."""
        return None

    @classmethod
    def settings_entry(cls, subscription: Subscription, command: str) -> dict[str, Any]:
        """The item that runs `command`, for the event's list under `hooks`."""
        return {
            **subscription.matcher,
            "hooks": [{"type": "command", "command": command, **cls.time_setting(subscription.stage)}],
        }

    @classmethod
    def time_setting(cls, stage: Stage) -> dict[str, int]:
        return {cls.TIME_LIMIT.key: STOP_SECONDS * cls.TIME_LIMIT.units_per_second} if stage == "stop" else {}

    @classmethod
    def disabling_setting(cls, settings: dict[str, Any]) -> str | None:
        """The name of a setting in this settings file that switches every hook off."""
        return "disableAllHooks" if settings.get("disableAllHooks") else None

    def allow(self) -> HookReply:
        return HookReply()

    @abstractmethod
    def refusal(self, reason: str) -> dict[str, Any]:
        """The JSON that refuses this event."""

    def refuse(self, reason: str) -> HookReply:
        return HookReply(0, self.refusal(reason), reason)

    def notify(self, text: str) -> HookReply:
        """Let the agent stop, and show the text to the user."""
        self.fields["stop_hook_active"] = True
        return self.refuse(text)

    def refuse_by_exit_code(self, reason: str) -> HookReply:
        return HookReply(0 if self.is_last_stop else BLOCK, self.refusal(reason), reason)

    @property
    def stage(self) -> Stage | None:
        """None for an event that needs no check."""
        name, fields = self.event_name, self.fields
        if name in _STOP_EVENTS or (not name and {"stop_hook_active", "loop_count"} & fields.keys()):
            return "stop"
        if name.startswith(("post", "after")):
            return "after"
        # An unknown event is checked if it names a tool, so that renaming an event does not switch the check off.
        return "before" if not name or name in map(str.lower, self.EVENTS) or "tool_name" in fields else None

    @property
    def may_send_back(self) -> bool:
        """Whether this stop may be refused. Only the first is, or an agent that cannot fix a finding would loop."""
        return not self.fields.get("stop_hook_active")

    @property
    def reports_earlier_stop(self) -> bool:
        """Whether a stop event says if the agent has already been sent back to work in this turn."""
        return True

    @property
    def is_last_stop(self) -> bool:
        """Whether this is a stop that may not be refused. Its findings are shown to the user instead."""
        return self.stage == "stop" and not self.may_send_back

    @property
    def ends_turn(self) -> bool:
        """Whether this stop is the main agent's, and not a subagent's."""
        return self.event_name != "subagentstop"

    @property
    def session(self) -> str:
        return str(self.fields.get(self.SESSION_FIELD) or "")

    @property
    def turn(self) -> str:
        return str(self.fields.get(self.TURN_FIELD) or "") if self.TURN_FIELD else ""

    def is_in_turn(self, turn: str) -> bool:
        """A turn that the user interrupts has no stop event, so only its id tells. With no id, any turn counts."""
        return not (turn and self.turn) or turn == self.turn

    @property
    def folders(self) -> list[Path]:
        """Where the agent is working now."""
        cwd = self.fields.get("cwd")
        return [Path(self.path_in(cwd, "cwd")).absolute() if cwd else Path.cwd()]

    @property
    def project_folders(self) -> list[Path]:
        """Where the agent was started, if it says so. `folders` no longer shows that after a `cd`."""
        folder = self.PROJECT_VARIABLE and os.environ.get(self.PROJECT_VARIABLE)
        return [Path(native_path(folder))] if folder else []

    @property
    def all_folders(self) -> list[Path]:
        return [*self.folders, *self.project_folders]

    @property
    def is_known_command(self) -> bool:
        """Whether this is about a shell tool, whose start and end the installed hooks both hear of."""
        return (
            self._kind_of(str(self.fields.get("tool_name", ""))) in ("shell", "powershell")
            or "tool_name" not in self.fields
        )

    def _kind_of(self, tool: str) -> ToolKind | None:
        return self.TOOLS.get(tool.lower().replace("_", ""))

    def call(self) -> Call:
        """The event's tool call. It is empty for a tool that writes nothing."""
        folder, name = self.folders[0], text_in(self.fields.get("tool_name"), "tool_name")
        kind, tool_input = self._kind_of(name), self.fields.get("tool_input")
        if kind is None:
            from forge_hooks.agents.adapters.other_tools import effects_of

            folder, writes, commands = effects_of(name, tool_input, folder)
            return Call(folder, writes, "\n".join(map(script_in, commands)))
        if isinstance(tool_input, str):
            kind, tool_input = _input_from_text(kind, tool_input)
        if not isinstance(tool_input, dict):
            raise unreadable_event(f"the {name} call has no tool_input object")
        if subfolder := next(filter(None, map(tool_input.get, FOLDER_FIELDS)), None):
            folder /= self.path_in(subfolder, "the call's folder")
        if kind in ("shell", "powershell"):
            script = script_in(tool_input.get("command", tool_input.get("cmd")))
            return Call(folder, script=script.replace("\\", "/") if kind == "powershell" else script)
        if kind == "patch":
            patch = tool_input.get("command") or tool_input.get("patch") or tool_input.get("input")
            writes = tuple(patch_writes(script_in(patch), folder))
        else:
            paths = (self.path_in(tool_input[field], field) for field in _PATH_FIELDS if tool_input.get(field))
            writes = tuple(Write(file_in(folder, path), removes=kind == "delete") for path in paths)
        if not writes:
            raise unreadable_event(f"the {name} call names no file")
        return Call(folder, writes)

    def path_in(self, value: object, field: str) -> str:
        """A field's value as a path of this system."""
        if "\0" in (path := text_in(value, field)):
            raise unreadable_event(f"{field} contains a null character")
        return native_path(path)


def _input_from_text(kind: ToolKind, text: str) -> tuple[ToolKind, object]:
    """A tool's input that came as a string is either JSON or a patch, whatever the tool is called."""
    try:
        return kind, json.loads(text)
    except (ValueError, RecursionError):
        return kind if kind in ("shell", "powershell") else "patch", {"command": text}


def script_in(command: object) -> str:
    """A `command` field, which is either a script or a list of words."""
    if isinstance(command, list):
        import shlex

        return shlex.join(text_in(word, "command") for word in command)
    return text_in(command, "command")


def text_in(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise unreadable_event(f"{field} is missing or is not text")
    return value


def unreadable_event(cause: str) -> CannotCheckError:
    return CannotCheckError(
        f"the agent's event cannot be read: {cause}",
        f"if the agent's protocol has changed, {UPGRADE_FIX}",
    )
