"""The diff between two versions of a file, and the size of a change in lines."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from forge_hooks.git.hunks import Hunk, hunks, is_binary, is_binary_blob, is_too_large_to_diff
from forge_hooks.review.records.record import Edit, Version
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.secrets.search import has_secret
from forge_hooks.util.text import is_utf16

_NOT_SHOWN = "binary, and NOT SHOWN"
_LARGE_BYTES = 1 << 20


class FileDiff(NamedTuple):
    hunks: list[Hunk]
    notes: list[str]
    """One for each side whose content is not in the hunks as it is stored."""
    has_binary_side: bool = False
    is_too_large: bool = False

    @property
    def changed_lines(self) -> list[str]:
        """Each starts with `+` or `-`."""
        return [line for hunk in self.hunks for line in hunk.lines if line[0] in "+-"]


class Size(NamedTuple):
    """The lines that a change adds and removes, and the numbers of files whose lines are not counted."""

    added: int
    removed: int
    binaries: int
    too_large: int

    def __str__(self) -> str:
        uncounted = (self.binaries, "binary"), (self.too_large, "too large to show")
        return f"+{self.added} -{self.removed}" + "".join(f", {number} {why}" for number, why in uncounted if number)


def file_diff(request: ReviewRequest, edit: Edit) -> FileDiff:
    """Cached for the latest request, since the signing screen needs each diff for its summary and again to show it."""
    diffs = _diffs_of(request)
    if edit not in diffs:
        diffs[edit] = _make_diff(request, edit)
    return diffs[edit]


@lru_cache(maxsize=1)
def _diffs_of(request: ReviewRequest) -> dict[Edit, FileDiff]:
    return {}


def _make_diff(request: ReviewRequest, edit: Edit) -> FileDiff:
    if (edit.old and edit.old.sha256) == (edit.new and edit.new.sha256):
        return FileDiff([], [])
    if any(_is_too_long(request, side) for side in edit if side):
        return FileDiff([], ["is too large for this screen, and NOT SHOWN; `git diff` shows it"], is_too_large=True)
    (old, old_note), (new, new_note) = (_text_and_note(request, side) if side else (b"", None) for side in edit)
    notes = [f"{verb} {note}" for verb, note in (("was", old_note), ("is", new_note)) if note]
    return FileDiff(hunks(old or b"", new or b""), notes, has_binary_side=None in (old, new))


def _is_too_long(request: ReviewRequest, version: Version) -> bool:
    return (
        request.has_blob(version)
        and is_too_large_to_diff(request.repo, version.object_id)
        and not _is_large_binary(request, version)
    )


def _is_large_binary(request: ReviewRequest, version: Version) -> bool:
    """Such a file is never loaded. One that may turn out to be UTF-16 text does not count."""
    repo, blob = request.repo, version.object_id
    is_large = request.has_blob(version) and repo.size(blob) > _LARGE_BYTES
    return is_large and is_binary_blob(repo, blob) and not is_utf16(next(repo.read_chunks(blob)))


def renames_among(request: ReviewRequest, paths: Collection[str]) -> dict[str, str]:
    """The old path of each renamed file, by its new one.

    A file that moves to stricter rules is left out, since nobody has had to read its content under those.
    """
    is_stricter, selected = request.review.requirements.is_stricter, set(paths)
    renames = request.review.pending.renames.items()
    return {new: old for old, new in renames if {old, new} <= selected and not is_stricter(new, than=old)}


def size_of(request: ReviewRequest, paths: Collection[str]) -> Size:
    added = removed = binaries = too_large = 0
    old_paths = renames_among(request, paths)
    for path in set(paths).difference(old_paths.values()):
        diff = file_diff(request, Edit(request.edit(old_paths.get(path, path)).old, request.edit(path).new))
        too_large += diff.is_too_large
        signs = [line[0] for line in diff.changed_lines]
        added, removed = added + signs.count("+"), removed + signs.count("-")
        binaries += diff.has_binary_side
    return Size(added, removed, binaries, too_large)


def _from_utf16(content: bytes) -> bytes | None:
    """The content as UTF-8, if it is UTF-16 text, which is how some Windows tools save scripts."""
    if is_utf16(content):
        with suppress(UnicodeError):
            decoded = content.decode("utf-16").encode()
            return None if is_binary(decoded) else decoded
    return None


def _text_and_note(request: ReviewRequest, version: Version) -> tuple[bytes | None, str | None]:
    """The text to diff, or None for a binary, and a note if that is not simply the version's content."""

    def note(form: str, size: int, *, has_hash: bool = True) -> str:
        return f"{form}: {size} bytes" + (f", SHA-256 {version.sha256}" if has_hash else "")

    if _is_large_binary(request, version):
        return None, note(_NOT_SHOWN, request.repo.size(version.object_id))
    content = request.review.pending.contents.read(version)
    assert content is not None, "the screen is given only versions that can be read"
    if not is_binary(content):
        return content, None
    decoded = _from_utf16(content)
    form = _NOT_SHOWN if decoded is None else "UTF-16, and shown decoded"
    return decoded, note(form, len(content), has_hash=not has_secret("", content))
