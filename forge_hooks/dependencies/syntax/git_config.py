"""Parses git's configuration syntax, as in .gitmodules. libgit2 reads it only from a file on disk."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.dependencies.model import InvalidSyntaxError

_ITEM = re.compile(
    r"""(?x)
    [ \t\n]++ | [\#;][^\n]*+
    | \[ (?P<section>[A-Za-z0-9.-]++) (?:[ \t]++ "(?P<subsection>(?:[^"\\\n]|\\.)*+)")? \]
    | (?P<key>[A-Za-z][A-Za-z0-9-]*+) [ \t]*+
      (?: = (?P<value>(?: [^"\\\#;\n] | \\[\n"\\ntb] | "(?:[^"\\\n]|\\[\n"\\ntb])*+" )*+) (?=[\#;\n]|\Z) | (?=\n|\Z) )
    """
)
_ESCAPES = {"\\\n": "", "\\n": "\n", "\\t": "\t", "\\b": "\b", '\\"': '"', "\\\\": "\\"}


class Setting(NamedTuple):
    name: str
    """As `git config --list` prints it: `section.subsection.key`, with only the subsection in its own letter case."""
    value: str
    line: int


def parse(text: str) -> Iterator[Setting]:
    section, offset, line = "", 0, 1
    while offset < len(text):
        if not (item := _ITEM.match(text, offset)):
            raise InvalidSyntaxError("it is not in git's configuration syntax", line)
        if item["section"]:
            subsection = "" if item["subsection"] is None else re.sub(r"\\(.)", r"\1", item["subsection"]) + "."
            section = f"{item['section'].lower()}.{subsection}"
        elif item["key"]:
            yield Setting(section + item["key"].lower(), _unquoted(item["value"] or ""), line)
        offset, line = item.end(), line + item[0].count("\n")


def _unquoted(written: str) -> str:
    """Outside quotes, white space counts only between other characters."""
    parts: list[str] = []
    spaces, is_quoted = "", False
    for token in re.findall(r'(?s)\\.|"|[ \t]++|[^\\" \t]++', written):
        if token[0] in " \t" and not is_quoted:
            spaces += token if parts else ""
            continue
        parts += filter(None, (spaces, "" if token == '"' else _ESCAPES.get(token, token)))
        spaces, is_quoted = "", is_quoted != (token == '"')
    return "".join(parts)
