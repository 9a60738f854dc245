"""Commits records to the local review store, and fetches and publishes it.

The two histories are never merged. The records that the remote lacks are committed on top of its tip, so a local store
in any state can be published, and files that are not valid records are left out.
"""

import random
import time
from collections.abc import Container, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.git import remote as network
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.history import is_known_ancestor
from forge_hooks.git.objects import FILE, TreeEntry
from forge_hooks.git.refs import move_ref
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.delta import Delta
from forge_hooks.review.records.envelope import Envelope, encode_link
from forge_hooks.review.records.record import NewerFormatError, Record
from forge_hooks.review.store import layout
from forge_hooks.review.store.branch_name import require_free_name
from forge_hooks.review.store.deltas import deltas_in
from forge_hooks.review.store.push_rules import keys_refused_in
from forge_hooks.review.store.reader import last_seen, store_remote
from forge_hooks.review.store.recovery import removed_files
from forge_hooks.util.text import count, quote

_PUSH_ATTEMPTS = 60
_MAX_REFUSALS = 4
_MAX_PAUSE_SECONDS = 5


def add_record(repo: Repository, envelope: Envelope, remote: str | None, deltas: Sequence[Delta] = ()) -> None:
    """Add a record, and the deltas of its files, to the local store. This is atomic, even if the process is killed."""
    if repo.ref(layout.STORE_REF) is None:
        require_free_name(repo.refs("refs/heads/"))
    entry = TreeEntry(FILE, repo.write("blob", envelope.encode()))

    def with_record(tip: str | None) -> str | None:
        tip = tip or last_seen(repo, remote)
        # Keep an existing file. ECDSA gives a new signature each time, and a server refuses a changed record.
        locations = [location for location in layout.locations_of(envelope) if not trees.entry_at(repo, tip, location)]
        if not locations:
            return tip
        files = _copies_and_links(repo, envelope, entry, locations)
        return _commit_files(repo, tip, files, f"{envelope.record.kind} {envelope.id[:12]}", deltas)

    move_ref(repo, layout.STORE_REF, with_record)


def with_missing_records(
    repo: Repository, tip: str | None, *others: str | None, without_keys: Container[str] = ()
) -> str | None:
    """A commit on `tip` that adds the records it lacks from `others`, with their deltas, but none by `without_keys`.

    Records removed in its own history are restored too. With nothing to add, this is `tip` itself.
    """
    sources = [source for source in (tip, *others) if source]
    files: dict[str, TreeEntry] = {}
    records: list[Record] = []
    for entry, locations in lacking(repo, tip, sources).items():
        envelope = layout.read_envelope(repo, entry)
        if envelope.record.signer not in without_keys:
            records.append(envelope.record)
            files |= _copies_and_links(repo, envelope, entry, locations)
    if not files:
        return tip
    signed_blobs = {edit.new.object_id for record in records for edit in record.files.values() if edit.new}
    new_commits = repo.commits(sources, [tip] if tip else [])
    deltas = sorted({delta for delta in deltas_in(repo, new_commits) if delta.new in signed_blobs})
    return _commit_files(repo, tip, files, f"add {count(len(records), 'record')}", deltas)


def lacking(repo: Repository, tip: str | None, sources: Iterable[str]) -> dict[TreeEntry, list[str]]:
    """Each valid record that the `sources` commits have or once had and `tip` lacks, with the locations to fill."""
    candidates: set[TreeEntry] = set()
    for source in sources:
        candidates.update(file.new for file in trees.diff(repo, tip, source) if file.new)
        removed = removed_files(repo, source)
        candidates.update(entry for location, entry in removed if trees.entry_at(repo, tip, location) != entry)
    only_in_sources = candidates - {entry for _, entry in (removed_files(repo, tip) if tip else ())}

    @cache
    def locations_for(entry: TreeEntry | None) -> frozenset[str]:
        """Where the file belongs in the store: nowhere, unless it is a valid record or a link to one."""
        if entry is None:
            return frozenset()
        try:
            return frozenset(layout.locations_of(layout.read_verified(repo, layout.follow_link(repo, entry))))
        except ValueError as error:
            if isinstance(error, NewerFormatError) and entry in only_in_sources:
                raise CannotCheckError(f"a local record would be lost: {error}", "upgrade forge-hooks") from error
            return frozenset()

    # By location first, since one record can be there with two signatures.
    files = {
        location: entry
        for entry in sorted({layout.follow_link(repo, candidate) for candidate in candidates})
        for location in sorted(locations_for(entry))
        if location not in locations_for(trees.entry_at(repo, tip, location))
    }
    by_record: dict[TreeEntry, list[str]] = {}
    for location, entry in files.items():
        by_record.setdefault(entry, []).append(location)
    return by_record


def _copies_and_links(
    repo: Repository, envelope: Envelope, entry: TreeEntry, locations: Iterable[str]
) -> dict[str, TreeEntry]:
    """What to put at some of a record's locations. `entry` is the record itself."""
    if len(envelope.record.files) <= layout.MAX_FILES_WITHOUT_LINKS:
        return dict.fromkeys(locations, entry)
    link, copies = TreeEntry(FILE, repo.write("blob", encode_link(entry.id))), layout.copy_locations_of(envelope)
    return {location: entry if location in copies else link for location in locations}


