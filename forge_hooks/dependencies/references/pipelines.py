"""Reads the images of the jobs of CircleCI, Bitbucket Pipelines, Drone and Woodpecker."""

from typing import Any

from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.references.common import documents, strings
from forge_hooks.dependencies.references.images import add_image

_NOT_JOBS = ("machine", "environment", "variables", "settings", "parameters", "matrix", "workflows", "commands")
"""An `image` below one of these is a virtual machine's, or some step's own setting."""


def read(lock: Lockfile) -> None:
    nodes: list[Any] = documents(lock)
    seen: set[int] = set()
    for node in nodes:
        if not isinstance(node, (dict, list)) or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            nodes += node
            continue
        for text, at in strings(node, "image", "name"):
            add_image(lock, text, at)
        # CircleCI's images are under `docker`, and its steps have parameters of any name.
        skipped = (*_NOT_JOBS, "steps") if "docker" in node or "machine" in node or "executor" in node else _NOT_JOBS
        nodes += (value for key, value in node.items() if key not in skipped)
