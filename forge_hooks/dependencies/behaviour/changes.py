"""What a change does to protections and commands, and its rows in the dependency diff."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from forge_hooks.dependencies.behaviour.commands import Command, commands_in
from forge_hooks.dependencies.behaviour.documents import Document, Documents
from forge_hooks.dependencies.behaviour.files import AGENT_FILES
from forge_hooks.dependencies.behaviour.weakening import Weakening, weakenings
from forge_hooks.dependencies.display import MAX_SHOWN_LENGTH, displayable, displayable_command
from forge_hooks.dependencies.ecosystems import has_known_format
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.samples import is_in_sample_folder
from forge_hooks.findings import DependencyChange
from forge_hooks.util.text import count


class NewCommand(NamedTuple):
    document: Document
    command: Command
    is_altered: bool
    """Whether it takes the place of another of its name."""

    @property
    def shown(self) -> str:
        variables = "".join(f"{name}=*** " for name, _ in self.command.variables)
        # Many variables would push the command out of sight.
        if len(variables) > MAX_SHOWN_LENGTH // 2:
            variables = f"({count(len(self.command.variables), 'variable')}) "
        return displayable_command(variables + self.command.text)


class BehaviourChange:
    """`changed` has only paths of a kind that `files.py` knows."""

    def __init__(self, before: LockfileSet, after: LockfileSet, changed: Sequence[str]) -> None:
        self._before, self._after = Documents(before, changed), Documents(after, changed)
        self._changed = changed

    @cached_property
    def weakenings(self) -> list[Weakening]:
        return weakenings(self._before, self._after, self._changed)

    @cached_property
    def commands(self) -> list[NewCommand]:
        """Without those that moved with their file, and those of samples, which nobody opens or installs."""
        deleted = (self._before.get(path) for path in self._changed if not self._after.get(path))
        moved = {command.identity for document in deleted if document for command in commands_in(document)}
        found = []
        for document in filter(None, map(self._after.get, self._changed)):
            earlier = self._before.get(document.file.path)
            old, new = (commands_in(earlier) if earlier else []), commands_in(document)
            known, kept = {each.identity for each in old} if earlier else moved, {each.identity for each in new}
            replaced = {each.name for each in old if each.identity not in kept}
            added = {each.identity: each for each in new if each.identity not in known}
            if any(each.server_key for each in added.values()):
                in_use = self._servers_beside(document.file.path)
                added = {identity: each for identity, each in added.items() if identity not in in_use}
            if added and not self.is_sample(document.file.path):
                found += [NewCommand(document, each, each.name in replaced) for each in added.values()]
        return found

    def _servers_beside(self, path: str) -> set[tuple[object, ...]]:
        """The MCP servers that the project's agents already had. In another folder, a command starts other files."""
        name = max((name for name in AGENT_FILES if f"/{path}".endswith(f"/{name}")), key=len, default=None)
        if name is None:
            return set()
        documents = (self._before.get(path.removesuffix(name) + other) for other in AGENT_FILES)
        return {each.identity for one in documents if one for each in commands_in(one) if each.server_key}

    def unreadable(self) -> Iterator[Document]:
        """The files whose commands cannot be told. Those of a lockfile's format are refused for that anyway."""
        for path in self._changed:
            document = self._after.get(path)
            is_unknown = document and document.kind.commands and document.file.unreadable
            if document and is_unknown and not has_known_format(path) and not self.is_sample(path):
                yield document

    def is_sample(self, path: str) -> bool:
        if not is_in_sample_folder(path):
            return False
        lock = self._after.files.get(path) if has_known_format(path) else None
        return lock is None or self._after.files.is_sample(lock)

    def rows(self) -> Iterator[DependencyChange]:
        for each in self.weakenings:
            ecosystem, old, new = each.rule.manager.ecosystem, displayable(each.old), displayable(each.new)
            if each.is_for_one_package:
                yield DependencyChange(each.path, ecosystem, new, "added", (), (each.setting,), ("exemption",))
            else:
                sides = (old,) if old else (), (new,) if new else ()
                row = DependencyChange(each.path, ecosystem, each.setting, "changed", *sides, ("guard-weakened",))
                yield row._replace(kind="changed" if old and new else "added" if new else "removed")
        for one in self.commands:
            name = displayable(one.command.name).removeprefix("the ").removeprefix("a ").removesuffix(",")
            row = DependencyChange(one.document.file.path, "command", name, "changed" if one.is_altered else "added")
            yield row._replace(new=(one.shown,), marks=("runs-automatically",))
