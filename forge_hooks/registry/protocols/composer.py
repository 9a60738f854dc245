"""Composer repositories. They list a repository and a commit for each version, and seldom a hash."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urljoin

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.sources import address_or_none, repository_of, source_key
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, basic, in_url, stored_for
from forge_hooks.registry.model import (
    ANY_VERSION,
    Answer,
    CannotTellError,
    ListedFile,
    Listing,
    LockedFile,
    LockedPackage,
    NoAnswerError,
    NotAskedError,
    Offer,
    Source,
    Sources,
    Wanted,
)
from forge_hooks.registry.protocols.base import (
    BaseRegistry,
    earliest,
    hash_pairs,
    load_json,
    registry_key,
    releases_of,
    timestamp,
)
from forge_hooks.registry.user_settings import items, table
from forge_hooks.util.addresses import FORGES

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_PUBLIC_API = "https://repo.packagist.org/"
_PUBLIC_NAMES = ("packagist", "packagist.org")
_VERSION_CONTROL = ("vcs", "git", "github", "gitlab", "bitbucket", "git-bitbucket", "hg", "svn", "fossil")
_MAX_INCLUDES = 200


class _Index(NamedTuple):
    """A repository's packages.json."""

    template: str
    """The address of a package's versions, with `%package%` for its name."""
    has_branches_apart: bool
    """Whether it has the metadata of Composer 2, where `NAME~dev` lists the branches."""
    inline: dict[str, Any]
    """The packages whose versions it lists itself."""
    available: list[Any]
    """The names and patterns of the packages that it has. Empty if it does not say."""
    hashes: dict[str, str]
    """By package, what stands for `%hash%` in the template."""
    includes: list[str]
    """The paths of further files like it."""

    def addresses_of(self, name: str, wanted: Wanted) -> list[str]:
        if "%hash%" in self.template and name not in self.hashes:
            return []
        if not (self.template and _matches(name, self.available or ["*"])):
            return []
        template = self.template.replace("%hash%", quote(self.hashes.get(name, "")))
        # A package may have only branches.
        with_branches = self.has_branches_apart and any(one == ANY_VERSION or _is_branch(one) for one in wanted)
        suffixes = ("", "~dev") if with_branches else ("",)
        return [template.replace("%package%", quote(name) + suffix) for suffix in suffixes]


