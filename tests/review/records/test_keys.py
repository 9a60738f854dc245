"""Keys and signatures, against the real ssh-keygen and ssh-agent."""

import base64
import hashlib
import json
import os
import subprocess
import tempfile

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from forge_hooks.review.records.keys import find_key
from forge_hooks.util import sshsig
from forge_hooks.util.sshkeys import PublicKey, integer_field, pack, parse_public_key
from tests.review.team import forge, lines, records_in
from tests.support import make_key

MESSAGE = b"what was signed"


def keygen(*arguments, stdin=b""):
    return subprocess.run(["ssh-keygen", *map(str, arguments)], input=stdin, capture_output=True)


def keygen_accepts(folder, key, armoured, message):
    (folder / "signers").write_text(f"reviewer {key.line}\n")
    (folder / "sig").write_bytes(armoured)
    options = ("-f", folder / "signers", "-I", "reviewer", "-n", "forge-hooks-review", "-s", folder / "sig")
    return keygen("-Y", "verify", *options, stdin=message).returncode == 0


def keygen_signs(key, *options, namespace="forge-hooks-review"):
    return sshsig.unarmour(keygen("-Y", "sign", "-n", namespace, "-f", key, *options, stdin=MESSAGE).stdout)


@pytest.mark.parametrize(
    "options",
    ["-t ed25519", "-t ecdsa -b 256", "-t ecdsa -b 384", "-t ecdsa -b 521", "-t rsa -b 2048", "-t ecdsa -m PEM"],
)
def test_ssh_keygen_and_forge_hooks_accept_each_others_signatures(tmp_path, options, monkeypatch):
    file = tmp_path / "key"
    keygen("-N", "", "-f", file, *options.split())
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        key = find_key(None, str(file))
        ours = sshsig.armour(key.sign(MESSAGE))
    assert key.public.fingerprint in keygen("-l", "-f", file).stdout.decode()
    assert keygen_accepts(tmp_path, key.public, ours, MESSAGE)
    assert not keygen_accepts(tmp_path, key.public, ours, b"something else")
    for theirs in (keygen_signs(file), keygen_signs(file, "-O", "hashalg=sha256")):
        assert sshsig.verify(theirs, MESSAGE) == key.public
        with pytest.raises(ValueError, match="does not match"):
            sshsig.verify(theirs, b"something else")
    with pytest.raises(ValueError, match="namespace"):
        sshsig.verify(keygen_signs(file, namespace="git"), MESSAGE)


