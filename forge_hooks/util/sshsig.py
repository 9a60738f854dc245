"""Signatures in OpenSSH's SSHSIG format, as `ssh-keygen -Y` writes and checks them."""

import base64
import hashlib
from functools import lru_cache
from typing import Any

from forge_hooks.util.sshkeys import (
    ED25519,
    RSA,
    PublicKey,
    WireReader,
    integer_field,
    key_from_blob,
    pack,
    refuse_unsafe,
)

NAMESPACE = "forge-hooks-review"
"""That of review records."""

_MAGIC = b"SSHSIG"
_PREAMBLE = _MAGIC + (1).to_bytes(4)
_BEGIN, _END = b"-----BEGIN SSH SIGNATURE-----", b"-----END SSH SIGNATURE-----"
_ARMOUR_WIDTH = 70
_USER_PRESENT_FLAG = 0x01
_RSA_HASHES = {b"rsa-sha2-256": "SHA256", b"rsa-sha2-512": "SHA512"}
_CURVE_HASHES = {b"nistp256": "SHA256", b"nistp384": "SHA384", b"nistp521": "SHA512"}


def armour(blob: bytes) -> bytes:
    """A signature as the text that ssh-keygen writes to a `.sig` file."""
    text = base64.b64encode(blob)
    rows = (text[at : at + _ARMOUR_WIDTH] for at in range(0, len(text), _ARMOUR_WIDTH))
    return b"\n".join([_BEGIN, *rows, _END, b""])


def unarmour(text: bytes) -> bytes:
    """The reverse of `armour`."""
    text = text.strip()
    if not (text.startswith(_BEGIN) and text.endswith(_END)):
        raise ValueError("it is not an SSH signature")
    return base64.b64decode(b"".join(text[len(_BEGIN) : -len(_END)].split()), validate=True)


def sign(private: Any, key: PublicKey, message: bytes, namespace: str = NAMESPACE) -> bytes:
    """Sign with a private key of the cryptography library. `key` is the matching public key."""
    from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

    algorithm = b"rsa-sha2-512" if key.kind == RSA else key.kind.encode()
    raw = private.sign(_signed_data("sha512", message, namespace), *_parameters(key, algorithm))
    if key.kind not in (ED25519, RSA):
        raw = pack(*map(integer_field, decode_dss_signature(raw)))
    return _PREAMBLE + pack(key.blob, namespace.encode(), b"", b"sha512", pack(algorithm, raw))


def verify(blob: bytes, message: bytes, namespace: str = NAMESPACE) -> PublicKey:
    """Return the key that signed the message, or raise ValueError if the signature is not valid."""
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm

    key, hash_name, signature = _parse(blob, namespace)
    algorithm, raw = signature.string(), signature.string()
    if algorithm not in (_RSA_HASHES if key.kind == RSA else (key.kind.encode(),)):
        raise ValueError("its algorithm is weak, or does not fit its key")
    data = _signed_data(hash_name, message, namespace)
    if key.application is not None:
        flags_and_counter = signature.take(5)
        if not flags_and_counter[0] & _USER_PRESENT_FLAG:
            raise ValueError("its hardware key was not touched")
        data = hashlib.sha256(key.application).digest() + flags_and_counter + hashlib.sha256(data).digest()
    signature.end()
    try:
        _load_public_key(key).verify(_convert_signature(key, raw), data, *_parameters(key, algorithm))
    except (InvalidSignature, UnsupportedAlgorithm) as error:
        raise ValueError("it does not match the signed content") from error
    return key


def _parse(blob: bytes, namespace: str) -> tuple[PublicKey, str, WireReader]:
    """The key, the name of the hash, and the signature itself."""
    wire = WireReader(blob)
    if wire.take(len(_PREAMBLE)) != _PREAMBLE:
        raise ValueError("it is not an SSH signature of version 1")
    key, signed_for, reserved, hash_name, signature = (wire.string() for _ in range(5))
    wire.end()
    if signed_for != namespace.encode() or reserved:
        raise ValueError(f"it was not made for the namespace {namespace}")
    if hash_name not in (b"sha256", b"sha512"):
        raise ValueError("its hash is neither SHA-256 nor SHA-512")
    return key_from_blob(key), hash_name.decode(), WireReader(signature)


def _signed_data(hash_name: str, message: bytes, namespace: str) -> bytes:
    return _MAGIC + pack(namespace.encode(), b"", hash_name.encode(), hashlib.new(hash_name, message).digest())


@lru_cache(maxsize=256)
def _load_public_key(key: PublicKey) -> Any:
    """The key as an object of the cryptography library, whose own SSH loader would double the import time."""
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

    refuse_unsafe(key)
    if key.algorithm == ED25519:
        return ed25519.Ed25519PublicKey.from_public_bytes(key.numbers[0])
    if key.algorithm == RSA:
        return rsa.RSAPublicNumbers(*map(int.from_bytes, key.numbers)).public_key()
    curves = {b"nistp256": ec.SECP256R1(), b"nistp384": ec.SECP384R1(), b"nistp521": ec.SECP521R1()}
    return ec.EllipticCurvePublicKey.from_encoded_point(curves[key.numbers[0]], key.numbers[1])


def _parameters(key: PublicKey, algorithm: bytes) -> tuple[Any, ...]:
    """The padding and hash arguments that the cryptography library's `sign` and `verify` need for this key."""
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, padding

    if key.algorithm == ED25519:
        return ()
    if key.algorithm == RSA:
        return padding.PKCS1v15(), getattr(hashes, _RSA_HASHES[algorithm])()
    return (ec.ECDSA(getattr(hashes, _CURVE_HASHES[key.numbers[0]])()),)


def _convert_signature(key: PublicKey, raw: bytes) -> bytes:
    """Convert a signature from SSH's encoding to the one that the cryptography library verifies."""
    from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

    if key.algorithm == ED25519:
        return raw
    if key.algorithm == RSA:
        return raw.rjust(len(key.numbers[1].lstrip(b"\0")), b"\0")
    wire = WireReader(raw)
    r, s = int.from_bytes(wire.string()), int.from_bytes(wire.string())
    wire.end()
    return encode_dss_signature(r, s)
