"""Finds the addresses under keys that no reader knows. Package managers gain settings, and any may choose a source."""

import re
from collections.abc import Container, Sequence
from typing import Any

from forge_hooks.dependencies.model import Artifact, Lockfile, Position, Table
from forge_hooks.dependencies.templates import is_placeholder, with_variable_default
from forge_hooks.util.text import words_in

_ADDRESS = r"(?i:(?:(?:git|hg|svn|sparse|registry)\+)?(?:https?|ssh|git|ftp|s3|gcs|oci)://|git@[\w-]++\.[\w.-]++:)\S++"
# `name @ `, `name=`, or a variable whose default is the address.
_BEFORE_ADDRESS = r"\$\{\w++:?-|@?[\w./-]++(?:\[[\w,.-]*+\])?\s*+(?:@(?![\w.-]++:[^/])|=)\s*+"
_PROXY = r"(?i)prox(?:y|ies)(?:[_-]?(?:servers?|config|url))?$"
_NOTHING_IS_FETCHED = {
    *("homepage", "website", "doc", "docs", "documentation", "help", "bugs", "issues", "funding", "license", "author"),
    *("description", "comment", "message", "reason", "note", "notes", "changelog", "schema", "xmlns", "init"),
    *("publish", "push", "upload", "audit", "metrics", "telemetry", "login"),
    *("allow", "allowed", "allowlist", "whitelist", "denylist", "approved", "exclude"),
}
"""Words in the keys for a link that people read, a place that is sent to, or a filter on other settings."""


def read_other_keys(lock: Lockfile, root: Table, skipped: Container[str] = ()) -> None:
    """Call it last: what the format's own reader has recorded is left alone, and so are the `skipped` keys."""
    recorded = {(id(each.at[0]), each.at[1]) for each in lock.artifacts if not isinstance(each.at, int)}
    queue: list[tuple[Any, Position]] = [(root, 1)]
    seen = set()
    for node, parent_at in queue:
        if isinstance(node, str):
            _add_addresses(lock, node, parent_at)
        elif isinstance(node, (dict, list)) and id(node) not in seen:
            seen.add(id(node))  # YAML aliases can put one large value in very many places.
            for key, value in node.items() if isinstance(node, dict) else enumerate(node):
                if (id(node), key) in recorded and not isinstance(value, dict):
                    continue
                if isinstance(key, int):
                    queue.append((value, parent_at))
                elif "://" in key:
                    is_new = (id(node), key) not in recorded and re.fullmatch(_ADDRESS, key)
                    queue += [(key if is_new else None, (node, key)), (value, (node, key))]
                elif key not in skipped and _may_choose_source(key):
                    queue.append((value, (node, key)))


def read_other_setting(lock: Lockfile, keys: Sequence[str], value: str, at: Position) -> None:
    """For a file that is not read as tables. `keys` are those of the sections around the setting, and its own."""
    if all(map(_may_choose_source, keys)):
        _add_addresses(lock, value, at)


def _may_choose_source(key: str) -> bool:
    return _NOTHING_IS_FETCHED.isdisjoint(words_in(key)) and not re.search(_PROXY, key)


def _add_addresses(lock: Lockfile, value: str, at: Position) -> None:
    """A value that starts with an address may list more. An address further on in a sentence is only mentioned."""
    if ":" not in value or not re.match(rf"\s*+(?:{_BEFORE_ADDRESS})?{_ADDRESS}", value):
        return
    if is_placeholder(value):
        return
    for address in re.findall(_ADDRESS, re.sub(r"[,;|]", " ", with_variable_default(value))):
        is_repository = re.match(r"(?i)git|ssh|hg|svn", address) or address.partition("#")[0].endswith(".git")
        lock.artifacts.append(Artifact("", "", "git" if is_repository else "archive", address, at))
