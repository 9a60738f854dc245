"""`forge-hooks lockfiles`, under a policy, against osv-scanner only listing the packages. Neither has a network."""

import json
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from benchmarks import lockfiles
from benchmarks.measure import Case, Command, Maker
from benchmarks.repositories import PROGRAM, create, run

_NO_NETWORK = ("unshare", "--net", "--map-root-user")
_ONLY_LIST = ("scan", "source", "--offline", "--no-resolve", "--all-packages")


@cache
def _no_advisories(scratch: Path) -> Path:
    """Empty databases. With none at all, osv-scanner fails after listing the packages."""
    for ecosystem in ("npm", "PyPI", "crates.io"):
        (folder := scratch / "advisories" / "osv-scanner" / ecosystem).mkdir(parents=True)
        ZipFile(folder / "all.zip", "w").close()
    return scratch / "advisories"


def _cases(project: str, name: str, write: Callable[[int], str], megabytes: float, limit: float) -> list[Case]:
    """The limit is for the file named, as it is for osv-scanner. The other row shows what finding it adds."""
    real_files = os.environ.get("REAL_LOCKFILES")
    real_file = Path(real_files, project.replace("/", "+"), name) if real_files else None
    if real_file and not real_file.is_file():
        real_file = None

    @cache
    def committed(scratch: Path) -> Path:
        """The policy allows every host that the file's packages come from."""
        folder = create(scratch / f"osv-{name}", 1)
        text = real_file.read_text("utf-8") if real_file else lockfiles.of_size(write, megabytes)
        hosts = sorted(set(re.findall(r'(?:"resolved":|=) "(?:\w+\+)?https://([\w.-]+)/', text)))
        (folder / "forge-hooks.toml").write_text(f"[lockfiles]\nallow = {json.dumps(hosts)}\n")
        (folder / name).write_text(text, "utf-8")
        run(folder, "git", "add", "forge-hooks.toml", name)
        run(folder, "git", "commit", "--no-verify", "-m", "Lock")
        return folder

    def ours(*files: str) -> Maker:
        return lambda scratch: Command([PROGRAM, "lockfiles", *files], committed(scratch), inside=_NO_NETWORK)

    def theirs(scratch: Path) -> Command:
        variables = {"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(_no_advisories(scratch))}
        argv = ["osv-scanner", *_ONLY_LIST, "-L", name]
        return Command(argv, committed(scratch), variables=variables, inside=_NO_NETWORK)

    file = f"{name} of {project}" if real_file else f"generated {megabytes} MB {name}"
    return [
        Case(f"`lockfiles FILE`, {file}", ours(name), "osv-scanner", theirs, limit),
        Case(f"`lockfiles` with no file named, {file}", ours(), "osv-scanner", theirs, None),
    ]


CASES = [
    *_cases("lerna/lerna", "package-lock.json", lockfiles.npm, 1.1, 0.85),
    *_cases("TanStack/query", "pnpm-lock.yaml", lockfiles.pnpm, 1.2, 0.9),
    *_cases("pydantic/pydantic-ai", "uv.lock", lockfiles.uv, 1.5, 2.0),
    *_cases("astral-sh/uv", "Cargo.lock", lockfiles.cargo, 0.16, 1.7),
]