def test_stored_record_is_a_dsse_envelope_that_ssh_keygen_checks(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.approve()
    [file] = team.store_checkout().path.glob("v1/**/*.json")
    envelope = json.loads(file.read_text())
    kind, payload = envelope["payloadType"], base64.b64decode(envelope["payload"])
    message = f"DSSEv1 {len(kind)} {kind} {len(payload)} ".encode() + payload
    key = parse_public_key((team.keys / "lead.pub").read_text())
    assert keygen_accepts(team.folder, key, base64.b64decode(envelope["signatures"][0]["sig"]), message)
    assert json.loads(payload)["files"][0]["new"]["sha256"] == hashlib.sha256(lines(l3="mine").encode()).hexdigest()


def hardware_signature(curve, flags):
    """What a security key would answer, made with a key in memory."""
    inner = b"SSHSIG" + pack(b"forge-hooks-review", b"", b"sha512", hashlib.sha512(MESSAGE).digest())
    state = bytes([flags]) + (7).to_bytes(4)
    data = hashlib.sha256(b"ssh:").digest() + state + hashlib.sha256(inner).digest()
    if curve == "ed25519":
        private = ed25519.Ed25519PrivateKey.generate()
        key = PublicKey("sk-ssh-ed25519@openssh.com", (private.public_key().public_bytes_raw(),), b"ssh:")
        raw = private.sign(data)
    else:
        private = ec.generate_private_key(ec.SECP256R1())
        point = private.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        key = PublicKey("sk-ecdsa-sha2-nistp256@openssh.com", (b"nistp256", point), b"ssh:")
        raw = pack(*map(integer_field, decode_dss_signature(private.sign(data, ec.ECDSA(SHA256())))))
    signature = pack(key.kind.encode(), raw) + state
    return key, b"SSHSIG\0\0\0\1" + pack(key.blob, b"forge-hooks-review", b"", b"sha512", signature)


@pytest.mark.parametrize("curve", ["ed25519", "ecdsa"])
def test_hardware_key_must_be_touched(tmp_path, curve):
    key, touched = hardware_signature(curve, 0x01)
    assert keygen_accepts(tmp_path, key, sshsig.armour(touched), MESSAGE)
    assert sshsig.verify(touched, MESSAGE) == key
    with pytest.raises(ValueError, match="not touched"):
        sshsig.verify(hardware_signature(curve, 0x04)[1], MESSAGE)
    twin = parse_public_key(PublicKey(key.algorithm, key.numbers).line)
    assert twin.identity == parse_public_key(key.line).identity and twin.fingerprint != key.fingerprint


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_hardware_key_file_is_left_to_ssh_keygen(tmp_path, kind):
    key, _ = hardware_signature(kind, 0x01)
    secret = b"\0\0\0\1" * 2 + key.blob + b"\1" + pack(b"handle", b"", b"comment")
    secret += bytes(range(1, 1 + -len(secret) % 8))
    body = b"openssh-key-v1\0" + pack(b"none", b"none", b"") + b"\0\0\0\1" + pack(key.blob, secret)
    label = "OPENSSH PRIVATE KEY-----\n"
    (tmp_path / "sk").write_text(f"-----BEGIN {label}{base64.encodebytes(body).decode()}-----END {label}")
    loaded = find_key(None, str(tmp_path / "sk"))
    assert (loaded.public, loaded.private) == (key, None)


def _ed25519(point):
    return PublicKey("ssh-ed25519", (bytes.fromhex(point),)).line


def _rsa(exponent, modulus):
    return PublicKey("ssh-rsa", (integer_field(exponent), integer_field(modulus))).line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (_ed25519("01" + "00" * 31), "small-order"),
        (_ed25519("01" + "00" * 30 + "80"), "small-order"),
        (_ed25519("00" * 32), "small-order"),
        (_ed25519("ec" + "ff" * 30 + "7f"), "small-order"),
        (_ed25519("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"), "small-order"),
        (_ed25519("ee" + "ff" * 30 + "7f"), "not a point"),
        (_ed25519("02" + "00" * 31), "not a point"),
        (_ed25519("03"), "not a point"),
        (_rsa(65537, 2**1023 + 1), "1024 bits"),
        (_rsa(1, 2**2047 + 1), "weak exponent"),
        (PublicKey("ecdsa-sha2-nistp256", (b"nistp256", b"\4" + b"\1" * 64)).line, "curve nistp256"),
        (PublicKey("ecdsa-sha2-nistp256", (b"nistp384", b"")).line, "curve nistp256"),
        ("ssh-dss AAAA", "not supported"),
        ("ssh-rsa " + _ed25519("00" * 32).split()[1], "labelled"),
        ("ssh-ed25519 AAAA", "cut short"),
        ("ssh-ed25519 ü", "base64"),
        ("", "not one line"),
    ],
)
def test_unusable_public_keys(line, cause):
    with pytest.raises(ValueError, match=cause):
        parse_public_key(line)


def test_spellings_of_one_key_have_one_identity(keys):
    key = parse_public_key((keys / "lead.pub").read_text())
    negative = key.numbers[0][:-1] + bytes([key.numbers[0][-1] ^ 0x80])
    assert parse_public_key(_ed25519(negative.hex())).identity == key.identity
    assert parse_public_key((keys / "bot.pub").read_text()).identity != key.identity
    padded = PublicKey("ssh-rsa", (b"\0\0\1\0\1", b"\0" + integer_field(2**2047 + 1))).line
    assert parse_public_key(padded) == parse_public_key(_rsa(65537, 2**2047 + 1))


