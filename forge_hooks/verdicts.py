"""The verdict in each mode of `check`, for the command line, the hooks and the Python API alike."""

from forge_hooks import gate
from forge_hooks.events import local
from forge_hooks.findings import Report
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.current import open_scope


def verdict(
    repo: Repository,
    mode: str,
    options: gate.Options = gate.DEFAULTS,
    *,
    revisions: str | None = None,
    branch: str | None = None,
    target: str | None = None,
) -> Report:
    if mode == "all":
        return gate.audit(repo, options)
    if mode == "ci":
        from forge_hooks.events.ci import ci_event

        return gate.judge_push(ci_event(repo, branch, target), options)
    if revisions is not None:
        return gate.judge(local.revision_range(repo, revisions, branch, target, options.policy), options)
    change = (local.worktree if mode == "worktree" else local.staged)(repo, branch, target)
    return gate.judge(change, options._replace(task=open_scope(repo) if "scope" in options.only else None))
