"""Reading the list of files that an agent says it changed, in the ways that agents write one."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

_BULLET = re.compile(r"^(?:[-*+•>]|\d{1,4}[.)]|\[[ xX]\]|[MAD?]{1,2}(?=\s+\S*[./]))\s+")
_LINK = re.compile(r"\[([^\[\]]{1,500})\]\([^()\s]{1,2000}\)")
_WORD = re.compile(r"""`[^`]{1,4096}`|"[^"]{1,4096}"|(?<!\w)'[^']{1,4096}'|(?:\{[^{}]{0,4096}\}|[^\s,;`])+|[,;]""")
_POSITION = re.compile(r"(?::\d{1,9}(?:[-:]\d{1,9})?|#L\d{1,9}(?:-L?\d{1,9})?)$")
_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]|\w\w\.\w*[A-Za-z]|\w\.[A-Za-z]\w|^\.\w|\*\.|\w\.[ch]$|\}\.|\.\{")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_STARTS_A_REMARK = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", "#", "//")
_NOTHING = ("none", "nothing", "n/a")
_MAX_WORDS_IN_A_NAME = 8
_MAX_ALTERNATIVES = 256
_MAX_NAME = 4096

Known = Callable[[str], bool]
"""Whether some text, as it stands, names a file or folder. It settles what would otherwise be a guess."""


def declared_items(text: str, known: Known) -> list[str]:
    """The paths and globs in the text, as they are spelled there."""
    text = text.removeprefix("\ufeff")
    items = _json_list(text)
    if items is None:
        items = [item for line in re.split(r"[\r\n\0]", text) for item in _in_line(line.strip(), known)]
    return list(dict.fromkeys(one for item in items for one in ([item] if known(item) else _alternatives(item)) if one))


def _json_list(text: str) -> list[str] | None:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
    return None


def _in_line(line: str, known: Known) -> Iterator[str]:
    bare = _BULLET.sub("", _BULLET.sub("", line))
    if whole := next(filter(known, (line, bare)), None):
        yield whole
        return
    if line.startswith(("```", "~~~")):
        return
    words = _WORD.findall(_LINK.sub(r"`\1`", bare))
    at, found_any, in_brackets = 0, False, False
    while at < len(words):
        word = words[at]
        name, length = _known_name(words[at : at + _MAX_WORDS_IN_A_NAME], known)
        if not name and found_any and word in _STARTS_A_REMARK:
            return
        in_brackets |= not name and found_any and word[0] == "(" and ")/" not in word
        if not in_brackets and (name := name or _guess(words, at)):
            found_any = True
            yield name
            if words[at + length - 1].rstrip("*").endswith(":"):
                return
        in_brackets &= ")" not in word
        at += length


def _known_name(words: list[str], known: Known) -> tuple[str | None, int]:
    """The longest run of words that names something, since a name may hold spaces."""
    for length in range(len(words), 0, -1):
        text = " ".join(words[:length]).replace(" , ", ", ")
        if name := next(filter(known, _spellings(text)), None):
            return name, length
    return None, 1


def _guess(words: list[str], at: int) -> str | None:
    """A word that names nothing is a claim if it looks like a path or stands alone in a list. Else it is prose."""
    name = _spellings(words[at])[-1]
    if name.lower() in _NOTHING or "://" in name or not re.search(r"[\w*]", name) or name.endswith("()"):
        return None
    alone = all(words[beside] in (",", ";") for beside in (at - 1, at + 1) if 0 <= beside < len(words))
    return name if _LOOKS_LIKE_A_PATH.search(name) or (alone and not words[at].rstrip("*").endswith(":")) else None


def _spellings(text: str) -> list[str]:
    """The text, and what is left as each layer of decoration comes off."""
    if len(text) > _MAX_NAME:
        return [text]
    spellings = [text]
    for _ in range(3):
        text = text.rstrip(".:!") or text
        spellings.append(text)
        if text.startswith("**") and not text.startswith("**/") and not text.endswith("/**"):
            text = text.strip("*") if text.endswith("**") else text
        elif text.endswith("**") and text[-3:-2] in (":", "`"):
            text = text[:-2]
        for opening, closing in ("()", "[]", "<>"):
            if text[:1] + text[-1:] == opening + closing or text.count(opening) != text.count(closing):
                text = text.removeprefix(opening).removesuffix(closing)
        spellings.append(text := text.strip("`\"'"))
    return list(dict.fromkeys([*spellings, _POSITION.sub("", text)]))


def _alternatives(item: str) -> list[str]:
    """Each alternative in braces is a claim of its own. With too many of them, the item stays one glob."""
    done: list[str] = []
    pending = [item]
    for _ in range(2 * _MAX_ALTERNATIVES if len(item) <= _MAX_NAME else 0):
        text = pending.pop()
        if group := _BRACES.search(text):
            choices = reversed(group[1].split(","))
            pending += [text[: group.start()] + choice.strip() + text[group.end() :] for choice in choices]
        else:
            done.append(text)
        if not pending:
            return done
    return [item]
