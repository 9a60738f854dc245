"""Which landed commits an approval covers, however they landed."""

import pytest

from tests.audit.history import History
from tests.review.team import forge, lines

APPROVED, UNREVIEWED = "approved lead", "unreviewed"
THREE_COMMITS = {"a.txt": lines(l3="draft")}, {"c.txt": "new\n"}, {"a.txt": lines(l3="final")}


@pytest.mark.parametrize(("how", "steps"), [("rebase", 3), ("squash", 1), ("merge", 1)])
def test_a_branch_that_lands_after_another_in_a_fresh_clone(history, tmp_path, how, steps):
    history.propose(*THREE_COMMITS, name="slow")
    history.land({"a.txt": lines(l30="theirs")}, by="second")
    if how == "rebase":
        history.rebase_and_land("slow")
    else:
        history.git("merge", "--no-commit", "--squash" if how == "squash" else "--no-ff", "slow")
        history.commit()
    history.git("branch", "--delete", "--force", "slow")
    history.commit({"c.txt": "unreviewed\n"})
    assert history.results() == ["approved second", *[APPROVED] * steps, UNREVIEWED]
    fresh = history.clone(tmp_path / "fresh", "--bare")
    assert History.audit(fresh).json == history.audit().json


def test_a_run_that_was_rebased_over_a_rename(history):
    history.propose(*THREE_COMMITS, name="slow")
    history.land({"a.txt": None, "moved.txt": lines(l40="end")}, by="second")
    history.rebase_and_land("slow")
    assert history.results() == ["approved second", *[APPROVED] * 3]


@pytest.mark.parametrize("edits_first", [True, False])
def test_a_run_that_renames_a_file_which_the_target_edits(history, tmp_path, edits_first):
    mine = lines(l3="mine")
    edit_then_rename = {"a.txt": mine}, {"a.txt": None, "moved.txt": mine}
    rename_then_edit = {"a.txt": None, "moved.txt": lines()}, {"moved.txt": mine}
    history.propose({"c.txt": "new\n"}, *(edit_then_rename if edits_first else rename_then_edit), name="slow")
    history.land({"a.txt": lines(l30="theirs")}, by="second")
    history.rebase_and_land("slow")
    history.git("branch", "--delete", "--force", "slow")
    history.commit({"moved.txt": lines(l3="mine", l10="unreviewed", l30="theirs")})
    assert history.results() == ["approved second", *[APPROVED] * 3, UNREVIEWED]
    assert History.audit(history.clone(tmp_path / "fresh", "--bare", "--no-local")).json == history.audit().json


def test_a_run_that_renames_twice_a_file_which_the_target_edits(history):
    history.propose({"a.txt": None, "first.txt": lines()}, {"first.txt": None, "second.txt": lines()}, name="slow")
    history.land({"a.txt": lines(l30="theirs")}, by="second")
    history.rebase_and_land("slow")
    assert history.results() == ["approved second", APPROVED, APPROVED]


def test_a_stack_that_lands_in_two_parts(history):
    history.propose({"a.txt": "1"}, {"b.txt": "1"}, name="lower")
    history.git("switch", "--create", "upper", "lower")
    for files in ({"a.txt": "2"}, {"c.txt": "1"}, {"a.txt": "3"}):
        history.commit(files)
    history.sign("--target", "main")
    history.rebase_and_land("lower")
    history.commit({"x": "x"})
    history.rebase_and_land("upper")
    assert history.results() == [APPROVED, APPROVED, UNREVIEWED, *[APPROVED] * 3]


def test_a_long_run_is_found_from_any_of_its_commits(history):
    history.land(*({"a.txt": lines(l3=f"try {number}")} for number in range(120)))
    steps = history.audit().json["steps"]
    assert {step["result"] for step in steps[1:]} == {"approved"}
    assert {step["approved_in"] for step in steps[1:]} == {f"{steps[0]['commit']}..{steps[-1]['commit']}"}
    assert forge(history, "review", "status", "--rev", "main~5").code == 0
    assert history.audit("main~70..main~69").json["steps"] == [steps[-70]]


