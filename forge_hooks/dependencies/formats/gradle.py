"""Reads Gradle's dependency locks, which have versions only, and the properties of its wrapper."""

import re

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING
from forge_hooks.dependencies.hashes import from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.syntax import properties

_MODULE = r"([^:=\s]*+:[^:=\s]++):([^=]++)(?:=.*)?"
_OFFICIAL_DISTRIBUTION = r"https?://(?:services|downloads)\.gradle\.org/distributions(?:-snapshots)?/[^/]+"


def read_lock(lock: Lockfile) -> None:
    for number, line in enumerate(map(str.strip, lock.text.split("\n")), 1):
        if not line or line.startswith(("#", "empty=")):
            continue
        if not (module := re.fullmatch(_MODULE, line)):
            raise UnreadableError("a line is not group:name:version=configurations", number)
        lock.artifacts.append(Artifact(module[1], module[2].strip(), "configured", "", number))


def read_wrapper(lock: Lockfile) -> None:
    settings = properties.parse(lock.text)
    if not (url := settings.get("distributionUrl", "").strip()):
        raise UnreadableError("it has no distributionUrl")
    file = url.partition("?")[0].rpartition("/")[2]
    named = re.fullmatch(r"gradle-(.+)-(?:bin|all)\.zip", file)
    artifact = location_artifact(
        "gradle", named[1] if named else "", "download", url, settings.lines["distributionUrl"]
    )
    if artifact.kind != "path":
        checksum = settings.get("distributionSha256Sum", "").strip()
        artifact = artifact._replace(
            hashes=(from_hex("sha256", checksum),) if checksum else (),
            if_unhashed="warning",
            hash_at=settings.lines.get("distributionSha256Sum"),
            file=file if named else url,
            is_public=re.fullmatch(_OFFICIAL_DISTRIBUTION, url) is not None,
        )
    lock.artifacts.append(artifact)
    lock.fixes[INTEGRITY_MISSING] = "add distributionSha256Sum, with the checksum that is published beside the zip"
