"""Reads GitHub's actions.lock, which pins the tags in the workflows that it lists."""

from contextlib import suppress

from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.model import Lockfile, Table, UnreadableError, table_at, text_at, texts_at
from forge_hooks.dependencies.references.common import add_repository, documents
from forge_hooks.dependencies.sources import is_commit

_NAME = "actions.lock"


def read(lock: Lockfile) -> None:
    for root in documents(lock):
        lock.pinned_files += filter(format_of, table_at(root, "workflows"))
        dependencies = table_at(root, "dependencies")
        for key in dependencies:
            name, _, ref = _without_commit(key).partition("@")
            entry, commit = table_at(dependencies, key), _commit(dependencies, key)
            pin = {"commit": commit, "pinning": "pinned"} if commit else {}
            add_repository(lock, name, f"https://github.com/{name}", ref, (dependencies, key), (entry, "commit"), **pin)


def locked_commits(workflow: Lockfile) -> dict[str, str]:
    """By `owner/repository@ref`, with the first two in lower case."""
    lock = Lockfile(_NAME, workflow.format, workflow.snapshot)
    lock.text = workflow.sibling(_NAME) or ""
    commits = {}
    # A lockfile that cannot be read pins nothing, and is reported under its own name.
    with suppress(UnreadableError):
        for root in documents(lock) if lock.text else ():
            dependencies = table_at(root, "dependencies")
            for key in texts_at(table_at(root, "workflows"), workflow.path):
                name, _, ref = _without_commit(key).partition("@")
                commits[f"{name.lower()}@{ref}"] = _commit(dependencies, key)
    return commits


def _without_commit(key: str) -> str:
    """In version 0.0.1, a key ends in `:sha1-COMMIT`."""
    return key.partition(":")[0]


def _commit(dependencies: Table, key: str) -> str:
    commit = text_at(table_at(dependencies, key), "commit").partition("-")[2].lower()
    return commit if is_commit(commit) else ""
