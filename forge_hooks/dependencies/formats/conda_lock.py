"""Reads conda-lock.yml, version 1, and conda's explicit lists. pixi.lock had the same layout up to its version 3."""

import re

from forge_hooks.codes.lockfiles import INTEGRITY_WEAK
from forge_hooks.dependencies.formats.conda import add_conda_package, add_python_package, listed_channels
from forge_hooks.dependencies.model import Lockfile, Table, UnreadableError, table_at, tables_at, text_at
from forge_hooks.dependencies.syntax import yaml_file


def read(lock: Lockfile) -> None:
    root = yaml_file.load(lock)
    if "package" not in root and "metadata" not in root:
        # Environments and CI jobs are named after the tool too.
        lock.unsupported = "it has no package list, so it is not a lockfile of conda-lock"
        return
    lock.expect_version(root.get("version", 1), newest=1)
    read_packages(lock, root)


def read_packages(lock: Lockfile, root: Table) -> None:
    for package in tables_at(root, "package"):
        name, version, url = (text_at(package, key) for key in ("name", "version", "url"))
        hashes, at = table_at(package, "hash"), (package, "url")
        if not (name and url):
            raise UnreadableError("a package has no name or no url", at)
        if text_at(package, "manager") == "conda":
            add_conda_package(lock, name, version, url, hashes, at)
        elif isinstance(source := package.get("source"), dict) and (direct := text_at(source, "url")):
            # pip is given this address in place of the other, which pixi would still use.
            for location, place in {url: at, direct.partition("#sha256=")[0]: (source, "url")}.items():
                add_python_package(lock, name, version, f"direct+{location}", hashes, place)
        else:
            add_python_package(lock, name, version, url, hashes, at)
    lock.artifacts += list(listed_channels(table_at(root, "metadata"), lock.artifacts))


def read_explicit(lock: Lockfile) -> None:
    """Read a list of `URL#HASH` lines. conda-lock adds pip's packages to it as comments."""
    lines = [line.strip() for line in lock.text.split("\n")]
    if "@EXPLICIT" not in lines:
        lock.unsupported = "it has no @EXPLICIT line, so it is not a list of conda's files"
        return
    lock.fixes[INTEGRITY_WEAK] = "use conda-lock.yml, or a list from: conda list --explicit --sha256"
    for number, line in enumerate(lines, 1):
        if pip := re.match(r"# pip (\S++) @ (\S++)", line):
            url, _, digest = pip[2].partition("#sha256=")
            version = re.search(r"-(\d[\w.!]*?)(?:-|\.tar\.gz$|\.zip$)", url.rpartition("/")[2])
            add_python_package(lock, pip[1], version[1] if version else "", url, {"sha256": digest}, number)
        elif line and line != "@EXPLICIT" and not line.startswith("#"):
            url, _, digest = line.partition("#")
            hashes = {"md5" if len(digest) == 32 else "sha256": digest.removeprefix("sha256:")}
            add_conda_package(lock, "", "", url, hashes, number)
