"""`forge-hooks init` and `forge-hooks allow`."""

import os
from pathlib import Path

import pytest
import tomli

from tests.support import PROGRAM, UNMEASURED, make_key, npm_lock


def allowed(repo):
    return tomli.loads((repo.path / "forge-hooks.toml").read_text("utf-8-sig"))["lockfiles"]["allow"]


def test_init_learns_the_secure_sources_and_installs(repo):
    insecure = npm_lock("old.example").replace("https:", "http:")
    repo.write({"package-lock.json": npm_lock(names=["alpha", "beta"]), "old/package-lock.json": insecure})
    output = repo.forge_ok("init", "--offline", cwd="old").out
    assert "https://npm.corp.example/  2 packages, now allowed" in output and "1 package, not secure" in output
    assert allowed(repo) == ["https://npm.corp.example/"]
    assert repo.try_commit().refused("source-insecure")
    assert repo.try_commit({"old/package-lock.json": None}).code == 0


def test_init_adds_the_sources_that_an_existing_list_lacks(repo):
    policy = 'version = 1\n[lockfiles]\nallow = ["npm.corp.example"]\nignore = ["old"]\n'
    repo.write({"forge-hooks.toml": policy, "package-lock.json": npm_lock()})
    repo.write({f"{name}/package-lock.json": npm_lock(f"{name}.example") for name in ("new", "old", "fixtures")})
    assert "https://new.example/  1 package, now allowed" in repo.forge_ok("init", "--no-install").out
    assert allowed(repo) == ["npm.corp.example", "https://new.example/"]
    assert "was not changed" in repo.forge_ok("init", "--no-install").out


def test_init_only_adds_the_missing_sources_to_a_policy(repo):
    repo.forge_ok("init", "--no-install")
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    first = repo.read("forge-hooks.toml")
    assert len(tomli.loads(first)["id"]) == 32
    repo.write({"package-lock.json": npm_lock()})
    repo.forge_ok("init")
    expected = tomli.loads(first)
    expected["lockfiles"]["allow"] = ["https://npm.corp.example/"]
    assert tomli.loads(repo.read("forge-hooks.toml")) == expected and (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    "policy",
    [
        '# café\n[lockfiles] # here\nallow = [\n  "a.example", # ours\n]\n# last\n[scope]\n',
        '\ufeff# café\r\n[lockfiles] # here\r\nallow = ["a.example"] # ours\r\n# last',
        '# café\nlockfiles = { allow = ["a.example"] } # here, ours\n# last\n',
        '# café\nlockfiles.allow = ["a.example"] # here, ours\n# last\n',
        '# café\n[lockfiles.pin] # here\n[scope]\n[lockfiles]\nallow = ["a.example"] # ours\n# last\n',
    ],
)
def test_allow_keeps_comments_and_line_ends(repo, policy):
    repo.write({"forge-hooks.toml": policy})
    repo.forge_ok("allow", "https://b.example/npm")
    edited = (repo.path / "forge-hooks.toml").read_bytes().decode()
    assert allowed(repo) == ["a.example", "https://b.example/npm/"]
    assert all(word in edited for word in ("café", "here", "ours", "last")) and edited[0] == policy[0]
    assert edited.count("\r\n") == (edited.count("\n") if "\r" in policy else 0)
    assert "already allows" in repo.forge_ok("allow", "https://b.example/npm/deeper").out


def test_a_new_list_starts_with_the_sources_in_use(repo):
    repo.commit({"package-lock.json": npm_lock()})
    repo.forge_ok("allow", "b.example")
    assert allowed(repo) == ["https://npm.corp.example/", "https://b.example/"]


@pytest.mark.parametrize(
    ("policy", "url"), [("[broken", "a.example"), ("", "https://a.example/a b"), ("", "a.example/h4Tq9ZxK2mWv7RbN/")]
)
def test_bad_input_leaves_the_policy_alone(repo, policy, url):
    repo.write({"forge-hooks.toml": policy})
    assert repo.forge("allow", url).code == 2
    assert repo.read("forge-hooks.toml") == policy


def test_a_write_that_fails_half_way_loses_nothing(repo):
    policy = "[lockfiles]\nallow = []\n" + "# remark\n" * 1000
    repo.commit({"forge-hooks.toml": policy})
    result = repo.run("sh", "-c", f"ulimit -f 4; {PROGRAM} allow a.example", env=UNMEASURED)
    assert result.code == 3 and "too large: " in result.err and "forge-hooks.toml\n   = fix: make room" in result.err
    assert repo.git("status", "--porcelain") == ""


def test_the_first_reviewer_starts_a_whole_policy_and_each_step_names_the_next(repo, tmp_path):
    key = make_key(tmp_path, "lead")
    env = {"FORGE_HOOKS_KEY": str(key), "PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"}
    repo.commit({"package-lock.json": npm_lock()})
    repo.forge_ok("install")
    repo.forge_ok("reviewer", "add", "lead", f"{key}.pub")
    assert allowed(repo) == ["https://npm.corp.example/"]
    too_early = repo.forge("review", "approve", env=env)
    assert repo.run("sh", "-c", too_early.err.rpartition(": ")[2]).code == 0
    command = repo.forge_ok("allow", "b.example").out.splitlines()[-1]
    assert repo.run("sh", "-c", command.replace("--staged", "--staged --yes"), env=env).code == 0
    assert repo.git("status", "--porcelain") == ""
