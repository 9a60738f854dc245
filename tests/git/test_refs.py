"""Moving a ref beside other writers, over both backends and both ways of storing refs."""

import os
import subprocess
import sys
import time

import pytest

from forge_hooks.errors import CannotCheckError
from forge_hooks.git import trees
from forge_hooks.git.refs import move_ref

REF = "refs/remotes/origin/moved"

every_backend = pytest.mark.parametrize("kind", ["libgit2", "plumbing", "reftable"], indirect=True)


@pytest.fixture
def lock(any_repo, kind):
    any_repo.git("config", "core.filesRefLockTimeout", "0")
    any_repo.git("config", "reftable.lockTimeout", "0")
    file = any_repo.path / ".git" / ("reftable/tables.list.lock" if kind == "reftable" else f"{REF}.lock")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


@pytest.fixture
def pauses(monkeypatch):
    """Records calls of `sleep` without sleeping, and stops the clock so that no lock becomes stale."""
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    return taken


# A dangling link seems absent when libgit2 looks, but is there when it creates the lock,
# like another writer's lock in a close race.
@every_backend
@pytest.mark.parametrize("take", [lambda lock: lock.touch(), lambda lock: lock.symlink_to("nowhere")])
def test_another_writers_lock_is_waited_for(any_repo, opened, lock, pauses, take):
    repository = opened(any_repo)
    head = repository.head()
    take(lock)

    def update(_):
        if sum(pauses) > 1:
            lock.unlink(missing_ok=True)
        return head

    assert move_ref(repository, REF, update) == head == any_repo.git("rev-parse", REF)


@every_backend
def test_an_update_is_redone_on_top_of_another_writers(any_repo, opened, pauses):
    repository = opened(any_repo)
    head = repository.commit(repository.head())
    others = ["other"] * 12

    def update(old):
        if others:
            other = trees.write_commit(repository, head.tree, [old or head.id], others.pop())
            any_repo.git("update-ref", REF, other)
        return trees.write_commit(repository, head.tree, [old or head.id], "ours")

    move_ref(repository, REF, update)
    assert any_repo.git("log", "--format=%s", f"HEAD..{REF}").split() == ["ours", *["other"] * 12]


@every_backend
def test_a_failure_with_no_other_writer_is_reported_soon(any_repo, opened, pauses):
    any_repo.git("update-ref", f"{REF}/below", "HEAD")
    repository = opened(any_repo)
    with pytest.raises(CannotCheckError, match=REF) as caught:
        move_ref(repository, REF, lambda _: repository.head())
    assert "stays locked" not in caught.value.message and sum(pauses) < 1


@pytest.mark.parametrize("kind", ["libgit2", "plumbing"], indirect=True)
def test_the_error_names_a_lock_that_is_never_released(any_repo, opened, lock, pauses):
    repository = opened(any_repo)
    lock.touch()
    with pytest.raises(CannotCheckError, match="stays locked") as caught:
        move_ref(repository, REF, lambda _: repository.head())
    assert str(lock) in caught.value.fix and lock.exists()


@pytest.mark.parametrize("kind", ["libgit2", "plumbing"], indirect=True)
def test_the_lock_of_a_killed_writer_is_cleared(any_repo, opened, lock):
    repository = opened(any_repo)
    lock.touch()
    os.utime(lock, (0, 0))
    assert move_ref(repository, REF, lambda _: repository.head()) == any_repo.git("rev-parse", REF)


@pytest.mark.skipif(sys.platform == "win32", reason="a folder cannot be locked")
@pytest.mark.parametrize("kind", ["libgit2", "plumbing"], indirect=True)
def test_the_lock_of_a_slow_writer_is_left_to_it(any_repo, opened, lock, pauses, monkeypatch):
    slow, other = opened(any_repo), opened(any_repo)
    head, update_ref = slow.head(), slow.update_ref

    def held_up(*arguments):
        lock.touch()
        os.utime(lock, (0, 0))
        with pytest.raises(CannotCheckError, match="stays locked"):
            move_ref(other, REF, lambda _: head)
        lock.unlink()
        return update_ref(*arguments)

    monkeypatch.setattr(slow, "update_ref", held_up)
    assert move_ref(slow, REF, lambda _: head) == any_repo.git("rev-parse", REF)


_WRITER = """
import sys
from pathlib import Path
from forge_hooks.git import trees
from forge_hooks.git.refs import move_ref
from forge_hooks.git.repository import Repository

ref, kind, name = sys.argv[1:]
repo = Repository(Path.cwd(), plumbing=kind == "plumbing")
head = repo.commit(repo.head())
print("ready", flush=True)
sys.stdin.read()
for step in range(10):
    move_ref(repo, ref, lambda old: trees.write_commit(repo, head.tree, [old or head.id], f"{name}-{step}"))
"""


@every_backend
def test_eight_writers_at_once_lose_no_step(any_repo, kind):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    writers = [
        subprocess.Popen([sys.executable, "-c", _WRITER, REF, kind, name], cwd=any_repo.path, **pipes)
        for name in "abcdefgh"
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert (writer.stderr.read(), writer.wait()) == (b"", 0)
    steps = any_repo.git("log", "--format=%s", f"HEAD..{REF}").split()
    assert sorted(steps) == [f"{name}-{step}" for name in "abcdefgh" for step in range(10)]
