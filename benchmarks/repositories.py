"""Repositories of a given size, with the hooks installed."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.lockfiles import HOST

PROGRAM = str(Path(sys.executable).with_name("forge-hooks"))

POLICY = f"""id = "benchmark"
[lockfiles]
allow = ["{HOST}"]
[scope]
forbidden = ["**/.env*", "!**/.env.example", "**/*.{{pem,key}}"]
environment = [".claude/settings.local.json"]
[scope.roles.code]
branches = ["agent/*"]
paths = ["src/**"]
"""


def run(folder: Path, *argv: str, stdin: str = "") -> str:
    done = subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(argv)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def source_file(number: int) -> str:
    return f"src/{number // 2500}/{number // 50 % 50}/file-{number}.py"


def create(folder: Path, files: int) -> Path:
    """On `main`, pushed to a remote beside it. The work tree holds the policy alone."""
    folder.mkdir()
    run(folder, "git", "init", "--initial-branch=main")
    run(folder, "git", "init", "--bare", "--initial-branch=main", f"{folder}.git")
    run(folder, "git", "remote", "add", "origin", f"{folder}.git")
    add_commits(folder, [{"forge-hooks.toml": POLICY} | {source_file(n): f"value = {n}\n" for n in range(files)}])
    run(folder, "git", "checkout", "HEAD", "--", "forge-hooks.toml")
    run(folder, "git", "push", "--set-upstream", "origin", "main")
    run(folder, PROGRAM, "install")
    return folder


def add_commits(folder: Path, commits: Iterable[dict[str, str]]) -> None:
    parent = run(folder, "git", "for-each-ref", "--format=from %(objectname)", "refs/heads/main")
    lines = []
    for files in commits:
        lines += ["commit refs/heads/main", "committer Benchmark <benchmark@example.org> 1700000000 +0000", "data 0"]
        lines += [parent] if parent else []
        lines += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
        parent = ""
    run(folder, "git", "fast-import", "--quiet", stdin="\n".join(lines) + "\n")
    run(folder, "git", "read-tree", "HEAD")


def stage_edits(folder: Path, numbers: Iterable[int]) -> None:
    paths = [source_file(number) for number in numbers]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"edited = {path!r}\n")
    run(folder, "git", "add", "--", *paths)
