"""The Python API. Import these from `forge_hooks`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, Literal

from forge_hooks.dependencies.table import unreadable_text
from forge_hooks.engine.dependencies import list_dependencies
from forge_hooks.engine.files import check_files
from forge_hooks.engine.gates import ALL_GATES, GATES
from forge_hooks.engine.options import Options
from forge_hooks.engine.pipeline import run_checks
from forge_hooks.errors import CannotCheckError, UsageError
from forge_hooks.findings import DependencyChange, PathClass, Report, empty_split
from forge_hooks.git.repository import Repository
from forge_hooks.policy.limits import PathLimit, TaskScope
from forge_hooks.policy.load import load_named_policy
from forge_hooks.policy.model import Policy
from forge_hooks.scope.classifier import Classifier
from forge_hooks.tasks.current import open_task_scope
from forge_hooks.util.addresses import parse_prefix
from forge_hooks.util.snapshot import MemorySnapshot

_Location = str | os.PathLike[str]


def check_change(
    repository: _Location | None = None,
    *,
    mode: Literal["staged", "worktree", "all"] = "staged",
    revisions: str | None = None,
    only: Iterable[str] = ALL_GATES,
    policy: _Location | None = None,
    allow: Iterable[str] = (),
    branch: str | None = None,
    target: str | None = None,
    verify: bool | None = None,
) -> Report:
    """What `forge-hooks check` reports. `revisions` is a range, `A..B`, and `policy` the path of a policy file.

    With no `repository`, it is the one that git would use here, which inside a hook includes git's temporary index.
    `verify` is True for `--verify` and False for `--offline`.
    """
    if mode not in ("staged", "worktree", "all") or (revisions is not None and mode != "staged"):
        raise UsageError("give either `revisions`, or a `mode` of staged, worktree or all")
    gates = _listed(only)
    if not gates or not set(gates) <= set(GATES):
        raise UsageError(f"`only` takes one or more of: {', '.join(GATES)}")
    options = Options(gates, _prefixes(allow), load_named_policy(policy), verify=verify)
    with _opened(repository) as repo:
        return run_checks(repo, mode, options, open_task_scope, revisions=revisions, branch=branch, target=target)


def dependency_changes(
    repository: _Location | None = None,
    *,
    mode: Literal["staged", "worktree"] = "staged",
    revisions: str | None = None,
    verify: bool | None = None,
) -> list[DependencyChange]:
    """What `forge-hooks deps` lists, risky rows first. The arguments are those of `check_change`.

    Raises CannotCheckError if a changed lockfile cannot be read, or if with `verify=True` a registry does not answer.
    """
    if mode not in ("staged", "worktree") or (revisions is not None and mode != "staged"):
        raise UsageError("give either `revisions`, or a `mode` of staged or worktree")
    with _opened(repository) as repo:
        listing = list_dependencies(repo, mode, revisions, verify)
    for file in listing.diff.unreadable:
        raise CannotCheckError(unreadable_text(file), "`forge-hooks deps` lists the other lockfiles", path=file.path)
    for finding in listing.unreachable:
        raise CannotCheckError(finding.message, finding.fix, path=finding.path)
    return list(listing.diff.changes)


def audit_lockfile(
    path: str, content: bytes, *, policy: _Location | None = None, allow: Iterable[str] = (), verify: bool | None = None
) -> Report:
    """What `forge-hooks lockfiles` reports for these bytes. `path`, from the repository's root, selects the format."""
    options = Options(("lockfiles",), _prefixes(allow), verify=verify)
    return check_files(MemorySnapshot({path: content}), [path], load_named_policy(policy) or Policy(), options)


def split_paths(
    paths: Iterable[str],
    *,
    scope: Iterable[str] | None = None,
    branch: str | None = None,
    policy: _Location | None = None,
) -> dict[PathClass, list[str]]:
    """Sort changed paths, given from the repository's root, into the five classes.

    `scope` is a task's globs, and `branch` selects the policy's roles.
    """
    rules = (load_named_policy(policy) or Policy()).scope
    task = None if scope is None else TaskScope((PathLimit("task", "scope", _listed(scope)),), rules.environment)
    classifier = Classifier.on_branch(rules, branch, task)
    split = empty_split()
    for path in _listed(paths):
        normalized = Path(os.path.normpath(path))
        if normalized.anchor or normalized.parts[:1] in ((), ("..",)):
            raise UsageError(f"{path} is not a path inside the repository, from its root")
        split[classifier.classify(normalized.as_posix())].append(path)
    return split


def run_task(
    name: str,
    command: Sequence[str | os.PathLike[str]],
    *,
    repository: _Location | None = None,
    scope: Iterable[str] = (),
    role: str | None = None,
    read_only: bool = False,
    brief: str | None = None,
    repeat: Literal["continue", "new"] | None = None,
    restore: bool = False,
    worktree: bool = False,
    timeout: float | None = None,
) -> Report:
    """What `forge-hooks task run` reports. The command runs in `repository`, and `timeout` is in seconds.

    Several threads may each run a task, with `worktree=True`.
    """
    from forge_hooks.tasks.command import Launch
    from forge_hooks.tasks.restore import commands
    from forge_hooks.tasks.run import run_pass
    from forge_hooks.tasks.start import StartRequest

    globs = _listed(scope)
    if isinstance(command, str):
        raise UsageError("`command` is a list of words", 'for shell syntax: ["sh", "-c", "COMMAND"]')
    if not all(text.strip() for text in (name, *globs)):
        raise UsageError("`name` and the globs of `scope` must not be empty")
    if read_only and globs:
        raise UsageError("give either `scope` or `read_only`")
    if repeat not in (None, "continue", "new") or (timeout is not None and not timeout > 0):
        raise UsageError('`repeat` is "continue" or "new", and `timeout` a number of seconds above 0')
    request = StartRequest(name, globs, role, read_only, brief, repeat, tuple(os.fspath(word) for word in command))
    folder = Path(repository or "").resolve()
    launch = Launch(folder, timeout, forwards_signals=False)
    with (
        _opened(folder) as repo,
        run_pass(repo, request, launch, in_new_work_tree=worktree) as (workspace, ended),
    ):
        assert ended.result
        warnings = commands.restore(workspace, ended).warnings if restore else []
        return ended.result.report._replace(findings=(*ended.result.report.findings, *warnings))


def task_log(repository: _Location | None = None, *, all: bool = False) -> list[dict[str, Any]]:
    """The `passes` of `forge-hooks task log --format json`. With `all`, those of every work tree."""
    from forge_hooks.tasks.log import entry_document, log_entries

    with _opened(repository) as repo:
        return [entry_document(entry) for entry in log_entries(repo, everywhere=all)]


def _opened(repository: _Location | None) -> AbstractContextManager[Repository]:
    return closing(Repository(None if repository is None else Path(repository)))


def _listed(values: Iterable[str]) -> tuple[str, ...]:
    # A string is also an iterable of strings, but nobody means its characters.
    return (values,) if isinstance(values, str) else tuple(values)


def _prefixes(urls: Iterable[str]) -> tuple[str, ...]:
    try:
        return tuple(str(parse_prefix(url)) for url in _listed(urls))
    except ValueError as error:
        raise UsageError(f"an entry of `allow` is not a usable address: {error}") from error
