"""An agent's JSON settings file, forge-hooks' entries in it, and the launcher that they start.

The file keeps its indentation and line ends. It is committed, so the command has no path of this machine. That looks
first for the launcher, in the git directory, since a desktop's agent has no virtual environment on its PATH.
"""

import codecs
import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forge_hooks.agents.adapters import adapter_class
from forge_hooks.agents.adapters.protocol import Stage
from forge_hooks.errors import UsageError
from forge_hooks.git.locate import locate
from forge_hooks.git.repository import Repository
from forge_hooks.policy.agent_command import NOT_INSTALLED, agent_command
from forge_hooks.policy.agents import LAUNCHER, SETTINGS_FILES_WITH_COMMENTS
from forge_hooks.util.files import write_atomically
from forge_hooks.util.json_keys import unique_keys

_STRING_OR_COMMENT = r"""(?s)("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)"""
_COMMAND_KEYS = ("command", "bash", "powershell")

_LAUNCHER_SCRIPT = """#!/bin/sh
# Written by forge-hooks, for the agents' hooks.
python={python}
# This runs around every command, so it skips `python -m` and Python's clean-up at exit. The hook flushes its reply.
[ -x "$python" ] && exec "$python" -P -c '
import os, sys
try:
    from forge_hooks.cli.main import main
except ImportError:
    sys.exit("{not_installed} " + sys.argv[-1])
os._exit(main())
' "$@"
echo "error[cannot-check]: the Python that ran forge-hooks is gone: $python" >&2
echo "   = fix: ask the user to install forge-hooks again from its git URL or folder, and to run:" \\
    "forge-hooks install --agent $2" >&2
exit 2
"""