def test_two_reviewers_who_each_approve_some_of_the_files(history):
    history.git("switch", "--create", "work")
    for files in ({"a.txt": "1"}, {"a.txt": "2", "b.txt": "1"}, {"b.txt": "2"}):
        history.commit(files)
    history.sign("a.txt")
    history.sign("b.txt", by="second")
    history.rebase_and_land()
    assert history.results() == ["approved lead second"] * 3


def test_a_rejected_draft_in_an_approved_run(history):
    history.git("switch", "--create", "work")
    history.commit({"a.txt": "draft"})
    history.sign("--finding", "a.txt:1:no", verb="reject")
    history.commit({"a.txt": "final"})
    history.sign()
    history.rebase_and_land()
    assert history.results() == [APPROVED] * 2 and history.audit().code == 0


@pytest.mark.parametrize(
    "commits",
    [
        [{"notes.txt": "x"}, {"a.txt": "1"}, {"notes.txt": None}],
        [{"a.txt": "1"}, {"x": "x"}, {"y": "y"}, {"y": None}, {"x": None}, {"b.txt": "1"}],
    ],
)
def test_an_edit_that_is_undone_inside_an_approved_run(history, commits):
    history.land(*commits)
    assert history.results() == [APPROVED] * len(commits)


def test_a_commit_and_its_revert_do_not_borrow_a_neighbours_approval(history):
    history.propose({"b.txt": "1"}, name="slow")
    history.land({"a.txt": "1"})
    history.commit({"x": "x"})
    history.commit({"x": None})
    history.rebase_and_land("slow")
    assert history.results() == [APPROVED, UNREVIEWED, UNREVIEWED, APPROVED]


@pytest.mark.parametrize("evidence", ["the approval starts later", "the revert is approved", "they were written later"])
def test_an_approved_commit_between_a_commit_and_its_revert(history, monkeypatch, evidence):
    if evidence != "the approval starts later":
        history.propose({"a.txt": "1"})
    if evidence == "they were written later":
        monkeypatch.setenv("GIT_AUTHOR_DATE", "2090-01-01T00:00:00Z")
    history.commit({"x": "x"})
    if evidence == "the approval starts later":
        history.propose({"a.txt": "1"})
    history.rebase_and_land()
    (history.land if evidence == "the revert is approved" else history.commit)({"x": None})
    assert history.results()[:2] == [UNREVIEWED, APPROVED]


def test_a_run_that_landed_with_another_ending_is_unreviewed(history):
    history.propose(*THREE_COMMITS)
    history.git("merge", "--ff-only", "work~")
    history.commit({"a.txt": lines(l3="something else")})
    assert history.results() == [UNREVIEWED] * 3


def test_an_approval_is_used_once(history):
    history.land({"a.txt": "1"}, {"b.txt": "1"})
    history.land({"a.txt": lines(), "b.txt": lines()}, by="second")
    history.commit({"a.txt": "1"})
    history.commit({"b.txt": "1"})
    assert history.results() == [APPROVED, APPROVED, "approved second", UNREVIEWED, UNREVIEWED]


def test_a_run_that_replaces_its_approvers_key(history, keys):
    rotated = history.read("forge-hooks.toml").replace(
        *((keys / f"{name}.pub").read_text().strip() for name in ("lead", "spare"))
    )
    history.land({"a.txt": "1"}, {"forge-hooks.toml": rotated}, {"a.txt": "2"})
    assert history.results() == [APPROVED] * 3


@pytest.mark.parametrize(("how", "year"), [("--no-ff", 2001), ("--no-ff", 2090), ("--squash", 2090)])
def test_a_direct_push_that_an_approved_branch_overwrites_is_unreviewed(history, monkeypatch, how, year):
    history.propose({"a.txt": lines(l3="approved")})
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{year}-01-01T00:00:00Z")
    history.commit({"a.txt": lines(l3="hotfix")})
    history.git("merge", "--no-commit", how, "-Xtheirs", "work")
    history.commit()
    assert history.results() == [UNREVIEWED] * 2


