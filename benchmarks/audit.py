"""The cost of auditing a reviewed history."""

import hashlib
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.records import add_to_store, require_review, signed_approval
from benchmarks.repositories import PROGRAM, add_commits, create, run, source_file
from forge_hooks.git import trees
from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.records.record import Edit, Version

_FILES = 2000


def _edits(number: int) -> dict[str, str]:
    """Every commit edits one source file, and every fifth also a file that they all share."""
    shared = {"CHANGES.md": f"change {number}\n"} if number % 5 == 0 else {}
    return {source_file(number * 7919 % _FILES): f"commit = {number}\n", **shared}


def _edits_of_same_files(number: int) -> dict[str, str]:
    """Every commit edits another line of the same five files, so that each file has every record."""
    lines = "".join(f"edit {number - (number - line * 43) % 60} of line {line}\n" for line in range(60))
    return {f"src/{name}.txt": name + lines for name in "abcde"}


def _approve(folder: Path, key_file: str, branch_length: int) -> None:
    repo = Repository(folder)
    key = find_key(repo, key_file)

    def version(entry: TreeEntry | None) -> Version | None:
        return entry and Version(entry.mode, hashlib.sha256(repo.read(entry.id)).hexdigest(), entry.id)

    approvals = []
    for base, head in pairwise(run(folder, "git", "rev-list", "--reverse", "main").split()[1::branch_length]):
        files = {path: Edit(version(old), version(new)) for path, old, new in trees.diff(repo, base, head)}
        approvals.append(signed_approval(key, base, files))
    add_to_store(folder, approvals)


@cache
def reviewed_history(commits: int, edits: Callable[[int], dict[str, str]] = _edits, branch_length: int = 1) -> Maker:
    @cache
    def make(scratch: Path) -> Command:
        folder = create(scratch / f"audit-{commits}-{edits.__name__}-{branch_length}", _FILES)
        key_file = require_review(folder)
        add_commits(folder, map(edits, range(commits)))
        _approve(folder, key_file, branch_length)
        return Command([PROGRAM, "audit", "--format", "json"], folder)

    return make


CASES = [
    Case("`audit`, 1,000 reviewed commits", reviewed_history(1000), "floor", floor, 60),
    Case(
        "`audit`, 10,000 reviewed commits",
        reviewed_history(10_000),
        "1,000",
        reviewed_history(1000),
        12,
        12,
    ),
    Case(
        "`audit`, 200 commits of the same files, approved in pairs",
        reviewed_history(200, _edits_of_same_files, 2),
        "one by one",
        reviewed_history(200, _edits_of_same_files),
        3,
    ),
    Case(
        "`audit`, 2,000 commits of the same files, approved in pairs",
        reviewed_history(2000, _edits_of_same_files, 2),
        "200",
        reviewed_history(200, _edits_of_same_files, 2),
        time_limit=12,
        memory_limit=12,
    ),
]
