"""What a reviewer is told beside the diff: why the change was made, how its checks went, and earlier findings."""

from collections.abc import Sequence
from typing import Any

from forge_hooks.git.history import commit_details
from forge_hooks.review.approval.rejections import findings_in
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.secrets.hiding import hide_secrets
from forge_hooks.tasks.records.outcomes import Outcome, Outcomes
from forge_hooks.util.text import escape_surrogates

Background = dict[str, list[dict[str, Any]]]

_MAX_ITEMS = 50
_MAX_TEXT = 4000


def tasks_behind(request: ReviewRequest) -> list[tuple[Outcome, set[str]]]:
    """The passes that made the change's content in this repository, each with its paths."""
    content = {file.path: file.new.id if file.new else "" for file in request.change.files}
    return list(Outcomes(request.repo.shared_state_dir).about(content))


def background_of(request: ReviewRequest, paths: Sequence[str]) -> Background:
    repo, change = request.repo, request.change
    tip = change.head or repo.head()
    commits = repo.commits(tip, [change.base] if change.base else [])[:_MAX_ITEMS] if tip else []
    findings = [
        {"id": finding.short_id, "path": escape_surrogates(path), "line": finding.details.line}
        | {"text": _shown(finding.details.text)}
        for path in paths
        for rejection in request.review.rejections_of(path).rejections
        for finding in findings_in(rejection)
        if finding.details.path == path
    ]
    return {
        "tasks": [
            {
                "name": _shown(outcome.name),
                "brief": outcome.brief and _shown(outcome.brief),
                "checks": [{"name": name, "status": status} for name, status in outcome.checks.items()],
            }
            for outcome, _ in tasks_behind(request)[:_MAX_ITEMS]
        ],
        "commits": [{"id": each, "message": _shown(commit_details(repo, each).message)} for each in reversed(commits)],
        "earlier_findings": findings[-_MAX_ITEMS:],
    }


def _shown(text: str) -> str:
    return escape_surrogates(hide_secrets(text).strip()[:_MAX_TEXT])
