"""What a package manager's command would fetch, in the terms that the lockfile gate uses for a file."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from forge_hooks.dependencies.ecosystems import REQUIREMENTS, Format, format_of
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.util.snapshot import Snapshot

Resolver = Literal["npm", "pnpm", "yarn", "berry", "pip", "uv", "highest"]
"""Whose way of picking a version applies."""


class Preferences(NamedTuple):
    """What decides, beside its range, which version of a package is picked."""

    resolver: Resolver = "highest"
    published_before: float = math.inf
    """From the package manager's own minimum age, in seconds since 1970."""
    exempt_from_age: tuple[str, ...] = ()
    """Globs of names."""
    prereleases: bool = False
    lowest: bool = False
    default_tag: str = "latest"
    runtime: Callable[[], str | None] = lambda: None
    """Finds the version of Node or Python that the packages are for."""


class Install(NamedTuple):
    manifest: str
    """Where the project has or would have its manifest, as a path in `settings`. It also tells the ecosystem."""
    settings: Snapshot
    """The files that this package manager reads, as they are on disk."""
    packages: list[Artifact]
    """Each is a name with a `constraint`, or an address."""
    registries: list[Artifact]
    """Those that the command chooses, each with an `index_role`. One for a scope is named `@scope/*`."""
    tls_switches: list[tuple[str, str]]
    """The options that switch certificate checks off, each with its host, or with "" for all."""
    preferences: Preferences

    def as_empty_file(self) -> Lockfile:
        """It stands where the manifest is, so that the settings and the exceptions for that folder apply."""
        return Lockfile(self.manifest, manifest_format(self.manifest), self.settings)


def manifest_format(path: str) -> Format:
    return format_of(path) or REQUIREMENTS
