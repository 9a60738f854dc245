"""What each commit of a long history changes. Git does the walking, which is many times quicker."""

from collections.abc import Iterator
from typing import NamedTuple

from forge_hooks.git.objects import FileChange, entry_of, fields_of
from forge_hooks.git.repository import Repository, ShallowCloneError

_COMMITS_PER_RUN = 1000
_DIFF_OPTIONS = "--stdin", "--root", "--always", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    landed_in: str
    """The commit of the first-parent history that it is, or that merged it."""


def whole_history(repo: Repository, tip: str) -> list[Commit]:
    """The first-parent history from its oldest commit on, with the commits of each merged branch before its merge."""
    rows = map(str.split, repo.git.run("rev-list", "--parents", "--topo-order", tip, "--").decode().splitlines())
    parents_of = {commit: parents for commit, *parents in rows}
    if any(repo.commit(commit).parents for commit, parents in parents_of.items() if not parents):
        raise ShallowCloneError("this shallow clone lacks the older history")
    mainline = [tip]
    while parents_of[mainline[-1]]:
        mainline.append(parents_of[mainline[-1]][0])
    age = {commit: number for number, commit in enumerate(mainline)}
    for commit, parents in parents_of.items():
        age.update((parent, max(age.get(parent, 0), age[commit])) for parent in parents)
    newest_first = sorted(parents_of, key=age.__getitem__)
    return [Commit(commit, parents_of[commit], mainline[age[commit]]) for commit in reversed(newest_first)]


def commits_between(repo: Repository, start: str, tip: str, landed_in: str) -> list[Commit]:
    """The commits that `tip` has and `start` lacks, each after its parents."""
    rows = repo.git.run("rev-list", "--parents", "--topo-order", "--reverse", tip, f"^{start}", "--").decode()
    return [Commit(commit, parents, landed_in) for commit, *parents in map(str.split, rows.splitlines())]


def changes_of_each(repo: Repository, commits: list[Commit]) -> Iterator[list[FileChange]]:
    """For each commit, what it changes compared with its first parent."""
    lines = [" ".join([commit.id, *commit.parents[:1]]) for commit in commits]
    for start in range(0, len(lines), _COMMITS_PER_RUN):
        pairs = "".join(f"{line}\n" for line in lines[start : start + _COMMITS_PER_RUN])
        fields = iter(fields_of(repo.git.run("diff-tree", *_DIFF_OPTIONS, stdin=pairs.encode())))
        changes: list[list[FileChange]] = []
        for field in fields:
            if not field.startswith(":"):
                changes.append([])
                continue
            old_mode, new_mode, old_id, new_id, _ = field[1:].split()
            old, new = entry_of(int(old_mode, 8), old_id), entry_of(int(new_mode, 8), new_id)
            changes[-1].append(FileChange(next(fields), old, new))
        yield from changes
