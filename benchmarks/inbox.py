"""`review inbox` on a remote with many branches."""

import json
from pathlib import Path

from benchmarks.measure import Case, Command, floor
from benchmarks.repositories import (
    PROGRAM,
    add_commits,
    add_reviewer,
    commit_script,
    create,
    import_commits,
    run,
    source_file,
)

_FILES = 2000
_BRANCHES = 200
_FILES_PER_BRANCH = 5
_APPROVED_EVERY = 10


def inbox(scratch: Path) -> Command:
    """Each branch forks from another commit of main, and edits five files. A tenth are approved by someone else."""
    folder = create(scratch / "inbox", _FILES)
    keys = {name: add_reviewer(folder, name, "--email", f"{name}@example.org") for name in ("lead", "second")}
    policy = (folder / "forge-hooks.toml").read_text()
    settings = 'self_approval = false\nbranches = ["main", "release/*"]'
    add_commits(folder, [{"forge-hooks.toml": policy.replace('branches = ["main"]', settings)}])
    run(folder, "git", "branch", "release/1")
    add_commits(folder, ({source_file(_FILES - 1 - n): "landed = True\n"} for n in range(_BRANCHES)))
    _add_branches(folder)
    run(folder, "git", "push", "--no-verify", "--all", "origin")
    for number in range(0, _BRANCHES, _APPROVED_EVERY):
        run(folder, PROGRAM, "review", "approve", "--rev", f"topic/{number}", "--yes", "--key", keys["second"])
    command = [PROGRAM, "review", "inbox", "--key", keys["lead"]]
    waiting = len(json.loads(run(folder, *command, "--format", "json"))["changes"])
    if waiting != _BRANCHES - _BRANCHES // _APPROVED_EVERY:
        raise RuntimeError(f"the inbox lists {waiting} changes, so its time means nothing")
    return Command(command, folder)


def _add_branches(folder: Path) -> None:
    scripts = []
    for number, start in enumerate(run(folder, "git", "rev-list", f"-{_BRANCHES}", "main").split()):
        edited = range(number * _FILES_PER_BRANCH, (number + 1) * _FILES_PER_BRANCH)
        files = {source_file(file): f"edited = {file}\n" for file in edited}
        scripts.append(commit_script(f"refs/heads/topic/{number}", files, start))
    import_commits(folder, scripts)


CASES = [Case(f"`review inbox`, {_BRANCHES} branches", inbox, "floor", floor, 20)]
