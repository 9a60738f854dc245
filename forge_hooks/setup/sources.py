"""Writes a first policy from the package sources in use, and adds sources and exceptions to an existing one."""

from pathlib import Path

import tomlkit
from tomlkit.items import Array
from tomlkit.items import Table as TomlTable

from forge_hooks.codes.lockfiles import PACKAGE_DENIED
from forge_hooks.codes.table import CODES
from forge_hooks.errors import UsageError
from forge_hooks.events.local import tracked_files
from forge_hooks.git.repository import Repository
from forge_hooks.lockfiles.registry_survey import Registries
from forge_hooks.lockfiles.survey import Source, prefixes_to_allow, survey
from forge_hooks.policy.agents import LOCAL_SETTINGS_FILES
from forge_hooks.policy.edit import Table, editing, extend, table
from forge_hooks.policy.lookup import worktree_policy
from forge_hooks.policy.model import ExceptEntry, Policy
from forge_hooks.util.addresses import hide_url_tokens, parse_prefix
from forge_hooks.util.locks import locked_folder
from forge_hooks.util.text import closest

WRITTEN_BY_AGENTS = [
    *LOCAL_SETTINGS_FILES,
    ".claude/worktrees/",
    ".claude/agent-memory/",
    ".claude/scheduled_tasks.json",
    ".aider.chat.history.md",
    ".aider.input.history",
    ".aider.tags.cache.v*/",
    ".omc/project-memory.json",
]


def sources_in_use(repo: Repository, policy: Policy) -> list[Source]:
    """The sources of the work tree's lockfiles and settings, untracked ones included."""
    return survey(tracked_files(repo, untracked=True), policy.lockfiles)


def allow_sources_in_use(repo: Repository) -> list[Source]:
    """Add the sources in use that the policy's list lacks, and return them."""
    with locked_folder(repo.root):
        policy = worktree_policy(repo)
        allowed = policy.lockfiles.allow or ()
        lacking = [source for source in sources_in_use(repo, policy) if not _is_covered(source.prefix, allowed)]
        if added := prefixes_to_allow(lacking):
            with editing(repo.root) as document:
                extend(table(document, "lockfiles"), "allow", added, one_per_line=True)
    return [source for source in lacking if source.prefix in added]


def allow_source(repo: Repository, url: str) -> list[str]:
    """Add the URL to the work tree's policy, unless that covers it already. Returns the entries that were added.

    Once there is a list, no host is assumed any more. So a new list also gets the sources that are in use.
    """
    if (hidden := hide_url_tokens(url)) != url:
        fix = f"run: forge-hooks allow {hidden.partition('***')[0]}; if it is no token, add the address by hand"
        raise UsageError(f"{hidden} seems to have an access token in its path, which must not go in the policy", fix)
    with locked_folder(repo.root):
        policy = worktree_policy(repo)
        if policy.lockfiles.allow is None:
            added = list(dict.fromkeys([*prefixes_to_allow(sources_in_use(repo, policy)), url]))
        else:
            added = [] if _is_covered(url, policy.lockfiles.allow) else [url]
        if added:
            with editing(repo.root) as document:
                extend(table(document, "lockfiles"), "allow", added, one_per_line=True)
    return added


def _is_covered(url: str, allowed: tuple[str, ...]) -> bool:
    # An http:// entry also makes `source-insecure` a warning, so an https:// one cannot stand in for it.
    same_scheme = [entry for entry in allowed if entry.startswith("http://") == url.startswith("http://")]
    return any(parse_prefix(entry).covers(parse_prefix(url)) for entry in same_scheme)


def write_starter_policy(root: Path, sources: list[Source]) -> None:
    """Write a policy that allows the sources in use, and treats agents' own files as tooling."""
    with editing(root) as document:
        # Without a lockfile no list is written, since an empty one would refuse the first lockfile's file host.
        if sources:
            lockfiles = _add_commented_table(
                document,
                "lockfiles",
                "Sources to trust besides the public registries. Add one with: forge-hooks allow URL",
            )
            extend(lockfiles, "allow", prefixes_to_allow(sources), one_per_line=True)
        scope = _add_commented_table(
            document, "scope", "Files that tools write. Changes to them are reported, but never count against a task."
        )
        extend(scope, "environment", WRITTEN_BY_AGENTS, one_per_line=True)


def turn_on_verify(root: Path, registries: Registries) -> None:
    """Add `[lockfiles.verify]` with both ages and the malware check. An existing table keeps its ages."""
    with editing(root) as document:
        lockfiles = table(document, "lockfiles")
        is_new = "verify" not in lockfiles
        if is_new:
            lockfiles["verify"] = {"min_age": "1d", "min_package_age": "30d"}
        lockfiles["verify"]["malware"] = True
        for name, values in (("internal", registries.internal), ("mirrors", registries.file_hosts)):
            if values:
                extend(table(lockfiles, "verify"), name, values, one_per_line=len(values) > 3)
        if is_new and isinstance(lockfiles["verify"], TomlTable) and list(document)[-1] != "lockfiles":
            lockfiles["verify"].add(tomlkit.nl())  # tomlkit would leave no blank line before the next table.


def _add_commented_table(document: Table, name: str, comment: str) -> Table:
    document[name] = tomlkit.table().add(tomlkit.comment(comment))
    return table(document, name)


def add_exception(repo: Repository, exception: ExceptEntry) -> bool:
    """Add the entry to the work tree's policy. Returns False if that has an equal one already."""
    gate = _gate_of(exception)
    if exception.has_expired:
        raise UsageError(f"{exception.until} has passed, so the entry would excuse nothing", "give a later --until")
    fields = {
        "path": exception.path,
        "package": exception.package,
        "version": exception.version,
        "code": exception.code,
        "until": exception.until,
        "reason": exception.reason,
    }
    with editing(repo.root) as document:
        policy = worktree_policy(repo)
        if exception.code == PACKAGE_DENIED and policy.shared and policy.shared.lockfiles.deny == policy.lockfiles.deny:
            fix = f"ask the owner of {policy.shared.url} for the exception"
            raise UsageError("a repository cannot excuse a package that the shared policy denies", fix)
        existing = policy.scope.exceptions if gate == "scope" else policy.lockfiles.exceptions
        if any(entry._replace(reason=exception.reason) == exception for entry in existing):
            return False
        section = table(document, gate)
        if "except" not in section:
            section["except"] = tomlkit.array().multiline(True)
        # The list may also be written as [[lockfiles.except]] tables.
        entry = tomlkit.inline_table() if isinstance(section["except"], Array) else tomlkit.table()
        entry.update({key: value for key, value in fields.items() if value is not None})
        section["except"].append(entry)
    return True


def _gate_of(exception: ExceptEntry) -> str:
    """The gate whose list takes the entry."""
    excusable = {name: code for name, code in CODES.items() if code.may_be_excused}
    code = excusable.get(str(exception.code))
    if code is None:
        nearest = closest(str(exception.code), excusable)
        raise UsageError(f"{exception.code} is not a code that can be excused", f"did you mean --code {nearest}?")
    if code.gate == "scope" and exception.package:
        fix = f"forge-hooks allow --path GLOB --code {code} --reason TEXT"
        raise UsageError(f"{code} is about a file, not a package", fix)
    return code.gate
