"""Lists the values of a policy, each with the file that it comes from."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import tomlkit

from forge_hooks.policy.guards import POLICY_FILE, SHARED_FILE
from forge_hooks.policy.join import Document, join
from forge_hooks.policy.validate import SCHEMA_FILE
from forge_hooks.util.globs import NEXT_LIST
from forge_hooks.util.text import toml_key


class Setting(NamedTuple):
    """One value, or one item of a list."""

    key: str
    value: str


def origins(own: Document, shared: Document | None) -> Iterator[tuple[Setting, str]]:
    in_force = dict.fromkeys(_settings(own if shared is None else join(own, shared)))
    from_shared = set(_settings({key: value for key, value in (shared or {}).items() if key not in ("id", "version")}))
    for setting in in_force:
        yield setting, SHARED_FILE if setting in from_shared else POLICY_FILE
    keys = {setting.key for setting in in_force}
    yield from ((setting, "default") for setting in _defaults() if setting.key not in keys)
    rules = {setting for setting in _settings(own) if setting.key == "review.rules[]"}
    for setting in _settings(own):
        if setting not in in_force:
            why = "it names someone who is no reviewer, and applies without them" if setting in rules else "set aside"
            yield setting, f"not in force ({POLICY_FILE}: {why})"


def _settings(table: Document, prefix: str = "") -> Iterator[Setting]:
    for name, value in table.items():
        key = prefix + toml_key(name)
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{key}.")
        elif isinstance(value, list) and value:
            yield from (Setting(f"{key}[]", _as_toml(item)) for item in value if item != NEXT_LIST)
        else:
            yield Setting(key, _as_toml(value))


def _defaults() -> Iterator[Setting]:
    for name, table in json.loads(SCHEMA_FILE.read_bytes())["properties"].items():
        for key, field in table.get("properties", {}).items():
            if "default" in field:
                yield Setting(f"{name}.{key}", _as_toml(field["default"]))


def _as_toml(value: object) -> str:
    if not isinstance(value, dict):
        return tomlkit.item(value).as_string()
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()
