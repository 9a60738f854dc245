"""Reads pnpm-workspace.yaml, and the files that it includes."""

from forge_hooks.dependencies.formats.pnpm_prefixes import read_prefixes
from forge_hooks.dependencies.included_settings import Includes, read_with_includes, report_unchecked
from forge_hooks.dependencies.manifests.common import add_members
from forge_hooks.dependencies.manifests.node import PACKAGE_LISTS, read_overrides_and_catalogs
from forge_hooks.dependencies.model import Lockfile, Table, table_at, text_at, texts_at
from forge_hooks.dependencies.settings.node import add_registry, read_top_level_settings
from forge_hooks.dependencies.syntax import yaml_file
from forge_hooks.dependencies.unknown_keys import read_other_keys


def read(lock: Lockfile) -> None:
    read_with_includes(lock, _read_file)


def _read_file(lock: Lockfile) -> Includes:
    root = yaml_file.load(lock)
    read_top_level_settings(lock, root)
    read_overrides_and_catalogs(lock, root)
    add_members(lock, root.get("packages"))
    _read_scopes(lock, table_at(root, "registries"))
    includes = read_prefixes(lock, root)
    read_other_keys(lock, root, PACKAGE_LISTS)
    sources = table_at(root, "include")
    for package in (source for source in sources if not source.startswith(".")):
        report_unchecked(lock, package, (sources, package))
    return includes


def _read_scopes(lock: Lockfile, registries: Table) -> None:
    """The table has either an address for each scope, or the scopes for each address. `@` alone is all the rest."""
    for key, value in registries.items():
        if isinstance(value, dict):
            for scope in texts_at(value, "scopes"):
                add_registry(lock, scope.removeprefix("@"), key, (registries, key))
        else:
            add_registry(lock, key if key.startswith("@") else "", text_at(registries, key), (registries, key))
