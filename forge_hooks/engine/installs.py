"""Checks the packages that a command is about to install."""

import time

from forge_hooks.dependencies.install import Install
from forge_hooks.engine.enforcement import enforce
from forge_hooks.findings import Report
from forge_hooks.gate import Context
from forge_hooks.lockfiles import gate
from forge_hooks.policy.model import Policy
from forge_hooks.registry.verification import verification_for
from forge_hooks.util.snapshot import Snapshot

# An agent runs the command anyway once its hook has timed out, which is after 30 seconds at the earliest.
_MAX_SECONDS = 15.0


def check_install(install: Install, before: Snapshot, policy: Policy, started: float | None = None) -> Report:
    """A registry that does not answer fails this check, since no later one comes before the package's code has run."""
    if verification := verification_for(policy.lockfiles, None):
        verification.is_strict, verification.give_up_at = True, (started or time.monotonic()) + _MAX_SECONDS
    return enforce(gate.check_install(install, before, Context(policy, verification=verification)), policy)
