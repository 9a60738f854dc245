"""Any clone can rebuild signed content after a squash, and the store gives away none of its text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.git import trees
from forge_hooks.git.merge import merge_text
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.delta import Delta, parse_deltas, steps_between
from forge_hooks.review.store import layout
from forge_hooks.review.store.deltas import StoredDeltas
from tests.review.team import forge, lines, policy_text

contents = st.lists(st.sampled_from([b"a", b"b", b"c\r", b"", b"\xff"]), max_size=12).map(b"\n".join)


def after_common_lines(words):
    return lines().upper() + "".join(f"{word}\n" for word in words.split())


BASE, OURS, THEIRS = map(after_common_lines, ["b c b", "b c a b", "c b c a"])


@pytest.fixture
def team(team):
    team.advance({"packages": BASE})
    team.branch("work", {"packages": OURS})
    return team


def squash_after_the_target_moved(team):
    team.advance({"packages": THEIRS})
    team.work.git("switch", "main")
    team.work.git("merge", "--squash", "work")
    team.work.commit()


def test_the_example_cannot_be_rebuilt_without_its_delta():
    base, ours, theirs = BASE.encode(), OURS.encode(), THEIRS.encode()
    merged = merge_text(base, ours, theirs)
    assert merged not in (None, ours, theirs)
    assert merge_text(theirs, merged, base) is None


@given(contents, contents)
def test_a_delta_rebuilds_any_content_from_its_own_lines(old, new):
    [delta] = parse_deltas(f"subject\n\n{Delta('1' * 40, '2' * 40, steps_between(old, new))}\n")
    assert delta.apply(old, [new]) == new


def test_a_forged_delta_cannot_fill_the_memory():
    assert Delta("", "", " ".join(["0+1000"] * 100_000)).apply(b"line\n" * 1000, []) is None


def test_squash_counts_on_a_pruned_server_and_in_a_fresh_clone(team):
    team.approve("--no-push")
    colleague = team.clone()
    colleague.commit({"other.txt": "other"})
    team.approve(repo=colleague)  # Publishing then has to commit the first record anew.
    assert forge(team.work, "review", "sync").code == 0
    team.lands("work")
    team.lands(":work")
    team.server.git("gc", "--quiet", "--prune=now")
    assert team.server.try_git("cat-file", "-e", team.work.git("rev-parse", "work:packages")).code
    squash_after_the_target_moved(team)
    team.lands()
    fresh = team.clone("fresh", "--no-local")
    assert fresh.check("--range", "main^..main", "--target", "main").code == 0
    fresh.stage({"packages": fresh.read("packages") + "more\n"})
    fresh.git("commit", "--amend", "--no-edit")
    assert fresh.check("--range", "main^..main", "--target", "main").code == 1


def test_rejection_holds_on_a_server_that_never_had_the_rejected_content(team):
    team.reject("packages:9:no", by="bot")
    squash_after_the_target_moved(team)
    team.approve()
    team.is_refused("review-rejected")


def test_a_wrong_delta_does_not_hide_the_right_one(team):
    team.approve()
    old, new = team.work.git("rev-parse", "main:packages", "work:packages").split()
    server = Repository(team.server.path)
    tip = server.ref(layout.STORE_REF)
    forged = trees.write_commit(server, server.tree_of(tip), [tip], str(Delta(old, new, "0+3")))
    assert StoredDeltas(server, [forged]).rebuild(new, [OURS.encode()]) == OURS.encode()


def test_store_keeps_no_text_and_nothing_of_a_forbidden_file(team):
    team.advance({"forge-hooks.toml": policy_text(team.keys) + '[scope]\nforbidden = ["b.txt"]\n'})
    team.advance({"b.txt": lines(l1="unlike a.txt")})
    team.branch("secret", {"a.txt": lines(l3="unpublished"), "b.txt": lines(l3="password")})
    team.approve()
    messages = team.server.git("log", "--format=%B", "forge-reviews")
    assert [delta.new for delta in parse_deltas(messages)] == [team.work.git("rev-parse", "HEAD:a.txt")]
    assert "unpublished" not in messages
    for blob in team.work.git("rev-parse", "HEAD:a.txt", "HEAD:b.txt").split():
        assert team.server.try_git("cat-file", "-e", blob).code
