"""Matches paths against Gitea's patterns, which are regular expressions or globs for the whole path."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import mul

import regex

from forge_hooks.review.owners.matching import AffixIndex
from forge_hooks.review.owners.syntax import Entry, Problem
from forge_hooks.util.globs import ANY_NAME

_SECONDS_FOR_ONE_MATCH = 1
_PLAIN_START = re.compile(r"(?:[\w/-](?![*?{]))*")
_PLAIN_END_REVERSED = re.compile(r"[\w/-]*+(?!\\)")
_EXACT_COUNT = re.compile(r"(?<!\\)\{([0-9]+)\}")
_GLOB_TOKEN = re.compile(r"\*\*/|\*+|\\.|\[[^\[\]]+\]|\{[^{}]*\}|.")
_MAX_UNROLLED_LENGTH = 200_000
"""The library unrolls counts such as `{9}`. This bounds one expression, and also all that are kept compiled."""


class ExpressionEntries:
    """The entries of a Gitea file. An expression is compiled only once a path could match it."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)
        self._index: AffixIndex[Entry] = AffixIndex()
        for entry in self._entries:
            self._index.add(*_affixes(entry), entry)
        self._compiled: dict[str, regex.Pattern[str] | None] = {}
        self._compiled_length = 0
        self._too_slow: set[int] = set()

    def problems(self) -> Iterator[Problem]:
        for entry in self._entries:
            if entry.line in self._too_slow:
                yield Problem(entry.line, "takes too long to match, and is taken to cover the path")
            elif _is_too_large(entry.pattern):
                yield Problem(entry.line, "is skipped: a count in its regular expression is too large")
            elif not _is_glob(entry.pattern) and (error := _syntax_error(entry.pattern)):
                yield Problem(entry.line, f"is skipped: it is not a regular expression ({error})")
            elif entry.pattern.endswith("/"):
                yield Problem(entry.line, "matches no file; for all files in a folder, write `dir/.*`")

    def matching(self, path: str) -> list[Entry]:
        return [entry for entry in self._index.candidates(path) if self._applies(entry, path)]

    def inside(self, folder: str) -> list[Entry]:
        """The entries that can match a path in this folder, but not in just any folder."""
        start = f"{folder}/"
        return [
            entry
            for entry in self._entries
            if not entry.is_negated
            and (start.startswith(prefix := _affixes(entry)[0]) or prefix.startswith(start))
            and self._applies(entry, start, partial=True)
            and not self._applies(entry, f"{ANY_NAME}/", partial=True)
        ]

    def _applies(self, entry: Entry, path: str, *, partial: bool = False) -> bool:
        if entry.line in self._too_slow:
            return True
        if _is_too_large(entry.pattern) or (compiled := self._compile(entry.pattern)) is None:
            return False
        try:
            return bool(compiled.search(path, partial=partial, timeout=_SECONDS_FOR_ONE_MATCH)) != entry.is_negated
        except TimeoutError:
            self._too_slow.add(entry.line)
            return True

    def _compile(self, pattern: str) -> "regex.Pattern[str] | None":
        """None if the pattern is invalid. A glob is a regular expression too in Forgejo and older Gitea."""
        if pattern not in self._compiled:
            if self._compiled_length > _MAX_UNROLLED_LENGTH:
                self._compiled, self._compiled_length = {}, 0
            forms = [pattern, _glob_as_expression(pattern)] if _is_glob(pattern) else [pattern]
            # As in Gitea, there is no group around the pattern: `a|b` means "starts with a, or ends with b".
            source = "|".join(f"^{form}$" for form in forms if not _syntax_error(form))
            self._compiled[pattern] = regex.compile(source, cache_pattern=False) if source else None
            self._compiled_length += max(_unrolled_lengths(pattern))
        return self._compiled[pattern]


def _is_glob(pattern: str) -> bool:
    return pattern.startswith("*") or "/*" in pattern


def _glob_as_expression(glob: str) -> str:
    """In Gitea's globs, `*` matches a slash too."""

    def translate(token: str) -> str:
        if token[0] == "*":
            return "(?:.*/)?" if token.endswith("/") else ".*"
        if token[0] == "[" and token[1:]:
            return token.replace("[!", "[^")
        if token[0] == "{" and token[1:]:
            return f"(?:{'|'.join(map(_glob_as_expression, token[1:-1].split(',')))})"
        return "." if token == "?" else re.escape(token[-1])

    return "".join(map(translate, _GLOB_TOKEN.findall(glob)))


def _syntax_error(expression: str) -> str | None:
    if expression.startswith("*"):
        return "nothing to repeat"
    cheap = _EXACT_COUNT.sub(r"{0,\1}", expression)  # Just as valid, and not unrolled.
    try:
        regex.compile(f"^{cheap}$", cache_pattern=False)
    except (regex.error, RecursionError) as error:
        return str(error)
    return None


def _unrolled_lengths(pattern: str) -> Iterator[int]:
    """The pattern's length, multiplied by one count after another, since they may be nested."""
    counts = (max(int(digits), 1) for digits in re.findall(r"\{\s*0*([0-9]{1,9})", pattern))
    return accumulate(counts, mul, initial=len(pattern))


def _is_too_large(pattern: str) -> bool:
    return "{" in pattern and any(length > _MAX_UNROLLED_LENGTH for length in _unrolled_lengths(pattern))


def _affixes(entry: Entry) -> tuple[str, str]:
    """The text that every path of the entry starts and ends with."""
    if entry.is_negated or "|" in entry.pattern or "(?" in entry.pattern:
        return "", ""
    start, end = _PLAIN_START.match(entry.pattern), _PLAIN_END_REVERSED.match(entry.pattern[::-1])
    return start[0] if start else "", end[0][::-1].removeprefix("/") if end else ""
