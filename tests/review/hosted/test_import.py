"""Which reviews on the host become records, and what those count for."""

from dataclasses import replace

import pytest

from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy, Reviewer, SharedPolicy
from forge_hooks.policy.reviewers import speaks_for
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.store.sync import add_record
from forge_hooks.review.workflow.signing import signed_envelope
from tests.events.ci.hosting import Job
from tests.events.ci.recipes import CHECK, run_step
from tests.review.hosted.github import TOKEN
from tests.review.team import forge, lines, records_in


def test_an_approval_is_signed_once_survives_a_rebase_and_lands(team, github):
    assert "approves the pull request in the browser" in team.check().text
    github.review("ana")
    github.review("ana", "COMMENTED")
    github.review("bo", "PENDING")
    github.review("stranger")
    github.review("ghost", user=None)
    assert "@stranger does not count" in team.imports(1)
    assert "signed already" in team.imports(0)
    team.advance({"a.txt": lines(l30="elsewhere")})
    team.work.git("rebase", "main")
    team.work.git("fetch")
    assert "approved by ana (via hub)" in team.lands().text
    for command in (("audit", "origin/main~1..origin/main"), ("review", "log")):
        assert "ana (via hub)" in forge(team.work, *command).text


@pytest.mark.parametrize("how", [("--allow-empty",), ("--amend",)])
def test_it_is_for_the_commit_that_was_approved(team, github, how):
    approved = github.review("ana")["commit_id"]
    team.work.stage({"a.txt": lines(l1="new", l20="unseen")})
    team.work.git("commit", *how, "-m", "more")
    team.update()
    team.imports(1)
    assert team.check().refused("review-stale")
    team.work.git("reset", "--hard", approved)
    assert team.check().code == 0


def test_after_the_merge_it_does_not_cover_later_commits(team, github):
    github.review("ana")
    team.update({"b.txt": "unseen\n"})
    team.work.git("switch", "main")
    team.work.git("merge", "--no-ff", "work")
    with team.unguarded():
        team.work.git("push", "origin", "main")
    team.imports(1)
    assert [list(each.record.files) for each in records_in(team.job)] == [["a.txt"]]


@pytest.mark.parametrize("commit", [None, "1" * 40, "main"])
def test_a_review_whose_commit_is_gone_signs_nothing_and_holds_up_no_other(team, github, commit):
    github.review("ana", commit_id=commit)
    github.review("bo")
    result = team.try_import()
    assert result.code == 3 and "@ana is of a commit that cannot be fetched" in result.err, result
    assert "approved by bo (via hub)" in team.check().text


def test_a_review_from_before_the_target_changed_signs_nothing(team, github):
    github.review("ana")
    github.retarget(1, "main")
    assert "from before the target became main" in team.imports(0)
    github.review("ana")
    team.imports(1)


def test_a_dismissed_approval_stops_counting(team, github):
    github.review("bo")["state"] = "DISMISSED"
    review = github.review("ana")
    team.imports(1)
    review["state"] = "DISMISSED"
    assert "ended the approval" in team.imports(1)
    result = team.check()
    assert result.refused("review-missing") and "dismissed in the browser" in result.text
    team.imports(0)
    review["state"] = "APPROVED"
    team.imports(1)
    assert team.check().code == 0


def test_a_request_for_changes_blocks_until_that_reviewer_approves(team, github):
    team.update({"b.txt": lines(l1="fine")})
    review = github.review("ana", "CHANGES_REQUESTED", body="check\r\nthe amount")
    github.review("bo")
    team.imports(2)
    review["state"] = "DISMISSED"
    team.imports(0)
    result = team.check()
    assert result.refused("review-rejected") and "ana (via hub) rejected" in result.text
    assert "changes were requested in #1: check the amount" in result.text
    team.update({"a.txt": lines(l1="checked")})
    github.review("ana")
    team.imports(1)
    assert team.check().code == 0


def test_a_late_import_does_not_close_a_newer_rejection(team, github):
    team.advance({"forge-hooks.toml": team.policy.replace("[reviewers.lead]", '[reviewers.lead]\nhandles = ["@lead"]')})
    github.review("lead")
    team.reject("a.txt:1:no after all")
    team.imports(1)
    assert team.check().refused("review-rejected")


def test_it_counts_for_a_guard_file_and_never_for_the_policy(team, github):
    team.update({".gitattributes": "* text\n"})
    github.review("ana")
    team.imports(1)
    assert team.check().code == 0
    team.update({"forge-hooks.toml": team.policy + "# edited\n"})
    github.review("ana")
    assert "does not count for the policy" in team.imports(1)
    result = team.check()
    assert result.refused("review-missing") and "human maintainer (lead)" in result.text
    assert "the policy needs a maintainer's own key" in result.text
    team.approve("forge-hooks.toml")
    assert team.check().code == 0


