"""Reads the indexes and package sources in pyproject.toml, uv.toml and pdm.toml."""

from forge_hooks.dependencies.formats.pipfile import read_indexes
from forge_hooks.dependencies.formats.python import index_artifact
from forge_hooks.dependencies.manifests.common import add_members, load_unless_template
from forge_hooks.dependencies.manifests.python import read_pyproject_dependencies
from forge_hooks.dependencies.model import Kind, Lockfile, Table, table_at, tables_at, text_at
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.syntax import toml_file
from forge_hooks.dependencies.unknown_keys import read_other_keys

_SOURCE_KINDS: dict[str, Kind] = {"git": "git", "url": "archive", "path": "path"}
_NOT_SETTINGS = ("scripts", "check-url", "extra-build-variables", "allow-insecure-host", "trusted-host")


def read_pyproject(lock: Lockfile) -> None:
    root = load_unless_template(lock, toml_file.load)
    read_pyproject_dependencies(lock, root)
    tools = table_at(root, "tool")
    read_uv_settings(lock, table_at(tools, "uv"))
    for tool, key in (("poetry", "source"), ("pdm", "source"), ("rye", "sources")):
        read_indexes(lock, table_at(tools, tool), key, replaces_public=tool == "poetry")
    # Most of pyproject.toml belongs to other programs, and Poetry's table describes the project.
    read_other_keys(lock, {tool: tools.get(tool) for tool in ("uv", "pdm", "rye")}, _NOT_SETTINGS)


def read_uv_toml(lock: Lockfile) -> None:
    settings = load_unless_template(lock, toml_file.load)
    read_pyproject_dependencies(lock, {"tool": {"uv": settings}})
    read_uv_settings(lock, settings)
    read_other_keys(lock, settings, _NOT_SETTINGS)


def read_pdm_toml(lock: Lockfile) -> None:
    """`pypi` has the default index's settings, and a table for each further index."""
    root = load_unless_template(lock, toml_file.load)
    default = table_at(root, "pypi")
    for index in (default, *(value for value in default.values() if isinstance(value, dict))):
        if url := text_at(index, "url"):
            option = "index-url" if index is default else "extra-index-url"
            lock.artifacts.append(index_artifact(option, url, (index, "url")))
        if index.get("verify_ssl") in (False, "false", "False"):
            lock.tls_off("verify_ssl", (index, "verify_ssl"))
    read_other_keys(lock, root, ("repository",))


def read_uv_settings(lock: Lockfile, settings: Table) -> None:
    """Read uv's settings, which are the same in uv.toml and under [tool.uv]."""
    indexes: dict[str, str] = {}
    for node in (settings, table_at(settings, "pip")):
        indexes |= read_indexes(lock, node, "index", replaces_public=False)
        for key in ("index-url", "extra-index-url", "find-links"):
            lock.artifacts += [index_artifact(key, url, at) for url, at in toml_file.strings_with_positions(node, key)]
        for key in ("allow-insecure-host", "trusted-host"):
            for host, at in toml_file.strings_with_positions(node, key):
                lock.tls_off(key, at, host.rpartition("//")[2].rpartition("@")[2].rstrip("/"))
    add_members(lock, table_at(settings, "workspace").get("members"))
    sources = table_at(settings, "sources")
    for name, value in sources.items():
        for source in [value] if isinstance(value, dict) else tables_at(sources, name):
            for key, kind in _SOURCE_KINDS.items():
                if location := text_at(source, key):
                    lock.artifacts.append(location_artifact(python_name(name), "", kind, location, (source, key)))
            if url := indexes.get(text_at(source, "index")):
                lock.artifacts.append(location_artifact(python_name(name), "", "index", url, (source, "index")))
