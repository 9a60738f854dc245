"""The pre-receive hook in a bare repository. Its milliseconds say what fits in a server's time limit."""

import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks import lockfiles
from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.repositories import PROGRAM, add_commits, create, run, source_file
from benchmarks.reviews import approved_change


def _receiving(folder: Path, *refspecs: str) -> Command:
    """The push of the clone's `main`. Its objects are sent under another ref, so that the server's `main` stays."""
    server = Path(f"{folder}.git")
    run(folder, "git", "push", "--no-verify", "origin", "main:refs/incoming/main", *refspecs)
    run(server, PROGRAM, "install", "--server")
    old, new = run(server, "git", "rev-parse", "main", "refs/incoming/main").split()

    def forget_earlier_checks() -> None:
        shutil.rmtree(server / "forge-hooks", ignore_errors=True)

    return Command(["hooks/pre-receive"], server, f"{old} {new} refs/heads/main\n", prepare=forget_earlier_checks)


def _commits(name: str, commits: Callable[[], list[dict[str, str]]]) -> Maker:
    def make(scratch: Path) -> Command:
        folder = create(scratch / f"server-{name}", 10_000)
        add_commits(folder, commits())
        return _receiving(folder)

    return make


def _edits(count: int) -> Maker:
    return _commits(f"{count}-commits", lambda: [{source_file(n): f"commit = {n}\n"} for n in range(count)])


def _new_lockfile(megabytes: float) -> Maker:
    return _commits(f"{megabytes}-mb", lambda: [{"package-lock.json": lockfiles.of_size(lockfiles.npm, megabytes)}])


def _approved(records: int) -> Maker:
    def make(scratch: Path) -> Command:
        folder = approved_change(scratch / f"server-{records}-records", records)
        run(folder, "git", "commit", "--no-verify", "-m", "Approved")
        return _receiving(folder, "forge-reviews")

    return make


CASES = [
    Case(f"Server hook, {work}", maker, "floor", floor, None)
    for work, maker in {
        "10 commits": _edits(10),
        "10,000 commits": _edits(10_000),
        "a new 1.5 MB npm lock": _new_lockfile(1.5),
        "a new 15 MB npm lock": _new_lockfile(15),
        "20 approved files, 10,000 records in as many commits": _approved(10_000),
    }.items()
]
