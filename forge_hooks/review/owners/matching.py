"""Finds the entries of a CODEOWNERS file whose pattern matches a path, without trying each entry in turn.

These patterns are not the policy's globs: they have escapes and ranges, no braces, and may start in any folder.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import product
from typing import Generic, TypeVar

from forge_hooks.review.owners.syntax import Entry, Host, Problem

_Value = TypeVar("_Value")

_ANY_FOLDERS = "**"
_ALL_BELOW = [_ANY_FOLDERS, "*"]
_REPEATED_ANY_FOLDERS = re.compile(r"(?<![^/])(?:\*\*/){2,}")
_TOKEN = re.compile(r"\\.|\[[^\[\]]+\]|.", re.DOTALL)


class AffixIndex(Generic[_Value]):
    """Values filed under the literal text that their pattern starts and ends with."""

    def __init__(self) -> None:
        self._by_lengths: defaultdict[tuple[int, int], dict[tuple[str, str], list[_Value]]] = defaultdict(dict)

    def add(self, prefix: str, suffix: str, value: _Value) -> None:
        self._by_lengths[len(prefix), len(suffix)].setdefault((prefix, suffix), []).append(value)

    def candidates(self, text: str) -> Iterator[_Value]:
        """The values whose pattern could match the text."""
        for (start, end), values in self._by_lengths.items():
            yield from values.get((text[:start], text[len(text) - end :]), ())


class _Node:
    """A point that patterns reach after some names of a path. Patterns that start alike share their nodes.

    A node's children are made when a path first gets there, so memory does not grow with patterns that no path meets.
    """

    __slots__ = ("_children", "_has_children", "_wildcards", "ahead", "entries", "is_named", "skips_folders")

    def __init__(self, *, skips_folders: bool = False, is_named: bool = False) -> None:
        self.skips_folders, self.is_named = skips_folders, is_named
        self.entries: list[Entry] = []
        """Those whose pattern ends here."""
        self.ahead: list[tuple[str, Entry]] = []
        """The others, each with the rest of its pattern."""
        self._has_children = False
        self._children: dict[str, _Node] = {}
        """By plain name. The children for wildcards are under `/` and their pattern, which no name can equal."""
        self._wildcards: AffixIndex[str] | None = None

    def after(self, name: str) -> Iterator["_Node"]:
        """The nodes that one name of a path leads to."""
        if not self._has_children:
            self._make_children()
        if self.skips_folders:
            yield self
        elif skipping := self._children.get("/"):
            yield from skipping.after(name)
        if name in self._children:
            yield self._children[name]
        for pattern in self._wildcards.candidates(name) if self._wildcards else ():
            if fnmatchcase(name, pattern):
                yield self._children[f"/{pattern}"]

    def _make_children(self) -> None:
        self._has_children = True
        for pattern, entry in self.ahead:
            name, slash, rest = pattern.partition("/")
            if slash:
                self._child(name).ahead.append((rest, entry))
            else:
                self._child(name).entries.append(entry)

    def _child(self, name: str) -> "_Node":
        """The node after one name of a pattern, which is added if it is new."""
        if name == _ANY_FOLDERS:
            return self._children.setdefault("/", _Node(skips_folders=True))
        tokens = _TOKEN.findall(name)
        wild = [index for index, token in enumerate(tokens) if token in "*?" or (token[0] == "[" and token[1:])]
        if not wild:
            return self._children.setdefault(_plain(tokens), _Node(is_named=True))
        pattern = "".join(map(_for_fnmatch, tokens))
        if f"/{pattern}" not in self._children:
            self._wildcards = self._wildcards or AffixIndex()
            self._wildcards.add(_plain(tokens[: wild[0]]), _plain(tokens[wild[-1] + 1 :]), pattern)
        return self._children.setdefault(f"/{pattern}", _Node(is_named=name.strip("*") != ""))


class GlobEntries:
    """The entries of a GitHub or GitLab file. A pattern covers what it does on any of `hosts`."""

    def __init__(self, hosts: Iterable[Host], entries: Iterable[Entry]) -> None:
        self._root = _Node()
        for entry, host in product(entries, hosts):
            for names in _github_names(entry.pattern) if host is Host.GITHUB else [_gitlab_names(entry.pattern)]:
                self._root.ahead.append((_REPEATED_ANY_FOLDERS.sub("**/", "/".join(names)), entry))

    def problems(self) -> Iterable[Problem]:
        return ()

    def matching(self, path: str) -> list[Entry]:
        return [entry for node in self._nodes_at(path) for entry in node.entries]

    def inside(self, folder: str) -> list[Entry]:
        """The entries that name this folder on the way to paths in it, as `docs/*.md` does and `*.md` does not."""
        return [entry for node in self._nodes_at(folder) if node.is_named for _, entry in node.ahead]

    def _nodes_at(self, path: str) -> set[_Node]:
        nodes = {self._root}
        for name in path.split("/"):
            nodes = {following for node in nodes for following in node.after(name)}
        return nodes


def _github_names(pattern: str) -> list[list[str]]:
    """As in .gitignore, except that `docs/*` does not cover the folders in docs."""
    names = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        names.insert(0, _ANY_FOLDERS)
    if pattern.endswith("/") or names[-1] == _ANY_FOLDERS:
        return [names + _ALL_BELOW]
    return [names] if names[-1] == "*" else [names, names + _ALL_BELOW]


def _gitlab_names(pattern: str) -> list[str]:
    """Only a leading slash ties a pattern to the root, and only a final one covers a folder."""
    *folders, last = pattern[1:].split("/") if pattern.startswith("/") else [_ANY_FOLDERS, *pattern.split("/")]
    return [*folders, *(["*" if last == _ANY_FOLDERS else last] if last else _ALL_BELOW)]


def _plain(tokens: list[str]) -> str:
    return "".join(token[-1] for token in tokens)


def _for_fnmatch(token: str) -> str:
    """fnmatch has no backslash, and negates a range with `!` only."""
    if token[0] == "\\" or token == "[":
        return f"[{token[-1]}]" if token[-1] in "*?[" else token[-1]
    return f"[!{token[2:]}" if token.startswith("[^") else token
