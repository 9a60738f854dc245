"""The packages that an agent's command names, if they are known before it runs."""

import re

from forge_hooks.agents.actions import UNKNOWN, file_in
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.specs import package_words, packages_in
from forge_hooks.dependencies.commands.table import PackageManager
from forge_hooks.dependencies.model import Artifact


class NotKnownYetError(Exception):
    """Something that decides what is installed is known only once the command runs."""

    def __init__(self, what: str, fix: str = "write it out, in place of the variable or the substitution") -> None:
        super().__init__(f"{what} is known only once the command runs, so the install cannot be checked first")
        self.fix = fix


def named_packages(command: InstallCommand, manager: PackageManager) -> list[Artifact]:
    """A local folder or file is a `path`."""
    # A token from a variable has no bearing on the source.
    words = [re.sub(rf"://[^/]*{UNKNOWN}[^/]*@", "://", word) for word in package_words(command)]
    for word in words:
        is_path = "/" in word and not re.search(r"[:@]", word) and manager.manifest not in ("go.mod", "composer.json")
        if UNKNOWN in word and not is_path:
            raise NotKnownYetError("a package's name or version")
    if any(UNKNOWN in url for url in command.values("--git", "--github")):
        raise NotKnownYetError("a repository's address")

    def is_script(word: str) -> bool:
        return manager.manifest == "pyproject.toml" and word.endswith(".py") and file_in(command.folder, word).is_file()

    return packages_in(command, [word for word in words if UNKNOWN not in word and not is_script(word)])
