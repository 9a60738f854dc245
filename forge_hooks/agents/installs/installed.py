"""What is already on this machine: installed packages, and the versions of Node, Python and the package manager.

Nothing that the command or the repository chooses is run to find out.
"""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from forge_hooks.agents.actions import file_in
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.model import Artifact
from forge_hooks.dependencies.naming import python_name
from forge_hooks.dependencies.ranges import parse_range
from forge_hooks.registry.user_settings import path_from, read_text
from forge_hooks.util import programs

_INSTALLS_AFRESH = (
    *("-U", "--upgrade", "-P", "--upgrade-package", "-I", "--ignore-installed", "--force-reinstall", "--reinstall"),
    *("--reinstall-package", "-t", "--target", "--prefix", "--root", "--isolated", "--force"),
)


def is_installed(command: InstallCommand, package: Artifact) -> bool:
    """Whether the command would use a copy that is already here, and fetch nothing."""
    if package.kind != "configured":
        return False
    if command.mode == "run" and command.program in ("npm", "npx", "bun", "bunx"):
        return _has_node_package(command, package)
    if command.has(*_INSTALLS_AFRESH):
        return False
    if (command.program, *command.verbs) == ("pipx", "install"):
        homes = (path_from("XDG_DATA_HOME", ".local/share") / "pipx", ".local/pipx")
        return any(_has_distribution(path_from("PIPX_HOME", one) / "venvs" / package.name, package) for one in homes)
    if command.program == "uvx" or command.verbs in (("tool", "run"), ("tool", "install")):
        tools = path_from("UV_TOOL_DIR", path_from("XDG_DATA_HOME", ".local/share") / "uv/tools")
        is_latest = any(word.endswith("@latest") for word in command.operands[:1])
        return not is_latest and _has_distribution(tools / package.name, package)
    if (command.program, *command.verbs) in (("pip", "install"), ("uv", "pip", "install"), ("uv", "pip", "sync")):
        environments = _python_environments(command)
        return bool(environments) and all(_has_distribution(one, package) for one in environments)
    return False


def _has_node_package(command: InstallCommand, package: Artifact) -> bool:
    is_program = not (package.constraint or command.has("-p", "--package") or "/" in package.name)
    if is_program and _has_node_program(command.folder, package.name):
        return True
    manifest = next(_nearest(command.folder, f"node_modules/{package.name}/package.json"), None)
    if not (manifest and package.constraint):
        return manifest is not None
    contains = parse_range("npm", package.constraint)
    return bool(contains and contains(str(_read_json(manifest).get("version"))))


def _has_node_program(folder: Path, name: str) -> bool:
    """Of a dependency, of a global package, or of the project itself."""
    is_global = "node_modules" in Path(os.path.realpath(shutil.which(name) or "/")).parts
    if is_global or any(_nearest(folder, f"node_modules/.bin/{name}")):
        return True
    own = _read_json(next(_nearest(folder, "package.json"), Path("/")))
    listed = own.get("bin")
    return name in listed if isinstance(listed, dict) else bool(listed) and own.get("name") == name


def _has_distribution(environment: Path, package: Artifact) -> bool:
    contains = parse_range("pypi", package.constraint)
    for pattern in ("lib/python3*/site-packages/*.dist-info", "Lib/site-packages/*.dist-info"):
        for folder in environment.glob(pattern):
            name, _, version = folder.stem.partition("-")
            if python_name(name) == package.name:
                return bool(contains and contains(version))
    return False


def _python_environments(command: InstallCommand) -> list[Path]:
    """Those that the command may install into, likeliest first. The agent's shell may have activated another."""
    variables = dict(command.environment)
    named = command.values("-p", "--python")
    if command.program == "pip":
        named += (variables.get("PIP_PYTHON", ""), command.executable)
    if path := next((file_in(command.folder, one) for one in named if "/" in one), None):
        return [path if path.is_dir() else path.parent.parent]
    if "VIRTUAL_ENV" in variables:
        return [file_in(command.folder, variables["VIRTUAL_ENV"])]
    if "PATH" in variables or command.has("-p", "--python"):
        return []
    program = _python_program(command)
    on_path = [Path(program).parent.parent] if program and (command.program == "pip" or command.has("--system")) else []
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    of_project = [file.parent for name in (".venv", "venv") for file in _nearest(command.folder, f"{name}/pyvenv.cfg")]
    return [*active, *on_path, *of_project[:1]]


def python_version(command: InstallCommand, requested: str) -> str | None:
    """A version with no known third number counts as the newest of its series."""
    is_tool = command.program in ("pipx", "uvx") or command.verbs[:1] == ("tool",)
    environments = [] if is_tool else _python_environments(command)[:1]
    settings = "".join(read_text(one / "pyvenv.cfg") for one in environments)
    pinned = (read_text(file) for file in _nearest(command.folder, ".python-version") if command.program == "uv")
    clues = (
        *re.findall(r"^(?:c?python[-@]?)?(3[\d.]+)$", requested.rpartition("/")[2]),
        *re.findall(r"(?m)^version(?:_info)? *= *(\S+)", settings),
        *pinned,
        Path(os.path.realpath(_python_program(command) or "/")).name,
    )
    match = next(filter(None, (re.search(r"(3\.\d+)(\.\d+)?", clue) for clue in clues)), None)
    return match[1] + (match[2] or ".99") if match else None


def _python_program(command: InstallCommand) -> str | None:
    name = dict(command.environment).get("PIP_PYTHON") or re.sub(r"^pip(?=\d)", "python", command.executable)
    if name.startswith("python") or "/python" in name:
        return shutil.which(str(file_in(command.folder, name)) if "/" in name else name)
    pip = shutil.which("pip") if command.program == "pip" else None
    return shutil.which("python3", path=os.path.dirname(pip) if pip else None)


def node_version() -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        # In the repository's folder, a version manager's shim would read its settings.
        done = subprocess.run(
            [programs.on_path("node"), "--version"],
            capture_output=True,
            text=True,
            timeout=3,
            cwd=Path.home(),
            check=True,
        )
        return done.stdout.strip().removeprefix("v")
    return None


def manager_version(command: InstallCommand) -> str:
    """For pnpm and Yarn: the one that the project asks for, else the one on the PATH. Empty if it is not known."""
    name = command.program.replace("pnpx", "pnpm")
    for file in _nearest(command.folder, "package.json"):
        if match := re.match(rf"{name}@([\d.]+)", str(_read_json(file).get("packageManager"))):
            return match[1]
    program = Path(os.path.realpath(shutil.which(name) or "/"))
    manifest = _read_json(next(_nearest(program.parent, "package.json"), Path("/")))
    return str(manifest.get("version", "")) if name in str(manifest.get("name")) else ""


def _nearest(folder: Path, name: str) -> Iterator[Path]:
    return (one / name for one in (folder, *folder.parents) if os.path.isfile(one / name))


def _read_json(file: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(read_text(file)), dict):
            return document
    return {}