class Registry(BaseRegistry):
    osv_name = "Packagist"
    public_apis = (_PUBLIC_API,)
    max_requests = 20

    _index_lock = threading.Lock()

    def serves(self, package: LockedPackage) -> bool:
        return True  # A Composer registry points at git repositories and archives elsewhere.

    def sources(self, package: LockedPackage) -> Sources:
        registries, may_be_elsewhere, uses_public = [], False, True
        own = [(entry, Source("", "repository")) for entry in _repositories(_manifest(package.lock))]
        for entry, source in (*own, *((entry, Source("", "user")) for entry in _repositories(self._user_config))):
            kind, url = entry.get("type"), str(entry.get("url", ""))
            if any(entry.get(name) is False for name in _PUBLIC_NAMES):
                uses_public = False
            elif kind == "composer" and "://" in url:
                if _may_serve(entry, package.name):
                    registries.append(source._replace(url=url.removesuffix("packages.json")))
                    if entry.get("canonical") is False:
                        self._not_canonical.add(registry_key(registries[-1].url))
            elif kind in _VERSION_CONTROL:
                if package.lock.format.is_manifest:
                    raise NotAskedError("a repository that composer.json names may have them")
                if any(source_key(url) == source_key(artifact.address) for artifact in package.artifacts):
                    raise NotAskedError("composer.json takes them from their repository")
            elif kind == "package":
                inline = entry.get("package")
                definitions = inline if isinstance(inline, list) else [inline]
                if any(isinstance(one, dict) and str(one.get("name")).lower() == package.name for one in definitions):
                    raise NotAskedError("composer.json defines them itself")
            elif kind != "path":
                may_be_elsewhere = True
        return Sources([*registries, *([Source(_PUBLIC_API, "default")] if uses_public else [])], may_be_elsewhere)

    def confirms_move(self, package: LockedPackage, earlier: Iterable[Lockfile]) -> bool:
        """Only if the name leads to the registry that it led to before. Another one's package is a namesake."""
        try:
            first, *others = (self.sources(package._replace(lock=lock)) for lock in (package.lock, *earlier))
        except (NotAskedError, NoAnswerError):
            return False
        is_canonical = all(registry_key(source.url) not in self._not_canonical for source in first.registries[:-1])
        return is_canonical and all(sources == first for sources in others)

    def locked_files(self, package: LockedPackage) -> list[LockedFile]:
        """The source and the archive. For a branch, only the repository has to be the same."""
        files = []
        for artifact in package.artifacts:
            if artifact.kind == "git":
                commit = () if not artifact.commit else (("commit", artifact.commit.lower()),)
                files.append(LockedFile("source", (_place(artifact.address, is_archive=False), *commit), artifact))
            elif artifact.hashes is not None:
                hashes = (_place(artifact.address, is_archive=True), *hash_pairs(artifact.hashes))
                files.append(LockedFile("dist", hashes, artifact))
        return list(map(_on_branch, files)) if _is_branch(package.version) else files

    def credentials(self) -> Iterator[Credential]:
        try:
            from_environment = json.loads(os.environ.get("COMPOSER_AUTH") or "{}")
        except ValueError:
            raise NoAnswerError("COMPOSER_AUTH is not valid JSON", "correct that variable") from None
        for auth in (from_environment, user_settings.composer("auth.json"), table(self._user_config, "config")):
            yield from _logins(auth)
        for entry in _repositories(self._user_config):
            yield from in_url(str(entry.get("url", "")))

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> Mapping[str, Answer]:
        versions = self._entries(client, url, name, wanted)
        listed = {str(entry["version"]).removeprefix("v"): _listed_files(entry) for entry in versions}
        # The dates of branches alone would not show when the package was first published.
        dates = (file.published for version, files in listed.items() if not _is_branch(version) for file in files)
        first = earliest(dates)
        spelled = {version: listed[key] for version in wanted if (key := version.removeprefix("v")) in listed}
        releases = releases_of(wanted, listed | spelled, first)
        # Composer looks no further than the first repository that has the name, which keeps a public namesake out.
        is_last = versions and registry_key(url) not in self._not_canonical
        return {version: releases.get(version) for version in wanted} if is_last else releases

    def listing(self, client: "Client", url: str, name: str, constraint: str) -> Listing:
        """Composer installs an abandoned package like any other."""
        entries = self._entries(client, url, name, {ANY_VERSION: set()})
        return Listing(name, [Offer(str(one["version"]), timestamp(one.get("published-time"))) for one in entries])

    def _entries(self, client: "Client", url: str, name: str, wanted: Wanted) -> list[dict[str, Any]]:
        index = self._index(client, url)
        versions = _versions(index.inline.get(name) or [])
        for address in index.addresses_of(name, wanted):
            versions += client.get(address, partial(_parse, name)) or []
        return versions

    def _index(self, client: "Client", url: str) -> _Index:
        """Requested once for each repository."""
        with self._index_lock:
            if url not in self._indexes:
                try:
                    self._indexes[url] = _load_index(client, url)
                except NoAnswerError as error:
                    self._indexes[url] = error
        index = self._indexes[url]
        if isinstance(index, NoAnswerError):
            raise index
        return index

    @cached_property
    def _indexes(self) -> dict[str, _Index | NoAnswerError]:
        return {}

    @cached_property
    def _not_canonical(self) -> set[object]:
        return set()

    @cached_property
    def _user_config(self) -> dict[str, Any]:
        return user_settings.composer("config.json")


def _logins(auth: object) -> Iterator[Credential]:
    for kind in ("bearer", "http-basic", "gitlab-token", "gitlab-oauth"):
        for host, login in table(auth, kind).items():
            fields = login if isinstance(login, dict) else {"token": login}
            user, secret = str(fields.get("username", "")), str(fields.get("password", fields.get("token", "")))
            if kind == "http-basic" or user:
                yield from stored_for(host, basic(user, secret))
            elif kind == "gitlab-token":
                yield from (one._replace(header="PRIVATE-TOKEN") for one in stored_for(host, secret))
            else:
                yield from stored_for(host, f"Bearer {secret}")


def _manifest(lock: Lockfile) -> object:
    try:
        return json.loads(lock.sibling("composer.json") or "{}")
    except (ValueError, RecursionError):
        raise NoAnswerError("composer.json, which names the registries, cannot be read", "correct it") from None


def _repositories(settings: object) -> list[dict[str, Any]]:
    """The entries of `repositories`, which may be a list or a table by name."""
    listed = settings.get("repositories") if isinstance(settings, dict) else None
    if isinstance(listed, dict):
        # An entry with the public repository's name takes its place.
        replaced = [{name: False} for name in _PUBLIC_NAMES if name in listed]
        listed = [*listed.values(), *replaced]
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def _is_branch(version: str) -> bool:
    return version.startswith("dev-") or version.endswith("-dev")


