"""Reads pip's requirements and constraints files, by the same rules as pip."""

import re
import shlex
from collections.abc import Iterator

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING, LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.formats import not_pip
from forge_hooks.dependencies.formats.python import archive_artifact, index_artifact, split_revision
from forge_hooks.dependencies.hashes import Hash, from_labelled
from forge_hooks.dependencies.includes import is_watched
from forge_hooks.dependencies.links import stored_path
from forge_hooks.dependencies.model import ANY_FILE, Artifact, Lockfile, UnreadableError
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.sources import (
    in_repository,
    is_commit,
    local_path,
    location_artifact,
    repository_artifact,
)

_SHORT_OPTIONS = {
    "-i": "--index-url",
    "-f": "--find-links",
    "-e": "--editable",
    "-r": "--requirement",
    "-c": "--constraint",
}
_SHORT_OPTIONS |= {"-C": "--config-settings", "-Z": "--always-unzip"}
_INDEX_OPTIONS = ("--index-url", "--pypi-url", "--extra-index-url", "--find-links")
_FLAGS = ("--no-index", "--pre", "--prefer-binary", "--require-hashes", "--no-require-hashes", "--always-unzip")
_WITH_VALUE = (
    *_INDEX_OPTIONS,
    *("--editable", "--requirement", "--constraint", "--trusted-host", "--hash", "--no-binary", "--only-binary"),
    *("--use-feature", "--config-settings", "--global-option", "--install-option", "--all-releases", "--only-final"),
)
_NAME = r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[\w\s,.-]*+\]\s*+)?"
_BY_ADDRESS = re.compile(rf"{_NAME}@\s*+(\S++)\s*+(?:;.*|(?<=;\s).*)?", re.ASCII)
_BY_VERSION = re.compile(
    rf"{_NAME}\(?((?:\s*+(?:[<>]=?|[=!~]==?)\s*+[\w.*+!${{}}-]++\s*+,?)*+)\)?\s*+(?:;.*)?", re.ASCII
)
_LOCATION = r"[.$]|[^\s<>=]*[/\\]|[\w+.@-]++:[^\s:]"
_MAX_OPTIONS_LENGTH = 100_000


def read(lock: Lockfile) -> None:
    lines = list(_logical_lines(lock.text))
    rejected: list[tuple[str, UnreadableError]] = []
    requires_hashes = False
    for number, line in lines:
        try:
            requires_hashes |= _read_line(lock, line, number)
        except UnreadableError as error:
            rejected.append((line, error))
    if rejected:
        _handle_rejected_lines(lock, rejected, sum(not line.startswith("- ") for _, line in lines))
    if not requires_hashes:
        lock.artifacts = [artifact._replace(if_unhashed=None) for artifact in lock.artifacts]
    if lock.path.lower().endswith(".in"):
        # A .in file is pip-compile's input. Like any manifest, it may ask for a branch or a tag.
        lock.artifacts = [
            each if is_commit(each.commit or "") else each._replace(commit=None) for each in lock.artifacts
        ]


def _read_line(lock: Lockfile, line: str, number: int) -> bool:
    """Read one logical line, and return whether it switches on pip's hash-checking mode."""
    start = f" {line}".find(" -")
    requirement, text = (line, "") if start < 0 else (line[:start].strip(), line[start:])
    options = list(_options(text, number))
    for option, value in options:
        _read_option(lock, option, value, number)
    if requirement:
        hashes = tuple(checksum for option, value in options if option == "--hash" for checksum in from_labelled(value))
        lock.artifacts.append(_requirement(requirement, hashes, number))
    return any(option in ("--hash", "--require-hashes") for option, _ in options)


