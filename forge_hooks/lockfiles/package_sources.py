"""Works out whether each locked package comes from a private source, by its address or else by the settings."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from forge_hooks.codes.lockfiles import SOURCE_ASSUMED
from forge_hooks.dependencies.ecosystems import REQUIREMENTS, Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import address_or_none, folders_above, source_name, source_of
from forge_hooks.findings import Fix
from forge_hooks.lockfiles.trust import is_public
from forge_hooks.util.addresses import FORGES
from forge_hooks.util.text import count

_COMMUNITY_CHANNELS = frozenset({"conda-forge", "bioconda"})
_ALL_PACKAGES = ""


class Sources(NamedTuple):
    """Where one version of a package may be fetched from. A local folder or a forge's repository is neither kind."""

    private: frozenset[str] = frozenset()
    public: bool = False
    is_from_settings: bool = False


class PackageSources:
    """The packages of one lockfile, with the settings that apply to it in its snapshot."""

    def __init__(self, lock: Lockfile, lockfiles: LockfileSet, includers: Sequence[str] = ()) -> None:
        self.lock = lock
        self._ecosystem = lock.format.ecosystem
        self._lockfiles = lockfiles
        self._includers = includers

    @cached_property
    def releases(self) -> dict[str, dict[str, list[Artifact]]]:
        """The artifacts by `name_key` and version. For a manifest, the names that it asks a registry for."""
        releases: defaultdict[str, dict[str, list[Artifact]]] = defaultdict(dict)
        for artifact in self.lock.requirements if self.lock.format.is_settings else self.lock.artifacts:
            if artifact.name:
                releases[self._ecosystem.name_key(artifact.name)].setdefault(artifact.version, []).append(artifact)
        return dict(releases)

    def of(self, release: list[Artifact], file_hosts: Collection[str] = ()) -> Sources:
        """An index says more than the addresses of its files, and those more than the settings."""
        indexes = [artifact for artifact in release if artifact.kind in ("index", "public")]
        located = indexes or [artifact for artifact in release if artifact.kind != "configured"]
        if located:
            return _sources_at(located, self.lock.ecosystem_of(located[0]), file_hosts)
        name = release[0].name
        if self.lock.format.is_settings and release[0].address:
            return Sources(frozenset([f"the registry {release[0].address}"]))
        if origin := self.lock.origins.get(name):
            return Sources(frozenset([origin.place])) if origin.is_private else Sources(public=True)
        scope = name.partition("/")[0] + "/*"
        for key in (name, scope.lower(), scope):
            if key in self._settings:
                return _sources_at(self._settings[key], self.lock.ecosystem_of(release[0]))._replace(
                    is_from_settings=True
                )
        return self._default_sources

    def without_registry(self) -> list[Artifact]:
        """The packages for which nothing in the repository names a registry."""
        return [
            each
            for each in self.lock.artifacts
            if each.kind == "configured"
            and self._settings.keys().isdisjoint((_ALL_PACKAGES, each.name, f"{each.name.partition('/')[0]}/*"))
        ]

    @cached_property
    def _default_sources(self) -> Sources:
        indexes = [index for index in self._settings.get(_ALL_PACKAGES, ()) if self._serves_all_packages(index)]
        sources = _sources_at(indexes, self.lock.ecosystem_of(next(iter(indexes), None)))
        replaces_public = any(index.index_role not in ("extra", "links") for index in indexes)
        return Sources(sources.private, sources.public or not replaces_public, is_from_settings=True)

    def _serves_all_packages(self, index: Artifact) -> bool:
        """Outside npm's settings, an index with no role serves only some packages."""
        return bool(index.index_role) or self._ecosystem.purl_type == "npm"

    @cached_property
    def _settings(self) -> dict[str, list[Artifact]]:
        """The registries by package, `@scope/*` or `_ALL_PACKAGES`. The nearest folder that names one decides."""
        lock = self.lock
        own_files = self._lockfiles.with_includes([lock.path, *self._includers])
        settings = _registries(own_files)
        names = lock.settings_files
        if lock.format.is_settings:  # Any of the ecosystem's package managers may install from a manifest.
            names = tuple(dict.fromkeys(name for each in self._ecosystem.formats for name in each.settings_files))
        for folder in folders_above(lock.path):
            paths = [posixpath.join(folder, name) for name in names]
            settings = _registries(self._lockfiles.with_includes(paths)) | settings
        return settings

    @cached_property
    def possible_file_hosts(self) -> set[str]:
        """The hosts that serve unscoped packages as the public registry's file host does, and that no setting names."""
        if not self.lock.format.has_file_host:
            return set()
        named = (address_or_none(index.address) for indexes in self._settings.values() for index in indexes)
        named_hosts = {address.host for address in named if address}
        hosts = set()
        for versions in self.releases.values():
            for release in versions.values():
                download = release[0]
                if download.kind != "download" or download.name.startswith("@"):
                    continue
                address = address_or_none(download.address)
                if not address or address.host in named_hosts or is_public(download, address, self._ecosystem):
                    continue
                if not source_of(download, address).segments:
                    hosts.add(address.host)
        return hosts