@pytest.fixture
def agent(monkeypatch):
    # A socket's path is limited to about a hundred bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as folder:
        socket = os.path.join(folder, "agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            monkeypatch.setenv("SSH_AUTH_SOCK", socket)
            yield
            process.terminate()


def askpass_env(folder, passphrase):
    script = folder / "askpass"
    script.write_text(f"#!/bin/sh\necho {passphrase}\n")
    script.chmod(0o755)
    return {"SSH_ASKPASS": str(script), "SSH_ASKPASS_REQUIRE": "force"}


@pytest.fixture
def locked(team):
    """Gives lead a second key, with a passphrase, and makes a change to sign."""
    key = make_key(team.folder, "locked", passphrase="open-sesame")
    forge(team.work, "reviewer", "add", "lead", f"{key}.pub")
    team.advance({})
    team.branch("work", {"a.txt": lines(l3="mine")})
    return key


def test_encrypted_key(team, locked):
    os.unlink(f"{locked}.pub")
    command = ("review", "approve", "--yes", "--key", locked)
    wrong = team.work.forge(*command, env=askpass_env(team.folder, "wrong"))
    assert wrong.code == 3 and "nothing was signed" in wrong.err and records_in(team.work) == []
    assert "not on PATH" in team.work.forge(*command, "--no-push", env={"PATH": ""}).err
    team.work.forge_ok(*command, env=askpass_env(team.folder, "open-sesame"))
    team.lands()


@pytest.mark.parametrize("named_by", ["private file", "public file", "git's setting"])
def test_key_held_by_an_agent(team, locked, agent, named_by):
    assert team.work.run("ssh-add", locked, env=askpass_env(team.folder, "open-sesame")).code == 0
    public = locked.with_suffix(".pub")
    if named_by != "private file":
        locked.unlink()
    team.work.git("config", "gpg.format", "ssh")
    team.work.git("config", "user.signingkey", f"key::{public.read_text().strip()}")
    options = {"private file": ("--key", locked), "public file": ("--key", public)}.get(named_by, ())
    team.work.forge_ok("review", "approve", "--yes", *options, env=askpass_env(team.folder, "wrong"))
    team.lands()


def test_missing_or_broken_key_names_its_cause(team, monkeypatch):
    team.branch("work", {"a.txt": lines(l3="mine")})
    secret = (team.keys / "lead").read_text()
    (team.folder / "cut").write_text(secret[:70] + "\n" + secret.splitlines()[-1])
    team.work.git("config", "user.signingkey", "0123456789ABCDEF")
    for options, cause in (
        ((), "there is no key"),
        (("--key", "absent"), "No such file"),
        (("--key", "a.txt"), "not usable"),
        (("--key", team.folder / "cut"), "not usable"),
        ((f"--key={secret}",), "in place of the path"),
    ):
        result = forge(team.work, "review", "approve", "--yes", *options)
        assert result.code == 2 and cause in result.err and secret.splitlines()[2] not in result.text


def test_key_file_saved_with_crlf_and_a_byte_order_mark(tmp_path, keys):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + (keys / "lead").read_bytes().strip().replace(b"\n", b"\r\n"))
    assert find_key(None, str(tmp_path / "key")).public == parse_public_key((keys / "lead.pub").read_text())


def test_gits_relative_signing_key_is_found_from_a_subfolder(team):
    team.branch("work", {"src/one.py": "1\n"})
    (team.work.path / ".git" / "key").write_bytes((team.keys / "lead").read_bytes())
    team.work.git("config", "user.signingkey", ".git/key")
    team.work.forge_ok("review", "approve", "--yes", "--no-push", cwd="src")
    assert team.status().code == 0
