"""Finds the branches that have a package, and the commits that brought and removed it on the default branch."""

from collections.abc import Container, Iterator, Sequence

from forge_hooks.audit.squashes import SquashedBranches
from forge_hooks.change import GitSnapshot
from forge_hooks.dependencies.search import FileEvent, PackageSearch, Query
from forge_hooks.git import trees
from forge_hooks.git.branches import branch_tip, default_branch, default_remote, local_branches, tracked_branches
from forge_hooks.git.history import commit_details
from forge_hooks.git.log import Commit, changes_of_each, whole_history
from forge_hooks.git.objects import SUBMODULE, FileChange
from forge_hooks.git.repository import Repository
from forge_hooks.output.package_history import AtTip, Event, PackageHistory, Unread
from forge_hooks.review.store.reader import known_tips
from forge_hooks.util.terminal import set_progress


def find_package(repo: Repository, objects: Repository, query: Query) -> PackageHistory:
    """`objects` is the same repository through git, which is quicker at reading many versions of a large file."""
    default = default_branch(repo)
    tip, result = branch_tip(repo, default), PackageHistory(str(query), default, [], [], [], [])
    search = _search_history(repo, objects, tip, query, result) if tip else PackageSearch(query)
    for branch, ref, commit in _tips(repo, default):
        set_progress(f"searching {ref}")
        at_tip, events = _advance(search, objects, commit, trees.diff(repo, tip, commit))
        result.unreadable.extend(Unread(commit, path, new.unreadable) for path, _, new in events if new.unreadable)
        files = sorted(at_tip.files.items())
        result.tips.extend(AtTip(branch, ref, path, each) for path, found in files for each in sorted(found.versions))
        if query.version and not any(found.is_pinned for _, found in files):
            result.unlocked.extend(AtTip(branch, ref, path, "") for path, found in files if found.has_range)
    set_progress(None)
    return result._replace(history=_with_approvers(repo, default, tip, result.history))


def _search_history(
    repo: Repository, objects: Repository, tip: str, query: Query, result: PackageHistory
) -> PackageSearch:
    """Adds to the result, and returns the search at the tip. A merge or squash stands for the versions it keeps."""
    searches: dict[str, PackageSearch] = {}
    on_branch: list[Event] = []
    for commit, changes in _commits(repo, tip, result.default_branch, searches):
        before, *merged = [searches[parent] for parent in commit.parents] or [PackageSearch(query)]
        searches[commit.id], files = _advance(before, objects, commit.id, changes)
        events = [event for file in files for event in _events(repo, commit.id, file)]
        for path, _, new in files:
            if new.unreadable and not any(each.files.get(path) == new for each in merged):
                result.unreadable.append(Unread(commit.id, path, new.unreadable))
        if commit.id != commit.landed_in:
            # What a branch takes over by a merge is reported where it began.
            own = (each for each in events if each.kind == "removed" or each.version not in _versions_in(merged))
            on_branch += (each._replace(merged_in=commit.landed_in) for each in own)
        else:
            brought = {each.version for each in on_branch if each.kind == "added"}
            gone = brought - _versions_in([searches[commit.id]])
            result.history.extend([*(each for each in on_branch if each.version in gone), *events])
            on_branch = []
    return searches[tip]


def _commits(
    repo: Repository, tip: str, default: str, searched: Container[str]
) -> Iterator[tuple[Commit, list[FileChange]]]:
    """The whole history. A squashed branch that this clone still has comes before its squash, as if it were merged."""
    commits = whole_history(repo, tip)
    squashed = SquashedBranches(repo, tip, (commit for _, _, commit in _tips(repo, default)))
    for done, (commit, changes) in enumerate(zip(commits, changes_of_each(repo, commits), strict=True), 1):
        set_progress(f"searching commit {done} of {len(commits)}")
        if commit.id == commit.landed_in:
            own = [each for each in squashed.commits_of(commit, changes, searched) if each.id not in searched]
            yield from zip(own, changes_of_each(repo, own), strict=True)
        yield commit, changes


def _versions_in(searches: list[PackageSearch]) -> set[str]:
    return {version for search in searches for found in search.files.values() for version in found.versions}


def _advance(
    search: PackageSearch, repo: Repository, commit: str, changes: Sequence[FileChange]
) -> tuple[PackageSearch, list[FileEvent]]:
    """The search after these changes, and what they change. The given one stays as it is."""
    relevant = [each for each in changes if search.looks_at(each.path) or (each.new and each.new.mode == SUBMODULE)]
    if not relevant:
        return search, []
    search = search.copy()
    return search, search.update(GitSnapshot(repo, commit, relevant), [each.path for each in relevant])


def _events(repo: Repository, commit: str, file: FileEvent) -> Iterator[Event]:
    details, old, new = commit_details(repo, commit), file.old.versions, file.new.versions
    yield from (Event(commit, details, "removed", file.path, version) for version in sorted(old - new))
    yield from (Event(commit, details, "added", file.path, version) for version in sorted(new - old))


def _tips(repo: Repository, default: str) -> Iterator[tuple[str, str, str]]:
    """Each branch's name, ref and commit. It comes twice if this clone and its remote have different tips."""
    local, remote = local_branches(repo).tips, default_remote(repo, default)
    tracked = tracked_branches(repo, remote).tips if remote else {}
    for name in sorted({*local, *tracked}):
        if name in local:
            yield name, name, local[name]
        if name in tracked and tracked[name] != local.get(name):
            yield name, f"{remote}/{name}", tracked[name]


def _with_approvers(repo: Repository, default: str, tip: str | None, events: list[Event]) -> list[Event]:
    if not (tip and events and known_tips(repo)):
        return events
    from forge_hooks.audit.branch import LandedBranch
    from forge_hooks.audit.steps import audit_steps

    branch = LandedBranch(repo, default, tip)
    steps = audit_steps(branch, sorted({branch.numbers[event.merged_in or event.commit] for event in events}))
    reviews = {step.commit: step.review for step in steps}
    return [event._replace(review=reviews[event.merged_in or event.commit]) for event in events]
