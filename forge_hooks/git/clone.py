"""Reads another repository. This goes through git, so that the user's credentials and settings work."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.process import Git, error_text
from forge_hooks.git.repository import Repository
from forge_hooks.util import terminal


@contextmanager
def temporary_clone(url: str, start: Path) -> Iterator[Repository]:
    """A bare clone with only the tips of the branches. A relative path is taken from `start`."""
    options = ["--bare", "--depth=1", "--no-single-branch", "--no-tags", "--template=", "--progress"]
    with tempfile.TemporaryDirectory() as folder:
        with terminal.used_by_child():
            result = Git(start, from_env=False).try_run_remote("clone", *options, "--", url, folder)
        if result.returncode:
            cause = error_text(result).replace(f"Cloning into bare repository '{folder}'... ", "")
            raise CannotCheckError(f"git clone failed: {cause}", "check the address, and that git may read it")
        with closing(Repository(Path(folder))) as clone:
            yield clone
