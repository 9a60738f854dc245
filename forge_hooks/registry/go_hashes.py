"""Hashes a Go module's files as go.sum does, for a module that no checksum database has."""

import hashlib
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

_MAX_UNPACKED_BYTES = 500 << 20
"""Go's own limit for a module."""


def computed_hashes(client: "Client", prefix: str, files: set[str]) -> dict[str, dict[str, str]]:
    """Download what go.sum has lines for, and hash it as Go does."""
    downloads = {"go.mod": (f"{prefix}.mod", _hash_go_mod), "": (f"{prefix}.zip", _hash_zip)}
    digests = {file: client.get(*downloads[file]) for file in files & downloads.keys()}
    return {file: {"sha256": digest} for file, digest in digests.items() if digest}


def _hash_go_mod(reply: "Reply") -> str:
    if reply.body.lstrip().startswith(b"<"):
        raise ValueError("the reply is a web page")
    return _hash_of_listing({"go.mod": hashlib.sha256(reply.body).hexdigest()})


def _hash_zip(reply: "Reply") -> str:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError("the module is too large")
            digests = {}
            for member in archive.infolist():
                with archive.open(member) as stream:
                    name = member.filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437").decode()
                    digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("the reply is not a zip file") from error
    return _hash_of_listing(digests)


def _hash_of_listing(digests: dict[str, str]) -> str:
    """An `h1:` hash is the SHA-256 of what `sha256sum` would print for the files, sorted by name."""
    return hashlib.sha256("".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()).hexdigest()
