"""Reads the repositories that a pom.xml downloads from. Those under `distributionManagement` are for uploads."""

import re
from collections.abc import Iterator
from html.entities import name2codepoint

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.references.common import add_source, documents
from forge_hooks.dependencies.syntax import xml_file
from forge_hooks.dependencies.syntax.xml_file import Element

_OWN_FOLDER = r"(?:file:/*+)?\$\{(?:(?:project|pom)\.)?(?:basedir|baseUri)\}"
_MAX_ROUNDS = 10
_MAX_LENGTH = 2000


def read(lock: Lockfile) -> None:
    for project in documents(lock, _parse):
        inherited = _properties(project)
        for section in (project, *_below(project, "profiles", "profile")):
            properties = inherited if section is project else inherited | _properties(section)
            for tags in (("repositories", "repository"), ("pluginRepositories", "pluginRepository")):
                for repository in filter(_is_enabled, _below(section, *tags)):
                    for url in _below(repository, "url"):
                        _read_url(lock, _expand(url.text, properties), url.line)


def _parse(lock: Lockfile) -> Element:
    """Maven knows HTML's entities, which people's names use, and takes a DOCTYPE that declares nothing."""

    def as_number(entity: re.Match[str]) -> str:
        return f"&#{name2codepoint[entity[1]]};" if entity[1] in name2codepoint else entity[0]

    text = re.sub(r"<!DOCTYPE \w++>", "", lock.text)
    return xml_file.parse(re.sub(r"&(\w++);", as_number, text))


def _read_url(lock: Lockfile, url: str, line: int) -> None:
    url = re.sub(_OWN_FOLDER, ".", url)
    if url and not (url.startswith("file:") and "$" in url):
        add_source(lock, "", "", "index", url, line)


def _below(element: Element, *names: str) -> Iterator[Element]:
    if not names:
        yield element
    for child in element.children if names else ():
        if child.name == names[0]:
            yield from _below(child, *names[1:])


def _properties(section: Element) -> dict[str, str]:
    return {each.name: each.text for properties in _below(section, "properties") for each in properties.children}


def _is_enabled(repository: Element) -> bool:
    """Switching off both is how a project blocks a repository that it inherits."""
    switches = ([each.text for each in _below(repository, kind, "enabled")] for kind in ("releases", "snapshots"))
    return any(texts != ["false"] for texts in switches)


def _expand(text: str, properties: dict[str, str]) -> str:
    for _ in range(_MAX_ROUNDS):
        if len(text) <= _MAX_LENGTH:
            text = re.sub(r"\$\{([\w.-]++)\}", lambda name: properties.get(name[1], name[0])[:_MAX_LENGTH], text)
    return text
