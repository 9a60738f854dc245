"""Reads .bundle/config. A mirror that is set there does not show in Gemfile.lock."""

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.included_settings import report_unchecked
from forge_hooks.dependencies.model import Artifact, Lockfile, text_at
from forge_hooks.dependencies.syntax import yaml_file
from forge_hooks.dependencies.unknown_keys import read_other_keys


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    for key in root:
        if key.startswith("BUNDLE_MIRROR__") and not key.endswith("FALLBACK_TIMEOUT"):
            lock.artifacts.append(Artifact("", "", "index", text_at(root, key), (root, key)))
        elif key == "BUNDLE_SSL_VERIFY_MODE" and text_at(root, key) == "0":
            lock.tls_off(key, (root, key))
        elif key == "BUNDLE_GEMFILE" and not format_of(text_at(root, key)):
            report_unchecked(lock, text_at(root, key), (root, key))
    read_other_keys(lock, root)
