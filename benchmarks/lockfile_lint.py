"""`forge-hooks lockfiles` against lockfile-lint, each told on its command line which host to trust."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import lockfiles
from benchmarks.measure import Case, Command
from benchmarks.repositories import PROGRAM, run


def _case(work: str, name: str, text: Callable[[], str], scheme: list[str], *limits: float) -> Case:
    @cache
    def written(scratch: Path) -> tuple[Path, str]:
        """The file's folder, and the host that serves its packages."""
        folder = scratch / re.sub(r"\W+", "-", work)
        folder.mkdir()
        (folder / name).write_text(content := text())
        hosts = Counter(re.findall(r"https://([^/]+)/", content))
        return folder, max(hosts, key=hosts.__getitem__, default=lockfiles.HOST)

    def ours(scratch: Path) -> Command:
        folder, host = written(scratch)
        return Command([PROGRAM, "lockfiles", name, "--allow", host], folder)

    def theirs(scratch: Path) -> Command:
        folder, host = written(scratch)
        checks = ["--allowed-hosts", host, *scheme, "--validate-package-names"]
        return Command([_installed(scratch), "--path", name, *checks], folder)

    return Case(f"`lockfiles`, {work}", ours, "lockfile-lint 5", theirs, *limits)


@cache
def _installed(scratch: Path) -> str:
    run(scratch, "npm", "install", "--prefix", ".", "--ignore-scripts", "lockfile-lint@5")
    return str(scratch / "node_modules/.bin/lockfile-lint")


def _generated(write: Callable[[int], str], megabytes: float) -> Callable[[], str]:
    return lambda: lockfiles.of_size(write, megabytes)


_HTTPS = ["--validate-https"]
_NPM_SCHEME = ["--allowed-schemes", "npm:"]  # --validate-https refuses every entry of a berry lock.

CASES = [
    _case("generated 1.5 MB npm lock", "package-lock.json", _generated(lockfiles.npm, 1.5), _HTTPS, 0.3, 0.5),
    _case("1.2 MB yarn berry lock", "yarn.lock", _generated(lockfiles.yarn_berry, 1.2), _NPM_SCHEME, 0.6),
    _case("0.5 MB yarn classic lock", "yarn.lock", _generated(lockfiles.yarn_classic, 0.5), _HTTPS, 0.5),
]