def _may_serve(repository: dict[str, Any], name: str) -> bool:
    return _matches(name, items(repository, "only") or ["*"]) and not _matches(name, items(repository, "exclude"))


def _matches(name: str, patterns: list[Any]) -> bool:
    globs = [str(pattern).lower() for pattern in patterns]
    return name in globs or any(fnmatchcase(name, glob) for glob in globs if "*" in glob)


def _on_branch(file: LockedFile) -> LockedFile:
    """An archive that is not on a forge has a new address for each commit."""
    fixed = 1 if file.name == "source" or _is_on_forge(file.artifact.address) else 0
    return file._replace(hashes=file.hashes[:fixed], branch_hashes=file.hashes[fixed:])


def _is_on_forge(url: str) -> bool:
    address = address_or_none(url)
    return address is not None and address.on_forge().host in FORGES


def _place(url: str, *, is_archive: bool) -> tuple[str, str]:
    """An address in the form of a hash, so that it is compared like one, and no token in it reaches the cache."""
    address = address_or_none(url)
    if address is None:
        place = url
    elif _is_on_forge(url) or not is_archive:
        place = repository_of(address).place.lower()
    else:
        place = f"{address.host}:{address.port}{address.path}"
    return "address", hashlib.sha256(place.encode(errors="replace")).hexdigest()


def _load_index(client: "Client", url: str) -> _Index:
    index = client.get(f"{url}packages.json", _parse_index)
    if index is None:
        raise NoAnswerError("the Composer repository has no packages.json", "check its address")
    # The list grows as it is read, since an included file may include others.
    for number, path in enumerate(index.includes):
        if number == _MAX_INCLUDES:
            raise CannotTellError(f"their Composer repository's index has more than {_MAX_INCLUDES} files")
        part = client.get(urljoin(url, path), _parse_index)
        if part is None:
            raise NoAnswerError("a file that the Composer repository's packages.json includes is missing")
        for name, versions in part.inline.items():
            index.inline[name] = _versions(index.inline.get(name) or []) + _versions(versions)
        index.hashes.update(part.hashes)
        index.includes.extend(part.includes)
    return index


def _parse_index(reply: "Reply") -> _Index:
    index = load_json(reply)
    inline = table(index, "packages")
    for versions in inline.values():
        _versions(versions)
    available = items(index, "available-packages") + items(index, "available-package-patterns")
    for key in ("metadata-url", "providers-lazy-url"):
        if index.get(key):
            return _Index(urljoin(reply.url, index[key]), key == "metadata-url", inline, available, {}, [])
    if not index.keys() & {"packages", "includes", "providers", "provider-includes"}:
        raise ValueError("the reply lists no packages")
    template = urljoin(reply.url, index["providers-url"]) if index.get("providers-url") else ""
    hashes = {name: str(entry["sha256"]) for name, entry in table(index, "providers").items()}
    includes = [path.replace("%hash%", entry["sha256"]) for path, entry in table(index, "provider-includes").items()]
    return _Index(template, False, inline, available, hashes, [*includes, *table(index, "includes")])


def _parse(name: str, reply: "Reply") -> list[dict[str, Any]]:
    document = load_json(reply)
    versions = (document["packages"] or {}).get(name) or []
    return _versions(versions, is_minified=bool(document.get("minified")))


def _versions(listed: Any, is_minified: bool = False) -> list[dict[str, Any]]:
    """In a minified list, each entry has only what differs from the one before."""
    versions: list[dict[str, Any]] = []
    for entry in listed.values() if isinstance(listed, dict) else listed:
        entry = (versions[-1] if is_minified and versions else {}) | entry
        versions.append({key: value for key, value in entry.items() if value != "__unset"})
        if "version" not in versions[-1]:
            raise ValueError("an entry has no version")
    return versions


def _listed_files(entry: dict[str, Any]) -> list[ListedFile]:
    # `time` comes from the author's repository and can be backdated, so only the registry's own clock is used.
    published = timestamp(entry.get("published-time"))
    withdrawn = "abandoned" if entry.get("abandoned") else None
    files = []
    for name in ("source", "dist"):
        if node := table(entry, name):
            hashes = dict([_place(str(node.get("url")), is_archive=name == "dist")])
            for algorithm, key in (("commit", "reference"), ("sha1", "shasum")):
                if node.get(key):
                    hashes[algorithm] = str(node[key]).lower()
            files.append(ListedFile(name, hashes, published, withdrawn))
    return files
