"""What a gate is, and what the engine tells it. Each gate is a module `gate.py`, listed in `engine/gates.py`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from forge_hooks.findings import Report
from forge_hooks.policy.limits import TaskScope
from forge_hooks.policy.model import Policy
from forge_hooks.registry.verification import Verification
from forge_hooks.util.snapshot import Snapshot

if TYPE_CHECKING:
    from forge_hooks.change import Change


class Context(NamedTuple):
    """Everything that a verdict depends on, beside the files."""

    policy: Policy
    ignore_case: bool = False
    task: TaskScope | None = None
    earlier: Sequence[Snapshot] = ()
    """Beside the base, the versions of the files whose problems are not new, such as the other parents of a merge."""
    verification: Verification | None = None
    """None if no registry is to be asked."""
    list_dependencies: bool = False
    approved_by_human: Callable[[str], bool] = lambda _: False
    """Whether a human has approved a path's new content. Through this, a gate asks the review gate."""
    approved_by_maintainer: Callable[[str], bool] = lambda _: False
    """Whether a human maintainer has approved the change's edit of a path."""
    own_host: Callable[[], str | None] = lambda: None
    """Finds the host that serves the repository."""


class Gate(Protocol):
    """A gate reports, and the engine decides which of its findings refuse."""

    def check_change(self, change: "Change", context: Context) -> Report:
        """What the change introduces."""

    def check_files(self, files: Snapshot, paths: Sequence[str] | None, context: Context) -> Report:
        """What is wrong with the files, unless `context.earlier` has it too. With no `paths`, with all of them."""
