"""Asks the registries which versions they offer, and picks the ones that a command would install."""

import time
from functools import cache, partial
from typing import NamedTuple

from forge_hooks.dependencies.install import Preferences
from forge_hooks.dependencies.model import Artifact, Lockfile, LockfileProblem
from forge_hooks.lockfiles.installs.sources import CommandSources
from forge_hooks.lockfiles.registry_access import RegistryAccess
from forge_hooks.lockfiles.registry_rules import unreachable
from forge_hooks.registry.client import Client
from forge_hooks.registry.lookup import TOO_SLOW
from forge_hooks.registry.model import CannotTellError, Listing, LockedPackage, NoAnswerError, NotAskedError, Sources
from forge_hooks.registry.parallel import run_all
from forge_hooks.registry.picking import pick
from forge_hooks.registry.verification import Verification


class Picks(NamedTuple):
    requirements: list[Artifact]
    """All that the command asks for, each with its version if that is known."""
    packages: list[tuple[LockedPackage, Sources]]
    """Those that a registry has answered for."""
    unanswered: list[LockfileProblem]
    old_enough: dict[str | None, str]
    """By name, what the command would pick among the versions that pass `min_age`."""


class Picker:
    def __init__(
        self, lock: Lockfile, sources: CommandSources, access: RegistryAccess, verification: Verification
    ) -> None:
        self._lock = lock
        self._sources = sources
        self._access = access
        self._verification = verification
        self._registry = access.registry_of(lock.format.ecosystem)
        self._client_for = cache(partial(access.client_for, self._registry))
        self._picks = Picks([], [], [], {})

    def pick_all(self, preferences: Preferences) -> Picks:
        asked, jobs = [], []
        for package in self._lock.requirements:
            try:
                sources = self._sources.to_ask(package)
                urls = self._access.urls_for(self._locked(package), self._registry, sources.registries)
                urls, _ = self._access.through_mirrors(self._lock, self._registry, urls)
                client = self._client_for(self._registry.is_internal(package.name))
            except NotAskedError:
                self._picks.requirements.append(package)
            except NoAnswerError as error:
                self._leave_unanswered(package, error)
            else:
                asked.append((package, sources))
                jobs.append(partial(self._listing, client, urls, package, asks_all=preferences.resolver == "pip"))
        listings = run_all(jobs, self._registry.max_requests, self._verification.give_up_at)
        for (package, sources), listing in zip(asked, listings, strict=True):
            if isinstance(listing, Listing):
                picked = self._pick(package, listing, preferences)
                self._picks.requirements.append(picked)
                self._picks.packages.append((self._locked(picked), sources))
            else:
                self._leave_unanswered(package, listing or NoAnswerError(TOO_SLOW))
        return self._picks

    def _listing(
        self, client: Client, urls: tuple[str, ...], package: Artifact, *, asks_all: bool
    ) -> Listing | NoAnswerError:
        found = Listing(package.name, [])
        for url in urls:
            try:
                listing = self._registry.listing(client, url, package.name, package.constraint)
            except NoAnswerError as error:
                if isinstance(error, CannotTellError) or self._registry.is_skipped_on_error(url):
                    continue
                return error
            found = listing._replace(offers=[*found.offers, *listing.offers])
            if found.offers and not asks_all:
                break
        return found

    def _pick(self, package: Artifact, listing: Listing, preferences: Preferences) -> Artifact:
        """If no version fits, the name is still judged, with its pin if it has one."""
        pick_by = partial(pick, self._lock.format.ecosystem, listing)
        if not (offer := pick_by(package.constraint, preferences)):
            return package._replace(name=listing.name)
        verify = self._verification.policy.verify
        if verify and verify.min_age:
            stricter = preferences._replace(published_before=time.time() - verify.min_age.seconds, exempt_from_age=())
            if (offer.published or 0) > stricter.published_before:
                older = pick_by(package.constraint, stricter) or pick_by("", stricter)
                if older and older.version != offer.version:
                    self._picks.old_enough[listing.name] = older.version
        return package._replace(name=listing.name, version=offer.version)

    def _leave_unanswered(self, package: Artifact, error: NoAnswerError) -> None:
        self._picks.requirements.append(package)
        self._picks.unanswered.append(unreachable(self._locked(package), error, self._verification.is_strict))

    def _locked(self, package: Artifact) -> LockedPackage:
        return LockedPackage(self._lock, package.name, package.version, [package])
