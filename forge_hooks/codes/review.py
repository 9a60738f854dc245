"""The codes of the review gate."""

from forge_hooks.codes.model import Code

REVIEW_MISSING = Code(
    "review-missing",
    "review",
    "A changed path lacks the approvals that its rules ask for.",
    "Each path must meet every rule that matches it, and a guard file also needs a human maintainer.",
    "Have a reviewer run `forge-hooks review approve`; `forge-hooks review status` says who can.",
)
REVIEW_STALE = Code(
    "review-stale",
    "review",
    "This path was approved, but that approval no longer applies.",
    "An approval counts only while the whole approved edit, merged onto the target, gives what would land.",
    "Have the reviewer run `forge-hooks review approve` again; it shows only what is new.",
)
REVIEW_SELF = Code(
    "review-self",
    "review",
    "The approval that a path has is by one of its authors.",
    "Once two human reviewers have `emails`, an approval does not count for a file that the reviewer edited as the"
    " author or a co-author of one of the change's commits. Where a rule cannot be met without that reviewer, this"
    " is a warning, unless the policy says `self_approval = false`.",
    "Have another reviewer approve it. If the reviewer only squashed the change, give the commit its real"
    " author with `git commit --amend --author`.",
)
REVIEW_OVERRIDDEN = Code(
    "review-overridden",
    "review",
    "A path lacks approvals, and a human in `review.override` has let it land anyway.",
    "Every report shows who did so, and why. This is a warning.",
    "Have it reviewed afterwards, with `forge-hooks review approve --rev COMMIT`.",
)
REVIEW_REJECTED = Code(
    "review-rejected",
    "review",
    "A reviewer rejected this content, and a finding is still open.",
    "An open finding blocks the rejected edit, however many approvals it has.",
    "Get a corrected version approved, or close the finding with `forge-hooks review answer` or `waive`.",
)
REVIEW_STOPPED = Code(
    "review-stopped",
    "review",
    "A file has been rejected `max_rounds` times.",
    "Further rounds between agents are unlikely to help, so only a human's approval counts.",
    "Have a human approve it, or a maintainer run `forge-hooks review reopen`.",
)
OWNER_UNKNOWN = Code(
    "owner-unknown",
    "review",
    "CODEOWNERS gives a path owners who are not reviewers in the policy.",
    "They cannot sign, so a maintainer has to approve in their place. This is a warning.",
    "Add the owner to a reviewer's `handles` or `emails`, or correct CODEOWNERS.",
)
CODEOWNERS_UNSUPPORTED = Code(
    "codeowners-unsupported",
    "review",
    "A line of CODEOWNERS cannot be read as it was meant, or the whole file cannot.",
    "The warning says what became of the line. If the whole file is unreadable, every path needs a maintainer.",
    "Correct the line, and have a maintainer approve the edit.",
)
HISTORY_REWRITTEN = Code(
    "history-rewritten",
    "review",
    "A push deletes a protected branch, or takes its old tip out of its first-parent history. On a default"
    " branch that is not protected, this applies only to commits that edit the policy. Or a tag in"
    " `review.tags` is moved, deleted, or created outside a protected branch's first-parent history.",
    "That history shows which approvals have been used. Rewriting it could drop reviewed work, or let an"
    " approval be used twice.",
    "Run `git pull --rebase`, and push again without force. For a tag, use a new name on a commit that has landed.",
)
REVIEW_UNPUBLISHED = Code(
    "review-unpublished",
    "review",
    "A record that this push needs is only in this clone.",
    "The server and CI see only what is published, so they will refuse the change. This is a warning.",
    "Run `forge-hooks review sync`, and push again.",
)
REVIEW_RECORD_INVALID = Code(
    "review-record-invalid",
    "review",
    "A file in the review store is not a validly signed record, or is filed under the wrong name.",
    "Checks ignore it, with a warning. A push that adds one is refused.",
    "Publish with `forge-hooks review sync`, which pushes valid records only.",
)
REVIEW_RECORD_REMOVED = Code(
    "review-record-removed",
    "review",
    "A record was removed from the review store, or replaced.",
    "The store is append-only, so that nobody can delete a rejection. Checks read a removed record from the"
    " branch's history, with a warning. A push that removes one is refused.",
    "Protect the branch `forge-reviews`, and put the record back with `forge-hooks review sync`.",
)
REVIEW_SIGNER_UNKNOWN = Code(
    "review-signer-unknown",
    "review",
    "A key belongs to no reviewer in the policy.",
    "Its records are ignored. Signing with it is exit code 2, and a push that adds its records to the store"
    " is refused.",
    "Choose another key with `--key`, or have a maintainer run `forge-hooks reviewer add`.",
)
REVIEW_SPLIT_REQUIRED = Code(
    "review-split-required",
    "review",
    "The diff is larger than the automated reviewer's budget.",
    "A diff is never cut, because an approval covers only what the reviewer saw.",
    "Review fewer paths at a time, or split the change.",
    may_be_warning=False,
)
REVIEW_UNAVAILABLE = Code(
    "review-unavailable",
    "review",
    "No automated reviewer gave a usable answer.",
    "This is neither an approval nor a rejection, and no record is made. The exit code is 3.",
    "Run it again, or name another reviewer with `--fallback`.",
    may_be_warning=False,
)
REVIEWER_NOT_READ_ONLY = Code(
    "reviewer-not-read-only",
    "review",
    "An automated reviewer wrote a file, or was given a flag that lets it.",
    "A reviewer that can edit files could end up approving its own work.",
    "Run the reviewer without write permissions.",
    may_be_warning=False,
)
