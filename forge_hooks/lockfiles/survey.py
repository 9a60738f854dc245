"""Lists the sources that a repository uses: what `init` allows, and what passes with no `allow` list."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from forge_hooks.codes.lockfiles import SOURCE_NOT_ALLOWED
from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import address_or_none, source_in
from forge_hooks.lockfiles.trust import Exceptions, Trust, is_public, public_registries
from forge_hooks.policy.model import LockfilePolicy
from forge_hooks.util.addresses import Prefix, prefix_of
from forge_hooks.util.globs import Globs
from forge_hooks.util.snapshot import Snapshot


class Source(NamedTuple):
    """A URL prefix that is in use, and the number of packages that come from it."""

    prefix: str
    packages: int
    public: bool
    """The policy's `public` decides about it, and not its list."""
    secure: bool


def survey(snapshot: Snapshot, policy: LockfilePolicy) -> list[Source]:
    return sources_in(files_in_use(snapshot, policy), policy)


def files_in_use(snapshot: Snapshot, policy: LockfilePolicy) -> list[Lockfile]:
    return LockfileSet(snapshot, Globs(policy.ignore).matches).find(lambda file_format: True, with_samples=False)


def package_counts(locks: Iterable[Lockfile]) -> Counter[str]:
    """By ecosystem. Unlike the sources, this has the packages whose file records no address."""
    packages = {
        (artifact.purl_type or lock.format.ecosystem.purl_type, artifact.name, artifact.version)
        for lock in locks
        if not (lock.format.is_settings or lock.unreadable)
        for artifact in lock.artifacts
        if artifact.name and artifact.kind != "path" and artifact.file != "go.mod"
    }
    return Counter(sorted(ecosystem for ecosystem, _, _ in packages))


def prefixes_to_allow(sources: list[Source]) -> list[str]:
    """An insecure source is allowed only on request."""
    return [source.prefix for source in sources if source.secure and not source.public]


def sources_in(locks: Iterable[Lockfile], policy: LockfilePolicy) -> list[Source]:
    """Those with most packages first. A source below another's prefix is counted with that one."""
    trust, exceptions = Trust(policy), Exceptions(policy.exceptions, ignore_case=False)
    by_source: defaultdict[tuple[Prefix, bool], set[tuple[str, ...]]] = defaultdict(set)
    for lock in locks:
        for artifact in () if lock.unreadable else lock.artifacts:
            # What a pin or an exception gives to one package is not to be given to all.
            refusal = LockfileProblem(SOURCE_NOT_ALLOWED, "", 1, artifact.name, artifact.version)
            ecosystem = lock.ecosystem_of(artifact)
            if trust.pin_for(artifact.name, ecosystem) or exceptions.excuses(lock, refusal):
                continue
            source = _source(artifact, ecosystem)
            # A manifest's mention of the public registry is no reason to start a list.
            if source and not (artifact.in_manifest and source[1]):
                packages = by_source[source]
                if artifact.name and not lock.format.is_settings:
                    packages.add((ecosystem.purl_type, artifact.name, artifact.version))
    for prefix, public in list(by_source):
        wider = ((prefix._replace(segments=prefix.segments[:end]), public) for end in range(len(prefix.segments)))
        if parent := next((key for key in wider if key in by_source), None):
            by_source[parent] |= by_source.pop((prefix, public))
    sources = [Source(str(prefix), len(names), public, prefix.secure) for (prefix, public), names in by_source.items()]
    return sorted(sources, key=lambda source: (-source.packages, source.prefix))


def _source(artifact: Artifact, ecosystem: Ecosystem) -> tuple[Prefix, bool] | None:
    """The prefix that would allow the artifact, and whether it is a public registry. None if it needs or has none."""
    if artifact.kind == "public":
        return public_registries(ecosystem)[0], True
    address = None if artifact.kind in ("path", "configured") else address_or_none(artifact.address)
    if address is None:
        return None
    if not is_public(artifact, address, ecosystem):
        source = source_in(ecosystem, artifact, address)
        return None if "*" in source.place else (source, False)  # `allow` takes no `*`.
    registry = next((prefix for prefix in public_registries(ecosystem) if prefix.covers(address)), None)
    return prefix_of(address, registry.segments) if registry else source_in(ecosystem, artifact, address), True
