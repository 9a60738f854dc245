"""Derives from an artifact's address its source, commit or local path, and tells whether that source has changed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.model import Artifact, Kind, Lockfile, Origin, Position
from forge_hooks.dependencies.naming import python_name
from forge_hooks.util.addresses import FORGES, Address, Prefix, parse_address, prefix_of, unquote
from forge_hooks.util.paths import prefixes

_COMMIT = r"[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?"
_COMMIT_ARCHIVE = rf"(?:(?:legacy\.)?(?:tar\.gz|zip)|tarball|zipball|archive|get)/({_COMMIT})(?:\.tar\.gz|\.zip)?"
_VARIES_BY_VERSION = r"\d\.\d|@|^[0-9a-f]{16,}$|[$%*]"
_HOSTS_WITH_OWNER_FOLDERS = FORGES | {"raw.githubusercontent.com", "gist.github.com"}


def is_commit(text: str) -> bool:
    return re.fullmatch(_COMMIT, text) is not None


def address_or_none(text: str) -> Address | None:
    """The parsed address, or None if it is malformed. The rules report that, so other code need not."""
    try:
        return parse_address(text)
    except ValueError:
        return None


def in_repository(lockfile: str, path: str) -> str | None:
    """Turn a path relative to the lockfile into one from the repository's root. None if it leaves the repository."""
    path = path.replace("\\", "/")
    if re.match(r"/|~|[A-Za-z]:|\$|%\w+%", path):
        return None
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(lockfile), path))
    return None if joined == ".." or joined.startswith("../") else joined


def folders_above(path: str) -> list[str]:
    """The file's folder and those above it, nearest first. The root is ""."""
    return [prefix[:-1] for prefix in prefixes(path)]


def repository_of(address: Address) -> Prefix:
    """The repository that a git URL, or an archive on a forge, belongs to."""
    address = address.on_forge()
    parts = address.segments
    if address.host == "gitlab.com":
        return prefix_of(address, parts[: parts.index("-")] if "-" in parts else parts)
    return prefix_of(address, parts[:2] if address.host in _HOSTS_WITH_OWNER_FOLDERS else parts)


def repository_name(location: str) -> str:
    """The host and path, in lower case, of the repository at the address. Empty if it is not an address."""
    address = address_or_none(location)
    return repository_of(address).place.lower() if address else ""


def source_key(text: str) -> object:
    """A value that is equal for two addresses of one repository or file, whatever their transport or revision."""
    if not (address := address_or_none(text)):
        return text
    repository = repository_of(address)
    place = repository.place.lower() if repository.host in FORGES else repository.place
    return place, address.secure, address.has_credentials


def archived_commit(text: str) -> str | None:
    """The commit id in the address of a public forge's archive, which pins the content as a hash would."""
    address = address_or_none(text)
    if not address or (forge_address := address.on_forge()).host not in FORGES:
        return None
    tail = "/".join(forge_address.segments[len(repository_of(address).segments) :])
    if forge_address.host != "gitlab.com":
        match = re.fullmatch(_COMMIT_ARCHIVE, tail)
    elif tail == "-/archive":
        match = re.fullmatch(rf"(?:sha|ref)=({_COMMIT})", address.query)
    else:
        match = re.fullmatch(rf"-/archive/({_COMMIT})/[^/]+", tail)
    return match[1] if match else None


def source_in(ecosystem: Ecosystem, artifact: Artifact, address: Address) -> Prefix:
    """Like `source_of`, but where there is no registry, a repository's source is its owner."""
    source = source_of(artifact, address)
    is_repository = artifact.kind == "git" or source.host in FORGES
    if ecosystem.has_registry or not is_repository or len(source.segments) < 2:
        return source
    return source._replace(segments=source.segments[:-1])


def source_of(artifact: Artifact, address: Address) -> Prefix:
    """The narrowest prefix that covers the artifact and will also cover its next version. It contains no token."""
    anonymous = address.without_login()
    if anonymous != address:
        prefix = source_of(artifact, anonymous)
        # What follows the token tells the owners of a shared host apart. If nothing does, keep what precedes it.
        if prefix.segments != address.segments[: len(prefix.segments)]:
            return prefix
    prefix = _source_with_token(artifact, address)
    return prefix._replace(segments=prefix.segments[: address.token_index()])


