"""Every code, explained once: for `explain`, SARIF's rules and docs/codes.md."""

from typing import NamedTuple


class Code(NamedTuple):
    gate: str
    summary: str
    reason: str
    remedy: str


_LOCK_AGAIN = "Restore the lockfile and let the package manager write it again."

CODES = {
    "source-not-allowed": Code(
        "lockfiles",
        "A registry, file host or git repository is outside the allowed list, or against a pin.",
        "One changed address in a lockfile installs another party's code, and reviewers rarely read lockfiles.",
        "Lock again against your registry, or trust the source with `forge-hooks allow URL` and land that first.",
    ),
    "source-insecure": Code(
        "lockfiles",
        "A source uses `http://` or `git://`, or has its TLS checks switched off.",
        "Anyone on the network path can change what is downloaded.",
        "Use https or ssh. An `allow` entry that is spelled with `http://` makes this a warning for that source.",
    ),
    "source-malformed": Code(
        "lockfiles",
        "An address is read differently by different parsers, or cannot be classified.",
        "With a backslash, a dot segment, white space or an encoded host, the package manager may reach another host "
        "than the one that a reader sees.",
        _LOCK_AGAIN,
    ),
    "source-credentials": Code(
        "lockfiles",
        "An address holds a password or token.",
        "Whoever can read the repository or its history gets the secret.",
        "Revoke the secret, keep the new one in the package manager's own settings or a `${VARIABLE}`, and lock again.",
    ),
    "source-mismatch": Code(
        "lockfiles",
        "An address or file names another package or version than its entry does.",
        "Anyone can publish to a public registry, so a trusted host proves little unless the download is the package "
        "that the entry names. An alias that no parent declares, and npm's two trees disagreeing, count too.",
        _LOCK_AGAIN,
    ),
    "source-unpinned": Code(
        "lockfiles",
        "A git source names no commit.",
        "A branch or tag can be moved to other code at any time.",
        "Pin the dependency to a full commit id, and lock again.",
    ),
    "source-outside-repo": Code(
        "lockfiles",
        "A local path leaves the repository.",
        "What lies there differs from machine to machine, and nobody reviews it.",
        "Move the package into the repository, or depend on a published version.",
    ),
    "source-changed": Code(
        "lockfiles",
        "A Composer package has moved to another repository, or a gem to another remote.",
        "Composer records no hash, so the repository and commit are all that identify the code. For a gem it is a "
        "warning.",
        "If the move is real, add a `lockfiles.except` entry for the package and land that first.",
    ),
    "source-assumed": Code(
        "lockfiles",
        "A host is assumed to be the registry's own download host.",
        "Yarn classic and Python locks download from another host than the registry's. With no `allow` list, the host "
        "that serves most of a file is taken for that one.",
        "Confirm it with `forge-hooks allow URL`, which ends all assuming.",
    ),
    "integrity-missing": Code(
        "lockfiles",
        "A download has no hash.",
        "The package manager will install whatever the source sends. It is a warning where npm recorded neither an "
        "address nor a hash.",
        "Lock again. If the index serves no hashes, add a `lockfiles.except` entry.",
    ),
    "integrity-malformed": Code(
        "lockfiles",
        "A hash is not one that the package manager would check.",
        "Some package managers skip a hash that they cannot parse.",
        _LOCK_AGAIN,
    ),
    "integrity-changed": Code(
        "lockfiles",
        "The same package, version and file now has another hash, a weaker one, or none.",
        "A published version does not change, so either the download or the lockfile has been altered. A version that"
        " only gains a file or a hash is usually a warning, since releases do gain wheels.",
        "Put the earlier hash back. If the publisher really replaced the file, add a `lockfiles.except` entry.",
    ),
    "integrity-weak": Code(
        "lockfiles",
        "A download has only a SHA-1 or MD5 hash.",
        "Two different files can be made to share such a hash. This is a warning.",
        "Lock again with a current package manager.",
    ),
    "lockfile-unreadable": Code(
        "lockfiles",
        "A lockfile is not valid, has duplicate keys or conflict markers, is a symlink, or is past a limit.",
        "What cannot be read cannot be vouched for, and the package manager may read it in its own way.",
        "Let the package manager write it again. List a fixture that is broken on purpose in `lockfiles.ignore`.",
    ),
    "lockfile-unsupported": Code(
        "lockfiles",
        "A file is not checked in full: it is binary, of a newer format version, only named like a lockfile, or "
        "includes one that cannot be followed.",
        "This is a warning, but an error where the base's version was checked, since the change would end the checks.",
        "Upgrade forge-hooks, or use the package manager's text format. List a file that is no lockfile in "
        "`lockfiles.ignore`.",
    ),
    "path-forbidden": Code(
        "scope",
        "A path is on the policy's `forbidden` list.",
        "Nobody may commit it. A push is searched commit by commit, because a deleted file stays in the history.",
        "Unstage it, or take it out of the commits that hold it. If it is a secret that was pushed, revoke it.",
    ),
    "path-environment": Code(
        "scope",
        "A path is one that tooling writes by itself.",
        "It is named and never blamed on the task. This is a warning; the path still needs review.",
        "Leave it out of the commit unless it is meant to be shared.",
    ),
    "path-reserved": Code(
        "scope",
        "A task or role changed a reserved path.",
        "These paths set how the gates, CI and the agents run, so no scope can include them.",
        "Undo it, and make that change outside the task, on a branch that no role names.",
    ),
    "path-out-of-scope": Code(
        "scope",
        "A path is outside the task's scope or the role's paths.",
        "Deletions, mode changes, symlinks and submodules count as changes too.",
        "Undo it (in a task: `forge-hooks task restore`), or have the scope widened.",
    ),
    "spec-not-approved": Code(
        "scope",
        "Work began before the role's spec was agreed.",
        "Under a role with a `spec`, only that file may change until its present content is on the target branch or a "
        "human has approved it.",
        "Commit the spec alone, and have a human run `forge-hooks review approve SPEC`.",
    ),
    "task-active": Code(
        "scope",
        "Another writing task is open in this work tree.",
        "With two writers, a change could not be attributed to either.",
        "End it with `forge-hooks task finish`, or use another work tree.",
    ),
    "task-repeat": Code(
        "scope",
        "A task with this name or brief has run before.",
        "A second pass that finds the first one's edits in place would otherwise seem to have done nothing.",
        "Add `--continue` to grade from the first pass's snapshot, or `--new` to start afresh.",
    ),
    "task-not-open": Code(
        "scope",
        "No task is open in this work tree.",
        "`task status` and `task finish` need one. The exit code is 2.",
        "Start one with `forge-hooks task start NAME`.",
    ),
    "task-state-unreadable": Code(
        "scope",
        "The task state is damaged, or a newer release wrote it.",
        "Taking that for no task would lift the scope. The exit code is 3, in the hooks too.",
        "Upgrade forge-hooks, or move the state aside as the message says.",
    ),
    "task-abandoned": Code(
        "scope",
        "The process of a `task run` died, and the next command ended its pass.",
        "Its edits are still in the work tree. This is a warning.",
        "Go on with `--continue`, or undo the pass with `forge-hooks task rollback`.",
    ),
    "task-overlap": Code(
        "scope",
        "A change during a read-only task is taken for the work of a writing task that was open beside it.",
        "In one work tree, nothing tells which of the two made it. This is a warning.",
        "Give each task a work tree of its own.",
    ),
    "command-failed": Code(
        "scope",
        "The command of `task run` could not start, exited with an error or was ended by a signal.",
        "Its work may be half done, whatever paths it touched.",
        "Go on with `--continue`, or undo the pass with `forge-hooks task rollback`.",
    ),
    "head-detached": Code(
        "scope",
        "A pass started on a branch and left HEAD detached.",
        "Commits made there belong to no branch, and are easily lost. This is a warning.",
        "Keep them on a branch, or return with `git switch BRANCH`.",
    ),
    "restore-incomplete": Code(
        "scope",
        "`task restore` or `task rollback` left something as it is.",
        "They do not rewrite commits, move a nested repository's HEAD, or remove a file that was ignored at the "
        "start. This is a warning.",
        "Follow the finding's own fix.",
    ),
    "declared-untouched": Code(
        "scope",
        "A path was declared as changed, and is not.",
        "The agent's account of its work is wrong.",
        "Make the change, or correct the list.",
    ),
    "undeclared-change": Code(
        "scope",
        "A path changed and was not declared.",
        "The agent's account of its work is incomplete. This is a warning.",
        "Read the change, and add the path to the list.",
    ),
    "agent-edit-refused": Code(
        "scope",
        "An agent tried to change the policy, an agent's hook settings, or git's hooks, settings or task state.",
        "These decide what the agent may do, task or no task.",
        "Have a person make the change.",
    ),
    "agent-command-refused": Code(
        "scope",
        "An agent tried a command that skips or re-points the git hooks, changes the policy, ends the task or signs a"
        " review.",
        "An agent that is refused often tries to remove the check.",
        "Mend what the hooks refuse, or have a person run the command.",
    ),
    "review-missing": Code(
        "review",
        "A changed path lacks the approvals that its rules ask for.",
        "Each path must meet every rule that matches it, and a guard file also needs a human maintainer.",
        "Have a reviewer run `forge-hooks review approve`; `forge-hooks review status` says who can.",
    ),
    "review-stale": Code(
        "review",
        "An approval exists for this path, but for other content.",
        "An approval lasts as long as the reviewed edit, all of it, is what lands.",
        "Have the reviewer run `forge-hooks review approve` again; it shows only what is new.",
    ),
    "review-rejected": Code(
        "review",
        "A reviewer rejected this content, and a finding is still open.",
        "A rejection is a veto, whatever approvals there are.",
        "Mend the file and get it approved, or close the finding with `forge-hooks review answer` or `waive`.",
    ),
    "review-stopped": Code(
        "review",
        "A file has been rejected `max_rounds` times.",
        "Further rounds between agents are unlikely to help, so only a human's approval counts.",
        "Have a human approve it, or a maintainer run `forge-hooks review reopen`.",
    ),
    "history-rewritten": Code(
        "review",
        "A protected branch is deleted, or its old tip is not on the new first-parent line.",
        "Approvals are tied to that line, so rewriting it could drop reviewed work or replay a spent approval.",
        "Run `git pull --rebase`, and push again without force.",
    ),
    "review-unpublished": Code(
        "review",
        "A record that this push needs is only in this clone.",
        "The server and CI see only what is published, so they will refuse the change. This is a warning.",
        "Run `forge-hooks review sync`, and push again.",
    ),
    "review-record-invalid": Code(
        "review",
        "A file in the review store is not a valid, signed record in its right place.",
        "A reader ignores it, with a warning. A push that adds one is refused.",
        "Publish with `forge-hooks review sync`, which passes on valid records only.",
    ),
    "review-record-removed": Code(
        "review",
        "A record was removed from the review store, or replaced.",
        "The store only grows, or a rejection could be made to vanish. A reader recovers the record from the history,"
        " with a warning. A push that removes one is refused.",
        "Protect the branch `forge-reviews`, and put the record back with `forge-hooks review sync`.",
    ),
    "review-signer-unknown": Code(
        "review",
        "A key belongs to no reviewer in the policy.",
        "Its records count for nothing. Signing with it is exit code 2, and a push that adds its records to the store"
        " is refused.",
        "Choose another key with `--key`, or have a maintainer run `forge-hooks reviewer add`.",
    ),
    "review-split-required": Code(
        "review",
        "The diff is larger than the automated reviewer's budget.",
        "A diff is never cut, because an approval covers only what the reviewer saw.",
        "Review fewer paths at a time, or split the change.",
    ),
    "review-unavailable": Code(
        "review",
        "No automated reviewer gave a usable answer.",
        "This is neither an approval nor a rejection, and no record is made. The exit code is 3.",
        "Run it again, or name another reviewer with `--fallback`.",
    ),
    "reviewer-not-read-only": Code(
        "review",
        "An automated reviewer wrote a file, or was given a flag that lets it.",
        "A reviewer that can edit may be approving its own work.",
        "Run the reviewer without write permissions.",
    ),
    "policy-invalid": Code(
        "policy",
        "`forge-hooks.toml` is not a valid policy.",
        "A change that brings one is refused. Over an invalid base only a repair is judged, by the newest valid "
        "policy; anything else is exit code 2.",
        "Mend the line that the message names.",
    ),
    "policy-missing": Code(
        "setup",
        "No policy is committed.",
        "The defaults apply: public registries only, and no scope or review rules. This is a warning.",
        "Run `forge-hooks init`, and commit `forge-hooks.toml`.",
    ),
    "hook-missing": Code(
        "setup",
        "One of git's hooks does not run forge-hooks.",
        "Hooks are not cloned, and the pre-commit framework installs only its commit hook unless it is asked for more.",
        "Run `forge-hooks install`, or the hook manager's own install command.",
    ),
    "hook-broken": Code(
        "setup",
        "A hook is there, but cannot do its work, or a hook manager will remove it.",
        "Git skips a hook that is not executable, and a shim whose Python is gone refuses everything.",
        "Run `forge-hooks install` again.",
    ),
    "push-hook-partial": Code(
        "setup",
        "Pushes are judged only through the pre-commit framework.",
        "It describes only the first ref of a push, and runs nothing for a deletion. This is a warning.",
        "Run `forge-hooks install`: the native hook sees every ref, and the two work together.",
    ),
    "default-branch-unknown": Code(
        "setup",
        "The default branch cannot be determined.",
        "Its policy judges every push.",
        "Name it with `git remote set-head`, or on the server with `git symbolic-ref HEAD`.",
    ),
    "signing-key-unusable": Code(
        "setup",
        "You have no signing key, or the policy does not list it.",
        "You cannot sign reviews. This is a warning, since not everyone reviews.",
        "Set `FORGE_HOOKS_KEY`, and have a maintainer run `forge-hooks reviewer add`.",
    ),
    "single-maintainer-key": Code(
        "setup",
        "Only one key can approve a change to the policy.",
        "If it is lost, only an administrator can mend that, outside the gate. This is a warning.",
        "Add a second key or maintainer with `forge-hooks reviewer add NAME PUBKEY_FILE --maintainer`.",
    ),
    "store-out-of-step": Code(
        "setup",
        "This clone's review records differ from the remote's, or some are invalid.",
        "The server and CI see only what is published. This is a warning.",
        "Run `forge-hooks review sync`.",
    ),
    "usage": Code(
        "general",
        "The command was called wrongly.",
        "An argument, revision, file or key is missing or unknown. The exit code is 2.",
        "Follow the message, or add `--help`.",
    ),
    "cannot-check": Code(
        "general",
        "Something that the verdict depends on could not be seen.",
        "That is never a pass. The exit code is 3.",
        "Follow the message; `forge-hooks doctor` looks for the usual causes.",
    ),
    "internal-error": Code(
        "general",
        "forge-hooks itself failed.",
        "There is no verdict. The exit code is 3.",
        "Run the command again with `FORGE_HOOKS_DEBUG=1`, and report what it prints.",
    ),
}
