"""Makes the temporary copy of the reviewed files that a reviewer runs in."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forge_hooks.autoreview.secrets import SecretFilter, may_hold_secret
from forge_hooks.change import Change
from forge_hooks.git.objects import EXECUTABLE, SUBMODULE
from forge_hooks.policy.agents import AGENT_FOLDERS, AGENTS, ALL_SETTINGS_FILES
from forge_hooks.util.globs import Globs

# An agent that starts in the copy would follow the instructions in these files, or run the commands in them. They
# are left out at any depth, since agents also load them from the folder of each file that they read.
_LOADED_BY_AGENTS = (
    *ALL_SETTINGS_FILES,
    *AGENT_FOLDERS,
    *(pattern for agent in AGENTS.values() for pattern in agent.instructions),
    *(".git", ".agents", "{AGENT,AGENTS}{,.*}.md", ".mcp.json", ".aider.conf.yml"),  # Shared, or with no row.
)
_OLD_TIMESTAMP = 946684800  # 2000-01-01


@contextmanager
def temporary_copy(change: Change, secrets: SecretFilter) -> Iterator[Path]:
    """Yield the folder of the copy. A symlink becomes a plain file containing its target, so none leads outside."""
    left_out = Globs((f"**/{name}{{,/}}" for name in _LOADED_BY_AGENTS), ignore_case=True)
    with tempfile.TemporaryDirectory(prefix="forge-hooks-review-", ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        for path in change.after.paths():
            entry, file = change.after.entry(path), Path(os.path.normpath(root / path))
            if entry is None or entry.mode == SUBMODULE or not file.is_relative_to(root):
                continue
            if left_out.matches(_normalized_path(path)) or secrets.has_secret_name(path):
                continue
            if not may_hold_secret(change.repo, path, entry.id):
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("wb") as stream:
                    stream.writelines(change.repo.read_chunks(entry.id))
                file.chmod(0o700 if entry.mode == EXECUTABLE else 0o600)
        # File times are coarse. Without this, a write just after copying might not change them, and go unnoticed.
        for file in (root, *root.rglob("*")):
            os.utime(file, (_OLD_TIMESTAMP, _OLD_TIMESTAMP))
        yield root


def _normalized_path(path: str) -> str:
    """Windows splits a path at backslashes and drops final dots and spaces. macOS folds more than ASCII letters."""
    return "/".join(part.rstrip(". ") for part in path.casefold().replace("\\", "/").split("/"))
