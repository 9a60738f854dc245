"""Reads, merges and compares versions of a file, which records identify by mode and SHA-256."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from forge_hooks.change import content_of
from forge_hooks.git.hunks import MAX_DIFF_BYTES, MAX_DIFF_LINES
from forge_hooks.git.merge import BINARY_TEST_BYTES, merge_text
from forge_hooks.git.objects import EXECUTABLE, FILE, SUBMODULE, FileChange, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.review.records.delta import Delta, steps_between
from forge_hooks.review.records.record import Edit, Version
from forge_hooks.review.store.deltas import StoredDeltas

_MAX_DELTA_LENGTH = 1 << 20

CONFLICT = Version(0, "")
"""Returned for a merge that conflicts. It equals no real version."""


class Contents:
    """File contents by version: those in the repository, and those that merges have produced in memory."""

    def __init__(self, repo: Repository, deltas: StoredDeltas | None = None) -> None:
        self._repo = repo
        self._deltas = deltas or StoredDeltas(repo, ())
        self._digests = _digests_of(repo)
        self._binaries: set[str] = set()
        self._object_ids: dict[str, str] = {}
        self._in_memory: dict[str, bytes] = {}
        self._merges: dict[tuple[Version, Version, Version], Version] = {}
        self._cached_lines = lru_cache(maxsize=8)(self._count_lines)
        self._cached_line_hashes = lru_cache(maxsize=256)(self._hash_lines)

    def version(self, entry: TreeEntry | None) -> Version | None:
        """The version of a tree entry. None stands for an absent file throughout."""
        if entry is None:
            return None
        if entry.mode == SUBMODULE:
            return Version(entry.mode, self._remember(content_of(self._repo, entry)), entry.id)
        if entry.id not in self._digests:
            digest, start, size, lines = hashlib.sha256(), b"", 0, 0
            for chunk in self._repo.read_chunks(entry.id):
                digest.update(chunk)
                start += chunk[: BINARY_TEST_BYTES - len(start)]
                size, lines = size + len(chunk), lines + chunk.count(b"\n")
            is_too_large = size > MAX_DIFF_BYTES or lines > MAX_DIFF_LINES
            self._digests[entry.id] = digest.hexdigest(), b"\0" in start or is_too_large
        sha256, is_binary = self._digests[entry.id]
        self._object_ids[sha256] = entry.id
        if is_binary:
            self._binaries.add(sha256)
        return Version(entry.mode, sha256, entry.id)

    def read(self, version: Version) -> bytes | None:
        """The version's bytes. None if the repository lacks them, as a server does after the author rebased."""
        if not self._is_available(version):
            return None
        if version.sha256 in self._in_memory:
            return self._in_memory[version.sha256]
        return self._repo.read(self._object_ids[version.sha256])

    def is_binary(self, version: Version) -> bool:
        """Whether the content is never merged line by line: git would refuse to, or it would take gigabytes."""
        return self._is_available(version) and version.sha256 in self._binaries

    def merge(
        self, path: str, ancestor: Version | None, ours: Version | None, theirs: Version | None
    ) -> Version | None:
        """A three-way merge of mode and content, as in git, or CONFLICT. Two edits of the policy always conflict."""
        if ours in (ancestor, theirs):
            return theirs
        if theirs == ancestor:
            return ours
        if not (ancestor and ours and theirs and _mergeable(path, ancestor, ours, theirs)):
            return CONFLICT
        mode = theirs.mode if ours.mode == ancestor.mode else ours.mode
        if ours.sha256 in (ancestor.sha256, theirs.sha256):
            return replace(theirs, mode=mode)
        if theirs.sha256 == ancestor.sha256:
            return replace(ours, mode=mode)
        sides = ancestor, ours, theirs
        if cached := self._merges.get(sides):
            return cached
        if any(map(self.is_binary, sides)) or not all(map(self._is_available, sides)):
            return CONFLICT  # Not cached, because `rebuild` may still recover the missing content.
        merged = merge_text(*(self.read(version) or b"" for version in sides))
        self._merges[sides] = CONFLICT if merged is None else Version(mode, self._remember(merged))
        return self._merges[sides]

    def rebuild(self, path: str, lost: Version, versions: Sequence[Version | None], candidate: Version | None) -> None:
        """Try to recover signed content that the repository lacks, so that `read` and `merge` can use it.

        `lost` is an edit of `versions[0]`, and `candidate` may be that edit rebased over the later versions. Reverting
        their edits from `candidate` usually gives it, and costs less than finding its delta in the store. Results are
        stored by hash, so a wrong one is never taken for `lost`.
        """
        reverted = candidate
        for after, before in pairwise(reversed(versions)):
            # `before` is for the case that the signed edit included this commit's edit, as in a stack of branches.
            for ancestor in (after, before):
                if self._is_available(lost):
                    return
                self.merge(path, ancestor, reverted, versions[0])
            reverted = self.merge(path, after, reverted, before)
        self._rebuild_from_deltas(path, Edit(versions[0], lost), [*versions[1:], candidate])

    def delta_of(self, path: str, edit: Edit) -> Delta | None:
        """What `rebuild` needs to recover the edit's result. None if that is never merged, or is too large."""
        old, new = edit
        if not (old and new and _mergeable(path, old, new)) or old.sha256 == new.sha256:
            return None
        if self.is_binary(old) or self.is_binary(new):
            return None
        steps = steps_between(self.read(old) or b"", self.read(new) or b"")
        return Delta(old.object_id, new.object_id, steps) if len(steps) <= _MAX_DELTA_LENGTH else None

    def edit_of(self, file: FileChange) -> Edit:
        return Edit(self.version(file.old), self.version(file.new))

    def contains_edit(self, path: str, edit: Edit, version: Version | None) -> bool:
        """Whether the version already has the edit: applying it would change nothing."""
        if _mergeable(path, *edit, version) and not self.may_contain_edit(edit, version):
            return False
        return version != CONFLICT and self.merge(path, *edit, version) == version

    def may_contain_edit(self, edit: Edit, version: Version | None) -> bool:
        """False if the version lacks a line that the edit adds. That is usual, and far cheaper to test than a merge."""
        if not (version and edit.old and edit.new):
            return True
        old, new, present = map(self._line_hashes, (edit.old, edit.new, version))
        return not (old and present and new - old - present)

    def changes_same_lines(self, one: Edit, other: Edit) -> bool:
        """Whether two edits of a text file add the same lines and remove the same lines, in whatever places."""
        old, new, other_old, other_new = (side and self._lines(side) for side in (*one, *other))
        if not (old and new and other_old and other_new):
            return False
        return old != new and new - old == other_new - other_old and old - new == other_old - other_new

    def could_become(self, path: str, signed: Edit, edit: Edit) -> bool:
        """A quick test that reads no history: False if no clean merges could turn the signed edit into `edit`."""
        if signed == edit:
            return True
        if not (signed.old and signed.new and edit.old and edit.new and _mergeable(path, *signed, *edit)):
            return False
        if self.is_binary(edit.old) or self.is_binary(edit.new):
            return signed.new.sha256 in (edit.new.sha256, signed.old.sha256)  # Only the mode can have been merged.
        before, after = self._lines(edit.old), self._lines(edit.new)
        if before is None or after is None:
            return False
        # A line that `edit` adds must be in the signed new content, and one that it removes in the signed old content.
        for version, more, fewer in ((signed.new, after, before), (signed.old, before, after)):
            needed = {line for line, number in more.items() - fewer.items() if number > fewer[line]}
            if needed and (lines := self._read_lines(version)) is not None and needed.difference(lines):
                return False
        return True

    def same_edit(self, path: str, signed: Edit, edit: Edit) -> bool:
        """Whether `edit` results in the signed content, or is the signed edit rebased onto another version."""
        if signed.new == edit.new and (edit.new or signed.old == edit.old):
            return True
        if edit.old == edit.new or not signed.new or not self.could_become(path, signed, edit):
            return False
        self.rebuild(path, signed.new, [signed.old, edit.old], edit.new)
        return self.merge(path, *signed, edit.old) == edit.new or self.merge(path, *edit, signed.old) == signed.new

    def has_lines_of(self, edit: Edit, version: Version | None) -> bool:
        """Whether the version has every line that the edit adds or, if it adds none, lacks those that it removes.

        This finds an edit that landed right next to another one, where a merge would only report a conflict.
        """
        old, new, lines = (self._lines(side) if side else Counter[bytes]() for side in (*edit, version))
        if old is None or new is None or lines is None or not (edit.new and version):
            return False
        if added := new - old:
            return all(lines[line] >= new[line] for line in added)
        removed = old - new
        return bool(removed) and all(lines[line] <= new[line] for line in removed)

    def are_similar(self, one: Version | None, other: Version | None) -> bool:
        """Whether half of the larger file is in lines that both have. For pairs that git cannot be asked about."""
        if not (one and other):
            return False
        if one.sha256 == other.sha256:
            return True
        first, second = self._lines(one), self._lines(other)
        if not (first and second):
            return False
        shared, *sizes = (
            sum((len(line) + 1) * number for line, number in lines.items()) for lines in (first & second, first, second)
        )
        return 2 * shared >= max(sizes)

    def _rebuild_from_deltas(self, path: str, signed: Edit, others: Sequence[Version | None]) -> None:
        """Recover the missing sides of a signed edit. In a stack, the old one is the lower branch's result."""
        old, new = signed
        if not (old and new and _mergeable(path, old, new)) or self.is_binary(old):
            return
        for lost in (side for side in (old, new) if not self._is_available(side)):
            sources = (self.read(side) for side in {old, *others} if side and not self.is_binary(side))
            content = self._deltas.rebuild(lost.object_id, [source for source in sources if source is not None])
            if content is not None:
                self._remember(content)

    def _is_available(self, version: Version) -> bool:
        def is_known() -> bool:
            return version.sha256 in self._in_memory or version.sha256 in self._object_ids

        object_id = version.object_id
        if object_id and not is_known() and (version.mode == SUBMODULE or self._repo.kind(object_id) == "blob"):
            self.version(TreeEntry(version.mode, object_id))
        return is_known()

    def _remember(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self._in_memory[digest] = content
        return digest

    def _lines(self, version: Version) -> Counter[bytes] | None:
        # That content is missing is not cached, here or below, because `rebuild` may still recover it.
        return self._cached_lines(version) if self._is_available(version) else None

    def _line_hashes(self, version: Version) -> frozenset[int]:
        return self._cached_line_hashes(version) if self._is_available(version) else frozenset()

    def _hash_lines(self, version: Version) -> frozenset[int]:
        return frozenset(map(hash, self._lines(version) or ()))

    def _count_lines(self, version: Version) -> Counter[bytes] | None:
        lines = self._read_lines(version)
        return None if lines is None else Counter(lines)

    def _read_lines(self, version: Version) -> list[bytes] | None:
        """None for content that is binary or missing."""
        content = None if self.is_binary(version) else self.read(version)
        return None if content is None else content.split(b"\n")


@lru_cache(maxsize=1)
def _digests_of(repo: Repository) -> dict[str, tuple[str, bool]]:
    """Each blob's SHA-256 and whether it is binary. One command can check the same files several times."""
    return {}


def _mergeable(path: str, *versions: Version | None) -> bool:
    return path != POLICY_FILE and all(version and version.mode in (FILE, EXECUTABLE) for version in versions)
