"""Reads the `repositories` of composer.json, and the settings that switch TLS checks off."""

import re

from forge_hooks.dependencies.formats.composer import read_tls_options
from forge_hooks.dependencies.included_settings import report_unchecked
from forge_hooks.dependencies.manifests.common import add_requirement, add_source, load_unless_template, tables
from forge_hooks.dependencies.model import Artifact, Kind, Lockfile, Table
from forge_hooks.dependencies.syntax import json_file

_KINDS: dict[str, Kind] = {"composer": "index", "pear": "index", "path": "archive", "artifact": "archive"}
"""Any other type is a version control system, or one forge."""
_PACKAGIST = r"https://repo\.packagist\.org/?"
_BARE_HOST = r"[\w-]++(?:\.[\w-]++)++(?::\d++)?(?:/|$)"


def read(lock: Lockfile) -> None:
    root = load_unless_template(lock, json_file.load)
    is_list = isinstance(root.get("repositories"), list)
    for repository in tables(root, "repositories" if is_list else "repositories.*"):
        _read_repository(lock, repository)
    lock.own_name = str(root.get("name", ""))
    provided = {name.lower() for group in tables(root, "provide", "replace") for name in group}
    for group in tables(root, "require", "require-dev"):
        for name in group:
            # PHP and its extensions have no vendor, and an `-implementation` is one that other packages provide.
            if "/" in name and not name.endswith("-implementation") and name.lower() not in provided:
                add_requirement(lock, name.lower(), "", (group, name), constraint=group[name])
    for plugin in tables(root, "extra.merge-plugin"):
        for key in ("include", "require"):
            for pattern in plugin[key] if isinstance(plugin.get(key), list) else [plugin.get(key)]:
                # Any file named composer.json is checked anyway.
                if isinstance(pattern, str) and pattern.rpartition("/")[2] != "composer.json":
                    report_unchecked(lock, pattern, (plugin, key))
    for config in tables(root, "config"):
        if config.get("disable-tls") not in (None, False, "false"):
            lock.tls_off("disable-tls", (config, "disable-tls"))


def _read_repository(lock: Lockfile, repository: Table) -> None:
    url, at = repository.get("url"), (repository, "url")
    if repository.get("type") == "composer" and re.match(_BARE_HOST, str(url)):
        url = f"http://{url}"  # As Composer completes it.
    if re.fullmatch(_PACKAGIST, str(url)):
        lock.artifacts.append(Artifact("", "", "index", str(url), at, is_public=True, in_manifest=True))
    else:
        add_source(lock, "", _KINDS.get(str(repository.get("type")), "git"), url, at)
    for tls in tables(repository, "options.ssl"):
        read_tls_options(lock, "a repository", tls)
    for package in tables(repository, "package"):
        name = str(package.get("name", "")).lower()
        for dist in tables(package, "dist", "dist.mirrors"):
            add_source(lock, name, "archive", dist.get("url"), (dist, "url"))
        for source in tables(package, "source", "source.mirrors"):
            add_source(lock, name, "git", source.get("url"), (source, "url"))
