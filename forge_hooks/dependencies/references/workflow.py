"""Reads the actions, reusable workflows and images in a workflow or action.yml of GitHub, Gitea or Forgejo."""

import re
from collections.abc import Iterator

from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Lockfile, Position, Table
from forge_hooks.dependencies.references.actions_lock import locked_commits
from forge_hooks.dependencies.references.common import add_repository, documents, masked, reference_name, strings
from forge_hooks.dependencies.references.images import add_image

_USES = r"((?:https?://[^/]++/)?)([^/@]++/[^/@]++)[^@]*+(?:@(.*))?"
_MATRIX_VALUE = r"\$\{\{\s*+matrix\.([\w.-]++)\s*+\}\}"
_MAX_COMBINATIONS = 256
"""GitHub's own limit."""


def read(lock: Lockfile) -> None:
    locked = locked_commits(lock)
    for root in documents(lock):
        for step in tables(root, "jobs.*", "jobs.*.steps", "jobs.*.steps.parallel", "runs.steps"):
            for text, at in strings(step, "uses"):
                _read_uses(lock, text, at, locked)
        for runs in tables(root, "runs"):
            for text, at in strings(runs, "image"):
                if text.startswith("docker://"):
                    _read_uses(lock, text, at, locked)
        for job in tables(root, "jobs.*"):
            images = [*strings(job, "container", "image")]
            for services in tables(job, "services"):
                images += (image for name in services for image in strings(services, name, "image"))
            for text, at in images:
                for image in filter(None, _over_matrix(text, job)):
                    add_image(lock, image.removeprefix("docker://"), at)


def _read_uses(lock: Lockfile, text: str, at: Position, locked: dict[str, str]) -> None:
    if text.startswith("docker://"):
        add_image(lock, text.removeprefix("docker://"), at)
        return
    is_local = text.startswith((".", "$/", "/"))
    if is_local or "$" in masked(lock, re.sub(r"@[^/]*$|(?<=://)[^/]*@", "", text), at):
        return
    if not (match := re.fullmatch(_USES, text)):
        return
    host, repository, ref = match.groups("")
    location = (host or "https://github.com/") + repository
    name = reference_name(location)
    # Where a short name leads is a setting of each Forgejo server.
    if not host and ".forgejo/" in lock.path:
        location = ""
    commit = locked.get(f"{name.lower()}@{ref}")
    add_repository(lock, name, location, ref, at, at, **({"commit": commit, "pinning": "pinned"} if commit else {}))


def _over_matrix(text: str, job: Table) -> list[str]:
    """The text, for each value that the job's matrix lists."""
    texts = [text]
    for expression in dict.fromkeys(match[0] for match in re.finditer(_MATRIX_VALUE, text[:500])):
        values = dict.fromkeys(_matrix_values(job, expression.strip("${} \t\n").split(".")[1:]))
        if 0 < len(texts) * len(values) <= _MAX_COMBINATIONS:
            texts = [each.replace(expression, value) for each in texts for value in values if len(value) <= 500]
    return texts


def _matrix_values(job: Table, keys: list[str]) -> Iterator[str]:
    for matrix in tables(job, "strategy.matrix", "strategy.matrix.include"):
        for table in tables(matrix, ".".join(keys[:-1])):
            yield from (value for value, _ in strings(table, keys[-1], "image"))
