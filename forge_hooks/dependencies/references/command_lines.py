"""Records what a command line in a file would fetch, by the table of package managers that agents' hooks use too."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.parsing import install_commands
from forge_hooks.dependencies.commands.specs import package_words, packages_in
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS
from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.model import Artifact, Lockfile, Position, UnreadableError
from forge_hooks.dependencies.ranges import pinned_version
from forge_hooks.dependencies.references.common import add_repository, add_source, masked, reference_name

_MAX_WORDS = 1000
_MAX_WORD_LENGTH = 2000
_LINES_SEARCHED = 100


def add_command(
    lock: Lockfile,
    words: Sequence[str],
    at: Position,
    environment: Mapping[str, str] | None = None,
    *,
    is_list: bool = False,
) -> None:
    """The first word is a program of the table. In a list of dependencies, a name with no version is ordinary."""
    if len(words) > _MAX_WORDS:
        raise UnreadableError(f"it has a command or list of more than {_MAX_WORDS:,} words", at)
    manager = PACKAGE_MANAGERS[words[0]]
    manifest = format_of(manager.manifest)
    assert manifest, "each package manager's manifest is a known format"
    purl_type = manifest.ecosystem.purl_type
    words = [word for word in words if len(word) <= _MAX_WORD_LENGTH]
    for command in install_commands(words[0], words, Path(), environment or {}):
        default_registry = ""
        for role, address in _registries(command):
            line = _line_with(lock, address, at)
            add_source(lock, "", "", "index", address, line, purl_type=purl_type, index_role="extra")
            default_registry = address if role == "default" else default_registry
        for option in ("--trusted-host", "--allow-insecure-host"):
            for host in command.values(option):
                lock.tls_off(option, _line_with(lock, host, at), host)
        for word in package_words(command):
            line = _line_with(lock, word, at)
            if "://" in word or "$" not in masked(lock, word, line):
                for package in packages_in(command, [word]):
                    _add_package(
                        lock, package._replace(at=line, purl_type=purl_type), word, command, default_registry, is_list
                    )


def _registries(command: InstallCommand) -> Iterator[tuple[str, str]]:
    variables = ((name.lower(), value) for name, value in command.environment)
    for name, value in (*variables, *command.options):
        role = PACKAGE_MANAGERS[command.program].role_of(name) or ("extra" if name.endswith(":registry") else "")
        if command.is_cargo_index(name):
            role = "default"
        for address in re.findall(r"\w++://[^\s,|]++|\$\S++", value) if role else ():
            yield role, address


def _add_package(
    lock: Lockfile, package: Artifact, word: str, command: InstallCommand, registry: str, is_list: bool
) -> None:
    name, at, purl_type = package.name, package.at, package.purl_type
    if package.kind == "git":
        named_ref = word.partition("#")[2] if purl_type == "npm" else "".join(command.values("--rev", "--tag"))
        name = name or reference_name(package.address)
        add_repository(lock, name, package.address, package.commit or named_ref, at, at, purl_type=purl_type)
    elif package.kind == "configured":
        # uv's `tool@1.0` is exact.
        constraint = re.sub(r"^(?=\d)", "==", package.constraint) if purl_type == "pypi" else package.constraint
        version = package.version or pinned_version(purl_type, constraint)
        pinning = "version" if version or re.search(r"\d", package.constraint) else "moving"
        fields: dict[str, Any] = {"purl_type": purl_type, "pinning": "" if is_list else pinning}
        fields["constraint"] = constraint
        if registry:
            add_source(lock, name, version, "index", registry, at, **fields)
        else:
            lock.artifacts.append(Artifact(name, version, "configured", "", at, in_manifest=True, **fields))
    elif package.kind != "path":
        add_source(lock, name, "", package.kind, package.address, at, purl_type=purl_type)


def _line_with(lock: Lockfile, word: str, at: Position) -> int:
    """A list is often spread over the lines after its key."""
    start = lock.line_of(at)
    return next((line for line in range(start, start + _LINES_SEARCHED) if word in lock.lines.text_of(line)), start)
