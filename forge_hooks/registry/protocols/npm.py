"""The npm registry, for every JavaScript lockfile."""

import base64
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from forge_hooks.dependencies.hashes import from_hex, from_sri
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.naming import plain_version
from forge_hooks.dependencies.sources import address_or_none, source_key
from forge_hooks.dependencies.syntax import npmrc
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, basic, in_url, stored_for
from forge_hooks.registry.model import (
    ANY_VERSION,
    ListedFile,
    Listing,
    LockedFile,
    LockedPackage,
    NotAskedError,
    Offer,
    Release,
    Source,
    Sources,
    Wanted,
)
from forge_hooks.registry.protocols.base import (
    BaseRegistry,
    earliest,
    hash_pairs,
    load_json,
    of_other_encoding,
    timestamp,
)
from forge_hooks.registry.user_settings import expanded, table

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_JSR = "https://npm.jsr.io/"
# The abbreviated document is smaller, but has no dates. CodeArtifact refuses a request without `*/*`.
_ACCEPT = "application/json, */*; q=0.8"
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
_TARBALL = r"/((?:@[^/]+/)?([^/@]+))/-/(?:[^/]+/)?\2-(\d+\.\d+\.\d[^/]*)\.tgz$"


class Registry(BaseRegistry):
    osv_name = "npm"
    describes_versions = True

    def sources(self, package: LockedPackage) -> Sources:
        if any(artifact.file == "jsr" for artifact in package.artifacts):
            raise NotAskedError("JSR's own registry is not asked")
        is_locked = not package.lock.format.is_settings
        if is_locked and all(one.kind == "configured" and one.hashes is None for one in package.artifacts):
            # Such a package need not have been published at all.
            raise NotAskedError("they are bundled in another package's tarball", may_ask_osv=True)
        recorded = (_registry_of(one.address, package.name) for one in package.artifacts if one.kind == "download")
        if url := next(filter(None, recorded), None):
            return Sources([Source(url, "lockfile")])
        if named := [one.address for one in package.artifacts if one.kind == "index"]:
            return Sources([Source(named[0], "lockfile")])
        if package.name in package.lock.from_unknown_registry:
            raise NotAskedError("the repository does not say which registry their prefix stands for")
        scope = package.name.partition("/")[0] if package.name.startswith("@") else ""
        return Sources([self._configured(package.lock, scope)])

    def mirror_of(self, lock: Lockfile, url: str) -> Source | None:
        """npm reads the public registry's address as "the configured one", unless `replace-registry-host` says else."""
        if not lock.path.endswith(("package-lock.json", "npm-shrinkwrap.json")):
            return None
        setting = "replace-registry-host"
        replaced = self._npmrc.get(setting, "npmjs")
        for file in reversed(list(self.settings_above(lock, [".npmrc"]))):
            replaced = {key: value for key, value, _ in npmrc.entries(file.text)}.get(setting) or replaced
        if replaced == "npmjs":
            is_replaced = source_key(url) == source_key(self.public_url)
        else:
            is_replaced = replaced in ("always", urlsplit(url).hostname) or source_key(replaced) == source_key(url)
        configured = self._configured(lock, "")
        return configured if is_replaced and configured.named_by != "default" else None

    def published_as(self, package: LockedPackage) -> LockedPackage | None:
        """The address says what is installed, whatever name and version the lockfile gives it."""
        for artifact in package.artifacts:
            address = address_or_none(artifact.address) if artifact.kind == "archive" else None
            if address and (tarball := re.search(_TARBALL, unquote(address.path))):
                name, _, version = tarball.groups()
                return LockedPackage(package.lock, name, version, [artifact._replace(kind="download")])
        return None

    def locked_files(self, package: LockedPackage) -> list[LockedFile]:
        files = [file._replace(name="") for file in super().locked_files(package)]
        return [of_other_encoding(file, "tar") for file in files] if package.lock.hashes_uncompressed else files

    def osv_version(self, version: str) -> str:
        return plain_version(version)

    def credentials(self) -> Iterator[Credential]:
        for key, value in self._npmrc.items():
            where, _, setting = key.rpartition(":")
            if setting == "registry":
                yield from in_url(value)
            elif where.startswith("//") and setting == "_authToken":
                yield from stored_for(where, f"Bearer {value}")
            elif where.startswith("//") and setting == "_auth":
                yield from stored_for(where, f"Basic {value}")
            elif where.startswith("//") and setting == "_password":
                yield from stored_for(where, basic(self._npmrc.get(f"{where}:username", ""), _from_base64(value)))
        # A token that Yarn's settings do not tie to a registry is left out: the repository could choose its host.
        entries = [self._yarnrc, *table(self._yarnrc, "npmScopes").values()]
        tied = [(entry.get("npmRegistryServer"), entry) for entry in entries if isinstance(entry, dict)]
        for registry, entry in (*table(self._yarnrc, "npmRegistries").items(), *tied):
            if registry and isinstance(entry, dict) and (authorization := _yarn_authorization(entry)):
                yield from stored_for(expanded(str(registry)), authorization)

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> dict[str, Release]:
        return client.get(url + quote(name, safe="@"), partial(_parse, wanted), _ACCEPT) or {}

    def listing(self, client: "Client", url: str, name: str, constraint: str) -> Listing:
        return Listing(name, client.get(url + quote(name, safe="@"), _parse_offers, _ACCEPT) or [])

    def _configured(self, lock: Lockfile, scope: str) -> Source:
        if lock not in self._registries_by_lock:
            self._registries_by_lock[lock] = self._repository_registries(lock), self._user_registries(lock)
        in_repository, of_user = self._registries_by_lock[lock]
        for key in dict.fromkeys((scope, "")):
            if key in in_repository:
                return Source(in_repository[key], "repository")
            if key in of_user:
                return Source(of_user[key], "user")
            if key == "@jsr":
                return Source(_JSR, "default")
        return Source(self.public_url, "default")

    def _repository_registries(self, lock: Lockfile) -> dict[str, str]:
        """Registries by scope, with "" for the default one, from the files that this package manager reads."""
        registries: dict[str, str] = {}
        for settings in self.settings_above(lock, _settings_names(lock)):
            own = {one.name.removesuffix("/*"): one.address for one in settings.artifacts if one.kind == "index"}
            registries = own | registries
        return registries

    def _user_registries(self, lock: Lockfile) -> dict[str, str]:
        if not (_is_yarn_berry(lock) or (lock.format.is_settings and any(self.settings_above(lock, [".yarnrc.yml"])))):
            return self._npmrc_registries
        entries = {"": self._yarnrc} | {f"@{name}": entry for name, entry in table(self._yarnrc, "npmScopes").items()}
        registries = {
            scope: expanded(str(entry["npmRegistryServer"]))
            for scope, entry in entries.items()
            if isinstance(entry, dict) and entry.get("npmRegistryServer")
        }
        return registries | ({"": url} if (url := os.environ.get("YARN_NPM_REGISTRY_SERVER")) else {})

    @cached_property
    def _registries_by_lock(self) -> dict[Lockfile, tuple[dict[str, str], dict[str, str]]]:
        return {}

    @cached_property
    def _npmrc_registries(self) -> dict[str, str]:
        pairs = ((key.rpartition(":"), value) for key, value in self._npmrc.items())
        return {scope: value for (scope, _, setting), value in pairs if setting == "registry" and value}

    @cached_property
    def _npmrc(self) -> dict[str, str]:
        return user_settings.npm()

    @cached_property
    def _yarnrc(self) -> dict[str, Any]:
        return user_settings.yarn()


