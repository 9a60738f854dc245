"""Matches paths against lists of globs, in time linear in the path.

A list compiles to one automaton whose states are built on first use. A regular expression would backtrack on many
stars, and expanding braces would be exponential.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

_TOKEN = re.compile(r"(?<![^/{,])\*{2,}/|\*{2,}|.", re.DOTALL)
_MAX_CACHED_STATES = 4096

ANY_NAME = "\0"
"""A file name that only wildcards match. If a list matches `folder/` + this, it matches every file in the folder."""

NEXT_LIST = ""
"""Put between two lists of patterns, it gives what either matches: a `!` then holds only within its own list."""

# Flags that describe the text matched so far. They decide whether a match also covers everything below that path.
_WILDCARD = 1
_ENDS_IN_SLASH = 2

_Cursor = tuple[int, int]
"""One way in which a pattern can still match: the index of its next step, and the flags above."""

IsFileName = Callable[[str], bool]
"""Whether a path that a pattern spells out in full, such as `CHANGELOG.md` or `docs`, means a file and not a folder."""


class _Step(NamedTuple):
    kind: str
    """A wildcard ("?", "*", "**", or "folders" for `**/`), "char", "fork" for braces, "end", or "below" the end."""
    pattern: int
    """The index of the pattern that the step belongs to."""
    char: str = ""
    targets: tuple[int, ...] = ()
    ends_folder_name: bool = False
    """Whether this is a `/` that follows literal text, as in `secrets/*` but not in `*/secrets`."""


class _State(NamedTuple):
    cursors: frozenset[_Cursor]
    last_match: int
    """The index of the last pattern that matches the text so far, or -1."""
    literal_ends: tuple[int, ...]
    """The "end" steps of the patterns that match the text so far with no wildcard and no final slash."""
    transitions: dict[str, "_State"]


class Globs:
    """An ordered list of patterns. A leading `!` negates a pattern, and the last one that matches wins.

    `matches` compares text alone. For a path in a repository use `restricts` or `permits`, which also keep a link or a
    folder from getting around the list:

    - `is_link` says that the path is a symlink or a submodule. It can put any files below that path in a checkout, so
      the patterns that tighten the list apply to it as they would to a folder.
    - `is_file_name` keeps a pattern that loosens the list, and names a file, from covering a folder of that name.
    """

    def __init__(self, patterns: Iterable[str], *, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case
        self._negated: list[bool] = []
        self._list_starts: list[int] = []
        self._steps: list[_Step] = []
        self._states: dict[frozenset[_Cursor], _State] = {}
        self._patterns = list(patterns)
        self._start = self._state([(self._compile(pattern), 0) for pattern in self._patterns])

    def matches(self, text: str) -> bool:
        return self._accepts(self._read(self._start, self._normalize(text)))

    def matching(self, paths: Collection[str]) -> list[str]:
        """Those of a folder's paths that match. Most folders lack some literal text of each pattern."""
        text = _normalize("\0".join(paths), ignore_case=True)
        may_match = any(all(map(text.__contains__, literals)) for literals in self._required_literals)
        return list(filter(self.matches, paths)) if may_match else []

    @cached_property
    def _required_literals(self) -> list[list[str]]:
        """Every path that matches has all the texts of one of these lists."""
        patterns = (
            each for pattern in self._patterns if pattern[:1] not in ("!", "") for each in _alternatives(pattern)
        )
        return [list(filter(str.isascii, _literals(pattern))) for pattern in patterns]

    def restricts(self, path: str, *, is_link: bool = False, is_file_name: IsFileName | None = None) -> bool:
        """`matches` for a list that restricts, such as `forbidden` or a review rule's paths."""
        state = self._read_path(path, is_file_name, negation_loosens=True)
        return self._accepts(state) or (is_link and self._tightens_below(state, negation_loosens=True))

    def permits(self, path: str, *, is_link: bool = False, is_file_name: IsFileName | None = None) -> bool:
        """`matches` for a list that permits, such as `exempt` or a role's paths."""
        state = self._read_path(path, is_file_name, negation_loosens=False)
        return self._accepts(state) and not (is_link and self._tightens_below(state, negation_loosens=False))

    def _accepts(self, state: _State) -> bool:
        return state.last_match >= 0 and not self._negated[state.last_match]

    def _read(self, state: _State, text: str) -> _State:
        for char in text:
            if not state.cursors:
                break
            state = state.transitions.get(char) or self._advance(state, char)
        return state

    def _read_path(self, path: str, is_file_name: IsFileName | None, *, negation_loosens: bool) -> _State:
        """The state after `path`, without the loosening patterns that name one of its folders but mean a file."""
        state, names = self._start, self._normalize(path).split("/")
        last = len(names) - 1
        for depth, name in enumerate(names):
            if not state.cursors:
                break
            literal_ends = state.literal_ends
            if depth and not literal_ends:
                state = self._read_name(state, f"/{name}", is_folder=depth < last)
                continue
            if depth:
                state = self._read(state, "/")
                loosening = [end for end in literal_ends if self._negated[self._steps[end].pattern] == negation_loosens]
                if loosening and is_file_name and is_file_name("/".join(path.split("/", depth)[:depth])):
                    state = self._state(list(state.cursors - {(end + 1, _WILDCARD) for end in loosening}))
            state = self._read_name(state, name, is_folder=depth < last)
        return state

    def _read_name(self, state: _State, name: str, *, is_folder: bool) -> _State:
        """Many paths share a folder, so its whole name is remembered as one transition."""
        if is_folder and name not in state.transitions:
            state.transitions[name] = self._read(state, name)
        return state.transitions[name] if is_folder else self._read(state, name)

    def _tightens_below(self, state: _State, *, negation_loosens: bool) -> bool:
        """Whether a tightening pattern covers the path as a folder, or names it on the way to files inside it.

        `secrets/`, `**/secrets/**` and `secrets/*.pem` all do so for `secrets`. `**/*.pem` does not, or it would apply
        to every link.
        """
        steps = (self._steps[index] for index, _ in state.cursors)
        naming = [
            step.pattern for step in steps if step.ends_folder_name and self._negated[step.pattern] != negation_loosens
        ]
        last = max([self._read(state, f"/{ANY_NAME}").last_match, *naming])
        return last >= 0 and self._negated[last] != negation_loosens

    def _normalize(self, text: str) -> str:
        return _normalize(text, ignore_case=self._ignore_case)

    def _compile(self, pattern: str) -> int:
        """Append the pattern's steps, and return the index of the first."""
        steps, start, number = self._steps, len(self._steps), len(self._negated)
        if pattern == NEXT_LIST:
            self._list_starts.append(number)
        self._negated.append(pattern.startswith("!"))
        tokens = _TOKEN.findall(self._normalize(_relative_to_root(pattern.removeprefix("!"))))
        groups = _brace_groups(tokens)
        forks = {group[0]: tuple(start + index + 1 for index in group[:-1]) for group in groups}
        forks |= {index: (start + group[-1] + 1,) for group in groups for index in group[1:]}
        for index, token in enumerate(tokens):
            if index in forks:
                steps.append(_Step("fork", number, targets=forks[index]))
            elif token.startswith("**"):
                steps.append(_Step("folders" if token.endswith("/") else "**", number))
            elif token in "*?":
                steps.append(_Step(token, number))
            else:
                ends_folder_name = token == "/" and tokens[index - 1][0] not in "*?"
                steps.append(_Step("char", number, token, ends_folder_name=ends_folder_name))
        steps += [_Step("end", number), _Step("below", number)]
        return start

    def _state(self, pending: list[_Cursor]) -> _State:
        """The state that has these cursors, and all that they reach without reading a character."""
        reached: set[_Cursor] = set()
        while pending:
            cursor = index, flags = pending.pop()
            if cursor in reached:
                continue
            reached.add(cursor)
            step = self._steps[index]
            if step.kind == "fork":
                pending += [(target, flags) for target in step.targets]
            elif step.kind in ("*", "**"):
                pending.append((index + 1, _WILDCARD))
            elif step.kind == "folders" and flags != _WILDCARD:
                pending.append((index + 1, _WILDCARD | _ENDS_IN_SLASH))
        cursors = frozenset(reached)
        if cursors not in self._states:
            complete = [(index, flags) for index, flags in cursors if self._steps[index].kind in ("end", "below")]
            last_match = self._deciding(sorted(self._steps[index].pattern for index, _ in complete))
            literal_ends = tuple(index for index, flags in complete if not flags)
            self._states[cursors] = _State(cursors, last_match, literal_ends, {})
        return self._states[cursors]

    def _deciding(self, matching: list[int]) -> int:
        """The last of the patterns, or -1. Of several lists, one that accepts the text decides."""
        last_of_each_list = {sum(start <= each for start in self._list_starts): each for each in matching}
        return max(last_of_each_list.values(), key=lambda each: (not self._negated[each], each), default=-1)

    def _advance(self, state: _State, char: str) -> _State:
        """Build and cache the state that follows `state` on `char`."""
        if len(self._states) > _MAX_CACHED_STATES:
            for cached in (self._start, *self._states.values()):
                cached.transitions.clear()
            self._states.clear()
        slash = _ENDS_IN_SLASH if char == "/" else 0
        cursors: list[_Cursor] = []
        for index, flags in state.cursors:
            step = self._steps[index]
            if step.kind == "char" and step.char == char:
                cursors.append((index + 1, flags & _WILDCARD | slash))
            elif step.kind == "?" and not slash:
                cursors.append((index + 1, _WILDCARD))
            elif step.kind in ("**", "folders", "below") or (step.kind == "*" and not slash):
                cursors.append((index, _WILDCARD | slash))
            elif step.kind == "end" and (flags & _ENDS_IN_SLASH or (slash and not flags)):
                cursors.append((index + 1, _WILDCARD))
        state.transitions[char] = self._state(cursors)
        return state.transitions[char]


