"""Hides the secrets in free text, such as a program's output, before it is stored or shown."""

import os
import re
from collections.abc import Iterable

from forge_hooks.dependencies.password_options import hide_password_options
from forge_hooks.secrets.search import secrets_in
from forge_hooks.util.text import ARMOURED_KEY, SECRET_NAME, hide_passwords

_SHORTEST = 6


def hide_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Also hides the `known` values, and those of this process's variables that are named like a secret."""
    variables = (value for name, value in os.environ.items() if re.search(f"{SECRET_NAME}$", name))
    text = re.sub(ARMOURED_KEY, "***", text)
    for value in sorted({*known, *variables}, key=len, reverse=True):
        if len(value) >= _SHORTEST:
            text = text.replace(value, "***")
    text = hide_passwords(hide_password_options(text))
    # What is left is a key in another form, whose value is not in the text letter for letter.
    return re.sub(r"[A-Za-z0-9+/]{32,}", "***", text) if secrets_in("", text) else text
