"""Parses .npmrc as npm's ini parser does. No variable is expanded."""

import json
import re
from collections.abc import Iterator


def entries(text: str) -> Iterator[tuple[str, str, int]]:
    """Each key with its value and line number. A key alone is `true`."""
    for number, line in enumerate(text.split("\n"), 1):
        written, equals, value = line.partition("=")
        if key := unquoted(written):
            yield key, unquoted(value) if equals else "true", number


def unquoted(text: str) -> str:
    """Strip the quotes or the trailing comment from a key or value."""
    text = text.strip()
    if len(text) < 2 or text[0] not in "\"'" or text[0] != text[-1]:
        word = re.split(r"(?<!\\)[;#]", text, maxsplit=1)[0].strip()
        return word if word == text else unquoted(word)
    try:
        return str(json.loads(text[1:-1] if text[0] == "'" else text))
    except (ValueError, RecursionError):
        return text[1:-1]
