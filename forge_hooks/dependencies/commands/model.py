"""A package manager's command, parsed."""

from pathlib import Path
from typing import Literal, NamedTuple

InstallMode = Literal[
    "add",  # The operands go into the project, which is then installed.
    "install",  # The operands go elsewhere: into an environment, or among the user's tools.
    "install-files",  # The operands are requirements files.
    "sync",  # Installs what the project's files name.
    "sync-and-run",  # Does that, and runs something.
    "update",  # Resolves the operands again, or else all of the project's dependencies.
    "relock",  # Changes the lockfile, and runs no new code.
    "run",  # Runs the first operand, which is fetched unless it is installed.
    "fetch-and-run",
    "create",  # Fetches and runs a project's template.
    "configure",  # Changes the manifest or the settings.
]


class InstallCommand(NamedTuple):
    """A package manager's command that may fetch packages."""

    program: str
    """Its row in the table of package managers."""
    executable: str
    """As the script names it."""
    verbs: tuple[str, ...]
    mode: InstallMode
    options: tuple[tuple[str, str], ...]
    operands: tuple[str, ...]
    folder: Path
    environment: tuple[tuple[str, str], ...]

    @property
    def installs_project(self) -> bool:
        """Whether it works from the project's manifest and lockfile."""
        is_of_project = self.mode in ("add", "sync", "sync-and-run", "update", "relock")
        return is_of_project and not self.has("--no-sync", "--no-project")

    def is_cargo_index(self, variable: str) -> bool:
        """Whether this variable, in lower case, may give the address of the registry that `--registry` names."""
        return variable.startswith("cargo_registries_") and variable.endswith("_index") and self.has("--registry")

    def values(self, *names: str) -> list[str]:
        return [value for option, value in self.options if option in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))
