"""Gets the published versions of locked packages: from the cache where it can, else with one job a package."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from forge_hooks.registry import cache
from forge_hooks.registry.matching import match
from forge_hooks.registry.model import ANY_VERSION, Answer, ListedFile, LockedFile, NoAnswerError, Release
from forge_hooks.registry.protocols.base import BaseRegistry

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client

TOO_SLOW = "the registry did not answer in time"


class Question(NamedTuple):
    """Does one of these registries have this version, with these files?"""

    registry: BaseRegistry
    urls: tuple[str, ...]
    name: str
    version: str
    files: list[LockedFile]
    too_new_after: float = math.inf
    package_too_new_after: float = math.inf

    def needs_history(self, release: Release) -> bool:
        """Whether another version has to be named: the newest one, or one that is old enough."""
        return self.version == ANY_VERSION or any((file.published or 0) > self.too_new_after for file in release.files)

    def needs_first_date(self, release: Release) -> bool:
        """Whether only an earlier version could show that the package is old enough."""
        is_young = any((file.published or 0) > self.package_too_new_after for file in release.files)
        return is_young and release.first_published is None

    @property
    def cache_key(self) -> cache.Key:
        return "release", self.registry.osv_name, *self.urls, self.name, self.version


ClientFactory = Callable[[BaseRegistry, bool], "Client"]
"""Takes a registry, and whether the packages to ask about are internal."""


def look_up(questions: Sequence[Question], client_for: ClientFactory, give_up_at: float | None) -> list[Answer]:
    """The answer to each question, in order. `client_for` is called only if something has to be requested."""
    cached = cache.load(question.cache_key for question in questions)
    answers: list[Answer] = []
    groups: defaultdict[tuple[BaseRegistry, tuple[str, ...], str], list[int]] = defaultdict(list)
    for number, question in enumerate(questions):
        entry = cached.get(question.cache_key)
        release = _release_from(entry) if entry else None
        # A release can gain files, so a refusal is never based on the cache.
        answers.append(release if _agrees(question, release) else None)
        if not (entry and entry.is_fresh and release and answers[number]) or question.needs_history(release):
            groups[question.registry, question.urls, question.name].append(number)
    if not groups:
        return answers

    from forge_hooks.registry.parallel import run_all

    shared_client = functools.cache(functools.partial(_client_or_error, client_for))
    jobs = [
        functools.partial(_ask, shared_client(registry, registry.is_internal(name)), [questions[n] for n in numbers])
        for (registry, _, name), numbers in groups.items()
    ]
    results = run_all(jobs, min(registry.max_requests for registry, _, _ in groups), give_up_at)
    updates: dict[cache.Key, object] = {}
    for numbers, result in zip(groups.values(), results, strict=True):
        for number, answer in zip(numbers, result or [NoAnswerError(TOO_SLOW)] * len(numbers), strict=True):
            if not isinstance(answer, NoAnswerError):
                answers[number] = answer
                updates[questions[number].cache_key] = answer and (answer.files, answer.first_published, answer.source)
            elif answers[number] is None:
                answers[number] = answer
    cache.store(updates)
    return answers


def _client_or_error(client_for: ClientFactory, registry: BaseRegistry, is_internal: bool) -> "Client | NoAnswerError":
    try:
        return client_for(registry, is_internal)
    except NoAnswerError as error:
        return error


def _ask(client: "Client | NoAnswerError", questions: list[Question]) -> list[Answer]:
    """Ask about one package's versions. A later registry is asked only about those that are still undecided."""
    if isinstance(client, NoAnswerError):
        return [client] * len(questions)
    registry, urls, name = questions[0][:3]
    releases: dict[str, Release] = {}
    without_release: dict[str, NoAnswerError | None] = {}
    failure = None
    for source, url in enumerate(urls):
        wanted: dict[str, set[str]] = defaultdict(set)
        for question in questions:
            if question.version not in without_release and not _is_decided(question, releases.get(question.version)):
                wanted[question.version].update(file.name for file in question.files)
        if not wanted:
            break
        try:
            for version, release in registry.fetch(client, url, name, wanted).items():
                if not isinstance(release, Release):
                    without_release[version] = release
                    continue
                earlier = releases.get(version)
                question = next(one for one in questions if one.version == version)
                is_needed = question.needs_history(release)
                if not release.history and (is_needed or question.needs_first_date(release)):
                    release = _with_other_versions(client, url, question, release)
                release = release._replace(source=source, history=release.history if is_needed else {})
                releases[version] = earlier._replace(files=earlier.files + release.files) if earlier else release
        except NoAnswerError as error:
            failure = error
            # Going on would send a private package's name to the next registry, and trust its answer.
            if not registry.is_skipped_on_error(url):
                break
    answers = [releases.get(question.version) for question in questions]
    return [
        release if _is_decided(question, release) else failure or without_release.get(question.version, release)
        for question, release in zip(questions, answers, strict=True)
    ]


def _with_other_versions(client: "Client", url: str, question: Question, release: Release) -> Release:
    """Their dates can show that a package is old, but not that it is new: it may have lived long without a tag."""
    try:
        history = question.registry.dates_of_versions(client, url, question.name)
    except NoAnswerError:
        return release
    old = (date for date in history.values() if date and date <= question.package_too_new_after)
    return release._replace(history=history, first_published=release.first_published or min(old, default=None))


def _is_decided(question: Question, release: Release | None) -> bool:
    return _agrees(question, release) if question.registry.combines_registries else release is not None


def _agrees(question: Question, release: Release | None) -> bool:
    return release is not None and match(question.files, release).agrees


def _release_from(entry: cache.Cached) -> Release | None:
    """None if the entry is damaged. Hashes and dates do not change, but a yank is believed only while it is fresh."""
    try:
        files, first_published, source = entry.value
        return Release(
            [
                ListedFile(
                    str(name),
                    dict(hashes),
                    published and float(published),
                    withdrawn if entry.is_fresh else None,
                    bool(has_provenance),
                    bool(has_script),
                    needs and list(map(str, needs)),
                )
                for name, hashes, published, withdrawn, has_provenance, has_script, needs in files
            ],
            first_published and float(first_published),
            source=int(source),
        )
    except (ValueError, TypeError):
        return None
