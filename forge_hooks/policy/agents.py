"""The coding agents that forge-hooks has hooks for, and their files. Each has an adapter, `agents/adapters/NAME.py`."""

from typing import NamedTuple

LAUNCHER = "bin/forge-hooks"
"""The script that the agents' hooks start, relative to forge-hooks' folder in the git directory."""


class Agent(NamedTuple):
    """One coding agent. Paths are relative to a work tree's root, or to the user's home."""

    hooks_file: str
    """The settings file that `install --agent` adds the hooks to."""
    folders: tuple[str, ...]
    """The agent's configuration folders. They are reserved: no task or role may change what is in them."""
    other_settings: tuple[str, ...] = ()
    """Other committed files that can switch the hooks off."""
    local_settings: tuple[str, ...] = ()
    """Uncommitted files that can switch the hooks off. They are not guard files, since the agent itself writes them."""
    user_settings: tuple[str, ...] = ()
    """Files that can switch the hooks off, and that exist only in the user's home."""
    hooks_folder: str | None = None
    """A folder in which every JSON file defines hooks."""
    subfolder_hooks_file: str | None = None
    """An uncommitted file that gets the hooks too, since the agent reads only that one when started in a subfolder."""
    settings_with_comments: tuple[str, ...] = ()
    """Those of its JSON files in which the agent accepts comments."""
    instructions: tuple[str, ...] = ()
    """Globs for the other files whose instructions it follows, or whose commands it runs, in any folder."""
    writing_flags: tuple[str, ...] = ()
    """Regular expressions for the flags that let it write without asking, which a reviewer may not be given."""
    writing_modes: tuple[str, ...] = ()
    """The same for values that mean nothing else, so that they count after any option."""
    writing_tools: tuple[str, ...] = ()
    """The same for its tools that write, where a flag lists the allowed ones."""
    flags_after_program: tuple[str, str] | None = None
    """The same for its program's name, and for flags that count only after it, since `npx -y` is harmless."""
    tool_flags: tuple[str, str, str] | None = None
    """The same for its program's name and a flag that only seems to take tools away; then the flag that does."""
    trust_fix: str | None = None
    """How to make it trust the hooks, if `setup/NAME_trust.py` can tell that it does not."""


AGENTS = {
    "claude": Agent(
        ".claude/settings.json",
        (".claude",),
        local_settings=(".claude/settings.local.json",),
        subfolder_hooks_file=".claude/settings.local.json",
        instructions=("CLAUDE{,.*}.md",),
        writing_flags=("--(allow-)?dangerously.*",),
        writing_modes=("bypassPermissions", "acceptEdits"),
        writing_tools=("Write", "(Multi|Notebook)?Edit", "Bash", "PowerShell", "Monitor", "default"),
        tool_flags=("claude(-code)?", "--allowed-?[tT]ools", "--tools"),
    ),
    "codex": Agent(
        ".codex/hooks.json",
        (".codex",),
        other_settings=(".codex/config.toml",),
        writing_flags=("--dangerously.*", "--(not-so-)?yolo", "--full-auto", "--approve-for-me"),
        writing_modes=("workspace-write", "danger-full-access"),
        trust_fix="start codex here, trust the folder, and then trust and enable the hooks with /hooks",
    ),
    "copilot": Agent(
        ".github/hooks/forge-hooks.json",
        (".github/hooks", ".github/copilot"),
        other_settings=(".github/copilot/settings.json",),
        local_settings=(".github/copilot/settings.local.json",),
        user_settings=(".copilot/settings.json", ".copilot/config.json"),
        hooks_folder=".github/hooks",
        settings_with_comments=(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
        instructions=(".github/{copilot-instructions.md,agents,instructions,mcp.json,skills}",),
        writing_flags=("--allow-all(-tools)?", "--assisted-approval", "--yolo"),
        writing_tools=("write", "shell"),
    ),
    "cursor": Agent(
        ".cursor/hooks.json",
        (".cursor",),
        instructions=(".cursorrules", ".cursorignore"),
        flags_after_program=("cursor-agent|agent", "--force|-p?fp?"),
    ),
    "gemini": Agent(
        ".gemini/settings.json",
        (".gemini",),
        settings_with_comments=(".gemini/settings.json",),
        instructions=("GEMINI{,.*}.md", ".geminiignore"),
        writing_flags=("--yolo",),
        writing_modes=("auto_edit", "yolo"),
        writing_tools=("write_file", "run_shell_command", "(Shell|Edit|WriteFile)Tool", "replace"),
        flags_after_program=("gemini(-cli)?", "--y|-[a-z]{0,3}y[a-z]{0,3}"),
    ),
}

AGENT_FOLDERS = tuple(folder for agent in AGENTS.values() for folder in agent.folders)
SHARED_SETTINGS_FILES = tuple(file for agent in AGENTS.values() for file in (agent.hooks_file, *agent.other_settings))
LOCAL_SETTINGS_FILES = tuple(file for agent in AGENTS.values() for file in agent.local_settings)
ALL_SETTINGS_FILES = (*SHARED_SETTINGS_FILES, *LOCAL_SETTINGS_FILES)
USER_SETTINGS_FILES = tuple(file for agent in AGENTS.values() for file in agent.user_settings)
SETTINGS_FILES_WITH_COMMENTS = tuple(file for agent in AGENTS.values() for file in agent.settings_with_comments)
HOOKS_FOLDERS = tuple(agent.hooks_folder for agent in AGENTS.values() if agent.hooks_folder)
