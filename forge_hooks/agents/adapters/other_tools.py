"""What a tool that no adapter knows would do, such as an MCP server's, going by its name and its input's fields."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge_hooks.agents.actions import FOLDER_FIELDS, Write, file_in, patch_writes
from forge_hooks.util.text import words_in

_COMMAND_FIELD = r"(shell)?(command|cmd)(s|line)?"
_PATH_FIELD = r"(target|absolute|relative|new|notebook)?(file|path|filepath|filename|notebook)s?|destination|dest"
_SOURCE_FIELD = r"(source|src|old|from)(path|file)?"
_REMOVING = {"delete", "remove", "rm", "unlink", "trash"}
_MOVING = {"move", "rename", "mv"}
_WRITING = {"write", "edit", "replace", "create", "insert", "append", "patch", "update", "save", *_REMOVING, *_MOVING}
_READING = {
    *("read", "view", "get", "list", "ls", "search", "grep", "rg", "glob", "find", "show", "cat", "open", "fetch"),
    *("stat", "tree", "info", "diff", "log", "status", "blame", "lsp", "diagnostics", "errors", "usages", "symbols"),
    *("references", "definition", "hover", "lints", "check", "test", "tests", "analyze", "query", "inspect", "send"),
    *("upload", "plan", "worktree", "artifact", "git"),
}
_MAX_DEPTH = 3


def effects_of(name: str, tool_input: object, folder: Path) -> tuple[Path, tuple[Write, ...], list[object]]:
    """Its folder, its writes and its commands. A path is taken to be written unless the tool's name says otherwise."""
    if isinstance(tool_input, str):
        with suppress(ValueError, RecursionError):
            tool_input = json.loads(tool_input)
    if not isinstance(tool_input, dict):
        return folder, (), []
    if subfolder := next(filter(_is_path, map(tool_input.get, FOLDER_FIELDS)), None):
        folder = file_in(folder, subfolder)
    fields = list(_fields(tool_input, 0))
    commands = [value for key, value in fields if re.fullmatch(_COMMAND_FIELD, key)]
    paths = [path for key, value in fields if re.fullmatch(_PATH_FIELD, key) for path in _paths(value)]
    # Beside a path, a command of one word is what to do with it, as in "view".
    verbs = [command for command in commands if paths and isinstance(command, str) and command.isidentifier()]
    if scripts := [command for command in commands if command not in verbs]:
        is_list_of_scripts = "commands" in tool_input and isinstance(scripts[0], list)
        return folder, (), [*scripts[0]] if is_list_of_scripts else [*scripts]
    words = set(words_in(" ".join(verbs) or name.rpartition("__")[2]))
    # With an owner and a repository, the path is on a server.
    if (words & _READING and not words & _WRITING) or {"owner", "repo"} <= tool_input.keys():
        return folder, (), []
    removed = [
        path for key, value in fields if words & _MOVING and re.fullmatch(_SOURCE_FIELD, key) for path in _paths(value)
    ]
    writes = [Write(file_in(folder, path), removes=True) for path in removed]
    writes += (Write(file_in(folder, path), removes=bool(words & _REMOVING)) for path in paths)
    writes += (write for key, value in fields if key == "patch" for write in patch_writes(str(value), folder))
    return folder, tuple(write for write in writes if write.removes or not os.path.isdir(write.file)), []


def _fields(value: object, depth: int) -> Iterator[tuple[str, str | list[str]]]:
    """The fields that hold text or a list of it, with their names in lower case and without underscores."""
    if isinstance(value, list) and depth < _MAX_DEPTH:
        yield from (field for item in value for field in _fields(item, depth + 1))
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for key, inner in value.items():
            if isinstance(inner, str) or (isinstance(inner, list) and all(isinstance(item, str) for item in inner)):
                yield key.lower().replace("_", ""), inner
            else:
                yield from _fields(inner, depth + 1)


def _paths(value: str | list[str]) -> list[str]:
    return [path.removeprefix("file://") for path in ([value] if isinstance(value, str) else value) if _is_path(path)]


def _is_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < 4096 and not re.search(r"[\0\n]|^(?!file:)\w+://", value)
