"""The interface that each ecosystem's registry implements, and what the implementations share."""

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from forge_hooks.dependencies.hashes import MALFORMED, Hash
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import folders_above, source_key
from forge_hooks.registry.credentials import Credential, split_login
from forge_hooks.registry.model import (
    ANY_VERSION,
    Answer,
    ListedFile,
    Listing,
    LockedFile,
    LockedPackage,
    Offer,
    Release,
    Source,
    Sources,
    Wanted,
)

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply


class BaseRegistry(ABC):
    """One object serves one check, so it may remember the user's settings."""

    osv_name: str
    """The ecosystem's name in OSV."""
    public_apis: tuple[str, ...] = ()
    """Addresses of the public registry's API, beside those that lockfiles name."""
    max_requests = 32
    describes_versions = False
    """Whether its one answer about a package tells each version's provenance or install scripts."""
    combines_registries = False
    """Whether a version's files may come from several registries. If not, the first that has the version decides."""

    def __init__(self, files: LockfileSet, public_url: str, is_internal: Callable[[str], bool]) -> None:
        self.files = files
        """The repository's lockfiles and settings files."""
        self.public_url = public_url
        self.is_internal = is_internal
        """Whether the policy keeps a package's name from public services."""

    @abstractmethod
    def sources(self, package: LockedPackage) -> Sources:
        """Where the package manager would look. Raises NotAskedError for a package that no registry can confirm."""

    @abstractmethod
    def credentials(self) -> Iterator[Credential]:
        """The user's own credentials for this ecosystem. Nothing in the repository may choose or supply one."""

    @abstractmethod
    def fetch(self, client: "Client", url: str, name: str, wanted: Wanted) -> Mapping[str, Answer]:
        """What the registry at `url`, which ends with a slash, says. A version that is left out goes to the next."""

    def listing(self, client: "Client", url: str, name: str, constraint: str) -> Listing:
        """The versions to pick from. `constraint` is for a registry that resolves some kinds itself."""
        release = self.fetch(client, url, name, {ANY_VERSION: set()}).get(ANY_VERSION)
        history = release.history if isinstance(release, Release) else {}
        return Listing(name, [Offer(version, published) for version, published in history.items()])

    def mirror_of(self, lock: Lockfile, url: str) -> Source | None:
        """The registry that the package manager is set to use in place of one that the lockfile records."""
        return None

    def is_skipped_on_error(self, url: str) -> bool:
        """Whether the package manager goes on to the next registry if this one fails."""
        return False

    def confirms_move(self, package: LockedPackage, earlier: Iterable[Lockfile]) -> bool:
        """Whether the registry's agreement shows that the package of the earlier lockfiles has a new repository."""
        return False

    def published_as(self, package: LockedPackage) -> LockedPackage | None:
        """For a package that is asked for by the address of a registry's file: the registry's package."""
        return None

    def dates_of_versions(self, client: "Client", url: str, name: str) -> dict[str, float | None]:
        """For a registry whose answer about one version does not list the others. It takes further requests."""
        return {}

    def serves(self, package: LockedPackage) -> bool:
        """Whether the package comes from a registry, rather than straight from git or a URL."""
        return any(artifact.kind not in ("git", "archive") for artifact in package.artifacts)

    def is_private(self, name: str) -> bool:
        """Whether the user's settings keep the name from every registry."""
        return False

    def private_globs(self) -> list[str]:
        """The patterns by which the user's settings mark packages as private, as the policy would write them."""
        return []

    def locked_files(self, package: LockedPackage) -> list[LockedFile]:
        return [
            LockedFile(artifact.file, hash_pairs(artifact.hashes), artifact)
            for artifact in package.artifacts
            if artifact.hashes is not None
        ]

    def osv_version(self, version: str) -> str:
        return version

    def settings_above(self, lock: Lockfile, names: Iterable[str]) -> Iterator[Lockfile]:
        """The settings files with these names in the lockfile's folder and each folder above it, nearest first."""
        for folder in folders_above(lock.path):
            yield from filter(None, (self.files.get(posixpath.join(folder, name)) for name in names))


def releases_of(wanted: Wanted, files: Mapping[str, list[ListedFile]], first: float | None) -> dict[str, Release]:
    """The wanted releases, from the files of all of a package's versions."""
    history = {version: own[0].published for version, own in files.items() if own and not own[0].withdrawn}
    known = {ANY_VERSION: [], **files} if files else {}
    return {version: Release(known[version], first, history) for version in wanted if version in known}


def registry_key(url: str) -> object:
    """The same for an address as the settings spell it, and as `fetch` is given it."""
    return source_key(split_login(url)[0])


def hash_pairs(hashes: Iterable[Hash]) -> tuple[tuple[str, str], ...]:
    """Algorithms with hex digests, strongest first."""
    ordered = sorted((one for one in hashes if one != MALFORMED), key=lambda one: -one.strength)
    return tuple((one.algorithm, one.digest.hex()) for one in ordered)


def of_other_encoding(file: LockedFile, encoding: str) -> LockedFile:
    """For hashes of the listed file in another compression, which cannot be compared with the registry's."""
    return file._replace(hashes=tuple((f"{encoding} {algorithm}", digest) for algorithm, digest in file.hashes))


def timestamp(text: object) -> float | None:
    """Parse an ISO 8601 time. None for anything else, and for the zero times that stand for "unknown"."""
    try:
        time = datetime.fromisoformat(text) if isinstance(text, str) else None
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time and 1970 < time.year < 9000 else None


def earliest(times: Iterable[float | None]) -> float | None:
    return min(filter(None, times), default=None)


def load_json(reply: "Reply", object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """Parse a reply that may be large. Latin-1 keeps the text at one byte a character; only ASCII fields are used."""
    text = reply.body.decode("latin-1")
    reply.body.clear()
    return json.loads(text, object_hook=object_hook)
