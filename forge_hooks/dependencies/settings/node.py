"""Reads the registry and TLS settings of npm, Yarn and Bun, and those that pnpm shares with them."""

import re
from collections.abc import Iterator

from forge_hooks.dependencies.included_settings import report_unchecked
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.manifests.node import read_overrides_and_catalogs
from forge_hooks.dependencies.model import (
    Artifact,
    Lockfile,
    Position,
    Table,
    table_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.syntax import npmrc, yaml_file
from forge_hooks.dependencies.templates import with_variable_default
from forge_hooks.dependencies.unknown_keys import read_other_keys, read_other_setting

_OFF = ("false", "0", "null")
_NAME_OTHER_SETTINGS = ("userconfig", "globalconfig", "npmrcauthfile", "useyarnrc")


def read_npmrc(lock: Lockfile) -> None:
    for key, value, number in npmrc_lines(lock.text):
        _read_line(lock, key.removesuffix("[]"), value, number)


def npmrc_lines(text: str) -> Iterator[tuple[str, str, int]]:
    """npm expands variables in keys too, so an unset one could disguise a key such as `registry`. They are left out."""
    for written, value, number in npmrc.entries(text):
        if key := re.sub(r"\$\{[^${}]*\}", "", written):
            yield key, value, number


def read_yarnrc(lock: Lockfile) -> None:
    for number, line in enumerate(lock.text.split("\n"), 1):
        if match := re.match(r"""\s*+("[^"]*+"|[^\s"#]++):?\s*+("[^"]*+"|\S++)""", line):
            # `--install.registry` sets the flag `--registry` for one command.
            key = re.sub(r"^--(?:[\w*-]+\.)?", "", npmrc.unquoted(match[1]).removesuffix(":"))
            _read_line(lock, key, npmrc.unquoted(match[2]), number)


def _read_line(lock: Lockfile, key: str, value: str, number: int) -> None:
    known = len(lock.artifacts)
    _read_setting(lock, key, value, number)
    # A key that starts with `//` holds a login, and one with `env.` a variable for scripts.
    if len(lock.artifacts) == known and not key.startswith(("//", "env.")):
        read_other_setting(lock, [key], value, number)


def _read_setting(lock: Lockfile, key: str, value: str, at: Position) -> None:
    """Record a setting if it names a registry, switches TLS checks off, or points at a copy of Yarn."""
    key, value = key.lower(), with_variable_default(value)
    scope, _, last = key.rpartition(":")
    if last == "registry" and not key.startswith("//"):
        add_registry(lock, scope, value, at)
    elif key in ("strict-ssl", "strict_ssl", "strictssl", "enablestrictssl") and value.lower() in _OFF:
        lock.tls_off(key, at)
    elif key in ("yarn-path", "yarnpath"):
        lock.artifacts.append(Artifact("", "", "path", value, at))
    elif re.sub("[_-]", "", key) in _NAME_OTHER_SETTINGS and value:
        report_unchecked(lock, value, at)


def add_registry(lock: Lockfile, scope: str, url: str, at: Position) -> None:
    """Record a registry. One for a scope is named `@scope/*`, so that the policy's `pin` on those packages applies."""
    if url:
        lock.artifacts.append(
            Artifact(f"@{scope.lstrip('@')}/*" if scope else "", "", "index", with_variable_default(url), at)
        )


def read_top_level_settings(lock: Lockfile, root: Table) -> None:
    for key, value in root.items():
        if isinstance(value, str):
            _read_setting(lock, key, value, (root, key))


def read_yarnrc_yml(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    read_top_level_settings(lock, root)
    scopes = table_at(root, "npmScopes")
    for scope, node in (("", root), *((name, table_at(scopes, name)) for name in scopes)):
        add_registry(lock, scope, text_at(node, "npmRegistryServer"), (node, "npmRegistryServer"))
    for host in texts_at(root, "unsafeHttpWhitelist"):
        lock.tls_off("unsafeHttpWhitelist", (root, "unsafeHttpWhitelist"), host)
    read_overrides_and_catalogs(lock, root)
    for plugin in tables(root, "plugins"):
        if lock.sibling(text_at(plugin, "path")) is not None:
            plugin["spec"] = ""  # Yarn downloads a plugin only if its file is missing.
    # Such a file can set a variable that a registry's address uses. One that is not committed is the user's own.
    for name in texts_at(root, "injectEnvironmentFiles"):
        if "${" in lock.text and lock.sibling(name.removesuffix("?")) is not None:
            report_unchecked(lock, name.removesuffix("?"), (root, "injectEnvironmentFiles"))
    # The keys of `npmRegistries` only say which registry a login is for.
    read_other_keys(lock, root, ("npmRegistries", "logFilters"))


def read_bunfig(lock: Lockfile) -> None:
    from forge_hooks.dependencies.syntax import toml_file

    root = toml_file.load(lock)
    install = table_at(root, "install")
    scopes = table_at(install, "scopes")
    for scope, node, key in (("", install, "registry"), *((name, scopes, name) for name in scopes)):
        if isinstance(node.get(key), dict):
            node, key = node[key], "url"
        add_registry(lock, scope, text_at(node, key), (node, key))
    read_other_keys(lock, root, ("define", "serve", "test"))