def _is_yarn_berry(lock: Lockfile) -> bool:
    return lock.dialect.startswith("berry")


def _settings_names(lock: Lockfile) -> tuple[str, ...]:
    if lock.format.is_settings:
        # A manifest does not say which package manager reads it, so the file of any counts.
        return (".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml", ".npmrc", ".yarnrc")
    if _is_yarn_berry(lock):
        return (".yarnrc.yml",)
    return tuple(name for name in lock.format.settings_files if name != ".yarnrc.yml")


def _registry_of(tarball: str, name: str) -> str | None:
    """The registry's address, which is what precedes the package's name in its tarball's."""
    spellings = [name.replace("@", at).replace("/", slash) for at in ("@", "%40") for slash in ("/", "%2f", "%2F")]
    after_host = tarball.find("/", tarball.find("://") + 3)
    for layout in ("/{}/-/", "/download/{}/", "/{}/"):
        for spelling in spellings:
            if (end := tarball.find(layout.format(spelling), after_host)) > 0:
                # JSR keeps its tarballs below `~/REVISION/`.
                return re.sub(r"/~/\d+/$", "/", tarball[: end + 1])
    return None


def _yarn_authorization(entry: dict[str, Any]) -> str | None:
    if token := expanded(str(entry.get("npmAuthToken") or "")):
        return f"Bearer {token}"
    # Either `user:password`, or that in base64.
    ident = expanded(str(entry.get("npmAuthIdent") or ""))
    return basic(*ident.split(":", 1)) if ":" in ident else f"Basic {ident}" if ident else None


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text).decode()
    except ValueError:
        return ""


