"""Parses a command's words into options and operands."""

from collections.abc import Sequence
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError

_MAX_BUNDLE_LENGTH = 8192


class Arguments(NamedTuple):
    options: list[tuple[str, str]]
    """Each option with its value, or with "". A bundle such as `-an` is split into `-a` and `-n`."""
    operands: list[str]

    def values(self, *names: str) -> list[str]:
        return [value for option, value in self.options if _is_one_of(option, names)]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))


def split_arguments(
    words: Sequence[str], with_value: str = "", *, attached: str = "", in_order: bool = False, abbreviated: bool = True
) -> Arguments:
    """Splits a program's arguments into options and operands.

    `with_value` lists the options that take a value. `attached` lists the letters that take one only in the same
    word, as in `-i.bak`. With `in_order`, options end at the first operand, as for a program that runs another.
    With `abbreviated`, the start of a long option stands for it.
    """
    parsed, names, rest = Arguments([], []), with_value.split(), iter(words)
    for word in rest:
        if word == "--":
            break
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            takes_value = _is_one_of(name, names) if abbreviated else name in names
            parsed.options.append((name, next(rest, "") if takes_value and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                if end > _MAX_BUNDLE_LENGTH:
                    raise CannotCheckError("the command is too long to check", "run it in smaller parts")
                if f"-{letter}" in names or letter in attached:
                    value = word[end:] if word[end:] or letter in attached else next(rest, "")
                    parsed.options.append((f"-{letter}", value))
                    break
                parsed.options.append((f"-{letter}", ""))
        else:
            parsed.operands.append(word)
            if in_order:
                break
    parsed.operands.extend(rest)
    return parsed


def _is_one_of(option: str, names: Sequence[str]) -> bool:
    """Git and the GNU tools accept any unambiguous prefix of a long option."""
    return option in names or (len(option) > 3 and any(name.startswith(option) for name in names))
