"""Trees that describe far more paths than they take space."""

import pytest

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import changed_paths


@pytest.fixture
def repository(repo):
    return Repository(repo.path)


def nested(repository, width, depth, content=b"x", name=b"n"):
    """A tree of `width ** depth` files, or of empty folders if `content` is None."""
    mode = b"40000" if content is None else b"100644"
    object_id = repository.write("tree", b"") if content is None else repository.write("blob", content)
    for _ in range(depth):
        rows = (b"%s %s%d\0%s" % (mode, name, number, bytes.fromhex(object_id)) for number in range(width))
        mode, object_id = b"40000", repository.write("tree", b"".join(rows))
    return object_id


@pytest.mark.parametrize(
    "shape",
    [
        {"width": 2, "depth": 60},
        {"width": 10, "depth": 9, "content": None},
        {"width": 9, "depth": 6, "name": b"n" * 4000},
        {"width": 1, "depth": 1500, "name": b"n" * 4000},
    ],
    ids=["files", "empty folders", "long names", "deep"],
)
def test_too_much_is_refused_whether_added_removed_or_listed(repository, shape):
    tree = nested(repository, **shape)
    for old, new in ((None, tree), (tree, None)):
        with pytest.raises(CannotCheckError, match="limit of 1,000,000 paths"):
            trees.diff(repository, old, new)
    with pytest.raises(CannotCheckError, match="limit"):
        next(trees.walk(repository, tree))
    assert trees.diff(repository, tree, tree) == []


def test_the_limit_counts_changed_files_exactly(repository):
    old, new = nested(repository, 3, 3), nested(repository, 3, 3, b"edited")
    paths = [change.path for change in changed_paths(repository, old, new, limit=27)]
    assert sorted(paths) == [f"n{a}/n{b}/n{c}" for a in range(3) for b in range(3) for c in range(3)]
    with pytest.raises(CannotCheckError, match="limit of 26 paths"):
        next(changed_paths(repository, old, new, limit=26))
