"""Has the engine judge what one command would fetch."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN, file_in
from forge_hooks.agents.installs import after
from forge_hooks.agents.installs.project import Project
from forge_hooks.agents.installs.settings import Settings
from forge_hooks.agents.installs.specs import NotKnownYetError
from forge_hooks.agents.installs.wanted import Earlier, Wanted
from forge_hooks.codes import lockfiles as codes
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.table import PACKAGE_MANAGERS
from forge_hooks.dependencies.install import Install
from forge_hooks.findings import Finding
from forge_hooks.policy.model import Policy
from forge_hooks.util.arguments import split_arguments
from forge_hooks.util.snapshot import Snapshot

# Running the package manager is the fix for these, so they must not stop it. They are checked again afterwards.
_FIXED_BY_LOCKING = (
    *(codes.LOCKFILE_REMOVED, codes.LOCKFILE_UNREADABLE, codes.LOCKFILE_UNSUPPORTED, codes.INTEGRITY_MISSING),
    *(codes.INTEGRITY_MALFORMED, codes.SOURCE_UNPINNED, codes.SOURCE_OUTSIDE_REPO, codes.SOURCE_CREDENTIALS),
)
_ONLY_LOCKS = ("--package-lock-only", "--lockfile-only", "--no-install")
_RUN_IT_ALONE = "if an earlier part of this command installs the program, run that part on its own"


class PendingInstall:
    def __init__(self, command: InstallCommand, earlier: Earlier) -> None:
        self._manager = manager = PACKAGE_MANAGERS[command.program]
        for name in command.values(*manager.folder_options.split()):
            folder = file_in(command.folder, name)
            command = command._replace(folder=folder.parent if os.path.isfile(folder) else folder)
        self._command = _with_pip_arguments(command)
        self._earlier = earlier
        self._project = Project(command.folder, manager)
        self.lockfiles = self._project.files_named(manager.lockfiles) if command.installs_project else []

    def check(self, policy: Policy, committed: Snapshot, started: float) -> Iterator[Finding]:
        command, manager, project = self._command, self._manager, self._project
        # pip builds a package even for a dry run.
        if command.mode == "relock" or (command.has("--dry-run") and manager.manifest != "pyproject.toml"):
            return
        settings_files = self._settings_files()
        manifests = [command.folder / manager.manifest, *project.files_named(manager.manifest)]
        self._earlier.require_unwritten([*settings_files, *(manifests if command.installs_project else ())])
        self._earlier.require_unconfigured(manager.manifest)
        settings_files = list(filter(os.path.isfile, settings_files))
        settings, wanted = Settings(command, manager, settings_files), Wanted(command, project, self._earlier)
        registries, tls_switches = [*settings.registries(), *wanted.registries], list(settings.tls_switches())
        if any(UNKNOWN in registry.address for registry in registries):
            raise NotKnownYetError("a registry's address")

        if wanted.packages or (command.mode != "run" and (registries or tls_switches)):
            from forge_hooks.engine.installs import check_install

            files, preferences = project.snapshot_of(settings_files), settings.preferences()
            install = Install(project.manifest, files, wanted.packages, registries, tls_switches, preferences)
            for finding in check_install(install, committed, policy, started).errors:
                yield self._with_origin(finding, wanted.declared_in.get(finding.package or ""))
        if command.installs_project and not command.has(*_ONLY_LOCKS) and command.verbs != ("lock",):
            replaced = {package.name for package in wanted.packages}
            yield from (one for one in self._in_changed_files(policy, started) if one.package not in replaced)

    def _settings_files(self) -> list[Path]:
        """Where the project's settings would be. A command that installs for the user does not read them."""
        command = self._command
        is_for_tools = command.program == "uvx" or command.verbs[:1] in (("tool",), ("self",), ("global",))
        is_for_user = is_for_tools or (command.mode == "install" and command.program != "uv")
        return [] if is_for_user else self._project.files_named(self._manager.settings_files)

    def _with_origin(self, finding: Finding, path: str | None) -> Finding:
        advice = finding.remedy.advice
        if path:
            advice = f"edit {path} first: {advice}"
        elif self._command.mode == "run" and self._earlier.installed:
            advice = f"{_RUN_IT_ALONE}; otherwise {advice}"
        return finding._replace(path=path or None, remedy=finding.remedy._replace(advice=advice))

    def _in_changed_files(self, policy: Policy, started: float) -> Iterator[Finding]:
        """The gate's findings on what the lockfile and the settings have gained."""
        if not ((change := self._project.change) and change.files):
            return
        from forge_hooks.engine.options import Options
        from forge_hooks.engine.pipeline import check_change

        for finding in check_change(change, Options(only=("lockfiles",), policy=policy, started=started)).errors:
            if finding.code not in _FIXED_BY_LOCKING:
                yield after.with_way_back(finding)


def _with_pip_arguments(command: InstallCommand) -> InstallCommand:
    """pipx passes the text of `--pip-args` on to pip."""
    for text in command.values("--pip-args"):
        try:
            words = shlex.split(text)
        except ValueError:
            continue  # pipx fails too.
        arguments = split_arguments(words, PACKAGE_MANAGERS["pip"].options_with_value, abbreviated=False)
        command = command._replace(options=(*command.options, *arguments.options))
    return command
