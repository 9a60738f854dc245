"""Which of a package's versions a package manager would install. Indirect constraints are not resolved."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache

from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.install import Preferences
from forge_hooks.dependencies.ranges import is_prerelease, parse_range, pinned_version
from forge_hooks.dependencies.versions import sort_key
from forge_hooks.registry.model import Listing, Offer


def pick(ecosystem: Ecosystem, listing: Listing, constraint: str, preferences: Preferences) -> Offer | None:
    """None if no version fits."""
    name, offers = listing
    keys = {version: sort_key(ecosystem.version_order, version) for version in {one.version for one in offers}}
    ordered = [offer for offer in offers if keys[offer.version] is not None]
    ordered.sort(key=lambda offer: keys[offer.version], reverse=not preferences.lowest)
    is_exempt = any(fnmatchcase(name, glob) for glob in preferences.exempt_from_age)
    old_enough = [one for one in ordered if is_exempt or (one.published or 0) <= preferences.published_before]
    if ecosystem.purl_type == "npm":
        return _pick_for_node(constraint, ordered, old_enough, preferences)
    if tagged := _tagged(offers, constraint):
        return tagged
    return _pick_highest(ecosystem.purl_type, constraint, old_enough, preferences)


def _pick_for_node(
    constraint: str, offers: list[Offer], old_enough: list[Offer], preferences: Preferences
) -> Offer | None:
    resolver = preferences.resolver
    # Only npm reads a bare name as the range `*`.
    constraint = constraint or ("*" if resolver == "npm" else preferences.default_tag)
    latest = _tagged(offers, preferences.default_tag)
    if not (contains := parse_range("npm", constraint)):
        tagged = _tagged(offers, constraint)
        if tagged is None or tagged in old_enough:
            return tagged
        if resolver == "pnpm":
            return _stand_in_for_tag(tagged, constraint, old_enough)
        return _pick_for_node(f"<={tagged.version}", offers, old_enough, preferences)
    if latest and latest not in old_enough:
        latest = _stand_in_for_tag(latest, "latest", old_enough) if resolver == "pnpm" else None

    def drawbacks(offer: Offer) -> tuple[bool, bool]:
        lacks_engine = resolver == "npm" and bool(offer.requires) and not _runs_on("npm", offer.requires, preferences)
        return lacks_engine, offer.is_withdrawn and resolver != "yarn"

    prefers_latest = resolver != "berry" and not preferences.lowest
    is_in_range = latest and (constraint == "*" or contains(latest.version))
    if latest and prefers_latest and is_in_range and not (resolver == "npm" and any(drawbacks(latest))):
        return latest
    return min((offer for offer in old_enough if contains(offer.version)), key=drawbacks, default=None)


def _stand_in_for_tag(too_new: Offer, tag: str, old_enough: list[Offer]) -> Offer | None:
    """pnpm moves a tag to the highest version of the same kind."""

    def kind(offer: Offer) -> tuple[bool, str]:
        return is_prerelease("npm", offer.version), "" if tag == "latest" else offer.version.partition(".")[0]

    alike = (offer for offer in old_enough if kind(offer) == kind(too_new))
    return min(alike, key=lambda offer: offer.is_withdrawn, default=None)


def _pick_highest(purl_type: str, constraint: str, offers: list[Offer], preferences: Preferences) -> Offer | None:
    # A range that cannot be read must not let a version pass unseen.
    contains = parse_range(purl_type, constraint) or (lambda version: True)
    is_pinned = bool(pinned_version(purl_type, constraint))
    fitting = [one for one in offers if (is_pinned or not one.is_withdrawn) and contains(one.version)]
    if purl_type == "pypi":
        fitting = list(filter(_installable_with(preferences), fitting))
    # uv takes a pre-release only if nothing else fits, even from a range that names one.
    names_prerelease = preferences.resolver != "uv" and is_prerelease(purl_type, re.sub(r"!=[^,]*", "", constraint))
    if not (preferences.prereleases or names_prerelease):
        fitting = [offer for offer in fitting if not is_prerelease(purl_type, offer.version)] or fitting
    return next(iter(fitting), None)


def _installable_with(preferences: Preferences) -> Callable[[Offer], bool]:
    """Whether a file is for this Python, on this platform."""
    from packaging import tags
    from packaging.utils import InvalidWheelFilename, parse_wheel_filename

    if not (python := preferences.runtime()):
        return lambda offer: True
    version = [int(number) for number in python.split(".")[:2]]
    supported = {*tags.cpython_tags(version, [f"cp{version[0]}{version[1]}"]), *tags.compatible_tags(version)}

    @cache
    def allows(requires: str) -> bool:
        # uv ignores upper bounds.
        clauses = (one for one in requires.split(",") if preferences.resolver != "uv" or "<" not in one)
        return _runs_on("pypi", ",".join(clauses), preferences)

    def is_installable(offer: Offer) -> bool:
        try:
            is_other_wheel = offer.file.endswith(".whl") and supported.isdisjoint(parse_wheel_filename(offer.file)[3])
        except InvalidWheelFilename:
            return False
        return not is_other_wheel and allows(offer.requires)

    return is_installable


def _runs_on(purl_type: str, requires: str, preferences: Preferences) -> bool:
    contains, runtime = parse_range(purl_type, requires), preferences.runtime()
    return not (contains and runtime) or contains(runtime)


def _tagged(offers: Iterable[Offer], tag: str) -> Offer | None:
    return next((offer for offer in offers if tag in offer.tags), None)
