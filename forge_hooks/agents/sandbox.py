"""Fixes for an agent that cannot write to the git directory, as `git restore`, `git stash` and `task restore` do."""

from collections.abc import Mapping, Sequence

from forge_hooks.findings import Finding, Fix
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import index_entry
from forge_hooks.util.text import pathspec, quote

_MAX_PATHS_IN_FIX = 20


def checkout_from_index(repo: Repository, paths: Sequence[str]) -> str:
    """Like `git restore`, but it does not lock the index."""
    return f"git -C {quote(str(repo.root))} checkout-index --force -- {' '.join(map(quote, paths))}"


def with_sandbox_fixes(
    repo: Repository, findings: Sequence[Finding], before_task: Mapping[str, str] | None
) -> list[Finding]:
    """`before_task` has the id of each file when the task began. Without a task, the changes may be the user's."""
    undoable = [one for one in findings if one.severity == "error" and one.remedy.discards_edits]
    staged = {one.path: index_entry(repo, one.path) for one in undoable if one.path}
    ids = {path: entry.id if entry else None for path, entry in staged.items()}
    # Only `task restore` can bring back what the user had not staged.
    paths = [path for path in ids if before_task is None or before_task.get(path) == ids[path]][:_MAX_PATHS_IN_FIX]
    commands = []
    if tracked := [path for path in paths if ids[path]]:
        commands.append(checkout_from_index(repo, tracked))
    if new := [path for path in paths if not ids[path]]:
        commands.append(f"git -C {quote(str(repo.root))} clean --force -x -- {' '.join(map(pathspec, new))}")
    fix = Fix("if these changes are all yours, discard them" if before_task is None else None, " && ".join(commands))

    def fixed(finding: Finding) -> Finding:
        if finding.path in paths and finding in undoable:
            return finding._replace(remedy=fix)
        if finding.gate == "scope" and finding.remedy.command and not finding.remedy.advice:
            cause = finding.cause and f"{finding.cause}, which the sandbox cannot undo"
            return finding._replace(
                cause=cause, remedy=Fix("ask to run this outside the sandbox", finding.remedy.command)
            )
        return finding

    return [*map(fixed, findings)]
