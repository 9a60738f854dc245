"""Nothing that review publishes or prints holds a secret, or a plain hash of a file that has one."""

import hashlib

import pytest

from tests.review.team import forge, lines, records_in
from tests.secrets.samples import github_token, private_key

TOKEN = github_token()
ALLOWED = '[[scope.except]]\npath = "*"\ncode = "secret-found"\nreason = "a sample"'


def published(team):
    payloads = "".join(each.payload.decode() for each in records_in(team.server))
    return payloads + team.server.git("log", "--name-only", "forge-reviews")


def traces(team, content):
    digests = [hashlib.sha256(text.encode()).hexdigest()[:16] for text in (content, TOKEN)]
    return [TOKEN, *digests, team.work.git("hash-object", "--stdin", stdin=content)]


@pytest.mark.parametrize("finding", ["a.txt:1:no", f"secret.txt:1:remove {TOKEN}"])
@pytest.mark.parametrize(("forbidden", "content"), [('["secret.txt"]', "PIN=4821\n"), ("[]", f"{TOKEN}\n")])
def test_a_rejection_leaves_no_trace_and_still_blocks(team_with, forbidden, content, finding):
    team = team_with(f"[scope]\nforbidden = {forbidden}")
    team.work.stage({"secret.txt": content, "a.txt": lines(l3="x")})
    screen = team.sign("reject", "--staged", "--finding", finding).text
    assert not [trace for trace in traces(team, content) if trace in published(team) + screen]
    assert "review-rejected" in team.status("--staged").codes()


def test_a_masked_approval_survives_a_rebase_and_counts_for_that_content_only(team_with):
    team = team_with(ALLOWED)
    before, after = lines(l1=TOKEN), lines(l1=TOKEN, l10="x")
    team.advance({"a.txt": before})
    team.branch("topic", {"a.txt": after})
    team.approve()
    assert not [trace for trace in (*traces(team, before), *traces(team, after)) if trace in published(team)]
    team.advance({"a.txt": lines(l1=TOKEN, l30="y")})
    team.work.git("rebase", "main")
    team.work.commit({"a.txt": lines(l1=TOKEN, l10="other", l30="y")})
    assert team.push().code != 0
    team.work.git("reset", "--hard", "HEAD~")
    team.lands()
    assert forge(team.work, "audit", "--format", "json").json["steps"][-1]["result"] == "approved"


def test_a_rejection_of_a_credential_file_blocks_after_a_rebase(team):
    team.advance({".env": lines()})
    content = lines(l3="PIN=4821")
    team.branch("topic", {".env": content})
    team.reject(".env:3:no", by="second")
    assert not [trace for trace in traces(team, content) if trace in published(team)]
    team.advance({".env": lines(l30="y")})
    team.work.git("rebase", "main")
    team.approve()
    team.is_refused("review-rejected")


def test_the_removal_of_a_key_can_be_approved_without_showing_it(team):
    key = private_key()
    team.advance({"key": key})
    team.branch("topic", {"key": None})
    assert key.splitlines()[2] not in team.approve().text
    assert not [trace for trace in traces(team, key) if trace in published(team)]
    team.lands()


@pytest.mark.parametrize("command", ["audit --format json", "audit --format csv", "review log --format json"])
def test_data_formats_hide_credentials(team, command):
    team.work.commit({"a.txt": lines(l3="x")}, "Merge https://deploy:q7Zk2LmX9vRt@git.corp.example/app")
    team.approve("--reason", "see https://ci.corp.example/1?token=q7Zk2LmX9vRt")
    team.lands()
    output = forge(team.work, *command.split()).out
    assert "ci.corp.example" in output and "q7Zk2LmX9vRt" not in output