def includers_among(paths: Iterable[str], lockfiles: LockfileSet) -> dict[str, list[str]]:
    """For each requirements file, those of the paths that include it, and so set its index."""
    includers = defaultdict(list)
    for path in paths:
        for included in lockfiles.with_includes([path])[1:]:
            includers[included.path].append(path)
    return includers


def unnamed_registry_warnings(
    locks: Iterable[Lockfile], files: LockfileSet, parents: Sequence[LockfileSet]
) -> dict[Lockfile, list[LockfileProblem]]:
    """Only warnings, since each user's own settings may name a registry."""

    @cache
    def includers(lockfiles: LockfileSet) -> dict[str, list[str]]:
        return includers_among([lock.path for lock in lockfiles.find(REQUIREMENTS.__eq__)], lockfiles)

    def packages_in(lock: Lockfile | None, lockfiles: LockfileSet) -> dict[tuple[str, str], Artifact]:
        if not lock or lock.unreadable or not lock.settings_files:
            return {}
        above = includers(lockfiles).get(lock.path, ()) if lock.format == REQUIREMENTS else ()
        return {each[:2]: each for each in PackageSources(lock, lockfiles, above).without_registry()}

    warnings = {}
    for lock in locks:
        known = {key for parent in parents for key in packages_in(parent.get(lock.path), parent)}
        if new := [artifact for key, artifact in packages_in(lock, files).items() if key not in known]:
            number = count(len(new), "package")
            text = (
                f"no registry is named for {number}, and the default is the public one, which the policy does not allow"
            )
            where = "this file, with --index-url" if lock.format == REQUIREMENTS else " or ".join(lock.settings_files)
            fix = Fix(f"name your registry in {where}, and commit that")
            warnings[lock] = [LockfileProblem(SOURCE_ASSUMED, text, new[0].at, severity="warning", fix=fix)]
    return warnings


def registry_settings(lock: Lockfile) -> list[Artifact]:
    """The artifacts that name a registry for packages, and lock none."""
    return [artifact for artifact in lock.artifacts if artifact.kind == "index" and not artifact.version]


def _registries(files: Iterable[Lockfile]) -> dict[str, list[Artifact]]:
    registries: dict[str, list[Artifact]] = {}
    for file in files:
        for index in registry_settings(file):
            registries.setdefault(index.name, []).append(index)
    return registries


def _sources_at(artifacts: list[Artifact], ecosystem: Ecosystem, file_hosts: Collection[str] = ()) -> Sources:
    private, public = set(), False
    for artifact in artifacts:
        if _is_public(artifact, ecosystem, file_hosts):
            public = True
        elif _can_be_private(artifact, ecosystem):
            private.add(source_name(artifact))
    return Sources(frozenset(private), public)


def _is_public(artifact: Artifact, ecosystem: Ecosystem, file_hosts: Collection[str]) -> bool:
    address = address_or_none(artifact.address)
    if address is None:
        return artifact.kind == "public"
    if not ecosystem.has_registry and address.on_forge().host in FORGES:
        return True
    if artifact.kind == "channel" and not _COMMUNITY_CHANNELS.isdisjoint(address.segments):
        return True
    return (artifact.kind == "download" and address.host in file_hosts) or is_public(artifact, address, ecosystem)


def _can_be_private(artifact: Artifact, ecosystem: Ecosystem) -> bool:
    """A fork, a local copy or a preview build usually stands in for a public package until its next release."""
    if artifact.kind in ("index", "channel", "download", "image"):
        return True
    # Composer's registries serve archives, at any address.
    is_source = artifact.kind == "git" or (artifact.kind == "archive" and ecosystem.purl_type == "composer")
    address = address_or_none(artifact.address) if is_source else None
    return address is not None and address.on_forge().host not in FORGES
