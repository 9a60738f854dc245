"""Spares a job the old history, which only review needs. On a large project that is most of the download."""

from contextlib import suppress

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.checkout import Checkout
from forge_hooks.events.ci.job import PushEvent, RequestEvent
from forge_hooks.git.history import shallow_ends
from forge_hooks.git.remote import fetch
from forge_hooks.policy.lookup import last_valid_policy

_DEEPENING_STEPS = (2, 8, 32, 128, 512, 2048)


def fetch_recent_history(checkout: Checkout, event: PushEvent | RequestEvent, target: str | None) -> None:
    """With review off, deepen a shallow checkout only until the event's commits share their history.

    If that fails, the checkout fetches all of it when it is asked for a commit.
    """
    repo, branches, address = checkout.repo, checkout.branches, checkout.address
    default = branches.find_default()
    if not (repo.is_shallow and address and default) or branches.store:
        return
    if isinstance(event, RequestEvent):
        named = [branches.tips.get(event.target or default), event.source, event.base, event.result]
    elif event.update.branch != default:
        named = [event.update.new]
    elif event.update.old:
        named = [event.update.old, event.update.new]
    else:
        return  # It may be the first push, whose every commit is checked.
    named.append(branches.tips.get(target or default))
    tips = sorted({branches.tips[default], *filter(None, named)})
    with suppress(CannotCheckError):
        if missing := [tip for tip in tips if not checkout.has_object(tip)]:
            fetch(repo, address, missing, extent="--depth=1")
        commits = list(map(repo.peel, tips))
        if any(repo.kind(commit) != "commit" or last_valid_policy(repo, commit).policy.reviewers for commit in commits):
            return
        for step in (0, *_DEEPENING_STEPS):
            if step:
                fetch(repo, address, tips, extent=f"--deepen={step}")
            if len({shallow_ends(repo, commit) for commit in commits}) == 1:
                checkout.deep_enough.update(tips)
                return
