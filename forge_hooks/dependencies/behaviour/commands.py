"""Finds the commands that run when someone opens, enters or installs a project. Each function reads one kind of file.

These files have many fields that are none of our business, so a value of an unexpected type is skipped.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from forge_hooks.dependencies.behaviour.documents import Document
from forge_hooks.dependencies.behaviour.strengths import listed
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Position, Table
from forge_hooks.policy.agent_command import is_own_command

_INSTALL_SCRIPTS = ("pnpm:devPreinstall", "preinstall", "install", "postinstall", "dependencies", "prepublish")
_PREPARE_SCRIPTS = ("preprepare", "prepare", "postprepare")
_RUNS_SCRIPT = r"\b(?:npm|pnpm|yarn|bun|node|run-s|run-p|npm-run-all)\s([^&|;]++)"
_COMPOSER_EVENT = r"(?:pre|post)-(?:(?:install|update)-cmd|autoload-dump|package-\w+|\w+-(?:exec|download|run|create))"
_CONTAINER_STAGES = ("initialize", "onCreate", "updateContent", "postCreate", "postStart", "postAttach")
_MCP_TABLES = ("mcpServers", "servers", "mcp_servers", "context_servers", "mcp")
_HOOK_KEYS = ("command", "bash", "powershell", "windows", "linux", "osx", "url")
_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "notify")
_NODE_PROGRAMS = ("git", "scriptshell", "onloadscript", "pnpmfile", "globalpnpmfile")
_LOADS_CODE = r"(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)\b"


class Command(NamedTuple):
    name: str
    """What starts it, such as "the postinstall script"."""
    text: str
    at: Position
    variables: tuple[tuple[str, str], ...] = ()
    """Its environment. The values are never shown."""
    server_key: str = ""
    """For an MCP server, which of its settings this is."""

    @property
    def identity(self) -> tuple[object, ...]:
        """An MCP server's name is only a label, whereas that of a hook or script says when it runs."""
        return self.server_key or self.name, self.text, self.variables


def commands_in(document: Document) -> list[Command]:
    if not document.kind.commands:
        return []
    read: Callable[[Document], Iterator[Command]] = globals()[document.kind.commands]
    return [command for command in read(document) if command.text and not is_own_command(command.text)]


def of_package_json(document: Document) -> Iterator[Command]:
    def called(text: str) -> list[str]:
        names = (name.strip("\"'") for words in re.findall(_RUNS_SCRIPT, text) for name in words.split())
        return [f"{prefix}{name}" for name in names for prefix in ("pre", "", "post")]

    for scripts in tables(document.root, "scripts"):
        yield from _scripts(scripts, [*_INSTALL_SCRIPTS, *_PREPARE_SCRIPTS], called)


def of_composer(document: Document) -> Iterator[Command]:
    for scripts in tables(document.root, "scripts"):
        events = [name for name in scripts if re.fullmatch(_COMPOSER_EVENT, name) or name in ("init", "command")]
        yield from _scripts(scripts, events, lambda text: re.findall(r"@([\w:.-]++)", text))


def _scripts(scripts: Table, events: list[str], called: Callable[[str], list[str]]) -> Iterator[Command]:
    """The scripts of these events, and the others that they run."""
    queue, seen = [(name, name) for name in events], set(events)
    for name, event in queue:
        label = f"the {name} script" if name == event else f"the {name} script, which {event} runs,"
        # Composer's script can be a list of commands, and Symfony's a table with the commands as keys.
        script = scripts.get(name)
        for text in _texts(list(script) if isinstance(script, dict) else script):
            yield Command(label, text, (scripts, name))
            for other in called(text):
                if other in scripts and other not in seen:
                    seen.add(other)
                    queue.append((other, event))


def of_node_settings(document: Document) -> Iterator[Command]:
    """The settings by which npm and pnpm start a program of the repository's choice."""
    root = document.root
    for key, value in root.items():
        name = re.sub("[_-]", "", key.lower())
        if name in _NODE_PROGRAMS or (name == "nodeoptions" and re.search(_LOADS_CODE, _distinct_line(value))):
            yield Command(f"the setting {key}", _distinct_line(value), (root, key))


def _distinct_line(value: object) -> str:
    """For YAML, whose aliases can repeat a long text very many times."""
    return " ".join(listed(value if isinstance(value, list) else [value]))


def of_yarn(document: Document) -> Iterator[Command]:
    plugins = document.root.get("plugins")
    entries = plugins if isinstance(plugins, list) else []
    for path in listed([entry.get("path") if isinstance(entry, dict) else entry for entry in entries]):
        yield Command("a Yarn plugin", path, (document.root, "plugins"))


def of_script(document: Document) -> Iterator[Command]:
    """All of the file is code, so each line counts."""
    comment = "#" if document.kind.name == ".envrc" else "//"
    for number, line in enumerate(re.split("[\n\u2028\u2029]", document.file.text), 1):
        if not line.lstrip().startswith(comment):
            yield Command(document.kind.name, line.strip(), number)


