"""Spells suggested commands so that they run, for someone who has forge-hooks only through pre-commit or prek."""

import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from forge_hooks.findings import Finding, Fix
from forge_hooks.util.text import quote

_ENVIRONMENT_MARKERS = (".install_state_v1", ".install_state_v2", ".prek-hook.json")
# `forge-hooks hook` goes into tracked files, which must not have this machine's paths.
_START_OF_COMMAND = r"(^\s*|: |&& |`)forge-hooks(?= (?!hook |cannot |is |itself )[a-z])"


def runnable(text: str) -> str:
    """The text with the program's path in each of its commands, if the bare name would not be found."""
    if "forge-hooks " not in text or not (program := _program_off_path()):
        return text
    return re.sub(_START_OF_COMMAND, lambda match: match[1] + program, text)


def with_runnable_fixes(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    def spelled(fix: Fix) -> Fix:
        advice, command, exception = (part and runnable(part) for part in (fix.advice, fix.command, fix.exception))
        return fix._replace(advice=advice, command=command, exception=exception)

    return tuple(finding._replace(remedy=spelled(finding.remedy)) for finding in findings)


@cache
def _program_off_path() -> str | None:
    """None in CI too, since a job's fixes are run on other machines."""
    is_frameworks = any(os.path.exists(os.path.join(sys.prefix, marker)) for marker in _ENVIRONMENT_MARKERS)
    if os.environ.get("CI") or not (is_frameworks or os.environ.get("PRE_COMMIT")):
        return None
    from shutil import which

    scripts = os.path.dirname(sys.executable)
    # The framework puts its environment on the PATH of its hooks alone.
    folders = (folder for folder in os.get_exec_path() if not (is_frameworks and os.path.normpath(folder) == scripts))
    if which("forge-hooks", path=os.pathsep.join(folders)):
        return None
    program = which("forge-hooks", path=scripts)
    return quote(Path(program).as_posix()) if program else f"{quote(Path(sys.executable).as_posix())} -m forge_hooks"
