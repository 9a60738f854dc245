"""The stash and the branches, which all work trees share: which of them are not this agent's to discard."""

import re
from collections.abc import Collection, Iterator

from forge_hooks.agents.actions import UNKNOWN, GitCall
from forge_hooks.agents.place.discards import arguments_of, branches_reset_by, stash_verb
from forge_hooks.git.linked_trees import work_trees
from forge_hooks.git.reflogs import (
    StashEntry,
    branches_checked_out_before,
    branches_of_other_work_trees,
    is_copy_of_remote_branch,
)
from forge_hooks.git.repository import Repository


def entries_dropped_by(call: GitCall, stash: list[StashEntry | None]) -> list[StashEntry]:
    """Takes them out of `stash`, in which None is an entry that an earlier command of the script makes."""
    verb, operands = stash_verb(call), arguments_of(call).operands
    if verb == "clear":
        dropped = stash[:]
        stash.clear()
    else:
        name = "".join(operands[2:3] if verb == "branch" else operands[1:2]) or "0"
        match = re.fullmatch(r"(?:refs/)?(?:stash@\{)?(\d{1,6})\}?", name)
        dropped = [stash.pop(int(match[1]))] if match and int(match[1]) < len(stash) else []
    return [entry for entry in dropped if entry]


def is_made_here(repo: Repository, entry: StashEntry) -> bool:
    """Git does not record an entry's work tree, only its branch."""
    if entry.branch == repo.current_branch() or len(work_trees(repo)) < 2:
        return True
    if entry.branch in branches_of_other_work_trees(repo):
        return False
    return entry.branch in branches_checked_out_before(repo) or repo.commit(entry.commit).first_parent == repo.head()


def branches_lost_by(call: GitCall, current: str | None) -> Iterator[str]:
    """The branches that the command deletes or moves by force. `*` stands for all."""
    name = call.words[0]
    if name == "push":
        yield from _pushed_by_force(call, current)
    elif name == "branch":
        arguments = arguments_of(call, "-u --set-upstream-to --sort --format")
        if arguments.has("-d", "-D", "--delete"):
            yield from () if arguments.has("-r", "--remotes") else arguments.operands
        elif arguments.has("-M", "-C") or (arguments.has("-m", "-c") and arguments.has("-f", "--force")):
            yield from arguments.operands[-1:]
        elif arguments.has("-f", "--force"):
            yield from arguments.operands[:1]
        if arguments.has("-m", "-M", "--move") and len(arguments.operands) == 2:
            yield arguments.operands[0]
    elif name in ("checkout", "switch"):
        yield from branches_reset_by(call)
    elif name == "update-ref":
        refs = arguments_of(call, "-m").operands[:1]
        yield from (ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/"))


def _pushed_by_force(call: GitCall, current: str | None) -> Iterator[str]:
    arguments = arguments_of(call, "-o --push-option --repo --receive-pack --exec")
    is_forced = arguments.has("-f", "--force", "--force-with-lease", "-d", "--delete")
    if arguments.has("-n", "--dry-run"):
        return
    if arguments.has("--mirror", "--prune") or (is_forced and arguments.has("--all", "--branches")):
        yield "*"
    for refspec in arguments.operands[1:] or ([] if arguments.has("--tags") else ["HEAD"]):
        destination = refspec.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")
        # An unknown name is nearly always `$(git branch --show-current)`.
        branch = current if destination in ("HEAD", "@") or UNKNOWN in destination else destination
        if (is_forced or refspec.startswith(("+", ":"))) and branch and not branch.startswith("refs/"):
            yield branch


def is_new_and_own(repo: Repository, branch: str, at_task_start: Collection[str], *, is_remote: bool) -> bool:
    """Whether the task made this branch. A local one that does not exist yet is made by the same script."""
    if branch in at_task_start or branch == "*" or branch in branches_of_other_work_trees(repo):
        return False
    if repo.ref(f"refs/heads/{branch}"):
        return not (is_remote and is_copy_of_remote_branch(repo, branch))
    return not is_remote
