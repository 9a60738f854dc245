"""The cost of asking a registry."""

import shutil
import sys
from functools import cache, partial
from pathlib import Path

from benchmarks import lockfiles
from benchmarks.measure import Case, Command, Maker
from benchmarks.registry_server import Registry
from benchmarks.repositories import PROGRAM, create, run

_POLICY = '[lockfiles]\nallow = ["{url}/"]\n[lockfiles.verify]\nmin_age = "3d"\nmin_package_age = "30d"\n'
_ONE_AFTER_ANOTHER = """
import json, sys, urllib3
pool = urllib3.PoolManager()
for entry in json.load(open("package-lock.json"))["packages"].values():
    if "resolved" in entry:
        assert pool.request("GET", entry["resolved"].partition("/-/")[0]).json()["versions"][entry["version"]]
"""


@cache
def _project(scratch: Path, name: str, packages: int) -> tuple[Path, Registry]:
    """A repository with a staged lockfile, and the registry that has its packages below `/NAME/`."""
    folder, registry = create(scratch / f"registry-{name}", 1), Registry()
    (folder / "forge-hooks.toml").write_text(_POLICY.format(url=registry.url))
    run(folder, "git", "commit", "--no-verify", "--message", "Verify", "forge-hooks.toml")
    run(folder, "git", "push", "--no-verify")
    lock = lockfiles.npm(packages).replace(f"https://{lockfiles.HOST}", f"{registry.url}/{name}")
    (folder / "package-lock.json").write_text(lock)
    run(folder, "git", "add", "package-lock.json")
    return folder, registry


def _check(name: str, packages: int, flag: str, *, keep_cache: bool = False) -> Maker:
    def make(scratch: Path) -> Command:
        folder, registry = _project(scratch, name, packages)
        home = scratch / f"home-{name}"
        variables = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "no_proxy": "127.0.0.1"}
        command = Command([PROGRAM, "check", flag], folder, variables=variables)
        if not keep_cache:
            return command._replace(prepare=partial(shutil.rmtree, home, ignore_errors=True))
        run(folder, "env", *map("=".join, variables.items()), *command.argv)
        registry.is_closed = True
        return command

    return make


def _one_after_another(scratch: Path) -> Command:
    return Command([sys.executable, "-c", _ONE_AFTER_ANOTHER], _project(scratch, "new", 500)[0])


CASES = [
    Case(
        "`check --verify`, 500 new packages",
        _check("new", 500, "--verify"),
        "asking one after another",
        _one_after_another,
        0.1,
    ),
    Case(
        "`check --verify`, the same again, with no request",
        _check("again", 500, "--verify", keep_cache=True),
        "`--offline`",
        _check("again", 500, "--offline", keep_cache=True),
        1.5,
    ),
    Case(
        "`check --verify`, a 50 MB reply",
        _check("large", 1, "--verify"),
        "`--offline`",
        _check("large", 1, "--offline"),
        None,
        megabyte_limit=400,
    ),
]
