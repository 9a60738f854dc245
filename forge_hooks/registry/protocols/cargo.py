"""Cargo's sparse index."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.sources import source_key
from forge_hooks.dependencies.syntax import toml_file
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, stored_for
from forge_hooks.registry.model import ListedFile, LockedPackage, NotAskedError, Release, Source, Sources, Wanted
from forge_hooks.registry.protocols.base import BaseRegistry, earliest, releases_of, timestamp
from forge_hooks.registry.user_settings import table

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_PUBLIC_GIT_INDEX = "https://github.com/rust-lang/crates.io-index"
_PUBLIC_INDEX = "https://index.crates.io/"
_GIT_INDEX = "their registry has a git index, and only a sparse one can be asked"


class Registry(BaseRegistry):
    osv_name = "crates.io"

    def sources(self, package: LockedPackage) -> Sources:
        if package.lock.format.is_manifest:
            return Sources([self._configured(package.lock, package.artifacts[0].address or "crates-io")])
        url = next((artifact.address for artifact in package.artifacts if artifact.kind == "index"), None)
        if url is None:
            raise NotAskedError("the lockfile names no registry")
        if source_key(url) == source_key(_PUBLIC_GIT_INDEX):
            return Sources([Source(_PUBLIC_INDEX, "default")])
        if f"sparse+{url}" not in package.lock.text:
            raise NotAskedError(_GIT_INDEX)
        return Sources([Source(url, "lockfile")])

    def mirror_of(self, lock: Lockfile, url: str) -> Source | None:
        with suppress(NotAskedError):  # A mirror with a git index cannot be asked, so the public one is.
            if url == _PUBLIC_INDEX and (configured := self._configured(lock, "crates-io")).named_by != "default":
                return configured
        return None

    def _configured(self, manifest: Lockfile, name: str) -> Source:
        """The index that Cargo's settings give to a registry's name, or to the source that replaces it."""
        names = [name]
        while (other := self._setting(manifest, "source", names[-1], "replace-with").url) and other not in names:
            names.append(other)
        for one in reversed(names):
            variable = os.environ.get(f"CARGO_REGISTRIES_{one.replace('-', '_').upper()}_INDEX", "")
            settings = (
                self._setting(manifest, *keys) for keys in (("source", one, "registry"), ("registries", one, "index"))
            )
            for index in (Source(variable, "user"), *settings):
                if index.url.startswith("sparse+"):
                    return index._replace(url=index.url.removeprefix("sparse+"))
                if index.url:
                    raise NotAskedError(_GIT_INDEX)
        if name != "crates-io":
            raise NotAskedError("Cargo's settings do not give their registry's address")
        return Source(_PUBLIC_INDEX, "default")

    def _setting(self, manifest: Lockfile, group: str, name: str, key: str) -> Source:
        """The nearest value of `group.name.key`, or an empty one, with whose settings have it."""
        for file in self.settings_above(manifest, (".cargo/config", ".cargo/config.toml")):
            if not file.unreadable and (value := table(table(self._parse(file.text), group), name).get(key)):
                return Source(str(value), "repository")
        return Source(str(table(table(self._user_config, group), name).get(key, "")), "user")

    @cached_property
    def _parse(self) -> Callable[[str], dict[str, Any]]:
        """Each requirement looks up several settings in the same files."""
        return cache(toml_file.parse)

    @cached_property
    def _user_config(self) -> dict[str, Any]:
        return user_settings.cargo()

    def credentials(self) -> Iterator[Credential]:
        """Cargo stores a token under a registry's name, so only the user's own settings may say what that names."""
        home = user_settings.path_from("CARGO_HOME", ".cargo")
        settings: dict[str, str] = {}
        for file in ("config", "config.toml", "credentials", "credentials.toml"):
            registries = table(user_settings.read_toml(home / file), "registries")
            for name in registries:
                prefix = f"CARGO_REGISTRIES_{name.replace('-', '_').upper()}"
                settings |= {f"{prefix}_{key.upper()}": str(value) for key, value in table(registries, name).items()}
        settings |= os.environ
        for key, index in settings.items():
            if (match := re.fullmatch(r"(CARGO_REGISTRIES_\w+)_INDEX", key)) and f"{match[1]}_TOKEN" in settings:
                yield from stored_for(index, settings[f"{match[1]}_TOKEN"])

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> dict[str, Release]:
        return client.get(url + quote(_index_path(name.lower())), partial(_parse, wanted)) or {}


def _index_path(name: str) -> str:
    if len(name) <= 2:
        return f"{len(name)}/{name}"
    return f"3/{name[0]}/{name}" if len(name) == 3 else f"{name[:2]}/{name[2:4]}/{name}"


def _parse(wanted: Wanted, reply: "Reply") -> dict[str, Release]:
    """The reply has one line of JSON for each version."""
    files = {}
    for line in re.finditer(rb"[^\r\n]+", reply.body):
        entry = json.loads(line[0])
        withdrawn = "yanked" if entry.get("yanked") else None
        hashes = {"sha256": entry["cksum"].lower()}
        files[entry["vers"]] = ListedFile("", hashes, timestamp(entry.get("pubtime")), withdrawn)
    if not files:
        raise ValueError("the reply is empty")
    # Older versions may have no date, and the oldest dated one is then not the first.
    first = earliest(file.published for file in files.values()) if next(iter(files.values())).published else None
    return releases_of(wanted, {version: [file] for version, file in files.items()}, first)
