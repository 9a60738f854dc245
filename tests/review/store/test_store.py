"""The store: what the server accepts, what checks recover, and writers that race or are killed."""

import os
import shutil
import subprocess
import sys

import pytest

from forge_hooks.git import trees
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.envelope import decode_envelope
from forge_hooks.review.store import layout
from forge_hooks.review.store.reader import Store
from forge_hooks.review.store.sync import add_record, fetch_store
from forge_hooks.setup.doctor import diagnose
from tests.review.team import KINDS, forge, lines, policy_text, records_in
from tests.support import PROGRAM, Repo


@pytest.fixture
def team(team):
    team.branch("work", {"a.txt": lines(l3="mine"), "b.txt": lines(l3="mine")})
    return team


def stored(checkout, pattern="*"):
    return sorted(checkout.path.glob(f"v1/*/*/*/{pattern}"))


def flip_a_byte(file, at):
    data = bytearray(file.read_bytes())
    data[at] = ord("B") if data[at] == ord("A") else ord("A")
    file.write_bytes(data)


def push_unguarded(team, checkout, *flags):
    checkout.commit()
    with team.unguarded():
        checkout.git("push", *flags, "origin", "HEAD:forge-reviews")


def test_server_refuses_a_deleted_or_changed_record_and_a_rewritten_store(team):
    team.approve()
    team.approve(by="bot")
    store = team.store_checkout()
    for damage in (os.unlink, lambda file: flip_a_byte(file, 100)):
        damage(stored(store)[0])
        store.commit()
        team.is_refused("review-record-removed", "forge-reviews", repo=store)
        store.git("reset", "--hard", "origin/forge-reviews")
    team.is_refused("history-rewritten", "+HEAD~1:forge-reviews", repo=store)
    team.is_refused("history-rewritten", ":forge-reviews", repo=store)


def _remove_from_one_shard(files):
    files[0].unlink()


def _misname(files):
    shutil.copy(files[0], files[0].with_name("approve-absent-0.json"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda files: [flip_a_byte(file, 100) for file in files], "not a valid record"),
        (lambda files: [flip_a_byte(file, -70) for file in files], "not a valid record"),
        (_remove_from_one_shard, "under every path"),
        (_misname, "does not match its content"),
        (lambda files: files[0].with_name("notes.txt").write_text("hello"), "not a review envelope"),
        (lambda files: files[0].with_name("link").symlink_to("x"), "not a regular file"),
        (lambda files: files[0].with_name("big").write_bytes(b" " * (16 << 20) + b" "), "limit of 16 MiB"),
    ],
)
def test_server_accepts_only_valid_additions(team, damage, cause):
    team.approve("--no-push")
    team.work.git("switch", "forge-reviews")
    damage(stored(team.work))
    team.work.stage()
    team.work.git("commit", "--amend", "--no-edit")
    assert cause in team.is_refused("review-record-invalid", "forge-reviews").text


def test_junk_in_the_local_store_never_stops_publishing(team):
    team.approve("--no-push")
    team.work.git("switch", "forge-reviews")
    team.work.commit({"junk": "x"})
    team.work.commit({"junk": None})
    team.is_refused("review-record-invalid", "forge-reviews")
    team.work.git("switch", "work")
    assert "published 1 record" in forge(team.work, "review", "sync").out
    team.lands()


@pytest.mark.parametrize("at", [100, -70])
def test_changed_record_that_got_in_is_ignored_and_reported(team, at):
    team.approve("--no-push")
    team.work.git("switch", "forge-reviews")
    for file in stored(team.work):
        flip_a_byte(file, at)
    team.work.stage()
    team.work.git("commit", "--amend", "--no-edit")
    push_unguarded(team, team.work)
    assert "warning[review-record-invalid]" in team.is_refused("review-missing", "work:main").text


