"""What a caller can change about a check."""

from typing import NamedTuple

from forge_hooks.engine.gates import ALL_GATES
from forge_hooks.policy.limits import TaskScope
from forge_hooks.policy.model import Policy
from forge_hooks.util.snapshot import Snapshot


class Options(NamedTuple):
    only: tuple[str, ...] = ALL_GATES
    """The gates to run."""
    allow: tuple[str, ...] = ()
    """Sources to allow beside the policy's."""
    policy: Policy | None = None
    """A policy named by the user, in place of the repository's."""
    task: TaskScope | None = None
    """The scope of the open task, if there is one."""
    earlier: tuple[Snapshot, ...] = ()
    """Versions of the files whose problems are not new, such as those from before a task."""
    verify: bool | None = None
    """Whether to ask the registries. None leaves that to the policy."""
    in_ci: bool = False
    """Whether a range is checked in a CI job, where a registry that does not answer fails the check."""
    started: float | None = None
    """When a check of several changes began, by `time.monotonic`, so that they share one time limit."""
    list_dependencies: bool = False
    """Whether the report should have the dependency diff."""
    watch_tests: bool = False
    """Whether to warn of weakened tests."""
    as_of: int | None = None
    """For a change that has landed, its time. An exception that has expired since then still applies to it."""


DEFAULTS = Options()