def _source_with_token(artifact: Artifact, address: Address) -> Prefix:
    parts = address.segments
    if artifact.kind == "image":
        return prefix_of(address, parts[:-1][:1])
    is_index = artifact.kind in ("index", "channel")
    is_registry = is_index or (address.host == "gitlab.com" and "packages" in parts)
    if artifact.kind == "git" or (address.on_forge().host in _HOSTS_WITH_OWNER_FOLDERS and not is_registry):
        return repository_of(address)
    if is_index:
        end = next((index for index, part in enumerate(parts) if "$" in part or "*" in part), len(parts))
        return prefix_of(address, parts[:end])
    package_folder = python_name(artifact.name.partition("/")[0])
    for index, part in enumerate(parts[:-1]):
        is_file_store = artifact.kind == "download" and part in ("packages", "+f", "+e", "~", "-")
        is_build_number = index == 0 and re.fullmatch(r"v\d+", part)
        if (
            is_file_store
            or is_build_number
            or python_name(unquote(part)) == package_folder
            or re.search(_VARIES_BY_VERSION, part)
        ):
            return prefix_of(address, parts[:index])
    return prefix_of(address, parts if address.path.endswith("/") else parts[:-1])


def source_name(artifact: Artifact) -> str:
    """Where it is fetched from, in a form that its next version shares."""
    if artifact.kind in ("configured", "public"):
        return "the default registry"
    if artifact.kind == "path":
        return f"the local path {artifact.address}"
    address = address_or_none(artifact.address)
    return str(source_of(artifact, address)) if address else artifact.address


def comparable_source(artifact: Artifact) -> str:
    """Equal for all spellings of one source, since forges ignore letter case."""
    name = source_name(artifact)
    return name.lower() if name.partition("://")[2].partition("/")[0] in FORGES else name


def origins_in(locks: Iterable[Lockfile]) -> dict[str, set[str]]:
    """Each package's repositories or remotes."""
    origins = defaultdict(set)
    for lock in locks:
        for name, origin in lock.origins.items():
            origins[name].add(origin.place)
    return origins


def moved_packages(lock: Lockfile, earlier: Mapping[str, set[str]]) -> dict[str, Origin]:
    return {name: new for name, new in lock.origins.items() if name in earlier and new.place not in earlier[name]}


def new_sources(old: list[Artifact], new: list[Artifact]) -> set[str]:
    """The sources that one package did not have. If the same file only has another address, that address."""
    known = set(map(comparable_source, old))
    if sources := {source_name(artifact) for artifact in new if comparable_source(artifact) not in known}:
        return sources
    before, after = _download_addresses(old), _download_addresses(new)
    return {address for file in before.keys() & after.keys() for address in after[file] - before[file]}


def _download_addresses(artifacts: Iterable[Artifact]) -> dict[tuple[str, str], set[str]]:
    """By version and file."""
    addresses = defaultdict(set)
    for artifact in artifacts:
        if artifact.version and artifact.kind == "download":
            addresses[artifact.version, artifact.file].add(artifact.address.partition("#")[0])
    return addresses


def local_path(location: str) -> str | None:
    """Return the local path that a location refers to, or None if it is remote."""
    text = re.sub(r"^(?:git|hg|svn|bzr)\+(?=file:)", "", location)
    text = re.sub(r"^(?:file:/*)?(?:\$\{PROJECT_ROOT\}|\{root:uri\}|\$\{PWD\})", ".", text)
    if text.lower().startswith("file:"):
        return unquote(re.sub(r"^//(?=\.\.?(?:/|$))", "", text[5:]).partition("#")[0])
    # URL parsers drop white space and control characters, and git reads any `host:path` as remote.
    is_remote = re.match(r"[^/\\:]{2,}+:|\$", text) or not text.isprintable()
    return None if is_remote else text


def location_artifact(name: str, version: str, kind: Kind, location: str, at: Position) -> Artifact:
    """Describe a location that needs no hash or commit, such as an index. A local one becomes a `path`."""
    path = local_path(location)
    return Artifact(name, version, kind, location, at) if path is None else Artifact(name, version, "path", path, at)


def repository_artifact(name: str, version: str, system: str, location: str, revision: str, at: Position) -> Artifact:
    """Describe a checkout from the version control `system`. A remote one must be pinned to a commit."""
    artifact = location_artifact(name, version, "git", location, at)
    # Subversion and Bazaar number their revisions.
    is_numbered = system in ("svn", "bzr") and revision.isdigit()
    return artifact if artifact.kind == "path" or is_numbered else artifact._replace(commit=revision)
