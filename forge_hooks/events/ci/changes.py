"""The changes that a CI job checks: a push as the server would have seen it, or a request as its merge result."""

import re
from dataclasses import replace
from typing import NamedTuple

from forge_hooks.change import Change, MergeDetails, Mode, PushDetails
from forge_hooks.codes.review import HISTORY_REWRITTEN
from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.checkout import Checkout
from forge_hooks.events.ci.job import PushEvent, RequestEvent, required
from forge_hooks.events.push import Push, RefUpdate, build_push, needed_branches
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH, Branches
from forge_hooks.git.history import has_ancestor, tip_before_merge
from forge_hooks.git.merge import trial_merge
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import Policy
from forge_hooks.util.text import quote

_AUDIT_COMMAND = "forge-hooks check --all"


def pushed_changes(checkout: Checkout, event: PushEvent, branch: str | None) -> Push:
    """The push's changes, against the branches as they were before it. `branch` overrides the source branch."""
    repo, update = checkout.repo, event.update
    default = checkout.branches.find_default() or checkout.service_default_branch or checkout.branches.default()
    checkout.fetch_branches([default])
    if update.new:
        checkout.require(update.new, "the pushed commit", update.ref)
    if update.branch in (default, STORE_BRANCH):
        _refuse_manual_run(event)
        _require_old_tip(checkout, update)
    before = _branches_before_push(checkout.branches, update, update.branch == default)
    policy = last_valid_policy(repo, before.tips[before.default()]).policy if before.tips else Policy()
    protected = policy.is_protected(update.branch)
    if protected:
        _refuse_manual_run(event)
    elif update.branch not in (None, default, STORE_BRANCH) and default in before.tips:
        before = before._replace(tips=before.tips | {default: tip_before_merge(repo, before.tips[default], update.new)})
        policy = last_valid_policy(repo, before.tips[default]).policy
    if (
        update.branch
        and update.old
        and not (checkout.ensure_fetched(update.old) if protected else repo.kind(update.old))
    ):
        # If the old tip is gone, check the branch as if it were new.
        update = update._replace(old=None)
        before = _branches_before_push(before, update, is_default=False)
    checkout.fetch_branches(needed_branches([update], before, policy) - {update.branch or "", default})
    checkout.fetch_store()
    push = build_push(repo, [update], before, Mode.CI, checkout.address)
    if event.old_tip_unknown and update.branch == default:
        _require_first_push(checkout, push)
    # Put the old tip back, so that the review gate reports the rewritten history.
    changes = [replace(change, target_tip=event.update.old) if protected else change for change in push.changes]
    return push._replace(changes=[replace(change, branch=branch or change.branch) for change in changes])


def _branches_before_push(current: Branches, update: RefUpdate, is_default: bool) -> Branches:
    """The remote's current branches, with this update undone."""
    if update.branch is None:
        return current
    if update.branch == STORE_BRANCH:
        return current._replace(store=update.old)
    if update.old:
        return current._replace(tips=current.tips | {update.branch: update.old})
    # The push that makes the default branch is the first one; any other branch came with it or after it.
    others = {} if is_default else {name: tip for name, tip in current.tips.items() if name != update.branch}
    return current._replace(tips=others)


def _refuse_manual_run(event: PushEvent) -> None:
    if event.manual:
        raise CannotCheckError(
            f"no push or request started this run, so it has no change to {event.update.branch} to check",
            f"run --ci for pushes and requests only; here, audit the files: {_AUDIT_COMMAND}",
        )


def _require_first_push(checkout: Checkout, push: Push) -> None:
    """Fail if treating this as a first push (own policy, no review) could change the result, and it may not be one."""
    (change,) = push.changes
    if len(checkout.branches.tips) <= 1 and not checkout.branches.store:
        return
    first_policy, final_policy = last_valid_policy(push.repo, change.base).policy, push.policy
    has_later_commits = change.base not in (None, change.head)
    edited = (first_policy.lockfiles, first_policy.scope) != (final_policy.lockfiles, final_policy.scope)
    if has_later_commits and (
        edited or any(policy.is_protected(change.target) for policy in (first_policy, final_policy))
    ):
        raise CannotCheckError(
            f"the CI service does not say where {change.target} was before this push, "
            "so the policy and the reviews that it needed are unknown",
            f"name the old tip: forge-hooks check --range OLD..HEAD --target {quote(str(change.target))}; "
            f"after a first push, audit the files: {_AUDIT_COMMAND}",
        )


def _require_old_tip(checkout: Checkout, update: RefUpdate) -> None:
    if update.old and not checkout.ensure_fetched(update.old):
        raise CannotCheckError(
            f"a forced push rewrote {update.branch}, and the remote no longer has {update.old[:12]}, "
            "the commit whose policy applies to this push",
            f"push that commit from a clone that has it, or accept the new history and audit it: {_AUDIT_COMMAND}",
            code=HISTORY_REWRITTEN,
        )


class _Range(NamedTuple):
    """The commits to compare, and the target's tip before the change."""

    target_tip: str
    base: str | None
    head: str


