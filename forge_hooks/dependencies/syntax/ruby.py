"""Splits Ruby into statements of words, hash keys and string literals. Nothing is evaluated, and no text is refused."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

VARIABLE = "${RUBY}"
"""Stands in a string for a part that code computes."""

# A string ends with its line, so that a quote in a regular expression or a here-document cannot hide later lines.
_INTERPOLATION = r"\#\{[^{}\n]*+\}"
_TOKEN = re.compile(
    rf"""(?x)
    (?P<skipped> [ \t]++ | \\\n | \#.* | (?<![^\n])=begin(?s:.*?)(?:\n=end.*|\Z) | (?<![^\n])__END__\n(?s:.*) )
    | (?P<end> [\n;] )
    | (?: "(?P<double> (?:[^"\\\n\#]++ | \\. | {_INTERPOLATION} | \#)*+ )"?
        | '(?P<single> (?:[^'\\\n]++ | \\.)*+ )'?
        | %[qQ]?(?=[{{(\[]).(?P<percent> (?:{_INTERPOLATION} | [^\n}})\]])*+ )[}})\]]?
        | %[qQ][<|!](?P<delimited> (?:{_INTERPOLATION} | [^\n>|!])*+ )[>|!]?
        | :(?P<symbol> \w++ )
      ) (?P<arrow> [ \t]*+=> | :(?!:) )?
    | (?: self\. )? (?P<word> [.@$]?\w++[?!]? | <<[~-]?(?=["']?[A-Za-z_])["']?\w++["']? ) (?P<colon> :(?!:) )?
    | (?P<other> :: | . )
    """
)
_CONTINUES_STATEMENT = frozenset(",([|")


class Token(NamedTuple):
    kind: Literal["word", "key", "string", "symbol", "other"]
    """A `key` is `git:`, `:git =>` or `"git" =>`. A word that follows a dot starts with it.

    The start of a here-document, such as `<<~TEXT`, is a word too.
    """
    text: str
    line: int


def statements(text: str) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    line = 1
    for match in _TOKEN.finditer(text):
        if match["end"]:
            if tokens and not _is_unfinished(tokens[-1]):
                yield tokens
                tokens = []
        elif not match["skipped"]:
            tokens.append(_token(match, line))
        line += match[0].count("\n")
    if tokens:
        yield tokens


def _is_unfinished(last: Token) -> bool:
    return last.kind == "key" or (last.kind == "other" and last.text in _CONTINUES_STATEMENT)


def _token(match: re.Match[str], line: int) -> Token:
    if match["word"]:
        return Token("key" if match["colon"] else "word", match["word"], line)
    if match["other"]:
        return Token("other", match["other"], line)
    if match["symbol"]:
        return Token("key" if match["arrow"] else "symbol", match["symbol"], line)
    interpolated = match["double"] or match["percent"] or match["delimited"] or ""
    text = match["single"] or re.sub(_INTERPOLATION, VARIABLE, interpolated)
    return Token("key" if match["arrow"] else "string", text, line)
