"""Splits a long edit of a Markdown file at its headings, so that a reviewer has to account for each section."""

import re
from collections.abc import Iterator, Sequence

from forge_hooks.git.hunks import Hunk

_LONG_LINES = 100
_LONG_CHARACTERS = 8000


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def by_section(hunks: Sequence[Hunk]) -> list[Hunk]:
    return [part for hunk in hunks for part in (_sections(hunk) if _is_long(hunk) else [hunk])]


def _is_long(hunk: Hunk) -> bool:
    return len(hunk.lines) > _LONG_LINES or sum(map(len, hunk.lines)) > _LONG_CHARACTERS


def _sections(hunk: Hunk) -> Iterator[Hunk]:
    sections: list[list[str]] = [[]]
    is_in_code = False
    for line in hunk.lines:
        is_in_code ^= line[1:].lstrip().startswith(("```", "~~~")) and not line.startswith("-")
        has_edit = re.match(r".#{1,6}\s", line) and any(earlier[0] in "+-" for earlier in sections[-1])
        if has_edit and not is_in_code and line[0] in "+-":
            sections.append([])
        sections[-1].append(line)
    # An empty range is written with the number of the line before it.
    starts = [int(start) + (length == "0") for start, length in re.findall(r"[-+](\d+)(?:,(\d+))?", hunk.header)]
    for lines in sections:
        lengths = [sum(line[0] in signs for line in lines) for signs in (" -", " +")]
        old, new = (f"{start - (not length)},{length}" for start, length in zip(starts, lengths, strict=True))
        yield Hunk(f"@@ -{old} +{new} @@", lines)
        starts = [start + length for start, length in zip(starts, lengths, strict=True)]
