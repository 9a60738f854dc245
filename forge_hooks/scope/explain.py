"""The scope gate's messages, and the commands that fix each finding."""

from forge_hooks.change import Change, Mode
from forge_hooks.codes.scope import PATH_ENVIRONMENT, PATH_FORBIDDEN, PATH_OUT_OF_SCOPE, PATH_RESERVED
from forge_hooks.findings import Finding, Fix, PathClass
from forge_hooks.scope.classifier import Classifier
from forge_hooks.util.text import pathspec

_MAX_PATHS_IN_FIX = 20


def finding_for(classifier: Classifier, path: str, path_class: PathClass, fix: Fix) -> Finding | None:
    """The finding for a classified path, or None if it is work. Only the caller knows which fix applies."""
    if path_class == "work":
        return None
    if path_class == "environment":
        return Finding(
            code=PATH_ENVIRONMENT,
            severity="warning",
            path=path,
            message=f"{path} is written by tooling, not by the task",
            remedy=fix,
            cause="written by tooling",
        )
    if path_class == "forbidden":
        code, message, cause = PATH_FORBIDDEN, "the policy forbids committing this path", "forbidden"
    elif path_class == "reserved":
        code, cause = PATH_RESERVED, "reserved"
        message = f"it is reserved, so {classifier.limits[0]} may not change it"
    else:
        limit = classifier.violated_limit(path) or classifier.violated_limit(path, is_link=True)
        assert limit
        allowed = f"may change only {', '.join(limit.paths)}" if limit.paths else "is read-only"
        if limit.paths and classifier.is_unnamed(path, limit):
            allowed = "may change an ignored credential file only if a --scope names it"
        code, message, cause = PATH_OUT_OF_SCOPE, f"{limit} {allowed}", f"outside {limit}"
    return Finding(code=code, path=path, message=f"{path} is refused: {message}", remedy=fix, cause=cause)


def undo_fix(change: Change, paths: list[str]) -> Fix:
    """The command that takes these paths out of the change, without destroying the work tree's content."""
    if change.base is None and change.mode is Mode.WORKTREE:
        return Fix("move it out of the work tree, or list it in .gitignore")
    if change.base is None:
        return Fix(command=f"{untrack_fix(paths)} && git commit") if change.head else untrack_fix(paths)
    if change.mode is Mode.STAGED:
        return Fix(command=f"git restore --staged -- {_pathspecs(paths)}")
    if change.mode is Mode.WORKTREE:
        return Fix(command=f"git stash push --include-untracked -- {_pathspecs(paths)}", discards_edits=True)
    if change.merge.shared:
        advice = "merge the target first, so that there is one commit to go back to"
        return Fix(advice, f"git merge {change.merge.destination}")
    return Fix(command=f"git restore --source={change.base[:12]} --staged -- {_pathspecs(paths)} && git commit")


def untrack_fix(paths: list[str]) -> Fix:
    return Fix(command=f"git rm --cached --force -- {_pathspecs(paths)}")


def history_fix(change: Change, oldest_commit: str) -> Fix:
    """The rebase that takes something out of the history, from the oldest commit that has it."""
    parents = change.repo.commit(oldest_commit).parents
    start = parents[0][:12] if parents else "--root"
    advice = "a later deletion is not enough; remove it from the commits that add it"
    return Fix(advice, f"git rebase --interactive {start}")


def _pathspecs(paths: list[str]) -> str:
    return " ".join(map(pathspec, paths[:_MAX_PATHS_IN_FIX]))
