"""Whether and how one check asks the registries. Every commit may import this, so it imports none of that code."""

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from forge_hooks.findings import Finding
from forge_hooks.policy.model import LockfilePolicy

if TYPE_CHECKING:
    from forge_hooks.dependencies.model import LockfileProblem

_HOOK_SECONDS = 8.0


class Verified(NamedTuple):
    """What the registries said. Paths are those of lockfiles."""

    problems: dict[str, list["LockfileProblem"]]
    """By path, before the policy's exceptions are applied."""
    confirmed_origins: dict[str, set[str]]
    """By path, the packages whose repository the registry confirms."""
    published: dict[tuple[str, str, str], float]
    """By path, name and version, in seconds since 1970."""
    notes: list[Finding]


class Verification:
    """Keeps its result, so that trying the same change under an edited policy contacts nobody again."""

    def __init__(self, policy: LockfilePolicy, is_strict: bool, started: float) -> None:
        self.policy = policy
        self.is_strict = is_strict
        """Whether a registry that does not answer fails the check. If not, it is a warning, and waiting is short."""
        self.give_up_at = None if is_strict else started + _HOOK_SECONDS
        self.result: Verified | None = None

    def halfway(self) -> float | None:
        """The moment halfway between now and `give_up_at`."""
        return self.give_up_at and (time.monotonic() + self.give_up_at) / 2


def verification_for(
    policy: LockfilePolicy, verify: bool | None, *, is_enforcing: bool = False, started: float | None = None
) -> Verification | None:
    """`verify` is True for `--verify`, False for `--offline` and None for neither. The server and CI are enforcing."""
    is_strict = is_enforcing or verify is True
    if verify is None:
        is_offline = not is_strict and os.environ.get("FORGE_HOOKS_OFFLINE", "") not in ("", "0")
        verify = policy.verify is not None and not is_offline
    return Verification(policy, is_strict, started or time.monotonic()) if verify else None
