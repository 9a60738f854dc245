"""Reads a GitHub Actions job from its event file and variables. Gitea Actions gives the same ones."""

import json
import re
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.job import (
    USE_RANGE_FIX,
    Job,
    PushEvent,
    RequestEvent,
    checked_out_ref,
    commit_id,
    commit_variable,
    required,
    variable,
)
from forge_hooks.events.push import RefUpdate
from forge_hooks.git.repository import Repository

_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<target>.+)/pr-(?P<number>\d+)-[0-9a-f]+$")
_ACCESS_FIX = (
    "use the forge-hooks action, which brings the job's token, or give actions/checkout `fetch-depth: 0` "
    "or `persist-credentials: true`; the job needs `contents: read`"
)


class _Payload:
    """The event file's JSON. Keys are dotted paths, such as `pull_request.head.sha`."""

    def __init__(self, file: str) -> None:
        try:
            self._document = json.loads(Path(file).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise CannotCheckError(f"cannot read the event file {file}: {error}", USE_RANGE_FIX) from error

    def find(self, key: str) -> str | None:
        value = self._document
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return str(value) if isinstance(value, str | int) else None

    def optional_commit(self, key: str) -> str | None:
        return commit_id(self.find(key), f"the event's {key}")

    def ref_tip(self, key: str) -> str | None:
        """The commit at a required key. None if it is all zeros, which means that the ref is absent."""
        required(self.find(key), f"{key} in the event")
        return self.optional_commit(key)

    def commit(self, key: str) -> str:
        return required(self.optional_commit(key), f"{key} in the event")


def read_job(repo: Repository) -> Job:
    name, payload = _required_variable("GITHUB_EVENT_NAME"), _Payload(_required_variable("GITHUB_EVENT_PATH"))
    event: PushEvent | RequestEvent
    if name.startswith("pull_request"):
        event = _pull_request(payload, name)
    elif name == "merge_group":
        event = _merge_group(payload)
    elif name == "push":
        old, new = payload.ref_tip("before"), payload.ref_tip("after")
        ref = payload.find("ref") or variable("GITHUB_REF") or checked_out_ref(repo)
        event = PushEvent(RefUpdate(required(ref, "ref in the event"), old, new))
    else:
        tip = required(commit_variable("GITHUB_SHA"), "GITHUB_SHA")
        event = PushEvent(RefUpdate(_required_variable("GITHUB_REF"), None, tip), manual=True)
    return Job(event, payload.find("repository.default_branch"), _ACCESS_FIX)


def _pull_request(payload: _Payload, name: str) -> RequestEvent:
    # A stack's requests all land on the stack's base, and GitHub counts their checks for that branch.
    base = "pull_request.stack.base" if payload.find("pull_request.stack.base.ref") else "pull_request.base"
    # Under pull_request_target, GITHUB_SHA is the default branch, and merge_commit_sha is often an earlier push's.
    return RequestEvent(
        target=payload.find(f"{base}.ref") or variable("GITHUB_BASE_REF"),
        branch=payload.find("pull_request.head.ref") or variable("GITHUB_HEAD_REF"),
        source=payload.commit("pull_request.head.sha"),
        source_ref=_head_ref(payload.find("pull_request.number") or payload.find("number")),
        base=payload.optional_commit(f"{base}.sha"),
        result=None if name == "pull_request_target" else commit_variable("GITHUB_SHA"),
    )


def _merge_group(payload: _Payload) -> RequestEvent:
    # Only the name of the queue's branch says which pull request this is.
    entry = _QUEUE_BRANCH.search(payload.find("merge_group.head_ref") or variable("GITHUB_REF") or "")
    target = payload.find("merge_group.base_ref") or (entry["target"] if entry else None)
    return RequestEvent(
        target=target and target.removeprefix("refs/heads/"),
        branch=None,
        source=None,
        source_ref=_head_ref(entry["number"] if entry else None),
        base=payload.commit("merge_group.base_sha"),
        result=payload.commit("merge_group.head_sha"),
        queued=True,
    )


def _head_ref(number: str | None) -> str | None:
    return f"refs/pull/{number}/head" if number and number.isdecimal() else None


def _required_variable(name: str) -> str:
    return required(variable(name), name)