def _commit_files(
    repo: Repository, tip: str | None, files: dict[str, TreeEntry], subject: str, deltas: Sequence[Delta]
) -> str:
    message = "\n".join([subject, "", *map(str, deltas)]).strip()
    return trees.write_commit(repo, trees.write_tree(repo, tip, files), [tip] if tip else [], message)


class Published(NamedTuple):
    """The result of publishing."""

    records: int
    """How many records the remote gained."""
    refused_keys: frozenset[str]
    """Keys that the remote's policy does not list. Their records stay in the local store."""


def fetch_store(repo: Repository, remote: str, tip: str | None = None) -> None:
    """Fetch the remote's store, whose `tip` may be known already. Records that the remote has lost are kept locally."""
    _fetch(repo, remote, tip or network.remote_branches(repo, remote).store)


def copy_records(repo: Repository, source: str) -> None:
    """Add another remote's records, as of the last fetch, to the local store. `publish` then passes them on."""
    tip = last_seen(repo, source)
    if tip is None:
        raise UsageError(f"this clone has no review records from {source}", f"git fetch {quote(source)}")
    require_free_name(repo.refs("refs/heads/"))
    move_ref(repo, layout.STORE_REF, lambda local: with_missing_records(repo, local, tip))


def sync_command(repo: Repository, remote: str | None) -> str:
    """The command that gives the remote every record that this clone can read."""
    sources = [name for name in repo.remotes() if name != remote and last_seen(repo, name)]
    destination = [] if remote in (None, store_remote(repo)) else ["--to", str(remote)]
    options = [*(word for name in sources for word in ("--from", name)), *destination]
    return " ".join(["forge-hooks review sync", *map(quote, options)])


def publish(repo: Repository, remote: str) -> Published | None:
    """Push every record that the remote lacks and accepts. None if the remote has no branch yet."""
    refusals, previous_tip = 0, None
    refused_keys: frozenset[str] = frozenset()
    for attempt in range(_PUSH_ATTEMPTS):
        started = time.monotonic()
        branches = network.remote_branches(repo, remote)
        # A hosting service would make the store its default branch, as the first one pushed.
        if not (branches.tips or branches.store):
            return None
        require_free_name(branches.tips, remote)
        require_free_name(repo.refs("refs/heads/"))
        tip = _fetch(repo, remote, branches.store)
        ours = move_ref(repo, layout.STORE_REF, partial(with_missing_records, repo, tip))
        if refused_keys:
            ours = with_missing_records(repo, tip, ours, without_keys=refused_keys)
        if ours is None or ours == tip:
            return Published(0, refused_keys)
        push_error = network.push(repo, remote, f"{ours}:{layout.STORE_REF}")
        if push_error is None:
            _fetch(repo, remote, ours)
            return Published(_records_added(repo, tip, ours), refused_keys)
        # A record whose key the remote's policy does not list must not block the others.
        if newly_refused := keys_refused_in(push_error) - refused_keys:
            refused_keys |= newly_refused
            continue
        # If the remote's tip has moved, another writer was faster. Only failures at the same tip count as refusals.
        refusals, previous_tip = (refusals + 1 if tip == previous_tip else 1), tip
        if refusals == _MAX_REFUSALS:
            break
        time.sleep(random.uniform(0, min((time.monotonic() - started) * (attempt + 1), _MAX_PAUSE_SECONDS)))
    raise CannotCheckError(f"{remote} did not accept the records: {push_error}", "try again: forge-hooks review sync")


def _records_added(repo: Repository, old: str | None, new: str) -> int:
    added = {file.new for file in trees.diff(repo, old, new) if file.new}
    return len({layout.follow_link(repo, entry) for entry in added})


def _fetch(repo: Repository, remote: str, tip: str | None) -> str | None:
    """Fetch `tip` with its whole history, and move the remote-tracking ref to it."""
    if tip and not network.is_fetched(repo, tip):
        network.fetch(repo, remote, [layout.STORE_REF])
    if tip and repo.is_shallow:
        try:
            removed_files(repo, tip)
        except CannotCheckError:
            network.fetch(repo, remote, [layout.STORE_REF], extent="--unshallow")
    if tip and repo.kind(tip) != "commit":
        raise CannotCheckError(f"{STORE_BRANCH} on {remote} changed while it was fetched", "try again")

    def new_tracking_tip(last_fetched: str | None) -> str | None:
        # The remote's store was deleted or rewritten. Save its former records in the local store first.
        if last_fetched and (tip is None or not is_known_ancestor(repo, tip, last_fetched)):
            move_ref(repo, layout.STORE_REF, lambda local: with_missing_records(repo, tip, local, last_fetched))
        return tip or last_fetched

    if remote in repo.remotes():
        move_ref(repo, layout.tracking_ref(remote), new_tracking_tip)
    return tip
