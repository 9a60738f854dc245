"""Fetches a shared policy, and copies it into the work tree."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import tomlkit

from forge_hooks.errors import PolicyError, UsageError
from forge_hooks.git.branches import local_branches
from forge_hooks.git.clone import temporary_clone
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.edit import editing, extend, new_id, table
from forge_hooks.policy.guards import POLICY_FILE, SHARED_FILE, SHARED_FILES
from forge_hooks.policy.load import decode_policy, files_in, load_policy, parse_policy, read_policy_file
from forge_hooks.policy.lookup import last_valid_policy, read_entry, worktree_policy
from forge_hooks.policy.model import Policy, SharedPolicy
from forge_hooks.policy.shared_validation import verify_signature
from forge_hooks.policy.updates import refuse_step_back
from forge_hooks.policy.validate import raise_first, schema_problems
from forge_hooks.util.files import write_atomically
from forge_hooks.util.text import redact

Copy = Mapping[str, bytes]
"""The shared policy and its signature, by their paths in a repository that follows it."""


def fetch_copy(repo: Repository, url: str, keys: Sequence[str]) -> Copy:
    """The files at the root of the default branch at `url`, if one of the keys signed them."""
    if re.match(r"(?i)https?://[^/]*@|\w+://[^/]*:[^/]*@", url) or ("@" not in url and redact(url) != url):
        raise UsageError(f"{redact(url)} has a credential in it", "leave it out, and let git's settings supply it")
    copy = {}
    with temporary_clone(url, repo.root) as source:
        branches = local_branches(source)
        tip = branches.tips.get(branches.find_default() or "")
        for path in SHARED_FILES:
            name = path.rpartition("/")[2]
            content = read_entry(source, entry_at(source, tip, name), name)
            if content is None:
                fix = "there, run `forge-hooks policy sign shared.toml --key KEY`, and commit and push both files"
                raise UsageError(f"the default branch of {url} has no {name} at its root", fix)
            copy[path] = content
    try:
        content, signature = copy.values()
        verify_signature(content, signature, keys)
    except PolicyError as error:
        raise PolicyError(error.message.replace(SHARED_FILE, f"shared.toml at {url}"), error.fix) from error
    return copy


def follow(repo: Repository, url: str, keys: list[str], copy: Copy) -> list[str]:
    """Write `[shared]` and the copy. Returns the reviewers that left the repository's file, as the copy has them."""
    shared_reviewers = parse_policy(copy[SHARED_FILE], SHARED_FILE).get("reviewers", ())
    known = _known_copies(repo)
    with editing(repo.root, copy.get) as document:
        if "id" not in document:
            document["id"] = new_id()
        section = table(document, "shared")
        section["url"] = url
        if section.get("keys") != keys:
            section.pop("keys", None)
            extend(section, "keys", keys, one_per_line=len(keys) > 1)
        # Left here, they would come back on the day that the shared policy removes them.
        moved = [name for name in document.get("reviewers", ()) if name in shared_reviewers]
        for name in moved:
            del table(document, "reviewers")[name]
        _write_copy(repo, load_policy(tomlkit.dumps(document).encode(), read=copy.get), known, copy)
    return moved


def update(repo: Repository) -> bool:
    """Returns False if the work tree's copy is the latest already. The copy that is there may be damaged or missing."""
    own = read_policy_file(repo.root / POLICY_FILE) or b""
    document = parse_policy(own, POLICY_FILE)
    raise_first(schema_problems(document), decode_policy(own, POLICY_FILE), POLICY_FILE)
    if "shared" not in document:
        raise UsageError(f"{POLICY_FILE} follows no shared policy", "forge-hooks policy follow URL KEYS_FILE")
    copy = fetch_copy(repo, document["shared"]["url"], document["shared"]["keys"])
    return _write_copy(repo, load_policy(own, read=copy.get), _known_copies(repo), copy)


def _known_copies(repo: Repository) -> list[SharedPolicy | None]:
    copies = [last_valid_policy(repo, repo.head()).policy.shared]
    with suppress(PolicyError):
        copies.append(worktree_policy(repo).shared)
    return copies


def _write_copy(repo: Repository, policy: Policy, known: list[SharedPolicy | None], copy: Copy) -> bool:
    for old in known:
        refuse_step_back(old, policy.shared)
    folder = (repo.root / SHARED_FILE).parent
    if folder.is_symlink():
        raise UsageError(f"{folder.name} is a symlink, so git would not store the copy", "remove the link")
    changed = [path for path in copy if not _has_content(repo, path, copy[path])]
    for path in changed:
        write_atomically(repo.root / path, copy[path])
    return bool(changed)


def _has_content(repo: Repository, path: str, content: bytes) -> bool:
    is_link = (repo.root / path).is_symlink()
    return not is_link and files_in(repo.root)(path) in (content, content.replace(b"\n", b"\r\n"))
