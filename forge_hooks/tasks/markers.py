"""Finds the TODO comments and skipped tests that a task added."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from forge_hooks.git.objects import SUBMODULE, TreeEntry
from forge_hooks.tasks.records.record import Marker
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace

_MAX_BYTES = 1 << 20
_MARKER = re.compile(
    rb"""(?P<skip>
        \b(?:it|test|describe|context|suite)\.(?:skip|only|todo|fixme)\b | \bx(?:it|test|describe)\s?\(
        | \b(?:pytest|mark|unittest)\.(?:skip|xfail) | \.skipTest\( | \bt\.Skip(?:f|Now)?\(
        | \#\[ignore\b | @(?:Disabled|Ignore)\b | \bmarkTestSkipped\(
    ) | (?P<todo> \b(?:TODO|FIXME|XXX|HACK)\b | \b(?:todo|unimplemented)!\( )""",
    re.VERBOSE,
)


def added_markers(workspace: Workspace, before: TreeState, now: TreeState, paths: Iterable[str]) -> Iterator[Marker]:
    """The new markers in these files. A marked line that was only moved or indented is not new."""
    for path in paths:
        if marked := list(_marked_lines(workspace, now.files.get(path))):
            old_counts = Counter((kind, text) for kind, _, text in _marked_lines(workspace, before.files.get(path)))
            for kind, line, text in marked:
                old_counts[kind, text] -= 1
                if old_counts[kind, text] < 0:
                    yield Marker(kind, path, line)


def _marked_lines(workspace: Workspace, entry: TreeEntry | None) -> Iterator[tuple[str, int, bytes]]:
    """The kind, line number and stripped text of each marker. Binary and large files are skipped."""
    if entry is None or entry.mode == SUBMODULE:
        return
    size = workspace.blobs.readable_size(entry.id)
    if size is None or size > _MAX_BYTES or b"\0" in (data := workspace.blobs.read(entry.id)):
        return
    for number, line in enumerate(data.splitlines(), 1):
        for kind in dict.fromkeys(str(match.lastgroup) for match in _MARKER.finditer(line)):
            yield kind, number, line.strip()
