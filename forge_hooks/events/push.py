"""Turns a push into one change for each ref. The clone, the server and CI share this code, so that they agree."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from forge_hooks.change import Change, Mode, PushDetails
from forge_hooks.events.pushed_refs import with_bases, with_files
from forge_hooks.events.ref_rules import misleading_ref, name_clashes, replaced_default, shadowed_branch, tag_refusals
from forge_hooks.findings import Finding
from forge_hooks.git.branches import STORE_BRANCH, Branches
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import Policy


class RefUpdate(NamedTuple):
    """One ref of a push, with its ids before and after. None means that the ref is absent."""

    ref: str
    old: str | None
    new: str | None

    @property
    def branch(self) -> str | None:
        return self.ref.removeprefix("refs/heads/") if self.ref.startswith("refs/heads/") else None


class Push(NamedTuple):
    """Everything that one push, or one CI job, asks to have checked."""

    repo: Repository
    mode: Mode
    changes: list[Change]
    store: RefUpdate | None
    """The update of the review store, which is checked by the store's rules and not by the gates."""
    policy: Policy
    """The policy that lists the reviewers whose records the store accepts."""
    findings: tuple[Finding, ...] = ()
    """Refusals of the refs themselves, whatever their content."""
    after: Branches | None = None
    """The receiving side's branches if the push is accepted. None for a request."""


def build_push(
    repo: Repository, updates: Sequence[RefUpdate], before: Branches, mode: Mode = Mode.PUSH, address: str | None = None
) -> Push:
    """`before` is the receiving side before the push, and `address` reaches it if it is another repository.

    The tips of `needed_branches` must have been fetched.
    """
    store = next((update for update in updates if update.branch == STORE_BRANCH), None)
    after = branches_after(updates, before)
    is_first = is_first_push(updates, before)
    default = after.find_default() if is_first else before.default()
    default_tip = (after if is_first else before).tips[default] if default else None
    policy = last_valid_policy(repo, default_tip).policy
    store_tips = tuple(tip for tip in (before.store, store and store.new) if tip)
    changes = [
        Change(
            repo=repo,
            mode=mode,
            base=None,
            head=update.new and repo.peel(update.new),
            files=(),
            policy_commit=default_tip,
            branch=update.branch,
            target=update.branch,
            target_tip=update.old if update.branch else None,
            push=PushDetails(update.ref, before.remote, default, store_tips),
            initial=is_first,
        )
        for update in updates
        if update is not store
    ]
    # CI sees the branches after the push, and a failed job does not undo one. So there, nothing counts as accepted.
    published = before.tips.values() if mode is Mode.PUSH and not is_first else ()
    changes = with_files([*with_bases(changes, before, policy, published)])
    findings = [
        finding
        for update in updates
        if update.new
        for finding in misleading_ref(repo, update.ref, update.new, after, policy)
    ]
    if policy.review.tags and not is_first:
        findings += tag_refusals(repo, updates, after, policy)
        findings += name_clashes(repo, updates, after, policy, address)
    if mode is Mode.PUSH:
        findings += replaced_default(repo, before, after)
    return Push(repo, mode, changes, store, policy, tuple(findings), after)


def branches_after(updates: Iterable[RefUpdate], before: Branches) -> Branches:
    """The receiving side's branches if the push is accepted."""
    tips = before.tips | {update.branch: update.new for update in updates if update.branch}
    return Branches.of({name: tip for name, tip in tips.items() if tip}, before.head_names, before.remote)


def is_first_push(updates: Iterable[RefUpdate], before: Branches) -> bool:
    """Whether the remote has no branches, or has only topic branches and now gets its default branch."""
    if before.find_default():
        return False
    return not before.tips or branches_after(updates, before).find_default() is not None


def needed_branches(updates: Iterable[RefUpdate], before: Branches, policy: Policy) -> set[str]:
    """The branches, besides the default one, whose current tips are needed to check these updates."""
    pushed = {update.branch for update in updates if update.branch and policy.is_protected(update.branch)}
    needs_all = not pushed <= before.tips.keys() or any(policy.is_protected_tag(update.ref) for update in updates)
    needed = set(filter(policy.is_protected, before.tips)) if needs_all else pushed
    shadowed = (shadowed_branch(update.ref, before) for update in updates)
    return needed | {branch for branch in shadowed if branch and policy.is_protected(branch)}
