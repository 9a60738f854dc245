"""Finds private keys: in the armour of PEM, OpenSSH, PGP or PuTTY, also inside a string of source code or JSON."""

import binascii
import re
from collections.abc import Iterator

from forge_hooks.secrets.model import Secret

_HEADERS = {
    "PRIVATE KEY": r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}",
    "Private-Lines: ": r"Private-Lines: \d+",
}
_END = r"----|Private-MAC|Private-Lines"
_LONGEST_KEY = 1 << 15
_LONGEST_PREAMBLE = 300
"""Between a header and its key, there can be lines such as `DEK-Info` or `Comment`."""

# Manuals cut their sample keys short. These are the least lengths of a whole key, in base64, by how it begins.
_SHORTEST = {"MII": 300, "b3BlbnNzaC1": 240, "AAAA": 48, "": 64}

_HEADER_IN_BASE64 = "LS0tLS1CRUdJTi"
"""`-----BEGIN`, as a Kubernetes secret or a kubeconfig holds it."""


def private_keys_in(text: str) -> Iterator[Secret]:
    yield from _armoured_keys(text)
    if _HEADER_IN_BASE64 in text:
        for encoded in re.finditer(rf"{_HEADER_IN_BASE64}(?:[A-Za-z0-9+/]{{2}})(?:[A-Za-z0-9+/]{{4}})*+", text):
            decoded = binascii.a2b_base64(encoded[0]).decode("latin-1")
            yield from (key._replace(start=encoded.start()) for key in _armoured_keys(decoded))


def _armoured_keys(text: str) -> Iterator[Secret]:
    for sign, pattern in _HEADERS.items():
        for header in re.finditer(pattern, text) if sign in text else ():
            limit = header.end() + _LONGEST_KEY
            end = re.compile(_END).search(text, header.end(), limit)
            if key := _key_in(text[header.end() : end.start() if end else limit]):
                yield Secret("a private key", header.start(), key)


def _key_in(body: str) -> str | None:
    """The key's base64, without the quotes, escapes and indentation around its lines."""
    body = re.sub(r"\\{1,7}/", "/", re.sub(r"\\[nrt]", " ", body))
    lines = [line for line in re.finditer(r"[A-Za-z0-9+/]{32,}", body) if _is_base64(line[0])]
    if not lines or lines[0].start() > _LONGEST_PREAMBLE:
        return None
    key = "".join(line[0] for line in lines)
    shortest = next(length for start, length in _SHORTEST.items() if key.startswith(start))
    return key if len(key) >= shortest else None


def _is_base64(word: str) -> bool:
    """Tells a line of a key from a long name, a path, a digest or a row of one letter."""
    return not (word.islower() or word.isupper() or re.fullmatch(r"(?:/?[A-Z]*+[a-z]++){1,12}+[A-Z0-9]*", word))
