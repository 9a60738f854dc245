"""What `audit` selects and prints."""

import csv
import io
import re

import pytest

from tests.audit.history import History
from tests.review.team import forge, policy_text
from tests.secrets.samples import private_key


def subjects(repo, *arguments):
    return [step["subject"] for step in History.audit(repo, *arguments).json["steps"]]


def test_the_commit_that_adds_the_policy_answers_only_for_its_own_secrets(repo, keys):
    repo.commit({"old.key": private_key()}, "root")
    repo.commit({"forge-hooks.toml": policy_text(keys), "new.key": private_key()}, "policy")
    [step] = History.audit(repo).json["steps"]
    assert [(finding["code"], finding["path"]) for finding in step["findings"]] == [("secret-found", "new.key")]


def test_a_policy_can_be_tried_before_there_is_one(repo, keys, tmp_path):
    repo.commit({"a.txt": "1"}, "root")
    repo.commit({".env": "1"}, "secret")
    refused = forge(repo, "audit")
    assert refused.code == 2 and "audit --policy FILE" in refused.err
    (tmp_path / "try.toml").write_text(policy_text(keys, '[scope]\nforbidden = [".env"]'))
    tried = History.audit(repo, "--policy", tmp_path / "try.toml")
    root, secret = tried.json["steps"]
    assert (tried.code, root["result"], secret["result"]) == (1, "not-required", "unreviewed")
    assert [finding["code"] for finding in secret["findings"]] == ["path-forbidden", "review-missing"]
    repo.commit({"forge-hooks.toml": policy_text(keys)}, "policy")
    assert subjects(repo) == ["policy"] and forge(repo, "audit").code == 0


def test_ranges_and_dates(history, monkeypatch):
    for subject, day in (("one", "2090-01-01"), ("two", "2090-01-03"), ("backdated", "2000-01-01")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00Z")
        history.commit({"a.txt": subject}, subject)
    history.git("switch", "--create", "topic")
    history.commit({"a.txt": "topic"}, "topic")
    assert subjects(history) == subjects(history, "--since", "2 weeks ago") == ["policy", "one", "two", "backdated"]
    assert subjects(history, "main~3..main~1") == ["one", "two"]
    assert subjects(history, "--since", "2090-01-02") == ["two", "backdated"]
    assert subjects(history, "--since", "2090-01-01T13:00+01:00")[0] == "one"
    assert subjects(history, "main..") == ["topic"] and subjects(history, "main..main") == []


@pytest.mark.parametrize("format_name", ["text", "csv"])
@pytest.mark.parametrize(
    "arguments", ["main", "..", "main..main~", "no..such", "--since soon", "--target none", "--policy none.toml"]
)
def test_wrong_usage(history, arguments, format_name):
    history.commit({"a.txt": "1"})
    result = forge(history, "audit", *arguments.split(), "--format", format_name)
    assert (result.code, result.out) == (2, "") and "fix:" in result.err


@pytest.mark.parametrize("options", [["--depth=1"], ["--depth=1", "--no-single-branch"], ["--single-branch"]])
def test_an_incomplete_clone_cannot_be_audited_until_its_fix_is_run(history, tmp_path, options):
    history.land({"a.txt": "1"})
    clone = history.clone(tmp_path / "clone", *options)
    result = History.audit(clone)
    assert (result.code, result.json["status"]) == (3, "error")
    assert clone.run("sh", "-c", re.search("git .*", result.json["findings"][0]["fix"])[0]).code == 0
    assert History.audit(clone).json == history.audit().json


def test_text(history, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Dev")
    history.land({"a.txt": "1"}, {"a.txt": "2"})
    history.commit({"a.txt": "3"}, "\x1b[2Jhotfix")
    output = re.sub(r"\d{4}-\S+Z", "TIME", re.sub("[0-9a-f]{12}", "ID", forge(history, "audit", "main~2..").out))
    assert output.splitlines()[:4] + output.splitlines()[-1:] == [
        "ID  TIME  approved      work (Dev)",
        "  signed      TIME  approved by lead",
        "  as part of  ID..ID",
        "ID  TIME  unreviewed    \\x1b[2Jhotfix (Dev)",
        "forge-hooks: refused (audit of main, 2 commits): 1 approved, 1 unreviewed",
    ]
    assert "  error[review-missing]: a.txt needs" in output


def test_a_formula_stays_text_in_csv(history, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "=cmd")
    written = ["=1+1", "+1", "-1", "@SUM(A1)", 'a, "b";=1', "a = b"]
    for subject in written:
        history.commit({}, subject)
    rows = list(csv.DictReader(io.StringIO(forge(history, "audit", "--format", "csv").out)))[1:]
    assert [row["subject"] for row in rows] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", 'a, "b";\'=1', "a = b"]
    assert rows[0]["author"].startswith("'=cmd <")


def test_a_commit_with_odd_bytes_and_an_impossible_time(history):
    tree, parent = history.git("rev-parse", "HEAD^{tree}", "HEAD").split()
    stamp = b"caf\xe9 <a@b.example> 99999999999999999 +0000"
    raw = b"tree %s\nparent %s\nauthor %s\ncommitter %s\n\n\xff" % (tree.encode(), parent.encode(), stamp, stamp)
    commit = history.git("hash-object", "-w", "--literally", "-t", "commit", "--stdin", stdin=raw)
    history.git("update-ref", "refs/heads/main", commit)
    for name in ("text", "json", "csv"):
        result = forge(history, "audit", "--format", name)
        assert result.code == 0 and "\\xe9" in result.out
