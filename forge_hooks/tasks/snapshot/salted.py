"""Ids for content that has secrets, in place of git's blob ids: a plain hash could be looked up."""

import hmac
import os

IGNORED_FILE = "ignored-"
"""Starts the id of an ignored credential file, whose copy is deleted as soon as no restore needs it."""

OTHER_FILE = "secret-"
"""Starts the id of any other uncommitted file with a secret. That is work, and lasts as long as its snapshot."""

SAVED_WORK = "work-"
"""Starts the id of everything that is saved for `undo`, which has its own rules for how long that stays."""


def salted_id(content: bytes, like: str) -> str:
    """`like` is a prefix, for a new salt, or an id that the result is to be compared with."""
    kind, salt, *_ = like.split("-")
    salt = salt or os.urandom(16).hex()
    return f"{kind}-{salt}-{hmac.digest(salt.encode(), content, 'sha256').hex()}"


def is_salted(blob: str) -> bool:
    return blob.startswith((IGNORED_FILE, OTHER_FILE, SAVED_WORK))
