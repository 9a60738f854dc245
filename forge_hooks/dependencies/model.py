"""The types that every lockfile format is parsed into. The rules work on these, never on a format's own syntax."""

import posixpath
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple

from forge_hooks.codes.lockfiles import SOURCE_MISMATCH
from forge_hooks.codes.model import Code
from forge_hooks.dependencies.ecosystems import Ecosystem, Format, ecosystem_named
from forge_hooks.dependencies.hashes import Hash
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Fix, Severity
from forge_hooks.util.lines import LineIndex
from forge_hooks.util.snapshot import Snapshot

MAX_BYTES = 64 * 1024 * 1024

Table = dict[str, Any]
Position = int | tuple[Any, str | int]
"""A line number, or a parsed table or list and a key in it. The second is turned into a line only for a finding."""

Kind = Literal["configured", "public", "index", "channel", "download", "archive", "git", "image", "path"]
"""Where an artifact is fetched from.

configured  the registry that the package manager is set to use; an address is relative to it
public      the ecosystem's public registry, which the file implies without naming it
index       the registry at the address
channel     a conda channel at the address, which shares its host with channels of other owners
download    a registry's file at the address, which must be named for the package
archive     any file at the address
git         a repository, in any version control system
image       a container image, or another artifact of such a registry; the address has no tag
path        a local file or folder, relative to the lockfile
"""

REGISTRY_KINDS = ("configured", "public", "index", "channel", "download")

IndexRole = Literal["", "default", "extra", "links"]
"""How a Python index or NuGet feed serves other packages: in place of the public one, beside it, or as a file list."""

Pinning = Literal["", "pinned", "version", "moving", "variable"]
"""What a reference asks for: a commit or digest, a version tag, a branch or the latest, or what a variable says."""

ANY_FILE = "*"
"""The `file` of an artifact that lists the hashes of all of a version's files, without saying which is which."""


class Artifact(NamedTuple):
    """One thing that a package manager would fetch. A package with ten wheels is ten artifacts."""

    name: str
    version: str
    kind: Kind
    address: str
    at: Position
    hashes: tuple[Hash, ...] | None = None
    """None where hashes do not apply, as for a folder or a setting."""
    if_unhashed: Severity | None = "error"
    """How to report it when `hashes` is empty. None if the format records no hash for such an artifact."""
    hash_at: Position | None = None
    """Where the hashes are in the file, if not at `at`."""
    file: str = ""
    """Distinguishes the separately hashed files of one name and version."""
    commit: str | None = None
    """The revision of a repository, which must be a full commit id. None if no commit is required."""
    is_public: bool = False
    """The address counts as the public registry's, as a forge's archive does for Composer."""
    shares_hashes_with: tuple[str, ...] = ()
    """The package's other locked versions, if the format has one list of hashes for all of them."""
    may_gain_hashes: tuple[str, ...] = ()
    """The algorithms of which it may rightly get a further hash, as for another platform. Any one match installs it."""
    if_hash_replaced: Severity = "error"
    """A warning for a package that is known to exist in several copies of one version."""
    purl_type: str = ""
    """Set if the package is not of the format's own ecosystem, as PyPI's in a conda lockfile."""
    index_role: IndexRole = ""
    in_manifest: bool = False
    """A manifest names it, as opposed to a lockfile or a registry's setting."""
    content_group: str = ""
    """Set if the file does not hold its package's name, so that other packages of this group can have the same hash."""
    pinning: Pinning = ""
    """Set for a reference, such as a workflow's action. It needs no hash or commit, but must keep one that it has."""
    constraint: str = ""
    """The range or tag that a requirement asks for, as it is written."""


class LockfileProblem(NamedTuple):
    """Something wrong in a lockfile. The gate turns it into a `Finding` if it is new and has no exception."""

    code: Code
    text: str
    """What is wrong, as it reads after the package's name."""
    at: Position
    name: str = ""
    version: str = ""
    address: str = ""
    severity: Severity = "error"
    fix: Fix = Fix()
    cause: str | None = None
    """Groups similar findings in the text report: see `Finding.cause`."""
    artifact: Artifact | None = None
    """The one that it is about, if a rule on artifacts found it."""
    source: str = ""
    """The host and path that it is about. The report groups problems by it."""
    excusable_until: str | None = None
    """If set, the fix's advice leads up to an `allow` command for this package, which the report adds."""

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """A change does not introduce a problem if its base has one with the same identity."""
        return self.code, self.name, self.version, self.address


