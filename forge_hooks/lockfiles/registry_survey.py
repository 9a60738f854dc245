"""Tells a repository's private registries from mirrors of the public one, for `init`. Nothing is contacted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.sources import source_key
from forge_hooks.lockfiles.checker import LockfileChecker
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.lockfiles.registry_packages import locked_packages
from forge_hooks.policy.model import LockfilePolicy
from forge_hooks.registry.model import LockedPackage, NoAnswerError, NotAskedError, Source
from forge_hooks.util.globs import Globs
from forge_hooks.util.snapshot import Snapshot

_MAX_PRIVATE_OWNERS = 5
_PUBLIC = ""


class Registries(NamedTuple):
    internal: list[str]
    """Globs of the packages that come from a private registry."""
    file_hosts: list[str]
    """Hosts that are taken for the public registry under another name."""
    has_proxy: bool
    """Some other registry serves public packages, and perhaps private ones among them."""


def survey_registries(snapshot: Snapshot, policy: LockfilePolicy) -> Registries:
    files = LockfileChecker(policy).lockfiles(snapshot)
    survey = _Survey(RegistryAccess(policy._replace(verify=None), files, None))
    for lock in files.find(lambda file_format: bool(file_format.ecosystem.registry)):
        if not (lock.unreadable or files.is_sample(lock)):
            survey.private.update(survey.routed_by(lock))
            survey.add_locked(lock)
    return Registries(survey.internal(), sorted(survey.file_hosts), survey.has_proxy)


class _Survey:
    def __init__(self, access: RegistryAccess) -> None:
        self._access = access
        self._public: set[str] = set()
        self.private: set[str] = set()
        self._private_globs: set[str] = set()
        self.file_hosts: set[str] = set()
        self.has_proxy = False

    def routed_by(self, lock: Lockfile) -> Iterator[str]:
        """The scopes and names that a settings file sends to a registry of their own."""
        indexes = [one for one in lock.artifacts if one.kind == "index" and lock.format.is_settings]
        registry = self._access.registry_of(lock.format.ecosystem)
        is_python = lock.format.ecosystem.has_release_files
        unnamed = (one for one in indexes if not one.name and (one.index_role == "default" or not is_python))
        defaults = {source_key(one.address) for one in unnamed}
        for one in indexes:
            is_public = self._access.is_public(registry, Source(one.address, "repository"))
            if one.name and not is_public and source_key(one.address) not in defaults:
                yield one.name

    def add_locked(self, lock: Lockfile) -> None:
        names_by_url = self._names_by_registry(lock)
        is_only_source = len(names_by_url) == 1
        self._public |= names_by_url.pop(_PUBLIC, set())
        if not names_by_url:
            return
        default = self._access.configured(lock, "*")[-1:]
        file_host = self._file_host(lock, names_by_url)
        for url, names in names_by_url.items():
            # A company publishes under a few scopes or prefixes, and a mirror serves those of many.
            owners = {
                name.partition("/")[0] if name.startswith("@") else re.split(r"[-_./]", name)[0] for name in names
            }
            is_one_scope = len(owners) == 1 and min(owners).startswith("@")
            if url == file_host:
                self.file_hosts.add(url)
            elif (
                source_key(url) in default or len(owners) > _MAX_PRIVATE_OWNERS or (is_only_source and not is_one_scope)
            ):
                self.has_proxy = True
            else:
                self.private |= names
                continue
            self._public |= names

    def internal(self) -> list[str]:
        """A whole scope, unless some of its packages are public."""
        public_scopes = set(map(_whole_scope, self._public))
        names = self.private - self._public
        globs = {name if _whole_scope(name) in public_scopes else _whole_scope(name) for name in names}
        widest = {glob for glob in globs if glob == _whole_scope(glob) or _whole_scope(glob) not in globs}
        covered = Globs(sorted(self._private_globs), ignore_case=True)
        return sorted(self._private_globs | {glob for glob in widest if not covered.matches(glob)})

    def _names_by_registry(self, lock: Lockfile) -> dict[str, set[str]]:
        """Leaves out a package that may come from any of several."""
        registry = self._access.registry_of(lock.format.ecosystem)
        self._private_globs.update(registry.private_globs())
        names = defaultdict(set)
        for (name, version), artifacts in locked_packages(lock, None).items():
            package = LockedPackage(lock, name, version, artifacts)
            if registry.is_private(name):
                self.private.add(name)
            with suppress(NotAskedError, NoAnswerError):
                sources = registry.sources(package).registries if registry.serves(package) else []
                if len(sources) == 1:
                    names[_PUBLIC if self._access.is_public(registry, sources[0]) else sources[0].url].add(name)
        return names

    def _file_host(self, lock: Lockfile, names_by_url: dict[str, set[str]]) -> str | None:
        """Of the hosts that could be it, the busiest. One that serves only scoped packages is a company's."""
        candidates = [
            url
            for url, names in names_by_url.items()
            if (unscoped := [name for name in names if not name.startswith("@")])
            and self._access.may_be_file_host(lock, unscoped[0], url)
        ]
        return max(candidates, key=lambda url: len(names_by_url[url]), default=None)


def _whole_scope(name: str) -> str:
    return f"{name.partition('/')[0]}/*" if name.startswith("@") else name
