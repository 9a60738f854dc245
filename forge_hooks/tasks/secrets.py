"""Searches for the secrets that a task added: on disk, in the index and in each of its commits."""

from collections.abc import Iterator

from forge_hooks.change import GitSnapshot
from forge_hooks.codes.scope import SECRET_FOUND
from forge_hooks.engine.files import check_files
from forge_hooks.engine.options import Options
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.history import changes_made_by
from forge_hooks.git.objects import SUBMODULE, SYMLINK
from forge_hooks.git.worktree import CONFLICTED
from forge_hooks.policy.model import Policy, ScopePolicy
from forge_hooks.tasks.snapshot.compare import commits_since
from forge_hooks.tasks.snapshot.listing import Listing, differing_paths
from forge_hooks.tasks.snapshot.state import TreeState
from forge_hooks.tasks.workspace import Workspace
from forge_hooks.util.snapshot import FolderSnapshot, Kind, Snapshot


def secret_findings(
    workspace: Workspace, policy: ScopePolicy, before: TreeState, now: TreeState, paths: set[str]
) -> list[Finding]:
    """`paths` are those that the task changed. An ignored file is the right place for a secret, and is left out."""
    repo = workspace.repo
    first_commit = before.head if before.head and repo.kind(before.head) else None
    bases: list[Snapshot] = [SavedFiles(workspace, before, before.files), GitSnapshot(repo, first_commit)]
    options = Options(only=("scope",), earlier=tuple(bases))
    # The pass reports forbidden paths itself, by the list that it recorded.
    exceptions = Policy(scope=ScopePolicy(exceptions=policy.exceptions))
    found: dict[tuple[str, str | None, str], Finding] = {}

    def search(files: Snapshot, changed: list[str], fix: str | None = None) -> None:
        for finding in check_files(files, changed, exceptions, options).findings:
            key = (finding.code, finding.path, "" if fix else str(finding.line))
            if not (fix and any(key[:2] == earlier[:2] for earlier in found)):
                found[key] = finding._replace(remedy=Fix(fix)) if fix and finding.code == SECRET_FOUND else finding

    search(FolderSnapshot(repo.root), sorted(path for path in paths & now.files.keys() if not now.ignores(path)))
    staged = sorted(
        path for path in differing_paths(before.staged, now.staged) if now.staged.get(path) != now.committed.get(path)
    )
    search(SavedFiles(workspace, now, now.staged), staged, "take it out of the staged file too, with git add")
    for commit in reversed(commits_since(repo, before, now)):
        parents = repo.commit(commit).parents
        start = parents[0][:12] if parents else "--root"
        fix = f"remove it from commit {commit[:12]}, which adds it: git rebase --interactive {start}"
        search(GitSnapshot(repo, commit), [file.path for file in changes_made_by(repo, commit)], fix)
    return list(found.values())


class SavedFiles:
    """One listing of a snapshot. It lacks the ignored files, so that a secret copied out of one is new."""

    def __init__(self, workspace: Workspace, state: TreeState, listing: Listing) -> None:
        self._workspace, self._state, self._listing = workspace, state, listing

    def paths(self) -> Iterator[str]:
        return iter(self._listing)

    def kind(self, path: str) -> Kind | None:
        entry = self._listing.get(path)
        if entry is None or entry == CONFLICTED or entry.mode in (SYMLINK, SUBMODULE) or self._state.ignores(path):
            return None
        return None if self._workspace.blobs.readable_size(entry.id) is None else "file"

    def size(self, path: str) -> int:
        return self._workspace.blobs.readable_size(self._listing[path].id) or 0

    def read(self, path: str) -> bytes:
        return self._workspace.blobs.read(self._listing[path].id)
