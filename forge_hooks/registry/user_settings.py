"""Reads the package managers' settings files of the user and the machine, never those of a repository."""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from forge_hooks.dependencies.syntax import npmrc
from forge_hooks.registry.model import NoAnswerError

_PIP_CONF_OF_MACHINE = Path("/etc/pip.conf")


def npm() -> dict[str, str]:
    """The user's `.npmrc`, pnpm's `auth.ini`, and over them the `npm_config_` variables."""
    variables = {name[11:]: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
    variables = {
        name if name.startswith("//") else re.sub(r"(?<=[a-z])_(?!.*:)", "-", name.lower()): value
        for name, value in variables.items()
    }
    settings: dict[str, str] = {}
    for file in (path_from("NPM_CONFIG_USERCONFIG", variables.get("userconfig", ".npmrc")), _pnpm_home() / "auth.ini"):
        settings |= {expanded(key): expanded(value) for key, value in read_npmrc(file).items()}
    return settings | variables


def _pnpm_home() -> Path:
    if not os.environ.get("XDG_CONFIG_HOME"):
        if _is_on("darwin"):
            return Path.home() / "Library/Preferences/pnpm"
        if _is_on("win32"):
            return path_from("LOCALAPPDATA", "AppData/Local") / "pnpm/config"
    return path_from("XDG_CONFIG_HOME", ".config") / "pnpm"


def yarn() -> dict[str, Any]:
    return read_yaml(Path.home() / ".yarnrc.yml")


def pip() -> dict[str, str]:
    if named := os.environ.get("PIP_CONFIG_FILE"):
        return _read_pip_files([Path(named).expanduser()])
    folders = [Path.home() / ".pip", _config_home() / "pip"]
    if _is_on("darwin"):
        folders.insert(1, Path.home() / "Library/Application Support/pip")
    return _read_pip_files([folder / ("pip.ini" if _is_on("win32") else "pip.conf") for folder in folders])


def pip_of_machine() -> dict[str, str]:
    if _is_on("win32"):
        return _read_pip_files([Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "pip/pip.ini")])
    if _is_on("darwin"):
        return _read_pip_files([Path("/Library/Application Support/pip/pip.conf")])
    folders = filter(None, (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"))
    return _read_pip_files([*(Path(folder, "pip/pip.conf") for folder in folders), _PIP_CONF_OF_MACHINE])


def _read_pip_files(files: list[Path]) -> dict[str, str]:
    """A later file overrides an earlier one."""
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    for file in () if os.environ.get("PIP_CONFIG_FILE") == os.devnull else files:
        try:
            parser.read_string(read_text(file))
        except configparser.Error:
            raise NoAnswerError(f"your settings file {file.name} cannot be read", f"correct {file}") from None
    sections = (section for section in ("global", "install") if parser.has_section(section))
    return {key.replace("_", "-"): value for section in sections for key, value in parser.items(section)}


def uv() -> dict[str, Any]:
    """The user's uv.toml over the machine's. Lists are joined, as uv joins them."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        return read_toml(Path(named).expanduser())
    if _is_on("win32"):
        folders = [os.environ.get("PROGRAMDATA", "C:/ProgramData")]
    else:
        folders = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    of_machine = next(filter(None, (read_toml(Path(folder, "uv/uv.toml")) for folder in folders if folder)), {})
    own = read_toml(_config_home() / "uv/uv.toml")
    return of_machine | own | {key: items(own, key) + items(of_machine, key) for key in ("index", "extra-index-url")}


def cargo() -> dict[str, Any]:
    home = path_from("CARGO_HOME", ".cargo")
    return read_toml(home / "config") or read_toml(home / "config.toml")


def bundler() -> dict[str, str]:
    """The `BUNDLE_` variables, and after them what `bundle config --global` has stored."""
    stored = read_yaml(path_from("BUNDLE_USER_CONFIG", path_from("BUNDLE_USER_HOME", ".bundle") / "config"))
    variables = {name: value for name, value in os.environ.items() if name.startswith("BUNDLE_")}
    return variables | {str(key): str(value) for key, value in stored.items() if key not in variables}


def composer(file_name: str) -> dict[str, Any]:
    modern = _config_home() / ("Composer" if _is_on("win32") else "composer")
    return read_json(path_from("COMPOSER_HOME", modern if modern.is_dir() else ".composer") / file_name)


def _config_home() -> Path:
    return path_from("APPDATA", "AppData/Roaming") if _is_on("win32") else path_from("XDG_CONFIG_HOME", ".config")


def _is_on(platform: str) -> bool:
    return sys.platform == platform


def expanded(text: str) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`. This is only ever applied to the user's own files."""
    return re.sub(r"\$\{(\w+)\??(?::?-([^}]*))?\}", lambda match: os.environ.get(match[1]) or match[2] or "", text)


def path_from(variable: str, default: str | Path) -> Path:
    """The path in an environment variable, else `default` below the home folder."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def read_text(file: Path) -> str:
    """Empty if there is no such file, or it may not be read."""
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def read_npmrc(file: Path) -> dict[str, str]:
    return {key: value for key, value, _ in npmrc.entries(read_text(file))}


def read_json(file: Path) -> dict[str, Any]:
    return _read_table(file, json.loads)


def read_toml(file: Path) -> dict[str, Any]:
    import tomli

    return _read_table(file, tomli.loads)


def read_yaml(file: Path) -> dict[str, Any]:
    def parse(text: str) -> object:
        import yaml

        try:
            return yaml.safe_load(text) or {}
        except yaml.YAMLError as error:
            raise ValueError from error

    return _read_table(file, parse)


def table(parent: object, key: str) -> dict[str, Any]:
    """The table under the key. Empty if either is anything else."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def items(parent: dict[str, Any], key: str) -> list[Any]:
    """The list under the key. Empty if it is anything else."""
    value = parent.get(key)
    return value if isinstance(value, list) else []


def _read_table(file: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    if not (text := read_text(file)).strip():
        return {}
    try:
        document = parse(text)
    except (ValueError, RecursionError):
        document = None  # The parser's message could quote a line that has a token.
    if not isinstance(document, dict):
        raise NoAnswerError(f"your settings file {file.name} cannot be read", f"correct {file}")
    return document
