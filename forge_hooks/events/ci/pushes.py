"""A push that has already happened, judged as the server would have judged it."""

from dataclasses import replace

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.checkout import Checkout
from forge_hooks.events.ci.job import Pushed
from forge_hooks.events.push import Push, RefUpdate, needed_branches, push_of
from forge_hooks.git.branches import STORE_BRANCH, Branches
from forge_hooks.policy.model import Policy
from forge_hooks.policy.source import standing_policy

_AUDIT = "forge-hooks check --all"


def judged_push(checkout: Checkout, event: Pushed, branch: str | None) -> Push:
    repo, update = checkout.repo, event.update
    default = checkout.branches.find_default() or checkout.named_default or checkout.branches.default()
    checkout.fetch_branches([default])
    if update.new:
        checkout.require(update.new, "the pushed commit", update.ref)
    if update.branch in (default, STORE_BRANCH):
        _refuse_manual_run(event)
        _require_old_tip(checkout, update)
    before = _before(checkout.branches, update, update.branch == default)
    policy = standing_policy(repo, before.tips[before.default()]).policy if before.tips else Policy()
    protected = policy.is_protected(update.branch)
    if protected:
        _refuse_manual_run(event)
    if update.old and not (checkout.obtain(update.old) if protected else repo.kind(update.old)):
        # With its old tip gone, a branch is measured as a new one is.
        update = update._replace(old=None)
        before = _before(before, update, is_default=False)
    checkout.fetch_branches(needed_branches([update], before, policy) - {update.branch or "", default})
    if policy.reviewers or update.branch == STORE_BRANCH:
        checkout.fetch_store()
    push = push_of(repo, [update], before, "ci")
    # The review gate still has to learn that there was an old tip, which the new history lacks.
    changes = [replace(change, target_tip=event.update.old) if protected else change for change in push.changes]
    return push._replace(changes=[replace(change, branch=branch or change.branch) for change in changes])


def _before(now: Branches, update: RefUpdate, is_default: bool) -> Branches:
    if update.branch is None:
        return now
    if update.branch == STORE_BRANCH:
        return now._replace(store=update.old)
    if update.old:
        return now._replace(tips=now.tips | {update.branch: update.old})
    # The push that makes the default branch is the first one; any other branch came with it or after it.
    others = {} if is_default else {name: tip for name, tip in now.tips.items() if name != update.branch}
    return now._replace(tips=others)


def _refuse_manual_run(event: Pushed) -> None:
    if event.manual:
        raise CannotCheckError(
            f"no push or request started this run, so it has no change to {event.update.branch} to judge",
            f"run --ci for pushes and requests only; here, audit the files: {_AUDIT}",
        )


def _require_old_tip(checkout: Checkout, update: RefUpdate) -> None:
    if update.old and not checkout.obtain(update.old):
        raise CannotCheckError(
            f"a forced push rewrote {update.branch}, and the remote no longer has {update.old[:12]}, "
            "the commit that it must be judged by",
            f"push that commit from a clone that has it, or accept the new history and audit it: {_AUDIT}",
            code="history-rewritten",
        )
