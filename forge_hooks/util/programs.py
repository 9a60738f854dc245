"""Finds a program to start.

Given a bare name, Windows and `shutil.which` there look in the current folder first, where a checkout could have its
own git.exe. NoDefaultCurrentDirectoryInExePath would stop that too, but the user's own commands would inherit it.
"""

import os
import sys
from collections.abc import Sequence


def find_program(name: str, folder: str | os.PathLike[str] = "") -> str | None:
    """A bare name is looked for on PATH, and a path in `folder`. On Windows, `npm` finds `npm.cmd`."""
    if os.path.dirname(name):
        name = os.path.join(folder, name)
    if sys.platform == "win32":
        return _find_on_windows(name, os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";"))
    from shutil import which

    return which(name)


def on_path(name: str) -> str:
    """What to start for a program on PATH. Raises FileNotFoundError on Windows if there is none."""
    if sys.platform != "win32":
        return name
    # No batch file, since cmd.exe would read the arguments as its own syntax.
    if program := _find_on_windows(name, [".exe"]):
        return program
    raise FileNotFoundError(name)


def _find_on_windows(name: str, extensions: Sequence[str]) -> str | None:
    names = [name] if os.path.splitext(name)[1].lower() in extensions else [name + one for one in extensions if one]
    on_path = filter(os.path.isabs, (folder.strip('"') for folder in os.get_exec_path()))
    folders = [os.getcwd()] if os.path.dirname(name) else on_path
    files = (os.path.normpath(os.path.join(folder, one)) for folder in folders for one in names)
    return next(filter(os.path.isfile, files), None)
