"""From an offset in a text to its line, and from a line to its text."""

from bisect import bisect_right
from itertools import accumulate


class Lines:
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def number_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def short_text(self, number: int, longest: int) -> str | None:
        if number >= len(self._starts) or self._starts[number] - self._starts[number - 1] > longest:
            return None
        return self._text[self._starts[number - 1] : self._starts[number]].strip()
