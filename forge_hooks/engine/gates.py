"""The table of gates. Each is imported when it runs, so that a check pays only for those it uses."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forge_hooks.gate import Gate


def _lockfiles() -> "Gate":
    from forge_hooks.lockfiles import gate

    return gate


def _scope() -> "Gate":
    from forge_hooks.scope import gate

    return gate


def _review() -> "Gate":
    from forge_hooks.review import gate

    return gate


GATES: dict[str, Callable[[], "Gate"]] = {"lockfiles": _lockfiles, "scope": _scope, "review": _review}

ALL_GATES = tuple(GATES)
BEFORE_REVIEW = tuple(name for name in GATES if name != "review")
"""The gates that an author can satisfy alone. Review comes later, from someone else."""
