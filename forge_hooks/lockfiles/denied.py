"""`lockfiles.deny`: the packages that no lockfile or manifest may have."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from forge_hooks.codes.lockfiles import PACKAGE_DENIED
from forge_hooks.dependencies.ecosystems import REQUIREMENTS, Ecosystem, format_of
from forge_hooks.dependencies.inventory import (
    ecosystem_of,
    exact_versions_of,
    is_same_version,
    name_key_of,
    names_of,
    packages_in,
)
from forge_hooks.dependencies.model import Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.scripts import format_in
from forge_hooks.findings import Finding, Fix
from forge_hooks.gate import Context
from forge_hooks.lockfiles.messages import findings_of
from forge_hooks.lockfiles.trust import Exceptions
from forge_hooks.policy.guards import POLICY_FILE
from forge_hooks.policy.model import DenyEntry
from forge_hooks.util.globs import Globs

_IsNew = Callable[[Lockfile, LockfileProblem], bool]


class DenyList:
    def __init__(self, entries: Sequence[DenyEntry]) -> None:
        self._entries = entries
        self._patterns: dict[str, list[tuple[re.Pattern[str], DenyEntry]]] = {}

    def entry_for(self, ecosystem: Ecosystem, name: str, version: str) -> DenyEntry | None:
        """A manifest's range has no version. What it resolves to is judged in the lockfile."""
        if ecosystem.purl_type not in self._patterns:
            self._patterns[ecosystem.purl_type] = [
                (re.compile(fnmatch.translate(name_key_of(ecosystem, entry.package))), entry)
                for entry in self._entries
                if entry.ecosystem in (None, ecosystem.purl_type)
            ]
        keys, patterns = names_of(ecosystem, name, version), self._patterns[ecosystem.purl_type]
        for entry in (entry for pattern, entry in patterns if any(map(pattern.match, keys))):
            if not entry.versions or any(is_same_version(ecosystem, version, each) for each in entry.versions):
                return entry
        return None


def in_files(files: LockfileSet, paths: Sequence[str] | None, context: Context) -> list[Finding]:
    """Every denied package in the files. A file that is named is not ignored."""
    files = _with_ignored(files, context)
    locks = files.find(lambda file_format: True) if paths is None else files.with_includes(paths)
    return denials(locks, context, is_sample=files.is_sample, may_ignore=paths is None)


def in_change(
    parents: Sequence[LockfileSet], after: LockfileSet, changed: Sequence[str], context: Context
) -> list[Finding]:
    """The denied packages that a file gains. Those of a deleted file may move to another."""
    if not context.policy.lockfiles.deny:
        return []

    @cache
    def earlier() -> set[tuple[str | None, str, str]]:
        locks = (lock for parent in parents for lock in _affected(_with_ignored(parent, context), changed))
        return {
            (lock.path if after.snapshot.kind(lock.path) else None, package.name, version)
            for lock in locks
            for package in packages_in(lock)
            for version in exact_versions_of(package)
        }

    def is_new(lock: Lockfile, problem: LockfileProblem) -> bool:
        return earlier().isdisjoint((path, problem.name, problem.version) for path in (lock.path, None))

    files = _with_ignored(after, context)
    return denials(_affected(files, changed), context, is_new=is_new, is_sample=files.is_sample)


def denials(
    locks: Sequence[Lockfile],
    context: Context,
    *,
    is_new: _IsNew = lambda lock, problem: True,
    is_sample: Callable[[Lockfile], bool] = lambda lock: False,
    may_ignore: bool = True,
) -> list[Finding]:
    """The shared list goes first, under the shared `ignore` and `except` alone."""
    shared = context.policy.shared
    findings: dict[object, Finding] = {}
    for policy, is_shared in (*([(shared.lockfiles, True)] if shared else ()), (context.policy.lockfiles, False)):
        is_ignored = Globs(policy.ignore if may_ignore else (), ignore_case=context.ignore_case).matches
        exceptions, denied = Exceptions(policy.exceptions, context.ignore_case), DenyList(policy.deny)
        for lock in (lock for lock in locks if not is_ignored(lock.path)):
            problems = _problems(lock, denied, "the shared policy" if is_shared else POLICY_FILE)
            new = [each for each in problems if not exceptions.excuses(lock, each) and is_new(lock, each)]
            for finding in findings_of(lock, new, in_sample=is_sample(lock)) if new else ():
                findings.setdefault(finding.identity, finding._replace(from_shared_policy=is_shared))
    return list(findings.values())


def _with_ignored(files: LockfileSet, context: Context) -> LockfileSet:
    """A repository's `ignore` does not hide a file from a shared policy's list."""
    is_hiding = context.policy.shared and context.policy.lockfiles.ignore
    return LockfileSet(files.snapshot) if is_hiding else files


def _affected(files: LockfileSet, changed: Sequence[str]) -> list[Lockfile]:
    locks = files.with_includes(path for path in changed if format_in(files.snapshot, path))
    if not all(map(format_of, changed)):
        locks += files.find(REQUIREMENTS.__eq__)
    return list(dict.fromkeys(locks))


def _problems(lock: Lockfile, denied: DenyList, where: str) -> Iterator[LockfileProblem]:
    for package in packages_in(lock):
        ecosystem = ecosystem_of(lock, package)
        for version in exact_versions_of(package):
            if not (entry := denied.entry_for(ecosystem, package.name, version)):
                continue
            text = f"is denied by {where}" + (f": {entry.reason}" if entry.reason else "")
            other = "another version" if entry.versions else "another package"
            fix = Fix(f"use {other}, in place of it or of the dependency that brings it, and lock again")
            yield LockfileProblem(PACKAGE_DENIED, text, package.at, package.name, version, fix=fix)
            break
