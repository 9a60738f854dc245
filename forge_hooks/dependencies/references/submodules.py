"""Reads .gitmodules. Each submodule is named by its path, and its commit comes from the tree."""

import re
from collections import defaultdict

from forge_hooks.dependencies.model import Artifact, Lockfile, Origin
from forge_hooks.dependencies.references.common import documents
from forge_hooks.dependencies.sources import in_repository, location_artifact
from forge_hooks.dependencies.syntax import git_config


def read(lock: Lockfile) -> None:
    urls: defaultdict[str, list[git_config.Setting]] = defaultdict(list)
    paths: dict[str, str] = {}
    for settings in documents(lock, lambda lock: list(git_config.parse(lock.text))):
        for setting in settings:
            if match := re.fullmatch(r"submodule\.(.*)\.(url|path)", setting.name):
                if match[2] == "url":
                    urls[match[1]].append(setting)  # Of two, git's commands do not all take the same.
                else:
                    paths[match[1]] = setting.value.rstrip("/")
    for submodule, settings in urls.items():
        path = paths.get(submodule, submodule)
        for _, url, line in settings:
            if url.startswith(("./", "../")):
                artifact = Artifact(path, "", "configured", "", line, file=url)
                lock.origins[path] = Origin(url.removesuffix("/").removesuffix(".git"), line, "warning")
            else:
                artifact = location_artifact(path, "", "git", _with_scheme(url), line)
            lock.artifacts.append(artifact._replace(commit=_gitlink(lock, path), in_manifest=True, pinning="pinned"))


def _gitlink(lock: Lockfile, relative_path: str) -> str | None:
    path = in_repository(lock.path, relative_path)
    return lock.snapshot.read(path).decode() if path and lock.snapshot.kind(path) == "submodule" else None


def _with_scheme(url: str) -> str:
    """Git takes `host:path` for ssh."""
    return re.sub(r"^(\w[\w.-]++):(?![/:])", r"ssh://\1/", url)
