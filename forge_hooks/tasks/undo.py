"""`restore` and `rollback`: which paths go back, and to which snapshot."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from forge_hooks.findings import Finding
from forge_hooks.tasks import refusals
from forge_hooks.tasks.compare import changed_on_disk, differing, touched_since
from forge_hooks.tasks.history import find_pass
from forge_hooks.tasks.ledger import in_force
from forge_hooks.tasks.putback import PutBack, put_back
from forge_hooks.tasks.record import Pass
from forge_hooks.tasks.state import TreeState
from forge_hooks.tasks.verdict import classifier_of, judge, refused_paths, reset_branch, uncommit
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.text import quote


class Undone(NamedTuple):
    moment: str
    """What the paths went back to, in words."""
    paths: list[str]
    quarantines: list[Path]
    warnings: list[Finding]


def pass_to_restore(space: Workspace, name: str | None) -> Pass:
    open_passes = space.ledger.open_passes()
    current = (in_force(open_passes) if name is None else None) or find_pass(space.ledger.passes(), name)
    for other in open_passes:
        if other.writes and current.ending and current.writes:
            raise refusals.active(other)
    return current


def restore(space: Workspace, current: Pass) -> Undone:
    """Once a pass has ended, only what it was refused for goes back: later work is not its doing."""
    target = space.load(current.baseline)
    now = space.look(current.policy, target)
    refused = refused_paths(current.ending.report if current.ending else judge(space, current, target, now))
    done = put_back(space, current.baseline, target, now, refused)
    touched = touched_since(space.repo, target, now, classifier_of(space.repo, current).is_forbidden)
    warnings = list(_warnings(space, done, target, now, not refused.isdisjoint(touched.committed)))
    for branch in sorted({branch for path, branch in touched.elsewhere.items() if path in refused}):
        warnings.append(_incomplete(None, f"the commits made on {branch} are kept", reset_branch(branch, target)))
    return Undone(f"the start of task {current.name}", done.paths, done.quarantines, warnings)


def rollback(space: Workspace, wanted: str | None) -> Undone:
    for other in space.ledger.open_passes():
        if other.command and other.writes:
            raise refusals.active(other)
    current, snapshot, moment = _destination(space.ledger.passes(), wanted)
    target = space.load(snapshot)
    now = space.look(current.policy, target)
    classifier = classifier_of(space.repo, current)
    changed = changed_on_disk(space.repo, target, now) | differing(target.staged, now.staged)
    done = put_back(space, snapshot, target, now, {p for p in changed if classifier.classify(p) != "environment"})
    warnings = _warnings(space, done, target, now, now.head != target.head)
    return Undone(moment, done.paths, done.quarantines, list(warnings))


def _destination(passes: list[Pass], wanted: str | None) -> tuple[Pass, str, str]:
    if wanted is None:
        current = find_pass([one for one in passes if one.writes] or passes, None)
    else:
        current = find_pass(passes, wanted)
        if str(current.number) != wanted:
            return current, current.baseline, f"the start of task {current.name}"
        if current.ending:
            return current, current.ending.checkpoint, f"the end of pass {current.number}"
    return current, current.snapshot, f"the start of pass {current.number}"


def _warnings(space: Workspace, done: PutBack, target: TreeState, now: TreeState, commits: bool) -> Iterator[Finding]:
    if commits:
        yield _incomplete(None, "the commits made since then are kept", uncommit(space.repo, target.head, now.head))
    for path in done.repositories:
        git = f"git -C {quote(path)}"
        if path not in target.files:
            fix = f"move {quote(path)} out of the work tree"
        elif path in now.files:
            fix = f"{git} switch --detach && {git} reset {target.files[path].id}"
        else:
            fix = f"git submodule update --init --force -- {quote(path)}"
        yield _incomplete(path, f"{path} is a repository of its own, and its HEAD was not put back", fix)
    for path in done.overlooked:
        message = f"{path} stays on disk: it was ignored then, so the snapshot does not hold it"
        yield _incomplete(path, message, "if it is the task's, delete it", "ignored then")


def _incomplete(path: str | None, message: str, fix: str, cause: str | None = None) -> Finding:
    code = "restore-incomplete"
    return Finding(gate="scope", code=code, severity="warning", path=path, message=message, fix=fix, cause=cause)
