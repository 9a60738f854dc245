"""What a CI service says about a job, in terms that are the same for every service."""

import os
import re
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.push import RefUpdate
from forge_hooks.git.objects import OBJECT_ID
from forge_hooks.git.repository import Repository

NAME_THE_RANGE = "name the change yourself: forge-hooks check --range origin/main..HEAD"


class Pushed(NamedTuple):
    update: RefUpdate
    manual: bool = False
    """A run by hand or by the clock: nothing was pushed, so there is no old tip."""
    doubtful: bool = False
    """The service gives no old tip, which it also does for refs that had one."""


class Request(NamedTuple):
    """A pull request, a merge request, or an entry in a merge queue."""

    target: str | None
    branch: str | None
    source: str | None
    """The author's tip. A merge queue may not tell it."""
    source_ref: str | None = None
    """Where the remote keeps that tip, for a fork too."""
    base: str | None = None
    """The target as the event records it, which can be out of date."""
    result: str | None = None
    """The service's own merge, where it claims to have one."""
    queued: bool = False
    """`base` and `result` are what will land, though `base` may be an entry that is still ahead in the queue."""


class Job(NamedTuple):
    event: Pushed | Request
    default_branch: str | None
    access_fix: str
    """What to do when the remote cannot be reached."""
    upstream: str | None = None
    """The repository that the change goes to, where the checkout is of a fork."""
    spare_url: str | None = None
    """The checkout's own repository with the job's credentials."""


def variable(name: str) -> str | None:
    return os.environ.get(name) or None


def commit_variable(name: str) -> str | None:
    return commit_id(variable(name), name)


def checked_out_ref(repo: Repository) -> str | None:
    branch = repo.current_branch()
    return branch and f"refs/heads/{branch}"


def commit_id(value: str | None, name: str) -> str | None:
    """None for an empty value, and for the zeros that stand for an absent ref."""
    if value and not re.fullmatch(OBJECT_ID, value):
        raise CannotCheckError(f"{name} is not a commit id: {value[:80]}", NAME_THE_RANGE)
    return value if value and value.strip("0") else None


def required(value: str | None, name: str) -> str:
    if not value:
        raise CannotCheckError(f"the CI service does not give {name}", NAME_THE_RANGE)
    return value