def test_an_author_cannot_approve_their_own_work(team, github):
    team.work.git("commit", "--amend", "--no-edit", "--author", "Bo <bo@corp.example>")
    team.update()
    github.review("bo")
    team.imports(1)
    assert team.check().refused("review-self")


@pytest.mark.parametrize("edit", [('"@Ana", ', '"@other", '), ('kind = "host"', 'kind = "host"\npaths = ["docs/**"]')])
def test_it_stops_counting_with_the_handle_and_outside_the_hosts_paths(team, github, edit):
    github.review("ana")
    team.imports(1)
    team.advance({"forge-hooks.toml": team.policy.replace(*edit)})
    assert team.check().refused("review-missing")


def test_only_a_host_signs_for_others_and_only_for_others(team, github):
    github.review("ana")
    assert "cannot sign for other reviewers" in team.try_import(key="lead").err
    assert "approves nothing itself" in team.try_sign("approve", by="spare").err
    team.imports(1)
    record = records_in(team.job)[0].record
    host, lead = (find_key(None, str(team.keys / name)) for name in ("spare", "lead"))
    for kind, closes in (("override", ()), ("reopen", ()), ("waive", ("0" * 64 + "-1",))):
        with pytest.raises(ValueError, match="on another's behalf"):
            signed_envelope(replace(record, kind=kind, closes=closes, reason="why"), host)
    team.server.git("update-ref", "-d", "refs/heads/forge-reviews")
    repo = Repository(team.work.path)
    add_record(repo, signed_envelope(replace(record, on_behalf=None), host), None)
    add_record(repo, signed_envelope(replace(record, signer=lead.public.fingerprint), lead), None)
    repo.close()
    assert team.check().refused("review-missing")


def test_a_repositorys_own_host_cannot_sign_for_a_shared_reviewer():
    shared = SharedPolicy._make([None] * len(SharedPolicy._fields))._replace(reviewers=frozenset({"ana", "theirs"}))
    policy, ours, theirs = Policy(shared=shared), Reviewer("ours", "host"), Reviewer("theirs", "host")
    assert not speaks_for(policy, ours, Reviewer("ana"))
    assert speaks_for(policy, theirs, Reviewer("ana")) and speaks_for(policy, ours, Reviewer("local"))


def test_without_a_number_every_open_request_is_imported_and_checked_again(team, github):
    github.review("ana")
    head = team.update({"b.txt": "later\n"})
    team.job.git("config", "forge-hooks.afterPublish", 'echo "$FORGE_HOOKS_PR $FORGE_HOOKS_COMMIT" >rerun')
    team.imports(1, "--key", team.keys / "spare")
    assert team.job.read("rerun") == f"1 {head}\n"


def test_the_action_imports_from_a_shallow_checkout_and_leaves_no_key(team, github, tmp_path):
    team.advance({"b.txt": "later\n"})
    github.review("ana")
    team.job.git("clone", "--depth=1", f"file://{team.server.path}", tmp_path / "shallow")
    (temporary := tmp_path / "temporary").mkdir()
    job = Job(type(team.job)(tmp_path / "shallow"), {"GITHUB_SERVER_URL": github.url, "RUNNER_TEMP": str(temporary)})
    inputs = {"inputs.token": TOKEN, "inputs.import-pr": "1", "inputs.host-key": (team.keys / "spare").read_text()}
    result = run_step(CHECK, job, inputs)
    assert result.code == 0 and not [*temporary.iterdir()], result
    assert team.check().code == 0


def test_reviewer_add_enrols_a_host_and_a_reviewer_with_no_key(repo, keys):
    def add(*arguments):
        return forge(repo, "reviewer", "add", *arguments)

    repo.commit({"a.txt": ""})
    assert "have a key" in add("ana", "--handle", "ana").err
    assert add("lead", "--email", "lead@corp.example", keys / "lead.pub").code == 0
    assert "no way to approve" in add("ana").err
    assert "once a host has a key" in add("ana", "--handle", "ana", "--email", "ana@corp.example").out
    assert "cannot be a maintainer" in add("hub", keys / "spare.pub", "--host", "--maintainer").err
    assert "hub: host" in add("hub", keys / "spare.pub", "--host").out
    assert "only an agent" in add("bot", keys / "bot.pub", "--upgrades").err
    assert "bot: agent, upgrades only" in add("bot", keys / "bot.pub", "--agent", "--upgrades").out
    assert 'reviewers = ["lead", "ana", "bot"]' in repo.read("forge-hooks.toml")
