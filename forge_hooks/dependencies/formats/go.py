"""Reads go.sum and go.work.sum.

Go asks its checksum database only about missing lines, so it trusts a line that someone has edited.
"""

from forge_hooks.dependencies.hashes import MALFORMED, from_base64
from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError


def read(lock: Lockfile) -> None:
    for number, line in enumerate(lock.text.split("\n"), 1):
        if not (fields := line.split()):
            continue
        if len(fields) != 3:
            raise UnreadableError("a line is not a module, a version and a hash", number)
        module, (version, _, file) = fields[0], fields[1].partition("/")
        algorithm, _, digest = fields[2].partition(":")
        checksum = from_base64("sha256", digest) if algorithm == "h1" else MALFORMED
        # A fork keeps the go.mod of its original. The hash of a module's code covers the module's path.
        artifact = Artifact(module, version, "configured", "", number, (checksum,), file=file, content_group=file)
        lock.artifacts.append(artifact)
