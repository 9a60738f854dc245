"""Recognises project templates, whose files are often not valid until they are rendered."""

import re

from forge_hooks.dependencies.sources import address_or_none
from forge_hooks.util.addresses import FORGES

# With none of a URL's delimiters, so that a package manager would find the same host as we do.
_TAG_IN_ADDRESS = r"\{\{[^{}/\\@:#?]*+\}\}|<%[^%/\\@:#?]*+%>"
_TAG_STAND_IN = "rendered-later"


def has_template_tags(text: str) -> bool:
    return any(opening in text for opening in ("{{", "{%", "{#", "<%", "${"))


def with_variable_default(value: str) -> str:
    """Replace a leading `${NAME:-default}` with its default, since the variable's value is unknown here."""
    return re.sub(r"^\$\{\w+:?-([^${}]+)\}", r"\1", value) if value.startswith("${") else value


def is_placeholder(location: str) -> bool:
    """Whether a template tag stands for the host, or for a forge's owner or repository, so that nothing is fetched."""
    if "{" not in location and "<%" not in location:
        return False
    if location.startswith(("{", "<%")) and "@" not in location:
        return not location.startswith(("{root:uri}", "{env:"))  # Hatch fills these in when it installs.
    if not (address := address_or_none(re.sub(_TAG_IN_ADDRESS, _TAG_STAND_IN, location))):
        return False
    deciding = address.segments[:2] if address.host in FORGES else address.host.split(".")[-2:]
    return _TAG_STAND_IN not in location.lower() and any(_TAG_STAND_IN in part for part in deciding)
