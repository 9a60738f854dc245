"""The steps of the gate that depend on the policy."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from forge_hooks.codes.lockfiles import (
    LOCKFILE_UNREADABLE,
    LOCKFILE_UNSUPPORTED,
    SOURCE_CREDENTIALS,
    SOURCE_INSECURE,
    SOURCE_MALFORMED,
    SOURCE_NOT_ALLOWED,
)
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet, Read
from forge_hooks.findings import Finding, Fix, Severity
from forge_hooks.lockfiles.manifests import ProblemsByFile, without_repeats
from forge_hooks.lockfiles.messages import findings_of
from forge_hooks.lockfiles.no_list import NoList
from forge_hooks.lockfiles.pinning import missing_pins
from forge_hooks.lockfiles.rules import Rules
from forge_hooks.lockfiles.trust import Exceptions, Trust
from forge_hooks.policy.model import LockfilePolicy
from forge_hooks.policy.warn import warn_covers
from forge_hooks.registry.verification import Verification, Verified
from forge_hooks.util.globs import Globs
from forge_hooks.util.snapshot import Snapshot

if TYPE_CHECKING:
    from forge_hooks.lockfiles.base import FileBase

_REFUSED_ADDRESS = (SOURCE_NOT_ALLOWED, SOURCE_INSECURE, SOURCE_MALFORMED, SOURCE_CREDENTIALS)


class LockfileChecker:
    """Checks files under one policy. It caches its results, so use one for each change or audit."""

    def __init__(
        self, policy: LockfilePolicy, ignore_case: bool = False, own_host: Callable[[], str | None] = lambda: None
    ) -> None:
        self.trust = Trust(policy, own_host)
        self._policy = policy
        self._is_ignored = Globs(policy.ignore, ignore_case=ignore_case).matches
        self._exceptions = Exceptions(policy.exceptions, ignore_case)
        self._problems_in = cache(lambda lock: [] if lock.unreadable else list(Rules(lock, self.trust).problems()))
        self._no_list = NoList(policy, self.trust)

    def lockfiles(self, snapshot: Snapshot, read: Read | None = None) -> LockfileSet:
        """The snapshot's files, without those that the policy ignores."""
        return LockfileSet(snapshot, self._is_ignored, read)

    def all_problems(self, lock: Lockfile) -> list[LockfileProblem]:
        problems = self.problems_in_sources(lock, None)
        return [*unchecked_content(lock, "warning"), *problems, *missing_pins(lock, self._policy.require_hashes)]

    def problems_in_sources(self, lock: Lockfile, base: "FileBase | None") -> list[LockfileProblem]:
        """What the rules on one file find, even if the base had it too."""
        return self._no_list.apply(lock, self._problems_in(lock), base)

    def ask_registries(
        self, verification: Verification | None, files: LockfileSet, locks: Sequence[tuple[Lockfile, "FileBase | None"]]
    ) -> Verified:
        if not (verification and locks):
            return Verified({}, {}, {}, [])
        from forge_hooks.lockfiles.registry_check import verify
        from forge_hooks.lockfiles.registry_packages import with_parts

        return verify(verification, self.refused_sources, self.untrusted_addresses, files, list(with_parts(locks)))

    def refused_sources(self, lock: Lockfile, base: "FileBase | None") -> set[tuple[str, str]]:
        """The names and versions of the packages whose address the policy refuses, even if the base had it too."""
        return {
            (problem.name, problem.version)
            for problem in self._refused_addresses(lock, base)
            if not warn_covers(problem.code, self._policy.warn)
        }

    def untrusted_addresses(self, lock: Lockfile, base: "FileBase | None") -> set[str]:
        """Git is never sent to one of these with the user's credentials, even if the policy's `warn` lets it pass."""
        return {problem.artifact.address for problem in self._refused_addresses(lock, base) if problem.artifact}

    def _refused_addresses(self, lock: Lockfile, base: "FileBase | None") -> list[LockfileProblem]:
        errors = (problem for problem in self.problems_in_sources(lock, base) if problem.severity == "error")
        return [each for each in errors if each.code in _REFUSED_ADDRESS and not self._exceptions.excuses(lock, each)]

    def findings(self, problems: ProblemsByFile, files: LockfileSet) -> list[Finding]:
        """Each problem once, unless the policy has an exception for it."""
        findings = []
        for lock, of_file in without_repeats(problems).items():
            if reported := [problem for problem in of_file if not self._exceptions.excuses(lock, problem)]:
                findings += findings_of(lock, reported, in_sample=files.is_sample(lock))
        return findings

    def registry_findings(self, verified: Verified, files: LockfileSet) -> list[Finding]:
        problems = {lock: of_file for path, of_file in verified.problems.items() if (lock := files.get(path))}
        return [*self.findings(problems, files), *verified.notes]

    def unnamed_registries(
        self, locks: Iterable[Lockfile], files: LockfileSet, parents: Sequence[LockfileSet] = ()
    ) -> list[Finding]:
        """For `public = false`: warns of packages that default to the public registry, unless they did in a parent."""
        if self._policy.public:
            return []
        from forge_hooks.lockfiles.package_sources import unnamed_registry_warnings

        return self.findings(unnamed_registry_warnings(locks, files, parents), files)


def unchecked_content(lock: Lockfile, if_unsupported: Severity) -> list[LockfileProblem]:
    if error := lock.unreadable:
        return [LockfileProblem(LOCKFILE_UNREADABLE, f"{lock.path} cannot be read: {error.cause}", error.at)]
    if not lock.unsupported:
        return []
    text = f"{lock.path} is not checked in full: {lock.unsupported}"
    fix = Fix("upgrade forge-hooks, or lock in a text format and version that it knows")
    return [LockfileProblem(LOCKFILE_UNSUPPORTED, text, 1, severity=if_unsupported, fix=fix)]
