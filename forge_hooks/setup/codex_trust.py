"""Reads the user's Codex settings, to tell whether Codex has been told to trust this project's hooks."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli

from forge_hooks.agents.adapters.codex import Codex
from forge_hooks.git.repository import Repository
from forge_hooks.setup.agent_settings import HookEntries, hooks_in

_HOOK_DEFAULTS = {"timeout": 600, "async": False}


def why_hooks_are_skipped(repo: Repository, entries: HookEntries) -> str | None:
    file = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "config.toml")
    try:
        config = tomli.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        return f"{file} cannot be read: {error}"
    if _table(config, "features").get("hooks") is False:
        return f"features.hooks is false in {file}"
    # A linked work tree has the trust of the main one.
    roots = (repo.root, repo.common_dir.parent)
    if not any(_table(config, "projects", str(root)).get("trust_level") == "trusted" for root in roots):
        return "you have not trusted this folder"
    for event, position, digest in _our_hooks(entries):
        states = (_table(config, "hooks", "state", f"{root / entries.settings.name}:{position}") for root in roots)
        if not any(state.get("trusted_hash") == digest and state.get("enabled", True) for state in states):
            return f"the {event} hook is disabled, or you have not trusted it as it is now"
    return None


def _our_hooks(entries: HookEntries) -> Iterator[tuple[str, str, str]]:
    """For each: its event, and the position and digest under which Codex records that it is trusted."""
    for event in Codex.EVENTS:
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        for group_number, group in enumerate(entries.settings.entries(event)):
            for number, hook in enumerate(hooks_in(group)):
                if entries.is_ours(hook):
                    identity = {**group, "event_name": name, "hooks": [_HOOK_DEFAULTS | hook]}
                    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
                    yield event, f"{name}:{group_number}:{number}", f"sha256:{digest}"


def _table(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        value = config.get(key)
        config = value if isinstance(value, dict) else {}
    return config
