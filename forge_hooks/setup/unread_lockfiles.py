"""Names the repository's lockfiles that the lockfile gate cannot read, for `init` and `doctor`."""

from forge_hooks.codes.lockfiles import LOCKFILE_UNSUPPORTED
from forge_hooks.dependencies.unread import unread_lockfiles
from forge_hooks.events.local import tracked_files
from forge_hooks.findings import Finding
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import POLICY_FILE, Policy
from forge_hooks.setup.finding import setup_finding
from forge_hooks.util.globs import Globs
from forge_hooks.util.text import join_with_ellipsis

_PATHS_SHOWN = 3


def unread_lockfile_warnings(repo: Repository, policy: Policy) -> list[Finding]:
    """One for each tool. Files that the policy ignores are left out."""
    is_ignored = Globs(policy.lockfiles.ignore, ignore_case=repo.ignore_case).matches
    paths = (path for path in tracked_files(repo, untracked=True).paths() if not is_ignored(path))
    fix = f"review changes to it by hand; to stop this warning, add it to lockfiles.ignore in {POLICY_FILE}"
    return [
        setup_finding(
            LOCKFILE_UNSUPPORTED,
            f"forge-hooks cannot read the files of {tool}, so it does not check "
            + join_with_ellipsis(unread, _PATHS_SHOWN),
            fix,
            "warning",
        )
        for tool, unread in unread_lockfiles(paths).items()
    ]
