"""Revisions as a user types them, and what to do about an unknown one.

In a single-branch clone, a plain `git fetch` brings neither the target nor the review store.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git.branches import default_remote
from forge_hooks.git.objects import OBJECT_ID
from forge_hooks.git.repository import Repository, ShallowCloneError
from forge_hooks.util.text import quote

UNKNOWN_NAME_FIX = "check its spelling with `git branch --all`, or: git fetch"

_SINGLE_REF_REFSPEC = re.compile(r"\+?refs/(heads|tags)/[^*]+")


def split_range(text: str) -> tuple[str | None, str]:
    """Split `A..B` or `A...B` into its start and end. A single commit has no start, and an omitted side is HEAD."""
    start, dots, end = text.replace("...", "..", 1).rpartition("..")
    return (start or "HEAD") if dots else None, end or "HEAD"


def require_range(text: str, fix: str) -> tuple[str, str]:
    """The start and end of `A..B`. Dots alone come from two unset variables, and would pass with nothing checked."""
    start, end = split_range(text)
    if start is None or not text.strip("."):
        raise UsageError(f"{quote(text)} is not a range", fix)
    return start, end


def resolve(repo: Repository, revision: str) -> str:
    """The commit that a user's revision names. An unknown or ambiguous revision is an error."""
    _refuse_ambiguous(repo, revision)
    if commit := repo.find_commit(revision):
        return commit
    if repo.is_shallow:
        raise ShallowCloneError(f"unknown revision in this shallow clone: {revision}")
    raise UsageError(f"unknown revision: {revision}", UNKNOWN_NAME_FIX)


def _refuse_ambiguous(repo: Repository, revision: str) -> None:
    """Git prefers a tag to a branch or a short id. Anyone can push a tag, which could then empty a range."""
    name = re.split(r"[~^:]|@\{", revision, maxsplit=1)[0]
    if name in ("", "@", "HEAD") or re.fullmatch(OBJECT_ID, name):
        return
    meanings = repo.refs_named(name)
    if not meanings or name in meanings:
        return
    if not any(ref.startswith(("refs/heads/", "refs/remotes/")) for ref in meanings):
        # A clone may have the branch only as a remote-tracking branch.
        tracking = (f"refs/remotes/{remote}/{name.removeprefix('refs/heads/')}" for remote in repo.remotes())
        meanings |= {ref: tip for ref in tracking if (tip := repo.ref(ref))}
    if re.fullmatch("[0-9a-f]{7,}", name):
        full_id = repo.call_backend(lambda backend: backend.expand_id(name))
        meanings |= {full_id: full_id} if full_id else {}
    if len({repo.peel(object_id) for object_id in meanings.values()}) > 1:
        likeliest = max(reversed(meanings), key=lambda ref: not ref.startswith("refs/tags/"))
        raise UsageError(
            f"{name} is ambiguous: it could be {' or '.join(meanings)}",
            f"write the one that you mean in full, such as {quote(likeliest)}",
        )


def fetch_all_branches_fix(repo: Repository) -> str | None:
    """The fix that fetches the other branches. None if the clone already tracks them all."""
    remote = default_remote(repo, repo.current_branch())
    if remote is None or not _SINGLE_REF_REFSPEC.fullmatch(repo.config(f"remote.{remote}.fetch") or ""):
        return None
    name, deepen = quote(remote), " --unshallow" if repo.is_shallow else ""
    commands = f"git remote set-branches {name} '*' && git fetch{deepen} {name} && git remote set-head {name} --auto"
    return f"this clone does not follow every branch; fetch them all: {commands}"


def no_such_branch(repo: Repository, name: str) -> UsageError:
    """The error for a missing branch, with the fix that suits this clone."""
    return UsageError(f"there is no branch {name}", fetch_all_branches_fix(repo) or UNKNOWN_NAME_FIX)


@contextmanager
def suggest_fetching_all_branches(repo: Repository) -> Iterator[None]:
    """In a single-branch clone, a failed look-up inside this block gets the fix that fetches every branch."""
    try:
        yield
    except (UsageError, CannotCheckError) as error:
        error.fix = fetch_all_branches_fix(repo) or error.fix
        raise