class SettingsFile:
    """A missing file counts as empty. A file that could not be written back without loss is refused."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.path = root / name
        try:
            data = self.path.read_bytes() if os.path.lexists(self.path) else b""
            self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
            self._text = data.decode(self._encoding)
            self._json = _without_comments(self._text) if name in SETTINGS_FILES_WITH_COMMENTS else self._text
            document = json.loads(self._json, object_pairs_hook=unique_keys) if self._json.strip() else {}
        except json.JSONDecodeError as error:
            raise self._unusable(f"it is not valid JSON: {error.msg}", error.lineno) from error
        except UnicodeDecodeError as error:
            raise self._unusable("it is not UTF-8 text") from error
        except (OSError, ValueError, RecursionError) as error:
            raise self._unusable(getattr(error, "strerror", None) or str(error)) from error
        if not isinstance(document, dict):
            raise self._unusable("it is not a JSON object")
        self.document: dict[str, Any] = document

    def hooks(self) -> dict[str, Any]:
        hooks = self.document.get("hooks", {})
        if not isinstance(hooks, dict):
            raise self._unusable("`hooks` is not an object")
        return hooks

    def entries(self, event: str) -> list[Any]:
        entries = self.hooks().get(event, [])
        if not isinstance(entries, list):
            raise self._unusable(f"`hooks.{event}` is not a list")
        return entries

    def save(self) -> None:
        if self._json != self._text:
            message = f"{self.name} was left as it is, since its comments would be lost"
            raise UsageError(message, "take the comments out, run this again, and put them back", path=self.name)
        indent = re.search(r"\n([ \t]+)\S", self._text)
        text = json.dumps(self.document, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        text = text.replace("\n", "\r\n") if "\r\n" in self._text else text
        # Settings are often a symlink into a folder of dotfiles, and the symlink has to stay.
        file, data = Path(os.path.realpath(self.path)), text.encode(self._encoding, "backslashreplace")
        # Personal settings can hold tokens, so a copy must not be left where `git add` would take it.
        work_tree = locate(file.parent)
        write_atomically(file, data, scratch=work_tree.git_dir if work_tree else None)

    def _unusable(self, cause: str, line: int | None = None) -> UsageError:
        return UsageError(
            f"{self.name} cannot be used, and was left as it is: {cause}",
            f"correct {self.name}, and run this again",
            path=self.name,
            line=line,
        )


def _without_comments(text: str) -> str:
    """Line breaks stay, so that an error has the right line."""
    return re.sub(_STRING_OR_COMMENT, lambda match: match[1] or "\n" * match[0].count("\n"), text)


class HookEntries:
    """An entry is either one hook, or a group with a `hooks` list. Changes stay in memory until `settings.save()`."""

    def __init__(self, root: Path, file: str, agent: str) -> None:
        self.settings = SettingsFile(root, file)
        self._agent = agent
        self._adapter = adapter_class(agent)

    def missing_events(self) -> list[str]:
        """The events with no hook of ours. A command that the user has adapted counts, if it runs for every tool."""
        missing = []
        for event, (_, tools, _) in self._adapter.EVENTS.items():
            ours = [entry for entry in self.settings.entries(event) if any(map(self.is_ours, hooks_in(entry)))]
            matched = {name for entry in ours for name in str(entry.get("matcher") or "*").split("|")}
            if not ours or not (matched & {"*", ".*"} or matched >= set(tools)):
                missing.append(event)
        return missing

    def adapted_command(self) -> str | None:
        """The command that runs before a tool call, if the user has changed it. New hooks then need the same change."""
        events = (event for event, subscription in self._adapter.EVENTS.items() if subscription.stage == "before")
        commands = (hook[key] for event in events for hook in self._our_hooks(event) for key in self._our_keys(hook))
        return next((command for command in commands if command != hook_command(self._agent, "before")), None)

    def widen(self) -> bool:
        """Has hooks that were installed for fewer tools run for all that are checked now. Returns whether any were."""
        widened = False
        for event, subscription in self._adapter.EVENTS.items():
            for entry in self.settings.entries(event):
                is_as_installed = all(map(self.is_ours, hooks_in(entry))) and subscription.others
                if is_as_installed and entry.get("matcher") == "|".join(subscription.tools):
                    del entry["matcher"]
                    entry.update(subscription.matcher)
                    widened = True
        return widened

    def add_missing(self, adapted_command: str | None) -> bool:
        """Returns whether any hook, its time limit or some of its tools were missing."""
        widened, document, missing = self.widen(), self.settings.document, self.missing_events()
        for key, value in self._adapter.REQUIRED_SETTINGS.items():
            document.setdefault(key, value)
        for event in missing:
            subscription = self._adapter.EVENTS[event]
            command = adapted_command or hook_command(self._agent, subscription.stage)
            entry = self._adapter.settings_entry(subscription, command)
            document.setdefault("hooks", {}).setdefault(event, []).append(entry)
        for event, subscription in self._adapter.EVENTS.items():
            for key, limit in self._adapter.time_setting(subscription.stage).items():
                for hook in (hook for hook in self._our_hooks(event) if key not in hook):
                    hook[key] = limit
                    missing.append(event)
        return widened or bool(missing)

    def remove(self) -> None:
        """Removes our hooks, and the groups and events that had no others."""
        events = self.settings.hooks()
        for event, entries in list(events.items()):
            if isinstance(entries, list) and entries:
                events[event] = list(self._without_ours(entries))
                if not events[event]:
                    del events[event]
        if not events:
            self.settings.document.pop("hooks", None)

    def is_ours(self, hook: object) -> bool:
        return isinstance(hook, dict) and bool(self._our_keys(hook))

    def _our_keys(self, hook: dict[str, Any]) -> list[str]:
        return [key for key in _COMMAND_KEYS if runs_forge_hooks(str(hook.get(key)), self._agent)]

    def _our_hooks(self, event: str) -> list[dict[str, Any]]:
        return [hook for entry in self.settings.entries(event) for hook in hooks_in(entry) if self.is_ours(hook)]

    def _without_ours(self, entries: list[Any]) -> Iterator[Any]:
        for entry in entries:
            if kept := [hook for hook in hooks_in(entry) if not self.is_ours(hook)]:
                yield entry if kept == hooks_in(entry) else {**entry, "hooks": kept}


def hooks_in(entry: Any) -> list[Any]:
    group = entry.get("hooks") if isinstance(entry, dict) else None
    return group if isinstance(group, list) and group else [entry]


def launcher_path(repo: Repository) -> Path:
    return repo.shared_state_dir / LAUNCHER


def write_launcher(repo: Repository) -> None:
    script = _LAUNCHER_SCRIPT.format(python=shlex.quote(Path(sys.executable).as_posix()), not_installed=NOT_INSTALLED)
    write_atomically(launcher_path(repo), os.fsencode(script), 0o755)


def hook_command(agent: str, stage: Stage) -> str:
    adapter, refusal = adapter_class(agent), None
    if stage == "before" and not adapter.SHOWS_STANDARD_ERROR:
        # The comma is escaped against brace expansion, and \42 is printf's double quote.
        refusal = json.dumps(adapter({}).refusal("%s"), separators=("\\,", ":")).replace('"', r"\\42")
    return agent_command(agent, adapter.PROJECT_VARIABLE, refusal, is_stop=stage == "stop")


def runs_forge_hooks(command: str, agent: str) -> bool:
    return bool(re.search(rf"""forge[-_]hooks(?:\.exe)?[\\"']* hook {agent}\b""", command))
