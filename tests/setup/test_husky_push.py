"""The lines that put forge-hooks into husky's push hook, beside another command that reads the pushed refs."""

import os

import pytest

from forge_hooks.setup.managers import how_to_call_from
from tests.support import PROGRAM, PROJECT


@pytest.fixture
def husky(repo, origin, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(PROGRAM), prepend=os.pathsep)
    monkeypatch.chdir(repo.path)
    repo.commit({"forge-hooks.toml": '[scope]\nforbidden = ["private"]\n', ".gitignore": ".husky\n"})
    repo.git("push", "origin", "main")
    repo.write({".husky/pre-push": "cat >.git/uploaded", ".husky/_/pre-push": '#!/bin/sh\nsh -e .husky/pre-push "$@"'})
    hook = repo.path / ".husky/_/pre-push"
    hook.chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    assert repo.run("sh", "-c", how_to_call_from("husky", hook).partition(": ")[2]).code == 0
    return repo


def test_both_commands_see_the_pushed_refs(husky):
    old, new = husky.git("rev-parse", "HEAD"), husky.commit({"public": "x"})
    husky.git("push", "origin", "main")
    assert husky.read(".git/uploaded") == f"refs/heads/main {new} refs/heads/main {old}\n"
    husky.git("push", "origin", "main")
    assert husky.read(".git/uploaded") == ""
    husky.commit({"private": "x"})
    assert husky.try_git("push", "origin", "main").refused("path-forbidden")


def test_the_manual_has_the_same_lines(husky):
    added = husky.read(".husky/pre-push").removesuffix("cat >.git/uploaded\n")
    assert f"```sh\n{added}```" in (PROJECT / "docs/install.md").read_text(encoding="utf-8")
