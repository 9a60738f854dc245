"""The commands that get an unapproved file through review."""

from contextlib import suppress

from forge_hooks.change import Change
from forge_hooks.errors import CannotCheckError
from forge_hooks.git.branches import default_remote
from forge_hooks.git.trees import entry_at
from forge_hooks.review.contents import CONFLICT
from forge_hooks.review.proposal import Fate
from forge_hooks.review.record import Edit
from forge_hooks.review.verdict import Case
from forge_hooks.text import quote


def approving(case: Case, path: str) -> str:
    change, approve = case.proposal.change, "a reviewer runs: forge-hooks review approve"
    if _needs_rebase(case, path):
        return f"{_rebase(case)}; then {approve} --target {quote(case.ledger.target)}"
    return f"{'' if change.head else 'with the change staged, '}{approve} {flags_naming(change)}"


def reopening(case: Case, path: str) -> str:
    return f"forge-hooks review reopen {quote(path)} {flags_naming(case.proposal.change)} --reason 'what changed'"


def flags_naming(change: Change) -> str:
    """The flags that name the change in a reviewer's clone."""
    head = change.authored_head
    revision = head and head[:12]
    if change.base and (change.mode == "range" or (change.mode == "ci" and change.ref)):
        revision = f"{change.base[:12]}..{revision}"  # The target may have these commits already.
    return f"{f'--rev {revision}' if head else '--staged'} --target {quote(str(change.target))}"


def _needs_rebase(case: Case, path: str) -> bool:
    """Whether even a new approval would be void, by what the target has done since the author left it."""
    proposal, change = case.proposal, case.proposal.change
    if proposal.as_landing(path).new == CONFLICT:
        return True
    fork, edit = change.base, proposal.as_written(path)
    with suppress(CannotCheckError):  # A shallow clone may not be able to tell.
        if (head := change.authored_head) and head != change.head and proposal.tip:
            fork = change.repo.merge_base(proposal.tip, head)
            edit = Edit(*(proposal.contents.version(entry_at(change.repo, commit, path)) for commit in (fork, head)))
        return proposal.fate(path, edit, fork) not in (Fate.CARRIES, Fate.UNRELATED)
    return False


def _rebase(case: Case) -> str:
    change, target = case.proposal.change, case.ledger.target
    remote = default_remote(change.repo, target)
    rebase = "git rebase --reapply-cherry-picks"  # Git would drop a commit that has landed and been reverted.
    if remote is None or (change.mode != "ci" and change.repo.ref(f"refs/heads/{target}") == case.proposal.tip):
        return f"{rebase} {quote(target)}"
    return f"git fetch {quote(remote)} && {rebase} {quote(f'{remote}/{target}')}"
