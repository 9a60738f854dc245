"""Finds and loads a reviewer's SSH key, and signs with it."""

import base64
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.util import sshsig
from forge_hooks.util.programs import on_path
from forge_hooks.util.sshkeys import PublicKey, WireReader, key_from_blob, parse_public_key
from forge_hooks.util.text import is_utf16

KEY_VARIABLE = "FORGE_HOOKS_KEY"

_MAX_KEY_BYTES = 1 << 16
_KEY_FIX = "name your SSH key file, as in: --key ~/.ssh/id_ed25519"


class SigningKey(NamedTuple):
    """An SSH key that can sign, in this process or through ssh-keygen."""

    public: PublicKey
    file: Path | None = None
    """None for a key that is only in ssh-agent."""
    private: Any = None
    """The private key, if the cryptography library could load it. Otherwise ssh-keygen signs."""

    def sign(self, message: bytes, namespace: str = sshsig.NAMESPACE) -> bytes:
        """The SSHSIG signature of the message, without armour."""
        if self.private is not None:
            return sshsig.sign(self.private, self.public, message, namespace)
        # The message goes in a file, since ssh-keygen may need standard input to ask for a passphrase.
        with tempfile.TemporaryDirectory() as folder:
            message_file, public = Path(folder, "record"), Path(folder, "key.pub")
            message_file.write_bytes(message)
            public.write_text(f"{self.public.line}\n")
            _ssh_keygen("-q", "-Y", "sign", "-n", namespace, "-f", str(self.file or public), str(message_file))
            return sshsig.unarmour(message_file.with_suffix(".sig").read_bytes())


def find_key(repo: Repository | None, given: str | None = None) -> SigningKey:
    """The key that `--key` names, or else FORGE_HOOKS_KEY, or else git's `user.signingkey`."""
    name = given or os.environ.get(KEY_VARIABLE) or (repo and _git_signing_key(repo))
    if not name:
        raise UsageError("there is no key to sign with", f"{_KEY_FIX}; or set {KEY_VARIABLE} to its path")
    if "PRIVATE KEY" in name or "\n" in name:
        raise UsageError("a key was given in place of the path of its file", _KEY_FIX)
    try:
        if name.startswith(("key::", "ssh-")) and " " in name:
            return SigningKey(parse_public_key(name.removeprefix("key::")))
        return _load_key_file(Path(name).expanduser().absolute())
    except OSError as error:
        raise UsageError(f"cannot read the key {name}: {error.strerror}", _KEY_FIX) from error
    except (ValueError, RuntimeError) as error:
        raise UsageError(f"the key {name} is not usable: {error}", _KEY_FIX) from error


def read_key_text(file: Path) -> str:
    """A key file's text, with Unix line ends and no byte-order mark."""
    with open(file, "rb") as stream:
        data = stream.read(_MAX_KEY_BYTES)
    if is_utf16(data):
        raise ValueError("it is saved as UTF-16, and ssh reads UTF-8")
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip() + "\n"


def _git_signing_key(repo: Repository) -> str | None:
    name = repo.config("user.signingkey")
    if not name:
        return None
    # Git reads a relative path from the root, wherever it is run.
    file = os.path.join(repo.work_dir or "", os.path.expanduser(name))
    if os.path.isfile(file):
        return file
    # Unless `gpg.format` is ssh, the setting is the id of a GPG key.
    return name if repo.config("gpg.format") == "ssh" else None


def _load_key_file(file: Path) -> SigningKey:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization

    text = read_key_text(file)
    if "PRIVATE KEY" not in text:
        return SigningKey(parse_public_key(text), file)
    load: Any = serialization.load_ssh_private_key if "OPENSSH" in text else serialization.load_pem_private_key
    try:
        private = load(text.encode(), None)
        line = private.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        return SigningKey(_public_key_of(file, text), file)
    return SigningKey(parse_public_key(line.decode()), file, private)


def _public_key_of(file: Path, text: str) -> PublicKey:
    """The public key of an encrypted or hardware key. OpenSSH's format stores it unencrypted: no passphrase needed."""
    if "OPENSSH" not in text:
        return parse_public_key(_ssh_keygen("-y", "-f", str(file)))
    wire = WireReader(base64.b64decode("".join(text.split("\n")[1:-2])))
    wire.take(len(b"openssh-key-v1\0"))
    for _ in ("cipher", "key derivation function", "its options"):
        wire.string()
    wire.take(4)  # The number of keys.
    return parse_public_key(key_from_blob(wire.string()).line)


def _ssh_keygen(*arguments: str) -> str:
    # Standard error is not captured, since that is where a hardware key asks to be touched.
    try:
        process = subprocess.run([on_path("ssh-keygen"), *arguments], stdout=subprocess.PIPE, check=False)
    except FileNotFoundError as error:
        raise CannotCheckError("this key needs ssh-keygen, which is not on PATH", "install OpenSSH 8.2+") from error
    if process.returncode:
        raise CannotCheckError(
            "ssh-keygen could not use the key, so nothing was signed",
            "check the passphrase, or load the key into your agent with ssh-add",
        )
    return process.stdout.decode("ascii", "replace")
