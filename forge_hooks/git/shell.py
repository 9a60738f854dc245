"""Runs a command from git's settings in the shell that git would use."""

import subprocess
import sys
from typing import Any

from forge_hooks.util.programs import on_path


def run_in_shell(script: str, **options: Any) -> int:
    """Returns its exit code. The options are those of `subprocess.run`."""
    if sys.platform == "win32":
        # The system's shell is cmd.exe, and only git knows where its own sh is.
        command = [on_path("git"), "-c", f"alias.forge-hooks-shell=!{script}", "forge-hooks-shell"]
        return subprocess.run(command, **options).returncode
    return subprocess.run(script, shell=True, **options).returncode