class _Version(NamedTuple):
    hashes: dict[str, str]
    is_deprecated: bool
    node_range: str
    has_provenance: bool
    has_install_script: bool
    dependencies: tuple[str, ...]


def _shrink(node: dict[str, Any]) -> Any:
    """Reduce each version's manifest as soon as it is parsed, since a package may have tens of thousands."""
    dist = node.get("dist")
    is_whole_document = any(isinstance(version, _Version) for version in table(node, "versions").values())
    if is_whole_document or not isinstance(dist, dict):
        return node
    hashes = (*from_sri(str(dist.get("integrity") or "")), from_hex("sha1", str(dist.get("shasum") or "")))
    # npm runs node-gyp for a package with a binding.gyp, though it declares no script.
    scripts = (node.get("hasInstallScript"), node.get("gypfile"), *map(table(node, "scripts").get, _INSTALL_SCRIPTS))
    return _Version(
        dict(hash_pairs(hashes)),
        bool(node.get("deprecated")),
        str(table(node, "engines").get("node", "")),
        bool(table(dist, "attestations").get("provenance")),
        any(scripts),
        tuple(map(sys.intern, table(node, "dependencies") | table(node, "optionalDependencies"))),
    )


def _is_deprecated(listed: object) -> bool:
    return isinstance(listed, _Version) and listed.is_deprecated


def _parse_offers(reply: "Reply") -> list[Offer]:
    document = load_json(reply, _shrink)
    times, tags = table(document, "time"), table(document, "dist-tags")
    return [
        Offer(
            version,
            timestamp(times.get(version)),
            listed.is_deprecated,
            tuple(tag for tag, tagged in tags.items() if tagged == version),
            listed.node_range,
        )
        for version, listed in table(document, "versions").items()
    ]


def _parse(wanted: Wanted, reply: "Reply") -> dict[str, Release]:
    document = load_json(reply, _shrink)
    times = table(document, "time")
    if "unpublished" in times and not document.get("versions"):
        return {}
    # A removed version stays in `time`, so only `versions` says what exists.
    versions = {plain_version(version): (version, listed) for version, listed in document["versions"].items()}
    dates = [timestamp(times.get(key)) for key, _ in versions.values()]
    # `created` outlives an unpublished package whose name a stranger then takes, so it only stands in for a lost date.
    first = earliest(dates if all(dates) else [*dates, timestamp(times.get("created"))])
    current = {key: timestamp(times.get(key)) for key, listed in versions.values() if not _is_deprecated(listed)}
    releases = (
        {ANY_VERSION: Release([], first, current or dict.fromkeys(versions))}
        if versions and ANY_VERSION in wanted
        else {}
    )
    for version in wanted:
        if plain_version(version) in versions:
            key, listed = versions[plain_version(version)]
            withdrawn = "deprecated" if listed.is_deprecated else None
            file = ListedFile(
                "",
                listed.hashes,
                timestamp(times.get(key)),
                withdrawn,
                listed.has_provenance,
                listed.has_install_script,
                listed.dependencies,
            )
            releases[version] = Release([file], first, current)
    return releases
