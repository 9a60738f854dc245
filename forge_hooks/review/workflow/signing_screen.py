"""Renders a file's edit for a reviewer to read before signing. Whatever it leaves out, it says so."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forge_hooks.dependencies import table
from forge_hooks.dependencies.changes import ChangedLockfiles
from forge_hooks.dependencies.ecosystems import REQUIREMENTS
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.findings import DependencyChange, DependencyDiff
from forge_hooks.git.objects import EXECUTABLE, FILE, SUBMODULE, SYMLINK
from forge_hooks.policy.model import Reviewer
from forge_hooks.review.approval.rejections import findings_in
from forge_hooks.review.records.record import Edit
from forge_hooks.review.workflow.file_diff import FileDiff, file_diff
from forge_hooks.review.workflow.own_records import previous_review
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.review.workflow.secrecy import secrets_of, without_secrets
from forge_hooks.secrets.model import Secret
from forge_hooks.util.text import count, escape_control_characters, redact

_WORD = re.compile(r"\w[\w.+-]*")
_DIGEST = re.compile(r"[A-Za-z0-9+/]{40}")

_MODE_NAMES = {FILE: "file", EXECUTABLE: "executable", SYMLINK: "symlink", SUBMODULE: "submodule"}
# Python calls these printable, but they show as nothing: fillers, joiners and variation selectors.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


class LockfileView(NamedTuple):
    """What the screen shows of one lockfile."""

    changes: list[DependencyChange]
    why_incomplete: str | None
    shows_lines: bool

    def other_lines(self, lines: Sequence[str]) -> int:
        """How many of these changed lines are not about the listed packages.

        A line counts as about them if it has one of their names or versions, a hash, or only punctuation.
        """
        if not self.changes:
            return len(lines)
        known = {word for row in self.changes for word in _WORD.findall(" ".join((row.package, *row.old, *row.new)))}
        words_by_line = (_WORD.findall(line) for line in lines if not _DIGEST.search(line))
        return sum(bool(words) and known.isdisjoint(words) for words in words_by_line)


def lockfile_views(
    request: ReviewRequest, paths: Sequence[str], *, full: bool
) -> tuple[DependencyDiff, dict[str, LockfileView]]:
    """The package changes in these files, and a view of each file that is a lockfile."""
    lockfiles = ChangedLockfiles.of(request.change, request.policy, paths)
    diff = lockfiles.diff()
    unreadable = dict(diff.unreadable)
    views = {}
    for path, sides in lockfiles.pairs.items():
        is_link = request.change.after.kind(path) in ("symlink", "submodule")
        shows_lines = full or is_link or path in unreadable or any(map(_is_written_by_hand, sides))
        views[path] = LockfileView([], unreadable.get(path), shows_lines)
    for change in diff.changes:
        views.setdefault(change.path, LockfileView([], None, shows_lines=True)).changes.append(change)
    return diff, views


def _is_written_by_hand(lock: Lockfile | None) -> bool:
    if lock is None:
        return False
    is_unhashed_list = lock.format == REQUIREMENTS and not any(entry.hashes for entry in lock.artifacts)
    return is_unhashed_list or lock.format.has_references


class Row(NamedTuple):
    """One line of the screen."""

    style: str
    """One of title, note, hunk, added, removed and plain."""
    text: str
    """Already escaped for a terminal."""


def file_rows(
    request: ReviewRequest, path: str, reviewer: Reviewer | None = None, lockfile: LockfileView | None = None
) -> Iterator[Row]:
    """The file's earlier findings, and its diff or its package changes.

    Given a reviewer, the diff has only what is new since they last reviewed the file.
    """
    edit = request.edit(path)
    yield Row("plain", "")
    yield Row("title", visible(f"=== {path} ({_describe(edit)})"))
    yield from _earlier_findings(request, path)
    previous = previous_review(request, reviewer, path) if reviewer else None
    if lockfile and not (previous and previous.version == edit.new):
        yield from _package_rows(lockfile, file_diff(request, edit))
        if not lockfile.shows_lines:
            return
    start = edit.old
    if previous:
        signed, start = previous
        since = f"since your {'approval' if signed.record.kind == 'approve' else 'rejection'} {signed.id[:12]}"
        new = "nothing is new" if start == edit.new else f"only what is new ({_describe(Edit(start, edit.new))})"
        yield Row("note", f"{new} {since}; `{request.command('show')} --full` prints the whole edit")
    yield from _diff_rows(
        file_diff(request, Edit(start, edit.new)), secrets_of(request).of_versions(path, [start, *edit])
    )


def rename_rows(request: ReviewRequest, old_path: str, path: str) -> Iterator[Row]:
    """A renamed file's earlier findings, and the lines that changed on the way."""
    edit = Edit(request.edit(old_path).old, request.edit(path).new)
    yield Row("plain", "")
    yield Row("title", visible(f"=== {path} (renamed from {old_path}, {_describe(edit)})"))
    for each in (old_path, path):
        yield from _earlier_findings(request, each)
    secrets = [secret for each in (old_path, path) for secret in secrets_of(request).of_versions(each, edit)]
    yield from _diff_rows(file_diff(request, edit), secrets)