@pytest.mark.parametrize("damage", [os.unlink, lambda file: flip_a_byte(file, 100)])
def test_rejection_is_recovered_from_history_and_put_back(team, damage):
    team.approve()
    team.reject("a.txt:3:no", by="bot")
    team.is_refused("review-rejected")
    store = team.store_checkout()
    for file in stored(store, "reject-*"):
        damage(file)
    push_unguarded(team, store)
    push_unguarded(team, store)
    file = team.server.path / "forge-hooks" / "review-store-v2" / "index"
    for change in (
        file.touch,
        file.unlink,
        lambda: file.write_bytes(b""),
        lambda: file.write_bytes(b"0" * 64 + b"\n[]"),
    ):
        change()
        assert "warning[review-record-removed]" in team.is_refused("review-rejected").text
    assert "published 1 record" in forge(team.clone(), "review", "sync").out
    assert "warning" not in team.is_refused("review-rejected").text


def test_finding_is_looked_for_under_the_changed_paths_first(team, monkeypatch):
    start = team.reject("a.txt:3:no", by="bot")[:12]
    opened = Repository(team.work.path)
    store = Store(opened, [opened.ref(layout.STORE_REF)])
    assert [rejection.id[:12] for rejection in store.rejections_named(start, ["elsewhere"])] == [start]
    assert store.rejections_named("0" * 12, ["a.txt"]) == []
    monkeypatch.delattr(trees, "walk")
    assert [rejection.id[:12] for rejection in store.rejections_named(start, ["a.txt", "b.txt"])] == [start]


def test_cache_from_a_discarded_store_history_does_not_change_the_result(team):
    team.approve()
    clean = team.server.git("rev-parse", "forge-reviews")
    team.reject("a.txt:3:no", by="bot")
    store = team.store_checkout()
    store.git("revert", "--no-commit", "HEAD")
    push_unguarded(team, store)
    team.is_refused("review-rejected")
    team.server.git("update-ref", "refs/heads/forge-reviews", clean)
    team.lands()


@pytest.mark.parametrize(
    "loss", [("update-ref", "-d", layout.STORE_REF), ("update-ref", layout.STORE_REF, "forge-reviews~")]
)
def test_clone_keeps_and_restores_what_the_remote_lost(team, loss):
    team.approve()
    team.reject("a.txt:3:no", by="bot")
    reader = team.clone()
    team.server.git(*loss)
    fetch_store(Repository(reader.path), "origin")
    assert len(records_in(reader)) == 2
    assert forge(reader, "review", "sync").code == 0
    team.is_refused("review-rejected")


def store_problems(team):
    return [finding.message for finding in diagnose(Repository(team.work.path))["review store"]]


def test_push_warns_of_a_record_that_is_only_local(team):
    forge(team.work, "install")
    team.approve("--no-push")
    assert store_problems(team) == ["the remote lacks 1 review record of this clone"]
    refused = team.is_refused("review-missing")
    assert "warning[review-unpublished]" in refused.text and "fix: forge-hooks review sync" in refused.text
    together = team.work.try_git("push", "origin", "forge-reviews", "work:main")
    assert together.code == 0 and "warning" not in together.text
    assert store_problems(team) == []


def test_record_of_a_reviewer_who_was_removed_meanwhile_does_not_block_publishing(team):
    team.approve("b.txt")
    team.approve("--no-push", by="second")
    team.advance({"forge-hooks.toml": policy_text(team.keys, reviewers={"lead": "human"})})
    team.is_refused("review-signer-unknown", "forge-reviews")
    assert "Published to origin" in team.try_sign("approve").out
    assert (len(records_in(team.server)), len(records_in(team.work))) == (2, 3)
    assert store_problems(team) == []


