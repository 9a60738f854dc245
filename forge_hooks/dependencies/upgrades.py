"""Whether a file's only change is that dependencies which it already had move to other versions.

The format's reader says what moved. It ignores most of a file, so the text must then show that nothing else changed.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from forge_hooks.dependencies.changes import ChangedLockfiles
from forge_hooks.dependencies.diff import PackageDiff
from forge_hooks.dependencies.display import displayable
from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.sources import comparable_source
from forge_hooks.dependencies.upgrade_text import Move, other_edit_of_handwritten, other_edit_of_lockfile
from forge_hooks.findings import DependencyChange
from forge_hooks.policy.model import Policy

if TYPE_CHECKING:
    from forge_hooks.change import Change

_OUR_NAME = r"(?i)forge[-_.]?hooks"
_TAG = r"(?a)(?=.*\d)[\w.+!-]+"
_RANGE = r"(?a)(?:[\^~<>=!]*+ ?v?\d[\w.*+!-]*+(?: ?\|\|? ?(?=.)|,? (?:- )?(?=.)|,(?=.)|$))++"
"""Each term starts with a number. A word could be a tag that moves, or a command for the shell that reads the line."""
_MARKS = {"install-script": "gains an install script", "source": "has another source", "hash": "has another hash"}


class _NotAnUpgradeError(Exception):
    """Its text is a clause that says why."""


def why_not_an_upgrade(change: "Change", path: str, policy: Policy) -> str | None:
    """A clause, or None if the change's edit of the file is nothing but version moves."""
    before, after = change.before.entry(path), change.after.entry(path)
    if not (before and after and before.is_file and before.mode == after.mode and before != after):
        return "it is added or deleted, or is more than an edit of a file's text"
    files = ChangedLockfiles.of(change, policy, [path])
    old, new = files.sides_of(path)
    if old is None or new is None:
        return "it is no dependency file that the lockfile gate reads"
    if any(lock.why_incomplete or not lock.text for lock in (old, new)):
        return "it cannot be read in full"
    try:
        if new.format.is_handwritten or new.format == REQUIREMENTS:
            line = other_edit_of_handwritten(old.text, new.text, _moves_in_handwritten(old, new))
        else:
            moved = [_require_move(diff, row) for diff, row in files.packages_of(path)]
            line = other_edit_of_lockfile(old.text, new.text, moved)
    except _NotAnUpgradeError as error:
        return str(error)
    return None if line is None else f"its line {line} changes in more than a version"


def _require_move(diff: PackageDiff, row: DependencyChange | None) -> PackageDiff:
    name = displayable(diff.name)
    if not (diff.name and row):
        raise _NotAnUpgradeError(f"{name or 'a source'} changes, and is no dependency with a new version")
    if not (diff.old and diff.new):
        raise _NotAnUpgradeError(f"{name} is {row.kind}")
    if mark := next((mark for mark in row.marks if mark in _MARKS), None):
        raise _NotAnUpgradeError(f"{name} {_MARKS[mark]}")
    if row.old == row.new:
        raise _NotAnUpgradeError(f"{name} changes, and keeps its version")
    _require_other_tool(diff.name)
    return diff


def _moves_in_handwritten(old: Lockfile, new: Lockfile) -> list[Move]:
    """Each piece of text that the new versions replace. Entries that share a line, as through an alias, count once."""
    before, after = ([*lock.artifacts, *lock.requirements] for lock in (old, new))
    if [each.name for each in before] != [each.name for each in after]:
        raise _NotAnUpgradeError("its list of dependencies changes")
    moves: set[tuple[int, str, Move]] = set()
    through_variables: set[Move] = set()
    for was, now in zip(before, after, strict=True):
        line = new.line_of(now.hash_at or now.at)
        text = new.lines.text_of(line)
        for move in _moves_of(was, now):
            if "$" in text and move.new not in text:
                through_variables.add(move)
            else:
                moves.add((line, now.name, move))
    # One edit of a variable moves all its uses, and each spare move would excuse an edit elsewhere.
    if len(through_variables) > 1:
        raise _NotAnUpgradeError("variables give it several new versions")
    return [*(move for _, _, move in sorted(moves)), *through_variables]


def _moves_of(old: Artifact, new: Artifact) -> Iterator[Move]:
    if old._replace(at=0, hash_at=0) == new._replace(at=0, hash_at=0):
        return
    name = displayable(new.name)
    _require_other_tool(new.name)
    if not new.name or (old.kind, comparable_source(old)) != (new.kind, comparable_source(new)):
        raise _NotAnUpgradeError(f"{name or 'a setting'} has another source")
    if (old.hashes and not new.hashes) or (old.commit and not new.commit) or new.pinning in ("moving", "variable"):
        raise _NotAnUpgradeError(f"{name} is not held to a version, or loses its hash")
    was, now = (each.constraint or each.version for each in (old, new))
    if was != now:
        if not (was and re.fullmatch(_RANGE if new.constraint else _TAG, now)):
            raise _NotAnUpgradeError(f"{name} does not move from one version to another")
        yield Move(was, now)
    elif not new.pinning:
        # A tag can move to another commit or digest, but a registry's release never changes.
        raise _NotAnUpgradeError(f"{name} changes, and keeps its version")
    if old.commit and new.commit and old.commit != new.commit:
        yield Move(old.commit, new.commit)
    if new.pinning and old.hashes and new.hashes and old.hashes != new.hashes:
        yield Move(old.hashes[0].digest.hex(), new.hashes[0].digest.hex())


def _require_other_tool(name: str) -> None:
    if re.search(_OUR_NAME, name):
        raise _NotAnUpgradeError("it moves forge-hooks itself")
