"""Looks up pinned commits in their repositories: from the cache where it can, else with one job a repository."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from forge_hooks.dependencies.sources import address_or_none, repository_of
from forge_hooks.registry import cache
from forge_hooks.registry.model import CannotTellError, NoAnswerError
from forge_hooks.util.addresses import FORGES

if TYPE_CHECKING:
    from forge_hooks.git.other_repository import RemoteHistory

_THREADS = 8
_TRIES = 3
_HOST = r"[a-z0-9][a-z0-9.-]*"
_PATH = r"\w[\w.~+%/-]*|[.~][\w~+%-][\w.~+%/-]*"
_CANNOT_TELL = {
    "no-git": "looking up their commits needs git on the PATH",
    "protocol": "your git settings forbid their repository's protocol",
    "no-login": "their repository is private or does not exist, and git has no login for it here",
    # Forges give one answer for both, and a package's download may need no access to its repository.
    "hidden": "their repository does not exist, or git's login may not see it",
    "redirect": "their repository redirects to another address, which should be written in its place",
    "no-filter": "their repository's server cannot send commits without files (uploadpack.allowFilter)",
    "too-large": "their repository's history is too large to fetch in time",
}
_CAUSES = {
    "login": "{host} refused git's login",
    "slow": "{host} did not answer git in time",
    "busy": "{host} is overloaded or down",
    "other": "git could not read the repository on {host}",
}

Verdict = Literal["found", "on-no-ref", "left-the-branches"]


class Remote(NamedTuple):
    host: str
    urls: tuple[str, ...]
    """Spellings of one address, to try in order."""


class Question(NamedTuple):
    remote: Remote
    commit: str
    earlier: tuple[str, ...]
    """The commits of this repository that the base had."""

    @property
    def cache_key(self) -> cache.Key:
        return "commit", self.remote.urls[0], self.commit, *self.earlier


def remote_of(location: str) -> Remote | None:
    """The address is built anew from its checked parts, so no text of the change becomes an option or a transport."""
    address = address_or_none(location)
    if not address or re.match(r"(?i)(?:hg|svn|bzr)\+", location):
        return None
    repository = repository_of(address)
    host, is_forge = repository.host, repository.host in FORGES
    # pip writes the revision after the path.
    path = "/".join(repository.segments if is_forge else address.segments).partition("@")[0]
    if not (re.fullmatch(_HOST, host) and re.fullmatch(_PATH, path, re.ASCII)) or _leaves_folder(path):
        return None
    server = f"{host}:{address.port}" if address.port else host
    if is_forge and not address.port:
        # npm locks public repositories with ssh, for which a CI job has no key.
        suffix = ".git" if host == "gitlab.com" and not path.endswith(".git") else ""
        https = f"https://{host}/{path}{suffix}"
        return Remote(host, (https, f"ssh://git@{host}/{path}") if address.scheme == "ssh" else (https,))
    if address.scheme == "ssh":
        user = re.match(r"(?:git\+)?(?:ssh://)?(\w[\w.-]*@)", location, re.ASCII)
        is_from_home = re.match(rf"(?i)(?:[\w+]+://)?[^/@]*@{re.escape(host)}:(?!/|\d+/)", location)
        login = f"{user[1] if user else ''}{server}"
        return Remote(host, (f"{login}:{path}" if user and is_from_home else f"ssh://{login}/{path}",))
    url = f"{address.scheme}://{server}/{path}"
    # GitLab redirects to the name with `.git`.
    return Remote(host, (url,) if path.endswith(".git") else (url, f"{url}.git"))


def _leaves_folder(path: str) -> bool:
    """With its revision cut off, `allowed/..@v1` would lead out of what the policy allows."""
    return bool(re.search(r"(?i)(?:^|/)(?:\.|%2e){2}$", path))


def look_up(questions: Sequence[Question], give_up_at: float | None) -> dict[Question, Verdict | NoAnswerError]:
    """Only a commit that was found is cached, so a refusal is never based on the cache."""
    cached = cache.load(question.cache_key for question in questions)
    answers: dict[Question, Verdict | NoAnswerError] = {}
    groups = defaultdict(list)
    for question in dict.fromkeys(questions):
        if entry := cached.get(question.cache_key):
            answers[question] = "found"
        if not (entry and entry.is_fresh):
            groups[question.remote].append(question)
    if not groups:
        return answers

    from forge_hooks.registry.parallel import run_all

    # Each job ends its own git in time, and the extra second lets it clean up.
    results = run_all(
        [partial(_ask, each, give_up_at) for each in groups.values()], _THREADS, give_up_at and give_up_at + 1
    )
    updates: dict[cache.Key, object] = {}
    for (remote, group), result in zip(groups.items(), results, strict=True):
        for question in group:
            answer = result[question] if result else _error("slow", remote)
            if isinstance(answer, NoAnswerError):
                answers.setdefault(question, answer)
            else:
                answers[question], updates[question.cache_key] = answer, answer == "found" or None
    cache.store(updates)
    return answers


def _ask(questions: list[Question], give_up_at: float | None) -> dict[Question, Verdict | NoAnswerError]:
    from forge_hooks.git.other_repository import RemoteError, remote_history

    remote = questions[0].remote
    verdicts: dict[Question, Verdict | NoAnswerError] = {}
    urls, tries, failure = list(remote.urls), 1, "slow"
    while urls and time.monotonic() < (give_up_at or float("inf")):
        try:
            # A forge redirects only a renamed repository, and only within itself.
            with remote_history(urls[0], give_up_at, follows_redirects=remote.host in FORGES) as history:
                # The tips come first, since they need no fetch that could fail.
                for question in sorted(questions, key=lambda each: not history.is_tip(each.commit)):
                    verdicts[question] = verdicts.get(question) or _verdict(history, question)
            break
        except RemoteError as error:
            # Another spelling's "not found" says nothing new about a repository that asked for a login.
            failure = failure if failure in ("no-login", "login") else error.failure
        if failure == "busy" and tries < _TRIES:
            time.sleep(0.2 * tries)
            tries += 1
        else:
            urls = urls[1:] if failure in ("no-login", "login", "hidden", "redirect") else []
    return {question: verdicts.get(question) or _error(failure, remote) for question in questions}


def _verdict(history: "RemoteHistory", question: Question) -> Verdict:
    commit = question.commit
    if (history.is_tip(commit) and not question.earlier) or history.is_on_branch(commit):
        return "found"
    if not history.is_on_tag(commit):
        return "on-no-ref"
    # Some projects tag a built commit that is on no branch, but they do so for every release.
    return "left-the-branches" if any(map(history.is_on_branch, question.earlier)) else "found"


def _error(failure: str, remote: Remote) -> NoAnswerError:
    if failure in _CANNOT_TELL:
        return CannotTellError(_CANNOT_TELL[failure])
    fix = (
        "correct git's login; if that login cannot read it, run: "
        "forge-hooks allow --package NAME --code registry-unreachable --reason 'private repository'"
    )
    return NoAnswerError(_CAUSES[failure].format(host=remote.host), fix if failure == "login" else None)