class GlobLists:
    """Many lists that restrict, with case ignored. Only those whose literal text occurs in a path are tried on it."""

    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        self._count = len(lists)
        self._globs = cache(lambda index: Globs(lists[index], ignore_case=True))
        patterns = [(index, _literals(each)) for index, globs in enumerate(lists) for each in globs if each[:1] != "!"]
        uses = Counter(literal for _, literals in patterns for literal in literals)
        self._by_literal: dict[str, list[int]] = {}
        for index, literals in patterns:
            rarest = min(literals, key=lambda literal: (uses[literal], -len(literal)), default="")
            self._by_literal.setdefault(rarest, []).append(index)
        self._lengths = {len(literal) for literal in self._by_literal}

    def restricting(self, path: str, *, is_link: bool = False, is_file_name: IsFileName | None = None) -> list[int]:
        """The indices of the lists for which `Globs.restricts` is true, in order."""
        # A link is also covered by patterns that go on below it, whose text it lacks.
        candidates = range(self._count) if is_link else self._candidates(_normalize(path, ignore_case=True))
        return [i for i in candidates if self._globs(i).restricts(path, is_link=is_link, is_file_name=is_file_name)]

    def _candidates(self, text: str) -> list[int]:
        if len(self._by_literal) < len(self._lengths) * len(text):
            found = {literal for literal in self._by_literal if literal in text}
        else:
            found = {text[start : start + length] for length in self._lengths for start in range(len(text))}
        return sorted({index for literal in found for index in self._by_literal.get(literal, ())})


