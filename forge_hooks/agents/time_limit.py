"""How long an agent waits for its stop hook. It kills a hook that takes longer, and stops as if nothing were wrong."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge_hooks.agents.adapters.protocol import Adapter
from forge_hooks.policy.agents import AGENTS


def stop_seconds(event: Adapter, root: Path) -> float:
    """The limit in the installed settings, else the agent's default."""
    agent = AGENTS[type(event).__module__.rpartition(".")[2]]
    limit = event.TIME_LIMIT
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        events = json.loads((root / agent.hooks_file).read_bytes())["hooks"]
        stops = [events.get(name, []) for name, subscription in event.EVENTS.items() if subscription.stage == "stop"]
        return min(float(hook[limit.key]) for hook in _our_hooks(stops)) / limit.units_per_second
    return limit.default_seconds


def _our_hooks(entries: list[object]) -> Iterator[dict[str, str]]:
    for entry in entries:
        inner = entry.get("hooks") if isinstance(entry, dict) else entry
        if isinstance(inner, list):
            yield from _our_hooks(inner)
        elif isinstance(entry, dict) and "forge" in str(entry):
            yield entry
