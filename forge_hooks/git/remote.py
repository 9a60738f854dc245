"""Talking to a remote. This goes through git, so that the user's credentials and settings work."""

import time
from collections.abc import Sequence
from contextlib import suppress

from forge_hooks.git.branches import Branches, tracked_branches
from forge_hooks.git.objects import decode_name
from forge_hooks.git.process import command_error, error_text
from forge_hooks.git.repository import Repository
from forge_hooks.util import terminal

_FETCH_ATTEMPTS = 5
_SHALLOW_LOCK_POLLS = 100


@terminal.used_by_child()
def remote_branches(repo: Repository, remote: str, url: str | None = None) -> Branches:
    """The remote's current branches. `url` is the address to ask, if it differs from the remote's fetch URL."""
    tips: dict[str, str] = {}
    head = None
    for value, name in _ls_remote(repo, "--symref", "--", url or remote, "HEAD", "refs/heads/*"):
        if value.startswith("ref: "):
            head = value.removeprefix("ref: refs/heads/") if name == "HEAD" else head
        elif name.startswith("refs/heads/"):
            tips[name.removeprefix("refs/heads/")] = value
    head_at_last_fetch = tracked_branches(repo, remote).head_names if remote in repo.remotes() else ()
    return Branches.of(tips, (head, *head_at_last_fetch), remote)


def remote_ref(repo: Repository, remote: str, ref: str) -> str | None:
    """The current value of one ref on the remote. None if it has no such ref."""
    return remote_refs(repo, remote, ref).get(ref)


def remote_tag(repo: Repository, remote: str, ref: str) -> str | None:
    """The commit of a tag on the remote. None if it has no such tag."""
    values = remote_refs(repo, remote, ref, f"{ref}^{{}}")
    return values.get(f"{ref}^{{}}") or values.get(ref)


@terminal.used_by_child()
def remote_refs(repo: Repository, remote: str, *patterns: str) -> dict[str, str]:
    """The remote's current refs that match one of the patterns, by full name."""
    return {name: value for value, name in _ls_remote(repo, "--", remote, *patterns) if name}


def _ls_remote(repo: Repository, *arguments: str) -> list[tuple[str, str]]:
    result = repo.git.try_run_remote("ls-remote", *arguments)
    if result.returncode:
        raise command_error(result)
    rows = (row.partition("\t") for row in decode_name(result.stdout).split("\n"))
    return [(value, name) for value, _, name in rows]


def is_fetched(repo: Repository, object_id: str) -> bool:
    """Whether the object and all that it reaches are here. An unfinished fetch can leave a commit without its trees."""
    if repo.kind(object_id) is None:
        return False
    if any(object_id in repo.refs(prefix).values() for prefix in ("refs/remotes/", "refs/heads/")):
        return True
    # A partial clone fetches what it lacks when that is read, and the walk below would read everything.
    if any((repo.common_dir / "objects" / "pack").glob("*.promisor")):
        return True
    return not repo.git.try_run("rev-list", "--objects", "--quiet", object_id, "--not", "--all").returncode


@terminal.used_by_child()
def fetch(repo: Repository, remote: str, refspecs: Sequence[str], *, extent: str | None = None) -> None:
    """Fetch objects. Only a refspec with a destination moves a ref, so `--force-with-lease` keeps its meaning.

    `extent` is git's option for how much history a shallow clone gets, such as `--unshallow`.
    """
    options = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap="]
    # Progress output tells a slow fetch from a stalled one. Without --keep, git prints none for a few large objects.
    options += ["--progress", "--keep"]
    for _ in range(_FETCH_ATTEMPTS):
        boundary = _shallow_boundary(repo)
        deepen = [extent] if extent and boundary is not None else []
        result = repo.git.try_run_remote("fetch", *options, *deepen, "--", remote, *refspecs)
        if not result.returncode:
            repo.refresh()
            return
        if not (deepen and _deepened_by_another_fetch(repo, boundary)):
            break
    raise command_error(result)


def _shallow_boundary(repo: Repository) -> bytes | None:
    with suppress(FileNotFoundError):
        return (repo.common_dir / "shallow").read_bytes()
    return None


def _deepened_by_another_fetch(repo: Repository, boundary: bytes | None) -> bool:
    """Wait for any other fetch, which git does not do, and say whether it moved the shallow boundary."""
    for _ in range(_SHALLOW_LOCK_POLLS):
        if not (repo.common_dir / "shallow.lock").exists():
            break
        time.sleep(0.1)
    return _shallow_boundary(repo) != boundary


@terminal.used_by_child()
def push(repo: Repository, remote: str, refspec: str) -> str | None:
    """Push one ref without running the hooks. Returns git's error text, or None on success."""
    options = ["--quiet", "--progress", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"]
    result = repo.git.try_run_remote("push", *options, "--", remote, refspec)
    return error_text(result) if result.returncode else None
