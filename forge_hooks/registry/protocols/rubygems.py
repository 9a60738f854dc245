"""The compact index of RubyGems."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, basic, in_url, stored_for
from forge_hooks.registry.model import (
    CannotTellError,
    ListedFile,
    LockedPackage,
    NoAnswerError,
    NotAskedError,
    Release,
    Source,
    Sources,
    Wanted,
)
from forge_hooks.registry.protocols.base import BaseRegistry, earliest, releases_of, timestamp
from forge_hooks.util.addresses import unquote

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_OLDER_INDEXES = ("specs.4.8.gz", "api/v1/dependencies")
_UNKNOWN_PATH = (400, 403, 405, 501)
"""What some servers answer in place of 404."""


class Registry(BaseRegistry):
    osv_name = "RubyGems"

    def sources(self, package: LockedPackage) -> Sources:
        remotes = dict.fromkeys(artifact.address for artifact in package.artifacts if artifact.kind == "index")
        if not remotes and package.lock.format.is_manifest:
            # `gem install` has no Gemfile to name one.
            own = user_settings.items(user_settings.read_yaml(user_settings.path_from("GEMRC", ".gemrc")), ":sources")
            return Sources([Source(str(url), "user") for url in own] or [Source(self.public_url, "default")])
        if not remotes:
            raise NotAskedError("the lockfile names no registry")
        return Sources([Source(url, "lockfile") for url in remotes])

    def mirror_of(self, lock: Lockfile, url: str) -> Source | None:
        for source in ("all", url, url.rstrip("/"), urlsplit(url).hostname):
            if mirror := self._settings.get(f"mirror.{source}".lower()):
                return Source(mirror, "user")
        return None

    def credentials(self) -> Iterator[Credential]:
        """Bundler stores a login under the source's host or URL."""
        for key, value in self._settings.items():
            if key.startswith("mirror."):
                yield from in_url(value)
            elif re.fullmatch(r"(?:https?://)?[a-z0-9-]+(?:\.[\w.:/-]+|:\d+/.*)", key):
                user, _, password = value.partition(":")
                yield from stored_for(key, basic(unquote(user), unquote(password)), any_port="/" not in key)

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> dict[str, Release]:
        try:
            releases = client.get(f"{url}info/{quote(name, safe='')}", partial(_parse, wanted))
        except NoAnswerError as error:
            if error.status in _UNKNOWN_PATH:
                self._require_compact_index(client, url)
            raise
        if releases is None:
            self._require_compact_index(client, url)
        return releases or {}

    def _require_compact_index(self, client: "Client", url: str) -> None:
        """Without `versions`, Bundler falls back to the older indexes, so a failure of `info` says nothing."""
        if url not in self._has_only_older_index:
            is_compact = url == self.public_url or _has(client, f"{url}versions")
            is_older = not is_compact and any(_has(client, url + path) for path in _OLDER_INDEXES)
            self._has_only_older_index[url] = is_older
        if self._has_only_older_index[url]:
            raise CannotTellError("their gem server has no compact index")

    @cached_property
    def _has_only_older_index(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _settings(self) -> dict[str, str]:
        """Bundler writes a key's `.` as `__`, and its `-` as `___`."""
        return {
            key.removeprefix("BUNDLE_").replace("___", "-").replace("__", ".").lower(): value
            for key, value in user_settings.bundler().items()
        }


def _has(client: "Client", url: str) -> bool:
    try:
        return client.has(url)
    except NoAnswerError as error:
        if error.status in _UNKNOWN_PATH:
            return False
        raise


def _parse(wanted: Wanted, reply: "Reply") -> dict[str, Release]:
    """After `---`, each line is `VERSION[-PLATFORM] DEPENDENCIES|checksum:HEX,created_at:TIME`."""
    lines = reply.body.decode().splitlines()
    files = defaultdict(list)
    for line in filter(None, lines[lines.index("---") + 1 :]):
        version, _, platform = line.partition(" ")[0].partition("-")
        fields = dict(field.partition(":")[::2] for field in line.partition("|")[2].split(","))
        hashes = {"sha256": fields["checksum"].lower()} if fields.get("checksum") else {}
        # A gem that is named by its content has that name in place of the platform, and the platform in a field.
        for file in dict.fromkeys((platform, fields.get("platform", platform).lstrip("= "))):
            files[version].append(ListedFile(file, hashes, timestamp(fields.get("created_at"))))
    first = earliest(file.published for platforms in files.values() for file in platforms)
    return releases_of(wanted, files, first)
