"""Finding the files that a store once held and a later commit removed or replaced."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from forge_hooks.files import write_atomically
from forge_hooks.git import trees
from forge_hooks.git.objects import Entry
from forge_hooks.git.repository import Repository

Removed = set[tuple[str, Entry]]

_TIPS_REMEMBERED = 8


def removed_files(repo: Repository, tip: str) -> Removed:
    """Each location and file that some commit behind `tip` took away.

    The answer depends on the commit's id alone, so it is remembered, and a later tip needs only its new commits read.
    """
    file = repo.shared_state_dir / "review-store-v1"
    known = _load(file)
    if tip not in known:
        known[tip] = _search(repo, tip, known)
        with suppress(OSError):
            write_atomically(file, _dump(known))
    return known[tip]


def _search(repo: Repository, tip: str, known: dict[str, Removed]) -> Removed:
    removed: Removed = set()
    pending, visited = [tip], {tip}
    while pending:
        commit_id = pending.pop()
        if commit_id in known:
            removed |= known[commit_id]
            continue
        commit = repo.commit(commit_id)
        for parent in commit.parents:
            removed.update((file.path, file.old) for file in trees.diff(repo, parent, commit.tree) if file.old)
            if parent not in visited:
                visited.add(parent)
                pending.append(parent)
    return removed


def _dump(known: dict[str, Removed]) -> bytes:
    body = json.dumps([[tip, sorted(removed)] for tip, removed in list(known.items())[-_TIPS_REMEMBERED:]]).encode()
    return hashlib.sha256(body).hexdigest().encode() + b"\n" + body


def _load(file: Path) -> dict[str, Removed]:
    """Nothing, unless the file is exactly what was written: a damaged memory could hide a rejection."""
    try:
        checksum, _, body = file.read_bytes().partition(b"\n")
    except OSError:
        return {}
    if checksum != hashlib.sha256(body).hexdigest().encode():
        return {}
    return {tip: {(location, Entry(*entry)) for location, entry in removed} for tip, removed in json.loads(body)}
