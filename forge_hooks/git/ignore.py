"""Applies git's ignore rules from their text.

Git can only apply the ignore files as they are now. A task is also checked against the rules as they were when it
started, or it could hide a file by ignoring it.
"""

import codecs
import os
import re
import string
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from forge_hooks.git.objects import encode_name
from forge_hooks.util.paths import folders_of, prefixes

_TOKEN = re.compile(r"\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]\\])*+\]|\\.|\*+|.", re.DOTALL)
_BRACKET_MEMBER = re.compile(r"\[:([a-z]+):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_WITHOUT_TRAILING_SPACES = re.compile(r"(?:\\.|[^ ]| ++(?!\Z))*+", re.DOTALL)
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(string.punctuation),
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NEVER_MATCHES = "(?!)"


class _Rule(NamedTuple):
    """One line of an ignore file."""

    ignores: bool
    folders_only: bool
    anchored: bool
    segments: tuple[re.Pattern[str] | None, ...]
    """A regular expression for each name between slashes, or None for `**`."""

    def matches(self, names: Sequence[str]) -> bool:
        if not self.anchored:
            names = names[-1:]
        reached = {0}
        for segment in self.segments:
            if segment is None:
                reached = set(range(min(reached), len(names) + 1))
            elif not (
                reached := {index + 1 for index in reached if index < len(names) and segment.fullmatch(names[index])}
            ):
                return False
        return len(names) in reached


class IgnoreRules:
    """The ignore files of a work tree.

    `texts` maps a folder ("" or a path that ends in `/`) to its rules. Git matches bytes, so each byte is stored as one
    Latin-1 character.
    """

    def __init__(self, texts: dict[str, str], nested: set[str], ignore_case: bool) -> None:
        self.texts = texts
        self.nested = nested
        """The roots of nested repositories, where the outer rules stop."""
        self.ignore_case = ignore_case
        self._rules: dict[str, list[_Rule]] = {}

    def add(self, prefix: str, data: bytes) -> None:
        """Append an ignore file's content to the rules of a folder."""
        self.texts[prefix] = self.texts.get(prefix, "") + data.removeprefix(codecs.BOM_UTF8).decode("latin-1") + "\n"
        self._rules.pop(prefix, None)

    def add_files(self, prefix: str, *files: Path) -> None:
        """Append those of the ignore files that exist."""
        for file in filter(os.path.isfile, files):
            self.add(prefix, file.read_bytes())

    def ignores_file(self, path: str) -> bool:
        """Whether a rule ignores the file or a folder above it."""
        return self.excludes(path, False) or any(self.excludes(folder, True) for folder in folders_of(path))

    def excludes(self, path: str, is_folder: bool) -> bool:
        """Whether a rule ignores this exact path. The caller has to check its parent folders too."""
        for prefix in prefixes(path):
            if prefix in self.texts:
                names = encode_name(path[len(prefix) :]).decode("latin-1").split("/")
                for rule in self._rules_in(prefix):
                    if (is_folder or not rule.folders_only) and rule.matches(names):
                        return rule.ignores
            if prefix in self.nested:
                break
        return False

    def _rules_in(self, prefix: str) -> list[_Rule]:
        """A folder's rules, last line first, since the last match wins."""
        if prefix not in self._rules:
            lines = (line.removesuffix("\r") for line in reversed(self.texts[prefix].split("\n")))
            self._rules[prefix] = [_parse_rule(line, self.ignore_case) for line in lines if line and line[0] != "#"]
        return self._rules[prefix]


def _parse_rule(line: str, ignore_case: bool) -> _Rule:
    trimmed = _WITHOUT_TRAILING_SPACES.findall(line)[0]
    pattern = trimmed.removeprefix("!").removesuffix("/")
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(pattern.removeprefix("/")):
        if token in ("/", "\\/"):
            parts.append([])
        else:
            parts[-1].append(token)
    flags = re.DOTALL | re.ASCII | (re.IGNORECASE if ignore_case else 0)
    segments = [
        None if len(part) == 1 and part[0][:2] == "**" else re.compile(_segment_regex(part), flags) for part in parts
    ]
    if segments[-1] is None:
        segments.append(re.compile(".+", flags))
    return _Rule(not trimmed.startswith("!"), trimmed.endswith("/"), "/" in pattern, tuple(segments))


def _segment_regex(tokens: list[str]) -> str:
    runs = [""]
    for token in tokens:
        if token[0] == "*":
            runs.append("")
        else:
            runs[-1] += _character_regex(token)
    if len(runs) == 1:
        return runs[0]
    # Atomic groups match each run at its first occurrence and never backtrack, so many stars cost no more than one.
    return runs[0] + "".join(f"(?>.*?{run})" for run in runs[1:-1]) + f".*{runs[-1]}"


def _character_regex(token: str) -> str:
    if token in ("[", "\\"):
        return _NEVER_MATCHES
    if token[0] != "[":
        return "." if token == "?" else re.escape(token[-1])
    negated = token[1] in "!^"
    members = ""
    for name, low, high in _BRACKET_MEMBER.findall(token[2:-1] if negated else token[1:-1]):
        if name and name not in _POSIX_CLASSES:
            return _NEVER_MATCHES
        members += _POSIX_CLASSES[name] if name else re.escape(low[-1])
        if high and high[-1] > low[-1]:
            members += f"-{re.escape(high[-1])}"
    return f"[^{members}]" if negated else f"[{members}]"
