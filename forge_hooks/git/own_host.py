"""The host that serves this repository."""

import os
import re

from forge_hooks.git.branches import default_remote
from forge_hooks.git.repository import Repository


def own_host(repo: Repository) -> str | None:
    """That of a clone's remote. A server has none, but Gitea and Forgejo give their hooks their own address."""
    remote = default_remote(repo)
    url = repo.config(f"remote.{remote}.url") if remote else os.environ.get("GITEA_ROOT_URL")
    match = re.match(r"(?:\w+://)?+(?:[^/@]*+@)?+(\w[\w.-]++)[:/]", url or "")
    return match[1].lower() if match else None
