"""`task run`, for the command line and the API: starts a pass, runs its command and ends it."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from forge_hooks.errors import ForgeError
from forge_hooks.git.linked_trees import remove_new_work_tree
from forge_hooks.git.repository import Repository
from forge_hooks.output.progress import progress
from forge_hooks.tasks import command, finish, start
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.start_warnings import start_warnings
from forge_hooks.tasks.work_tree import work_tree_for
from forge_hooks.tasks.workspace import Workspace, locked
from forge_hooks.util import locks
from forge_hooks.util.programs import find_program


class Listener(NamedTuple):
    """What the command line shows of a run. The API shows nothing."""

    note: Callable[[str], None]
    abandoned: Callable[[list[Pass]], None]


@contextmanager
def run_pass(
    repo: Repository,
    request: start.StartRequest,
    launch: command.Launch,
    *,
    in_new_work_tree: bool,
    listener: Listener | None = None,
) -> Iterator[tuple[Workspace, Pass]]:
    """Yields the ended pass, with the task state still locked."""
    program = command.require_program(request.command, launch.folder)
    request = request._replace(scope=tuple(start.relative_glob(repo, glob) for glob in request.scope))
    with ExitStack() as stack:
        origin, is_new = repo, False
        if in_new_work_tree:
            folder, is_new = work_tree_for(repo, request.name, may_exist=request.repeat is not None)
            # The work tree's own copy of a script, which may look for files beside itself.
            program = os.path.abspath(find_program(request.command[0], folder) or program)
            repo, launch = stack.enter_context(closing(Repository(folder))), launch._replace(folder=folder)
        run_lock = stack.enter_context(ExitStack())
        try:
            current = _open(repo, request, run_lock, listener)
        except ForgeError:
            if is_new:
                remove_new_work_tree(origin, repo.root, request.name)
            raise
        if listener and in_new_work_tree:
            listener.note(f"{current} runs in {repo.root}, on the branch {request.name}")
        repo.close()  # On Windows, a `git gc` by the command could not delete the packs that are open here.
        result = command.run_command(current._replace(command=request.command), program, launch)
        repo = stack.enter_context(closing(repo.reopened()))
        with locked(repo) as workspace:
            with progress("checking") if listener else ExitStack():
                ended = finish.end_pass(
                    workspace, current, extra_findings=result.findings, with_checks=not result.was_stopped
                )
            # Held until now, or the pass would look abandoned while its checks run.
            run_lock.close()
            with suppress(OSError):
                workspace.store.run_lock(current.number).unlink()
            yield workspace, ended


def _open(repo: Repository, request: start.StartRequest, run_lock: ExitStack, listener: Listener | None) -> Pass:
    with locked(repo) as workspace:
        abandoned = finish.end_abandoned(workspace)
        if listener:
            listener.abandoned(abandoned)
        with progress("taking a snapshot") if listener else ExitStack():
            current = start.prepare(workspace, request)
        run_lock.enter_context(locks.locked_file(workspace.store.run_lock(current.number)))
        workspace.store.save(current)
        if listener:
            for warning in start_warnings(workspace, current):
                listener.note(warning)
    return current
