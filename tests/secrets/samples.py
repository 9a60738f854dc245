"""Keys and tokens, made when the tests run."""

import random
import string

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

_BASE62 = string.ascii_letters + string.digits


def random_text(length, seed=0, alphabet=_BASE62):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def github_token(seed=0):
    return f"ghp_{random_text(36, seed)}"


def private_key(key=None, form="OpenSSH", encryption=None):
    key = key or ed25519.Ed25519PrivateKey.generate()
    private_format = getattr(serialization.PrivateFormat, form)
    encryption = encryption or serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, private_format, encryption).decode()


TOKENS = [
    *(f"gh{kind}_{random_text(36)}" for kind in "pousr"),
    f"github_pat_{random_text(22)}_{random_text(59)}",
    f"glpat-{random_text(20)}",
    f"glpat-{random_text(43)}.01.{random_text(9, alphabet=string.digits)}",
    f"npm_{random_text(36)}",
    f"pypi-AgEI{random_text(150)}",
    f"rubygems_{random_text(48, alphabet='0123456789abcdef')}",
    f"cio{random_text(32)}",
    f"oy2{random_text(43).lower()}",
    f"dckr_pat_{random_text(27)}",
    *(prefix + random_text(16, alphabet=string.ascii_uppercase + "234567") for prefix in ("AKIA", "ASIA")),
    f"xoxb-{'1' * 12}-{'2' * 13}-{random_text(24)}",
    f"xoxp-{'1' * 12}-{'2' * 12}-{'3' * 13}-{random_text(32, alphabet='0123456789abcdef')}",
    *(f"{kind}_live_{random_text(length)}" for kind in ("sk", "rk") for length in (24, 99)),
    f"sk-ant-api03-{random_text(93)}AA",
    f"sk-proj-{random_text(74)}T3BlbkFJ{random_text(74, 1)}",
    f"sk-{random_text(20)}T3BlbkFJ{random_text(20, 1)}",
    f"AIza{random_text(35)}",
    f"hf_{random_text(34, alphabet=string.ascii_letters)}",
    f"AGE-SECRET-KEY-1{random_text(58).upper()}",
]
