"""What the policy trusts: its sources and pins, the public registries, and the entries of `lockfiles.except`."""

from collections.abc import Callable, Iterable
from functools import cache

from forge_hooks.dependencies.ecosystems import ECOSYSTEMS, Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.errors import PolicyError
from forge_hooks.findings import Finding
from forge_hooks.policy.model import ExceptEntry, LockfilePolicy
from forge_hooks.util.addresses import Address, Prefix, parse_prefix
from forge_hooks.util.globs import Globs


def public_registries(ecosystem: Ecosystem) -> tuple[Prefix, ...]:
    """The ecosystem's main registry comes first. Go has none: a module's path is its address."""
    purl_types = (ecosystem.purl_type, *ecosystem.other_purl_types) if ecosystem.has_registry else ()
    return _public_registries(purl_types, ecosystem.other_public_registries)


@cache
def _public_registries(purl_types: tuple[str, ...], others: tuple[str, ...]) -> tuple[Prefix, ...]:
    return tuple(parse_prefix(url) for url in (*map(_default_registry, purl_types), *others) if url)


def _default_registry(purl_type: str) -> str | None:
    from packageurl.validate import DEFINITIONS_BY_TYPE

    return DEFINITIONS_BY_TYPE[purl_type].default_repository_url if purl_type in DEFINITIONS_BY_TYPE else None


def is_public(artifact: Artifact, address: Address, ecosystem: Ecosystem) -> bool:
    """Whether the address is a public registry's. One that has a path, as a git index does, must match exactly."""
    if artifact.is_public:
        return True
    for registry in public_registries(ecosystem):
        if registry.covers(address):
            return not registry.segments or len(address.segments) == len(registry.segments)
    return False


class PackageGlob:
    """A package pattern of the policy, which matches every spelling that the ecosystem takes for the same name."""

    def __init__(self, pattern: str) -> None:
        self._globs = {
            normalize: Globs([normalize(pattern)], ignore_case=True)
            for normalize in {ecosystem.normalize_name for ecosystem in ECOSYSTEMS}
        }

    def matches(self, name: str, ecosystem: Ecosystem) -> bool:
        return bool(name) and self._globs[ecosystem.normalize_name].matches(name)


class Trust:
    """A policy's sources, parsed for matching."""

    def __init__(self, policy: LockfilePolicy, own_host: Callable[[], str | None] = lambda: None) -> None:
        self._public = policy.public
        self._own_host = cache(own_host)
        self._allowed = [_parse_policy_prefix(text) for text in (*(policy.allow or ()), *policy.extra_allow)]
        self._pins = [(PackageGlob(pattern), _parse_policy_prefix(text)) for pattern, text in reversed(policy.pin)]
        mirrors = policy.verify.mirrors if policy.verify else ()
        self.mirror_hosts = {_parse_policy_prefix(text).host for text in mirrors}
        self._insecure = [prefix for prefix in (*self._allowed, *(pin for _, pin in self._pins)) if not prefix.secure]

    def pin_for(self, name: str, ecosystem: Ecosystem) -> Prefix | None:
        """The source that the package must come from. The policy's last matching pin counts."""
        for pattern, prefix in self._pins:
            if pattern.matches(name, ecosystem):
                return prefix
        return None

    def lists(self, address: Address) -> bool:
        return any(prefix.covers(address) for prefix in self._allowed)

    def allows(self, artifact: Artifact, address: Address, ecosystem: Ecosystem) -> bool:
        if self.lists(address):
            return True
        if (not artifact.name or artifact.name.endswith("*")) and any(pin.covers(address) for _, pin in self._pins):
            return True  # A setting must be able to name the registry that pinned packages come from.
        if not self._public:
            return False
        return is_public(artifact, address, ecosystem) or (ecosystem.has_own_host and address.host == self._own_host())

    def tolerates_insecure(self, address: Address) -> bool:
        """Whether the policy lists the source with an insecure scheme, which makes using one a warning."""
        return any(prefix.covers(address) for prefix in self._insecure)

    def tolerates_insecure_host(self, host: str) -> bool:
        return any(host in (prefix.host, f"{prefix.host}:{prefix.port}") for prefix in self._insecure)


def _parse_policy_prefix(text: str) -> Prefix:
    try:
        return parse_prefix(text)
    except ValueError as error:
        raise PolicyError(f"a source in the lockfile policy is not a URL prefix: {error}") from None


class Exceptions:
    def __init__(self, exceptions: Iterable[ExceptEntry], ignore_case: bool) -> None:
        self._entries = [
            (
                exception,
                None if exception.package is None else PackageGlob(exception.package),
                None if exception.path is None else Globs([exception.path], ignore_case=ignore_case),
            )
            for exception in exceptions
            if not exception.has_expired
        ]

    def excuses(self, lock: Lockfile, problem: LockfileProblem) -> bool:
        ecosystem = lock.ecosystem_of(problem.artifact)
        return self._has_entry(problem.code, lock.path, problem.name, problem.version, ecosystem)

    def excuses_setting(self, finding: Finding) -> bool:
        """An entry's `package` is compared with the setting's name."""
        return self._has_entry(finding.code, finding.path or "", finding.package or "", "", ECOSYSTEMS[0])

    def _has_entry(self, code: str, file: str, name: str, version: str, ecosystem: Ecosystem) -> bool:
        normalize = ecosystem.normalize_version
        return any(
            exception.code in (None, code)
            and (package is None or package.matches(name, ecosystem))
            and (exception.version is None or normalize(exception.version) == normalize(version))
            and (path is None or path.matches(file))
            for exception, package, path in self._entries
        )
