"""Diffs two file contents. It works from the bytes alone, so no git attribute or diff driver can hide a line."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

from forge_hooks.git.backends.binding import pygit2
from forge_hooks.git.objects import decode_name
from forge_hooks.git.repository import Repository

MAX_DIFF_BYTES = 32 << 20
MAX_DIFF_LINES = 1_000_000

_TEXT_BYTES = bytes([*b"\t\n\r", *range(32, 127), *range(128, 256)])


class Hunk(NamedTuple):
    """One hunk of a unified diff."""

    header: str
    """As in `@@ -1,3 +1,4 @@`."""
    lines: list[str]
    """Each starts with a space, `-` or `+`, or is git's note of a missing final newline. None is escaped yet."""


def is_binary(content: bytes) -> bool:
    """Whether the content has a NUL byte, and over a quarter of it is control bytes or invalid UTF-8.

    For git one NUL byte is enough. But a script with one still runs, so that would let a change hide it from review.
    """
    return b"\0" in content and _chunks_are_binary([content], len(content))


def is_binary_blob(repo: Repository, blob_id: str) -> bool:
    """`is_binary` for a blob of any size, without loading it whole."""
    return _chunks_are_binary(repo.read_chunks(blob_id), repo.size(blob_id))


def is_too_large_to_diff(repo: Repository, blob_id: str) -> bool:
    """A diff takes several times its files' size in memory, and more for short lines."""
    size = repo.size(blob_id)
    if size <= MAX_DIFF_LINES or size > MAX_DIFF_BYTES:
        return size > MAX_DIFF_BYTES
    return sum(chunk.count(b"\n") for chunk in repo.read_chunks(blob_id)) > MAX_DIFF_LINES


def _chunks_are_binary(chunks: Iterable[bytes], size: int) -> bool:
    has_nul, not_text = False, 0
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    for chunk in chunks:
        has_nul = has_nul or b"\0" in chunk
        not_text += len(chunk) - len(decoder.decode(chunk).encode()) + len(chunk.translate(None, _TEXT_BYTES))
        if has_nul and not_text * 4 > size:
            return True
    return False


def hunks(old: bytes, new: bytes, context: int = 3) -> list[Hunk]:
    """The diff, with `context` unchanged lines around each edit. Both contents are treated as text."""
    patch = pygit2.Patch.create_from(old, new, flag=pygit2.enums.DiffOption.FORCE_TEXT, context_lines=context)
    result: list[Hunk] = []
    # Read the patch as bytes: pygit2's own hunk objects would replace whatever is not UTF-8.
    for line in decode_name(patch.data).split("\n")[:-1]:
        if line.startswith("@@"):
            result.append(Hunk(f"@@{line.split('@@')[1]}@@", []))
        elif result:
            result[-1].lines.append(line)
    return result
