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
        raise RuntimeError(f"{' '.join(argv)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def source_file(number: int) -> str:
    return f"src/{number // 2500}/{number // 50 % 50}/file-{number}.py"


def create(folder: Path, files: int) -> Path:
    """A repository whose `main` is pushed to a remote beside it. Only the policy is checked out."""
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
    """Commit each set of files to `main`, and update the index."""
    parent = run(folder, "git", "for-each-ref", "--format=%(objectname)", "refs/heads/main")
    import_commits(
        folder,
        (commit_script("refs/heads/main", files, "" if number else parent) for number, files in enumerate(commits)),
    )
    run(folder, "git", "read-tree", "HEAD")


def commit_script(ref: str, files: dict[str, str], parent: str = "") -> str:
    """One commit for `git fast-import`. With no `parent`, it follows the last one that this import made on `ref`."""
    lines = [f"commit {ref}", "committer Benchmark <benchmark@example.org> 1700000000 +0000", "data 0"]
    lines += [f"from {parent}"] if parent else []
    lines += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
    return "\n".join(lines) + "\n"


def import_commits(folder: Path, scripts: Iterable[str]) -> None:
    """Git writes while the next scripts are being made, on another core."""
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True) as importer:
        assert importer.stdin
        importer.stdin.writelines(scripts)
    if importer.returncode:
        raise RuntimeError(f"git fast-import failed in {folder}")


def add_reviewer(folder: Path, name: str, *options: str) -> str:
    """Make a key, and add its owner to the work tree's policy. Returns the private key's file."""
    key_file = f"{folder}.{name}"
    run(folder, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key_file)
    run(folder, PROGRAM, "reviewer", "add", name, f"{key_file}.pub", *options)
    return key_file


def stage_edits(folder: Path, numbers: Iterable[int]) -> None:
    paths = [source_file(number) for number in numbers]
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"edited = {path!r}\n")
    run(folder, "git", "add", "--", *paths)