def _literals(pattern: str) -> list[str]:
    """Pieces of text that every path which matches the pattern has."""
    pieces = re.split(r"(?s)\{.*\}|[*?]", _normalize(_relative_to_root(pattern), ignore_case=True))
    return [literal for piece in pieces if (literal := piece.strip("/"))]


def _alternatives(pattern: str) -> list[str]:
    """The pattern with one pair of braces expanded. To expand them all would be exponential."""
    group = re.search(r"\{([^{},]*+,[^{}]*+)\}", pattern)
    if group is None:
        return [pattern]
    return [pattern[: group.start()] + choice + pattern[group.end() :] for choice in group[1].split(",")]


def _normalize(text: str, *, ignore_case: bool) -> str:
    if ignore_case:
        text = text.lower() if text.isascii() else unicodedata.normalize("NFD", text).casefold()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _relative_to_root(pattern: str) -> str:
    """The pattern with forward slashes and no leading `/` or `./`. The root itself becomes `**`."""
    relative = re.sub(r"^(?:\.?/)+", "", pattern.replace("\\", "/"))
    return "**" if pattern and relative in ("", ".") else relative


def _brace_groups(tokens: list[str]) -> list[list[int]]:
    """The positions of each `{`, its commas and its `}`. Braces with no partner or no comma are plain text."""
    groups: list[list[int]] = []
    unclosed: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token == "{":
            unclosed.append([index])
        elif token == "," and unclosed:
            unclosed[-1].append(index)
        elif token == "}" and unclosed and len(group := unclosed.pop()) > 1:
            groups.append([*group, index])
    return groups
