"""Compares two watched states, and describes each difference for the agent."""

from collections.abc import Iterator
from pathlib import Path

from forge_hooks.agents.effects.baseline import WatchedFile, WatchedState
from forge_hooks.agents.effects.branches import forced_branches
from forge_hooks.agents.effects.commits import NewCommits
from forge_hooks.agents.effects.watched import CHAINED_SUFFIXES
from forge_hooks.agents.sandbox import checkout_from_index
from forge_hooks.codes.agents import AGENT_CHANGE_DETECTED
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.repository import Repository
from forge_hooks.tasks.snapshot.credentials import may_hold_credentials
from forge_hooks.util.text import pathspec, quote

_DESCRIPTIONS = {
    "policy": "the policy",
    "settings": "an agent's settings file",
    "hook": "the hook",
    "task": "the open task's record",
    "forbidden": "the forbidden file",
    "credentials": "the ignored file",
}
_FIX_PREFIX = "if you did not cause this, leave it and tell the user; otherwise"


def compare(
    repo: Repository, before: WatchedState, now: WatchedState, *, in_sandbox: bool
) -> tuple[list[Finding], list[str]]:
    """Returns the findings, and the changed files that `git restore` would put back."""
    commits = NewCommits(repo, set(now.commits) - set(before.commits))
    findings, restorable = list(_git_settings_findings(repo, before, now)), []
    for name, new in now.files.items():
        file, path = Path(name), _display_path(repo, name)
        old = before.files.get(name, WatchedFile(new.kind, matches_head=True))
        if new.kind == "hook" and (before.hooks_folder != now.hooks_folder or _was_installed(name, old, now)):
            continue
        if not (verb := _how_it_changed(old, new)):
            continue
        # An agent may start a task, and some task commands update the record.
        if new.kind == "task" and new.digest:
            continue
        # A checkout, merge or pull changes a file together with HEAD. A new commit of it is the agent's own change.
        if old.matches_head and new.matches_head and not commits.have_changed(path):
            continue
        # Deleting a forbidden file that is committed is how that mistake is fixed.
        if new.kind == "forbidden" and old.matches_head and not new.digest:
            continue
        if old.matches_head and old.digest and not new.matches_head and file.is_relative_to(repo.root):
            restorable.append(name)
            restore = f"git -C {quote(str(repo.root))} restore --source=HEAD -- {quote(path)}"
            fix = f"run: {checkout_from_index(repo, [path]) if in_sandbox else restore}"
        else:
            fix = _fix(file, path, old, new)
        findings.append(_change_finding(f"{_DESCRIPTIONS[new.kind]} {path} was {verb} during this turn", fix, path))
    return [*findings, *_branch_findings(repo, before, now, in_sandbox), *commits.check()], restorable


def _branch_findings(repo: Repository, before: WatchedState, now: WatchedState, in_sandbox: bool) -> Iterator[Finding]:
    if not now.branches:
        return
    for branch, tip in forced_branches(repo, before.branches, now.branches).items():
        verb = "moved by force" if branch in now.branches else "deleted"
        how = "ask to run this outside the sandbox" if in_sandbox else "run"
        fix = f"{how}: git branch --force {quote(branch)} {tip[:12]}"
        yield _change_finding(f"the branch {branch}, which is not the task's, was {verb} during this turn", fix)


def _git_settings_findings(repo: Repository, before: WatchedState, now: WatchedState) -> Iterator[Finding]:
    # Setting up a hook manager in a clone that had no hooks switches nothing off.
    if before.hooks_folder != now.hooks_folder and (_has_hooks(before) or not _has_hooks(now)):
        old, new = _display_path(repo, before.hooks_folder), _display_path(repo, now.hooks_folder)
        is_default = Path(before.hooks_folder) == repo.common_dir / "hooks"
        command = "git config --unset core.hooksPath" if is_default else f"git config core.hooksPath {quote(old)}"
        yield _change_finding(
            f"core.hooksPath was changed during this turn: git now runs the hooks in {new}, not those in {old}",
            f"do not commit or push, and ask the user to run: {command}",
        )
    if before.configured_hooks != now.configured_hooks:
        fix = "tell the user; this shows them: git config --show-origin --get-regexp '^hook\\.'"
        yield _change_finding("git's hook.* settings were changed during this turn", fix)


def _has_hooks(snapshot: WatchedState) -> bool:
    folder = Path(snapshot.hooks_folder)
    return any(file.is_executable and Path(name).parent == folder for name, file in snapshot.files.items())


def _was_installed(name: str, old: WatchedFile, now: WatchedState) -> bool:
    """Whether an installer such as `pre-commit install` wrote this hook, and still runs the one that was there."""
    new = now.files[name]
    if name.endswith(CHAINED_SUFFIXES):
        return not old.digest
    chained = (now.files.get(name + suffix) for suffix in CHAINED_SUFFIXES)
    kept_the_old_hook = not old.digest or any(file and file.digest == old.digest for file in chained)
    return new.is_generated and new.is_executable and kept_the_old_hook


def _how_it_changed(old: WatchedFile, new: WatchedFile) -> str | None:
    if old.digest == new.digest:
        return "made non-executable" if old.is_executable and not new.is_executable else None
    return "created" if not old.digest else "changed" if new.digest else "removed"


def _fix(file: Path, path: str, old: WatchedFile, new: WatchedFile) -> str:
    if new.kind == "forbidden" and not old.digest:
        return "remove it"
    if new.kind == "hook" and old.digest:
        return "do not commit or push, and tell the user; `forge-hooks doctor` says how to repair the hooks"
    if old.matches_head and new.matches_head:
        return f"tell the user that it is committed; this shows the change: git log -1 --patch -- {pathspec(path)}"
    if old.digest and may_hold_credentials(path):
        return f"put it back: forge-hooks undo -- {quote(str(file))}"
    return "tell the user what changed it, so that they can put it back"


def _display_path(repo: Repository, name: str) -> str:
    path = Path(name)
    return path.relative_to(repo.root).as_posix() if path.is_relative_to(repo.root) else name


def _change_finding(message: str, fix: str, path: str | None = None) -> Finding:
    return Finding(code=AGENT_CHANGE_DETECTED, path=path, message=message, remedy=Fix(f"{_FIX_PREFIX} {fix}"))
