"""What the manifest readers share.

A manifest has many fields that are none of our business, so a value of an unexpected type is skipped, not refused.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from forge_hooks.dependencies.model import Artifact, InvalidSyntaxError, Kind, Lockfile, Position, Table
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.templates import has_template_tags, is_placeholder

SEMANTIC_VERSION = r"(\d++\.\d++\.\d++(?:-[\w.-]++)?)"


def load_unless_template(lock: Lockfile, load: Callable[[Lockfile], Table]) -> Table:
    """Parse the file. A template that is not valid until it is rendered counts as empty: nothing installs from it."""
    try:
        return load(lock)
    except InvalidSyntaxError as error:
        # A tag on another line proves nothing: scripts are full of `${NAME}`.
        if has_template_tags(lock.lines.text_of(lock.line_of(error.at))):
            return {}
        raise


def add_source(lock: Lockfile, name: str, kind: Kind, location: object, at: Position) -> None:
    """Record an address or a local path. It needs no hash and no commit."""
    if isinstance(location, str) and location and not is_placeholder(location):
        lock.artifacts.append(location_artifact(name, "", kind, location, at)._replace(in_manifest=True))


def add_requirement(
    lock: Lockfile, name: str, version: str, at: Position, registry: str = "", constraint: object = ""
) -> None:
    """Record a name that a registry is to serve. `registry` is its address, or for Cargo its name."""
    if re.fullmatch(r"(?a)@?\w[\w.~/-]{0,300}", name):
        requirement = Artifact(name, version, "index" if "://" in registry else "configured", registry, at)
        lock.requirements.append(requirement._replace(constraint=constraint if isinstance(constraint, str) else ""))


def add_members(lock: Lockfile, globs: object, form: str = "{}") -> None:
    """Record a workspace's list of members. Our globs have no character classes, so `[a-c]` becomes any character."""
    for glob in globs if isinstance(globs, list) else ():
        lock.members.append(form.format(re.sub(r"\[[^/\[\]]+\]", "?", str(glob))))


def exact_version(pattern: str, constraint: object) -> str:
    """The pattern's group, if the constraint matches it. Empty for a range."""
    match = re.fullmatch(pattern, constraint.strip()) if isinstance(constraint, str) else None
    return match[1] if match else ""


def add_source_fields(lock: Lockfile, name: str, dependency: Table, kinds: dict[str, Kind]) -> None:
    """Record those fields of a dependency's table that are among the `kinds`, such as `git`."""
    for key, kind in kinds.items():
        add_source(lock, name, kind, dependency.get(key), (dependency, key))


def tables(root: Any, *patterns: str) -> Iterator[Table]:
    """The tables at dotted paths such as `target.*.dependencies`. A list stands for each of its items."""
    for pattern in patterns:
        nodes = _tables_in([root])
        for key in re.findall(r"[^.]+", pattern):
            values = [value for node in nodes for value in (node.values() if key == "*" else [node.get(key)])]
            nodes = _tables_in(values)
        yield from nodes


def _tables_in(values: list[Any]) -> list[Table]:
    items = (item for value in _distinct(values) for item in (value if isinstance(value, list) else [value]))
    return [item for item in _distinct(items) if isinstance(item, dict)]


def _distinct(values: Iterable[Any]) -> Iterable[Any]:
    """YAML aliases can put one large value in very many places."""
    return {id(value): value for value in values}.values()
