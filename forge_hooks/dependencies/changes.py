"""The dependency diff of a change. `deps`, the signing screen, the reviewer's packet and the CI summary all show it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from forge_hooks.dependencies.behaviour.files import kind_of
from forge_hooks.dependencies.diff import PackageDiff, diff_packages
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import GITMODULES, REQUIREMENTS, Ecosystem, format_of
from forge_hooks.dependencies.includes import is_watched
from forge_hooks.dependencies.links import has_moved_submodule
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.rows import LockfileRows, PackageNames
from forge_hooks.dependencies.scripts import is_script
from forge_hooks.findings import ChangeKind, DependencyChange, DependencyDiff, Mark, UnreadableLockfile
from forge_hooks.policy.model import Policy
from forge_hooks.util.globs import Globs

if TYPE_CHECKING:
    from forge_hooks.change import Change

_MARKS_BY_RISK: tuple[Mark, ...] = (
    "guard-weakened",
    "hash",
    "source",
    "runs-automatically",
    "install-script",
    "exemption",
    "new-package",
    "major",
)
_KINDS_BY_RISK: tuple[ChangeKind, ...] = ("downgraded", "added", "upgraded", "changed", "removed")


def dependency_diff(change: "Change", policy: Policy, paths: Iterable[str] | None = None) -> DependencyDiff:
    """What the change does to the packages of its lockfiles, or of those among `paths`."""
    return ChangedLockfiles.of(change, policy, paths).diff()


def by_risk(changes: Iterable[DependencyChange]) -> tuple[DependencyChange, ...]:
    def key(change: DependencyChange) -> tuple[object, ...]:
        lacks = [mark not in change.marks for mark in _MARKS_BY_RISK]
        return lacks, _KINDS_BY_RISK.index(change.kind), change.path, change.package

    return tuple(sorted(changes, key=key))


class ChangedLockfiles:
    """The lockfiles among the changed paths, before and after. Other lockfiles are read only for a name that is new."""

    def __init__(self, before: LockfileSet, after: LockfileSet, changed: Sequence[str]) -> None:
        self._before = before
        self._after = after
        self._changed = changed
        self._known_at_base = cache(self._read_base)

    @classmethod
    def of(cls, change: "Change", policy: Policy, paths: Iterable[str] | None = None) -> "ChangedLockfiles":
        """The files that the policy ignores are left out."""
        is_ignored = Globs(policy.lockfiles.ignore, ignore_case=change.repo.ignore_case).matches
        changed = [file.path for file in change.files] if paths is None else list(paths)
        return cls(LockfileSet(change.before, is_ignored), LockfileSet(change.after, is_ignored), changed)

    @cached_property
    def pairs(self) -> dict[str, tuple[Lockfile | None, Lockfile | None]]:
        """Each lockfile before and after, by path. None stands for an absent file."""
        formats = {path: format_of(path) for path in self._changed}
        scripts = {}
        paths = [path for path, file_format in formats.items() if file_format and not file_format.is_settings]
        for path in (path for path in formats if path.endswith(".py")):
            sides = self._before, self._after
            old_script, new_script = (side.get(path) if is_script(side.snapshot, path) else None for side in sides)
            scripts[path] = old_script, new_script
        if has_moved_submodule(self._after.snapshot, self._changed):
            paths.append(GITMODULES)
        pairs = {path: (self._before.get(path), self._after.get(path)) for path in paths} | scripts
        if REQUIREMENTS in formats.values() or any(is_watched(path) for path in formats if not formats[path]):
            old, new = self._before.included, self._after.included
            for path in sorted(old.keys() | new.keys()):
                if path in formats or (path in old) != (path in new):
                    pairs[path] = old.get(path), new.get(path)
        return {path: pair for path, pair in pairs.items() if any(pair)}

    def sides_of(self, path: str) -> tuple[Lockfile | None, Lockfile | None]:
        """Like `pairs`, but for a manifest or a settings file too."""
        if path in self.pairs or not format_of(path):
            return self.pairs.get(path, (None, None))
        return self._before.get(path), self._after.get(path)

    def diff(self) -> DependencyDiff:
        changes: list[DependencyChange] = []
        unreadable = []
        for path, (old, new) in self.pairs.items():
            if reason := _why_incomplete(old, new):
                unreadable.append(UnreadableLockfile(path, displayable(reason)))
            # If one side cannot be read, all packages of the other would seem to be added or removed.
            if not any(lock and lock.unreadable for lock in (old, new)):
                changes += (change for _, change in self.packages_of(path) if change)
        if settings := list(filter(kind_of, self._changed)):
            from forge_hooks.dependencies.behaviour.changes import BehaviourChange

            changes += BehaviourChange(self._before, self._after, settings).rows()
        return DependencyDiff(by_risk(changes), tuple(unreadable))

    def packages_of(self, path: str) -> Iterator[tuple[PackageDiff, DependencyChange | None]]:
        """Each package whose entries differ, with its row. It has none if the same content is installed."""
        old, new = self.pairs[path]
        file = LockfileRows(old, new, self._known_at_base)
        for diff in diff_packages(old, new):
            if diff.name:
                yield diff, file.change_of(diff)
            else:
                yield from file.index_changes(diff)

    def _read_base(self, ecosystem: Ecosystem) -> PackageNames:
        locks = self._before.find(lambda each: ecosystem.is_in(each) and not each.is_settings)
        return PackageNames(locks, ecosystem)


def _why_incomplete(old: Lockfile | None, new: Lockfile | None) -> str | None:
    for lock, when in ((new, ""), (old, "before the change, ")):
        if lock and lock.why_incomplete:
            return when + lock.why_incomplete
    return None
