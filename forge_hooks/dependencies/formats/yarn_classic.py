"""Reads the yarn.lock of Yarn 1.

Yarn's parser accepts more than Yarn writes: entries that redirect to others, merge conflicts, and YAML as a last
resort. This reader treats all of those as unreadable.
"""

import json
import re
from collections.abc import Iterator

from forge_hooks.dependencies.formats.node import (
    Spec,
    artifact_from_spec,
    as_git_archive,
    mentions_url_path,
    parse_spec,
    split_name,
)
from forge_hooks.dependencies.formats.node_declarations import INSTALLED_GROUPS, Declarations
from forge_hooks.dependencies.hashes import MALFORMED, from_hex, from_sri
from forge_hooks.dependencies.model import Artifact, Lockfile, UnreadableError, text_at
from forge_hooks.dependencies.syntax.mapping import Mapping, line_of_key

_WORD = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[^\s":,#][^\s:,]*+'
_HEADER = re.compile(rf"(?:{_WORD})(?:, *+(?:{_WORD}))*+: *+")
_FIELD = re.compile(rf"( {{2}}| {{4}})({_WORD})(?::| ++({_WORD})) *+")


def read(lock: Lockfile) -> None:
    lock.find_line = line_of_key
    if version := re.search(r"(?m)^# yarn lockfile v(\d+)", lock.text[:1000]):
        lock.expect_version(version[1], newest=1)
    declarations = Declarations(lock)
    for patterns, node in _without_conflicts(_blocks(lock.text)):
        artifact = _artifact(lock, declarations, patterns, node)
        lock.artifacts.append(artifact)
        declarations.add(node, INSTALLED_GROUPS, (artifact.name, artifact.version))
    declarations.add_unlocked_urls()


def _artifact(lock: Lockfile, declarations: Declarations, patterns: list[str], node: Mapping) -> Artifact:
    """Build the artifact for one block. `patterns` are the `name@specifier` words of its header."""
    requests = [(name, parse_spec(text)) for name, text in map(split_name, patterns)]
    name = _real_name(lock, declarations, requests, node)
    version, resolved = text_at(node, "version"), text_at(node, "resolved")
    hashes = from_sri(text_at(node, "integrity"))
    at, hash_at = (node, "resolved"), (node, "integrity" if hashes else "resolved")
    direct_specs = [spec for _, spec in requests if spec.kind not in ("range", "alias")]
    if not resolved and not direct_specs:
        return Artifact(name, version, "configured", "", at, hashes, "error", hash_at)
    spec = parse_spec(resolved) if resolved else direct_specs[0]
    if spec.kind == "url":
        address, _, sha1 = spec.target.partition("#")
        spec = as_git_archive(Spec("url", address)) if direct_specs else Spec("url", address)
        # If `integrity` is present but malformed, Yarn does not fall back on the URL's fragment.
        if sha1 and hashes != (MALFORMED,):
            hashes += (from_hex("sha1", sha1),)
    elif spec.kind == "path" or (direct_specs and direct_specs[0].kind == "path" and ":" not in resolved):
        spec = Spec("path", (spec.target if spec.kind == "path" else resolved).partition("#")[0])
    elif spec.kind != "git":
        spec = Spec("url", resolved)
    for alias, requested in requests:
        if requested.is_remote:
            declarations.add_spec(alias, requested, at, None)
    # If any pattern is a version range, the URL must be the registry's file, unless package.json overrides it.
    is_declared = len(direct_specs) == len(requests) or any(
        declarations.manifest_declares(name, requested.target) for requested in direct_specs
    )
    is_declared |= bool(direct_specs) and not declarations.manifest
    is_declared = is_declared and any(mentions_url_path(requested.target, spec.target) for requested in direct_specs)
    return artifact_from_spec(name, version, spec, at, hashes, hash_at, is_declared=is_declared)


def _real_name(lock: Lockfile, declarations: Declarations, requests: list[tuple[str, Spec]], node: Mapping) -> str:
    """Return the package that a block installs, and report any pattern that asks for a different one."""
    aliases = {(name, spec.target) for name, spec in requests if spec.kind == "alias"}
    alias_target = next((target for _, target in sorted(aliases)), None)
    real_name = alias_target or next((name for name, spec in requests if spec.kind == "range"), requests[0][0])
    for name, spec in requests:
        requested = spec.target if spec.kind == "alias" else name
        if requested == real_name or spec.kind not in ("range", "alias"):
            continue
        if not (
            declarations.manifest_declares(name, real_name)
            or ((name, real_name) in aliases and not declarations.manifest)
        ):
            lock.mismatch(name, text_at(node, "version"), f"is really {real_name}, which nothing asks for", (node, ""))
    stated_name = text_at(node, "name")
    if (
        stated_name
        and stated_name != real_name
        and all(stated_name != name and spec.kind in ("range", "alias") for name, spec in requests)
    ):
        lock.mismatch(real_name, text_at(node, "version"), f"is renamed to {stated_name}", (node, "name"))
    return real_name


def _blocks(text: str) -> Iterator[tuple[list[str], Mapping]]:
    """Parse the file, and yield each block's patterns and fields."""
    patterns: list[str] = []
    block = Mapping()
    group: Mapping | None = None
    for number, line in enumerate(text.split("\n"), 1):
        if patterns and (field := _FIELD.fullmatch(line)):
            indent, key, value = field.groups()
            node = block if len(indent) == 2 else group
            if node is None or (value is None and node is group):
                raise UnreadableError("a line is indented wrongly", number)
            if (key := _unquoted(key, number)) in node:
                raise UnreadableError(f"the key {key} appears twice", number)
            node.lines[key] = number
            if node is block:
                group = Mapping() if value is None else None
            node[key] = group if value is None else _unquoted(value, number)
        elif _HEADER.fullmatch(line):
            if patterns:
                yield patterns, block
            patterns = [_unquoted(word, number) for word in re.findall(_WORD, line)]
            block, group = Mapping(), None
            block.lines[""] = number
        elif line.strip() and not line.lstrip().startswith("#"):
            raise UnreadableError("a line is not in Yarn's lockfile syntax", number)
    if patterns:
        yield patterns, block


def _without_conflicts(blocks: Iterator[tuple[list[str], Mapping]]) -> Iterator[tuple[list[str], Mapping]]:
    """Reject a pattern that heads two different blocks. A merge may leave two equal ones, which is harmless."""
    block_by_pattern: dict[str, Mapping] = {}
    for patterns, block in blocks:
        earlier = {id(other): other for pattern in patterns if (other := block_by_pattern.get(pattern)) is not None}
        if any(other != block for other in earlier.values()):
            raise UnreadableError("a pattern has two different entries", (block, ""))
        block_by_pattern |= dict.fromkeys(patterns, block)
        yield patterns, block


def _unquoted(word: str, number: int) -> str:
    if word[0] != '"':
        return word
    if "\\" not in word:
        return word[1:-1]
    try:
        return str(json.loads(word))
    except ValueError:
        raise UnreadableError("a string has a bad escape", number) from None
