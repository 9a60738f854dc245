"""Reads SwiftPM's mirrors and registries. Neither shows in Package.resolved."""

from forge_hooks.dependencies.model import Lockfile, table_at, tables_at, text_at
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.syntax import json_file
from forge_hooks.dependencies.unknown_keys import read_other_keys


def read(lock: Lockfile) -> None:
    root = json_file.load(lock)
    lock.expect_version(root.get("version", 1), newest=1)
    for mirror in tables_at(root, "object"):
        lock.artifacts.append(location_artifact("", "", "git", text_at(mirror, "mirror"), (mirror, "mirror")))
    registries = table_at(root, "registries")
    for registry in (table_at(registries, scope) for scope in registries):
        lock.artifacts.append(location_artifact("", "", "index", text_at(registry, "url"), (registry, "url")))
    read_other_keys(lock, root, ("original", "authentication"))
