"""Reads .cargo/config.toml. A source that is replaced there does not show in Cargo.lock."""

from forge_hooks.dependencies.included_settings import Includes, read_with_includes
from forge_hooks.dependencies.model import Kind, Lockfile, Position, Table, table_at, text_at
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.syntax import toml_file
from forge_hooks.dependencies.unknown_keys import read_other_keys

_KINDS: dict[str, Kind] = {"registry": "index", "index": "index", "git": "git"}
_KINDS |= {"directory": "path", "local-registry": "path", "path": "path"}
_FOR_OTHER_PROGRAMS = ("env", "alias", "rustflags", "rustdocflags", "runner", "credential-provider", "credential-alias")


def read(lock: Lockfile) -> None:
    read_with_includes(lock, _read_file)


def _read_file(lock: Lockfile) -> Includes:
    root = toml_file.load(lock)
    _read_source(lock, "", table_at(root, "registry"))
    for group in ("source", "registries"):
        sources = table_at(root, group)
        for name in list(sources):
            source = table_at(sources, name)
            # A source that is replaced, as `cargo vendor` does, is not fetched from.
            if "replace-with" in source:
                del sources[name]
            else:
                _read_source(lock, "", source)
    patches = table_at(root, "patch")
    for crates in (table_at(patches, registry) for registry in patches):
        for name, patch in crates.items():
            _read_source(lock, name, patch if isinstance(patch, dict) else {})
    for path, at in toml_file.strings_with_positions(root, "paths"):
        _add_location(lock, "", "path", path, at)
    read_other_keys(lock, root, _FOR_OTHER_PROGRAMS)
    listed = root.get("include", [])
    entries = listed if isinstance(listed, list) else [listed]
    return [(text_at(each, "path") if isinstance(each, dict) else str(each), (root, "include")) for each in entries]


def _read_source(lock: Lockfile, name: str, source: Table) -> None:
    """Read the locations in a source, registry or patch table. `name` is the crate, and is set only for a patch."""
    for key, kind in _KINDS.items():
        # In a patch, `registry` is a name from [registries].
        if (location := text_at(source, key)) and not (name and key == "registry"):
            _add_location(lock, name, kind, location, (source, key))


def _add_location(lock: Lockfile, name: str, kind: Kind, location: str, at: Position) -> None:
    artifact = location_artifact(name, "", kind, location.removeprefix("sparse+"), at)
    # Relative paths start at the folder that contains .cargo.
    is_relative = artifact.kind == "path" and ":" not in location and not location.startswith(("/", "~", "\\"))
    lock.artifacts.append(artifact._replace(address=f"../{location}") if is_relative else artifact)
