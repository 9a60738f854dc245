"""What is asked about a locked package, and what a registry answers."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from forge_hooks.dependencies.model import Artifact, Lockfile

ANY_VERSION = ""
"""The version of a requirement that is not pinned. Only the package's existence and age can be checked."""

Wanted = Mapping[str, set[str]]
"""The versions of one package to ask about, each with the names of its locked files."""


class LockedPackage(NamedTuple):
    """One version of a package in one lockfile, with all of its artifacts."""

    lock: Lockfile
    name: str
    version: str
    artifacts: list[Artifact]


class LockedFile(NamedTuple):
    """A file of a locked package, in the terms that its registry uses."""

    name: str
    """Empty where a version has one file. `ANY_FILE` stands for hashes that may be those of any of its files."""
    hashes: tuple[tuple[str, str], ...]
    """Pairs of an algorithm and a digest, strongest first."""
    artifact: Artifact
    branch_hashes: tuple[tuple[str, str], ...] = ()
    """Further pairs, which the registry lists only until the branch that is locked gets another commit."""


class ListedFile(NamedTuple):
    """A file of a published version, as the registry lists it."""

    name: str
    hashes: dict[str, str]
    published: float | None = None
    """In seconds since 1970. None if the registry gives no date."""
    withdrawn: str | None = None
    """The registry's word for it, such as "yanked", if the publisher has withdrawn the file."""
    has_provenance: bool = False
    """The registry lists an attestation of where it was built. Its signature is not checked."""
    has_install_script: bool = False
    dependencies: Sequence[str] | None = None
    """The names of the packages that it needs. None if the registry does not list them."""


class Release(NamedTuple):
    """A published version."""

    files: list[ListedFile]
    first_published: float | None = None
    """When the package's first version was published."""
    history: Mapping[str, float | None] = {}
    """The dates of the package's versions that are not withdrawn. It is not cached."""
    source: int = 0
    """Which of the registries that were asked has it."""


class Offer(NamedTuple):
    """A version that a package manager can pick. In Python, one file of it."""

    version: str
    published: float | None = None
    is_withdrawn: bool = False
    tags: tuple[str, ...] = ()
    requires: str = ""
    """The versions of Node or Python that it runs on."""
    file: str = ""


class Listing(NamedTuple):
    name: str
    """The registry's name for what was asked about. A Go package is in a module whose name may be shorter."""
    offers: list[Offer]


class Source(NamedTuple):
    """A registry that a package may be installed from."""

    url: str
    named_by: Literal["lockfile", "repository", "user", "machine", "default"]
    """The middle three stand for their settings files; `default` is the ecosystem's public registry."""


class Sources(NamedTuple):
    """The registries that the package manager would try for one package, in order."""

    registries: list[Source]
    may_be_elsewhere: bool = False
    """The settings also name a source that cannot be asked, such as a local folder of wheels."""


class NotAskedError(Exception):
    """No registry can or may be asked about a package. The text completes "not verified, because ..."."""

    def __init__(self, reason: str, *, may_ask_osv: bool = False) -> None:
        super().__init__(reason)
        self.may_ask_osv = may_ask_osv


class NoAnswerError(Exception):
    """A registry gave no usable answer. The text never contains a credential, a path or a query."""

    def __init__(self, cause: str, fix: str | None = None, *, status: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.status = status


class CannotTellError(NoAnswerError):
    """A registry works, but cannot say whether it has a package. The text completes "not verified, because ..."."""


Answer = Release | NoAnswerError | None
"""None means "not found"."""
