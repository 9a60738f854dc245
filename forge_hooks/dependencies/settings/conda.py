"""Reads .condarc and .pixi/config.toml. A mirror that is set there does not show in the lockfile."""

from forge_hooks.dependencies.formats.conda import channel_artifacts
from forge_hooks.dependencies.formats.python import index_artifact
from forge_hooks.dependencies.model import Lockfile, Table, table_at, text_at, texts_at
from forge_hooks.dependencies.syntax import toml_file, yaml_file
from forge_hooks.dependencies.unknown_keys import read_other_keys

_CHANNEL_LISTS = ("channels", "channel", "default_channels", "channel_alias")
_CHANNEL_TABLES = ("custom_channels", "custom_multichannels", "mirrored_channels")
_ABOUT_OTHER_CHANNELS = ("channel_settings", "migrated_channel_aliases", "migrated_custom_channels", "repodata-config")
"""These describe a channel that something else chooses."""
_FALSE = ("false", "no", "n", "off", "0", "non", "none")


def read_condarc(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    places = [(root, key) for key in _CHANNEL_LISTS]
    places += [(table_at(root, key), name) for key in _CHANNEL_TABLES for name in table_at(root, key)]
    for table, key in places:
        for location in texts_at(table, key):
            lock.artifacts += channel_artifacts(location, (table, key))
    for key in ("ssl_verify", "verify_ssl"):
        if text_at(root, key).lower() in _FALSE:
            lock.tls_off(key, (root, key))
    read_other_keys(lock, root, _ABOUT_OTHER_CHANNELS)


def read_pixi_config(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    mirrors = table_at(root, "mirrors")
    # pixi still takes the older spellings, with underscores.
    for table, key in [(root, "default-channels"), (root, "default_channels"), *((mirrors, key) for key in mirrors)]:
        for location, at in toml_file.strings_with_positions(table, key):
            lock.artifacts += channel_artifacts(location, at)
    for key in ("tls-no-verify", "tls_no_verify"):
        if root.get(key) is True:
            lock.tls_off(key, (root, key))
    _read_python_settings(lock, table_at(root, "pypi-config"))
    read_other_keys(lock, root, ("mirrors", *_ABOUT_OTHER_CHANNELS))


def _read_python_settings(lock: Lockfile, settings: Table) -> None:
    for key, option in (("index-url", "index-url"), ("extra-index-urls", "extra-index-url")):
        for url, at in toml_file.strings_with_positions(settings, key):
            lock.artifacts.append(index_artifact(option, url, at))
    for host, at in toml_file.strings_with_positions(settings, "allow-insecure-host"):
        lock.tls_off("allow-insecure-host", at, host)
