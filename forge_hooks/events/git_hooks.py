"""Reads what a git hook is told: its input from git, or the variables of the pre-commit framework or prek."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from forge_hooks.errors import UsageError
from forge_hooks.events.push import Push, RefUpdate, build_push, is_first_push, needed_branches
from forge_hooks.git.branches import STORE_BRANCH, Branches, local_branches, tracked_branches
from forge_hooks.git.objects import OBJECT_ID, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import resolve
from forge_hooks.policy.lookup import last_valid_policy

_MAX_SYMBOLIC_REF_DEPTH = 5  # As in git.
_PRE_PUSH = re.compile(rf".+ (?P<new>{OBJECT_ID}) (?P<ref>[^ ]+) (?P<old>{OBJECT_ID})")
_PRE_RECEIVE = re.compile(rf"(?P<old>{OBJECT_ID}) (?P<new>{OBJECT_ID}) (?P<ref>[^ ]+)")


def pre_receive(repo: Repository, stdin: bytes) -> Push:
    """The push that a server is receiving."""
    updates = _parse_updates(stdin, _PRE_RECEIVE, "OLD NEW REF")
    updates = [update for update in updates if not _is_giteas_copy_of_request(update)]
    push = build_push(repo, [_follow_symbolic_ref(repo, update) for update in updates], local_branches(repo))
    if os.environ.get("GITEA_PUSH_TRIGGER") != "pr-merge-to-base":
        return push
    number = os.environ.get("GITEA_PR_INDEX") or "NUMBER"  # Gitea 1.25 does not give it.
    return push._replace(changes=[replace(one, push=one.push._replace(merged_request=number)) for one in push.changes])


def pre_push(repo: Repository, stdin: bytes, remote: str, url: str | None) -> Push:
    """The push that a clone is about to send."""
    from forge_hooks.git.remote import remote_branches

    updates = _parse_updates(stdin, _PRE_PUSH, "LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID")
    # The last fetch may be old, or may never have happened, and the server checks against what it has now.
    before = remote_branches(repo, remote, url) if updates else Branches({}, (), remote)
    return _outgoing_push(repo, updates, before, url or remote)


def _outgoing_push(repo: Repository, updates: Sequence[RefUpdate], before: Branches, url: str) -> Push:
    """A push from a clone. First fetches the commits and review records that the check needs and the clone lacks."""
    needs_store = any(update.branch == STORE_BRANCH for update in updates)
    if is_first_push(updates, before):
        _fetch_missing(repo, url, before, before.tips)
    else:
        _fetch_missing(repo, url, before, [before.default()])
        policy = last_valid_policy(repo, before.tips[before.default()]).policy
        _fetch_missing(repo, url, before, needed_branches(updates, before, policy) - {before.default()})
        _fetch_missing(repo, url, before, _moved_branches_built_on(repo, updates, before))
        needs_store = needs_store or bool(policy.reviewers)
    if needs_store and before.store:
        from forge_hooks.review.store.sync import fetch_store

        fetch_store(repo, before.remote or url, before.store)
    return build_push(repo, updates, before, address=url)


def _moved_branches_built_on(repo: Repository, updates: Sequence[RefUpdate], before: Branches) -> list[str]:
    """The branches that had some of the pushed commits at the last fetch, and have moved since.

    Only their current tips show whether the remote still has those commits.
    """
    missing = {name for name, tip in before.tips.items() if repo.kind(tip) is None}
    if not missing or before.remote is None or before.remote not in repo.remotes():
        return []
    stale = {name: tip for name, tip in tracked_branches(repo, before.remote).tips.items() if name in missing}
    heads = [head for update in updates if update.new and repo.kind(head := repo.peel(update.new)) == "commit"]
    if not stale or not heads:
        return []
    present = [tip for name, tip in before.tips.items() if name not in missing]
    unpublished = set(repo.commits(heads, present))
    return [name for name, tip in stale.items() if not unpublished.isdisjoint(repo.commits(tip, present))]


def _fetch_missing(repo: Repository, url: str, before: Branches, branches: Iterable[str]) -> None:
    from forge_hooks.git.remote import fetch, is_fetched

    if missing := [f"refs/heads/{name}" for name in branches if not is_fetched(repo, before.tips[name])]:
        fetch(repo, url, missing)


def _is_giteas_copy_of_request(update: RefUpdate) -> bool:
    """Gitea itself pushes a fork's branch to refs/pull/N/head. Only the server can set that variable.

    A refusal would reach nobody: the request would fail to open, or go on showing old content. Its merge is checked.
    """
    return update.ref.startswith("refs/pull/") and os.environ.get("GITEA_INTERNAL_PUSH") == "true"


def _follow_symbolic_ref(repo: Repository, update: RefUpdate) -> RefUpdate:
    # A push to an alias such as master -> main moves main, so it has to meet main's rules.
    ref = update.ref
    for _ in range(_MAX_SYMBOLIC_REF_DEPTH):
        if (target := repo.symbolic_ref(ref)) is None:
            break
        ref = target
    return update._replace(ref=ref)


def _parse_updates(stdin: bytes, pattern: re.Pattern[str], expected_format: str) -> list[RefUpdate]:
    updates = []
    for line in filter(None, decode_name(stdin).replace("\r\n", "\n").split("\n")):
        match = pattern.fullmatch(line)
        if match is None:
            raise UsageError(
                f"the hook's input is not `{expected_format}`: {line[:200]}", "pass git's input on unchanged"
            )
        old, new = (match[side] if match[side].strip("0") else None for side in ("old", "new"))
        updates.append(RefUpdate(match["ref"], old, new))
    return updates


def framework_push(repo: Repository) -> Push | None:
    """The push that the framework describes, which is only its first ref. None outside a push.

    PRE_COMMIT_FROM_REF is not used: after a rebase, that range includes upstream's commits.
    """
    ref = os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    if not ref:
        return None
    from forge_hooks.git.remote import remote_branches, remote_ref

    url = os.environ.get("PRE_COMMIT_REMOTE_URL")
    remote = os.environ.get("PRE_COMMIT_REMOTE_NAME") or url or "origin"
    new = resolve(repo, os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD")
    before = remote_branches(repo, remote, url)
    update = RefUpdate(ref if ref.startswith("refs/") else f"refs/heads/{ref}", None, new)
    old = before.store if update.branch == STORE_BRANCH else before.tips.get(update.branch or "")
    if update.ref.startswith("refs/tags/"):
        old = remote_ref(repo, url or remote, update.ref)
    return _outgoing_push(repo, [update._replace(old=old)], before, url or remote)


def framework_range() -> str | None:
    """The range given by `--from-ref` and `--to-ref`, if any."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return f"{start}..{end}" if start and end else None


def is_committing() -> bool:
    """Whether `git commit` started this run, as opposed to `pre-commit run`."""
    return "GIT_INDEX_FILE" in os.environ