def request_changes(checkout: Checkout, request: RequestEvent) -> Push:
    """The changes to check for a request: one for each possible source branch, since each may have its own role."""
    repo, branches = checkout.repo, checkout.branches
    default = branches.default()
    target = request.target or _implied_target(checkout, request, default)
    checkout.fetch_branches({default, target})
    checkout.fetch_store()
    tip = branches.store if target == STORE_BRANCH else branches.tips.get(target)
    if tip is None:
        raise CannotCheckError(
            f"the remote has no branch {target}, where this change is to go",
            "point the request, or --target, at a branch that exists",
        )
    commits = _merge_made_by_service(checkout, request, tip) or _merge_made_here(checkout, request, tip)
    if target == STORE_BRANCH:
        return build_push(
            repo, [RefUpdate(f"refs/heads/{STORE_BRANCH}", commits.target_tip, commits.head)], branches, Mode.CI
        )
    # Use the current policy, so that a re-run sees a removed key or a newly allowed source. Once the change has
    # landed, the current policy includes its edits, so use the one from before.
    landed = target == default and any(has_ancestor(repo, tip, commit) for commit in (request.source, commits.head))
    policy_commit = commits.target_tip if landed else branches.tips[default]
    policy = last_valid_policy(repo, policy_commit).policy
    store_tips = (branches.store,) if branches.store else ()
    change = Change(
        repo=repo,
        mode=Mode.CI,
        base=commits.base,
        head=commits.head,
        files=tuple(trees.diff(repo, commits.base, commits.head)),
        policy_commit=policy_commit,
        target=target,
        target_tip=commits.target_tip,
        push=PushDetails(
            None, branches.remote, default, store_tips, merged_request=_number_if_from_fork(request, branches)
        ),
        merge=MergeDetails(destination=commits.target_tip),
    )
    changes = [replace(change, branch=name) for name in _source_branches(checkout, request, target, policy)]
    return Push(repo, Mode.CI, changes, None, policy)


def _number_if_from_fork(request: RequestEvent, branches: Branches) -> str | None:
    number = re.fullmatch(r"refs/[\w-]+/([0-9]+)/head", request.source_ref or "")
    return number[1] if number and request.source and request.source not in branches.tips.values() else None


def _implied_target(checkout: Checkout, request: RequestEvent, default: str) -> str:
    """An event that names no target means the default branch, if its base is a commit of that branch."""
    repo, base = checkout.repo, request.base
    checkout.fetch_branches([default])
    if base is None and request.result and checkout.ensure_fetched(request.result):
        parents = repo.commit(request.result).parents
        base = parents[0] if parents[1:] == (request.source,) else None
    if not has_ancestor(repo, checkout.branches.tips[default], base):
        raise CannotCheckError("the CI service does not say which branch the request goes to", "add --target BRANCH")
    return default


def _merge_made_by_service(checkout: Checkout, request: RequestEvent, tip: str) -> _Range | None:
    """The service's merge commit, if it really merges this request into this target."""
    base, result = request.base, request.result
    if request.queued and base and result:
        checkout.require(result, "the queue's merge")
        checkout.require(base, "the commit that the queue merges into")
        return _Range(base, base, result)
    if result is None or not checkout.ensure_fetched(result):
        return None
    parents = checkout.repo.commit(result).parents
    if parents[1:] == (request.source,) and has_ancestor(checkout.repo, tip, parents[0]):
        return _Range(parents[0], parents[0], result)
    return None


def _merge_made_here(checkout: Checkout, request: RequestEvent, tip: str) -> _Range:
    """A trial merge, for when the service has no usable merge commit."""
    repo, source = checkout.repo, required(request.source, "the request's commit")
    checkout.require(source, "the request's commit", request.source_ref)
    source = repo.peel(source)
    commits = _trial_merge_range(repo, tip_before_merge(repo, tip, source), source)
    # After a fast-forward or a squash, merging the request again would change nothing, and pass for that reason.
    if (
        request.base
        and repo.tree_of(commits.base) == repo.tree_of(commits.head)
        and has_ancestor(repo, tip, request.base)
    ):
        return _trial_merge_range(repo, request.base, source)
    return commits


def _trial_merge_range(repo: Repository, tip: str, source: str) -> _Range:
    """From `tip` to its merge with `source`. If they do not merge cleanly, from their merge base to `source`."""
    if result := trial_merge(repo, tip, source):
        return _Range(tip, tip, result)
    return _Range(tip, repo.merge_base(tip, source), source)


def _source_branches(checkout: Checkout, request: RequestEvent, target: str, policy: Policy) -> list[str | None]:
    """The event's source branch. If it names none, as in a merge queue, every branch at the request's tip."""
    if request.branch:
        return [request.branch]
    source = request.source or (request.source_ref and checkout.tip_of(request.source_ref))
    if not source and request.result:
        # A queue that merges, and neither squashes nor rebases, has the request's tip for a second parent.
        source = next(iter(checkout.repo.commit(request.result).parents[1:]), None)
    if not source and checkout.is_offline and any(role.branches for role in policy.scope.roles):
        raise CannotCheckError(
            "the remote cannot be reached, so this change's source branch, and with it its role, is unknown",
            "give the job the credentials to fetch, or add --branch BRANCH",
        )
    tips = checkout.branches.tips
    names: list[str | None] = [name for name in tips if tips[name] == source and name != target]
    return names or [None]
