"""The settings that one command runs with: its options, over variables, over the project's files, over the user's."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from forge_hooks.agents.actions import UNKNOWN
from forge_hooks.agents.installs import installed
from forge_hooks.dependencies.behaviour.strengths import UNITS, age, as_text
from forge_hooks.dependencies.commands.model import InstallCommand
from forge_hooks.dependencies.commands.table import PackageManager
from forge_hooks.dependencies.install import Preferences
from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Artifact, Kind
from forge_hooks.dependencies.ranges import parse_range
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.registry import user_settings
from forge_hooks.registry.credentials import split_login
from forge_hooks.registry.model import NoAnswerError

_AGE_EXEMPTIONS = (
    *("minreleaseageexclude", "minimumreleaseageexclude", "minimumreleaseageexcludes"),
    *("npmpreapprovedpackages", "excludenewerpackage"),
)
_OFF = ("false", "0", "no", "off")


class Settings:
    """A name is spelled in lower case with no punctuation, so that an option, a variable and a key are the same."""

    def __init__(self, command: InstallCommand, manager: PackageManager, files: list[Path]) -> None:
        """`files` are those of the project, nearest first."""
        self._command = command
        self._manager = manager
        self._files = files
        self._values: dict[str, list[str]] = {}
        variables = [self._from_variables(one) for one in (os.environ, dict(command.environment))]
        for layer in (self._of_user(), *map(_of_file, reversed(files)), *variables):
            self._values |= {self._key(str(name)): _as_list(value) for name, value in layer.items()}
        for name in {name for name, _ in command.options}:
            self._values[self._key(name)] = [value or "true" for value in command.values(name)]

    def get(self, name: str) -> str:
        return "".join(self._values.get(name, [])[-1:])

    def is_on(self, *names: str) -> bool:
        return any(self.get(name).lower() not in ("", *_OFF) for name in names)

    def registries(self) -> Iterator[Artifact]:
        """Those that the command itself chooses, by its variables and then by its options."""
        command = self._command
        variables = [(name.lower(), value) for name, value in command.environment]
        for name, value in (*variables, *command.options):
            role = self._manager.role_of(name)
            scope = re.fullmatch(r"(?:--(?:config\.)?|npm_config_)(@[^:]+):registry", name)
            if role or scope or command.is_cargo_index(name):
                role = "default" if command.has("--clear-sources") else role or "default"
                for address in self._addresses(value):
                    yield address._replace(name=f"{scope[1]}/*" if scope else "", index_role=role)
        for name in command.values("--source") if command.program == "poetry" else ():
            yield from self._poetry_source(name)
        if self.is_on("noindex"):
            yield Artifact("", "", "path", "", 1, index_role="default")

    def tls_switches(self) -> Iterator[tuple[str, str]]:
        variables = self._from_variables(dict(self._command.environment))
        for name, value in (*variables.items(), *self._command.options):
            key = self._key(name)
            if key in ("trustedhost", "allowinsecurehost", "insecurehost"):
                yield name, value.rpartition("//")[2].rpartition("@")[2].rstrip("/")
            elif key == "nostrictssl" or (key in ("strictssl", "enablestrictssl") and value in _OFF):
                yield name, ""

    def preferences(self) -> Preferences:
        command, resolver = self._command, self._manager.resolver
        if command.program == "yarn" and any(file.name == ".yarnrc.yml" for file in self._files):
            resolver = "berry"
        is_unstable = self.get("minimumstability") not in ("", "stable") and not self.is_on("preferstable")
        is_lowest = self.get("resolution").startswith("lowest") or self.get("resolutionmode") == "lowest-direct"
        allows_prereleases = self.is_on("pre", "allowprereleases") or self.get("prerelease") in ("allow", "true")
        return Preferences(
            resolver,
            self._published_before(),
            tuple(glob.partition("=")[0] for name in _AGE_EXEMPTIONS for glob in self._values.get(name, ())),
            allows_prereleases or is_unstable,
            is_lowest or self.is_on("preferlowest"),
            self.get("tag") or "latest",
            cache(self._runtime),
        )

    def _runtime(self) -> str | None:
        if self._manager.manifest == "package.json":
            return installed.node_version()
        return installed.python_version(self._command, self.get("pythonversion") or self.get("python") or self.get("p"))

    def _published_before(self) -> float:
        listed = (one.split(":") for one in self._manager.age_settings.split())
        if moments := [_moment(self.get(name), unit) for name, unit in listed if self.get(name)]:
            return min(moments)
        if default := self._manager.default_age:
            has_default = parse_range("npm", f">={default[0]}")
            if has_default and has_default(installed.manager_version(self._command)):
                return time.time() - default[1]
        return math.inf

    def _addresses(self, value: str) -> Iterator[Artifact]:
        """A variable may list several, uv may give each a name, and Go falls back on the later ones."""
        program = self._command.program
        for text in re.split(r"[,|]", value)[:1] if program == "go" else value.split():
            address = re.sub(r"^[\w.-]+=", "", text)
            address = split_login(address.replace(UNKNOWN, "x"))[0] if f"{UNKNOWN}@" in address else address
            if program == "go" and address not in ("direct", "off"):
                yield location_artifact("", "", "index", address if ":/" in address else f"https://{address}", 1)
            elif program == "cargo":
                kind: Kind = "index" if address.startswith("sparse+") else "git"
                yield location_artifact("", "", kind, address.removeprefix("sparse+"), 1)
            elif "://" in address or UNKNOWN in address:
                yield location_artifact("", "", "index", address, 1)
            elif program != "go":
                yield Artifact("", "", "path", address, 1)

    def _poetry_source(self, name: str) -> Iterator[Artifact]:
        for file in (file for file in self._files if file.name == "pyproject.toml"):
            with suppress(NoAnswerError):
                for source in tables(user_settings.read_toml(file), "tool.poetry.source"):
                    if source.get("name") == name and source.get("url"):
                        yield Artifact("", "", "index", str(source["url"]), 1, index_role="default")

    def _from_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        prefixes = self._manager.variable_prefixes
        return {name: value for name, value in variables.items() if prefixes and name.lower().startswith(prefixes)}

    def _key(self, name: str) -> str:
        name = name.lower().removeprefix("--config.")
        prefix = next((one for one in self._manager.variable_prefixes if name.startswith(one)), "")
        return re.sub(r"[^a-z]", "", name.removeprefix(prefix))

    def _of_user(self) -> Mapping[str, object]:
        program, resolver = self._command.program, self._manager.resolver
        try:
            if self._manager.manifest == "package.json":
                return user_settings.npm() | (user_settings.yarn() if program == "yarn" else {})
            if resolver in ("pip", "uv"):
                return user_settings.pip() if resolver == "pip" else user_settings.uv()
            return user_settings.bundler() if program == "bundle" else {}
        except NoAnswerError:
            return {}  # The registry check says so, if it needs them.


def _of_file(file: Path) -> Mapping[str, object]:
    try:
        if file.suffix == ".toml":
            root = user_settings.read_toml(file)
            root = user_settings.table(user_settings.table(root, "tool"), "uv") if file.stem == "pyproject" else root
            return root | user_settings.table(root, "install") | user_settings.table(root, "solver")
        if file.name == ".npmrc":
            return user_settings.read_npmrc(file)
        return user_settings.read_json(file) if file.suffix == ".json" else user_settings.read_yaml(file)
    except NoAnswerError:
        return {}  # The package manager will not read it either.


def _as_list(value: object) -> list[str]:
    return [as_text(item) for item in (value if isinstance(value, list | dict) else [value])]


def _moment(text: str, unit: str) -> float:
    """For a date, or an age such as `3`, `3d`, `3 days` or `P1DT12H`. Infinity for anything else."""
    text = text.strip()
    if re.match(r"\d{4}-\d\d-\d\d", text):
        try:
            return datetime.fromisoformat(text).timestamp()
        except ValueError:
            return math.inf
    seconds = age(int(UNITS[unit]))(text)
    return time.time() - seconds if seconds else math.inf
