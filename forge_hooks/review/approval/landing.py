"""Searches a file's history for where a signed edit landed.

The gate asks so that an approval is used only once, and the audit to find the commits that were approved together.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from forge_hooks.review.approval.contents import Contents
from forge_hooks.review.records.record import Edit, Version

MAX_GUESSES = 30
"""How many commits of a file are tried together where the signed content is lost, and has to be guessed."""


@dataclass(frozen=True)
class Landing:
    """A place where a signed edit may be complete. Merges can start git, so nothing is proved until it is asked."""

    contents: Contents
    path: str
    signed: Edit
    edits: list[Edit]
    """The file's edits, oldest first. `end` and the starts are positions in this list."""
    end: int

    @property
    def is_certain(self) -> bool:
        """Whether the file has the edit here."""
        return self.contents.contains_edit(self.path, self.signed, self.edits[self.end].new)

    def starts(self, via: Collection[Version], is_own: Callable[[int], bool]) -> list[int]:
        """The edits with which it can have begun, if it ends here. Where the signed content is lost, they are guesses.

        `via` has the versions of lower branches. `is_own` says whether an edit's commit has only the record's files.
        """
        contents, path, signed, new = self.contents, self.path, self.signed, self.edits[self.end].new
        before = list(enumerate(edit.old for edit in self.edits[: self.end + 1]))
        if not (new or signed.new):
            return [start for start, _ in before]  # Any edit before a deletion may be the record's own.
        latest = before[-MAX_GUESSES:]
        if new == signed.new:
            plain = [start for start, old in before if old == signed.old]
        else:
            plain = [start for start, old in latest if contents.changes_same_lines(signed, Edit(old, new))]
        # An edit that landed with just its own lines and files needs no merge.
        if len(plain) == 1 and all(map(is_own, range(plain[0], self.end))):
            return [*plain, *(start for start, old in before[plain[0] + 1 :] if old in via)]
        if self.is_certain:
            others = ((start, old) for start, old in before if old != new)
            return [start for start, old in others if old in via or contents.merge(path, *signed, old) == new]
        if signed.new and contents.read(signed.new) is None:
            return [start for start, old in latest if contents.same_edit(path, signed, Edit(old, new))]
        return []


def find_landings(contents: Contents, path: str, signed: Edit, edits: Iterable[Edit]) -> Iterator[Landing]:
    """Each of the file's later edits after which it may have the signed one."""
    so_far: list[Edit] = []
    for edit in edits:
        so_far.append(edit)
        if contents.may_contain_edit(signed, edit.new):
            yield Landing(contents, path, signed, so_far, len(so_far) - 1)
