"""Reads a file of SSH public keys: a `.pub` file, a hosting service's `.keys` page, or `authorized_keys`."""

import re
import sys
from contextlib import nullcontext

from forge_hooks.errors import UsageError
from forge_hooks.util.sshkeys import PublicKey, parse_public_key
from forge_hooks.util.text import is_utf16, quote

_MAX_BYTES = 1 << 20
_FIX = "give SSH public keys, as in ~/.ssh/id_ed25519.pub; make one with: ssh-keygen -t ed25519"
# What `authorized_keys` and `allowed_signers` may have before the key type: options and principals.
_BEFORE_KEY = re.compile(r"""(?:(?:[^\s"]|"(?:\\.|[^"\\])*+")++\s++){0,2}?(?=\S+\s+AAAA)""")
_KEY_DATA = re.compile(r"\sAAAA[A-Za-z0-9+/]{40}")
_ADDRESS = re.compile(r"[\w.+'-]+@(?:[\w-]+\.)+[^\W\d_]{2,}")
# Unless told otherwise, ssh-keygen writes USER@MACHINE, which no commit has.
_MACHINE_DOMAINS = (".local", ".localdomain", ".lan", ".home", ".internal", ".arpa", ".fritz.box")


def read_key_file(file: str) -> tuple[list[PublicKey], list[str]]:
    """Every key in the file, and every address in their comments, once.

    `-` is standard input. One unusable line refuses the whole file.
    """
    name, text = "standard input" if file == "-" else file, _read(file)
    if "PRIVATE KEY" in text:
        raise UsageError(f"{name} is not usable: it is a private key", _FIX)
    if "BEGIN SSH2 PUBLIC KEY" in text:
        raise UsageError(f"{name} is not in OpenSSH's format", f"convert it: ssh-keygen -i -f {quote(file)}")
    keys, addresses = [], []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            try:
                keys.append(_key_on(line))
            except ValueError as error:
                message = f"line {number} of {name} is not a usable public key: {error}"
                raise UsageError(message, f"correct or delete that line; {_FIX}") from error
            addresses += _addresses_on(line)
    if not keys:
        raise UsageError(f"{name} has no key", _FIX)
    return list(dict.fromkeys(keys)), list(dict.fromkeys(addresses))


def _addresses_on(line: str) -> list[str]:
    comment = _KEY_DATA.split(line)[-1].split()[1:]
    words = (word.strip("<>()\"',") for word in comment)
    return [word for word in words if _ADDRESS.fullmatch(word) and not word.lower().endswith(_MACHINE_DOMAINS)]


def _read(file: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}", _FIX) from error
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{file} is too large for a file of keys", _FIX)
    if is_utf16(data):
        raise UsageError(f"{file} is saved as UTF-16", "save it as UTF-8")
    return data.decode("utf-8-sig", "replace")


def _key_on(line: str) -> PublicKey:
    prefix = match[0] if (match := _BEFORE_KEY.match(line)) else ""
    if re.search(r"(?i)(?:^|[\s,@])(?:cert-authority|revoked)[\s,]", prefix):
        raise ValueError("it is marked as a certificate authority, or as revoked")
    key_text = line.removeprefix(prefix)
    if len(_KEY_DATA.findall(key_text)) > 1:
        raise ValueError("it has two keys, as when files with no final line end are joined")
    return parse_public_key(key_text)
