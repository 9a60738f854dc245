"""A shell's variables, and the expansion of words with them."""

import os
import re
from collections.abc import Callable, Iterable, Sequence

from forge_hooks.agents.actions import UNKNOWN
from forge_hooks.agents.shell.invocation import QuotedWord
from forge_hooks.agents.shell.syntax import Part, Word
from forge_hooks.agents.shell.wrappers import ASSIGNMENT

_MAX_VALUE_LENGTH = 4096
_BRACES = r"([^{}]*)\{([^{},]*,[^{}]*)\}(.*)"
# The hook's environment is not the command's, so only variables that are the same in both are read from it.
_INHERITED = ("HOME", "TMPDIR", "XDG_CONFIG_HOME")


class Variables:
    """Every value is a list, so that arrays need no special case. `@` holds the script's arguments."""

    def __init__(self, count_step: Callable[[], None]) -> None:
        self.values: dict[str, list[str]] = {}
        self.exported: set[str] = set()
        self.loops: dict[str, list[str]] = {}
        """The values that each loop variable will take."""
        self.substitutions: dict[int, str] = {}
        """The output of each command substitution that has been followed, by the `id` of its part."""
        self._count_step = count_step

    def copy(self) -> "Variables":
        copy = Variables(self._count_step)
        copy.values, copy.exported, copy.loops = dict(self.values), set(self.exported), dict(self.loops)
        return copy

    @property
    def environment(self) -> dict[str, str]:
        return {name: self.values[name][0] for name in self.exported if self.values.get(name)}

    def assign(self, name: str, values: Sequence[str]) -> None:
        self.loops.pop(name, None)
        self.values[name] = list(values)

    def fields(self, words: Iterable[Word]) -> list[str]:
        """The arguments that the words become, after splitting and brace expansion. Wildcards are left in."""
        fields: list[str] = []
        for word in words:
            if (elements := self._whole_array(word)) is None:
                text = self.text(word)
                splits = not any(part.quoted for part in word) and not ASSIGNMENT.match(text)
                elements = [field for one in _expand_braces(word, text) for field in (one.split() if splits else [one])]
            for element in elements:
                self._count_step()
                fields.append(QuotedWord(element) if _has_quoted_wildcard(word) else element)
        return fields

    def text(self, word: Word) -> str:
        return "".join(part.text if part.kind == "text" else self._expand(part)[:_MAX_VALUE_LENGTH] for part in word)

    def unset_in(self, word: Word) -> list[str]:
        """The variables that the word uses as they are, with no default or check, and that the script has not set."""
        names = (part.text for part in word if part.kind == "variable" and not part.operator)
        return [name for name in names if name.isidentifier() and self._lookup(name) is None]

    def _whole_array(self, word: Word) -> list[str] | None:
        """The elements, if the word is exactly `"${name[@]}"` or `"$@"`."""
        parts = [part for part in word if part.kind != "text" or part.text]
        if len(parts) == 1 and parts[0].kind == "variable" and not parts[0].operand:
            name = parts[0].text
            if name == "@" or name.endswith("[@]"):
                return self.values.get(name.removesuffix("[@]"))
        return None

    def _expand(self, part: Part) -> str:
        self._count_step()
        if part.kind == "substitution":
            return self.substitutions.get(id(part), UNKNOWN)
        value, operand = self._lookup(part.text), self.text(part.operand or [])
        operator = part.operator.removeprefix(":")
        if operator in ("-", "="):
            uses_default = value in (None, UNKNOWN) or (not value and part.operator.startswith(":"))
            if uses_default and operator == "=":
                self.assign(part.text, [operand])
            return operand if uses_default else value or ""
        if operator == "+":
            return "" if value == "" else operand
        if value is None or (operand and not operator) or (operator != "?" and set(operand) & set("*?[")):
            return UNKNOWN
        if operator.startswith("%"):
            return value.removesuffix(operand)
        return value.removeprefix(operand) if operator.startswith("#") else value

    def _lookup(self, reference: str) -> str | None:
        """The value of `name`, `name[index]` or `1`. None if the script has not set it."""
        name, _, index = reference.removesuffix("]").partition("[")
        if name in ("@", "*"):
            name, index = "@", "@"
        elif re.fullmatch("[1-9]", name):
            name, index = "@", str(int(name) - 1)
        if name not in self.values:
            return os.environ.get(name) if name in _INHERITED or name.endswith("_PROJECT_DIR") else None
        if index in ("@", "*"):
            return " ".join(self.values[name])
        return "".join(self.values[name][int(index or 0) :][:1]) if re.fullmatch("[0-9]{0,4}", index) else UNKNOWN


def _expand_braces(word: Word, text: str) -> list[str]:
    """As in `mv file{,.bak}`."""
    is_unquoted = any(part.kind == "text" and not part.quoted and "{" in part.text for part in word)
    braces = re.fullmatch(_BRACES, text) if is_unquoted and not ASSIGNMENT.match(text) else None
    return [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [text]


def _has_quoted_wildcard(word: Word) -> bool:
    return any(part.kind == "text" and part.quoted and ("*" in part.text or "?" in part.text) for part in word)
