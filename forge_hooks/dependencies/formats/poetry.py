"""Reads poetry.lock, versions 1 and 2."""

import re
from collections import defaultdict
from collections.abc import Iterator

from forge_hooks.dependencies.formats.python import VERSION_CONTROL, archive_artifact, distribution_artifact
from forge_hooks.dependencies.hashes import from_hex, from_labelled
from forge_hooks.dependencies.model import (
    ANY_FILE,
    Artifact,
    Lockfile,
    Table,
    UnreadableError,
    table_at,
    tables_at,
    text_at,
    texts_at,
)
from forge_hooks.dependencies.naming import is_python_file_of, python_name
from forge_hooks.dependencies.sources import location_artifact, repository_artifact
from forge_hooks.dependencies.syntax import toml_file

_MAX_VERSIONS_PER_LIST = 20
_POST_RELEASE_NUMBER = r"(?i)\d(?:[-_.]?(?:post|rev|r)[-_.]?|[-_](?=\d))(\d*+)"
_MAX_FILE_NAME_LENGTH = 255


def read(lock: Lockfile) -> None:
    root = toml_file.load(lock)
    metadata = table_at(root, "metadata")
    lock.expect_version(metadata.get("lock-version", 1), newest=2)
    # Version 1 keeps the files apart from the packages, and the oldest files have bare digests instead.
    files, digests = table_at(metadata, "files"), table_at(metadata, "hashes")
    files_by_name = {python_name(name): tables_at(files, name) for name in files}
    digests_by_name = {python_name(name): texts_at(digests, name) for name in digests}
    packages = [(python_name(text_at(package, "name")), package) for package in tables_at(root, "package")]
    versions_by_name = defaultdict(list)
    for name, package in packages:
        if name in files_by_name or name in digests_by_name:
            versions_by_name[name].append(text_at(package, "version"))
            if len(versions_by_name[name]) > _MAX_VERSIONS_PER_LIST:
                raise UnreadableError(f"{name} has more than {_MAX_VERSIONS_PER_LIST} versions", (package, "name"))
    for name, package in packages:
        version = text_at(package, "version")
        others = tuple(sorted(set(versions_by_name[name]) - {version}))
        shared_files = _without_files_of(others, name, version, files_by_name.get(name, []))
        package_files = [*tables_at(package, "files"), *shared_files]
        lock.artifacts += _artifacts(name, package, package_files, digests_by_name.get(name, []), others)


def _artifacts(
    name: str, package: Table, files: list[Table], digests: list[str], other_versions: tuple[str, ...]
) -> Iterator[Artifact]:
    version, source = text_at(package, "version"), table_at(package, "source")
    kind, url, at = text_at(source, "type"), text_at(source, "url"), (source, "url")
    if kind in VERSION_CONTROL:
        revision = text_at(source, "resolved_reference") or text_at(source, "reference")
        yield repository_artifact(name, version, kind, url, revision, at)
    elif kind in ("file", "directory"):
        yield location_artifact(name, version, "archive", url, at)
    elif kind == "url":
        hashes = tuple(checksum for file in files for checksum in from_labelled(text_at(file, "hash")))
        yield archive_artifact(name, version, url, hashes, at)
    elif kind.lower() not in ("", "legacy", "pypi"):
        raise UnreadableError(f"{name} has a source of an unknown type", (source, "type"))
    else:
        yield (
            location_artifact(name, version, "index", url, at)
            if url
            else Artifact(name, version, "public", "", (package, "name"))
        )
        yield from (_file_artifact(name, version, file) for file in files)
        if not files:
            hashes = tuple(from_hex("sha256", digest) for digest in digests)
            at = (package, "name")
            yield Artifact(
                name, version, "configured", "", at, hashes, file=ANY_FILE, shares_hashes_with=other_versions
            )


def _file_artifact(name: str, version: str, file: Table) -> Artifact:
    file_name, hashes = text_at(file, "file"), from_labelled(text_at(file, "hash"))
    if _is_post_release_file(file_name, name, version):
        file_name += "#"  # keeps the name from being compared with the version again
    return distribution_artifact(name, version, "", file_name, hashes, (file, "file"), (file, "hash"))


def _is_post_release_file(file_name: str, name: str, version: str) -> bool:
    """Whether the file is of `1.0.post1` where `1.0` is locked. Poetry 1.1 lists those among the version's files."""
    if is_python_file_of(file_name, name, version):
        return False
    numbers = set(re.findall(_POST_RELEASE_NUMBER, file_name[:_MAX_FILE_NAME_LENGTH]))
    return any(is_python_file_of(file_name, name, f"{version.partition('+')[0]}.post{number}") for number in numbers)


def _without_files_of(other_versions: tuple[str, ...], name: str, version: str, files: list[Table]) -> Iterator[Table]:
    """Drop the files that belong to other locked versions. Version 1 has one list for all versions of a name."""
    for file in files:
        file_name = text_at(file, "file")
        if not other_versions or is_python_file_of(file_name, name, version):
            yield file
        elif any(is_python_file_of(file_name, name, other) for other in other_versions):
            continue
        elif _is_post_release_file(file_name, name, version) or not any(
            _is_post_release_file(file_name, name, other) for other in other_versions
        ):
            yield file  # a file of no locked version stays, so that the gate reports it
