"""Approvals across merges that git makes cleanly: branches merged again, renames, modes, and converging edits."""

import pytest

from tests.review.team import lines


def merge_into_main(team, branch):
    team.work.git("switch", "main")
    team.work.git("merge", "--no-ff", branch)


def fix_on_stable(team, content):
    team.work.git("switch", "stable")
    team.work.commit({"a.txt": content})
    team.approve()
    merge_into_main(team, "stable")


def test_maintenance_branch_that_redoes_a_fix_it_had_reverted(team):
    team.work.git("branch", "stable")
    team.advance({"a.txt": lines(l30="feature")})
    for content in (lines(l3="fix"), lines(), lines(l3="fix")):
        fix_on_stable(team, content)
        team.lands()


def test_maintenance_fix_that_main_reverted_cannot_be_applied_again(team):
    team.work.git("branch", "stable")
    team.advance({"a.txt": lines(l30="feature")})
    fix_on_stable(team, lines(l3="one"))
    team.advance({"a.txt": lines(l3="one", l30="better")})
    fix_on_stable(team, lines(l3="one", l9="two"))
    team.advance({"a.txt": lines(l3="one", l9="two", l30="best")})
    fix_on_stable(team, lines(l3="one", l9="two", l15="three"))
    team.lands()
    team.advance({"a.txt": lines(l3="one", l9="two", l30="best")})
    team.work.commit({"a.txt": lines(l3="one", l9="two", l15="three", l30="best")})
    team.is_refused("review-missing")


@pytest.mark.parametrize("path", ["a.txt", "new.txt", "image.bin"])
def test_target_reaches_the_approved_content_by_way_of_a_conflicting_version(team, path):
    def content(text):
        return ("\0" if path == "image.bin" else "") + lines(l3=text)

    team.branch("work", {path: content("final"), "notes.txt": "notes\n"})
    team.approve()
    for text in ("draft", "final"):
        team.advance({path: content(text)})
    merge_into_main(team, "work")
    team.lands()


@pytest.mark.parametrize("meanwhile", [{"l3": "theirs"}, {"l3": "mine"}])
def test_target_reverts_a_conflicting_edit_or_one_hunk_of_the_approved_one(team, meanwhile):
    team.branch("work", {"a.txt": lines(l3="mine", l20="mine too")})
    team.approve()
    team.advance({"a.txt": lines(**meanwhile)})
    team.advance({"a.txt": lines(l30="theirs")})
    merge_into_main(team, "work")
    team.lands()


def test_edit_that_landed_next_to_another_and_was_reverted_cannot_be_applied_again(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.approve()
    team.advance({"a.txt": lines(l3="mine", l4="theirs")})
    team.advance({"a.txt": lines()})
    team.branch("again", {"a.txt": lines(l3="mine")})
    assert "has been used already" in team.is_refused("review-stale").text


@pytest.mark.parametrize("start", ["", "\0"])
def test_approved_mode_change_merges_with_the_targets_edit(team, start):
    team.advance({"a.txt": start + lines()})
    (team.work.path / "a.txt").chmod(0o755)
    team.branch("work", {})
    team.approve()
    team.advance({"a.txt": start + lines(l20="theirs")})
    team.work.git("rebase", "main")
    team.lands()


def test_text_with_a_nul_byte_far_from_its_start_is_merged(team):
    end = "text\n" * 2000 + "\0 and more\n"
    team.advance({"a.txt": lines() + end})
    team.branch("work", {"a.txt": lines(l3="mine") + end})
    team.approve()
    team.advance({"a.txt": lines(l20="theirs") + end})
    team.work.git("rebase", "main")
    team.lands()


@pytest.fixture
def renamed(team):
    """An approved edit of a.txt on the branch `work`, after which main renames and edits that file."""
    team.advance({"b.txt": "unlike a.txt\n"})
    team.branch("work", {"a.txt": lines(l3="mine"), "notes.txt": "notes\n"})
    team.approve(by="bot")
    team.advance({"a.txt": None, "src/c.txt": lines(l20="theirs")})
    return team


def test_approval_follows_a_rename_through_a_rebase(renamed):
    assert renamed.status().code == 0
    renamed.work.git("rebase", "main")
    assert renamed.verdict_everywhere() == set()


def test_approval_that_followed_a_rename_does_not_cover_a_new_file_at_the_old_path(renamed):
    renamed.work.git("rebase", "main")
    renamed.work.stage({"a.txt": lines(l3="mine")})
    renamed.work.git("commit", "--amend", "--no-edit")
    assert "a.txt needs" in renamed.is_refused("review-missing").text


def test_rejection_from_before_a_rename_keeps_the_approval_from_following_it(renamed):
    renamed.reject("a.txt:3:no", by="other-bot")
    renamed.work.git("rebase", "main")
    renamed.is_refused("review-missing")


def test_edit_that_landed_under_another_name_cannot_be_applied_again(renamed):
    renamed.advance({"src/c.txt": lines(l3="mine", l20="theirs")})
    renamed.advance({"src/c.txt": lines(l20="theirs")})
    renamed.advance({"src/c.txt": None, "a.txt": lines(l20="theirs")})
    renamed.work.git("rebase", "main")
    renamed.is_refused("review-stale")


def test_renamed_file_has_to_meet_the_rules_of_its_new_path(team_with):
    team = team_with('[[review.rules]]\npaths = ["pay/**"]\nhumans = 1')
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.approve(by="bot")
    team.advance({"a.txt": None, "pay/a.txt": lines()})
    assert team.status().code == 1
    team.work.git("rebase", "main")
    assert "human approval" in team.is_refused("review-missing").text


def test_approval_does_not_follow_a_copy(team):
    team.branch("work", {"a.txt": lines(l3="mine")})
    team.approve()
    team.advance({"copy.txt": lines()})
    team.branch("other", {"copy.txt": lines(l3="mine")})
    team.is_refused("review-missing")


def test_a_file_that_is_too_long_to_diff_is_never_merged(team, monkeypatch):
    monkeypatch.setattr("forge_hooks.review.approval.contents.MAX_DIFF_LINES", 30)
    team.branch("topic", {"a.txt": lines(l3="ours")})
    team.approve()
    assert team.status().code == 0
    team.advance({"a.txt": lines(l30="theirs")})
    assert team.status().code == 1