def _package_rows(lockfile: LockfileView, diff: FileDiff) -> Iterator[Row]:
    for change, row in zip(lockfile.changes, table.rows(lockfile.changes), strict=True):
        yield Row("note" if change.marks else "plain", visible(f"  {row}"))
    if lockfile.why_incomplete:
        yield Row("note", visible(f"its package changes are not all known: {lockfile.why_incomplete}"))
    if not lockfile.shows_lines:
        yield from (Row("note", note) for note in diff.notes)
        changed = diff.changed_lines
        other = lockfile.other_lines(changed)
        if lockfile.changes:
            parts = (
                f"{count(len(changed) - other, 'line')} about these packages, and {count(other, 'other changed line')}"
            )
        else:
            parts = f"no package changes, but {count(other, 'other changed line')}"
        yield Row("note", f"NOT SHOWN: {parts}; --full shows them")


def _describe(edit: Edit) -> str:
    """The kind of edit and the file's mode, as in "new file 100644"."""
    old, new = (version and f"{_MODE_NAMES[version.mode]} {version.mode:o}" for version in edit)
    if old is None:
        return f"new {new}" if new else "absent"
    if new is None:
        return f"deleted {old}"
    if old != new:
        return f"{old} becomes {new}"
    return f"unchanged {new}" if edit.old == edit.new else f"changed {new}"


def _earlier_findings(request: ReviewRequest, path: str) -> Iterator[Row]:
    history = request.review.rejections_of(path)
    open_ids = {finding.id for finding in history.blocking_findings}
    for finding in (finding for rejection in history.rejections for finding in findings_in(rejection)):
        if finding.details.path == path:
            line = f", line {finding.details.line}" if finding.details.line else ""
            title = f"{'open' if finding.id in open_ids else 'earlier'} finding {finding.short_id}"
            text = redact(finding.details.text)
            yield Row("note", visible(f"{title} by {finding.rejection.reviewer.name}{line}: {text}"))


def _diff_rows(diff: FileDiff, secrets: Sequence[Secret]) -> Iterator[Row]:
    yield from (Row("note", note) for note in diff.notes)
    has_escapes = has_hidden = False
    for hunk in diff.hunks:
        yield Row("hunk", hunk.header)
        for stored in hunk.lines:
            line = stored[0] + without_secrets(stored[1:], secrets) if secrets else stored
            has_hidden = has_hidden or line != stored
            text = "\t".join(map(visible, line.split("\t")))
            has_escapes = has_escapes or text != line
            yield Row({"+": "added", "-": "removed"}.get(line[0], "plain"), text)
    if has_hidden:
        yield Row("note", "NOT SHOWN: this file has secrets, written above as ***; `git diff` shows them")
    if has_escapes:
        yield Row(
            "note", "this file has control or invisible characters, shown above as escapes such as \\r or \\u202e"
        )


def visible(text: str) -> str:
    """Write control and invisible characters as escapes."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], escape_control_characters(text))
