"""Runs the user's `forge-hooks.afterPublish` command, which typically starts the CI check again.

A record does not name its branch or commit, and may be published long after it was signed. So those are saved at
signing, in one file for each commit, until the command has run.
"""

import hashlib
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forge_hooks.git.repository import Repository
from forge_hooks.git.shell import run_in_shell
from forge_hooks.review.workflow.remote_changes import branch_at
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.util.files import write_atomically

SETTING = "forge-hooks.afterPublish"

_FORMAT_VERSION = 1
_FIELDS = ("branch", "commit", "target", "pr")
_STANDARD_ERROR = 2


def schedule(request: ReviewRequest) -> None:
    """Have the command run for this change after the next publishing. Does nothing if there is no command."""
    change = request.change
    schedule_for(request.repo, request.remote, change.branch, change.head, request.target, request.pull_request)


def schedule_for(
    repo: Repository, remote: str | None, branch: str | None, commit: str | None, target: str, pull_request: int | None
) -> None:
    if not (remote and repo.config(SETTING)):
        return
    values = (branch or (commit and branch_at(repo, remote, commit)), commit, target, pull_request)
    fields = {name: str(value or "") for name, value in zip(_FIELDS, values, strict=True)}
    data = json.dumps({"version": _FORMAT_VERSION, **fields}).encode()
    write_atomically(_folder(repo) / f"{hashlib.sha256(data).hexdigest()[:16]}.json", data)


def run_scheduled(repo: Repository) -> Iterator[tuple[dict[str, str], int]]:
    """Run the command once for each change that was signed since it last ran. Yields its variables and exit code."""
    command = repo.config(SETTING)
    for file in sorted(_folder(repo).glob("*.json")):
        if (variables := _pop_variables(file)) and command:
            # Standard output may be a report in JSON.
            code = run_in_shell(command, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR)
            yield variables, code


def _folder(repo: Repository) -> Path:
    return repo.shared_state_dir / "after-publish"


def _pop_variables(file: Path) -> dict[str, str] | None:
    """Remove the file, and return its variables. None if it is damaged, or another process was faster."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        data = file.read_bytes()
        file.unlink()
        fields = json.loads(data)
        return {f"FORGE_HOOKS_{name.upper()}": str(fields[name]) for name in _FIELDS}
    return None
