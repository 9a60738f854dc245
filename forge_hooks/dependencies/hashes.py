"""Parses the hashes of every lockfile format into one type, so that they can be compared."""

import binascii
from typing import NamedTuple

STRONG = 256
"""The strength to give a pin that is not a digest of the file, such as a commit id."""

_BITS = {"md5": 128, "sha1": 160, "sha224": 224, "sha256": 256, "sha384": 384, "sha512": 512}
_BITS |= {"sha3_224": 224, "sha3_256": 256, "sha3_384": 384, "sha3_512": 512, "blake2b": 512, "blake2s": 256}
_BITS |= {"blake2b_256": 256}
WEAK_ALGORITHMS = frozenset({"md5", "sha1"})
YARN_CACHE = "yarn "
"""Starts the algorithm of a checksum of Yarn's own zip file. The cache key follows."""
# Node's package managers skip a hash of any other name, and with none left they check nothing.
_SRI_ALGORITHMS = frozenset({"md5", "sha1", "sha256", "sha384", "sha512"})


class Hash(NamedTuple):
    """A digest that a download must match."""

    algorithm: str
    digest: bytes
    strength: int
    """The digest's length in bits."""


MALFORMED = Hash("", b"", 0)
"""Stands for text that a package manager would not check."""


def from_hex(algorithm: str, digest: str) -> Hash:
    try:
        return _validated(algorithm.lower(), binascii.a2b_hex(digest))
    except ValueError:
        return MALFORMED


def from_labelled(text: str, separator: str = ":") -> tuple[Hash, ...]:
    """Parse `sha256:HEX`. Empty text gives no hashes."""
    algorithm, _, digest = text.partition(separator)
    return (from_hex(algorithm, digest),) if text else ()


def from_base64(algorithm: str, digest: str) -> Hash:
    try:
        return _validated(algorithm, binascii.a2b_base64(digest + "=" * (-len(digest) % 4), strict_mode=True))
    except ValueError:
        return MALFORMED


def from_sri(text: str) -> tuple[Hash, ...]:
    """Parse a Subresource Integrity list: `sha512-base64 sha1-base64`."""
    hashes = []
    for word in text.split():
        algorithm, _, encoded = word.partition("-")
        hashes.append(from_base64(algorithm, encoded.partition("?")[0]) if algorithm in _SRI_ALGORITHMS else MALFORMED)
    return tuple(hashes)


def _validated(algorithm: str, digest: bytes) -> Hash:
    """MALFORMED if the algorithm is unknown, or the digest has the wrong length for it."""
    bits = len(digest) * 8
    return Hash(algorithm, digest, bits) if _BITS.get(algorithm) == bits else MALFORMED
