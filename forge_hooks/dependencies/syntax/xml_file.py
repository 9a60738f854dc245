"""Parses XML within the limits on nesting and size. A DTD is refused, and with it every entity that it could define."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from forge_hooks.dependencies.model import InvalidSyntaxError, UnreadableError
from forge_hooks.dependencies.syntax.limits import MAX_CONTAINERS, MAX_DEPTH, TOO_DEEP, TOO_MANY

# In these, markup reads as it does in the text that we decoded. In another, such as UTF-7, it could be hidden.
_PLAIN_ENCODING = r"(?i)utf-?(?:8|16(?:[lb]e)?)|(?:us-)?ascii|iso-8859-\d+|windows-125\d"


class Element(NamedTuple):
    """An XML element. Its `name` has no namespace prefix."""

    name: str
    attributes: dict[str, str]
    line: int
    children: list["Element"]
    text_parts: list[str]

    @property
    def text(self) -> str:
        return "".join(self.text_parts).strip()

    def descendants(self) -> Iterator["Element"]:
        """Every element below this one, in the file's order."""
        stack = self.children[::-1]
        while stack:
            yield (element := stack.pop())
            stack += element.children[::-1]


def parse(text: str) -> Element:
    """Return the root element."""
    if text.count("<") - text.count("</") > MAX_CONTAINERS:
        raise UnreadableError(TOO_MANY)
    parser = expat.ParserCreate()
    document = Element("", {}, 1, [], [])
    open_elements = [document]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > MAX_DEPTH:
            raise UnreadableError(TOO_DEEP, parser.CurrentLineNumber)
        element = Element(name.rpartition(":")[2], attributes, parser.CurrentLineNumber, [], [])
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(part: str) -> None:
        if not part.isspace():
            open_elements[-1].text_parts.append(part)

    def refuse_dtd(*declaration: object) -> None:
        raise UnreadableError("it has a DTD, which can change what the rest means", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: open_elements.pop()
    parser.CharacterDataHandler = add_text
    parser.StartDoctypeDeclHandler = refuse_dtd
    parser.XmlDeclHandler = _check_encoding
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InvalidSyntaxError(f"it is not valid XML ({expat.ErrorString(error.code)})", error.lineno) from None
    return document.children[0]


def _check_encoding(version: str, encoding: str | None, standalone: int) -> None:
    if encoding and not re.fullmatch(_PLAIN_ENCODING, encoding):
        raise UnreadableError(f"it declares the encoding {encoding}, which forge-hooks does not read")
