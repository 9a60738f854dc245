"""Tells whether a version now accepts other content than before. `check` and `deps` both ask here."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Literal

from forge_hooks.dependencies.ecosystems import Ecosystem
from forge_hooks.dependencies.hashes import MALFORMED, WEAK_ALGORITHMS, YARN_CACHE, Hash
from forge_hooks.dependencies.model import ANY_FILE, REGISTRY_KINDS, Artifact

HashChange = Literal["replaced", "lost", "weakened", "incomparable", "gained-copy", "gained-hash", "gained-file"]
"""What became of the hashes of a version that stays.

replaced      it has another digest of an algorithm that it had
lost          it has none any more
weakened      it has only weaker ones
incomparable  it has only ones of other algorithms
gained-copy   it has a further one, in a format that lists one for each copy, such as each platform's
gained-hash   it has a further one, in a list that does not say which file each is for
gained-file   it has a file that it did not have
"""

Digest = tuple[str, bytes]
"""An algorithm and its result."""


def digests_of(artifact: Artifact) -> set[Digest]:
    return {(each.algorithm, each.digest) for each in artifact.hashes or () if each != MALFORMED}


def pins_of(artifacts: Iterable[Artifact]) -> set[tuple[str, object]]:
    """The hashes and commits that fix their content."""
    pins: set[tuple[str, object]] = set()
    for artifact in artifacts:
        pins.update(digests_of(artifact), [("revision", artifact.commit)] if artifact.commit else [])
    return pins


class KnownHashes:
    """The hashes that earlier lockfiles record for one file of one version of a package."""

    def __init__(self) -> None:
        self.lists: set[tuple[Hash, ...]] = set()
        """Each artifact's hashes, exactly as it listed them."""
        self.digests: set[Digest] = set()
        self.strength_by_algorithm: dict[str, int] = {}
        self.was_required = False
        self.shared_with: set[tuple[str, ...]] = set()
        """Each artifact's `shares_hashes_with`."""

    def add(self, artifact: Artifact) -> None:
        self.lists.add(artifact.hashes or ())
        self.shared_with.add(artifact.shares_hashes_with)
        for known in artifact.hashes or ():
            if known != MALFORMED:
                self.digests.add((known.algorithm, known.digest))
                self.strength_by_algorithm[known.algorithm] = known.strength
                self.was_required |= artifact.if_unhashed is not None


class EarlierHashes:
    """The hashes of some earlier artifacts, by package, version and file."""

    def __init__(self, artifacts: Iterable[Artifact], ecosystem: Ecosystem) -> None:
        self._name_key = cache(ecosystem.name_key)
        self._version_key = cache(ecosystem.normalize_version)
        self._known: defaultdict[tuple[str, Hashable, str], KnownHashes] = defaultdict(KnownHashes)
        for artifact in artifacts:
            if artifact.hashes is not None:
                self._known[self._key(artifact, artifact.file)].add(artifact)
                if ecosystem.has_release_files and _is_release_file(artifact):
                    self._known[self._key(artifact, ANY_FILE)].add(artifact)

    def of(self, artifact: Artifact) -> KnownHashes | None:
        return self._known.get(self._key(artifact, artifact.file))

    def change_of(self, artifact: Artifact, *, is_same_project: bool = True) -> HashChange | None:
        """None if it installs what it did. Another project's lockfile can only contradict a hash, not show a loss."""
        if artifact.hashes is None:
            return None
        old = self.of(artifact)
        if old is None:
            return "gained-file" if is_same_project and self._is_new_file(artifact) else None
        if artifact.hashes in old.lists or not old.digests:
            return None
        if is_same_project:
            return _change(artifact, old)
        return "replaced" if _contradicts(artifact, old) else None

    def _key(self, artifact: Artifact, file: str) -> tuple[str, Hashable, str]:
        return self._name_key(artifact.name), self._version_key(artifact.version), file

    def _is_new_file(self, artifact: Artifact) -> bool:
        release = self._known.get(self._key(artifact, ANY_FILE))
        if not (release and release.digests and _is_release_file(artifact)):
            return False
        digests = digests_of(artifact)
        return bool(digests) and digests.isdisjoint(release.digests)


def _is_release_file(artifact: Artifact) -> bool:
    """Whether it is one named file of a version on a registry, such as a wheel."""
    return artifact.file not in ("", ANY_FILE) and artifact.kind in REGISTRY_KINDS


def _algorithms(digests: set[Digest]) -> set[str]:
    return {algorithm for algorithm, _ in digests}


def _contradicts(artifact: Artifact, old: KnownHashes) -> bool:
    """Two projects can each list only some of a version's files or copies."""
    if artifact.file == ANY_FILE:
        return False
    gained = _algorithms(digests_of(artifact) - old.digests).difference(artifact.may_gain_hashes)
    return not gained.isdisjoint(old.strength_by_algorithm)


def _change(artifact: Artifact, old: KnownHashes) -> HashChange | None:
    digests = digests_of(artifact)
    if not digests:
        needs_hash = old.was_required or artifact.if_unhashed is not None
        return "lost" if needs_hash else None
    keeps_one = not digests.isdisjoint(old.digests)
    if keeps_one and artifact.shares_hashes_with not in old.shared_with:
        return None  # Another version that shares the list came or went, so the list had to change.
    gained, lost = _algorithms(digests - old.digests), _algorithms(old.digests - digests)
    if artifact.file == ANY_FILE and gained and not lost:
        return "gained-hash"
    may_gain = set(artifact.may_gain_hashes)
    # One copy's hash may replace another's only while a hash that lists all copies stays.
    if _algorithms(digests & old.digests) <= may_gain:
        may_gain -= lost
    if not (gained - may_gain).isdisjoint(old.strength_by_algorithm):
        return "replaced"
    if artifact.may_gain_hashes and gained and keeps_one:
        return "gained-copy"
    if _is_weaker(artifact, old):
        return "weakened"
    if keeps_one or all(map(_is_routinely_replaced, old.strength_by_algorithm)):
        return None
    return "incomparable"


def _is_weaker(artifact: Artifact, old: KnownHashes) -> bool:
    strongest, strength = max(old.strength_by_algorithm.items(), key=lambda item: item[1])
    return all(each.algorithm != strongest and each.strength < strength for each in artifact.hashes or ())


def _is_routinely_replaced(algorithm: str) -> bool:
    """Package managers replace SHA-1 and MD5 by themselves, and Yarn hashes everything anew under a new cache key."""
    return algorithm in WEAK_ALGORITHMS or algorithm.startswith(YARN_CACHE)
