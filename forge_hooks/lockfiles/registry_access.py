"""Decides which registries may be asked about a package. An address that the policy refuses is never contacted."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.reading import LockfileSet
from forge_hooks.dependencies.sources import address_or_none, source_key
from forge_hooks.lockfiles.trust import PackageGlob, Trust, public_registries
from forge_hooks.policy.model import LockfilePolicy, VerifyPolicy
from forge_hooks.registry.credentials import Credential, in_netrc, split_login
from forge_hooks.registry.model import LockedPackage, NoAnswerError, NotAskedError, Source, Sources
from forge_hooks.registry.protocols.base import BaseRegistry
from forge_hooks.util.addresses import Address, Prefix, parse_address, parse_prefix, prefix_of

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client
    from forge_hooks.registry.connections import Connections

_ANY_INDEX = Artifact("", "", "index", "", 1)


class RegistryAccess:
    """The registries of one check, and clients that can reach only those."""

    def __init__(self, policy: LockfilePolicy, files: LockfileSet, give_up_at: float | None) -> None:
        self._policy = policy
        self._trust = Trust(policy)
        settings = policy.verify or VerifyPolicy()
        self._internal = [PackageGlob(pattern) for pattern in settings.internal]
        self._mirrors = [parse_prefix(url) for url in settings.mirrors]
        self._files = files
        self._give_up_at = give_up_at
        self._accepted: set[Prefix] = set()
        self._registries: dict[str, BaseRegistry] = {}
        self._ecosystems: dict[BaseRegistry, Ecosystem] = {}
        self._checked_url = cache(self._check_source)
        self._mirror_of = cache(lambda registry, lock, url: registry.mirror_of(lock, url))

    def registry_of(self, ecosystem: Ecosystem) -> BaseRegistry:
        if not ecosystem.registry:
            raise NotAskedError(f"forge-hooks cannot ask {ecosystem.purl_type} registries")
        if ecosystem.registry not in self._registries:
            public_url = next(map(str, public_registries(ecosystem)), "")
            module = import_module(f"forge_hooks.registry.protocols.{ecosystem.registry}")
            registry = module.Registry(self._files, public_url, partial(self._is_internal, ecosystem))
            self._registries[ecosystem.registry] = registry
            self._ecosystems[registry] = ecosystem
        return self._registries[ecosystem.registry]

    def sources_of(self, package: LockedPackage, registry: BaseRegistry) -> Sources:
        """Where the package manager would look, with the public registry in place of its file host."""
        sources = registry.sources(package)
        if package.lock.format.is_settings:
            # The gate's other rules vouch only for an address that a lockfile records.
            named = [
                one._replace(named_by="repository") if one.named_by == "lockfile" else one for one in sources.registries
            ]
            return sources._replace(registries=named)
        for source in sources.registries:
            is_believed = self._is_assumed(registry, source) or self._is_mirror(source.url)
            if is_believed and self.may_be_file_host(package.lock, package.name, source.url):
                return Sources([Source(registry.public_url, "default")])
        return sources

    def may_be_file_host(self, lock: Lockfile, name: str, url: str) -> bool:
        """Yarn 1 records the public registry under another name: an https host, with no path, that no setting names."""
        if not (lock.format.has_file_host and lock.format.ecosystem.purl_type == "npm"):
            return False
        address = address_or_none(url)
        is_bare_host = address is not None and address.secure and not address.segments
        return is_bare_host and source_key(url) not in self.configured(lock, name)

    def configured(self, lock: Lockfile, name: str) -> list[object]:
        """The `source_key` of each registry that the settings choose for a name."""
        package = LockedPackage(lock, name, "", [Artifact(name, "", "configured", "", 1, ())])
        with suppress(NotAskedError, NoAnswerError):
            sources = self.registry_of(lock.format.ecosystem).sources(package)
            return [source_key(split_login(source.url)[0]) for source in sources.registries]
        return []

    def is_public(self, registry: BaseRegistry, source: Source) -> bool:
        public = self._public_addresses(registry)
        return source.named_by == "default" or any(_is_covered(prefix, source.url) for prefix in public)

    def has_public_packages(self, registry: BaseRegistry, url: str) -> bool:
        return self._is_mirror(url) or self.is_public(registry, Source(url, "lockfile"))

    def urls_for(self, package: LockedPackage, registry: BaseRegistry, sources: list[Source]) -> tuple[str, ...]:
        """The registries to ask, of those that the package manager would try."""
        if pin := self._trust.pin_for(package.name, self._ecosystems[registry]):
            pinned = [one for one in sources if one.named_by == "lockfile" or _is_covered(pin, one.url)]
            sources = pinned or [Source(str(pin), "repository")]
        if registry.is_internal(package.name):
            sources = [source for source in sources if not self.is_public(registry, source)]
            if not sources:
                raise NotAskedError("the policy calls them internal, and only a public registry could be asked")
        if not self._policy.public:
            sources = [source for source in sources if source.named_by != "default"]
        if not sources:
            fix = "name your registry in the package manager's settings, in the repository or your home folder"
            raise NoAnswerError("no registry is named, and the public one is not to be used", fix)
        return tuple(dict.fromkeys(self._checked_url(registry, source) for source in sources))

    def through_mirrors(
        self, lock: Lockfile, registry: BaseRegistry, urls: Sequence[str]
    ) -> tuple[tuple[str, ...], str | None]:
        """Each address, or its mirror's. A mirror that may not be contacted is left aside, and its fix is returned."""
        to_ask, fix = list(urls), None
        for number, url in enumerate(urls):
            try:
                if mirror := self._mirror_of(registry, lock, url):
                    to_ask[number] = self._checked_url(registry, mirror)
            except NoAnswerError as error:
                fix = f"{error.cause}; {error.fix}"
        return tuple(to_ask), fix

    def client_for(self, registry: BaseRegistry, is_internal: bool) -> "Client":
        # Some private registries redirect to the public one for a package that they do not have.
        hidden_from = self._public_addresses(registry) if is_internal else []

        def may_contact(address: Address) -> bool:
            return any(_covers(prefix, address) for prefix in self._accepted) or self._allows(registry, address)

        return self._client(list(registry.credentials()), may_contact, hidden_from)

    def client_for_osv(self, api: str) -> "Client":
        origin = prefix_of(parse_address(api), ())
        return self._client(list(in_netrc()), lambda address: _covers(origin, address))

    def close(self) -> None:
        if "_connections" in vars(self):
            self._connections.close()

    def _is_internal(self, ecosystem: Ecosystem, name: str) -> bool:
        is_listed = any(glob.matches(name, ecosystem) for glob in self._internal)
        return is_listed or self._trust.pin_for(name, ecosystem) is not None

    def _public_addresses(self, registry: BaseRegistry) -> list[Prefix]:
        return [*public_registries(self._ecosystems[registry]), *_public_apis(registry)]

    def _client(
        self, credentials: list[Credential], may_contact: Callable[[Address], bool], hidden_from: Sequence[Prefix] = ()
    ) -> "Client":
        from forge_hooks.registry.client import Client

        return Client(self._connections, credentials, may_contact, self._give_up_at, hidden_from)

    @cached_property
    def _connections(self) -> "Connections":
        from forge_hooks.registry.connections import Connections

        return Connections()

    def _check_source(self, registry: BaseRegistry, source: Source) -> str:
        """The source's address, with no login in it. Raises NoAnswerError if it may not be contacted."""
        try:
            address = parse_address(split_login(source.url)[0])
            if "$" in address.path:
                raise ValueError("it is set by a variable")
            # Otherwise the start of the token would be taken for the host, and looked up.
            if source.named_by in ("user", "machine") and re.search(r"://[^/?#]*[/?#].*[^/]@", source.url):
                raise ValueError("its login seems to contain a `/`, `?` or `#` that is not percent-encoded")
        except ValueError as error:
            fix = "write the registry's address out in full; a variable in a repository's file is never expanded"
            if source.named_by == "user":
                fix = "correct it in the package manager's settings, in your home folder or environment"
            raise NoAnswerError(f"its registry's address cannot be used: {error}", fix) from None
        prefix = prefix_of(address, address.segments)
        # The gate's other rules have already passed what the lockfile records.
        is_own_choice = source.named_by == "user" and self._policy.allow is None and self._policy.public
        if source.named_by == "lockfile" or is_own_choice:
            self._accepted.add(prefix)
        elif not self._allows(registry, address):
            origin, whose = prefix_of(address, ()), "the repository's" if source.named_by == "repository" else "your"
            cause = f"{whose} settings name a registry on {origin.place}, which the policy does not allow"
            raise NoAnswerError(cause, f"if it is to be trusted, run: forge-hooks allow {origin}")
        return f"{prefix_of(address, ())}{address.path.strip('/')}".rstrip("/") + "/"

    def _allows(self, registry: BaseRegistry, address: Address) -> bool:
        if not (address.secure or self._trust.tolerates_insecure(address)):
            return False
        if self._policy.public and any(_is_covered(api, address) for api in _public_apis(registry)):
            return True
        return self._trust.allows(_ANY_INDEX, address, self._ecosystems[registry])

    def _is_mirror(self, url: str) -> bool:
        return any(_is_covered(prefix, url) for prefix in self._mirrors)

    def _is_assumed(self, registry: BaseRegistry, source: Source) -> bool:
        if source.named_by != "lockfile" or self._policy.allow is not None:
            return False
        address = address_or_none(source.url)
        return not (address and self._allows(registry, address))


def _public_apis(registry: BaseRegistry) -> list[Prefix]:
    return [parse_prefix(url) for url in registry.public_apis]


def _is_covered(prefix: Prefix, where: str | Address) -> bool:
    address = address_or_none(split_login(where)[0]) if isinstance(where, str) else where
    return address is not None and prefix.covers(address)


def _covers(prefix: Prefix, address: Address) -> bool:
    """Also requires https where the prefix has it."""
    return prefix.covers(address) and address.secure >= prefix.secure
