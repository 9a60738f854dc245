import os
import sys

import pytest

from tests.support import npm_lock
from tests.warm import forks

POLICY = '[lockfiles]\nallow = ["https://npm.corp.example/"]\n'


@pytest.mark.parametrize("words", [["check"], ["check", "--no-such-flag"], ["--version"], ["hook", "claude"]])
def test_a_fork_answers_as_a_new_process_does(repo, words):
    repo.commit({"forge-hooks.toml": POLICY})
    repo.stage({"café/package-lock.json": npm_lock("mirror.example")})
    forked, real = (repo.forge(*words, cwd="café", stdin="{", real_process=choice) for choice in (False, True))
    assert (forked.code, forked.out, forked.err) == (real.code, real.out, real.err) and real.text


def test_a_hook_refuses_alike_in_a_fork_and_in_a_new_process(repo):
    repo.commit({"forge-hooks.toml": POLICY})
    repo.forge_ok("install")
    repo.stage({"package-lock.json": npm_lock("mirror.example")})
    forked, real = (repo.try_git("commit", "-m", "change", real_process=choice) for choice in (False, True))
    assert forked.text == real.text and forked.refused("source-not-allowed")


def test_a_variable_that_is_read_at_start_gets_a_new_interpreter(repo):
    importing = {"PYTHONPROFILEIMPORTTIME": "1"}
    assert forks.run([sys.executable, "--version"], repo.path, os.environ | forks.variables | importing, b"") is None
    assert "forge_hooks.cli.main" in repo.forge("--version", env=importing).err
