"""Python's simple index (PEP 503, 691 and 700), for every Python lockfile."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.naming import is_distribution, is_python_file_of, python_name
from forge_hooks.dependencies.sources import address_or_none
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import Credential, basic, in_netrc, in_url, stored_for
from forge_hooks.registry.model import (
    ANY_VERSION,
    ListedFile,
    Listing,
    LockedFile,
    LockedPackage,
    NoAnswerError,
    Offer,
    Release,
    Source,
    Sources,
    Wanted,
)
from forge_hooks.registry.protocols.base import BaseRegistry, earliest, load_json, of_other_encoding, timestamp
from forge_hooks.util.addresses import unquote

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.2, text/html; q=0.1"
_PYTORCH = "https://download.pytorch.org/"
_WITHDRAWN_STATUSES = ("archived", "deprecated", "quarantined")


class _Project(NamedTuple):
    files: list[ListedFile]
    status: object = None
    """As in PEP 792."""
    requires_python: Mapping[str, str | None] = {}
    """By the file's name."""


class Registry(BaseRegistry):
    osv_name = "PyPI"
    describes_versions = True
    combines_registries = True

    def sources(self, package: LockedPackage) -> Sources:
        settings = self._index_settings(package.lock)
        if recorded := [artifact.address for artifact in package.artifacts if artifact.kind == "index"]:
            self._flat_indexes.update(one.address.rstrip("/") for one in settings if one.index_role == "links")
            return Sources([Source(url, "lockfile") for url in dict.fromkeys(recorded)])
        if own := [one.address for one in settings if one.name == package.name and one.kind == "index"]:
            return Sources([Source(own[0], "repository")])
        general = [one for one in settings if one.index_role or (one.in_manifest and not one.name)]
        if any(artifact.kind == "public" for artifact in package.artifacts):
            general = [one for one in general if one.index_role == "default"]
        indexes = [one for one in general if one.kind == "index" and one.index_role != "links"]
        registries = [Source(one.address, "repository") for one in indexes]
        default_url, extra_urls = self._user_indexes
        registries += [Source(url, "user") for url in extra_urls]
        if not any(one.index_role == "default" for one in general):
            public = Source(f"{self.public_url}simple/", "default")
            registries.append(Source(default_url, "user") if default_url else public)
        return Sources(registries, may_be_elsewhere=len(indexes) < len(general))

    def mirror_of(self, lock: Lockfile, url: str) -> Source | None:
        """The index in the machine's pip.conf, for a file that pip would otherwise install from the public one."""
        if lock.format != REQUIREMENTS or url != f"{self.public_url}simple/" or self._user_indexes[0]:
            return None
        if any(one.index_role == "default" for one in self._index_settings(lock)):
            return None
        return Source(self._machine_index, "machine") if self._machine_index else None

    def published_as(self, package: LockedPackage) -> LockedPackage | None:
        """A release's file on the host of an index in use, or on the one that serves that index's other packages."""
        artifact = package.artifacts[0]
        if artifact.kind != "archive" or not (address := address_or_none(artifact.address)):
            return None
        file = unquote(address.path.rpartition("/")[2])
        version = _version_in(file, package.name) if is_python_file_of(file, package.name, "") else None
        if not version:
            return None
        index_of = {one.name: one.address for one in package.lock.artifacts if one.kind == "index"}
        served = [(one.address, index_of.get(one.name)) for one in package.lock.artifacts if one.kind == "download"]
        served += [(index, index) for index in index_of.values()]
        for url, index in served:
            if index and (known := address_or_none(url)) and known[:3] == address[:3]:
                source = artifact._replace(kind="index", address=index, hashes=None)
                download = artifact._replace(kind="download", file=file)
                return package._replace(version=version, artifacts=[source, download])
        return None

    def locked_files(self, package: LockedPackage) -> list[LockedFile]:
        return [_as_wheel(file) if file.name.endswith(".whl.zst") else file for file in super().locked_files(package)]

    def credentials(self) -> Iterator[Credential]:
        default_url, extra_urls = self._user_indexes
        for url in (default_url, self._machine_index, *extra_urls, *(str(index["url"]) for index in self._uv_indexes)):
            yield from in_url(url)
        for name, url in self._named_indexes.items():
            prefix = f"UV_INDEX_{re.sub(r'[^A-Za-z0-9]', '_', name).upper()}"
            if password := os.environ.get(f"{prefix}_PASSWORD"):
                yield from stored_for(url, basic(os.environ.get(f"{prefix}_USERNAME", ""), password))
        yield from in_netrc()

    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> dict[str, Release]:
        files, status, _ = self._project(client, url, name)
        first = earliest(file.published for file in files)
        history = _history(name, files)
        if status in _WITHDRAWN_STATUSES:
            files = [file._replace(withdrawn=file.withdrawn or str(status)) for file in files]
        releases = {ANY_VERSION: Release(files, first, history)} if files and ANY_VERSION in wanted else {}
        for version in wanted.keys() - {ANY_VERSION}:
            own = [file for file in files if is_python_file_of(file.name, name, version)]
            if any(file.name in wanted[version] or _has_local_part(file.name, version) for file in own):
                # Old Poetry lists a version's post-releases among its files.
                named = [file for file in files if file.name in wanted[version] and file not in own]
                releases[version] = Release(own + named, first, history)
        return releases

    def listing(self, client: "Client", url: str, name: str, constraint: str) -> Listing:
        files, _, requires = self._project(client, url, name)
        offers = [
            Offer(version, file.published, bool(file.withdrawn), (), str(requires.get(file.name) or ""), file.name)
            for file in files
            if (version := _version_in(file.name, name))
        ]
        return Listing(name, offers)

    def _project(self, client: "Client", url: str, name: str) -> _Project:
        """A flat index, as `find-links` names, has one page for all of its packages."""
        if url.endswith((".html/", ".htm/")):
            page = url.removesuffix("/")
        else:
            page = url if url.removesuffix("/") in self._flat_indexes else f"{url}{quote(name, safe='')}/"
        try:
            return client.get(page, partial(_parse, name), _ACCEPT) or _Project([])
        except NoAnswerError as error:
            # PyTorch's index has no logins, and answers 403 for a package that it does not have.
            if error.status == 403 and url.startswith(_PYTORCH):
                return _Project([])
            raise

    def _index_settings(self, lock: Lockfile) -> list[Artifact]:
        """The indexes and folders of files that apply to a lockfile's packages where these record none."""
        if lock.path not in self._settings_by_path:
            if lock.format == REQUIREMENTS:
                # pip's options apply to the whole run, so to the files that include this one too.
                files = [lock, *(one for run in self._pip_runs if lock in run for one in run if one is not lock)]
            else:
                files = [lock]
            artifacts = [one for file in files for one in file.artifacts if one.index_role]
            if lock.format.is_settings:
                artifacts = [one for one in lock.artifacts if one.index_role or one.kind == "index"]
            if not artifacts:
                nearest = self.settings_above(lock, ("uv.toml", "pyproject.toml", "pdm.toml"))
                named = ([one for one in file.artifacts if one.index_role or one.kind == "index"] for file in nearest)
                artifacts = next(filter(None, named), [])
            self._settings_by_path[lock.path] = artifacts
        return self._settings_by_path[lock.path]

    @cached_property
    def _pip_runs(self) -> list[list[Lockfile]]:
        """Each requirements file that includes others, together with those."""
        requirements = self.files.find(lambda file_format: file_format == REQUIREMENTS)
        return [self.files.with_includes([lock.path]) for lock in requirements if lock.includes]

    @cached_property
    def _flat_indexes(self) -> set[str]:
        return set()

    @cached_property
    def _settings_by_path(self) -> dict[str, list[Artifact]]:
        return {}

    @cached_property
    def _user_indexes(self) -> tuple[str, list[str]]:
        """The user's default index, or "", and their extra ones, from pip's and uv's settings."""
        pip, uv, environment = user_settings.pip(), self._uv_settings, os.environ
        uv_indexes = [index for index in self._uv_indexes if not index.get("explicit")]
        defaults = (
            *(environment.get(name) for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL")),
            pip.get("index-url"),
            uv.get("index-url"),
            user_settings.table(uv, "pip").get("index-url"),
            *(index["url"] for index in uv_indexes if index.get("default")),
        )
        listed = " ".join(
            environment.get(name, "") for name in ("PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL")
        )
        extras = [*listed.split(), *pip.get("extra-index-url", "").split()]
        extras += user_settings.items(uv, "extra-index-url")
        extras += [index["url"] for index in uv_indexes if not index.get("default")]
        return _without_name(next(filter(None, defaults), "")), [_without_name(url) for url in extras]

    @cached_property
    def _machine_index(self) -> str:
        return user_settings.pip_of_machine().get("index-url", "")

    @cached_property
    def _named_indexes(self) -> dict[str, str]:
        """Only the user's own: a repository could give a known name to any address."""
        listed = f"{os.environ.get('UV_INDEX', '')} {os.environ.get('UV_DEFAULT_INDEX', '')}"
        named = {str(index.get("name")): str(index["url"]) for index in self._uv_indexes}
        return named | dict(re.findall(r"(?:^|\s)([\w.-]+)=(\S+)", listed))

    @property
    def _uv_indexes(self) -> list[dict[str, Any]]:
        indexes = user_settings.items(self._uv_settings, "index")
        return [index for index in indexes if isinstance(index, dict) and index.get("url")]

    @cached_property
    def _uv_settings(self) -> dict[str, Any]:
        return user_settings.uv()


def _history(name: str, files: list[ListedFile]) -> dict[str, float | None]:
    """Each version with the date of its newest file."""
    dates: dict[str, float | None] = {}
    for file in sorted(files, key=lambda file: file.published or 0):
        if (version := _version_in(file.name, name)) and not file.withdrawn:
            dates[version] = file.published
    return dates


def _version_in(file_name: str, name: str) -> str | None:
    """A file's name has the version after the package's name."""
    match = re.match(r"[-_.]*+(\d[^-]*?)(?:-|\.tar|\.zip|\.tgz)", file_name[len(name) :])
    return match[1] if match else None


def _as_wheel(compressed: LockedFile) -> LockedFile:
    """An index lists the wheel, but not the compressed copy that uv can lock, whose hashes so cannot be compared."""
    return of_other_encoding(compressed, "zstd")._replace(name=compressed.name.removesuffix(".zst"))


def _has_local_part(file: str, version: str) -> bool:
    """Whether the file's name has what follows `+` in the version. True if the version has no such part."""
    _, plus, local = version.partition("+")
    return not plus or python_name(f"+{local}.") in python_name(file)


def _without_name(index: object) -> str:
    return re.sub(r"^[\w.-]+=", "", str(index))


def _parse(name: str, reply: "Reply") -> _Project:
    """Only the package's wheels and source distributions are kept."""
    files, status, requires_python = _from_json(reply) if "json" in reply.content_type else _from_html(reply)
    files = [file for file in files if is_distribution(file.name)]
    # A login page may link to an installer, but hardly to a wheel.
    is_index = "json" in reply.content_type or any(file.name.endswith(".whl") for file in files)
    own = [file for file in files if is_python_file_of(file.name, name, "")]
    if not (own or is_index or re.search(rb"(?i)links for|pypi:repository", reply.body)):
        raise ValueError("the page is not an index")
    return _Project(own, status, requires_python)


def _from_json(reply: "Reply") -> _Project:
    document = load_json(reply)
    files = [
        ListedFile(
            str(file["filename"]),
            {algorithm.lower(): digest.lower() for algorithm, digest in (file.get("hashes") or {}).items()},
            timestamp(file.get("upload-time")),
            "yanked" if file.get("yanked") else None,
            has_provenance=bool(file.get("provenance")),
        )
        for file in document["files"]
    ]
    requires_python = {file["filename"]: file.get("requires-python") for file in document["files"]}
    return _Project(files, user_settings.table(document, "project-status").get("status"), requires_python)


def _from_html(reply: "Reply") -> _Project:
    from html.parser import HTMLParser

    files, metadata, requires_python = [], {}, {}

    class LinkParser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            attributes = dict(attrs)
            if tag == "meta":
                metadata[attributes.get("name")] = attributes.get("content")
            elif tag == "a" and (link := attributes.get("href")):
                location, _, fragment = link.partition("#")
                name = unquote(location.partition("?")[0].rpartition("/")[2])
                hashes = dict(re.findall(r"(?:^|&)(md5|sha\w+|blake\w+)[=-]([0-9a-f]+)", fragment.lower()))
                requires_python[name] = attributes.get("data-requires-python")
                published = timestamp(attributes.get("data-upload-time"))
                withdrawn = "yanked" if "data-yanked" in attributes else None
                files.append(ListedFile(name, hashes, published, withdrawn, bool(attributes.get("data-provenance"))))

    LinkParser().feed(reply.body.decode(errors="replace"))
    return _Project(files, metadata.get("pypi:project-status"), requires_python)
