"""Reads the repositories that a Gradle script writes out. An address that it computes is not seen."""

import re

from forge_hooks.dependencies.model import Lockfile, UnreadableError
from forge_hooks.dependencies.references.common import add_source
from forge_hooks.dependencies.syntax.limits import MAX_DEPTH, TOO_DEEP

_TOKEN = re.compile(
    r"""(?sx)
    //[^\n]*+ | /\*.*?(?:\*/|\Z) | \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z)
    | (?P<string> "(?:\\.|\$\{[^{}\n]{0,200}+\}|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? )
    | (?P<word>\w++) | (?P<mark>[{}\n;])
    """
)
_SHORTHANDS = {
    "mavenCentral": "https://repo.maven.apache.org/maven2",
    "google": "https://dl.google.com/dl/android/maven2",
    "gradlePluginPortal": "https://plugins.gradle.org/m2",
}
_DECLARES = frozenset({"maven", "ivy"})
_NAMES_ADDRESS = frozenset({"url", "setUrl", "artifactUrls", *_DECLARES})
_UPLOADS = r"(?i)publish|upload|deploy"


def read(lock: Lockfile) -> None:
    blocks: list[set[str]] = [set()]
    """For each open block, the words that matter in the statements that opened it and those around it."""
    statement: set[str] = set()
    for token in _TOKEN.finditer(lock.text):
        if word := token["word"]:
            if (
                word in _SHORTHANDS
                and lock.text.startswith(("(", " {"), token.end())
                and _downloads(blocks[-1] | statement, "repositories")
            ):
                _add(lock, _SHORTHANDS[word], token.start())
            statement.update(_role(word))
        elif token["string"]:
            context, text = blocks[-1] | statement, token["string"][1:-1]
            if statement & _NAMES_ADDRESS and any(_downloads(context, each) for each in _DECLARES):
                _add(lock, text, token.start())
        elif token["mark"] == "{":
            blocks.append(blocks[-1] | statement)
            statement = set()
            if len(blocks) > MAX_DEPTH:
                raise UnreadableError(TOO_DEEP, lock.lines.number_at(token.start()))
        elif token["mark"] and not (token["mark"] == "\n" and _continues(lock.text, token.start())):
            statement = set()
            if token["mark"] == "}" and len(blocks) > 1:
                blocks.pop()


def _role(word: str) -> list[str]:
    if re.search(_UPLOADS, word):
        return ["publishing"]
    return [word] if word in _NAMES_ADDRESS or word == "repositories" else []


def _downloads(context: set[str], word: str) -> bool:
    return word in context and "publishing" not in context


def _continues(text: str, end_of_line: int) -> bool:
    before, after = text[max(0, end_of_line - 80) : end_of_line], text[end_of_line : end_of_line + 80]
    return before.rstrip(" \t").endswith(("(", "=", ",", "?", ":")) or after.lstrip().startswith(("{", "?", ":"))


def _add(lock: Lockfile, text: str, offset: int) -> None:
    """Any other string is a name, a property's key or a folder."""
    if re.match(r"(?i)(?!file:)[a-z0-9]++://", text):
        line = lock.lines.number_at(offset)
        add_source(lock, "", "", "index", text, line)
