"""The table of the files that can hold a protection or a command. Every commit looks its paths up here."""

from typing import Literal, NamedTuple

from forge_hooks.policy.agents import ALL_SETTINGS_FILES, HOOKS_FOLDERS

Syntax = Literal["json", "toml", "yaml", "npmrc", "properties", "nuget", "text"]


class FileKind(NamedTuple):
    name: str
    """Its usual path from the folder of the project that it belongs to."""
    syntax: Syntax
    commands: str = ""
    """The function in `commands.py` that finds its commands."""


_AGENT = FileKind("", "json", "of_agent")
_DEV_CONTAINER = FileKind("devcontainer.json", "json", "of_dev_container")
_TASKS = FileKind(".vscode/tasks.json", "json", "of_editor")
_KINDS = (
    FileKind("package.json", "json", "of_package_json"),
    FileKind(".npmrc", "npmrc", "of_node_settings"),
    FileKind("pnpm-workspace.yaml", "yaml", "of_node_settings"),
    FileKind(".yarnrc.yml", "yaml", "of_yarn"),
    FileKind("composer.json", "json", "of_composer"),
    *(FileKind(name, "json") for name in ("deno.json", "deno.jsonc")),
    *(FileKind(name, "toml") for name in ("bunfig.toml", "pyproject.toml", "uv.toml", "poetry.toml", "pixi.toml")),
    FileKind("pdm.toml", "toml"),
    *(FileKind(name, "toml") for name in (".cargo/config.toml", ".cargo/config", ".pixi/config.toml")),
    FileKind(".bundle/config", "yaml"),
    FileKind("gradle.properties", "properties"),
    FileKind("nuget.config", "nuget"),
    *(FileKind(name, "text", "of_script") for name in (".pnpmfile.cjs", ".pnpmfile.mjs", ".envrc")),
    *(FileKind(name, "toml", "of_mise") for name in ("mise.toml", ".mise.toml", ".mise/config.toml")),
    *(FileKind(name, "toml" if name.endswith(".toml") else "json", "of_agent") for name in ALL_SETTINGS_FILES),
    *(_AGENT._replace(name=name) for name in (".mcp.json", ".windsurf/hooks.json", ".zed/settings.json")),
    *(_AGENT._replace(name=name) for name in ("opencode.json", "opencode.jsonc")),
    _DEV_CONTAINER,
    _DEV_CONTAINER._replace(name=".devcontainer.json"),
    _TASKS,
)
KIND_BY_NAME = {kind.name: kind for kind in _KINDS}
AGENT_FILES = (
    *(kind.name for kind in _KINDS if kind.commands == _AGENT.commands),
    *(f"{folder}/mcp.json" for folder in (".vscode", ".cursor", ".roo", ".kiro/settings", ".amazonq")),
)
"""Where agents usually keep a project's MCP servers, from its folder."""

_ENDINGS = (".json", ".code-workspace", *KIND_BY_NAME)
_HOOKS_FOLDERS = tuple(f"/{folder}" for folder in HOOKS_FOLDERS)


def kind_of(path: str) -> FileKind | None:
    """The file's kind, from its path alone, in any folder and any letter case."""
    if not (path := path.lower()).endswith(_ENDINGS):
        return None
    parts = path.split("/")
    for length in (1, 2, 3):
        if kind := KIND_BY_NAME.get("/".join(parts[-length:])):
            return kind
    if path.endswith(".code-workspace"):
        return _TASKS
    is_hooks_file = path.endswith(".json") and f"/{path}".rpartition("/")[0].endswith(_HOOKS_FOLDERS)
    # Each editor and agent keeps an mcp.json in a folder of its own.
    is_mcp_file = parts[-1] == "mcp.json" and any(part.startswith(".") for part in parts[-3:-1])
    return _AGENT if is_hooks_file or is_mcp_file else None
