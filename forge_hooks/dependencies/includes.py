"""Cheap tests for whether a changed file could be one that a settings file or a requirements file includes.

What `-r` or `-c` includes can have any name, and finding what includes it means listing the whole tree. That is done
only for a file with a likely extension that has, before or after the change, a line that a rule could refuse, or
that is a list of packages about which a registry would be asked.
"""

import re
from collections.abc import Iterable
from itertools import filterfalse

from forge_hooks.util.paths import prefixes
from forge_hooks.util.snapshot import Snapshot

_LIKELY_EXTENSIONS = frozenset({"txt", "in", "pip", "req", "reqs", "list", "lock", "frozen"})
_MAX_SEARCHED_BYTES = 1 << 20
_UTF16_AND_32_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_CHECKED_LINE = r"""(?x)
    --?[A-Za-z] | \#.*coding[:=] | <{7}                     # an option, an encoding, conflict markers
    | (?:[\w.-]++\s*+(?:\[[^\]]*+\]\s*+)?@\s*+)?            # perhaps `name @`, and then
      (?:[\w+.@-]++:\S | /(?![/*]) | [\\~$%] | \S*\.\.(?:[/\\\[;\s]|$))  # an address, or a path to outside
    | .*(?:\s-[A-Za-z-]|\\$)                                # a requirement's own option, or a continued line
"""
_PLAIN_REQUIREMENT = r"[A-Za-z0-9][\w.-]*+\s*+(?:\[[^\]]*+\]\s*+)?(?:\(?\s*+(?:[=!~]=|[<>])|[;#]|$)"
_COMMENT_OR_PATH = r"$|[#.]|[^<>=]*/"
_INCLUDERS_BY_EXTENSION = {
    "yaml": ("pnpm-workspace.yaml",),
    "yml": ("pnpm-workspace.yaml",),
    "toml": (".cargo/config.toml", ".cargo/config"),
    "conf": ("nix.conf",),
}


def possible_includers(path: str) -> list[str]:
    """The settings files that are checked again when this one changes: those of its folder and of each above it."""
    names = _INCLUDERS_BY_EXTENSION.get(path.rpartition(".")[2], ())
    return [folder + name for folder in prefixes(path) for name in names] if names else []


def settings_that_may_include(snapshot: Snapshot, paths: Iterable[str]) -> list[str]:
    def may_include(includer: str) -> bool:
        if snapshot.kind(includer) != "file":
            return False
        # An escape could spell the word.
        return snapshot.size(includer) > _MAX_SEARCHED_BYTES or bool(re.search(rb"include|\\", snapshot.read(includer)))

    return list(filter(may_include, dict.fromkeys(includer for path in paths for includer in possible_includers(path))))


def is_watched(path: str) -> bool:
    """Whether an included file with this name is checked when it changes and the file that includes it does not."""
    _, dot, extension = path.rpartition("/")[2].lower().rpartition(".")
    return not dot or extension in _LIKELY_EXTENSIONS


def has_lines_to_check(snapshot: Snapshot, path: str, *, with_names: bool = False) -> bool:
    """False only if the file, read as a requirements file, could not produce a finding.

    `with_names` is for when a registry is asked. pip installs nothing from a file that has a line of prose.
    """
    kind = snapshot.kind(path)
    if kind != "file" or snapshot.size(path) > _MAX_SEARCHED_BYTES:
        return kind in ("file", "symlink")
    data = snapshot.read(path)
    lines = [line.strip() for line in data.decode("utf-8-sig", "replace").splitlines()]
    if data.startswith(_UTF16_AND_32_BOMS) or any(map(re.compile(_CHECKED_LINE).match, lines)):
        return True
    if not with_names:
        return False
    others = list(filterfalse(re.compile(_PLAIN_REQUIREMENT).match, lines))
    return len(others) < len(lines) and all(map(re.compile(_COMMENT_OR_PATH).match, others))