def of_mise(document: Document) -> Iterator[Command]:
    for hooks in tables(document.root, "hooks"):
        for event, value in hooks.items():
            for hook in value if isinstance(value, list) else [value]:
                parts = hook.values() if isinstance(hook, dict) else [hook]
                yield Command(f"the {event} hook", " ".join(map(_line, parts)), (hooks, event))


def of_dev_container(document: Document) -> Iterator[Command]:
    root = document.root
    for key in (f"{stage}Command" for stage in _CONTAINER_STAGES):
        value = root.get(key)
        for command in value.values() if isinstance(value, dict) else [value]:
            yield Command(key, _line(command), (root, key))
    for settings in tables(root, "customizations.vscode.mcp"):
        yield from _servers(settings)


def of_editor(document: Document) -> Iterator[Command]:
    """The tasks that run when the folder is opened, with those that they depend on."""
    tasks = list(tables(document.root, "tasks", "tasks.tasks"))
    by_label = {_line(task.get("label")): task for task in tasks}
    queue = [
        task
        for task in tasks
        for each in tables(task, "runOptions")
        if _line(each.get("runOn")).lower() == "folderopen"
    ]
    for task in queue:
        for variant in (task, *tables(task, "windows", "linux", "osx")):
            shells = [_program(shell, "executable") for shell in tables(variant, "options.shell")]
            # A task of another type, such as `npm`, names a script or task of that tool.
            of_tool = " ".join(_texts([variant.get("type"), variant.get("script"), variant.get("task")]))
            own = _program(variant) or (of_tool if "script" in variant or "task" in variant else "")
            variables = _variables(*tables(variant, "options.env"))
            yield Command("a folderOpen task", " ".join([*shells, own]).strip(), (variant, "command"), variables)
        queue += filter(None, (by_label.pop(label, None) for label in _texts(task.get("dependsOn"))))
    for settings in tables(document.root, "settings.mcp"):
        yield from _servers(settings)


def of_agent(document: Document) -> Iterator[Command]:
    root = document.root
    for events in tables(root, "hooks"):
        for event, entries in events.items():
            for hook in tables({"entries": entries}, "entries", "entries.hooks"):
                for key in _HOOK_KEYS:
                    text = _program(hook, key) if key in hook else ""
                    yield Command(f"the {event} hook", text, (hook, key), _variables(*tables(hook, "env")))
    for key in _HELPERS:
        yield Command(f"the setting {key}", _line(root.get(key)), (root, key))
    for key in ("statusLine", "fileSuggestion"):
        yield from (Command(f"the setting {key}", _program(each), (each, "command")) for each in tables(root, key))
    for tools in tables(root, "tools"):
        for key in ("discoveryCommand", "callCommand"):
            yield Command(f"the setting {key}", _line(tools.get(key)), (tools, key))
    yield from _servers(root)


def _servers(root: Table) -> Iterator[Command]:
    # A plugin's .mcp.json may have its servers at the top.
    for servers in tables(root, *_MCP_TABLES) if root.keys() & _MCP_TABLES else [root]:
        for name, server in servers.items():
            if isinstance(server, dict) and name not in ("statusLine", "fileSuggestion"):
                label, variables = f"the MCP server {name}", _variables(*tables(server, "env", "environment"))
                yield Command(label, _program(server), (servers, name), variables, "command")
                yield Command(label, _line(server.get("headersHelper")), (servers, name), server_key="headersHelper")
                for key in ("url", "httpUrl", "serverUrl"):
                    yield Command(label, _line(server.get(key)).partition("?")[0], (servers, name), server_key="url")


def _program(table: Table, key: str = "command") -> str:
    return " ".join([*_texts(table.get(key)), *map(_as_one_word, _texts(table.get("args")))])


def _as_one_word(argument: str) -> str:
    """Without quotes, only the start of a password with a space or a `;` in it would be hidden."""
    if not re.search(r"[\s;|&]", argument):
        return argument
    return f"'{argument}'" if "'" not in argument else '"' + argument.replace('"', '\\"') + '"'


def _line(value: object) -> str:
    return " ".join(_texts(value))


def _texts(value: Any) -> list[str]:
    """A text, or each in a list. A table stands for the texts in it, as in VS Code's quoted arguments."""
    items = value if isinstance(value, list) else [value]
    parts = (part for item in items for part in (item.values() if isinstance(item, dict) else [item]))
    return [part.strip() for part in parts if isinstance(part, str) and part.strip()]


def _variables(*environments: Table) -> tuple[tuple[str, str], ...]:
    """Some agents write `${env:NAME}` for what others write as `${NAME}`."""
    pairs = (pair for each in environments for pair in each.items())
    return tuple(sorted((name, str(value).replace("${env:", "${")) for name, value in pairs))
