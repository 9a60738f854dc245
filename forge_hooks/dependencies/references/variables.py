"""Fills in shell-style variables, as Dockerfiles, compose files and GitLab's pipelines write them."""

import re
from collections.abc import Mapping

_INNERMOST = r"\$(?:(\w++)|\{(\w++)(?:(:?[-+?])([^${}]*+))?\})"
_MAX_ROUNDS = 10
_MAX_LENGTH = 2000


def expand(text: str, values: Mapping[str, str]) -> str:
    """A variable with neither a value nor a default stays as it is written."""

    def value_of(match: re.Match[str]) -> str:
        value, operator, word = values.get(match[1] or match[2]), match[3] or "", match[4]
        is_set = bool(value) if operator.startswith(":") else value is not None
        if operator.endswith("-"):
            return value or "" if is_set else word
        if operator.endswith("+"):
            return word if is_set else ""
        return match[0] if value is None else value

    def bounded(match: re.Match[str]) -> str:
        return value if len(value := value_of(match)) <= _MAX_LENGTH else match[0]

    for _ in range(_MAX_ROUNDS):
        if "$" not in text or len(text) > _MAX_LENGTH:
            break
        text = re.sub(_INNERMOST, bounded, text)
    return text
