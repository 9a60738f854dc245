"""The codes about whether a task's work is done."""

from forge_hooks.codes.model import Code

CHECK_FAILED = Code(
    "check-failed",
    "scope",
    "A command in the policy's `[checks]` failed, could not start or ran out of time.",
    "A task's work is done when its checks pass.",
    "Correct the cause, and run the task again with `--continue`.",
)
TESTS_WEAKENED = Code(
    "tests-weakened",
    "scope",
    "The change removes more tests or assertions than it adds, or skips or deselects tests.",
    "That is the quickest way to make a failing check pass. This is a warning.",
    "Put the tests back, or say in the commit message why they go.",
)
TASK_NO_CHANGE = Code(
    "task-no-change",
    "scope",
    "A task that may write changed nothing.",
    "An agent that gave up, or could not log in, often exits with 0. This is a warning.",
    "Read the agent's output. A task that should change nothing takes `--read-only`.",
)
TASK_REFUSED = Code(
    "task-refused",
    "review",
    "`review run` was given content whose task was refused in this repository.",
    "A program's approval would let that work land with nobody having seen the refusal.",
    "Run the task again with `--continue` until it passes, or have a human review the change.",
    may_be_warning=False,
)
