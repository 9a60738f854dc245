"""Deepening a shallow clone beside another fetch that does the same."""

from types import SimpleNamespace

import pytest

from forge_hooks.errors import CannotCheckError
from forge_hooks.git.remote import fetch
from forge_hooks.git.repository import Repository


@pytest.fixture
def locked(repo, tmp_path):
    repo.commit()
    repo.commit()
    clone = repo.clone(tmp_path / "shallow", "--depth=1")
    clone.write({".git/shallow.lock": ""})
    return clone


def test_another_fetch_is_waited_for(locked, monkeypatch):
    def other_fetch_finishes(_):
        locked.write({".git/shallow.lock": None})
        locked.git("fetch", "--unshallow")

    # Only in that module, since `subprocess` also sleeps while it waits for git.
    monkeypatch.setattr("forge_hooks.git.remote.time", SimpleNamespace(sleep=other_fetch_finishes))
    repository = Repository(locked.path)
    fetch(repository, "origin", ["refs/heads/main"], extent="--unshallow")
    assert len(repository.commits(repository.head())) == 2


def test_the_error_names_a_lock_that_is_never_released(locked, monkeypatch):
    monkeypatch.setattr("forge_hooks.git.remote.time", SimpleNamespace(sleep=lambda _: None))
    with pytest.raises(CannotCheckError, match=r"shallow\.lock"):
        fetch(Repository(locked.path), "origin", ["refs/heads/main"], extent="--unshallow")
