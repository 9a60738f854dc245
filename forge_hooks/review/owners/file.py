"""A commit's CODEOWNERS file, and the owners that it gives a path."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING

from forge_hooks.change import GitSnapshot
from forge_hooks.policy.guards import CODEOWNERS_FILES
from forge_hooks.review.owners import syntax
from forge_hooks.review.owners.matching import GlobEntries
from forge_hooks.review.owners.syntax import Entry, Host, Line, Problem
from forge_hooks.util.globs import ANY_NAME
from forge_hooks.util.text import is_utf16

if TYPE_CHECKING:
    from forge_hooks.review.owners.expressions import ExpressionEntries

MAX_BYTES = 3 * 1024 * 1024
"""The limit on GitHub and in Gitea."""
_MAX_LINES = 200_000
_MAX_LINE_LENGTH = 20_000


class _Reading:
    """The file in one host's syntax."""

    def __init__(self, host: Host, lines: Sequence[Line], globs_of: Sequence[Host] = ()) -> None:
        """With `globs_of`, a pattern also covers what it would on those hosts."""
        parsed = list(syntax.parse(host, lines))
        self._host = host
        self._problems = [item for item in parsed if isinstance(item, Problem)]
        self.entries = [item for item in parsed if isinstance(item, Entry)]
        self._required_sections = {entry.section for entry in self.entries if entry.approvals}
        self._patterns: ExpressionEntries | GlobEntries
        if host is Host.GITEA:
            from forge_hooks.review.owners import expressions

            self._patterns = expressions.ExpressionEntries(self.entries)
        else:
            latest = {(entry.section, entry.pattern): entry for entry in self.entries}
            self._patterns = GlobEntries([host, *globs_of], latest.values())

    def problems(self) -> list[Problem]:
        return sorted([*self._problems, *self._patterns.problems()])

    def entries_for(self, path: str, is_link: bool) -> Iterator[Entry]:
        yield from self._deciding(self._patterns.matching(path))
        if is_link:
            covering = self._patterns.matching(f"{path}/{ANY_NAME}")
            yield from self._deciding(covering)
            for entry in self._patterns.inside(path):
                yield from self._deciding([*covering, entry])

    def _deciding(self, matching: Iterable[Entry]) -> list[Entry]:
        """Of the entries that match a path, those that decide: one at most, or one for each GitLab section."""
        entries = sorted(matching, key=attrgetter("line"))
        if self._host is Host.GITEA:
            owners = tuple(dict.fromkeys(owner for entry in entries for owner in entry.owners))
            return [entry._replace(owners=owners) for entry in entries[-1:]]
        excluded = {entry.section for entry in entries if entry.is_negated}
        last = {entry.section: entry for entry in entries if entry.section not in excluded}
        # A section is optional only if all its headings say so.
        return [
            entry._replace(approvals=max(entry.approvals, 1))
            for section, entry in last.items()
            if entry.owners and section in self._required_sections
        ]


class CodeOwners:
    """A parsed CODEOWNERS file. Where its host is a guess, a path has the owners that each possible host gives it."""

    def __init__(self, path: str, text: str = "", unreadable: str | None = None) -> None:
        """`unreadable` says why there is no text. Nobody can then tell which paths have owners."""
        lines = syntax.meaningful_lines(unicodedata.normalize("NFC", text))
        self.path, self.unreadable = path, unreadable
        self.hosts = syntax.hosts_of(path, lines)
        self._readings = [_Reading(host, lines) for host in self.hosts]
        if Host.GITHUB not in self.hosts and not path.startswith("."):
            # One stray heading in a file for GitHub must not keep `/docs` from covering that folder.
            self._readings.append(_Reading(Host.GITLAB, lines, globs_of=[Host.GITHUB]))
        self.entries = self._readings[0].entries

    @property
    def problems(self) -> list[Problem]:
        if self.unreadable:
            return [Problem(None, f"{self.unreadable}, so every path needs a maintainer's approval")]
        return self._readings[0].problems()

    @cached_property
    def owners(self) -> set[str]:
        lists = {entry.owners for reading in self._readings for entry in reading.entries}
        return {owner for owners in lists for owner in owners}

    def entries_for(self, path: str, *, is_link: bool = False) -> list[Entry]:
        """The entries whose owners must approve the path. A link can put any files below it, and needs theirs too."""
        path, by_need = unicodedata.normalize("NFC", path), dict[object, Entry]()
        for reading in self._readings:
            for entry in reading.entries_for(path, is_link):
                by_need.setdefault((entry.owners, entry.approvals), entry)
        return [*by_need.values()]


def find_codeowners(files: GitSnapshot) -> CodeOwners | None:
    """The first file in the hosts' order of search. None if there is none."""
    path = next((path for path in CODEOWNERS_FILES if files.entry(path)), None)
    if path is None:
        return None
    if files.kind(path) != "file":
        return CodeOwners(path, unreadable="is not a regular file")
    if files.size(path) > MAX_BYTES:
        return CodeOwners(path, unreadable="is larger than 3 MiB")
    return _parsed(path, files.read(path))


@lru_cache(maxsize=2)
def _parsed(path: str, content: bytes) -> CodeOwners:
    """Cached, since an audit reads the same file for one commit after another."""
    if is_utf16(content):
        return CodeOwners(path, unreadable="is saved as UTF-16, not UTF-8")
    lines = content.splitlines()
    if len(lines) > _MAX_LINES or max(map(len, lines), default=0) > _MAX_LINE_LENGTH:
        return CodeOwners(path, unreadable=f"has over {_MAX_LINES:,} lines, or one of over {_MAX_LINE_LENGTH:,} bytes")
    return CodeOwners(path, content.decode("utf-8-sig", "replace"))
