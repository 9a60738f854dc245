"""The rules on an upgrade: what a version has lost or gained, against the one that the base had locked."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from forge_hooks.codes.registry import INSTALL_SCRIPT_ADDED, PROVENANCE_LOST, VERSION_SUSPICIOUS
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.model import REGISTRY_KINDS, Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.versions import sort_keys
from forge_hooks.lockfiles.base import EarlierFiles, FileBase
from forge_hooks.lockfiles.messages import exception_end
from forge_hooks.lockfiles.registry_rules import problem_about
from forge_hooks.registry.model import LockedPackage, Release
from forge_hooks.util.text import join_with_ellipsis

_NAMES_SHOWN = 3

_Versions = dict[str, set[str]]
"""The locked versions, by `name_key`."""


class Upgrades:
    def __init__(self) -> None:
        self._before = cache(_versions_in)
        self._after = cache(lambda lock: _versions_in(EarlierFiles([lock], lock.format.ecosystem)))

    def earlier_version(self, package: LockedPackage, base: FileBase) -> str | None:
        """The nearest below it, else one that it replaces. An older line beside a newer one is compared with none."""
        ecosystem, version = package.lock.format.ecosystem, package.version
        key = ecosystem.name_key(package.name)
        earlier = self._before(base.compared).get(key, set())
        if not version or not earlier or version in earlier:
            return None
        replaced = set() if base.is_added else earlier - self._after(package.lock).get(key, set())
        if not (order := sort_keys(ecosystem.version_order, [*earlier, version])):
            return min(replaced, default=None)
        lower = [each for each in earlier if order[each] < order[version]]
        return max(lower, key=order.__getitem__) if lower else min(replaced, key=order.__getitem__, default=None)

    def problems(
        self, package: LockedPackage, base: FileBase, earlier: str, old: Release | None, new: Release
    ) -> Iterator[LockfileProblem]:
        """`old` is None if the registry no longer has the earlier version, or is of a kind that tells nothing of it."""
        if old and _first_date(new) and _first_date(new) < _first_date(old):
            return  # Going back to what was published before.
        had_script = any(package.name in lock.with_install_script for lock in base.compared.locks)
        has_script = package.name in package.lock.with_install_script
        if old:
            # The registry speaks of one version, and a lockfile of all versions of a name.
            has_script = (has_script and not had_script) or any(file.has_install_script for file in new.files)
            had_script = any(file.has_install_script for file in old.files)
        adds_script = has_script and not had_script
        since, read = displayable(earlier), "read what changed in it"
        lost = f"lacks the provenance that {since} had"
        if not (old and _provenance(new) < _provenance(old)):
            if adds_script:
                text, fix = f"has an install script, which {since} did not", f"{read}, before anyone installs it"
                yield problem_about(package, INSTALL_SCRIPT_ADDED, text, "with a new install script", fix, "warning")
        elif gain := "an install script" if adds_script else self._new_dependencies(package, base, old, new):
            fix = f"stay on {since}, and ask its maintainers; or if you have {read} and trust it, run"
            problem = problem_about(package, VERSION_SUSPICIOUS, f"{lost}, and adds {gain}", None, fix)
            yield problem._replace(excusable_until=exception_end())
        else:
            fix = f"ask its maintainers whether they published it, or stay on {since}"
            yield problem_about(package, PROVENANCE_LOST, lost, "that lost their provenance", fix, "warning")

    def _new_dependencies(self, package: LockedPackage, base: FileBase, old: Release, new: Release) -> str:
        """Where the registry lists none, a file's new packages count as those of its only upgraded one."""
        names = new.files[0].dependencies
        if names is None:
            before, after = self._before(base.compared), self._after(package.lock)
            upgraded = [name for name in after if name in before and after[name] - before[name]]
            names = sorted(after.keys() - before.keys()) if len(upgraded) == 1 and not base.is_added else []
        known = {name for file in old.files for name in file.dependencies or ()}
        fresh = [displayable(name) for name in names if name not in known and not base.has_package(name)]
        return (
            f"a dependency that is new to the repository ({join_with_ellipsis(fresh, _NAMES_SHOWN)})" if fresh else ""
        )


def _versions_in(files: EarlierFiles) -> _Versions:
    versions = defaultdict(set)
    for lock in files.locks:
        for artifact in _from_registries(lock):
            versions[files.name_key(artifact.name)].add(artifact.version)
    return versions


def _from_registries(lock: Lockfile) -> list[Artifact]:
    """Composer locks a registry's packages by the addresses of their repositories."""
    artifacts = [*lock.artifacts, *lock.requirements]
    return [each for each in artifacts if each.version and (each.kind in REGISTRY_KINDS or each.kind == "archive")]


def _provenance(release: Release) -> int:
    """None, some or all of its files have provenance."""
    attested = [file.has_provenance for file in release.files]
    return any(attested) + (bool(attested) and all(attested))


def _first_date(release: Release) -> float:
    return min(filter(None, (file.published for file in release.files)), default=0)
