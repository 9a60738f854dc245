"""Whether git ignores a file, which need not exist yet."""

from forge_hooks.git.ignore import IgnoreRules
from forge_hooks.git.repository import Repository
from forge_hooks.git.worktree import exclude_files, index_entry
from forge_hooks.util.paths import prefixes


def is_ignored(repo: Repository, path: str) -> bool:
    rules = rules_outside_the_work_tree(repo)
    for folder in prefixes(path):
        rules.add_files(folder, repo.root / folder / ".gitignore")
    return rules.ignores_file(path) and index_entry(repo, path) is None


def rules_outside_the_work_tree(repo: Repository) -> IgnoreRules:
    """The user's ignore file and `info/exclude`."""
    rules = IgnoreRules({}, set(), repo.ignore_case)
    rules.add_files("", *exclude_files(repo))
    return rules