def test_a_branch_that_is_split_after_its_approval_stays_approved(history, monkeypatch):
    history.propose({"a.txt": lines(l3="one", l30="two")})
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2090-01-01T00:00:00Z")
    history.commit({"a.txt": lines(l3="one")})
    history.commit({"a.txt": lines(l3="one", l30="two")})
    assert history.results() == [APPROVED] * 2


def test_no_approval_is_suggested_that_no_listed_key_could_give(history, keys):
    history.commit({"a.txt": "hotfix", ".mailmap": ""})
    old, new = ((keys / f"{name}.pub").read_text().strip() for name in ("lead", "spare"))
    history.land({"forge-hooks.toml": history.read("forge-hooks.toml").replace(old, new)})
    fixes = {finding["path"]: finding["fix"] for finding in history.audit().json["steps"][1]["findings"]}
    assert "review approve" in fixes["a.txt"] and "review approve" not in fixes[".mailmap"]
    assert history.audit(fixes[".mailmap"].split()[-1]).code == 0


def _at(monkeypatch, written, committed):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{written}-01-01T00:00:00Z")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{committed}-01-01T00:00:00Z")


@pytest.mark.parametrize("how", ["squash", "rebase", "cherry-pick"])
@pytest.mark.parametrize("hotfix", [{"a.txt": lines(l3="hotfix")}, {"a.txt": lines(l3="hotfix", l4="too")}])
def test_a_direct_push_from_before_the_approval_is_no_draft(history, monkeypatch, how, hotfix):
    _at(monkeypatch, 2001, 2001)
    history.propose({"a.txt": lines(l3="approved")})
    _at(monkeypatch, 2002, 2002)
    history.commit(hotfix)
    _at(monkeypatch, 2090, 2090)
    if how == "squash":
        history.git("merge", "--squash", "-Xtheirs", "work")
        history.commit()
    elif how == "rebase":
        history.git("rebase", "-Xtheirs", "main", "work")
        history.rebase_and_land()
    else:
        history.git("cherry-pick", "-Xtheirs", "work")
    assert history.results() == [UNREVIEWED] * 2


def test_drafts_that_are_rebased_long_after_the_approval_stay_approved(history, monkeypatch):
    _at(monkeypatch, 2001, 2001)
    history.propose(*THREE_COMMITS, name="slow")
    history.land({"a.txt": lines(l30="theirs")}, by="second")
    _at(monkeypatch, 2090, 2090)
    history.rebase_and_land("slow")
    assert history.results() == ["approved second", *[APPROVED] * 3]


@pytest.mark.parametrize(
    ("written", "committed", "is_approved_again", "results"),
    [
        (2003, 2090, False, [UNREVIEWED, UNREVIEWED]),
        (2001, 2080, False, [UNREVIEWED, UNREVIEWED]),
        (2001, 2090, True, [UNREVIEWED, APPROVED]),
    ],
    ids=["written after what overwrites it", "committed long before the rebase", "the base of a new approval"],
)
def test_a_direct_push_that_its_committer_rebases_a_branch_over(
    history, monkeypatch, written, committed, is_approved_again, results
):
    _at(monkeypatch, 2002, 2002)
    history.propose({"a.txt": lines(l3="approved")})
    _at(monkeypatch, written, committed)
    history.commit({"a.txt": lines(l3="hotfix")})
    _at(monkeypatch, 2090, 2090)
    history.git("rebase", "-Xtheirs", "main", "work")
    if is_approved_again:
        history.sign("--target", "main")
    history.rebase_and_land()
    assert history.results() == results


def test_a_later_approval_of_the_last_commit_leaves_its_drafts_approved(history, monkeypatch):
    _at(monkeypatch, 2001, 2001)
    history.land(*THREE_COMMITS)
    history.sign("--rev", "main", by="second")
    assert history.results() == [APPROVED, APPROVED, "approved second"]
