"""Reads records from the review store, including those that a later commit of it removed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from forge_hooks.codes.review import REVIEW_RECORD_INVALID, REVIEW_RECORD_REMOVED
from forge_hooks.errors import CannotCheckError
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.branches import STORE_BRANCH, default_branch, default_remote
from forge_hooks.git.objects import TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.envelope import Envelope
from forge_hooks.review.records.record import NewerFormatError
from forge_hooks.review.store import layout
from forge_hooks.review.store.files import StoreFile, files_of


def store_remote(repo: Repository) -> str | None:
    """The remote that records are shared through: the default branch's, even if the current branch tracks a fork."""
    with suppress(CannotCheckError):
        if remote := default_remote(repo, default_branch(repo)):
            return remote
    return default_remote(repo, repo.current_branch())


def known_tips(repo: Repository) -> list[str]:
    """The tips of the local store and of each remote-tracking one. A fork's commits have their records upstream."""
    tips = repo.ref(layout.STORE_REF), *(repo.ref(layout.tracking_ref(remote)) for remote in repo.remotes())
    return [*dict.fromkeys(filter(None, tips))]


def last_seen(repo: Repository, remote: str | None) -> str | None:
    """The tip of the remote's store as of the last fetch."""
    return repo.ref(layout.tracking_ref(remote)) if remote and remote in repo.remotes() else None


class Store:
    """All the records in one or more tips of the store, such as the local one and the remote's."""

    def __init__(self, repo: Repository, tips: Iterable[str]) -> None:
        self._files = files_of(repo, tuple(dict.fromkeys(tips)))
        self._warnings: dict[object, Finding] = {}
        self.deltas = self._files.deltas

    @property
    def warnings(self) -> list[Finding]:
        """A warning for each invalid or removed record that has been opened so far."""
        return list(self._warnings.values())

    def add_reviewers(self, fingerprints: Iterable[str]) -> None:
        """The records of these keys stay in memory once they are parsed."""
        self._files.reviewer_keys.update(fingerprints)

    def about(self, path: str, prefix: str, *, needs_strangers: bool = True) -> Iterator[Envelope]:
        """The records that list `path` and whose file name starts with `prefix`. Signatures are not checked here."""
        for file in self._files.in_shard(layout.shard_of(path), prefix):
            if not needs_strangers and self._files.is_dropped(file.entry):
                continue
            envelope = self._open(file, path)
            if envelope and path in envelope.record.files and layout.location_of(envelope, path) == file.location:
                yield envelope
            elif envelope:
                self._report_invalid(file.location, path, ValueError("its file name does not match its content"))

    def has_any(self, path: str, prefix: str) -> bool:
        """Whether `about` may have a file to open."""
        return self._files.has_any(layout.shard_of(path), prefix)

    def everything(self, name_part: str = "") -> Iterator[Envelope]:
        """Every valid record whose location contains `name_part`, once. This walks the whole store."""
        return self._valid_records(file for file in self._files.everywhere() if name_part in file[0])

    def rejections_named(self, id_start: str, likely_paths: Iterable[str]) -> list[Envelope]:
        """The records whose id starts with `id_start`. For speed, rejections of `likely_paths` are tried first."""
        likely = (file for path in likely_paths for file in self._files.in_shard(layout.shard_of(path), "reject-"))
        named = self._valid_records((file.location, file.entry) for file in likely if f"-{id_start}" in file.location)
        for candidates in (named, self.everything(f"-{id_start}")):
            if matching := [envelope for envelope in candidates if envelope.id.startswith(id_start)]:
                return matching
        return []

    def has_valid_signature(self, envelope: Envelope) -> bool:
        if error := self._files.signature_error(envelope):
            path = next(iter(envelope.record.files))
            self._report_invalid(layout.location_of(envelope, path), path, error)
        return error is None

    def _valid_records(self, files: Iterable[tuple[str, TreeEntry]]) -> Iterator[Envelope]:
        yielded: set[str] = set()
        for location, entry in files:
            envelope = self._open(StoreFile(location, entry), None)
            if envelope and envelope.id not in yielded and self.has_valid_signature(envelope):
                yielded.add(envelope.id)
                yield envelope

    def _open(self, file: StoreFile, path: str | None) -> Envelope | None:
        """Parse a file, and note a warning if it is invalid or was removed. `path` is what the warning points at."""
        parsed = self._files.parse(file.entry)
        if isinstance(parsed, ValueError):
            if not file.removed:
                self._report_invalid(file.location, path, parsed)
            return None
        if file.removed:
            self._warnings[parsed.id] = Finding(
                code=REVIEW_RECORD_REMOVED,
                severity="warning",
                path=path,
                message=f"record {parsed.id[:12]} was removed from {STORE_BRANCH}; it was read from the history",
                remedy=Fix(f"protect the branch {STORE_BRANCH}, and put the record back: forge-hooks review sync"),
            )
        return parsed

    def _report_invalid(self, location: str, path: str | None, error: ValueError) -> None:
        name = location.rpartition("/")[2]
        investigate = f"see how it got there: git log --all --full-history -- {location.rpartition('/')[0] or '.'}"
        self._warnings[name] = Finding(
            code=REVIEW_RECORD_INVALID,
            severity="warning",
            path=path,
            message=f"the record {name} in {STORE_BRANCH} is ignored: {error}",
            remedy=Fix("upgrade forge-hooks" if isinstance(error, NewerFormatError) else investigate),
        )
