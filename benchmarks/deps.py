"""The cost of listing the changes of a large lockfile, of searching its history, and of moving all its packages."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks import lockfiles
from benchmarks.formats import audit_npm_lock
from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.repositories import PROGRAM, commit_script, create, import_commits, run, source_file


def _before_upgrade(text: str) -> str:
    """The lockfile with every tenth package in another version, some pre-releases, and a few under another name."""

    def older(entry: re.Match[str]) -> str:
        return entry[0].replace(entry[1], "0.0.1" if int(entry[2]) % 200 else "0.0.1-rc.1")

    text = re.sub(r'"version": "([^"]+)",\s+"resolved": "[^"]+/package-(\d*0)-[^"]+"', older, text)
    return re.sub(r"package-(\d*01)\b", r"former-\1", text)


def upgrade(scratch: Path) -> Command:
    folder, text = create(scratch / "deps", 1), lockfiles.of_size(lockfiles.npm, 1.5)
    for content in (_before_upgrade(text), text):
        (folder / "package-lock.json").write_text(content)
        run(folder, "git", "add", "package-lock.json")
        run(folder, "git", "commit", "--no-verify", "-m", "Lock")
    return Command([PROGRAM, "deps", "--range", "HEAD~..HEAD"], folder)


def moved_packages(count: int) -> Maker:
    def make(scratch: Path) -> Command:
        folder = create(scratch / f"moved-{count}", 1)
        for repository in ("hexpm", "corp"):
            entries = (
                f'"p{n}": {{:hex, :p{n}, "1.0.0", "{n:064}", [:mix], [], "{repository}", "{n:064}"}},\n'
                for n in range(count)
            )
            (folder / "mix.lock").write_text("%{\n" + "".join(entries) + "}\n")
            run(folder, "git", "add", "mix.lock")
            run(folder, "git", "commit", "--no-verify", "-m", "Lock")
        return Command([PROGRAM, "check", "--offline", "--only", "lockfiles", "--range", "HEAD~..HEAD"], folder)

    return make


def long_history(scratch: Path) -> Command:
    """Every tenth commit gives another package a new version. The one that is looked for is there throughout."""
    folder, text = create(scratch / "find", 2000), lockfiles.of_size(lockfiles.npm, 1)
    names = re.findall(r'"node_modules/([^"]+)": \{', text)
    parent = run(folder, "git", "rev-parse", "main")

    def scripts(text: str) -> Iterator[str]:
        # The lock's versions come first, since fast-import stores a file as a delta only of the one before it.
        for number in range(0, 10_000, 10):
            start = text.index('"version": "', text.index(f'"node_modules/{names[number * 7 % len(names)]}"'))
            text = f'{text[:start]}"version": "9.{number}.0{text[text.index(",", start) - 1 :]}'
            yield f"blob\nmark :{number + 1}\ndata {len(text)}\n{text}\n"
        for number in range(10_000):
            files = {source_file(number * 7919 % 2000): f"commit = {number}\n"} if number % 10 else {}
            yield commit_script("refs/heads/main", files, "" if number else parent)
            yield "" if files else f"M 100644 :{number + 1} package-lock.json\n"

    import_commits(folder, scripts(text))
    return Command([PROGRAM, "deps", "--find", names[len(names) // 2].rpartition("node_modules/")[2]], folder)


CASES = [
    Case("`deps`, two 1.5 MB npm locks", upgrade, "`lockfiles` on one", audit_npm_lock(1.5), 2),
    Case("`deps --find`, 10,000 commits, 1,000 of a 1 MB lock", long_history, "floor", floor, 60),
    Case("`check`, 15,000 moved packages", moved_packages(15_000), "1,500", moved_packages(1_500), 12, 12),
]
