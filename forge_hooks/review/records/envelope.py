"""The stored form of a record: its JSON and its signature, in a DSSE (Dead Simple Signing Envelope) wrapper."""

import base64
import hashlib
import re
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.git.objects import OBJECT_ID
from forge_hooks.review.records.record import Record, TooLargeError, decode_record
from forge_hooks.util import sshsig

MAX_RECORD_BYTES = 16 << 20
MAX_LINK_BYTES = 400

_PAYLOAD_TYPE = b"application/vnd.forge-hooks.review+json"
_START = b'{"payloadType":"%s","payload":"' % _PAYLOAD_TYPE
_MIDDLE = b'","signatures":[{"sig":"'
_END = b'"}]}\n'
_LINK_PAYLOAD = b'{"version":2,"link":"%s"}'


class Envelope(NamedTuple):
    """A record and its signature. The signature is not checked until `verify` is called."""

    id: str
    """The SHA-256 of the payload. The signature is left out, since anyone can alter an ECDSA one and keep it valid."""
    record: Record
    payload: bytes
    signature: bytes

    @classmethod
    def of(cls, payload: bytes, signature: bytes) -> "Envelope":
        return cls(hashlib.sha256(payload).hexdigest(), decode_record(payload), payload, signature)

    def verify(self) -> None:
        """Raise ValueError unless the signature is valid and was made by the key that the record names."""
        try:
            key = sshsig.verify(self.signature, signed_message(self.payload))
        except ValueError as error:
            raise ValueError(f"its signature is invalid: {error}") from error
        if key.fingerprint != self.record.signer:
            raise ValueError("it is signed by another key than the one that it names")

    def encode(self) -> bytes:
        return _wrap(self.payload, self.signature)


def signed_message(payload: bytes) -> bytes:
    """The bytes that are signed for a payload: DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %s %d %s" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE, len(payload), payload)


def refuse_oversized(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise TooLargeError("it is larger than the limit of 16 MiB")


def decode_envelope(data: bytes) -> Envelope:
    """Parse an envelope, or raise ValueError. Only `encode`'s exact output passes, so no byte can change unnoticed."""
    refuse_oversized(len(data))
    return Envelope.of(*_unwrap(data))


def encode_link(blob_id: str) -> bytes:
    """A small file that stands for the record in another blob. It has the form of an envelope."""
    return _wrap(_LINK_PAYLOAD % blob_id.encode(), b"")


def decode_link(data: bytes) -> str | None:
    """The id of the blob that a link stands for. None if the data is not a link."""
    with suppress(ValueError):
        named = re.search(OBJECT_ID.encode(), _unwrap(data)[0])
        if named and encode_link(named[0].decode()) == data:
            return named[0].decode()
    return None


def _wrap(payload: bytes, signature: bytes) -> bytes:
    return b"".join([_START, base64.b64encode(payload), _MIDDLE, base64.b64encode(sshsig.armour(signature)), _END])


def _unwrap(data: bytes) -> tuple[bytes, bytes]:
    """The payload and the signature."""
    payload, _, signature = data.removeprefix(_START).removesuffix(_END).partition(_MIDDLE)
    try:
        parts = base64.b64decode(payload, validate=True), sshsig.unarmour(base64.b64decode(signature, validate=True))
    except ValueError as error:
        raise ValueError("it is not a review envelope") from error
    if _wrap(*parts) != data:
        raise ValueError("its envelope is not in the canonical form")
    return parts
