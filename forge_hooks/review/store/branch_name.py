"""Keeps the name `forge-reviews` free for the review store.

Git cannot have both the branches `forge-reviews` and `forge-reviews/x`. In a clone on a file system that ignores letter
case, `Forge-Reviews` collides with it too.
"""

from collections.abc import Iterable

from forge_hooks.codes.general import REF_NOT_ALLOWED
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.util.text import quote


class NameTakenError(CannotCheckError):
    """Another branch keeps the store from being created."""


def check_branch_name(branch: str | None) -> list[Finding]:
    """A finding if a pushed branch collides with the store."""
    if branch is None or branch == STORE_BRANCH or branch.partition("/")[0].casefold() != STORE_BRANCH:
        return []
    message = f"a branch named {branch} would collide with {STORE_BRANCH}, the branch that holds the signed reviews"
    fix = f"push it under another name, such as {_other_name(branch)}"
    return [Finding(code=REF_NOT_ALLOWED, message=message, remedy=Fix(fix), other_gate="review")]


def require_free_name(branches: Iterable[str], remote: str | None = None) -> None:
    """Raise an error that says what to rename, if a local or remote branch keeps the store from being created."""
    branch = min((name for name in branches if name.startswith(f"{STORE_BRANCH}/")), default=None)
    if branch is None:
        return
    old, new = quote(branch), quote(_other_name(branch))
    fix = f"git branch --move {old} {new}"
    if remote:
        moved = quote(f"FETCH_HEAD:refs/heads/{_other_name(branch)}")
        deleted = quote(f":refs/heads/{branch}")
        fix = (
            f"git fetch {quote(remote)} {old} && git push {quote(remote)} {moved} {deleted}"
            f" && git remote prune {quote(remote)} && forge-hooks review sync"
        )
    place = f"on {remote}" if remote else "in this clone"
    raise NameTakenError(
        f"git cannot create {STORE_BRANCH} for the signed reviews while there is a branch {branch} {place}",
        f"rename that branch: {fix}",
    )


def _other_name(branch: str) -> str:
    return f"topic/{branch}"
