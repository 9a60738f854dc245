"""Warnings for the user when a pass starts."""

from collections.abc import Iterator

from forge_hooks.errors import PolicyError
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import policy_at, worktree_policy
from forge_hooks.policy.model import POLICY_FILE
from forge_hooks.tasks.check import classifier_for
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.scope_warnings import scope_warnings
from forge_hooks.tasks.snapshot.compare import changed_on_disk
from forge_hooks.tasks.start import has_committed_policy
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.text import count, join_with_ellipsis


def start_warnings(workspace: Workspace, current: Pass) -> Iterator[str]:
    """Warn of an uncommitted policy, or of edits between passes that a continued task will be refused for."""
    repo = workspace.repo
    yield from scope_warnings(workspace, current)
    if current.first_number != current.number:
        if paths := _refused_between_passes(workspace, current):
            yield (
                f"{count(len(paths), 'file')} outside the scope changed since the task's last pass "
                f"({join_with_ellipsis(sorted(paths), 1)}); --continue counts that as the task's, --new does not"
            )
    elif not has_committed_policy(repo):
        if (repo.root / POLICY_FILE).exists():
            yield f"{POLICY_FILE} is not committed: this task uses it, and the hooks will once it is"
    elif _policy_is_edited(repo):
        yield f"{POLICY_FILE} has edits that are not committed: this task uses the committed one"


def _refused_between_passes(workspace: Workspace, current: Pass) -> set[str]:
    """The paths that changed after the task's last pass ended, and that its scope does not allow."""
    results = [
        task_pass.result
        for task_pass in workspace.store.passes()
        if task_pass.first_number == current.first_number and task_pass.result
    ]
    if not results or workspace.is_pruned(results[-1].end_snapshot):
        return set()
    classifier = classifier_for(workspace.repo, current)
    since_first, since_last = (
        changed_on_disk(workspace.repo, *workspace.before_and_now(current, snapshot))
        for snapshot in (current.baseline, results[-1].end_snapshot)
    )
    return {path for path in since_first & since_last if classifier.classify(path) not in ("work", "environment")}


def _policy_is_edited(repo: Repository) -> bool:
    try:
        edited, committed = worktree_policy(repo), policy_at(repo, repo.head())
        return (edited.scope, edited.checks) != (committed.scope, committed.checks)
    except PolicyError:
        return True
