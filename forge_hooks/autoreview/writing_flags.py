"""Recognises the flags that let a coding agent edit files or run commands without asking."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from forge_hooks.policy.agents import AGENTS

_AIDERS_FLAG = "--yes-always"  # Aider has no hooks, and so no row.
_FLAG = re.compile("|".join([_AIDERS_FLAG, *(flag for agent in AGENTS.values() for flag in agent.writing_flags)]))
_MODES = "|".join(mode for agent in AGENTS.values() for mode in agent.writing_modes)
_MODE = re.compile(rf"(\S*=|-s)?({_MODES})")
_MODE_IN_JSON_SETTINGS = re.compile(r"defaultMode\s*:\s*(bypassPermissions|acceptEdits|auto)\b")
_TOOL_LIST = re.compile(r"--(allowed-?tools|allow-tool|tools)", re.IGNORECASE)
_TOOLS = [tool for agent in AGENTS.values() for tool in agent.writing_tools]
# A name that is an everyday word, such as `default`, must be a whole item of the list.
_WRITING_TOOL = re.compile(
    "|".join(rf"(^|,\s*){tool}(?=$|[,(])" if re.fullmatch("[a-z]+", tool) else rf"\b{tool}\b" for tool in _TOOLS)
)
_AROUND_PROGRAM_NAME = re.compile(r"\A.*[/\\]|(@[\w.-]+|\.(exe|cmd|ps1|js))\Z")
_SHELL = re.compile(r"(ba|da|k|z)?sh|pwsh|powershell|cmd")


def writing_flag(command: Sequence[str]) -> str | None:
    """The first argument that is known to let an agent write, or None."""
    return next((flag for words in _simple_commands(command) for flag in _writing_flags(words)), None)


def mistaken_limit(command: Sequence[str]) -> tuple[str, str] | None:
    """A flag that lists tools and leaves the agent all its others, with the flag that would take those away."""
    for program, mistaken, limiting in filter(None, (agent.tool_flags for agent in AGENTS.values())):
        for words in _simple_commands(command):
            options = [word.partition("=")[0] for word in words]
            if limiting not in options and any(re.fullmatch(program, _program_name(word)) for word in words):
                for option in filter(re.compile(mistaken).fullmatch, options):
                    return option, limiting
    return None


def _simple_commands(command: Sequence[str]) -> list[list[str]]:
    words = [re.sub(r"[\"']", "", word) for word in command]
    if any(_SHELL.fullmatch(_program_name(word)) for word in words):
        commands = [part.split() for part in re.split(r"[;|&`\n]|\$\(", " ".join(words).replace("\\\n", " "))]
        return [[word.rstrip(")") for word in part] for part in commands]
    return [words]


def _writing_flags(words: list[str]) -> Iterator[str]:
    for at, word in enumerate(words):
        option, has_value, value = word.partition("=")
        rest = words[at + 1 :]
        values = [*([value] if has_value else []), *takewhile(lambda later: not later.startswith("-"), rest)]
        if _FLAG.fullmatch(option) or _MODE.fullmatch(word):
            yield word
        elif option == "--permission-mode" and values[:1] == ["auto"]:
            yield f"{option} auto"
        elif option == "--settings" and (mode := _MODE_IN_JSON_SETTINGS.search(" ".join(values))):
            yield f"{option} with {mode[1]}"
        elif _TOOL_LIST.fullmatch(option) and (tool := _WRITING_TOOL.search(",".join(values))):
            yield f"{option} {tool[0].strip(', ')}"
        for program, flag in filter(None, (agent.flags_after_program for agent in AGENTS.values())):
            if re.fullmatch(program, _program_name(word)):
                yield from (later for later in rest if re.fullmatch(flag, later.partition("=")[0]))


def _program_name(word: str) -> str:
    """Without its folder, npm scope, version or Windows extension."""
    return _AROUND_PROGRAM_NAME.sub("", word)
