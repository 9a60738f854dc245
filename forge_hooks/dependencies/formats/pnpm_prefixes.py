"""Finds the registry behind a prefix such as `work:`. The lockfile has the prefix, and the workspace the address."""

from contextlib import suppress

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.included_settings import Includes, other_file, read_with_includes
from forge_hooks.dependencies.model import Artifact, Lockfile, Table, UnreadableError, table_at, text_at
from forge_hooks.dependencies.syntax import yaml_file

_WORKSPACE = "pnpm-workspace.yaml"


def registries_by_prefix(lock: Lockfile) -> dict[str, str]:
    if not (workspace := other_file(lock, _WORKSPACE, format_of(_WORKSPACE) or lock.format)):
        return {}
    with suppress(UnreadableError):  # That file's own check reports it.
        read_with_includes(workspace, lambda file: read_prefixes(file, yaml_file.load(file)))
    return {each.name.removesuffix(":*"): each.address for each in workspace.artifacts}


def read_prefixes(workspace: Lockfile, root: Table) -> Includes:
    """Record each registry that has a prefix under the name `prefix:*`, and return the files that may have more."""
    named, registries, included = (table_at(root, key) for key in ("namedRegistries", "registries", "include"))
    for prefix in named:
        workspace.artifacts.append(Artifact(f"{prefix}:*", "", "index", text_at(named, prefix), (named, prefix)))
    for url, registry in registries.items():
        if isinstance(registry, dict) and (prefix := text_at(registry, "prefix")):
            workspace.artifacts.append(Artifact(f"{prefix}:*", "", "index", url, (registries, url)))
    return [(source, (included, source)) for source in included if source.startswith(".")]
