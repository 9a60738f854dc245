"""Lists the packages that one command would fetch: those that it names, and those that its files have gained."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from forge_hooks.agents.actions import UNKNOWN, file_in
from forge_hooks.agents.installs.installed import is_installed
from forge_hooks.agents.installs.project import Project
from forge_hooks.agents.installs.specs import NotKnownYetError, named_packages
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS
from forge_hooks.dependencies.model import Artifact
from forge_hooks.dependencies.scripts import is_script
from forge_hooks.util.snapshot import FolderSnapshot

_SPLIT_FIX = "make that change in one command, and install in the next"


class Earlier(NamedTuple):
    """What the script's earlier commands will have done, which the disk does not show yet."""

    installed: set[str]
    """The names of JavaScript packages."""
    written: set[str]
    """Real paths."""
    configured: set[str]
    """The package managers that were given another registry or dependency."""
    writes_script_block: bool

    def require_unwritten(self, files: Iterable[Path]) -> None:
        for file in files:
            if os.path.realpath(file) in self.written:
                raise NotKnownYetError(f"the new content of {file.name}", _SPLIT_FIX)

    def require_unconfigured(self, manifest: str) -> None:
        if any(PACKAGE_MANAGERS[program].manifest == manifest for program in self.configured):
            raise NotKnownYetError("the effect of the new setting", _SPLIT_FIX)


class Wanted:
    def __init__(self, command: InstallCommand, project: Project, earlier: Earlier) -> None:
        self._command = command
        self._manager = PACKAGE_MANAGERS[command.program]
        self._project = project
        self._earlier = earlier
        self.registries: list[Artifact] = []
        """Those that its requirements files name."""
        self.declared_in: dict[str, str] = {}
        """By name, the file that asks for a package."""
        self.packages = self._packages()

    def _packages(self) -> list[Artifact]:
        command, project = self._command, self._project
        named = named_packages(command, self._manager)
        if command.mode == "update" or (
            command.installs_project and command.has("-U", "--upgrade", "-P", "--upgrade-package")
        ):
            named = self._upgrades(named)
        elif command.mode == "add":
            named = [self._as_declared(one) for one in named if not project.has_own_source(one)]
        named_now = {package.name for package in named}
        from_files = [*self._from_requirements_files(), *self._from_script(), *self._from_folders(named)]
        from_files += project.gained() if command.installs_project else ()
        from_files = [(path, one) for path, one in from_files if not one.name or one.name not in named_now]
        self.declared_in = {package.name: path for path, package in from_files}
        packages = [
            one
            for one in (*named, *(package for _, package in from_files))
            if one.kind != "path" and not one.index_role
        ]
        packages = [self._constrained(one._replace(at=1)) for one in packages]
        if command.mode == "run":
            packages = [one for one in packages if one.constraint or one.name not in self._earlier.installed]
        elif self._manager.manifest == "package.json" and command.mode in ("add", "sync", "install"):
            self._earlier.installed.update(
                named_now, (one.name for one in project.declared() if command.installs_project)
            )
        return [package for package in dict.fromkeys(packages) if not is_installed(command, package)]

    def _as_declared(self, package: Artifact) -> Artifact:
        """A name with no range keeps the one in the manifest, and with pnpm and uv its locked version."""
        command, project = self._command, self._project
        if command.program == "bundle" and package.kind == "configured" and not command.has("-s", "--source"):
            sources = project.default_sources()
            return package._replace(kind="index", address=sources[0].address) if sources else package
        if not package.constraint and self._manager.resolver in ("npm", "pnpm", "uv"):
            package = next((one for one in project.declared() if one.name == package.name), package)
        keeps_locked = command.program == "uv" or (command.program == "pnpm" and package in project.declared())
        return (project.as_locked(package) if keeps_locked else None) or package

    def _upgrades(self, named: list[Artifact]) -> list[Artifact]:
        """The direct dependencies that the command resolves again. Others show in the lockfile afterwards."""
        command = self._command
        chosen = {package.name: package for package in named}
        names = {*chosen, *map(self._project.ecosystem.name_key, command.values("-P", "--upgrade-package"))}
        ignores_ranges = command.has("--latest", "-L") or (command.program, *command.verbs[-1:]) == ("yarn", "up")
        upgrades = {
            one.name: one._replace(constraint="latest") if ignores_ranges else one
            for one in self._project.declared()
            if (one.name in names or not names) and not self._project.has_own_source(one)
        }
        explicit = {name: one for name, one in chosen.items() if one.constraint or command.mode != "update"}
        return [*(upgrades | explicit).values()]

    def _from_requirements_files(self) -> Iterator[tuple[str, Artifact]]:
        command = self._command
        names = command.values(*self._manager.file_options.split())
        for name in (*names, *(command.operands if command.mode == "install-files" else ())):
            if UNKNOWN in name or name in ("-", "/dev/stdin"):
                raise NotKnownYetError("the list of requirements")
            if "://" in name:
                yield "", Artifact("", "", "archive", name, 1)
                continue
            self._earlier.require_unwritten([file_in(command.folder, name)])
            locks, gained = self._project.read_requirements(file_in(command.folder, name))
            if gained or (command.operands and command.mode != "install-files"):
                self.registries += [one for lock in locks for one in lock.artifacts if one.index_role]
            yield from gained

    def _from_script(self) -> Iterator[tuple[str, Artifact]]:
        """uv and pipx install what a script's PEP 723 block asks for."""
        command = self._command
        names = command.values("--script", "--requirements-from-script")
        if command.program in ("uv", "pipx") and (command.verbs == ("run",) or command.has("--script")):
            names += command.operands[:1]
        for file in (file_in(command.folder, name) for name in names):
            if self._earlier.writes_script_block:
                self._earlier.require_unwritten([file])
            if is_script(FolderSnapshot(file.parent), file.name):
                locks, gained = self._project.read_requirements(file)
                self.registries += [one for lock in locks for one in lock.artifacts if gained and one.index_role]
                yield from gained

    def _from_folders(self, named: list[Artifact]) -> Iterator[tuple[str, Artifact]]:
        """Installing a local project installs what it depends on."""
        for folder in (file_in(self._command.folder, one.address) for one in named if one.kind == "path"):
            self._earlier.require_unwritten([folder / self._manager.manifest])
            if os.path.isfile(folder / self._manager.manifest):
                yield from Project(folder, self._manager._replace(lockfiles="")).gained()

    def _constrained(self, package: Artifact) -> Artifact:
        """Within what the command's constraints files allow."""
        constraints = [package.constraint, *self._constraints_by_name.get(package.name, ())]
        return package._replace(constraint=",".join(filter(None, constraints)))

    @cached_property
    def _constraints_by_name(self) -> dict[str, list[str]]:
        is_python = self._manager.resolver in ("pip", "uv")
        constraints: dict[str, list[str]] = {}
        for name in self._command.values("-c", "--constraint", "--constraints") if is_python else ():
            locks, _ = self._project.read_requirements(file_in(self._command.folder, name))
            for package in (one for lock in locks for one in lock.artifacts):
                constraints.setdefault(package.name, []).append(package.constraint)
        return constraints
