"""Warns of a scope that overlaps another work tree's task, or that looks like a typing mistake."""

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.linked_trees import work_trees
from forge_hooks.git.locate import STATE_FOLDER
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.check import classifier_for
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.records.store import PassStore
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.globs import Globs
from forge_hooks.util.paths import prefixes


def scope_warnings(workspace: Workspace, current: Pass) -> Iterator[str]:
    repo = workspace.repo
    globs = [glob for glob in current.limits[-1].paths if not glob.startswith("!")]
    missing = [glob for glob in globs if not os.path.lexists(repo.root / _plain_start(glob))]
    others = list(_other_writers(repo)) if current.writes else []
    if not (missing or others):
        return
    files = sorted(workspace.load(current.start_snapshot).files)
    for glob in missing:
        is_unmatched = not any(map(Globs([glob], ignore_case=repo.ignore_case).matches, files))
        if is_unmatched and (path := _close_path(_plain_start(glob), files)):
            meant = glob.replace(_plain_start(glob), path, 1)
            yield f"warning: the scope {glob} matches no path; did you mean {meant}?"
    for folder, other in others:
        # Two tasks can also share a folder that does not exist yet.
        named = [_plain_start(glob) for glob in (*globs, *other.limits[-1].paths) if not glob.startswith("!")]
        planned = [path for start in named if start for path in (start, f"{start}/file")]
        scopes = classifier_for(repo, current), classifier_for(repo, other)
        shared = (path for path in (*files, *planned) if all(scope.classify(path) == "work" for scope in scopes))
        if path := next(shared, None):
            yield f"warning: the scope overlaps that of task {other.name}, in {folder}: both may change {path}"


def _other_writers(repo: Repository) -> Iterator[tuple[str, Pass]]:
    for tree in work_trees(repo):
        if tree.git_dir != repo.git_dir and tree.work_dir.exists():
            store = PassStore(tree.git_dir / STATE_FOLDER)
            with suppress(CannotCheckError):  # Another work tree's damage is reported there.
                writers = (other for other in store.open_passes() if other.writes and not store.is_abandoned(other))
                yield from ((str(tree.work_dir), other) for other in writers)


def _plain_start(glob: str) -> str:
    """The glob up to the first part that has a wildcard."""
    return re.sub(r"[^/]*[*?\[{].*", "", glob).removeprefix("./").strip("/")


def _close_path(wanted: str, files: list[str]) -> str | None:
    """A path that is spelled almost the same, or that has the same name in a deeper folder."""
    paths = {prefix.rstrip("/") for file in files for prefix in (*prefixes(file), file)}
    if deeper := [path for path in paths if path.endswith(f"/{wanted}")]:
        return min(deeper, key=lambda path: (len(path), path))
    found = ""
    for part in wanted.split("/"):
        names = {path[len(found) :] for path in paths if path.startswith(found) and "/" not in path[len(found) :]}
        spellings = {name.lower(): name for name in sorted(names)}
        close = [name for name in spellings if sorted(name) == sorted(part.lower())]
        close = difflib.get_close_matches(part.lower(), spellings, n=1, cutoff=0.8) or close
        if not close:
            return None
        found += f"{part if part in names else spellings[close[0]]}/"
    return found[:-1]
