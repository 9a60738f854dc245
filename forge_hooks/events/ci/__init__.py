"""Finds the change that a CI job should check. It comes from the service's event, not from what is checked out."""

import os
from contextlib import suppress

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.events.ci import github, gitlab
from forge_hooks.events.ci.changes import pushed_changes, request_changes
from forge_hooks.events.ci.checkout import Checkout
from forge_hooks.events.ci.job import Job, PushEvent, RequestEvent
from forge_hooks.events.ci.recent_history import fetch_recent_history
from forge_hooks.events.push import Push
from forge_hooks.git.branches import default_branch
from forge_hooks.git.repository import Repository
from forge_hooks.util.text import quote

_SERVICES = {"GITHUB_ACTIONS": github.read_job, "GITLAB_CI": gitlab.read_job}


def on_known_service() -> bool:
    """Whether a known CI service started this job for a push or a request, not by schedule or by hand."""
    job = _read_job(Repository())
    return job is not None and not (isinstance(job.event, PushEvent) and job.event.manual)


def ci_event(
    repo: Repository, branch: str | None = None, target: str | None = None, *, all_history: bool = False
) -> Push:
    """The job's changes. `branch` and `target` override the event; with a target, a push is checked as a request."""
    job = _read_job(repo)
    if job is None:
        raise _unknown_service(repo)
    checkout, event = Checkout(repo, job), job.event
    branch, target = (name and checkout.branch_named(name) for name in (branch, target))
    if not all_history:
        fetch_recent_history(checkout, event, target)
    if isinstance(event, PushEvent):
        update = event.update
        if target in (None, update.branch) or update.new is None:
            return pushed_changes(checkout, event, branch)
        event = RequestEvent(target=target, branch=update.branch, source=update.new, source_ref=update.ref)
    elif event.target is None:
        event = event._replace(target=target)
    elif target and target != event.target:
        source = event.source or event.result
        event = event._replace(target=target, source=source, base=None, result=None, queued=False)
    return request_changes(checkout, event._replace(branch=branch or event.branch))


def _read_job(repo: Repository) -> Job | None:
    return next((read(repo) for variable, read in _SERVICES.items() if os.environ.get(variable) == "true"), None)


def _unknown_service(repo: Repository) -> UsageError:
    target = "main"
    with suppress(CannotCheckError):
        target = default_branch(repo)
    return UsageError(
        "--ci knows GitHub Actions, Gitea Actions and GitLab CI, and this is none of them",
        "in a clone with every branch and its history, name the change: "
        f"forge-hooks check --range {quote(f'origin/{target}..HEAD')}",
    )
