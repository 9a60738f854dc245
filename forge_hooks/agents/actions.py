"""What a tool call would do, described the same way for every agent."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.errors import CannotCheckError

UNKNOWN = "\ufffc"
"""A placeholder, in a word or a path, for text that is known only once the command runs."""

FOLDER_FIELDS = ("working_directory", "workdir", "cwd", "dir_path")
"""The fields in which a tool is told where to work."""

_MAX_PATH_LENGTH = 8192

# Codex strips each line of a patch before it looks for a header.
_PATCH_HEADER = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)"


class Write(NamedTuple):
    """A file that the call would create, change or remove."""

    file: Path
    """Absolute, with symlinks and `..` not yet resolved."""
    scope_applies: Literal["always", "unless-ignored", "if-committed", "never"] = "always"
    """When to check it against the scope. A command's logs and temporary files are checked when the agent stops."""
    removes: bool = False
    keeps_tracked_files: bool = False
    """Only what git does not track is removed, as by `git clean`."""
    restores: bool = False
    """The file is put back as git has it, as by `git restore FILE`."""
    is_link: bool = False
    copied_from: Path | None = None
    """The folder whose contents are copied into `file`."""
    copy_of: Path | None = None
    """The file that is copied to `file`."""
    is_uncertain: bool = False
    """The file is an argument of an unknown program, which may or may not write it."""
    alternatives: tuple[Path, ...] = ()
    """Every file that this write could mean, if that depends on which branch of the script runs."""


class Refusal(NamedTuple):
    """A command that an agent may not run."""

    message: str
    fix: str
    only_if_task_in: Path | None = None
    """If set, the command is refused only while this folder's work tree has an open task."""
    hooks_of: Path | None = None
    """If set, the command only skips the hooks of this folder's repository."""


class GitCall(NamedTuple):
    """A git command that may change a work tree, the stash or a branch."""

    words: tuple[str, ...]
    """From the subcommand on."""
    folder: Path


class UnnamedRemoval(NamedTuple):
    """A removal of files whose names are known only once the command runs."""

    folder: Path


class RemovalIfUnset(NamedTuple):
    """What a removal would take if a variable that the script does not set were empty."""

    write: Write
    variable: str


Action = Write | Refusal | GitCall | UnnamedRemoval | RemovalIfUnset | InstallCommand


def file_in(folder: Path, name: str) -> Path:
    """The absolute path of `name`, which may be relative to `folder` or start with `~`."""
    if len(name) + len(str(folder)) > _MAX_PATH_LENGTH:
        raise CannotCheckError(f"a path of {len(name)} characters is too long to check", "use a shorter path")
    return folder / os.path.expanduser(native_path(name))


def native_path(name: str) -> str:
    """On Windows, one spelling for what Git Bash calls `/c/work`, Cursor `/C:/work` and Windows `\\\\?\\C:\\work`."""
    if sys.platform != "win32":
        return name
    name = re.sub(r"^[\\/]{2}[?.][\\/](?=[A-Za-z]:)", "", name)
    return re.sub(r"^(?:/cygdrive)?/([A-Za-z]):?(?:/|$)", r"\1:/", name)


def patch_writes(patch: str, folder: Path) -> Iterator[Write]:
    """The files that the text of an `apply_patch` call names."""
    for verb, name in re.findall(_PATCH_HEADER, patch):
        yield Write(file_in(folder, name.strip()), removes=verb == "Delete File")
