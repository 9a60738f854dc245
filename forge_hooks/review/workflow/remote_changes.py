"""Lists and fetches the branches and the pull or merge requests that a remote has."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git import remote as network
from forge_hooks.git.branches import STORE_BRANCH, default_branch, tracked_branches
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.review.store.reader import store_remote
from forge_hooks.review.store.sync import fetch_store
from forge_hooks.review.workflow.policies import current_policy
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.selection import Selection, between, empty_change
from forge_hooks.util.text import quote

_BRANCHES = "refs/heads/"
_REQUEST_FOLDERS = ("refs/pull/", "refs/merge-requests/")
_REQUEST_REF = re.compile(r"refs/(?:pull|merge-requests)/([0-9]{1,18})/head")
_REFSPECS_PER_FETCH = 200
"""Keeps the command line within Windows's limit."""


class RemoteChange(NamedTuple):
    """A branch, a request, or a request together with the branch that it comes from."""

    remote: str
    ref: str
    """Its full name on the remote. That of the branch, where it has both."""
    commit: str
    branch: str | None
    pull_request: int | None

    def selection(self) -> Selection:
        name = (
            ("--pr", str(self.pull_request)) if self.pull_request else ("--rev", quote(f"{self.remote}/{self.branch}"))
        )
        return Selection(self.commit, self.branch, is_one_commit=True, flags=name, pull_request=self.pull_request)

    def request(
        self, repo: Repository, policy: Policy, target: str, tip: str | None, base: str | None, default_tip: str | None
    ) -> ReviewRequest:
        """The change since `base`, for a target that is at `tip`. No local branch plays a part."""
        selection = self.selection()
        return ReviewRequest(
            policy=policy,
            policy_commit=default_tip,
            target=target,
            remote=self.remote,
            remote_tip=tip,
            landed_in=None,
            flags=selection.flags,
            pull_request=self.pull_request,
            path_arguments=(),
            selected_change=between(empty_change(repo, selection, target, tip), tip, base, self.commit),
        )


def require_remote(repo: Repository) -> str:
    """The remote that has the team's branches and records."""
    if remote := store_remote(repo):
        return remote
    if remotes := repo.remotes():
        setting = quote(f"branch.{default_branch(repo)}.remote")
        fix = f"make the default branch track one of them, as in: git config {setting} {quote(remotes[0])}"
        raise UsageError(f"it is not known which remote has the review records: {', '.join(remotes)}", fix)
    raise UsageError("there is no remote to share records with", "git remote add origin URL")


def fetch_pull_request(repo: Repository, remote: str, number: int) -> RemoteChange:
    """Fetch one request, along with the branches that it may go to and the records."""
    names = [f"{folder}{number}/head" for folder in _REQUEST_FOLDERS]
    refs = network.remote_refs(repo, remote, f"{_BRANCHES}*", *names)
    if not refs.keys() & names:
        raise UsageError(
            f"{remote} has no request {number}: it has neither {' nor '.join(names)}",
            "check the number, or give the branch with --rev; to see what waits: forge-hooks review inbox",
        )
    return next(change for change in _fetch(repo, remote, refs) if change.pull_request == number)


def fetch_open_changes(repo: Repository, remote: str) -> list[RemoteChange]:
    """Fetch the records, the branches, and the requests that may be open. Target branches are not listed."""
    refs = network.remote_refs(repo, remote, *(f"{folder}*" for folder in (_BRANCHES, *_REQUEST_FOLDERS)))
    # GitHub keeps a closed request's head for ever, but has a merge ref only for one that is open and merges cleanly.
    if mergeable := {ref for ref in refs if re.fullmatch("refs/pull/[0-9]+/merge", ref)}:
        closed = {ref for ref in refs if ref.startswith("refs/pull/")} - {f"{ref[:-5]}head" for ref in mergeable}
        refs = {ref: commit for ref, commit in refs.items() if ref not in closed}
    return _fetch(repo, remote, refs)


def fetch_branches(repo: Repository, remote: str) -> list[RemoteChange]:
    """Fetch the records and the branches, with their whole history. Target branches are not listed."""
    if repo.is_shallow:
        network.fetch(repo, remote, [f"+{_BRANCHES}*:refs/remotes/{remote}/*"], extent="--unshallow")
    return _fetch(repo, remote, network.remote_refs(repo, remote, f"{_BRANCHES}*"))


def branch_at(repo: Repository, remote: str, commit: str) -> str | None:
    """A branch of the remote that had this commit as its tip at the last fetch."""
    return next((name for name, tip in sorted(tracked_branches(repo, remote).tips.items()) if tip == commit), None)


def _fetch(repo: Repository, remote: str, refs: Mapping[str, str]) -> list[RemoteChange]:
    """Update the remote-tracking branches, as `git fetch` does. A request gets no local ref."""
    tips = {ref.removeprefix(_BRANCHES): commit for ref, commit in refs.items() if ref.startswith(_BRANCHES)}
    if store := tips.pop(STORE_BRANCH, None):
        fetch_store(repo, remote, store)
    tips.pop("HEAD", None)
    requests = {ref: int(match[1]) for ref in refs if (match := _REQUEST_REF.fullmatch(ref))}
    tracked, on_branches = tracked_branches(repo, remote).tips, set(tips.values())
    refspecs = [f"+{_BRANCHES}{name}:refs/remotes/{remote}/{name}" for name in tips if tracked.get(name) != tips[name]]
    refspecs += [ref for ref in requests if refs[ref] not in on_branches]
    for first in range(0, len(refspecs), _REFSPECS_PER_FETCH):
        network.fetch(repo, remote, refspecs[first : first + _REFSPECS_PER_FETCH])

    default, policy = default_branch(repo), current_policy(repo)
    topics = {name: tip for name, tip in tips.items() if name != default and not policy.is_protected(name)}
    name_of = {tip: name for name, tip in topics.items()}
    changes = [RemoteChange(remote, ref, refs[ref], name_of.get(refs[ref]), number) for ref, number in requests.items()]
    for name in topics.keys() - {change.branch for change in changes}:
        changes.append(RemoteChange(remote, f"{_BRANCHES}{name}", topics[name], name, None))
    if moved := next((change for change in changes if repo.kind(change.commit) is None), None):
        raise CannotCheckError(f"{moved.ref} on {remote} changed while it was fetched", "try again")
    return [change._replace(ref=f"{_BRANCHES}{change.branch}") if change.branch else change for change in changes]
