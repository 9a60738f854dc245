"""Tracks which aliases and URLs a JavaScript project and its packages ask for.

A lockfile may install a package under another name, or from a URL, only if something declares that.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from forge_hooks.dependencies.formats.node import Spec, overridden_name, parse_spec, unlocked_artifact, without_name
from forge_hooks.dependencies.model import Alias, Lockfile, Position, Table, table_at
from forge_hooks.dependencies.sources import source_key

INSTALLED_GROUPS = ("dependencies", "optionalDependencies", "peerDependencies")
ALL_GROUPS = (*INSTALLED_GROUPS, "devDependencies")


class Declarations:
    """Collects the alias and URL specifiers of one lockfile, and of the package.json beside it."""

    def __init__(self, lock: Lockfile) -> None:
        self._lock = lock
        self._requested: set[tuple[str, str]] = set()
        self._remote_specs: list[tuple[str, Spec, Position]] = []

    def add(
        self,
        node: Table,
        groups: tuple[str, ...],
        parent: tuple[str, str] | None,
        is_bundled: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """Record the specifiers in dependency groups. `parent` is the package's name and version, or None if local.

        `is_bundled` tells which dependencies arrive inside a tarball, so that nothing is installed from their URLs.
        """
        for group in groups:
            if group in node:
                specs = table_at(node, group)
                for name, text in specs.items():
                    if isinstance(text, str) and (":" in text or "/" in text):
                        spec = parse_spec(without_name(text))
                        if spec.is_remote and is_bundled(name):
                            self._requested.add((name, spec.target))
                        else:
                            self.add_spec(name, spec, (specs, name), parent)

    def add_spec(self, name: str, spec: Spec, at: Position, parent: tuple[str, str] | None) -> None:
        """Record one specifier, if it is an alias or a URL."""
        if spec.is_remote:
            self._remote_specs.append((name, spec, at))
        elif spec.kind != "alias" or spec.target == name:
            return
        self._requested.add((name, spec.target))
        if parent and (spec.kind == "alias" or spec.target.endswith(".tgz")):
            self._lock.aliases[Alias(parent, name, spec.target)] = at

    def add_root(self, node: Table) -> None:
        """Record the lockfile's copy of the project's specifiers, except those that package.json contradicts."""
        for group in ALL_GROUPS:
            specs = table_at(node, group)
            for name, text in specs.items():
                if isinstance(text, str) and (":" in text or "/" in text):
                    spec = parse_spec(text)
                    if spec.kind == "git" or not self.manifest or self.manifest_declares(name, spec.target):
                        self.add_spec(name, spec, (specs, name), None)

    def declares(self, name: str, target: str) -> bool:
        """Whether the project or any package asks for `target`, a package or a URL, to be installed as `name`."""
        return (name, target) in self._requested or self.manifest_declares(name, target)

    def manifest_declares(self, name: str, target: str) -> bool:
        """Whether package.json asks for `target` to be installed as `name`."""
        return target in self._manifest_targets.get(name, ())

    @cached_property
    def manifest(self) -> Table:
        """The package.json beside the lockfile, or an empty table if it is missing or invalid."""
        try:
            manifest = json.loads(self._lock.sibling("package.json") or "{}")
        except (ValueError, RecursionError):
            return {}  # no package manager would install from it
        return manifest if isinstance(manifest, dict) else {}

    @cached_property
    def _manifest_targets(self) -> dict[str, set[str]]:
        """Map each name in package.json, overrides included, to the ranges, packages or URLs that it asks for."""
        targets = defaultdict(set)
        queue = [("", self.manifest.get(group)) for group in (*ALL_GROUPS, "overrides", "resolutions")]
        for selector, value in queue:
            if isinstance(value, dict):
                queue += [(selector if key == "." else key, inner) for key, inner in value.items()]
            elif isinstance(value, str):
                targets[overridden_name(selector)].add(parse_spec(value).target)
        return targets

    def add_unlocked_urls(self) -> None:
        """Add an artifact for each URL that is requested but not locked, since the package manager would fetch it."""
        if not self._remote_specs:
            return
        names = {name for name, _, _ in self._remote_specs}
        artifacts = self._lock.artifacts
        locked_urls = {artifact.address for artifact in artifacts}
        locked_sources = {
            (artifact.name, source_key(artifact.address)) for artifact in artifacts if artifact.name in names
        }
        for name, spec, at in self._remote_specs:
            is_overridden = name in self._manifest_targets and not self.manifest_declares(name, spec.target)
            is_locked = spec.target in locked_urls or (name, source_key(spec.target)) in locked_sources
            if not is_overridden and not is_locked:
                self._lock.artifacts.append(unlocked_artifact(name, spec, at))
