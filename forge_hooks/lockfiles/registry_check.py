"""Asks the registries about the packages that a change adds or alters (in an audit, all), and applies the rules."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

from forge_hooks.codes.model import Code
from forge_hooks.codes.registry import NOT_VERIFIED, PACKAGE_TOO_NEW, VERSION_TOO_NEW
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.findings import Finding, Fix
from forge_hooks.lockfiles import registry_rules as rules
from forge_hooks.lockfiles.base import FileBase
from forge_hooks.lockfiles.commit_rules import NewCommits, not_in_repository
from forge_hooks.lockfiles.malware_check import MalwareCheck
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.lockfiles.registry_packages import NewPackages, locked_packages
from forge_hooks.lockfiles.trust import Exceptions
from forge_hooks.lockfiles.upgrade_rules import Upgrades
from forge_hooks.policy.model import VerifyPolicy
from forge_hooks.registry import commits
from forge_hooks.registry.lookup import Question, look_up
from forge_hooks.registry.matching import match
from forge_hooks.registry.model import (
    ANY_VERSION,
    Answer,
    CannotTellError,
    LockedPackage,
    NoAnswerError,
    NotAskedError,
    Release,
    Source,
    Sources,
)
from forge_hooks.registry.protocols.base import BaseRegistry
from forge_hooks.registry.verification import Verification, Verified
from forge_hooks.util.text import count, join_with_ellipsis

_Refused = Callable[[Lockfile, FileBase | None], set[tuple[str, str]]]
"""Gives the names and versions of a file's packages whose address the policy refuses."""
_Untrusted = Callable[[Lockfile, FileBase | None], set[str]]
"""Gives the addresses in a file that git may not contact."""
_NAMES_SHOWN = 5
_NOT_FOR_OSV = (
    "OSV is not asked about a private registry's packages "
    "(under [lockfiles.verify], list that registry in `mirrors`, or your own packages in `internal`)"
)


class _Asked(NamedTuple):
    package: LockedPackage
    base: FileBase | None
    question: Question
    urls: tuple[str, ...]
    """The package's own registries. The question may go to their mirrors."""
    mirror_fix: str | None
    """How to have a mirror asked that was left aside."""
    may_be_elsewhere: bool
    osv_waits: bool
    """Only the registry's answer tells whether OSV may be asked, or about which version."""
    earlier_version: str | None
    """The base's version, if this one is an upgrade of it."""

    def about_earlier(self, source: int) -> Question | None:
        registry, urls, name = self.question[:3]
        if not (self.earlier_version and registry.describes_versions):
            return None
        return Question(registry, (urls[source],), name, self.earlier_version, [])


def verify(
    verification: Verification,
    refused_in: _Refused,
    untrusted_in: _Untrusted,
    files: LockfileSet,
    locks: Sequence[tuple[Lockfile, FileBase | None]],
) -> Verified:
    """Each lockfile comes with its base, or with None in an audit."""
    if verification.result is None:
        with closing(RegistryAccess(verification.policy, files, verification.give_up_at)) as access:
            verification.result = _RegistryCheck(verification, access, files).run(refused_in, untrusted_in, locks)
    return verification.result


def verify_packages(
    verification: Verification,
    access: RegistryAccess,
    files: LockfileSet,
    packages: Sequence[tuple[LockedPackage, Sources]],
    base: FileBase,
) -> Verified:
    """For packages that no file records, each with the registries that it would come from."""
    check = _RegistryCheck(verification, access, files)
    return check.ask([asked for package, sources in packages for asked in check.prepare(package, base, sources)])


