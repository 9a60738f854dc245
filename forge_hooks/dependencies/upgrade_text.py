"""Looks through a dependency file's text for an edit that the known version moves do not explain."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from forge_hooks.dependencies.diff import PackageDiff

_PIP_HASH = r"\s++--hash=\w++:[0-9a-f]++(?=\s|$)"
_DIGEST = (
    r"(?<![\w+])[0-9a-f]{32,}+(?!\w)|(?:(?<=sha\d-)|(?<=sha\d{3}-)|(?<=h1:))[\w+/]{27,}+=*+|(?<=\")[\w+/]{43,}+=++"
)
_TIME = r"\d{4}-\d\d-\d\dT[\d:.]++(?:Z|[+-][\d:]++)"
# The number in `base-64` is a part of a name.
_NUMBER = r"(?<![A-Za-z\d])(?!(?<=[A-Za-z][-_])\d++(?!\.\d))v?\d++(?:\.\d++)*+"
_WHEEL_TAGS = r"(?:-[\w.]++){2}-[\w.]+\.whl(?=\")"
_HASHED_FOLDERS = r"/[0-9a-f]{2}/[0-9a-f]{2}(?=/[0-9a-f]{60}/)"
_MANIFEST_DIGEST = r"\s*+\"?content[-_]hash\"?\s*+[:=]"
_NAME_FIELD = r"\s*+\"?name\"?\s*+[:=]"
_MAX_LINE_LENGTH = 2000
"""A longer line may hold several packages' entries."""


class Move(NamedTuple):
    """A version, range, commit or digest as it is written, before and after."""

    old: str
    new: str


def other_edit_of_handwritten(old: str, new: str, moves: Sequence[Move]) -> int | None:
    """The number of a line that differs by more than the moves, each of which explains one place."""
    unused = list(moves)
    for (_, was), (number, now) in zip_longest(_without_pip_hashes(old), _without_pip_hashes(new), fillvalue=(1, None)):
        if was is None or now is None:
            return number
        for move in list(unused) if was != now else ():
            before, after = _without_first(move.old, was), _without_first(move.new, now)
            # Text that is the same on both sides belongs to another dependency.
            if before != was and after != now and before.count("\0") == after.count("\0"):
                was, now = before, after
                unused.remove(move)
                if was == now:
                    break
        if was != now:
            return number
    return None


def _without_first(value: str, line: str) -> str:
    return re.sub(rf"(?<![\d.]){re.escape(value)}(?![\d.])", "\0", line, count=1)


def _without_pip_hashes(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines. A release can have any number of files, so the hashes of a pin are left out."""
    is_pinned = False
    for number, line in enumerate(text.split("\n"), 1):
        if is_pinned and re.fullmatch(rf"{_PIP_HASH}(?: \\)?\r?", line):
            is_pinned = "\\" in line
            # Were the last hash continued, the next requirement would become a part of this one.
            yield from () if is_pinned else [(number, "--hash")]
            continue
        is_pinned = bool(re.match(r"[\w.\[\],-]++ ?==[^#]*\\\r?$", line))
        yield number, re.sub(_PIP_HASH, "", line) if re.match(r"[\w.\[\],-]++ ?==[^#]*$", line) else line


def other_edit_of_lockfile(old: str, new: str, moved: Sequence[PackageDiff]) -> int | None:
    """The number of a line that differs by more than numbers and hashes, or that is not about a moved package."""
    if not moved:
        return 1
    pairs = zip_longest(_outline(old, moved), _outline(new, moved), fillvalue=(1, None))
    return next((number for (_, was), (number, now) in pairs if was != now), None)


def _outline(text: str, moved: Sequence[PackageDiff]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with versions and hashes masked where they are about a moved package."""
    names = "|".join(re.sub(r"\\?[-_.]", "[-_.]", re.escape(diff.name)) for diff in moved)
    versions = {each.version for diff in moved for each in (*diff.old, *diff.new) if each.version}
    any_version = "|".join(map(re.escape, sorted(versions, key=len, reverse=True))) or "(?!)"
    masks = re.compile(rf"{_DIGEST}|{_TIME}|(?<![A-Za-z\d.])(?:{any_version})(?!\d|\.\d)|{_NUMBER}")
    previous = None
    for number, line, is_about in _lines_about(text, re.compile(rf"(?i)(?<![\w.-])(?:{names})(?![\w-])")):
        if is_about or re.match(_MANIFEST_DIGEST, line):
            has_digest = bool(re.search(_DIGEST, line))
            line = masks.sub("\0", re.sub(f"{_HASHED_FOLDERS}|{_WHEEL_TAGS}", "\0", line))
            if has_digest and line == previous:
                continue  # A release can have any number of files.
        previous = line
        yield number, line


def _lines_about(text: str, name: re.Pattern[str]) -> Iterator[tuple[int, str, bool]]:
    """Whether each line names the package, is indented below one that does, or follows it as a table's `name`."""
    below: int | None = None
    """The least indentation that a line in the present entry has."""
    for number, line in enumerate(text.split("\n"), 1):
        indent, is_name_field = len(line) - len(line.lstrip()), bool(re.match(_NAME_FIELD, line))
        if below is not None and line.strip() and (indent < below or (is_name_field and indent == below)):
            below = None
        is_named = bool(name.search(line))
        if is_named and below is None:
            below = indent if is_name_field else indent + 1
        yield number, line, (is_named or below is not None) and len(line) <= _MAX_LINE_LENGTH
