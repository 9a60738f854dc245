"""GitHub Actions: the event file and the variables."""

import json
import os
import re
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.events.ci.job import NAME_THE_RANGE, Job, Pushed, Request, commit_id, required
from forge_hooks.events.push import RefUpdate

_ACCESS_FIX = (
    "use the forge-hooks action, which brings the job's token, or give actions/checkout `fetch-depth: 0` "
    "or `persist-credentials: true`; the job needs `contents: read`"
)


class _Payload:
    def __init__(self, file: str) -> None:
        try:
            self._document = json.loads(Path(file).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise CannotCheckError(f"cannot read the event file {file}: {error}", NAME_THE_RANGE) from error

    def find(self, key: str) -> str | None:
        value = self._document
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return str(value) if isinstance(value, str | int) else None

    def text(self, key: str) -> str:
        return required(self.find(key), f"{key} in the event")

    def commit(self, key: str) -> str | None:
        return commit_id(self.text(key), f"the event's {key}")

    def existing_commit(self, key: str) -> str:
        return required(self.commit(key), f"{key} in the event")


def read_job() -> Job:
    name, payload = _variable("GITHUB_EVENT_NAME"), _Payload(_variable("GITHUB_EVENT_PATH"))
    event: Pushed | Request
    if name.startswith("pull_request"):
        event = _pull_request(payload, name)
    elif name == "merge_group":
        event = _merge_group(payload)
    elif name == "push":
        event = Pushed(RefUpdate(payload.text("ref"), payload.commit("before"), payload.commit("after")))
    else:
        tip = commit_id(_variable("GITHUB_SHA"), "GITHUB_SHA")
        event = Pushed(RefUpdate(_variable("GITHUB_REF"), None, tip), manual=True)
    return Job(event, payload.find("repository.default_branch"), _ACCESS_FIX, full_checkout_is_current=True)


def _pull_request(payload: _Payload, name: str) -> Request:
    # Under pull_request_target, GITHUB_SHA is the default branch, and merge_commit_sha is often an earlier push's.
    merge = None if name == "pull_request_target" else commit_id(os.environ.get("GITHUB_SHA"), "GITHUB_SHA")
    return Request(
        target=payload.text("pull_request.base.ref"),
        branch=payload.text("pull_request.head.ref"),
        source=payload.existing_commit("pull_request.head.sha"),
        source_ref=_head_ref(payload.find("pull_request.number")),
        base=commit_id(payload.find("pull_request.base.sha"), "the event's pull_request.base.sha"),
        result=merge,
    )


def _merge_group(payload: _Payload) -> Request:
    # Only the name of the queue's branch says which pull request this is.
    entry = re.search(r"/pr-(\d+)-[0-9a-f]+$", payload.find("merge_group.head_ref") or "")
    return Request(
        target=payload.text("merge_group.base_ref").removeprefix("refs/heads/"),
        branch=None,
        source=None,
        source_ref=_head_ref(entry[1] if entry else None),
        base=payload.existing_commit("merge_group.base_sha"),
        result=payload.existing_commit("merge_group.head_sha"),
        queued=True,
    )


def _head_ref(number: str | None) -> str | None:
    return f"refs/pull/{number}/head" if number and number.isdecimal() else None


def _variable(name: str) -> str:
    return required(os.environ.get(name), name)
