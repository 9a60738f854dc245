"""GitLab CI: the predefined variables."""

import os

from forge_hooks.events.ci.job import Job, Pushed, Request, commit_id, required
from forge_hooks.events.push import RefUpdate

_ACCESS_FIX = "let the job's token read the repository, and keep GIT_STRATEGY at `fetch` or `clone`"
_FORK_FIX = "a fork's job cannot read a private parent project; have a member of the parent run the pipeline there"


def read_job() -> Job:
    job = Job(_event(), _find("CI_DEFAULT_BRANCH"), _ACCESS_FIX, spare_url=_find("CI_REPOSITORY_URL"))
    parent, own = _find("CI_MERGE_REQUEST_PROJECT_ID"), _find("CI_PROJECT_ID")
    if parent and own and parent != own:
        # The pipeline runs in a fork, whose branches and policy are its author's to choose.
        return Job(job.event, None, _FORK_FIX, upstream=f"{_text('CI_MERGE_REQUEST_PROJECT_URL')}.git")
    return job


def _event() -> Pushed | Request:
    tip = required(_commit("CI_COMMIT_SHA"), "CI_COMMIT_SHA")
    started_by = _find("CI_PIPELINE_SOURCE") or "push"
    if started_by == "merge_request_event" or _find("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        return _merge_request(tip)
    if target := _find("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"):
        branch = _find("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME")
        return Request(target, branch, tip, base=_commit("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA"))
    tag, old = _find("CI_COMMIT_TAG"), _commit("CI_COMMIT_BEFORE_SHA")
    ref = f"refs/tags/{tag}" if tag else f"refs/heads/{_find('CI_COMMIT_BRANCH') or _text('CI_COMMIT_REF_NAME')}"
    return Pushed(RefUpdate(ref, old, tip), manual=old is None and started_by != "push")


def _merge_request(tip: str) -> Request:
    request = Request(
        target=_text("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        branch=_text("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
        source=tip,
        base=_commit("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
    )
    # These two are set only where the pipeline's commit is a merge that GitLab made.
    base, source = _commit("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), _commit("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
    if base is None:
        return request
    in_train = _find("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train"
    return request._replace(source=source or tip, base=base, result=tip, queued=in_train)


def _find(name: str) -> str | None:
    return os.environ.get(name) or None


def _text(name: str) -> str:
    return required(_find(name), name)


def _commit(name: str) -> str | None:
    return commit_id(_find(name), name)
