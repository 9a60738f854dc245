"""The codes that the coding agents' hooks report."""

from forge_hooks.codes.model import Code

AGENT_EDIT_REFUSED = Code(
    "agent-edit-refused",
    "scope",
    "An agent tried to change the policy, an agent's hook settings, or git's hooks, settings or task state, or gave"
    " one of them to a program that may write it. Under a task: also another work tree, or the user's shell, ssh or"
    " git settings.",
    "These files decide what the agent may do, or are outside what its task's report shows.",
    "Have a person make the change. To read such a file, use `cat` or redirect it with `<`.",
)
AGENT_COMMAND_REFUSED = Code(
    "agent-command-refused",
    "scope",
    "An agent tried a command that skips or replaces the git hooks, changes the policy, leaves or ends the task,"
    " signs a review, or removes or discards what is not its own.",
    "An agent that is refused often tries to remove the check, or to start afresh.",
    "Fix what the hooks refuse, or have a person run the command.",
)
AGENT_CHANGE_DETECTED = Code(
    "agent-change-detected",
    "scope",
    "A git hook, git's hook settings, the policy, an agent's settings, a forbidden file or an ignored credential"
    " file changed during an agent's turn, or the open task's record was removed.",
    "A script or build tool can change them without naming them in the command.",
    "Put it back as it was. A change that a person made can stay: the next turn starts from it.",
)
AGENT_WORK_DISCARDED = Code(
    "agent-work-discarded",
    "scope",
    "An agent's command removed or overwrote uncommitted work from before its turn.",
    "It may be a person's draft, of which git has no copy.",
    "Unless that was asked for, put it back with `forge-hooks undo`.",
)
