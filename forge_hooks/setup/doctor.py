"""Finds set-up problems that would stop the checks from running, or make them refuse good changes."""

from collections.abc import Callable, Iterable, Iterator

from forge_hooks.change import GitSnapshot
from forge_hooks.codes.general import CANNOT_CHECK
from forge_hooks.codes.review import OWNER_UNKNOWN
from forge_hooks.codes.setup import (
    CODEOWNERS_AMBIGUOUS,
    CODEOWNERS_MISSING,
    CODEOWNERS_UNUSED,
    DEFAULT_BRANCH_UNKNOWN,
    EXCEPTION_EXPIRED,
    POLICY_MISSING,
    SIGNING_KEY_UNUSABLE,
    SINGLE_MAINTAINER,
    SINGLE_MAINTAINER_KEY,
    STORE_OUT_OF_STEP,
    VERIFY_OFF,
)
from forge_hooks.errors import INSTALL_GIT_FIX, CannotCheckError, ForgeError, PolicyError
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.branches import default_branch, local_branches
from forge_hooks.git.remote import is_fetched, remote_branches
from forge_hooks.git.repository import Repository
from forge_hooks.git.revisions import fetch_all_branches_fix
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.commands import COMMIT_POLICY
from forge_hooks.policy.guards import CODEOWNERS_FILES
from forge_hooks.policy.lookup import last_valid_policy, worktree_policy
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.policy.reviewers import human_maintainers, reviewers_by_key
from forge_hooks.review.owners.file import CodeOwners, find_codeowners
from forge_hooks.review.owners.rules import ADD_OWNER_FIX, is_in_force, owner_key, reviewers_by_owner, syntax_warnings
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.store.layout import STORE_REF, read_envelope
from forge_hooks.review.store.reader import Store, last_seen, store_remote
from forge_hooks.review.store.sync import lacking
from forge_hooks.review.workflow.policies import current_policy
from forge_hooks.setup.agents import agent_problems
from forge_hooks.setup.finding import setup_finding
from forge_hooks.setup.hook_health import hook_problems
from forge_hooks.setup.unread_lockfiles import unread_lockfile_warnings
from forge_hooks.util.programs import find_program
from forge_hooks.util.text import count


def diagnose(repo: Repository) -> dict[str, list[Finding]]:
    """The problems under each topic that applies to this repository, such as "hooks" or "policy"."""
    commit = _policy_commit(repo)
    policy, policy_error = last_valid_policy(repo, commit)
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "hooks": lambda: (*hook_problems(repo), *agent_problems(repo)),
        "policy": lambda: (*_policy_problems(repo, commit, policy_error), *_expired_exceptions(policy)),
        "default branch": lambda: _default_branch_problems(repo),
    }
    if not find_program("git"):
        checks["git"] = _git_is_missing
    if repo.work_dir and (unread := unread_lockfile_warnings(repo, policy)):
        checks["lockfile formats"] = lambda: unread
    if policy.lockfiles.verify is None and entry_at(repo, commit, POLICY_FILE):
        checks["registry check"] = _registry_check_is_off
    if policy.reviewers:
        checks["maintainers"] = lambda: (*_maintainer_problems(policy), *_self_approval_problems(policy))
        if policy.review.codeowners or any(entry_at(repo, commit, path) for path in CODEOWNERS_FILES):
            checks["CODEOWNERS"] = lambda: _codeowners_problems(GitSnapshot(repo, commit), policy)
        checks["review store"] = lambda: _store_problems(repo)
        if repo.work_dir:
            checks["signing key"] = lambda: _key_problems(repo, policy)
    return {topic: list(check()) for topic, check in checks.items()}


def _git_is_missing() -> list[Finding]:
    message = "git is not on PATH, and agents' hooks, `undo` and everything that reaches a remote need it"
    return [setup_finding(CANNOT_CHECK, message, INSTALL_GIT_FIX)]


def _policy_commit(repo: Repository) -> str | None:
    """The commit whose policy applies: HEAD in a clone, and the default branch on a server."""
    if repo.work_dir:
        return repo.head()
    branches = local_branches(repo)
    return branches.tips.get(branches.find_default() or "")


def _policy_problems(repo: Repository, commit: str | None, policy_error: PolicyError | None) -> Iterable[Finding]:
    if repo.work_dir:
        try:
            worktree_policy(repo)
        except PolicyError as error:
            policy_error = error
    if policy_error:
        return [Finding.of_error(policy_error)]
    if entry_at(repo, commit, POLICY_FILE):
        return ()
    is_uncommitted = repo.work_dir and (repo.work_dir / POLICY_FILE).exists()
    fix = COMMIT_POLICY if is_uncommitted else "in a clone, run: forge-hooks init"
    return [setup_finding(POLICY_MISSING, f"no {POLICY_FILE} is committed, so the defaults apply", fix, "warning")]


def _registry_check_is_off() -> list[Finding]:
    message = "the policy asks no registry, so a made-up, brand-new or malicious package passes"
    return [
        setup_finding(VERIFY_OFF, message, "to turn that on, in a clone, run: forge-hooks init --verify", "warning")
    ]


def _expired_exceptions(policy: Policy) -> Iterator[Finding]:
    for gate, entries in ("lockfiles", policy.lockfiles.exceptions), ("scope", policy.scope.exceptions):
        for entry in (entry for entry in entries if entry.has_expired):
            subject = " ".join(filter(None, (entry.package, entry.version, entry.path, entry.code)))
            message = f"the entry of {gate}.except for {subject} ended on {entry.until}, and excuses nothing"
            yield setup_finding(EXCEPTION_EXPIRED, message, f"remove it from {POLICY_FILE}", "warning")


