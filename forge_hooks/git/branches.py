"""Which branches a repository or its remote has, and which of them is the default."""

from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.repository import Repository
from forge_hooks.util.text import quote

STORE_BRANCH = "forge-reviews"


class Branches(NamedTuple):
    """The branches of a repository or a remote at one moment."""

    tips: dict[str, str]
    """Branch name to commit. The review store is left out: it has records, not code."""
    head_names: tuple[str | None, ...]
    """The branches that HEAD is said to point at, the most reliable source first."""
    remote: str | None
    """The remote that has these branches. None for local branches."""
    store: str | None = None
    """The tip of the review store."""

    @classmethod
    def of(cls, tips: dict[str, str], head_names: tuple[str | None, ...], remote: str | None) -> "Branches":
        """Build from a raw listing, setting the review store apart."""
        code_branches = {name: tip for name, tip in tips.items() if name not in (STORE_BRANCH, "HEAD")}
        return cls(code_branches, head_names, remote, tips.get(STORE_BRANCH))

    def find_default(self) -> str | None:
        """The branch that HEAD points at, else main, else master. None if none of those exists."""
        return next((name for name in (*self.head_names, "main", "master") if name in self.tips), None)

    def default(self) -> str:
        """Like `find_default`, but an unknown default branch is an error."""
        if name := self.find_default():
            return name
        example = quote(min(self.tips, default="main"))
        if self.remote is None:
            fix = f"git symbolic-ref HEAD refs/heads/{example}"
        else:
            fix = f"git fetch {quote(self.remote)} && git remote set-head {quote(self.remote)} {example}"
        raise CannotCheckError(
            "the default branch is unknown: HEAD names none, and there is no main or master",
            f"push the default branch first, or name it, as in: {fix}",
        )


def default_remote(repo: Repository, branch: str | None = None) -> str | None:
    """The remote that the branch tracks, else `origin`, else the only remote."""
    remotes = repo.remotes()
    upstream_remote = repo.config(f"branch.{branch}.remote") if branch else None
    for name in (upstream_remote, "origin"):
        if name in remotes:
            return name
    return remotes[0] if len(remotes) == 1 else None


def local_branches(repo: Repository) -> Branches:
    """The local branches. On a server, these are the ones that a push updates."""
    return Branches.of(repo.refs("refs/heads/"), (repo.current_branch(),), None)


def tracked_branches(repo: Repository, remote: str) -> Branches:
    """The remote's branches as of the last fetch."""
    prefix = f"refs/remotes/{remote}/"
    head = repo.symbolic_ref(f"{prefix}HEAD")
    return Branches.of(repo.refs(prefix), (head and head.removeprefix(prefix),), remote)


def branch_names(repo: Repository, default: str) -> set[str]:
    """The local branches, and those of the default branch's remote as of the last fetch."""
    remote = default_remote(repo, default)
    return {*local_branches(repo).tips, *(tracked_branches(repo, remote).tips if remote else ())}


def tracked_default_tip(repo: Repository, remote: str) -> str | None:
    """The default branch's commit on the remote, as of the last fetch."""
    return tracked_branches(repo, remote).tips.get(default_branch(repo))


def default_branch(repo: Repository) -> str:
    """The default branch's name, from what is known without the network."""
    remote = default_remote(repo, repo.current_branch())
    tracked = tracked_branches(repo, remote) if remote else None
    if tracked and (name := tracked.find_default()):
        return name
    local = local_branches(repo)
    if repo.work_dir is None:
        return local.default()
    # In a clone, HEAD is only what happens to be checked out.
    if name := local._replace(head_names=()).find_default():
        return name
    if tracked and tracked.tips:
        return tracked.default()
    if len(local.tips) <= 1:
        return next(iter(local.tips), repo.current_branch() or "main")
    raise CannotCheckError(
        "the default branch is unknown: no remote names one, and there is no main or master",
        f"name it, as in: git branch --move {quote(min(local.tips))} main",
    )


def branch_tip(repo: Repository, branch: str) -> str | None:
    """The newer of a local branch and its remote-tracking branch; the remote-tracking one if they have diverged."""
    remote = default_remote(repo, branch)
    local = repo.ref(f"refs/heads/{branch}")
    tracked = repo.ref(f"refs/remotes/{remote}/{branch}") if remote else None
    if local and tracked and repo.merge_base(local, tracked) == tracked:
        return local
    return tracked or local


def branch_of_revision(repo: Repository, revision: str) -> str | None:
    """The branch that `main`, `origin/main`, `refs/heads/main` or `HEAD` names. None for `main~1` or an id."""
    if revision in ("HEAD", "@"):
        return repo.current_branch()
    refs = repo.refs_named(revision)
    # A local branch called `origin/main` must not hide that the change goes to main.
    if tracking := next((ref for ref in refs if ref.startswith("refs/remotes/")), None):
        is_remote_name = tracking == f"refs/remotes/{revision}/HEAD"
        if not (is_remote_name and f"refs/heads/{revision}" in refs):
            name = (repo.symbolic_ref(tracking) or tracking).removeprefix("refs/remotes/")
            remote = next((each for each in repo.remotes() if name.startswith(f"{each}/")), name.partition("/")[0])
            return name.removeprefix(f"{remote}/")
    if local := next((ref for ref in refs if ref.startswith("refs/heads/")), None):
        return local.removeprefix("refs/heads/")
    return None


def branch_from_option(repo: Repository, given: str | None) -> str | None:
    """The branch named by `--branch` or `--target`. It need not exist yet."""
    return given and (branch_of_revision(repo, given) or given.removeprefix("refs/heads/"))
