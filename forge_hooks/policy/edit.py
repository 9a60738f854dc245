"""Editing the policy file in the work tree, while keeping its comments and layout."""

import codecs
import secrets
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from forge_hooks.policy.load import ReadFile, decode_policy, files_in, load_policy, parse_policy, read_policy_file
from forge_hooks.policy.model import POLICY_FILE, POLICY_VERSION
from forge_hooks.util.files import write_atomically
from forge_hooks.util.locks import locked_folder

Table = MutableMapping[str, Any]


def new_id() -> str:
    """A random value for the policy's `id`, which ties review records to one repository."""
    return secrets.token_hex(16)


@contextmanager
def editing(root: Path, new_copy: ReadFile | None = None) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the policy as a TOML document (a new one if there is no file), and save it if it is still valid.

    That is the repository's own file. It is validated with the shared policy's copy, or with `new_copy`.
    A caller that reads the policy beforehand, to decide on the edit, must do that inside `locked_folder(root)`.
    """
    file = (root / POLICY_FILE).resolve()
    with locked_folder(root):
        saved = read_policy_file(file)
        original = f'version = {POLICY_VERSION}\nid = "{new_id()}"\n'.encode() if saved is None else saved
        if new_copy:
            parse_policy(original, POLICY_FILE)
        else:
            load_policy(original, read=files_in(root))
        text = decode_policy(original, POLICY_FILE)
        document = tomlkit.parse(text.replace("\r\n", "\n").removesuffix("\n") + "\n")
        yield document
        edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
        if original.startswith(codecs.BOM_UTF8):
            edited = codecs.BOM_UTF8 + edited
        load_policy(edited, read=new_copy or files_in(root))
        if edited != saved:
            write_atomically(file, edited)


def table(parent: Table, name: str) -> Table:
    """Return the table `name` in `parent`, adding an empty one if it is missing."""
    if name not in parent:
        parent[name] = {}
    child: Table = parent[name]
    return child


def extend(parent: Table, name: str, values: list[str], *, one_per_line: bool = False) -> None:
    """Append to the list `name` those values that are not in it yet, creating the list if it is missing."""
    if name not in parent:
        parent[name] = tomlkit.array().multiline(one_per_line)
    items: Array = parent[name]
    for value in values:
        if value not in items:
            items.append(value)
