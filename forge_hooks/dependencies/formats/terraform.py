"""Reads .terraform.lock.hcl, for Terraform and OpenTofu. It locks providers, and no modules."""

import re

from forge_hooks.codes.lockfiles import INTEGRITY_MISSING
from forge_hooks.dependencies.hashes import MALFORMED, Hash, from_base64, from_hex
from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError, text_at, texts_at
from forge_hooks.dependencies.syntax import hcl
from forge_hooks.dependencies.syntax.mapping import line_of_key


def read(lock: Lockfile) -> None:
    root = hcl.parse(lock.text)
    lock.find_line = line_of_key
    if root.attributes:
        raise UnreadableError("it has a setting outside a provider block", (root.attributes, ""))
    if other := next((block for block in root.blocks if block.kind != "provider"), None):
        lock.unsupported = f"it has a {other.kind} block, which is newer than forge-hooks knows"
    lock.artifacts += map(_provider, root.children("provider"))
    lock.fixes[INTEGRITY_MISSING] = "run: terraform providers lock, or tofu providers lock"


def _provider(block: hcl.Block) -> Artifact:
    address = re.fullmatch(r"([^/]+)/([^/]+/[^/]+)", block.labels[0].lower()) if len(block.labels) == 1 else None
    if not address:
        raise UnreadableError("a provider is not named as HOST/NAMESPACE/TYPE", block.line)
    host, name = address.groups()
    if not (version := text_at(block.attributes, "version")):
        raise UnreadableError(f"{name} has no version", block.line)
    return Artifact(
        name,
        version,
        "index",
        f"https://{host}/",
        block.line,
        tuple(map(_hash, texts_at(block.attributes, "hashes"))),
        hash_at=(block.attributes, "hashes"),
        file=host,  # Each registry builds a version itself, so their hashes differ.
        may_gain_hashes=("h1",),
        content_group=name.partition("/")[2],  # A provider keeps its files when it moves to another namespace.
    )


def _hash(text: str) -> Hash:
    """`zh:` covers one platform's zip, and the registry lists them all. `h1:` covers a fetched zip's files."""
    scheme, _, digest = text.partition(":")
    if scheme not in ("zh", "h1"):
        return MALFORMED
    checksum = from_hex("sha256", digest) if scheme == "zh" else from_base64("sha256", digest)
    return checksum if checksum == MALFORMED else checksum._replace(algorithm=scheme)