class Alias(NamedTuple):
    """A dependency by which the package `parent` installs `target` under another `name`."""

    parent: tuple[str, str]
    """Its name and version."""
    name: str
    target: str


class Origin(NamedTuple):
    """A package's repository or remote, for formats whose hashes would not reveal that it has changed."""

    place: str
    at: Position
    if_moved: Severity
    is_private: bool = False
    """Set for a private registry that the file gives only a name for."""


class UnreadableError(Exception):
    """A file cannot be parsed. `cause` completes the sentence "FILE cannot be read: ..."."""

    def __init__(self, cause: str, at: Position = 1) -> None:
        super().__init__(cause)
        self.cause = cause
        self.at = at


class InvalidSyntaxError(UnreadableError):
    """Its package manager cannot parse it either. That is not so for a file that is only past one of our limits."""


class Lockfile:
    """A lockfile or settings file. Its format's reader takes `text` and fills in the rest."""

    def __init__(self, path: str, file_format: Format, snapshot: Snapshot) -> None:
        self.path = path
        self.format = file_format
        self.snapshot = snapshot
        self.text = ""
        self.dialect = ""
        """Distinguishes formats that share a file name but hash different things, such as Yarn 1 and Yarn 2."""
        self.settings_files = file_format.settings_files
        """Those that its package manager reads, which can depend on the dialect."""
        self.hashes_uncompressed = False
        """Whether its hashes are those of the archives before compression, which no registry lists."""
        self.artifacts: list[Artifact] = []
        self.requirements: list[Artifact] = []
        """What a manifest asks a registry for. Only a pin has a version, and only a chosen registry an address."""
        self.own_name = ""
        """The name of the package that a manifest describes."""
        self.problems: list[LockfileProblem] = []
        """Problems that only the format's reader can see, such as two parts of the file that disagree."""
        self.tls_switches: list[tuple[str, Position, str]] = []
        self.members: list[str] = []
        """The folders of a workspace's members, as globs from this file's folder."""
        self.stored_at = path
        """Where its content is, which is another path behind a symlink."""
        self.aliases: dict[Alias, Position | None] = {}
        """The position is None for an alias that something else in the file explains, such as an override."""
        self.origins: dict[str, Origin] = {}
        self.with_install_script: set[str] = set()
        """The names of the packages that run code when they are installed, in a format that records it."""
        self.fixes: dict[str, str] = {}
        """By code, the fix to suggest where the usual one does not work in this format."""
        self.includes: list[str] = []
        """The paths of the files that this one includes, from the repository's root."""
        self.pinned_files: list[str] = []
        """The paths of the files whose references this one pins, from the repository's root."""
        self.included_texts: dict[str, str] = {}
        """By path, the included settings files, whose artifacts are among this file's."""
        self.from_unknown_registry: set[str] = set()
        """The packages of a registry that the file has a name for, and the repository no address."""
        self.unsupported: str | None = None
        """Why the file could be read only in part."""
        self.unreadable: UnreadableError | None = None
        self.find_line: Callable[[Any, Any], int] = lambda node, key: 1

    def content_of(self, path: str) -> bytes:
        """The bytes of a regular file of the same snapshot, within the size limit."""
        if (kind := self.snapshot.kind(path)) != "file":
            raise UnreadableError(f"it is a {kind}, so its content is not what git stores here")
        try:
            if self.snapshot.size(path) > MAX_BYTES:
                raise UnreadableError(f"it is larger than {MAX_BYTES >> 20} MiB")
            return self.snapshot.read(path)
        except OSError as error:
            raise CannotCheckError(f"cannot read {path}: {error.strerror}", path=path) from None

    def sibling(self, name: str) -> str | None:
        """The text of a file, such as the manifest, by its path from this file's folder. None if there is none."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), name))
        try:
            return None if path.startswith(("../", "/")) else self.content_of(path).decode("utf-8-sig", "replace")
        except UnreadableError:
            return None

    @property
    def why_incomplete(self) -> str | None:
        """Why it could not be read, or only in part. The text may have credentials."""
        return self.unreadable.cause if self.unreadable else self.unsupported

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def ecosystem_of(self, artifact: Artifact | None) -> Ecosystem:
        """One file can refer to several, as a workflow does to actions and images."""
        if artifact and artifact.purl_type and self.format.has_references:
            return ecosystem_named(artifact.purl_type)
        return self.format.ecosystem

    def part(self, ecosystem: Ecosystem) -> "Lockfile":
        """What a file with references asks of one ecosystem, as a manifest of that ecosystem in the same place."""
        part = Lockfile(self.path, ecosystem.manifest_format, self.snapshot)
        part.text, part.find_line = self.text, self.find_line
        for artifact in (each for each in self.artifacts if self.ecosystem_of(each) is ecosystem):
            if artifact.name and artifact.kind in ("configured", "index"):
                part.requirements.append(artifact)
            if artifact.kind != "configured":
                part.artifacts.append(artifact)
        return part

    def line_of(self, at: Position) -> int:
        return at if isinstance(at, int) else self.find_line(*at)

    @cached_property
    def lines_by_digest(self) -> dict[str, list[int]]:
        """The lines of each digest that is written in hex (given in lower case), or in base64 after a colon."""
        numbers: dict[str, list[int]] = {}
        for match in re.finditer(r"(?<=:)([\w+/]{43}=)|[0-9A-Fa-f]{32,}", self.text):
            numbers.setdefault(match[1] or match[0].lower(), []).append(self.lines.number_at(match.start()))
        return numbers

    def report(
        self,
        code: Code,
        text: str,
        at: Position,
        advice: str,
        name: str = "",
        address: str = "",
        severity: Severity = "error",
    ) -> None:
        """Report a problem that only this format's reader can see."""
        self.problems.append(LockfileProblem(code, text, at, name, "", address, severity, Fix(advice)))

    def mismatch(self, name: str, version: str, text: str, at: Position, fix: str | None = None) -> None:
        """Report that the file names one package or source and would install another."""
        self.problems.append(LockfileProblem(SOURCE_MISMATCH, text, at, name, version, text, fix=Fix(fix)))

    def tls_off(self, setting: str, at: Position, host: str = "") -> None:
        """Report a setting that switches certificate checks off, for one host or for all."""
        self.tls_switches.append((setting, at, host))

    def expect_version(self, version: object, newest: int) -> None:
        """Mark the file as unsupported if its major format version is above `newest`. Reading still goes on."""
        major = str(version).partition(".")[0]
        if not (major.isascii() and major.isdigit() and len(major) < 10):
            raise UnreadableError("its format version is missing or not a number")
        if int(major) > newest:
            self.unsupported = f"its format version, {major}, is newer than forge-hooks knows"


def text_at(node: Table, key: str) -> str:
    """The string under the key, or "" if absent. Like the next three, it raises UnreadableError for another type."""
    value = node.get(key)
    if isinstance(value, str):
        return value
    if value is not None:
        raise UnreadableError(f"{key} is not text", (node, key))
    return ""


def table_at(node: Table, key: str) -> Table:
    value = node.get(key)
    if isinstance(value, dict):
        return value
    if value not in (None, "", []):
        raise UnreadableError(f"{key} is not a table", (node, key))
    return {}


def tables_at(node: Table, key: str) -> list[Table]:
    values = node.get(key) or []
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise UnreadableError(f"{key} is not a list of tables", (node, key))
    return values


def texts_at(node: Table, key: str) -> list[str]:
    """The list of strings under the key. A single string counts as a list of one."""
    values = node.get(key) or []
    if isinstance(values, str):
        return [values]
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise UnreadableError(f"{key} is not a list of text", (node, key))
    return values
