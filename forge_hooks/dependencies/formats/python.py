"""Builds artifacts from what the Python tools name: indexes, distributions and direct URLs."""

import re

from forge_hooks.dependencies.hashes import Hash
from forge_hooks.dependencies.model import Artifact, IndexRole, Position
from forge_hooks.dependencies.sources import archived_commit, local_path, location_artifact
from forge_hooks.util.addresses import unquote

VERSION_CONTROL = ("git", "hg", "svn", "bzr")
_STORED_SDIST = r"^https://[^/]++/packages/(?:[^/]*+/)*+[^/]{1,200}-\d[^/]{0,100}\.(?:tar\.gz|zip)$"


def index_artifact(option: str, location: str, at: Position) -> Artifact:
    """Describe the value of pip's or uv's `index-url`, `extra-index-url` or `find-links`."""
    roles: dict[str, IndexRole] = {"extra-index-url": "extra", "find-links": "links"}
    return location_artifact("", "", "index", location, at)._replace(index_role=roles.get(option, "default"))


def split_revision(url: str) -> tuple[str, str]:
    """Split pip's `git+https://host/repo@revision#egg=name` into the location and the revision."""
    match = re.fullmatch(r"([^/]*//[^/]*+/[^@#]*+|[^/@]*+@[^/@:]*+:[^@#]*+)@([^#]*+).*", url)
    return (match[1], match[2]) if match else (url.partition("#")[0], "")


def distribution_artifact(
    name: str, version: str, location: str, file: str, hashes: tuple[Hash, ...], at: Position, hash_at: Position
) -> Artifact:
    """Describe a wheel or source distribution from an index. The lockfile may give its URL, its name, or both."""
    if location and not location.startswith("https://") and (path := local_path(location)) is not None:
        return Artifact(name, version, "path", path, at)
    file = file or unquote(location.partition("#")[0].partition("?")[0].rpartition("/")[2])
    return Artifact(
        name, version, "download" if location else "configured", location, at, hashes, "error", hash_at, file
    )


def archive_artifact(name: str, version: str, location: str, hashes: tuple[Hash, ...], at: Position) -> Artifact:
    """Describe a file that the project asks for by URL or path, instead of through an index."""
    artifact = location_artifact(name, version, "archive", location, at)
    if artifact.kind == "path":
        return artifact
    address = location.partition("#")[0]
    # Only a wheel, or a file under an index's /packages/, must be named after its package. For any other file, the
    # trailing `#` keeps the name from being compared.
    must_match_name = address.endswith(".whl") or re.search(_STORED_SDIST, address)
    file = address if must_match_name and name else f"{address}#"
    return artifact._replace(hashes=hashes, file=file, if_unhashed=None if archived_commit(address) else "error")