def test_record_of_a_new_reviewer_stays_local_until_the_policy_lists_the_key(team):
    assert forge(team.work, "reviewer", "add", "new", team.keys / "spare.pub").code == 0
    signed = team.try_sign("approve", by="spare")
    assert signed.code == 0 and "Once the policy on origin lists this key" in signed.out
    assert "stay here while the policy on origin" in forge(team.work, "review", "sync").out
    team.is_refused("review-signer-unknown", "forge-reviews")
    assert records_in(team.server) == []
    team.advance({})
    assert "published 1 record" in forge(team.work, "review", "sync").out


def test_former_reviewers_records_can_be_put_back_or_moved_to_a_new_server(team):
    team.approve()
    team.approve(by="second")
    team.advance({"forge-hooks.toml": policy_text(team.keys, reviewers={"lead": "human"})})
    store = team.store_checkout()
    store.git("revert", "--no-commit", "HEAD")
    push_unguarded(team, store)
    assert "published 1 record" in forge(team.work, "review", "sync").out
    team.server.git("update-ref", "-d", layout.STORE_REF)
    assert "published 2 records" in forge(team.work, "review", "sync").out


def test_one_payload_signed_twice_replaces_nothing(team):
    team.approve("--no-push")
    opened, (envelope,) = Repository(team.work.path), records_in(team.work)
    tip = opened.ref(layout.STORE_REF)
    add_record(opened, envelope._replace(signature=b"another"), None)
    assert opened.ref(layout.STORE_REF) == tip


def test_sync_and_log_use_the_remote_of_the_target(team):
    fork = Repo.create(team.folder / "fork.git", "--bare")
    team.work.git("remote", "add", "fork", fork.path)
    team.work.git("push", "--set-upstream", "fork", "work")
    team.approve("--no-push")
    assert "In step with origin: published 1 record" in forge(team.work, "review", "sync").out
    team.work.git("branch", "--delete", "--force", "forge-reviews")
    assert "1 record," in forge(team.work, "review", "log").out


def test_record_of_a_later_release_is_kept_and_does_not_block_signing(team):
    team.approve()
    store = team.store_checkout()
    file = stored(store)[0]
    envelope = decode_envelope(file.read_bytes())
    later = file.with_name(file.name.replace(envelope.id, "0" * 64))
    later.write_bytes(envelope._replace(payload=b'{"version":5}').encode())
    store.commit()
    assert "upgrade forge-hooks" in forge(store, "review", "sync").err and later.exists()
    push_unguarded(team, store)
    team.approve(by="bot")
    store.git("pull")
    later.unlink()
    store.commit()
    team.is_refused("review-record-removed", "forge-reviews", repo=store)
    push_unguarded(team, store)
    assert team.try_sign("approve", "--rev", "HEAD", by="second").code == 0


def test_unreachable_remote_keeps_the_record(team):
    team.work.git("remote", "set-url", "origin", team.folder / "gone")
    result = team.try_sign("approve")
    assert result.code == 3 and "signed and kept here" in result.err and "review sync" in result.err
    team.work.git("remote", "set-url", "origin", team.server.path)
    assert forge(team.work, "review", "sync").code == 0
    team.lands()


def test_remote_that_refuses_the_store_is_reported(team):
    (team.server.path / "hooks" / "pre-receive").write_text("#!/bin/sh\necho closed for today\nexit 1\n")
    result = team.try_sign("approve")
    assert result.code == 3 and "closed for today" in result.err


def test_store_is_not_the_first_branch_of_an_empty_remote(tmp_path, keys):
    repo, remote = Repo.create(tmp_path / "new"), Repo.create(tmp_path / "empty.git", "--bare")
    repo.git("remote", "add", "origin", remote.path)
    repo.commit({"forge-hooks.toml": policy_text(keys)})
    repo.stage({"a.txt": "x"})
    assert "Once origin has a branch" in forge(repo, "review", "approve", "--staged", "-y", "--key", keys / "lead").out
    assert "origin has no branch yet" in forge(repo, "review", "sync").out
    assert remote.git("for-each-ref") == ""


