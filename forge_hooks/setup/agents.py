"""Installs, checks and removes forge-hooks in a coding agent's settings, keeping every other setting."""

import shutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from forge_hooks.agents.adapters import adapter_class
from forge_hooks.agents.ignored import is_ignored
from forge_hooks.codes.setup import AGENT_HOOK_INACTIVE, HOOK_BROKEN
from forge_hooks.errors import UsageError
from forge_hooks.findings import Finding
from forge_hooks.git.repository import Repository
from forge_hooks.policy.agents import AGENTS
from forge_hooks.setup.agent_settings import HookEntries, SettingsFile, launcher_path, runs_forge_hooks, write_launcher
from forge_hooks.setup.finding import setup_finding
from forge_hooks.setup.shim import interpreter_of


def install_agent(repo: Repository, agent: str) -> list[str]:
    """Adds the hooks that are missing. Returns what was done, as lines for the user."""
    file, local_file = AGENTS[agent].hooks_file, AGENTS[agent].subfolder_hooks_file
    # Both files are read first, so that an invalid one stops this before anything has changed.
    shared = HookEntries(repo.root, file, agent)
    local = HookEntries(repo.root, local_file, agent) if local_file else None
    command = shared.adapted_command()
    added, added_locally = shared.add_missing(command), local and local.add_missing(command)
    if added:
        shared.settings.save()
        lines = [f"Added the {agent} hooks to {file}; commit it to share them."]
    else:
        lines = [f"The {agent} hooks are already in {file}"]
    if local and added_locally:
        _keep_out_of_git(repo, local.settings.name)
        local.settings.save()
        lines.append(f"Added them to {local_file} too, for sessions that start in a subfolder; git ignores it.")
    write_launcher(repo)
    return [*lines, *filter(None, [adapter_class(agent).INSTALL_NOTE])]


def uninstall_agents(repo: Repository) -> list[str]:
    if repo.work_dir is None:
        return []
    # All are read first, so that an invalid file stops this before anything has changed.
    installed = [(agent, HookEntries(repo.root, file, agent)) for agent, file in _files_with_our_hooks(repo)]
    for agent, entries in installed:
        entries.remove()
        settings = entries.settings
        if settings.document in ({}, adapter_class(agent).REQUIRED_SETTINGS) and not settings.path.is_symlink():
            settings.path.unlink()
        else:
            settings.save()
    launcher_path(repo).unlink(missing_ok=True)
    return [f"Removed the {agent} hooks from {entries.settings.name}." for agent, entries in installed]


def _files_with_our_hooks(repo: Repository) -> Iterator[tuple[str, str]]:
    """Pairs of an agent and a settings file. Files are searched as text, so that an invalid one is listed too."""
    for name, agent in AGENTS.items():
        for file in filter(None, (agent.hooks_file, agent.subfolder_hooks_file)):
            path = repo.root / file
            if path.is_file() and runs_forge_hooks(path.read_text("utf-8-sig", "replace"), name):
                yield name, file


def _keep_out_of_git(repo: Repository, path: str) -> None:
    if not is_ignored(repo, path):
        exclude = repo.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as stream:
            stream.write(f"\n/{path}\n".encode())


def agent_problems(repo: Repository) -> Iterator[Finding]:
    """For `doctor`: what would keep an agent from running its hooks. An agent with none installed has no problem."""
    for agent in dict(_files_with_our_hooks(repo)) if repo.work_dir else ():
        install = f"forge-hooks install --agent {agent}"
        try:
            yield from _settings_problems(repo, agent, install)
        except UsageError as error:
            yield setup_finding(HOOK_BROKEN, error.message, error.fix)
        python = interpreter_of(launcher_path(repo))
        if not (python.exists() if python else shutil.which("forge-hooks")):
            message = f"the {agent} hooks cannot find forge-hooks, so they block every edit"
            yield setup_finding(HOOK_BROKEN, message, install)


def _settings_problems(repo: Repository, agent: str, install: str) -> Iterator[Finding]:
    files, adapter = AGENTS[agent], adapter_class(agent)
    entries = HookEntries(repo.root, files.hooks_file, agent)
    # The hook after commands is optional, since the one at the stop makes the same check.
    if missing := [event for event in entries.missing_events() if adapter.EVENTS[event].stage != "after"]:
        yield setup_finding(HOOK_BROKEN, f"{files.hooks_file} lacks the hook for {', '.join(missing)}", install)
    for name in (files.hooks_file, *files.other_settings, *files.local_settings):
        if name.endswith(".json") and (key := adapter.disabling_setting(SettingsFile(repo.root, name).document)):
            yield setup_finding(HOOK_BROKEN, f"{name} switches every hook off", f"remove {key} from {name}")
    for file in (Path.home() / name for name in (files.hooks_file, *files.user_settings)):
        if key := _disabling_user_setting(agent, file, entries.settings):
            message = f"{agent} runs no hooks for this user, since {file} switches them off"
            yield setup_finding(HOOK_BROKEN, message, f"remove {key} from {file}")
    # These are only warnings, because not everyone who has the committed settings uses the agent.
    if (local := files.subfolder_hooks_file) and HookEntries(repo.root, local, agent).missing_events():
        message = f"{agent} runs no hooks when it is started in a subfolder, since {local} lacks them"
        yield setup_finding(AGENT_HOOK_INACTIVE, message, install, "warning")
    if HookEntries(repo.root, files.hooks_file, agent).widen():
        message = f"{files.hooks_file} does not have the hook check every tool, such as those of MCP servers"
        yield setup_finding(AGENT_HOOK_INACTIVE, message, install, "warning")
    if files.trust_fix:
        trust = import_module(f"{__package__}.{agent}_trust")
        if reason := trust.why_hooks_are_skipped(repo, entries):
            message = f"{agent} does not run the hooks: {reason}"
            yield setup_finding(AGENT_HOOK_INACTIVE, message, files.trust_fix, "warning")


def _disabling_user_setting(agent: str, file: Path, project: SettingsFile) -> str | None:
    """The project's settings override the user's, key by key. The user's are the agent's to report if invalid."""
    adapter = adapter_class(agent)
    try:
        user = SettingsFile(Path.home(), file.relative_to(Path.home()).as_posix()).document
    except UsageError:
        return None
    merged = user | {
        key: user[key] | value if isinstance(value, dict) and isinstance(user.get(key), dict) else value
        for key, value in project.document.items()
    }
    return adapter.disabling_setting(user) and adapter.disabling_setting(merged)
