"""Each ecosystem's order of versions. A library is imported only when its order is needed."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache, total_ordering
from itertools import zip_longest
from typing import Any

from forge_hooks.dependencies.ecosystems import VersionOrder

_MAX_LENGTH = 256
_PLAIN_VERSION = re.compile(r"\d+\.\d+\.\d+")
_COMPOSER_VERSION = (
    r"(?i)v?(\d+(?:\.\d+){0,3})[._-]?(?:(stable|beta|b|rc|alpha|a|patch|pl|p)((?:[.-]?\d+)*))?([.-]?dev)?(?:\+\S+)?"
)
_COMPOSER_STABILITY = {"alpha": 1, "a": 1, "beta": 2, "b": 2, "rc": 3, "": 4, "stable": 4, "patch": 5, "pl": 5, "p": 5}


def sort_keys(order: VersionOrder, versions: Collection[str]) -> dict[str, Any] | None:
    """For each version, a value that compares as it does. None if one has no place in the order, such as a branch."""
    if any(len(each) > _MAX_LENGTH or not each.isascii() or major_number(each) is None for each in versions):
        return None
    # All orders agree on three plain numbers, and a library takes longer to import than most diffs to compute.
    parse = _plain_numbers if all(map(_PLAIN_VERSION.fullmatch, versions)) else _PARSERS[order]
    try:
        return {version: parse(version) for version in versions}
    except ValueError:
        return None


def sort_key(order: VersionOrder, version: str) -> Any:
    """A value that compares as the version does. None if it has no place in the order."""
    try:
        return _PARSERS[order](version) if len(version) <= _MAX_LENGTH else None
    except ValueError:
        return None


@lru_cache(maxsize=256)
def major_number(version: str) -> tuple[int, int] | None:
    """The first number of the version, after its epoch. None if it does not start with one, or is a commit id."""
    match = re.match(r"(?![0-9a-f]{32})[vV=]?(?:(\d{1,20})!)?(\d{1,20})", version)
    return (int(match[1] or 0), int(match[2])) if match else None


def _plain_numbers(version: str) -> object:
    return [*map(int, version.split("."))]


def _semver(version: str) -> object:
    from semver import Version

    # Go's pseudo-versions and `+incompatible` are valid semantic versions behind their `v`.
    return Version.parse(version.lstrip("v="), optional_minor_and_patch=True)


def _pep440(version: str) -> object:
    from packaging.version import Version

    return Version(version)


def _rubygems(version: str) -> object:
    from univers.gem import GemVersion

    return GemVersion(version)


def _maven(version: str) -> object:
    from univers.maven import Version

    return Version(version)


def _nuget(version: str) -> object:
    from univers.nuget import InvalidNuGetVersion, Version

    try:
        return Version.from_string(version)
    except InvalidNuGetVersion as error:
        raise ValueError(version) from error


def _composer(version: str) -> object:
    """Not semantic versions: there may be four numbers, and a patch such as `1.0-p1` comes after its release."""
    if not (match := re.fullmatch(_COMPOSER_VERSION, version)):
        raise ValueError(version)
    release, stability, numbers, dev = match.groups("")
    rank = 0 if dev and not stability else _COMPOSER_STABILITY[stability.lower()]
    return [*map(int, release.split(".")), 0, 0, 0][:4], rank, [*map(int, re.findall(r"\d+", numbers))], not dev


@total_ordering
class _CondaVersion:
    """Each part is a run of numbers and words, in the order: `dev`, other words, numbers, `post`."""

    _ZERO = (2, 0, "")

    def __init__(self, version: str) -> None:
        if not (match := re.fullmatch(r"(?:(\d+)!)?([\w.-]+)(?:\+([\w.]+))?", version.lower())):
            raise ValueError(version)
        epoch, public, local = match.groups("0")
        self._sections = [[self._items(part) for part in re.split("[._-]", text)] for text in (epoch, public, local)]

    @classmethod
    def _items(cls, part: str) -> list[tuple[int, int, str]]:
        words = re.findall(r"\d+|\D+", part if part[:1].isdigit() else f"0{part}")
        return [
            (2, int(word), "") if word.isdigit() else ({"dev": 0, "post": 3}.get(word, 1), 0, word) for word in words
        ]

    def _compare(self, other: "_CondaVersion") -> int:
        pairs = (
            pair
            for sections in zip(self._sections, other._sections, strict=True)
            for parts in zip_longest(*sections, fillvalue=[self._ZERO])
            for pair in zip_longest(*parts, fillvalue=self._ZERO)
        )
        return next((-1 if mine < theirs else 1 for mine, theirs in pairs if mine != theirs), 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _CondaVersion) and self._compare(other) == 0

    def __lt__(self, other: "_CondaVersion") -> bool:
        return self._compare(other) < 0


_PARSERS: dict[VersionOrder, Callable[[str], object]] = {
    "semver": _semver,
    "pep440": _pep440,
    "rubygems": _rubygems,
    "composer": _composer,
    "maven": _maven,
    "nuget": _nuget,
    "conda": _CondaVersion,
}
