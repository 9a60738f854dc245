"""Gathers the passes of one work tree or of all, with their blocked calls and the review state of their branches."""

from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from forge_hooks.engine.options import Options
from forge_hooks.engine.pipeline import run_checks
from forge_hooks.errors import ForgeError
from forge_hooks.git.branches import branch_tip, default_branch
from forge_hooks.git.history import is_known_ancestor
from forge_hooks.git.linked_trees import work_trees
from forge_hooks.git.locate import STATE_FOLDER, locate
from forge_hooks.git.repository import Repository
from forge_hooks.git.status import read_status
from forge_hooks.output.json import document, redacted
from forge_hooks.tasks.finish import end_abandoned
from forge_hooks.tasks.records.blocked import BlockedCall, blocked_calls
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.records.store import PassStore
from forge_hooks.tasks.workspace import locked
from forge_hooks.util.text import count, escape_surrogates, redact


class LogEntry(NamedTuple):
    task_pass: Pass
    work_tree: Path
    blocked: list[BlockedCall]
    review: str | None
    """Of the branch as it is now. None if it is not known, or has no commits that the default branch lacks."""


def log_entries(repo: Repository, *, everywhere: bool) -> list[LogEntry]:
    """It takes a work tree's lock only to end an abandoned pass, so it does not wait for running checks."""
    calls: dict[str | None, list[BlockedCall]] = {}
    for call in blocked_calls(repo.shared_state_dir):
        calls.setdefault(call.token, []).append(call)
    review_of = cache(lambda branch: _review_state(repo, branch) if everywhere else None)
    entries = []
    for folder, git_dir in work_trees(repo) if everywhere else [(repo.root, repo.git_dir)]:
        store = PassStore(git_dir / STATE_FOLDER)
        if folder.exists() and any(map(store.is_abandoned, store.open_passes())):
            with closing(Repository(folder)) as other, locked(other) as workspace:
                end_abandoned(workspace)
        entries += [
            LogEntry(each, folder, calls.get(each.token, []), review_of(each.branch)) for each in store.passes()
        ]
    return entries


def work_tree_notes(entry: LogEntry) -> list[str]:
    """Why the branch of a work tree's last pass may not have the files that the pass's verdict is about."""
    if not entry.work_tree.exists():
        return ["deleted"]
    notes = []
    with suppress(OSError, ForgeError):
        if location := locate(entry.work_tree):
            with closing(Repository.at(location)) as repo:
                if (branch := repo.current_branch()) != entry.task_pass.branch:
                    notes.append(f"now on {branch or 'no branch'}")
            status = read_status(location)
            if uncommitted := {*status.changed, *status.untracked}:
                notes.append(f"{count(len(uncommitted), 'file')} not committed")
    return notes


def entry_document(entry: LogEntry) -> dict[str, Any]:
    """An item of `passes` in the JSON output."""
    task_pass, result = entry.task_pass, entry.task_pass.result
    return {
        "pass": task_pass.number,
        "first": task_pass.first_number,
        "name": escape_surrogates(task_pass.name),
        "brief": task_pass.brief and escape_surrogates(redact(task_pass.brief)),
        "status": task_pass.outcome,
        "report": result and redacted(document(result.report)),
        "markers": [
            {"kind": marker.kind, "path": escape_surrogates(marker.path), "line": marker.line}
            for marker in (result.markers if result else ())
        ],
        "worktree": escape_surrogates(str(entry.work_tree)),
        "branch": task_pass.branch and escape_surrogates(task_pass.branch),
        "checks": [{"name": check.name, "status": check.status} for check in (result.checks if result else ())],
        "blocked": [{"code": call.code, "summary": escape_surrogates(call.summary)} for call in entry.blocked],
        "review": entry.review,
    }


def _review_state(repo: Repository, branch: str | None) -> str | None:
    with suppress(ForgeError):
        tip, default = branch and repo.ref(f"refs/heads/{branch}"), default_branch(repo)
        target = branch_tip(repo, default)
        if tip and target and not is_known_ancestor(repo, target, tip):
            options, revisions = Options(only=("review",)), f"{target}..{tip}"
            report = run_checks(
                repo, "range", options, lambda _: None, revisions=revisions, branch=branch, target=default
            )
            is_rejected = any(finding.id for finding in report.findings)
            return "rejected" if is_rejected and report.review.result == "unreviewed" else report.review.result
    return None
