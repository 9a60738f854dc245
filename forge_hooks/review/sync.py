"""Writing to the store, and keeping it in step with a remote's.

The remote's history is never merged into: what it lacks is added on top of its tip. So a local store in any state can
be published, and what is not a valid record stays behind.
"""

import random
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import remote as network
from forge_hooks.git import trees
from forge_hooks.git.branches import STORE_BRANCH
from forge_hooks.git.objects import FILE, Entry
from forge_hooks.git.repository import Repository
from forge_hooks.review import layout
from forge_hooks.review.envelope import Envelope
from forge_hooks.review.ledger import reviewers_by_key
from forge_hooks.review.record import NewerFormatError
from forge_hooks.review.recovery import removed_by_shard, removed_files
from forge_hooks.review.store import Store, known_tips, store_remote
from forge_hooks.review.store_rules import keys_refused_in
from forge_hooks.text import count, quote

_PUSH_ATTEMPTS = 60
_ATTEMPTS_WITHOUT_A_RIVAL = 4
_LONGEST_PAUSE = 5
_LOCK_ATTEMPTS = 150
_STALE_LOCK_SECONDS = 3


class StoreState(NamedTuple):
    unpublished: int
    """How many of the reviewers' records the remote lacked when it was last seen."""
    problems: list[str]


class Published(NamedTuple):
    records: int
    refused_keys: frozenset[str]
    """The remote's policy does not list these, so their records stay here."""


def add_record(repo: Repository, envelope: Envelope, remote: str | None) -> None:
    """Add a record to the local store. It is there whole or not at all, whenever the process dies."""
    entry = Entry(FILE, repo.write("blob", envelope.encode()))

    def with_record(tip: str | None) -> str | None:
        tip = tip or _last_seen(repo, remote)
        # ECDSA signs one payload differently each time, and to replace a file is to remove one.
        files = {place: entry for place in layout.locations_of(envelope) if not trees.entry_at(repo, tip, place)}
        return _extended(repo, tip, files, f"{envelope.record.kind} {envelope.id[:12]}") if files else tip

    _move(repo, layout.STORE_REF, with_record)


def fetch_store(repo: Repository, remote: str, tip: str | None = None) -> None:
    """Bring in the remote's store. `tip` is where it stands, if that is known. Records that it lost stay here."""
    _fetch(repo, remote, tip or network.live_branches(repo, remote).store)


def publish(repo: Repository, remote: str) -> Published | None:
    """Give the remote every record that it lacks and takes. None if it has no branch yet."""
    refusals, previous = 0, None
    refused_keys: frozenset[str] = frozenset()
    for attempt in range(_PUSH_ATTEMPTS):
        started = time.monotonic()
        branches = network.live_branches(repo, remote)
        # A host makes the first branch that it is given the default one.
        if not (branches.tips or branches.store):
            return None
        tip = _fetch(repo, remote, branches.store)
        ours = _move(repo, layout.STORE_REF, partial(_on_top_of, repo, tip))
        if refused_keys:
            ours = _on_top_of(repo, tip, ours, without=refused_keys)
        if ours is None or ours == tip:
            return Published(0, refused_keys)
        complaint = network.push(repo, remote, f"{ours}:{layout.STORE_REF}")
        if complaint is None:
            _fetch(repo, remote, ours)
            return Published(len({file.new for file in trees.diff(repo, tip, ours)}), refused_keys)
        # A record of a reviewer who is on the way in or out must not hold back the others.
        if more := keys_refused_in(complaint) - refused_keys:
            refused_keys |= more
            continue
        # A tip that has moved means that another writer won the race, which is no refusal.
        refusals, previous = (refusals + 1 if tip == previous else 1), tip
        if refusals == _ATTEMPTS_WITHOUT_A_RIVAL:
            break
        time.sleep(random.uniform(0, min((time.monotonic() - started) * (attempt + 1), _LONGEST_PAUSE)))
    raise CannotCheckError(f"{remote} did not take the records: {complaint}", "try again: forge-hooks review sync")


