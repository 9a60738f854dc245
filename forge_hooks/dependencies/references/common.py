"""Builds the artifacts of repositories and addresses, and reports what a file leaves to a variable or a template."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.codes.registry import NOT_VERIFIED
from forge_hooks.dependencies.model import Artifact, InvalidSyntaxError, Kind, Lockfile, Pinning, Position, Table
from forge_hooks.dependencies.sources import address_or_none, is_commit, location_artifact

_VARIABLE = r"""(?sx)
    \$?\{\{ .*? (?:\}\}|$) | \{% .*? (?:%\}|$) | <[%<] .*? (?:[%>]>|$) | \$\[\[ .*? (?:\]\]|$)
    | \$[{(] .*? (?:[})]|$) | \$\w++ | %%\w++%% | @\w++@
"""
_LOGIN = r"(?<=://)[^/]*@"
_TEMPLATE_TAG = r"(?<!\$)\{\{|\{[%#]|<[%#]|^\s*+#(?:set|if|foreach)\b"
_VERSION = r"(?i)(?:^|/)v?\d++(?:$|[._-])|\d\.\d|[_/-]v\d++$|^(?=.*\d)[0-9a-f]{7,}$"
_VERSION_IN_COMMENT = r"""\s#\s*+(?:(?:frozen|renovate):\s*+|pin\s*+|ratchet:[^@\s]*+)?(?:tag=|@)?(\S++)"""


def documents(lock: Lockfile, load: Callable[[Lockfile], Any] | None = None) -> list[Any]:
    """Parse the file, by default as YAML. A template that is not valid until it is rendered is only reported."""
    from forge_hooks.dependencies.syntax import handwritten_yaml

    try:
        return [load(lock)] if load else handwritten_yaml.load(lock)
    except InvalidSyntaxError as error:
        # A parser notices a tag on its line, or soon after. One elsewhere proves nothing: scripts have `{{.Id}}`.
        line = lock.line_of(error.at)
        nearby = lock.text.split("\n", line)[max(0, line - 3) : line]
        if "{%" not in lock.text and not any(re.search(_TEMPLATE_TAG, text) for text in nearby):
            raise
        text = f"{lock.path} is a template, so what it fetches is not checked"
        advice = "review it by hand; to stop this warning, add it to lockfiles.ignore"
        lock.report(LOCKFILE_UNSUPPORTED, text, line, advice, address=lock.path, severity="warning")
        return []


def strings(node: Any, key: str, field: str = "") -> Iterator[tuple[str, Position]]:
    """The text under a key, or each in a list there. A table stands for its `field`."""
    value = node.get(key)
    items = (
        [(item, (value, index)) for index, item in enumerate(value)]
        if isinstance(value, list)
        else [(value, (node, key))]
    )
    for item, at in items:
        if isinstance(item, dict):
            item, at = item.get(field), (item, field)
        if isinstance(item, str) and item.strip():
            yield item.strip(), at


def texts_in(table: Table, key: str) -> dict[str, str]:
    """The texts in the table under a key, such as its variables."""
    values = table.get(key)
    return {name: text for name, text in values.items() if isinstance(text, str)} if isinstance(values, dict) else {}


def masked(lock: Lockfile, text: str, at: Position) -> str:
    """The text with `$` in place of each variable. Those are reported, once for each file."""
    if variables := re.findall(_VARIABLE, text):
        message = f"{text} is not checked in full, since the file does not say what {variables[0]} is"
        advice = "write it out, give the variable a default, or review its value yourself"
        lock.report(NOT_VERIFIED, message, at, advice, address=variables[0], severity="warning")
    return re.sub(_VARIABLE, "$", text)


def add_source(lock: Lockfile, name: str, version: str, kind: Kind, location: str, at: Position, **fields: Any) -> None:
    """Record an address or a local path, unless a variable decides where it leads."""
    if "$" in masked(lock, re.sub(_LOGIN, "", location), at):
        return
    location = re.sub(_VARIABLE, "${VARIABLE}", location)
    lock.artifacts.append(location_artifact(name, version, kind, location, at)._replace(in_manifest=True, **fields))


def add_repository(
    lock: Lockfile, name: str, location: str, ref: str, at: Position, ref_at: Position, **fields: Any
) -> None:
    """Record a repository at a commit, a tag or a branch. With no `location`, it is on the repository's own host."""
    version = _commented_version(lock, ref_at) if is_commit(ref) else ref
    fields = {
        "pinning": pinning_of(masked(lock, ref, ref_at)),
        "commit": ref.lower() if is_commit(ref) else None,
        "hash_at": ref_at,
    } | fields
    if location:
        add_source(lock, name, version, "git", location, at, **fields)
    elif "$" not in masked(lock, name, at):
        lock.artifacts.append(Artifact(name, version, "configured", "", at, in_manifest=True, **fields))


def reference_name(location: str) -> str:
    """`owner/name` on GitHub, as actions spell it. Elsewhere the host comes first."""
    address = address_or_none(location)
    place = "/".join((address.host, *address.segments)) if address else location.rpartition("/")[2]
    return place.removeprefix("github.com/").removesuffix(".git")


def pinning_of(ref: str) -> Pinning:
    """Offline, a tag can be told from a branch only by looking like a version."""
    if is_commit(ref):
        return "pinned"
    if "$" in ref:
        return "variable"
    return (
        "version" if re.search(_VERSION, ref[-200:]) and not ref.startswith(("refs/heads/", "refs/pull/")) else "moving"
    )


def _commented_version(lock: Lockfile, at: Position) -> str:
    match = re.search(_VERSION_IN_COMMENT, lock.lines.text_of(lock.line_of(at))[:500])
    return match[1] if match and pinning_of(match[1]) == "version" else ""


def load_toml(lock: Lockfile) -> Table:
    from forge_hooks.dependencies.syntax import toml_file

    return toml_file.load(lock)
