"""Searches a file for secrets, in time linear in its size, and tells a new secret from one that was there before."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from forge_hooks.secrets.keys import private_keys_in
from forge_hooks.secrets.model import Secret
from forge_hooks.secrets.passwords import passwords_in
from forge_hooks.util.snapshot import Snapshot
from forge_hooks.util.text import decode_text_file
from forge_hooks.util.tokens import tokens_in

MAX_SEARCHED_BYTES = 16 << 20

_MAX_PASSWORDS_SOUGHT = 200
"""Each costs a pass over every file. Those past this number count as new, unless the search itself finds them."""


def text_of(content: bytes) -> str:
    """The text to search. A key can sit in a binary file too, so nothing is an error."""
    return decode_text_file(content, "replace")


def secrets_in(path: str, text: str) -> list[Secret]:
    """The file's secrets from first to last, each once."""
    shaped = [*private_keys_in(text), *(Secret(*token) for token in tokens_in(text))]
    first: dict[str, Secret] = {}
    for secret in sorted([*shaped, *passwords_in(path, text)], key=lambda secret: secret.start):
        first.setdefault(secret.value, secret)
    return list(first.values())


def has_secret(path: str, content: bytes) -> bool:
    return bool(secrets_in(path, text_of(content)))


def new_values(secrets: Iterable[Secret], bases: Sequence[Snapshot], likely_paths: Iterable[str]) -> set[str]:
    """The values that none of the bases has. Most old secrets stay in their file, so `likely_paths` are read first."""
    unknown = {secret.value: secret for secret in secrets}
    likely = dict.fromkeys(likely_paths)
    files = chain(
        ((base, path) for base in bases for path in likely),
        ((base, path) for base in bases for path in base.paths() if path not in likely),
    )
    passwords = [value for value, secret in unknown.items() if secret.is_password][:_MAX_PASSWORDS_SOUGHT]
    while unknown and (file := next(files, None)):
        base, path = file
        if base.kind(path) != "file" or base.size(path) > MAX_SEARCHED_BYTES:
            continue
        text = text_of(base.read(path))
        found = [secret.value for secret in secrets_in(path, text)]
        for value in (*found, *(password for password in passwords if _has_word(text, password))):
            unknown.pop(value, None)
    return set(unknown)


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None
