"""Reads the packages and images that an agent's settings start as MCP servers."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby, pairwise

from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Lockfile, Table
from forge_hooks.dependencies.references.command_lines import add_command
from forge_hooks.dependencies.references.common import documents, load_toml, strings, texts_in
from forge_hooks.dependencies.references.images import add_container
from forge_hooks.dependencies.references.variables import expand
from forge_hooks.dependencies.syntax import json_file

_OWN_FOLDER = dict.fromkeys(("workspaceFolder", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "extensionPath"), ".")
_MAX_SCRIPT_LENGTH = 10_000


def read(lock: Lockfile) -> None:
    load_json = partial(json_file.load_with_comments, may_be_empty=True)
    roots = documents(lock, load_toml if lock.path.lower().endswith(".toml") else load_json)
    # A plugin's file can have its servers at the top.
    for server in tables(roots, "mcpServers.*", "servers.*", "mcp_servers.*", "*"):
        at = server, "args" if "args" in server else "command"
        for words in _commands(server):
            # What comes before is a wrapper, such as `cmd /c`, `env` or a password manager.
            programs = [re.sub(r"\.(?:exe|cmd)$", "", re.split(r"[/\\]", word.lower())[-1]) for word in words]
            start = next(
                (n for n, name in enumerate(programs) if name in (*PACKAGE_MANAGERS, "docker", "podman")), None
            )
            if start is None:
                continue
            if programs[start] in PACKAGE_MANAGERS:
                variables = dict(word.split("=", 1) for word in words[:start] if "=" in word)
                add_command(lock, [programs[start], *words[start + 1 :]], at, texts_in(server, "env") | variables)
            elif "run" in words[start:] and "compose" not in words[start : words.index("run", start)]:
                add_container(lock, words[words.index("run", start) + 1 :], at)
    _leave_out_own_tools(lock)


def _commands(server: Table) -> Iterator[list[str]]:
    """The server's command, and those of a script that it gives to a shell."""
    command = [text for text, _ in strings(server, "command")]
    words = [expand(text, _OWN_FOLDER) for text in (*command, *(text for text, _ in strings(server, "args")))]
    if not command:
        return
    # Some agents take arguments in `command`, where a space can also be part of a program's path.
    if not re.search(r"[/\\]", words[0].partition(" ")[0]):
        words[:1] = words[0].split()
    yield words
    for flag, script in pairwise(words):
        if re.fullmatch(r"(?i)-[a-z]?c|/c|-command", flag) and " " in script:
            lexer = shlex.shlex(script[:_MAX_SCRIPT_LENGTH], posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            with suppress(ValueError):  # The shell cannot read it either.
                runs = groupby(list(lexer), lambda word: word in ("&&", "||", ";", "|"))
                yield from (list(run) for is_operator, run in runs if not is_operator)


def _leave_out_own_tools(lock: Lockfile) -> None:
    """With no version, `npx` runs the project's own copy."""
    manifest = lock.sibling("package.json") or lock.sibling("../package.json") or ""
    declared = set(re.findall(r'"([^"\n]++)"\s*+:\s*+"(?:[~^>=]*+\d|workspace:|catalog:)', manifest))
    lock.artifacts = [
        each
        for each in lock.artifacts
        if not (
            each.purl_type == "npm"
            and each.kind == "configured"
            and each.name in declared
            and f"{each.name}@" not in lock.text
        )
    ]
