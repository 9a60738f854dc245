"""Among repeated lines, the diff algorithm decides whether a merge is clean. Git's own has the last word."""

import pytest

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.merge import merge_text

# One character stands for a line, and a dot for an empty one.
CLEAN_ONLY_IN_GIT = "..a..........b", "...a........b", "..ac}de........b"
CONFLICT_ONLY_IN_GIT = ".a.bc}}}...}..", ".a.bc}}}...}...de", ".a.bc}}}..f...g."
CLEAN_IN_BOTH_OF_LIBGIT2S_DIFFS = "ab.c}.d", "abe.}}..d", "ab.c}.fg."
CLEAN_WITH_ANOTHER_RESULT = "}...a.}", "}b.c...}", "}..de.a.}"
REPEATS_THAT_LOOK_LIKE_A_MOVE = "ab.c}}}", "ac}}}.c", "acc.b}"
COPY_THAT_LOOKS_LIKE_A_MOVE = "vwxyzabcdefg", "vwxyzabcdebcdfg", "vwxyzaefbcdg"


@pytest.mark.parametrize(
    ("sides", "is_clean"),
    [
        (CLEAN_ONLY_IN_GIT, True),
        (CONFLICT_ONLY_IN_GIT, False),
        (CLEAN_IN_BOTH_OF_LIBGIT2S_DIFFS, False),
        (CLEAN_WITH_ANOTHER_RESULT, True),
        (REPEATS_THAT_LOOK_LIKE_A_MOVE, True),
        (COPY_THAT_LOOKS_LIKE_A_MOVE, False),
    ],
)
def test_merge_agrees_with_git_where_libgit2_does_not(repo, sides, is_clean):
    ancestor, ours, theirs = ("".join(f"{line.strip('.')}\n" for line in side) for side in sides)
    repo.commit({"file": ancestor})
    repo.git("branch", "theirs")
    repo.commit({"file": ours})
    repo.git("switch", "theirs")
    repo.commit({"file": theirs})
    assert (repo.try_git("merge", "--no-edit", "-Xhistogram", "main").code == 0) == is_clean
    expected = repo.read("file").encode() if is_clean else None
    assert merge_text(ancestor.encode(), ours.encode(), theirs.encode()) == expected


def test_without_git_only_edits_that_are_apart_are_merged(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert merge_text(b"a\nb\nc", b"A\nb\nc", b"a\nb\nC") == b"A\nb\nC"
    with pytest.raises(CannotCheckError, match="git is not on PATH"):
        merge_text(b"a\nb", b"A\nb", b"a\nb\n")


def test_two_different_rewrites_of_the_same_lines_conflict_without_git(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert merge_text(b"a\nb\nc\n", b"a\nours\nc\n", b"a\ntheirs\nc\n") is None
