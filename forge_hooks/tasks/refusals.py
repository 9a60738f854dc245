"""The errors with which a task command refuses to run."""

from forge_hooks.codes.scope import TASK_ACTIVE, TASK_NOT_OPEN, TASK_REPEAT, TASK_SNAPSHOT_PRUNED
from forge_hooks.errors import ForgeError, UsageError
from forge_hooks.tasks.records.record import Pass
from forge_hooks.util.text import quote


class TaskRefusedError(ForgeError):
    """A task command is refused before there is any change to check."""

    exit_code = 1


def task_active(other: Pass) -> TaskRefusedError:
    if other.command:
        state, fix = "still running", "wait for its command to end"
    else:
        state, fix = "still open", f"forge-hooks task finish {quote(other.name)}"
    fix += "; or use another work tree: git worktree add --detach ../other"
    return TaskRefusedError(f"{other} is {state} in this work tree", fix, code=TASK_ACTIVE)


def task_repeat(name: str, earlier: Pass, *, can_continue: bool) -> TaskRefusedError:
    reason = "has this name" if earlier.name == name else "had the same brief"
    continue_option = "--continue to compare with the snapshot from its first pass, or " if can_continue else ""
    return TaskRefusedError(
        f"this is a repeat: {earlier} ({earlier.outcome}) {reason}",
        f"add {continue_option}--new to start afresh",
        code=TASK_REPEAT,
    )


def not_open(name: str | None) -> UsageError:
    subject = f"task {name} is not open" if name else "no task is open"
    return UsageError(
        f"{subject} in this work tree",
        "see the earlier ones: forge-hooks task log; or open one: forge-hooks task start NAME --scope GLOB",
        code=TASK_NOT_OPEN,
    )


def no_such_pass(wanted: str | None) -> UsageError:
    subject = f"there is no pass or task {wanted}" if wanted else "no task has been started"
    return UsageError(f"{subject} in this work tree", "forge-hooks task log")


def snapshot_pruned(fix: str = "choose a more recent pass: forge-hooks task log") -> UsageError:
    return UsageError(
        "the snapshot that this needs has been deleted: only those of recent passes are kept",
        fix,
        code=TASK_SNAPSHOT_PRUNED,
    )