def test_store_that_cannot_be_read_is_exit_3(team):
    team.approve("--no-push")
    record = team.work.git("ls-tree", "-r", "--object-only", "forge-reviews").split()[0]
    for lost in (record, team.work.git("rev-parse", "forge-reviews")):
        (team.work.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
        assert team.work.check("--range", "main..work").code == 3
        assert store_problems(team)


def test_shallow_store_is_exit_3_until_it_is_fetched(team):
    team.approve()
    team.approve(by="bot")
    team.lands("work")
    shallow = team.clone("shallow", "--single-branch")
    shallow.git("fetch", "origin", "work:refs/remotes/origin/work")
    shallow.git("fetch", "--depth=1", "origin", "+forge-reviews:refs/remotes/origin/forge-reviews")
    assert shallow.check("--range", "origin/main..origin/work").code == 3
    fetch_store(Repository(shallow.path), "origin")
    assert shallow.check("--range", "origin/main..origin/work").code == 0


def test_store_that_is_half_fetched_is_not_taken_for_fetched(team):
    reader = team.clone()
    team.approve()
    reader.begin_fetch(team.server, "forge-reviews")
    assert "has not fetched" in forge(reader, "doctor").text
    assert forge(reader, "review", "sync").code == 0
    assert "1 record," in forge(reader, "review", "log").out
    reader.git("fsck", "--connectivity-only")


@pytest.mark.parametrize("one_clone", [False, True])
def test_eight_reviewers_at_once_lose_no_record(team, one_clone):
    team.lands("work")
    names = [*KINDS] * 2
    clones = [team.work if one_clone else team.clone(f"clone{number}") for number in range(8)]
    commands = [
        [
            PROGRAM,
            "review",
            "approve",
            "--rev",
            "origin/work",
            "-y",
            "--key",
            team.keys / name,
            "ab"[number // 4] + ".txt",
        ]
        for number, name in enumerate(names)
    ]
    running = [
        subprocess.Popen(command, cwd=clone.path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for command, clone in zip(commands, clones, strict=True)
    ]
    errors = [process.communicate()[1] for process in running]
    assert [process.returncode for process in running] == [0] * 8, b"".join(errors).decode()
    assert len(records_in(team.server)) == 8


_DIE_AT_STEP = """
import itertools, os, signal, sys
from forge_hooks.cli.main import main
from forge_hooks.git import remote
from forge_hooks.git import trees
from forge_hooks.git.repository import Repository

steps = itertools.count()

def killed_at_step(function):
    def call(*arguments):
        if next(steps) == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments)
    return call

Repository.write, Repository.update_ref = killed_at_step(Repository.write), killed_at_step(Repository.update_ref)
remote.push = killed_at_step(remote.push)
sys.exit(main(sys.argv[2:]))
"""


def test_signing_killed_before_any_write_leaves_a_store_that_opens(team):
    team.approve("a.txt", by="bot")
    known = 1
    for step in range(100):
        shutil.rmtree(team.folder / "victim", ignore_errors=True)
        victim = Repo(shutil.copytree(team.work.path, team.folder / "victim"))
        command = ("review", "approve", "--yes", "--key", team.keys / "lead", "a.txt")
        with team.unguarded():
            result = victim.run(sys.executable, "-c", _DIE_AT_STEP, step, *command)
        assert len(records_in(victim)) >= 1 and len(records_in(team.server)) >= known
        assert team.status("a.txt", repo=victim).code == 0
        known = len(records_in(team.server))
        if result.code == 0:
            break
    assert step > 10 and known >= 2 and result.code == 0


@pytest.mark.parametrize("ref", [layout.STORE_REF, layout.tracking_ref("origin")])
def test_lock_left_by_a_killed_command_is_cleared(team, ref):
    lock = team.work.path / ".git" / f"{ref}.lock"
    lock.write_text("0" * 40)
    os.utime(lock, (0, 0))
    team.approve()
    assert not lock.exists() and len(records_in(team.server)) == 1
