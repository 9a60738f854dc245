"""The search for removed files gives what a diff of every commit gives, whatever is in its cache."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.objects import FILE, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.review.store.files import removed_files

# Names that are prefixes of each other, or hold a space, try the search's reading of raw trees.
store_paths = st.sampled_from(["a", "a b", "ab", "b", "a/x", "a/y", "b/x", "b/x/z", "b/x/y/z", "c/x/y/z", "c/z"])
store_files = st.dictionaries(store_paths, st.sampled_from("12"), max_size=6)


class History:
    """Commits, each with the files that were removed up to it."""

    def __init__(self, repo):
        self.repo, self.tips, self.removed = Repository(repo.path), [], {}
        self.cache = self.repo.shared_state_dir / "removed-records"

    def add(self, files, parents, afresh=False):
        entries = {
            path: text and TreeEntry(FILE, self.repo.write("blob", text.encode())) for path, text in files.items()
        }
        tree = trees.write_tree(self.repo, None if afresh or not parents else parents[0], entries)
        tip = trees.write_commit(self.repo, tree, parents, "next")
        changes = (file for parent in parents for file in trees.diff(self.repo, parent, tree))
        self.removed[tip] = {(file.path, file.old) for file in changes if file.old}.union(
            *map(self.removed.get, parents)
        )
        self.tips.append(tip)


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(store_files, st.booleans(), st.booleans()), min_size=2, max_size=5))
def test_uncached_and_cached_reads_find_every_removed_file(repo, states):
    history = History(repo)
    for files, afresh, merge in states:
        history.add(files, history.tips[: -3 if merge else -2 : -1], afresh)
        assert removed_files(history.repo, history.tips[-1]) == history.removed[history.tips[-1]]
    history.cache.unlink()
    for tip in (*reversed(history.tips), history.tips[-1]):
        assert removed_files(history.repo, tip) == history.removed[tip]


def test_a_missing_part_of_the_history_is_an_error(repo):
    history = History(repo)
    history.add({"v1/aa/shard/one": "1"}, [])
    history.add({"v1/aa/shard/one": None}, history.tips)
    folder = trees.folder_at(history.repo, history.tips[0], "v1/aa")
    (repo.path / ".git" / "objects" / folder[:2] / folder[2:]).unlink()
    with pytest.raises(CannotCheckError):
        removed_files(Repository(repo.path), history.tips[-1])