def store_state(repo: Repository) -> StoreState:
    """For a health check: this reads and verifies every record, without the network."""
    from forge_hooks.review.subject import present_policy

    remote = store_remote(repo)
    try:
        tips = known_tips(repo, remote)
        store = Store(repo, tips)
        for _ in store.everything():
            pass
        lacking = set(_lacking(repo, _last_seen(repo, remote), tips).values()) if remote else set()
        reviewers = reviewers_by_key(present_policy(repo))
        unpublished = [entry for entry in lacking if _signer(repo, entry) in reviewers]
    except CannotCheckError as error:
        return StoreState(0, [error.message])
    return StoreState(len(unpublished), [warning.message for warning in store.warnings])


def _last_seen(repo: Repository, remote: str | None) -> str | None:
    return repo.ref(layout.tracking_ref(remote)) if remote and remote in repo.remotes() else None


def _fetch(repo: Repository, remote: str, tip: str | None) -> str | None:
    if tip and repo.kind(tip) is None:
        network.fetch(repo, remote, [layout.STORE_REF])
    if tip and repo.is_shallow:
        try:
            removed_by_shard(repo, tip)
        except CannotCheckError:
            network.fetch(repo, remote, [layout.STORE_REF], unshallow=True)
    if tip and repo.kind(tip) != "commit":
        raise CannotCheckError(f"{STORE_BRANCH} on {remote} changed while it was fetched", "try again")

    def follow(seen: str | None) -> str | None:
        if seen and (tip is None or not _contains(repo, tip, seen)):
            _move(repo, layout.STORE_REF, lambda local: _on_top_of(repo, tip, local, seen))
        return tip or seen

    if remote in repo.remotes():
        _move(repo, layout.tracking_ref(remote), follow)
    return tip


def _contains(repo: Repository, tip: str, commit: str) -> bool:
    with suppress(CannotCheckError):
        return repo.merge_base(tip, commit) == commit
    return False


def _signer(repo: Repository, entry: Entry) -> str:
    return layout.read_envelope(repo, entry).record.signer


def _on_top_of(repo: Repository, tip: str | None, *others: str | None, without: Container[str] = ()) -> str | None:
    """`tip`, with the records that it lacks, except those of some keys."""
    files = _lacking(repo, tip, filter(None, (tip, *others)))
    wanted = {entry for entry in set(files.values()) if not without or _signer(repo, entry) not in without}
    files = {location: entry for location, entry in files.items() if entry in wanted}
    return _extended(repo, tip, files, f"add {count(len(wanted), 'record')}") if files else tip


def _lacking(repo: Repository, tip: str | None, sources: Iterable[str]) -> dict[str, Entry]:
    """The files to add to `tip` so that it holds every valid record that the sources hold or once held."""
    candidates: set[Entry] = set()
    for source in sources:
        candidates.update(file.new for file in trees.diff(repo, tip, source) if file.new)
        removed = removed_files(repo, source)
        candidates.update(entry for location, entry in removed if trees.entry_at(repo, tip, location) != entry)
    only_here = candidates - {entry for _, entry in (removed_files(repo, tip) if tip else ())}

    @cache
    def places(entry: Entry | None) -> frozenset[str]:
        try:
            return frozenset(layout.locations_of(layout.read_verified(repo, entry)) if entry else ())
        except ValueError as error:
            if isinstance(error, NewerFormatError) and entry in only_here:
                raise CannotCheckError(f"a local record would be lost: {error}", "upgrade forge-hooks") from error
            return frozenset()

    return {
        location: entry
        for entry in sorted(candidates)
        for location in places(entry)
        if location not in places(trees.entry_at(repo, tip, location))
    }


def _extended(repo: Repository, tip: str | None, files: dict[str, Entry], message: str) -> str:
    return trees.write_commit(repo, trees.write_tree(repo, tip, files), [tip] if tip else [], message)


def _move(repo: Repository, ref: str, update: Callable[[str | None], str | None]) -> str | None:
    """Set a ref to a function of its value, again and again while other processes get there first."""
    lock = repo.common_dir / f"{ref}.lock"
    for _ in range(_LOCK_ATTEMPTS):
        old = repo.ref(ref)
        new = update(old)
        if new is None or new == old or repo.update_ref(ref, new, old):
            return new
        # A live writer holds the lock for milliseconds, so an old one was left by a process that was killed.
        with suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
                lock.unlink()
        time.sleep(random.uniform(0.02, 0.1))
    raise CannotCheckError(f"{ref} stays locked", f"remove the stale .lock file below {quote(str(repo.common_dir))}")
