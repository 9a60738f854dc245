"""Starts a pass: links it to earlier passes of the same task, records its scope and takes a snapshot."""

import os
import unicodedata
from typing import NamedTuple

from forge_hooks.errors import UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.limits import PathLimit
from forge_hooks.policy.lookup import policy_at, worktree_policy
from forge_hooks.policy.model import POLICY_FILE, ScopePolicy
from forge_hooks.scope.classifier import Classifier
from forge_hooks.secrets.search import secrets_in
from forge_hooks.tasks import refusals
from forge_hooks.tasks.records.record import Pass
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.paths import from_root
from forge_hooks.util.text import toml_key


class StartRequest(NamedTuple):
    """The arguments of `task start` or `task run`."""

    name: str
    scope: tuple[str, ...] = ()
    role: str | None = None
    read_only: bool = False
    brief: str | None = None
    repeat: str | None = None
    """What to do if the task has run before: "continue", "new", or None to refuse."""
    command: tuple[str, ...] = ()


def prepare(workspace: Workspace, request: StartRequest) -> Pass:
    """Build the new pass and take its snapshot. It is not open until the caller saves it."""
    passes = workspace.store.passes()
    earlier = next((task_pass for task_pass in reversed(passes) if _same_task(task_pass, request)), None)
    continued = earlier if request.repeat == "continue" else None
    number = workspace.store.next_number()
    repo = workspace.repo
    whole_policy = policy_at(repo, repo.head()) if has_committed_policy(repo) else worktree_policy(repo)
    policy, limits = _policy_and_limits(repo, whole_policy.scope, request, continued)
    writers = [other for other in passes if other.result is None and other.writes]
    current = Pass(
        number=number,
        token=os.urandom(8).hex(),
        name=request.name,
        brief=_without_secrets(request.brief) or (continued.brief if continued else None),
        first_number=continued.first_number if continued else number,
        limits=limits,
        policy=policy,
        branch=workspace.repo.current_branch(),
        baseline="",
        start_snapshot="",
        concurrent_writers=(*(continued.concurrent_writers if continued else ()), *(other.number for other in writers)),
        command=request.command[:1],  # Its arguments may have a secret, and nothing reads them back.
    )
    if current.writes:
        current = current._replace(checks=continued.checks if continued and continued.writes else whole_policy.checks)
    for other in passes:
        if other.result is None and (other.name == current.name or (other.writes and current.writes)):
            raise refusals.task_active(other)
    if earlier and request.repeat is None:
        raise refusals.task_repeat(request.name, earlier, can_continue=not workspace.is_pruned(earlier.baseline))
    if continued and workspace.is_pruned(continued.baseline):
        raise refusals.snapshot_pruned("start the task afresh: use --new instead of --continue")
    started_ns = workspace.clock_ns()
    snapshot = workspace.save_snapshot(workspace.scan_work_tree(policy), started_ns)
    return current._replace(start_snapshot=snapshot, baseline=continued.baseline if continued else snapshot)


def has_committed_policy(repo: Repository) -> bool:
    return entry_at(repo, repo.head(), POLICY_FILE) is not None


def _same_task(earlier: Pass, request: StartRequest) -> bool:
    brief = _normalize_brief(_without_secrets(request.brief))
    return earlier.name == request.name or (brief != "" and brief == _normalize_brief(earlier.brief))


def _without_secrets(brief: str | None) -> str | None:
    if brief is None:
        return None
    for secret in secrets_in("", brief):
        if secret.value not in brief:  # A key's value is its body without the line breaks.
            return brief.partition("-----BEGIN")[0] + "***"
        brief = brief.replace(secret.value, "***")
    return brief


def _normalize_brief(brief: str | None) -> str:
    return " ".join(unicodedata.normalize("NFC", (brief or "").casefold()).split())


def _policy_and_limits(
    repo: Repository, policy: ScopePolicy, request: StartRequest, continued: Pass | None
) -> tuple[ScopePolicy, tuple[PathLimit, ...]]:
    """The policy and limits to record. A continued task keeps its policy, and each limit that no flag replaces."""
    roles = [*Classifier.on_branch(policy, repo.current_branch()).limits]
    paths: tuple[str, ...] = ("**",)
    if request.role is not None:
        roles.append(_limit_of_role(policy, request.role))
    if continued:
        *earlier_roles, earlier_task = continued.limits
        policy, paths = continued.policy, earlier_task.paths
        if request.role is None:
            earlier_names = {role.name for role in earlier_roles}
            roles = [*earlier_roles, *(role for role in roles if role.name not in earlier_names)]
    if request.scope or request.read_only:
        paths = tuple(relative_glob(repo, glob) for glob in request.scope)
    return policy._replace(roles=()), (*dict.fromkeys(roles), PathLimit("task", request.name, paths))


def relative_glob(repo: Repository, glob: str) -> str:
    """Make an absolute glob, as agents often give, relative to the root. Otherwise it would match nothing."""
    path = glob.removeprefix("!")
    return glob.removesuffix(path) + from_root(repo.root, path) if os.path.isabs(path) else glob


def _limit_of_role(policy: ScopePolicy, name: str) -> PathLimit:
    for role in policy.roles:
        if role.name == name:
            return PathLimit.of_role(role)
    known = ", ".join(role.name for role in policy.roles)
    raise UsageError(
        f"the policy has no role {name}" + (f"; its roles are {known}" if known else ""),
        f"add [scope.roles.{toml_key(name)}] to {POLICY_FILE}, and commit it",
    )
