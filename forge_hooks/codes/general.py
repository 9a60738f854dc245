"""The codes of the policy, and of failures that belong to no gate."""

from forge_hooks.codes.model import Code

POLICY_INVALID = Code(
    "policy-invalid",
    "policy",
    "`forge-hooks.toml` is not a valid policy, or its copy of a shared policy is missing, unsigned or an older one.",
    "A change that makes the policy invalid is refused. If it is invalid already, a change that repairs it is "
    "checked by the last valid policy, and any other change gives exit code 2.",
    "Correct the line that the message names. For the copy, run `forge-hooks policy update`.",
    may_be_warning=False,
)
REF_NOT_ALLOWED = Code(
    "ref-not-allowed",
    "general",
    "The push sets a ref that would change what another name means.",
    "A replace ref, a tag named like a protected branch, a branch named like a protected tag, or a new default branch "
    "can make clones or the server use content or a policy that was never checked. A branch whose name collides with "
    "`forge-reviews` would block the review store.",
    "Push under another name, or have the server's administrator make the change there.",
    may_be_warning=False,
)
USAGE = Code(
    "usage",
    "general",
    "The command was called wrongly.",
    "An argument, revision, file or key is missing or unknown. The exit code is 2.",
    "Follow the message, or add `--help`.",
    may_be_warning=False,
)
CANNOT_CHECK = Code(
    "cannot-check",
    "general",
    "Something that the result depends on could not be read.",
    "That is never a pass. The exit code is 3.",
    "Follow the message; `forge-hooks doctor` looks for the usual causes.",
    may_be_warning=False,
)
INTERNAL_ERROR = Code(
    "internal-error",
    "general",
    "forge-hooks itself failed.",
    "The change was neither passed nor refused. The exit code is 3.",
    "Run the command again with `FORGE_HOOKS_DEBUG=1`, and report what it prints.",
    may_be_warning=False,
)
