"""Runs pytest, with these arguments, on Windows's Python under Wine. `make test-windows` installs what that needs."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.real_programs import tools_folder
from tests.support import PROJECT
from tests.windows.wine import git_client, git_server

_FORGE_HOOKS = "from forge_hooks.cli.main import main_and_exit\nmain_and_exit()\n"


def main(arguments):
    tools = tools_folder() / "windows"
    python = tools / "python"
    _write_program(python, "forge-hooks.exe", _FORGE_HOOKS)
    _write_program(python, "stand-in/git.exe", Path(git_client.__file__).read_text(), "-IS")
    with tempfile.TemporaryDirectory() as scratch, git_server.serving() as port:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": scratch,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(tools / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPATH": ";".join(_on_drive(python / folder) for folder in ("", "Library/bin", "stand-in")),
            "PYTHONPATH": _on_drive(PROJECT),
            "PYTHONPYCACHEPREFIX": _on_drive(tools / "bytecode"),
            git_client.PORT_VARIABLE: str(port),
        }
        # Linux's git writes paths without a drive, which are right only on the drive that is Linux's root.
        command = ["wine", python / "python.exe", "-m", "pytest", "--basetemp", _on_drive(f"{scratch}/t"), *arguments]
        # Under Wine, Python cannot start with a file as its output.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            wine = subprocess.Popen(command, env=env, cwd=PROJECT, **pipes)
            subprocess.Popen(["cat"], stdin=wine.stdout)
            return wine.wait()
        finally:
            subprocess.run(["wineserver", "--kill"], env=env)


def _on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def _write_program(python, name, source, flags=""):
    """An .exe as pip makes one for a script: its launcher, a line that names Python, and a zip file."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("__main__.py", source)
    launcher = (python / "Lib/site-packages/distlib/t64.exe").read_bytes()
    first_line = f'#!"{_on_drive(python / "python.exe")}" {flags}'.strip()
    (python / name).parent.mkdir(exist_ok=True)
    (python / name).write_bytes(launcher + f"{first_line}\n".encode() + archive.getvalue())


sys.exit(main(sys.argv[1:]))
