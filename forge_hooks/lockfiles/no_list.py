"""What passes when the policy has no `allow` list: what `init` would list for the base, and a first file host."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from forge_hooks.codes.lockfiles import SOURCE_ASSUMED, SOURCE_NOT_ALLOWED
from forge_hooks.dependencies.model import Artifact, Kind, Lockfile, LockfileProblem
from forge_hooks.dependencies.sources import address_or_none, source_of
from forge_hooks.findings import Fix
from forge_hooks.lockfiles.rules import allow_command
from forge_hooks.lockfiles.survey import prefixes_to_allow, sources_in
from forge_hooks.lockfiles.trust import Trust, is_public
from forge_hooks.policy.model import LockfilePolicy
from forge_hooks.util.addresses import FORGES, Address, Prefix, parse_address, parse_prefix
from forge_hooks.util.text import count

if TYPE_CHECKING:
    from forge_hooks.lockfiles.base import EarlierFiles, FileBase

_FROM_FILE_HOST: tuple[Kind, ...] = ("download", "channel")


class NoList:
    def __init__(self, policy: LockfilePolicy, trust: Trust) -> None:
        self._policy = policy
        self._trust = trust
        self._list_for = cache(lambda files: [*map(parse_prefix, prefixes_to_allow(sources_in(files.locks, policy)))])
        self._shows_file_host = cache(self._find_file_host)

    def apply(self, lock: Lockfile, problems: list[LockfileProblem], base: "FileBase | None") -> list[LockfileProblem]:
        """The problems that remain. `base` is None in an audit. A pin is never overruled."""
        if self._policy.allow is not None:
            return problems
        assumed_host = cache(lambda kind: self._assumed_host(lock, kind, base))
        remaining = []
        assumed: dict[Prefix, list[Artifact]] = {}
        for problem in problems:
            artifact = problem.artifact
            if not (problem.code == SOURCE_NOT_ALLOWED and artifact and artifact.address) or self._is_pinned(
                lock, artifact
            ):
                remaining.append(problem)
                continue
            address = parse_address(artifact.address)
            if base and any(prefix.covers(address) for files in base.in_use() for prefix in self._list_for(files)):
                continue
            if artifact.kind in _FROM_FILE_HOST and _host(address) == assumed_host(artifact.kind):
                assumed.setdefault(source_of(artifact, address), []).append(artifact)
            else:
                remaining.append(problem)
        return [*(_warning(source, artifacts) for source, artifacts in assumed.items()), *remaining]

    def _assumed_host(self, lock: Lockfile, kind: Kind, base: "FileBase | None") -> Prefix | None:
        """The one https host that serves a new lockfile, unless the base shows a file host."""
        if not (self._policy.public and lock.format.has_file_host):
            return None
        if base and any(any(self._served(old, kind)) for old in base.predecessors.locks):
            return None
        hosts = {_host(address) for _, address in self._served(lock, kind)}
        if len(hosts) != 1 or (base and self._shows_file_host(base.ecosystem, kind)):
            return None
        host = hosts.pop()
        return host if host.scheme == "https" else None

    def _find_file_host(self, files: "EarlierFiles", kind: Kind) -> bool:
        return any(
            not is_public(artifact, address, lock.format.ecosystem)
            for lock in files.locks
            if lock.format.has_file_host
            for artifact, address in self._served(lock, kind)
        )

    def _served(self, lock: Lockfile, kind: Kind) -> Iterator[tuple[Artifact, Address]]:
        """What a file host may serve: nothing that is on a forge, pinned, or from an index of its own."""
        if lock.unreadable:
            return  # It shows no host, so the file that repairs it counts as new.
        located = [(each, address) for each in lock.artifacts if (address := address_or_none(each.address))]
        indexes = ((each, address) for each, address in located if each.kind == "index")
        private = {each.name for each, address in indexes if not is_public(each, address, lock.format.ecosystem)}
        for artifact, address in located:
            is_elsewhere = artifact.name in private or address.on_forge().host in FORGES
            if artifact.kind == kind and not is_elsewhere and not self._is_pinned(lock, artifact):
                yield artifact, address

    def _is_pinned(self, lock: Lockfile, artifact: Artifact) -> bool:
        return self._trust.pin_for(artifact.name, lock.ecosystem_of(artifact)) is not None


def _host(address: Address) -> Prefix:
    return Prefix(address.scheme, address.host, address.port, ())


def _warning(source: Prefix, artifacts: list[Artifact]) -> LockfileProblem:
    packages = count(len({(artifact.name, artifact.version) for artifact in artifacts}), "package")
    text = f"{source.place} is assumed to be the public registry's file host, for {packages}"
    if artifacts[0].kind == "channel":
        text = f"{source.place} is assumed to be a channel that you trust"
    fix = Fix("if it is, run", allow_command(source))
    return LockfileProblem(SOURCE_ASSUMED, text, artifacts[0].at, address=source.place, severity="warning", fix=fix)
