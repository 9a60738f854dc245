"""Finds the branches, other than a task's own, that a forced move or a deletion has cost commits."""

from collections.abc import Mapping

from forge_hooks.agents.task_start import task_start
from forge_hooks.git.reflogs import branches_of_other_work_trees
from forge_hooks.git.repository import Repository


def forced_branches(repo: Repository, before: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """Each with its earlier tip, which no branch has now. One that is checked out is its work tree's to rewrite."""
    current = repo.current_branch()
    moved = {name: tip for name, tip in before.items() if now.get(name) != tip and name != current}
    lost = {name: tip for name, tip in moved.items() if repo.kind(tip) and repo.commits(tip, [*{*now.values()}])}
    if not lost or not (start := task_start(repo)):
        return {}
    others = start.branches.keys() - {start.branch, *branches_of_other_work_trees(repo)}
    # A move back to the task's start is how commits that the task made on the wrong branch are undone.
    return {name: tip for name, tip in lost.items() if name in others and now.get(name) != start.branches[name]}
