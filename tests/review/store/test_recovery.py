"""The search for removed files gives what a diff of every commit gives, whatever is in its cache."""

import random
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.objects import FILE, TreeEntry
from forge_hooks.git.repository import Repository
from forge_hooks.review.store.recovery import RemovedFiles, removed_files

# Names that are prefixes of each other, or hold a space, try the search's reading of raw trees.
store_paths = st.sampled_from(["a", "a b", "ab", "b", "a/x", "a/y", "b/x", "b/x/z", "b/x/y/z", "c/x/y/z", "c/z"])
store_files = st.dictionaries(store_paths, st.sampled_from("12"), max_size=6)


class History:
    """Commits, each with the files that were removed up to it."""

    def __init__(self, repo):
        self.repo, self.tips, self.removed = Repository(repo.path), [], {}
        self.cache = self.repo.shared_state_dir / "review-store-v2"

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

    def assert_found(self, tips, *shards):
        search, expected = RemovedFiles(self.repo, tips), set().union(*map(self.removed.get, tips))
        for shard in shards:
            assert search.in_shard(shard) == {file for file in expected if file[0].rpartition("/")[0] == shard}


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(store_files, st.booleans(), st.booleans()), min_size=2, max_size=5))
def test_uncached_and_cached_reads_find_every_removed_file(repo, states):
    history = History(repo)
    for files, afresh, merge in states:
        history.add(files, history.tips[: -3 if merge else -2 : -1], afresh)
        assert removed_files(history.repo, history.tips[-1]) == history.removed[history.tips[-1]]
    shutil.rmtree(history.cache)
    history.assert_found(history.tips[-2:-1], "b/x")
    for _ in ("new tip", "remembered"):
        history.assert_found(history.tips[-1:], "b/x", "b/x/y", "c/x/y", "d/x")


@pytest.mark.parametrize("damage", [None, "delete", "alter"])
def test_long_history_in_which_mostly_ids_change(repo, damage):
    history, choose = History(repo), random.Random(0)
    shards = [f"v1/{folder}/shard" for folder in "abcdefg"]
    history.add({f"{shard}/first": "0" for shard in shards} | {"v1/file": "0"}, [])
    for number in range(1, 121):
        files = {f"{shard}/{choose.randrange(9)}": choose.choice(["1", None]) for shard in choose.sample(shards, 2)}
        history.add(files | ({"v1/file": str(number)} if number % 50 == 0 else {}), history.tips[-1:])
    history.add({f"{shards[0]}/first": None}, [history.tips[100]])
    repo.git("update-ref", "refs/heads/packed", history.tips[80])
    repo.git("repack", "-dq")
    history.assert_found(history.tips[-2:], *shards[:2])
    for file in history.cache.glob("[0-9a-f]*") if damage else ():
        file.unlink() if damage == "delete" else file.write_bytes(file.read_bytes().replace(b"v1/c/", b"v1/x/"))
    history.assert_found(history.tips[-2:-1], *shards[1:4])
    assert removed_files(history.repo, history.tips[-2]) == history.removed[history.tips[-2]]
    assert [file.name for file in history.cache.iterdir()] == ["index"]


def test_first_read_opens_no_folder_of_another_shard(repo):
    history = History(repo)
    history.add({"v1/aa/shard/one": "1", "v1/bb/shard/two": "2"}, [])
    history.add({"v1/aa/shard/one": None, "v1/bb/shard/three": "3"}, history.tips)
    other = trees.folder_at(history.repo, history.tips[0], "v1/bb")
    (repo.path / ".git" / "objects" / other[:2] / other[2:]).unlink()
    search = RemovedFiles(Repository(repo.path), history.tips[-1:])
    assert search.in_shard("v1/aa/shard") == history.removed[history.tips[-1]]
    with pytest.raises(CannotCheckError):
        search.in_shard("v1/bb/shard")
