"""The lockfile gate. Every commit comes through here, so the rules are imported only once there is a file to check."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from forge_hooks.codes.registry import REGISTRY_UNREACHABLE
from forge_hooks.dependencies.behaviour.files import kind_of
from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.includes import has_lines_to_check, is_watched, settings_that_may_include
from forge_hooks.dependencies.links import has_moved_submodule, may_affect_linked_settings
from forge_hooks.dependencies.scripts import format_in
from forge_hooks.errors import UsageError
from forge_hooks.findings import DependencyDiff, Report
from forge_hooks.gate import Context
from forge_hooks.util.snapshot import Snapshot

if TYPE_CHECKING:
    from forge_hooks.change import Change
    from forge_hooks.dependencies.install import Install
    from forge_hooks.dependencies.model import Lockfile
    from forge_hooks.dependencies.reading import Read


def check_change(change: "Change", context: Context) -> Report:
    return check_between(change.before, change.after, [file.path for file in change.files], context)


def check_between(before: Snapshot, after: Snapshot, changed: list[str], context: Context) -> Report:
    """For a task's change, whose two sides git does not have."""
    report = _check_sources(before, after, changed, context)
    if not (settings := list(filter(kind_of, changed))):
        return report
    from forge_hooks.lockfiles import behaviour_rules

    return report._replace(findings=(*report.findings, *behaviour_rules.check_change(before, after, settings, context)))


def _check_sources(before: Snapshot, after: Snapshot, changed: list[str], context: Context) -> Report:
    read = cache(_read_lockfile)
    paths = _candidates(before, after, changed, read, with_names=context.verification is not None)
    if context.policy.lockfiles.deny:
        # An included file may name a denied package, though it has no source or hash to check.
        paths = list(dict.fromkeys([*paths, *(path for path in changed if is_watched(path) and not format_of(path))]))
    has_rows = context.list_dependencies and (has_moved_submodule(after, changed) or any(map(kind_of, changed)))
    if not (paths or has_rows):
        return Report()
    from forge_hooks.lockfiles import change_checker, comparison, denied, going_public, removal

    rules = change_checker.ChangeChecker(context.policy.lockfiles, context.ignore_case, context.own_host)
    parents = [rules.lockfiles(snapshot, read) for snapshot in (before, *context.earlier)]
    files = comparison.Comparison(parents, rules.lockfiles(after, read), changed, paths)

    verified = rules.ask_registries(context.verification, files.after, files.pairs)
    problems = {lock: rules.introduced(lock, base, verified) for lock, base in files.pairs}
    problems = going_public.with_moves(problems, files, rules.trust)
    findings = [
        *denied.in_change(parents, files.after, paths, context),
        *rules.findings(problems, files.after),
        *rules.pin_findings(files),
        *(finding._replace(line=None) for finding in rules.findings(removal.removed_lockfiles(files), parents[0])),
        *rules.registry_findings(verified, files.after),
        *rules.unnamed_registries(files.with_reconfigured, files.after, parents),
    ]

    is_unanswered = any(finding.code == REGISTRY_UNREACHABLE for finding in findings)
    return Report(
        findings=tuple(findings),
        dependencies=files.dependency_diff() if context.list_dependencies else DependencyDiff(),
        is_unverified=is_unanswered if context.verification else files.adds_packages(),
    )


def check_install(install: "Install", before: Snapshot, context: Context) -> Report:
    """What a command would fetch. `before` is the repository as it is committed."""
    from forge_hooks.lockfiles.installs import check

    return Report(findings=tuple(check.check_install(install, before, context)))


def check_files(files: Snapshot, paths: Sequence[str] | None, context: Context) -> Report:
    """A file that is named is checked even if the policy ignores it."""
    from forge_hooks.lockfiles.checker import LockfileChecker

    policy = context.policy
    if paths is not None:
        policy = policy._replace(lockfiles=policy.lockfiles._replace(ignore=()))
    rules = LockfileChecker(policy.lockfiles, context.ignore_case, context.own_host)
    lockfiles = rules.lockfiles(files)
    for path in paths or ():
        require_lockfile(files, path)
    locks = lockfiles.find(lambda file_format: True) if paths is None else lockfiles.with_includes(paths)

    verified = rules.ask_registries(context.verification, lockfiles, [(lock, None) for lock in locks])
    findings = []
    if policy.lockfiles.deny:
        from forge_hooks.lockfiles import denied

        findings += denied.in_files(lockfiles, paths, context)
    findings += [
        *rules.findings({lock: rules.all_problems(lock) for lock in locks}, lockfiles),
        *rules.unnamed_registries(locks, lockfiles),
        *rules.registry_findings(verified, lockfiles),
    ]
    if settings := list(filter(kind_of, files.paths() if paths is None else paths)):
        from forge_hooks.lockfiles import behaviour_rules

        findings += behaviour_rules.check_files(files, settings, context._replace(policy=policy))
    return Report(findings=tuple(findings), files=len(locks))


def _read_lockfile(snapshot: Snapshot, path: str) -> "Lockfile":
    from forge_hooks.dependencies.reading import read_lockfile

    return read_lockfile(snapshot, path)


def _candidates(
    before: Snapshot, after: Snapshot, changed: Sequence[str], read: "Read", *, with_names: bool
) -> list[str]:
    """The changed files that name sources, or that may be included or linked to by one that does."""

    def is_candidate(path: str) -> bool:
        if may_affect_linked_settings(path):
            return True
        if file_format := format_in(after, path):
            return not (file_format.is_handwritten and _keeps_sources(before, after, path, read))
        return is_watched(path) and (
            has_lines_to_check(after, path, with_names=with_names) or has_lines_to_check(before, path)
        )

    return list(filter(is_candidate, dict.fromkeys([*changed, *settings_that_may_include(after, changed)])))


def require_lockfile(snapshot: Snapshot, path: str) -> None:
    fix = "name a lockfile, or none to audit them all: forge-hooks lockfiles"
    if snapshot.kind(path) is None:
        raise UsageError(f"there is no file {path}", fix)
    if not format_in(snapshot, path):
        raise UsageError(f"{path} is not a lockfile, manifest or settings file of a known format", fix)


def _keeps_sources(before: Snapshot, after: Snapshot, path: str, read: "Read") -> bool:
    """True of most edits to a manifest. A new name counts as a new source, since a registry may be asked about it."""
    if (new := _named_in(after, path, read)) is None or (old := _named_in(before, path, read)) is None:
        return False
    (new_sources, new_names), (old_sources, old_names) = new, old
    return new_sources == old_sources and new_names <= old_names


def _named_in(snapshot: Snapshot, path: str, read: "Read") -> tuple[set[object], set[object]] | None:
    """The file's sources, and the packages that it asks a registry for. None if it cannot be read in full."""
    if snapshot.kind(path) is None or not format_in(snapshot, path):
        return set(), set()
    lock = read(snapshot, path)
    if lock.unreadable or lock.unsupported:
        return None
    # With their number, since a reference can lose its pin and become the same as another.
    sources: set[object] = {*Counter(artifact._replace(at=0, hash_at=None) for artifact in lock.artifacts).items()}
    sources.update(problem.identity for problem in lock.problems)
    sources.update(((setting, host) for setting, _, host in lock.tls_switches), lock.members, lock.pinned_files)
    return sources, {(one.name, one.version, one.address) for one in lock.requirements}