def _default_branch_problems(repo: Repository) -> Iterator[Finding]:
    try:
        if repo.work_dir or local_branches(repo).tips:
            default_branch(repo)
    except CannotCheckError as error:
        yield setup_finding(DEFAULT_BRANCH_UNKNOWN, error.message, fetch_all_branches_fix(repo) or error.fix)


def _maintainer_problems(policy: Policy) -> Iterator[Finding]:
    maintainers = human_maintainers(policy)
    keys = [key for reviewer in policy.reviewers if reviewer.name in maintainers for key in reviewer.keys]
    if len(keys) == 1:
        yield setup_finding(
            SINGLE_MAINTAINER_KEY,
            "only one key can approve a change to the policy; if it is lost, only an administrator can replace it",
            "add a second key or maintainer: forge-hooks reviewer add NAME KEYS_FILE --maintainer",
            "warning",
        )


def _key_problems(repo: Repository, policy: Policy) -> Iterator[Finding]:
    # These are only warnings, because not everyone who commits is a reviewer.
    try:
        fingerprint = find_key(repo).public.fingerprint
    except ForgeError as error:
        fix = "if you review, set FORGE_HOOKS_KEY to the path of your SSH key"
        yield setup_finding(SIGNING_KEY_UNUSABLE, error.message, fix, "warning")
        return
    if fingerprint not in reviewers_by_key(policy):
        message = f"your key {fingerprint} belongs to no reviewer in {POLICY_FILE}"
        fix = "have a maintainer run: forge-hooks reviewer add NAME KEYS_FILE"
        yield setup_finding(SIGNING_KEY_UNUSABLE, message, fix, "warning")


def _store_problems(repo: Repository) -> Iterator[Finding]:
    remote = store_remote(repo)
    try:
        messages = list(_local_store_problems(repo, remote))
    except CannotCheckError as error:
        messages = [error.message]
    if repo.work_dir and remote:
        try:
            tip = remote_branches(repo, remote).store
            if tip and not is_fetched(repo, tip):
                messages.append(f"{remote} has review records that this clone has not fetched")
        except CannotCheckError as error:
            messages.append(f"the store could not be compared with that of {remote}: {error.message}")
    yield from (setup_finding(STORE_OUT_OF_STEP, message, "forge-hooks review sync", "warning") for message in messages)


def _local_store_problems(repo: Repository, remote: str | None) -> Iterator[str]:
    """Reads and verifies every record, without using the network."""
    tips = [tip for tip in (repo.ref(STORE_REF), last_seen(repo, remote)) if tip]
    store = Store(repo, tips)
    for _ in store.everything():
        pass  # Reading an invalid record adds a warning to the store.
    yield from (warning.message for warning in store.warnings)
    local_only = lacking(repo, last_seen(repo, remote), tips) if remote else {}
    reviewers = reviewers_by_key(current_policy(repo))
    if unpublished := sum(read_envelope(repo, entry).record.signer in reviewers for entry in local_only):
        yield f"the remote lacks {count(unpublished, 'review record')} of this clone"


def _codeowners_problems(files: GitSnapshot, policy: Policy) -> Iterator[Finding]:
    file = find_codeowners(files)
    if file and not is_in_force(file, policy):
        if policy.review.codeowners is None:
            why = file.unreadable or "names no reviewer's handle or address"
            fix = f"{ADD_OWNER_FIX}; or set `codeowners = false` under [review]"
            yield setup_finding(CODEOWNERS_UNUSED, f"{file.path} is not in force, since it {why}", fix, "warning")
        return
    if file is None or not (file.entries or file.problems):
        message = f"{file.path} names no path" if file else f"none of {', '.join(CODEOWNERS_FILES)} is committed"
        fix = f"commit a CODEOWNERS file with the owners, or take `codeowners` out of {POLICY_FILE}"
        yield setup_finding(CODEOWNERS_MISSING, f"`review.codeowners` is on, but {message}", fix, "warning")
        return
    yield from syntax_warnings(file)
    yield from _unknown_owners(file, policy)
    if len(file.hosts) > 1:
        message = f"{file.path} could be meant for {' or '.join(file.hosts)}, so a path needs the owners of each"
        fix = "move it to your host's folder: .github/, .gitlab/, .gitea/ or .forgejo/"
        yield setup_finding(CODEOWNERS_AMBIGUOUS, message, fix, "warning")


def _self_approval_problems(policy: Policy) -> Iterator[Finding]:
    if policy.review.self_approval is False and len(maintainers := human_maintainers(policy)) == 1:
        yield setup_finding(
            SINGLE_MAINTAINER,
            f"`self_approval` is false, so nobody can approve an edit that {maintainers[0]} makes to a guard file",
            "have someone else take `self_approval` out of the policy, or add a second maintainer: "
            "forge-hooks reviewer add NAME KEYS_FILE --maintainer",
            "warning",
        )


def _unknown_owners(file: CodeOwners, policy: Policy) -> Iterator[Finding]:
    """One warning for each owner who is no reviewer, at the first line that they own."""
    seen = set(reviewers_by_owner(policy))
    for entry in (entry for entry in file.entries if entry.approvals):
        for owner in entry.owners:
            if owner_key(owner) not in seen:
                seen.add(owner_key(owner))
                yield Finding(
                    code=OWNER_UNKNOWN,
                    severity="warning",
                    path=file.path,
                    line=entry.line,
                    message=f"the owner {owner} is not a reviewer with a key, and so cannot approve",
                    remedy=Fix(ADD_OWNER_FIX),
                )