class _RegistryCheck:
    def __init__(self, verification: Verification, access: RegistryAccess, files: LockfileSet) -> None:
        self._files = files
        self._new_packages = NewPackages(files)
        self._upgrades = Upgrades()
        self._verification = verification
        self._settings = verification.policy.verify or VerifyPolicy()
        self._access = access
        self._exceptions = Exceptions(verification.policy.exceptions, ignore_case=False)
        self._result = Verified(defaultdict(list), defaultdict(set), {}, [])
        self._not_verified: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._malware = MalwareCheck(self._settings, access, is_strict=verification.is_strict)
        self._too_new: defaultdict[Lockfile, list[rules.TooNew]] = defaultdict(list)
        self._registries_of = cache(self._locked_registries)

    def run(
        self, refused_in: _Refused, untrusted_in: _Untrusted, locks: Sequence[tuple[Lockfile, FileBase | None]]
    ) -> Verified:
        asked: list[_Asked] = []
        for lock, base in locks:
            if packages := self._new_packages.of(lock, base):
                refused = refused_in(lock, base)
                for key, artifacts in packages.items():
                    package = LockedPackage(lock, *key, artifacts)
                    if key not in refused:
                        asked += self.prepare(package, base)
                    elif self._verification.is_strict:
                        # In a clone's hook, the finding about the source says enough.
                        self._skip(package, "the policy refuses their source")
        # Half of the time, if the registries need the rest.
        self._look_up_commits(
            untrusted_in, locks, self._verification.halfway() if asked else self._verification.give_up_at
        )
        return self.ask(asked)

    def _look_up_commits(
        self, untrusted_in: _Untrusted, locks: Sequence[tuple[Lockfile, FileBase | None]], give_up_at: float | None
    ) -> None:
        new_commits, asked = NewCommits(), []
        for lock, base in locks:
            if (pins := list(new_commits.of(lock, base))) and not self._files.is_sample(lock):
                untrusted = untrusted_in(lock, base)
                asked += [
                    (package, question) for package, question in pins if package.artifacts[0].address not in untrusted
                ]
        answers = commits.look_up([question for _, question in asked], give_up_at) if asked else {}
        for package, question in asked:
            if isinstance(answer := answers[question], CannotTellError):
                # A git dependency is already named, for coming from no registry.
                if not any(displayable(package.name) in names for names in self._not_verified.values()):
                    self._skip(package, answer.cause)
            elif isinstance(answer, NoAnswerError):
                self._report(package, rules.unreachable(package, answer, self._verification.is_strict))
            elif answer != "found":
                self._report(package, not_in_repository(package, question.commit, answer))

    def ask(self, asked: list[_Asked]) -> Verified:
        # Half of the time that is left, so that the registries are still asked if OSV stalls.
        self._check_for_malware(self._verification.halfway())
        give_up_at = self._verification.give_up_at
        for one, answer, earlier in self._look_up_releases(asked):
            self._report(one.package, *self._problems(one, answer), *self._upgrade_problems(one, answer, earlier))
            if one.osv_waits and isinstance(answer, Release):
                self._queue_for_osv(one, answer)
        self._check_for_malware(give_up_at)
        for too_new in self._too_new.values():
            self._report(too_new[0].package, *rules.too_new(too_new))
        if self._not_verified:
            self._result.notes.append(_not_verified_warning(self._not_verified))
        return self._result

    def _look_up_releases(self, asked: list[_Asked]) -> Iterator[tuple[_Asked, Answer, Answer]]:
        """Each package's release, and that of the version which the base had, from the registry that has the first."""
        answers: dict[tuple[str, ...], Answer] = {}

        def ask_about_earlier(questions: list[Question], earlier: list[Question | None]) -> list[Answer]:
            missing = [each for each in earlier if each and each.cache_key not in answers]
            together = [*questions, *missing]
            found = look_up(together, self._access.client_for, self._verification.give_up_at) if together else []
            answers.update(zip((each.cache_key for each in missing), found[len(questions) :], strict=True))
            return found[: len(questions)]

        # With one registry, the same request answers both.
        at_once = [one.about_earlier(0) for one in asked if len(one.question.urls) == 1]
        releases = ask_about_earlier([one.question for one in asked], at_once)
        pairs = list(zip(asked, releases, strict=True))
        earlier = [one.about_earlier(new.source) if isinstance(new, Release) else None for one, new in pairs]
        ask_about_earlier([], earlier)
        for (one, new), question in zip(pairs, earlier, strict=True):
            yield one, new, answers[question.cache_key] if question else None

    def _upgrade_problems(self, asked: _Asked, new: Answer, old: Answer) -> Iterator[LockfileProblem]:
        if isinstance(old, NoAnswerError):
            yield from self._problems(asked, old)
        elif asked.base and asked.earlier_version and isinstance(new, Release):
            yield from self._upgrades.problems(asked.package, asked.base, asked.earlier_version, old, new)

    def prepare(self, package: LockedPackage, base: FileBase | None, sources: Sources | None = None) -> list[_Asked]:
        """The question to ask, or none if the package cannot or may not be asked about."""
        try:
            registry = self._access.registry_of(package.lock.format.ecosystem)
            published = registry.published_as(package)
            package = published or package
            if not registry.serves(package):
                raise NotAskedError("they do not come from a registry")
            sources = sources or self._access.sources_of(package, registry)
            if package.lock.format.is_settings and self._may_be_private(package, registry, sources.registries):
                raise NotAskedError(
                    "their lockfile has only another registry's packages, and no settings name that one"
                )
            urls = self._access.urls_for(package, registry, sources.registries)
        except NotAskedError as reason:
            self._skip(package, str(reason))
            if reason.may_ask_osv and (self._settings.osv or self._is_among_public_packages(package)):
                self._malware.add(package)
            return []
        except NoAnswerError as error:
            self._report(package, rules.unreachable(package, error, self._verification.is_strict))
            return []
        osv_waits = not (package.version and self._malware.may_name_packages_of(registry, urls))
        if not osv_waits:
            self._malware.add(package)
        to_ask, mirror_fix = self._access.through_mirrors(package.lock, registry, urls)
        question = Question(registry, to_ask, package.name, package.version, registry.locked_files(package))
        if self._settings.min_age and not registry.is_internal(package.name):
            question = question._replace(too_new_after=time.time() - self._settings.min_age.seconds)
        if (age := self._settings.min_package_age) and not registry.is_internal(package.name):
            question = question._replace(package_too_new_after=time.time() - age.seconds)
        # A registry's host may also serve files that are in no registry.
        may_be_elsewhere = sources.may_be_elsewhere or published is not None
        earlier = self._upgrades.earlier_version(package, base) if base else None
        return [_Asked(package, base, question, urls, mirror_fix, may_be_elsewhere, osv_waits, earlier)]

    def _is_among_public_packages(self, package: LockedPackage) -> bool:
        """For a package with no registry of its own, such as a bundled one: whether its whole file is public."""
        urls = self._registries_of(package.lock)
        if not urls:
            return False
        return self._malware.may_name_packages_of(self._access.registry_of(package.lock.format.ecosystem), urls)

    def _may_be_private(self, package: LockedPackage, registry: BaseRegistry, sources: list[Source]) -> bool:
        """For a manifest's name: whether a team's registry is missing from the settings here, as on a server."""
        if any(source.named_by != "default" for source in sources):
            return False
        urls = [url for lock in self._files.at_or_above(package.lock) for url in self._registries_of(lock)]
        return bool(urls) and not any(self._access.has_public_packages(registry, url) for url in urls)

    def _locked_registries(self, lock: Lockfile) -> list[str]:
        registry = self._access.registry_of(lock.format.ecosystem)
        urls: set[str] = set()
        for key, artifacts in locked_packages(lock, None).items():
            with suppress(NotAskedError, NoAnswerError):
                sources = self._access.sources_of(LockedPackage(lock, *key, artifacts), registry)
                urls.update(source.url for source in sources.registries)
        return list(urls)

    def _queue_for_osv(self, asked: _Asked, release: Release) -> None:
        package, registry = asked.package, asked.question.registry
        if not self._settings.malware or registry.is_internal(package.name):
            return
        if self._malware.may_name_packages_of(registry, [asked.urls[release.source]]):
            # Without a version, OSV would return the records of all versions, even of those that are long gone.
            version = package.version or rules.newest(package, release.history)
            self._malware.add(package._replace(version=version))
        else:
            self._skip(package, _NOT_FOR_OSV)

    def _problems(self, asked: _Asked, answer: Answer) -> Iterator[LockfileProblem]:
        package, hosts = asked.package, " or ".join(dict.fromkeys(url.split("/")[2] for url in asked.question.urls))
        if isinstance(answer, CannotTellError):
            self._skip(package, answer.cause)
        elif isinstance(answer, NoAnswerError):
            error = NoAnswerError(answer.cause, asked.mirror_fix or answer.fix)
            yield rules.unreachable(package, error, self._verification.is_strict)
        elif answer is None and asked.may_be_elsewhere:
            self._skip(package, "no registry has them, and they may come from a source that cannot be asked")
        elif answer is None:
            yield rules.not_found(package, hosts)
        elif not (matched := match(asked.question.files, answer)).agrees:
            yield from rules.mismatches(package, matched, hosts)
        else:
            if not matched.is_compared:
                self._skip(package, "their hashes cannot be compared with the registry's")
            earlier = asked.base.predecessors.locks if asked.base else ()
            if asked.question.files and asked.question.registry.confirms_move(package, earlier):
                self._result.confirmed_origins[package.lock.path].add(package.name)
            published = rules.published_at(matched)
            if package.version != ANY_VERSION:
                yield from rules.withdrawals(package, matched)
                if published:
                    self._result.published[package.lock.path, package.name, package.version] = published
            if not asked.question.registry.is_internal(package.name):
                yield from self._age_problems(asked, published, answer)

    def _age_problems(self, asked: _Asked, published: float | None, release: Release) -> Iterator[LockfileProblem]:
        package, settings, now = asked.package, self._settings, time.time()
        ages = []
        if settings.min_age and package.version != ANY_VERSION:
            ages.append((VERSION_TOO_NEW, published, settings.min_age))
        if settings.min_package_age and not (asked.base and asked.base.has_package(package.name)):
            # A package is at least as old as any of its versions.
            is_old = published and published + settings.min_package_age.seconds <= now
            ages.append((PACKAGE_TOO_NEW, published if is_old else release.first_published, settings.min_package_age))
        for code, date, age in ages:
            if date is None:
                yield rules.age_unknown(package, code)
            elif date + age.seconds > now and not self._is_excused(package, code):
                is_public = self._access.has_public_packages(asked.question.registry, asked.urls[release.source])
                self._too_new[package.lock].append(rules.TooNew(package, code, date, age, release.history, is_public))

    def _is_excused(self, package: LockedPackage, code: Code) -> bool:
        return self._exceptions.excuses(package.lock, LockfileProblem(code, "", 1, package.name, package.version))

    def _check_for_malware(self, give_up_at: float | None) -> None:
        for package, problem in self._malware.ask(give_up_at):
            self._report(package, problem)

    def _report(self, package: LockedPackage, *problems: LockfileProblem) -> None:
        # Positions become line numbers, since the file may be parsed again for another policy.
        lock = package.lock
        self._result.problems[lock.path] += (problem._replace(at=lock.line_of(problem.at)) for problem in problems)

    def _skip(self, package: LockedPackage, reason: str) -> None:
        if not self._is_excused(package, NOT_VERIFIED):
            self._not_verified[reason][displayable(package.name)] = None


def _not_verified_warning(names_by_reason: dict[str, dict[str, None]]) -> Finding:
    parts = (
        f"{count(len(names), 'package')} ({join_with_ellipsis(list(names), _NAMES_SHOWN)}), because {reason}"
        for reason, names in names_by_reason.items()
    )
    return Finding(
        code=NOT_VERIFIED,
        severity="warning",
        message=f"not verified in full with a registry: {'; '.join(parts)}",
        remedy=Fix("the gate's offline rules still apply to these; review them yourself"),
    )
