"""The rules for refs themselves. The gates look at content, and would let these updates through.

No ref may change what another name means. A tag that `review.tags` names starts on a protected branch, and stays there.
"""

from collections.abc import Iterable, Iterator, Sequence

from forge_hooks.codes.general import REF_NOT_ALLOWED
from forge_hooks.codes.review import HISTORY_REWRITTEN
from forge_hooks.findings import Finding, Fix
from forge_hooks.git.branches import Branches
from forge_hooks.git.history import first_parent_commits
from forge_hooks.git.repository import Repository
from forge_hooks.policy.lookup import last_valid_policy
from forge_hooks.policy.model import Policy
from forge_hooks.util.text import quote

_Update = tuple[str, str | None, str | None]
"""A ref's full name, and its ids before and after."""


def misleading_ref(repo: Repository, ref: str, new: str, after: Branches, policy: Policy) -> Iterator[Finding]:
    """A finding if clones that fetch this ref would see other content under a name that they trust."""
    if ref.startswith("refs/replace/"):
        yield _refusal(
            ref,
            f"{ref} would make every clone that fetches it show other content for object {ref.split('/')[-1][:12]}",
            "leave refs/replace/ out of the push; the server's administrator can add one there with `git replace`",
        )
    elif ref == "refs/heads/HEAD":
        yield _refusal(ref, "a branch named HEAD would take the place of origin/HEAD in clones", "use another name")
    elif (branch := shadowed_branch(ref, after)) and policy.is_protected(branch):
        commit, tip = repo.peel(new), after.tips[branch]
        if not (repo.kind(commit) == repo.kind(tip) == "commit" and not repo.commits(commit, [tip])):
            yield _refusal(
                ref,
                f"git would take {ref} for the protected branch {branch}, which does not contain that commit",
                "use another name",
            )


def shadowed_branch(ref: str, branches: Branches) -> str | None:
    """The branch that this ref would hide, as the tags `main`, `origin/main` and `origin` hide main."""
    if ref.startswith(("refs/heads/", "refs/remotes/")):
        return None
    name = ref.removeprefix("refs/").removeprefix("tags/")
    if name in ("origin", "origin/HEAD"):
        return branches.find_default()
    return next((each for each in (name, name.removeprefix("origin/")) if each in branches.tips), None)


def replaced_default(repo: Repository, before: Branches, after: Branches) -> Iterator[Finding]:
    """A finding if the push makes another branch the default, and so swaps the policy without a check.

    That happens when HEAD names a branch that does not exist yet, and the push creates it.
    """
    old, new = before.find_default(), after.find_default()
    if old == new:
        return
    new_tip = after.tips[new] if new else None
    new_policy = last_valid_policy(repo, new_tip).policy if new_tip and repo.kind(new_tip) == "commit" else None
    for branch in [old] if old else before.tips:
        policy = last_valid_policy(repo, before.tips[branch]).policy
        if branch not in after.tips and policy.is_protected(branch):
            continue  # The review gate refuses this deletion.
        # With no default branch yet, only a branch that its own policy protects has something to lose.
        is_in_force = policy != Policy() if old else policy.is_protected(branch)
        is_kept = new_policy == policy and (policy.is_protected(new) or not policy.review.branches)
        if is_in_force and not is_kept:
            yield _refusal(
                f"refs/heads/{new if branch in after.tips else branch}",
                f"after this push {new or 'no branch'} would be the default branch, "
                f"and the policy on {branch} would no longer protect the repository",
                "have the server's administrator name the default branch there, as in: "
                f"git symbolic-ref HEAD {quote(f'refs/heads/{branch}')}",
            )
            return


def _refusal(ref: str, message: str, fix: str) -> Finding:
    return Finding(code=REF_NOT_ALLOWED, ref=ref, message=message, remedy=Fix(fix))


def tag_refusals(repo: Repository, updates: Sequence[_Update], after: Branches, policy: Policy) -> Iterator[Finding]:
    """The findings for a push. `after` are the branches if it is accepted, so a commit and its tag can go together."""
    created: dict[str, str] = {}
    for ref, old, new in updates:
        if not policy.is_protected_tag(ref):
            continue
        if new is None:
            yield _tag_refusal(ref, "may not be deleted", "have a maintainer take it out of `review.tags` first")
        elif old and old != new:
            yield _tag_refusal(ref, "may not be moved or replaced", "give the new tag another name")
        else:
            created[ref] = repo.peel(new)
    if not created:
        return
    branches = sorted(filter(policy.is_protected, after.tips))
    elsewhere = _outside_first_parents(repo, set(created.values()), (after.tips[name] for name in branches))
    for ref, commit in created.items():
        if commit in elsewhere:
            yield _tag_refusal(
                ref,
                f"{commit[:12]} is not in the first-parent history of a protected branch",
                f"land the change on {' or '.join(policy.review.branches)}, and tag the commit that it has there",
            )


def name_clashes(
    repo: Repository, updates: Sequence[_Update], after: Branches, policy: Policy, remote: str | None
) -> Iterator[Finding]:
    """A finding for each protected tag that would share its name with an unprotected branch of other content.

    `git clone --branch NAME` prefers the branch. Existing tags are those of `remote`, or with None this repository's.
    """
    pushed = {ref: new for ref, _, new in updates}
    for ref in (ref for ref, new in pushed.items() if new and ref.startswith(("refs/heads/", "refs/tags/"))):
        name = ref.split("/", 2)[2]
        tag_ref = f"refs/tags/{name}"
        if name not in after.tips or policy.is_protected(name) or not policy.is_protected_tag(tag_ref):
            continue
        if remote and tag_ref not in pushed:
            from forge_hooks.git.remote import remote_tag

            tagged = remote_tag(repo, remote, tag_ref)
        else:
            tag = pushed.get(tag_ref) or repo.ref(tag_ref)
            tagged = tag and repo.peel(tag)
        if tagged not in (None, after.tips[name]):
            yield _refusal(
                ref,
                f"`git clone --branch {name}` would take the branch {name} for the protected tag of that name",
                f"give the branch another name, or delete it: git push origin --delete {quote(f'refs/heads/{name}')}",
            )


def _outside_first_parents(repo: Repository, commits: set[str], tips: Iterable[str]) -> set[str]:
    """Those of the commits that are in no tip's first-parent history. Shared history is read once."""
    remaining, seen = set(commits), set[str]()
    for tip in tips:
        for commit in first_parent_commits(repo, tip):
            if commit.id in seen:
                break
            seen.add(commit.id)
            remaining.discard(commit.id)
            if not remaining:
                return remaining
    return remaining


def _tag_refusal(ref: str, problem: str, fix: str) -> Finding:
    message = f"the tag {ref.removeprefix('refs/tags/')} is protected, and {problem}"
    return Finding(code=HISTORY_REWRITTEN, ref=ref, message=message, remedy=Fix(fix))
