"""The codes of the scope gate and of tasks."""

from forge_hooks.codes.model import Code

_RETRY_OR_ROLL_BACK = "Run it again with `--continue`, or undo the pass with `forge-hooks task rollback`."

PATH_FORBIDDEN = Code(
    "path-forbidden",
    "scope",
    "A path is on the policy's `forbidden` list.",
    "Nobody may commit it. A push is searched commit by commit, because a deleted file stays in the history.",
    "Unstage it, or remove it from the commits that add it. If it is a secret that was pushed, revoke it.",
)
SECRET_FOUND = Code(
    "secret-found",
    "scope",
    "A change adds a private key, an access token, or a password in a settings file.",
    "Whoever can read the repository could use it. A push is searched commit by commit, because a deleted line "
    "stays in the history. A secret that the base already has is not new.",
    "Take it out, also of earlier commits, and revoke it if it was pushed. For a key that protects nothing: "
    "`forge-hooks allow --path GLOB --code secret-found --reason TEXT`.",
    may_be_excused=True,
)
SECRET_NOT_SEARCHED = Code(
    "secret-not-searched",
    "scope",
    "A file is larger than 16 MiB, so it was not searched for secrets.",
    "This is a warning.",
    "If it holds none: `forge-hooks allow --path GLOB --code secret-not-searched --reason TEXT`.",
    may_be_excused=True,
)
PATH_ENVIRONMENT = Code(
    "path-environment",
    "scope",
    "A path is one that tooling writes by itself.",
    "It is reported, but not counted as the task's work. This is a warning; the path still needs review.",
    "Leave it out of the commit unless it is meant to be shared.",
)
PATH_RESERVED = Code(
    "path-reserved",
    "scope",
    "A task or role changed a reserved path.",
    "These paths set how the gates, CI and the agents run, so no scope can include them.",
    "Undo it, and make that change outside the task, on a branch that has no role. "
    "Under a role, it passes once a human maintainer has approved it.",
)
PATH_OUT_OF_SCOPE = Code(
    "path-out-of-scope",
    "scope",
    "A path is outside the task's scope or the role's paths.",
    "Deletions, mode changes, symlinks and submodules count as changes too.",
    "Undo it (in a task: `forge-hooks task restore`), or have the scope widened.",
)
SPEC_NOT_APPROVED = Code(
    "spec-not-approved",
    "scope",
    "Work began before the role's spec was agreed.",
    "Under a role with a `spec`, only that file may change until its current content is on the target branch or a "
    "human has approved it.",
    "Commit the spec alone, and have a human run `forge-hooks review approve SPEC`.",
)
TASK_ACTIVE = Code(
    "task-active",
    "scope",
    "Another writing task is open in this work tree.",
    "With two writers, a change could not be attributed to either.",
    "End it with `forge-hooks task finish`, or use another work tree.",
    may_be_warning=False,
)
TASK_REPEAT = Code(
    "task-repeat",
    "scope",
    "A task with this name or brief has run before.",
    "A second pass that finds the first one's edits in place would otherwise seem to have done nothing.",
    "Add `--continue` to compare with the first pass's snapshot, or `--new` to start afresh.",
    may_be_warning=False,
)
TASK_NOT_OPEN = Code(
    "task-not-open",
    "scope",
    "No task is open in this work tree.",
    "`task status` and `task finish` need one. The exit code is 2.",
    "Start one with `forge-hooks task start NAME`.",
    may_be_warning=False,
)
TASK_STATE_UNREADABLE = Code(
    "task-state-unreadable",
    "scope",
    "The task state is damaged, or a newer release wrote it.",
    'Treating that as "no task" would switch the scope off. The exit code is 3, in the hooks too.',
    "Upgrade forge-hooks, or move the state aside as the message says.",
    may_be_warning=False,
)
TASK_SNAPSHOT_PRUNED = Code(
    "task-snapshot-pruned",
    "scope",
    "The command needs the snapshot of an old pass, which has been deleted.",
    "Snapshots are kept for recent passes, and for older ones that still have refused paths to restore. The exit "
    "code is 2.",
    "Choose a more recent pass, or start the task again with `--new`.",
)
TASK_ABANDONED = Code(
    "task-abandoned",
    "scope",
    "The process of a `task run` died, and the next command ended its pass.",
    "Its edits are still in the work tree. This is a warning.",
    _RETRY_OR_ROLL_BACK,
)
TASK_OVERLAP = Code(
    "task-overlap",
    "scope",
    "A change during a read-only task is attributed to a writing task that was open at the same time.",
    "In a shared work tree, there is no way to tell which of the two made it. This is a warning.",
    "Give each task a work tree of its own.",
)
COMMAND_FAILED = Code(
    "command-failed",
    "scope",
    "The command of `task run` could not start, exited with an error or was ended by a signal.",
    "Its work may be half done, whatever paths it touched.",
    _RETRY_OR_ROLL_BACK,
    may_be_warning=False,
)
HEAD_DETACHED = Code(
    "head-detached",
    "scope",
    "A pass started on a branch and left HEAD detached.",
    "Commits made there belong to no branch, and are easily lost. This is a warning.",
    "Keep them on a branch, or return with `git switch BRANCH`.",
)
RESTORE_INCOMPLETE = Code(
    "restore-incomplete",
    "scope",
    "`task restore` or `task rollback` could not undo everything.",
    "They do not rewrite commits, move a nested repository's HEAD, remove a file that was ignored at the "
    "start, or choose between your edit and landed work that conflicts with it. This is a warning.",
    "Follow the fix in the warning.",
)
DECLARED_UNTOUCHED = Code(
    "declared-untouched",
    "scope",
    "A path was declared as changed, and is not.",
    "The agent's list of what it changed is wrong.",
    "Make the change, or correct the list.",
)
UNDECLARED_CHANGE = Code(
    "undeclared-change",
    "scope",
    "A path changed and was not declared.",
    "The agent's list of what it changed is incomplete. This is a warning.",
    "Read the change, and add the path to the list.",
)
