"""The bytes behind versions of a file, and what can be worked out from them."""

import hashlib
from collections import Counter
from functools import lru_cache

from forge_hooks.change import content_of
from forge_hooks.git.merge import merge_text
from forge_hooks.git.objects import EXECUTABLE, FILE, SUBMODULE, Entry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.review.record import Edit, Version

CONFLICT = Version(0, "")
"""The result of a merge that has none. It equals no real version."""


class Contents:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._digests: dict[tuple[str, bool], str] = {}
        self._object_ids: dict[str, str] = {}
        self._merged: dict[str, bytes] = {}
        self._lines = lru_cache(maxsize=8)(self._count_lines)

    def version(self, entry: Entry | None) -> Version | None:
        if entry is None:
            return None
        key = entry.id, entry.mode == SUBMODULE
        if key not in self._digests:
            self._digests[key] = hashlib.sha256(content_of(self._repo, entry)).hexdigest()
            if entry.mode != SUBMODULE:
                self._object_ids[self._digests[key]] = entry.id
        return Version(entry.mode, self._digests[key], entry.id)

    def read(self, version: Version) -> bytes | None:
        """None where the repository lacks the content, as after a rebase."""
        if version.sha256 in self._merged:
            return self._merged[version.sha256]
        if version.sha256 in self._object_ids:
            return self._repo.read(self._object_ids[version.sha256])
        if version.mode != SUBMODULE and (not version.object_id or self._repo.kind(version.object_id) != "blob"):
            return None
        content = content_of(self._repo, Entry(version.mode, version.object_id))
        return content if hashlib.sha256(content).hexdigest() == version.sha256 else None

    def merge(
        self, path: str, ancestor: Version | None, ours: Version | None, theirs: Version | None
    ) -> Version | None:
        """Three-way. Unless one side is unchanged or both agree, only the lines of plain text are merged."""
        if ours in (ancestor, theirs):
            return theirs
        if theirs == ancestor:
            return ours
        if not (ancestor and ours and theirs and _mergeable(path, ancestor, ours, theirs)):
            return CONFLICT
        texts = [text for version in (ancestor, ours, theirs) if (text := self.read(version)) is not None]
        merged = merge_text(*texts) if len(texts) == 3 else None
        if merged is None:
            return CONFLICT
        digest = hashlib.sha256(merged).hexdigest()
        self._merged[digest] = merged
        return Version(ancestor.mode, digest)

    def could_become(self, path: str, signed: Edit, edit: Edit) -> bool:
        """False if no series of clean merges can turn the signed edit into this one. It needs no history."""
        if signed == edit:
            return True
        if not (signed.old and signed.new and edit.old and edit.new and _mergeable(path, *signed, *edit)):
            return False
        before, after = self._lines(edit.old), self._lines(edit.new)
        if before is None or after is None:
            return False
        # A merge invents no line and drops none of its own accord.
        for version, more, fewer in ((signed.new, after, before), (signed.old, before, after)):
            needed = {line for line, number in more.items() - fewer.items() if number > fewer[line]}
            if needed and (content := self.read(version)) is not None and needed.difference(content.split(b"\n")):
                return False
        return True

    def same_edit(self, path: str, signed: Edit, edit: Edit) -> bool:
        """Whether the edit gives the signed content, or is the signed edit moved onto other old content."""
        if signed.new == edit.new and (edit.new or signed.old == edit.old):
            return True
        return (
            edit.old != edit.new
            and self.could_become(path, signed, edit)
            and (self.merge(path, *signed, edit.old) == edit.new or self.merge(path, *edit, signed.old) == signed.new)
        )

    def _count_lines(self, version: Version) -> Counter[bytes] | None:
        content = self.read(version)
        return None if content is None else Counter(content.split(b"\n"))


def _mergeable(path: str, *versions: Version | None) -> bool:
    return path != POLICY_FILE and {version and version.mode for version in versions} in ({FILE}, {EXECUTABLE})
