"""The codes that `doctor` reports."""

from forge_hooks.codes.model import Code

POLICY_MISSING = Code(
    "policy-missing",
    "setup",
    "No policy is committed.",
    "The defaults apply: public registries only, and no scope or review rules. This is a warning.",
    "Run `forge-hooks init`, and commit `forge-hooks.toml`.",
    may_be_warning=False,
)
EXCEPTION_EXPIRED = Code(
    "exception-expired",
    "setup",
    "An entry of `lockfiles.except` or `scope.except` is past its `until` date.",
    "It no longer excuses anything. This is a warning.",
    "Remove the entry, or give it a later date.",
    may_be_warning=False,
)
VERIFY_OFF = Code(
    "verify-off",
    "setup",
    "The policy has no `[lockfiles.verify]`, so no registry is asked about new packages.",
    "Offline, a package that is made up, brand new or known as malware looks like any other. This is a warning.",
    "Run `forge-hooks init --verify`, and commit the policy.",
    may_be_warning=False,
)
HOOK_MISSING = Code(
    "hook-missing",
    "setup",
    "One of git's hooks does not run forge-hooks.",
    "Hooks are not cloned, and the pre-commit framework installs only its commit hook by default.",
    "Run `forge-hooks install`, or the hook manager's own install command.",
    may_be_warning=False,
)
HOOK_BROKEN = Code(
    "hook-broken",
    "setup",
    "A hook is installed but cannot run, or a hook manager or the server will overwrite it.",
    "Git skips a hook that is not executable, and a hook whose Python was removed refuses everything.",
    "Run `forge-hooks install` again, with `--server` on a server.",
    may_be_warning=False,
)
PUSH_HOOK_PARTIAL = Code(
    "push-hook-partial",
    "setup",
    "Pushes are checked only through the pre-commit framework.",
    "The framework passes on only the first ref of a push, and runs no hook for a deletion. This is a warning.",
    "Run `forge-hooks install`: the native hook sees every ref, and the two work together.",
    may_be_warning=False,
)
DEFAULT_BRANCH_UNKNOWN = Code(
    "default-branch-unknown",
    "setup",
    "The default branch cannot be determined.",
    "Every push is checked against that branch's policy.",
    "Name it with `git remote set-head`, or on the server with `git symbolic-ref HEAD`.",
    may_be_warning=False,
)
SIGNING_KEY_UNUSABLE = Code(
    "signing-key-unusable",
    "setup",
    "You have no signing key, or the policy does not list it.",
    "You cannot sign reviews. This is a warning, since not everyone reviews.",
    "Set `FORGE_HOOKS_KEY`, and have a maintainer run `forge-hooks reviewer add`.",
    may_be_warning=False,
)
CODEOWNERS_MISSING = Code(
    "codeowners-missing",
    "setup",
    "The policy has `codeowners = true`, but there is no CODEOWNERS file, or it is empty.",
    "No path has owners, so only the policy's own rules apply. This is a warning.",
    "Commit the file, or take the key out of the policy.",
    may_be_warning=False,
)
CODEOWNERS_AMBIGUOUS = Code(
    "codeowners-ambiguous",
    "setup",
    "CODEOWNERS is in a place that every host reads, and its lines fit more than one host's syntax.",
    "A path needs the owners that each of those hosts would give it. This is a warning.",
    "Move the file to `.gitea/`, `.github/` or `.gitlab/`.",
    may_be_warning=False,
)
CODEOWNERS_UNUSED = Code(
    "codeowners-unused",
    "setup",
    "The repository has a CODEOWNERS file, but it is not in force.",
    "It names no reviewer's handle or address, or it cannot be read. This is a warning.",
    "Add the owners to their reviewers' `handles`, or set `review.codeowners = false`.",
    may_be_warning=False,
)
SINGLE_MAINTAINER = Code(
    "single-maintainer",
    "setup",
    "The policy has `self_approval = false` and only one human maintainer.",
    "Nobody can approve that maintainer's own edits of the policy and other guard files. This is a warning.",
    "Take `self_approval` out, or add a second maintainer, in a commit by someone else.",
    may_be_warning=False,
)
SINGLE_MAINTAINER_KEY = Code(
    "single-maintainer-key",
    "setup",
    "Only one key can approve a change to the policy.",
    "If it is lost, only an administrator can replace it, by bypassing the hooks. This is a warning.",
    "Add a second key or maintainer with `forge-hooks reviewer add NAME KEYS_FILE --maintainer`.",
    may_be_warning=False,
)
STORE_OUT_OF_STEP = Code(
    "store-out-of-step",
    "setup",
    "This clone's review records differ from the remote's, or some are invalid.",
    "The server and CI see only what is published. This is a warning.",
    "Run `forge-hooks review sync`.",
    may_be_warning=False,
)
AGENT_HOOK_INACTIVE = Code(
    "agent-hook-inactive",
    "setup",
    "An agent's hooks are in the repository's settings, but on this machine the agent would not always run them.",
    "Codex runs only hooks that its user has trusted, and Claude Code reads only the local settings when it is"
    " started in a subfolder.",
    "Trust them with `/hooks` in Codex, or run `forge-hooks install --agent claude`.",
    may_be_warning=False,
)