def _handle_rejected_lines(lock: Lockfile, rejected: list[tuple[str, UnreadableError]], total: int) -> None:
    """Warn if the rejected lines show that the file is not meant for pip. Otherwise raise the first real error."""
    lines = [line for line, _ in rejected]
    if not_pip.is_download_list(lines) or not_pip.is_prose(lock.path, lines, total):
        # In such a file, a bare URL is a link and not a package for pip.
        lock.artifacts = [artifact for artifact in lock.artifacts if artifact.name or artifact.kind == "index"]
    elif error := next((error for line, error in rejected if not not_pip.is_other_list(line)), None):
        raise error
    text = f"{lock.path} is not a file that pip can read, so it is not checked in full"
    fix = "if it is meant for pip, correct this line; if not, add the file to lockfiles.ignore"
    lock.report(LOCKFILE_UNSUPPORTED, text, rejected[0][1].at, fix, severity="warning")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, after joining continued lines and dropping comments."""
    parts: list[str] = []
    first = 0
    for number, physical in enumerate(f"{text}\n".split("\n"), 1):
        for line in physical.splitlines() or [""]:
            first = first if parts else number
            is_comment = line.lstrip().startswith("#")
            if line.endswith("\\") and not is_comment:
                parts.append(line.strip("\\"))
                continue
            joined = "".join([*parts, "" if is_comment else line])
            parts = []
            comment = re.search(r"#(?<!\S#)", joined)
            if joined := joined[: comment.start() if comment else None].strip():
                yield first, joined


def _options(text: str, number: int) -> Iterator[tuple[str, str]]:
    """Yield each option by its full name, with its value."""
    words = iter(_words(text, number))
    for word in words:
        if not word.startswith("-") or word == "-":
            continue  # pip ignores it too
        if word.startswith("--"):
            given, has_value, value = word.partition("=")
        else:
            given, has_value, value = _SHORT_OPTIONS.get(word[:2], "?"), word[2:], word[2:]
        # pip accepts any unambiguous prefix of an option's name.
        matches = [name for name in (*_FLAGS, *_WITH_VALUE) if name.startswith(given)]
        if given not in matches and len(matches) != 1:
            raise UnreadableError("a line has an option that pip does not know", number)
        option = given if given in matches else matches[0]
        if option in _WITH_VALUE and not has_value and not (value := next(words, "")):
            raise UnreadableError(f"{option} has no value", number)
        yield option, value


def _words(text: str, number: int) -> list[str]:
    """Split options as a shell would. shlex is slow, so it gets only text that has quotes or backslashes."""
    if not re.search(r"""["'\\]""", text):
        return text.split()
    try:
        if len(text) <= _MAX_OPTIONS_LENGTH:
            return shlex.split(text)
    except ValueError:
        pass
    raise UnreadableError("a line's options cannot be split into words", number)


def _read_option(lock: Lockfile, option: str, value: str, number: int) -> None:
    if option in _INDEX_OPTIONS:
        lock.artifacts.append(index_artifact(option.removeprefix("--"), value, number))
    elif option == "--editable":
        lock.artifacts.append(_requirement(value, (), number))
    elif option == "--trusted-host":
        lock.tls_off(option, number, value.rpartition("@")[2])
    elif option == "--no-require-hashes":
        text = f"{option} lets pip install packages that have no hash"
        lock.report(INTEGRITY_MISSING, text, number, "remove the option", address=option)
    elif option in ("--requirement", "--constraint"):
        _include(lock, value, number)


def _include(lock: Lockfile, location: str, number: int) -> None:
    """Record a file that `-r` or `-c` includes, and warn if it cannot be checked."""
    artifact = location_artifact("", "", "archive", location, number)
    lock.artifacts.append(artifact)
    if artifact.kind != "path" or (path := in_repository(lock.path, artifact.address)) is None:
        return
    lock.includes.append(path := stored_path(lock.snapshot, path))
    if not is_watched(path):
        text, fix = f"a later change to {path} alone will not be checked", "give it a name that ends in .txt"
    elif lock.snapshot.kind(path) != "file":
        text, fix = f"{path} is included, but is not a regular file in the repository", "commit it, or remove the line"
    else:
        return
    lock.report(LOCKFILE_UNSUPPORTED, text, number, fix, address=path, severity="warning")


def _requirement(text: str, hashes: tuple[Hash, ...], number: int) -> Artifact:
    """Parse `name @ URL`, a name with versions, or a bare URL or path."""
    by_address = _BY_ADDRESS.fullmatch(text)
    if by_address and not re.match(r"[\w.-]+@[\w.-]+\.\w+:", text):
        return _direct_requirement(python_name(by_address[1]), by_address[2].removesuffix(";"), hashes, number)
    if by_version := _BY_VERSION.fullmatch(text):
        pinned = re.fullmatch(r"\s*===?\s*([^\s,*]+)\s*", by_version[2])
        version = pinned[1] if pinned else ""
        name, constraint = python_name(by_version[1]), by_version[2].strip()
        return Artifact(name, version, "configured", "", number, hashes, file=ANY_FILE, constraint=constraint)
    location = re.split(r"; |;(?=[\w\s(]+[=<>!])", text, maxsplit=1)[0].strip()
    if not re.match(_LOCATION, location) or not_pip.is_other_list(text):
        raise UnreadableError("a line is not a requirement, an address or a path", number)
    if local_path(location) is not None:
        location = re.sub(r"\[[\w\s,.-]*+\]$", "", location)
    egg = re.search(r"[#&]egg=([\w.-]+)", location)
    return _direct_requirement(python_name(egg[1]) if egg else "", location, hashes, number)


def _direct_requirement(name: str, location: str, hashes: tuple[Hash, ...], number: int) -> Artifact:
    """Describe a requirement that names its repository, URL or path."""
    if system := re.match(r"(git|hg|svn|bzr)(?:\+|://|@)", location):
        return repository_artifact(name, "", system[1], *split_revision(location), number)
    if fragment_hash := re.search(r"[#&]((?:sha\d+|md5)=[^&]*)", location):
        hashes += from_labelled(fragment_hash[1], "=")
    return archive_artifact(name, "", location, hashes, number)
