"""The stash, and what else the reflogs say about where work came from and where it went."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from forge_hooks.git.objects import decode_name, pairs_of
from forge_hooks.git.repository import Repository

_MAX_COMMITS = 1000


class StashEntry(NamedTuple):
    commit: str
    message: str

    @property
    def branch(self) -> str | None:
        """The branch that it was made on, as far as its message says."""
        match = re.match(r"(?:WIP on|On) ([^ :]+):", self.message)
        return match[1] if match else None


def stash_entries(repo: Repository) -> list[StashEntry]:
    """Newest first, as git numbers them. All work trees share them."""
    return [StashEntry(*row) for row in _reflog(repo, "refs/stash")]


def add_stash_entry(repo: Repository, entry: StashEntry) -> None:
    repo.git.run("stash", "store", "--quiet", f"--message={entry.message}", entry.commit)


def branches_of_other_work_trees(repo: Repository) -> set[str]:
    rows = decode_name(repo.git.run("worktree", "list", "--porcelain")).splitlines()
    branches = {row.removeprefix("branch refs/heads/") for row in rows if row.startswith("branch ")}
    return branches - {repo.current_branch()}


def branches_checked_out_before(repo: Repository) -> set[str]:
    """The branches that this work tree has left."""
    moves = (re.match(r"checkout: moving from (\S+) to ", message) for _, message in _reflog(repo, "HEAD"))
    return {move[1] for move in moves if move}


def is_copy_of_remote_branch(repo: Repository, branch: str) -> bool:
    """Whether the branch was created from a remote's branch of the same name, as `git switch NAME` does."""
    return any(message.endswith(f"/{branch}") for _, message in _reflog(repo, f"refs/heads/{branch}")[-1:])


def blobs_committed_since(repo: Repository, base: str | None, other_tips: Sequence[str] = ()) -> dict[str, list[str]]:
    """The versions of each path in the newest commits that `base` lacks, on any branch or below `other_tips`."""
    tips = [
        "--branches",
        *filter(None, [repo.head()]),
        *other_tips,
        *([f"^{base}"] if base and repo.kind(base) else []),
    ]
    options = ("--stdin", "-r", "-m", "-z", "--root", "--no-commit-id", "--no-renames", "--diff-filter=d")
    commits = repo.git.run("rev-list", f"--max-count={_MAX_COMMITS}", *tips, "--")
    versions: dict[str, list[str]] = {}
    for summary, path in pairs_of(repo.git.run("diff-tree", *options, stdin=commits)):
        versions.setdefault(path, []).append(summary.split()[3])
    return versions


def _reflog(repo: Repository, ref: str) -> list[tuple[str, str]]:
    """Each entry's commit and message, newest first."""
    log = repo.git.try_run("log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", ref, "--").stdout
    return [(row.partition(" ")[0], row.partition(" ")[2]) for row in decode_name(log).split("\0") if row]
