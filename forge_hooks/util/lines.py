"""Converts an offset in a string to a line number, and a line number to the line's text."""

from bisect import bisect_left
from itertools import accumulate

_BLOCK_SIZE = 2048


class LineIndex:
    """Counts line breaks once for each block of text, so that both one look-up and very many are fast."""

    def __init__(self, text: str) -> None:
        self._text = text
        breaks = (text.count("\n", start, start + _BLOCK_SIZE) for start in range(0, len(text), _BLOCK_SIZE))
        self._first_line_of_block = list(accumulate(breaks, initial=1))

    def number_at(self, offset: int) -> int:
        block = offset // _BLOCK_SIZE
        return self._first_line_of_block[block] + self._text.count("\n", block * _BLOCK_SIZE, offset)

    def text_of(self, number: int) -> str:
        """Empty past the last line."""
        block = max(0, bisect_left(self._first_line_of_block, number) - 1)
        start = block * _BLOCK_SIZE
        for _ in range(number - self._first_line_of_block[block]):
            if not (start := self._text.find("\n", start) + 1):
                return ""
        end = self._text.find("\n", start)
        return self._text[start : None if end < 0 else end]
