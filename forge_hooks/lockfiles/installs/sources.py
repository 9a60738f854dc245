"""The registries from which a command would take each package: those that it names, over those of the settings."""

from collections.abc import Iterator
from contextlib import suppress

from forge_hooks.dependencies.install import Install
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.sources import address_or_none
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.lockfiles.trust import Trust
from forge_hooks.policy.model import LockfilePolicy
from forge_hooks.registry.credentials import split_login
from forge_hooks.registry.model import LockedPackage, NoAnswerError, NotAskedError, Source, Sources


class CommandSources:
    def __init__(
        self, install: Install, lock: Lockfile, access: RegistryAccess, policy: LockfilePolicy, trust: Trust
    ) -> None:
        self._install = install
        self._lock = lock
        self._access = access
        self._policy = policy
        self._trust = trust
        self._registry = access.registry_of(lock.format.ecosystem)

    def of(self, package: Artifact) -> Sources:
        """Raises NotAskedError if no registry that can be asked serves the package."""
        chosen = self._install.registries
        scope = package.name.partition("/")[0] + "/*"
        for_scope = [one for one in chosen if one.name == scope]
        defaults = for_scope or [one for one in chosen if one.index_role == "default" and not one.name]
        if defaults and defaults[-1].kind != "index":
            raise NotAskedError("the command takes them from no registry that can be asked")
        configured = self._configured(package)
        # A setting for the package or its scope outranks an option that replaces the default registry.
        is_replaced = for_scope or (defaults and configured == self._configured(package._replace(name="-")))
        registries = configured.registries
        if is_replaced:
            # Python's extra indexes stay, and come before the default one.
            kept = registries[:-1] if self._registry.combines_registries else []
            registries = [*kept, Source(defaults[-1].address, "repository")]
        extras = [
            Source(one.address, "repository") for one in chosen if one.index_role == "extra" and one.kind == "index"
        ]
        has_links = any(one.index_role == "links" or one.kind != "index" for one in chosen)
        return Sources([*extras, *registries], configured.may_be_elsewhere or has_links)

    def to_ask(self, package: Artifact) -> Sources:
        """Once they have passed the rules. With no `allow` list, only those rules know which sources are in use."""
        sources = self.of(package)
        if self._policy.allow is not None:
            return sources
        vouched = [
            one._replace(named_by="lockfile") if one.named_by == "repository" else one for one in sources.registries
        ]
        return sources._replace(registries=vouched)

    def to_judge(self) -> Iterator[Artifact]:
        """Each package with each of its registries, and then those of the command's that no package showed."""
        shown = set()
        for package in self._lock.requirements:
            with suppress(NotAskedError, NoAnswerError):
                for source in self._deciding(package):
                    shown.add(source.url)
                    is_public = self._access.is_public(self._registry, source)
                    yield Artifact(package.name, "", "index", split_login(source.url)[0], 1, is_public=is_public)
        for one in self._install.registries:
            if one.kind != "path" and one.address not in shown:
                is_public = self._access.is_public(self._registry, Source(one.address, "repository"))
                yield one._replace(address=split_login(one.address)[0], is_public=is_public)

    def _deciding(self, package: Artifact) -> list[Source]:
        """The user's own settings are no part of a change, so only a pin overrules them."""
        registries = self.of(package).registries
        if not (pin := self._trust.pin_for(package.name, self._lock.format.ecosystem)):
            return [source for source in registries if source.named_by != "user"]
        addresses = filter(None, (address_or_none(split_login(source.url)[0]) for source in registries))
        # pip takes the highest version of any index. The others stop at the first that has the name.
        stops_at_pin = self._install.preferences.resolver != "pip" and any(map(pin.covers, addresses))
        return [] if stops_at_pin else registries

    def _configured(self, package: Artifact) -> Sources:
        locked = LockedPackage(self._lock, package.name, "", [package])
        return self._access.sources_of(locked, self._registry)
