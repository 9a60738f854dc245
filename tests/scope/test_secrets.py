"""A new secret is refused at commit, at push and on the server, and is never shown."""

import re
import shlex

import pytest

from forge_hooks.output import FORMATS
from forge_hooks.secrets.search import MAX_SEARCHED_BYTES
from tests.secrets.samples import github_token, private_key, random_text
from tests.support import npm_lock

TOKEN, PASSWORD = github_token(), random_text(12)


def places(result):
    return [(each["code"], each["path"], each["line"]) for each in result.json["findings"]]


def test_each_kind_is_refused_with_no_policy_and_no_format_shows_it(repo):
    key = private_key()
    repo.stage({"deploy": key, "app.py": f"a = 1\ntoken = '{TOKEN}'\n", ".env": f"A=1\n\nDB_PASSWORD={PASSWORD}\n"})
    expected = [("secret-found", ".env", 3), ("secret-found", "app.py", 2), ("secret-found", "deploy", 1)]
    assert places(repo.check()) == places(repo.check("--worktree")) == places(repo.check("--all")) == expected
    hidden = [TOKEN, PASSWORD, key.splitlines()[3], repo.git("rev-parse", ":.env")[:12]]
    for name in FORMATS:
        result = repo.forge("check", "--format", name)
        assert result.code == 1
        assert not any(secret in result.text for secret in hidden)


def test_a_secret_that_the_base_has_in_any_file_is_not_new(repo):
    key = private_key()
    repo.commit({"a.py": TOKEN, "tls/key": key, "compose.yml": f"password: {PASSWORD}\n", "other": f"{PASSWORD}9"})
    repo.stage({"a.py": f"\n{TOKEN}", "b.py": TOKEN, "tls/key": None, "k.json": repr(key), ".env": f"KEY={PASSWORD}"})
    assert places(repo.check()) == []
    assert repo.check("--all").codes() == {"secret-found"}
    repo.stage({"a.py": f"{TOKEN}\n{github_token(1)}", "tls/key": private_key(), ".env": f"KEY={PASSWORD[:-1]}"})
    assert [path for _, path, _ in places(repo.check())] == [".env", "a.py", "tls/key"]


def test_a_merge_is_not_refused_for_what_its_other_parent_has(repo):
    repo.commit({"a": "1"})
    repo.git("switch", "-c", "other")
    repo.commit({"old.py": TOKEN})
    repo.git("switch", "main")
    repo.commit({"a": "2"})
    repo.git("merge", "--no-commit", "other")
    assert places(repo.check()) == []
    repo.stage({"new.py": github_token(1)})
    assert places(repo.check()) == [("secret-found", "new.py", 1)]


@pytest.fixture(params=["pre-push", "pre-receive"])
def hooked(request, repo, origin):
    if request.param == "pre-push":
        repo.forge_ok("install")
    else:
        origin.forge_ok("install", "--server")
    return repo


def test_a_push_is_searched_commit_by_commit(hooked):
    repo, lock = hooked, npm_lock()
    repo.commit({"forge-hooks.toml": '[lockfiles]\nallow = ["npm.corp.example"]', "package-lock.json": lock})
    repo.git("push", "origin", "main")
    start = repo.git("rev-parse", "HEAD")
    leak = repo.commit({"a.py": TOKEN, "package-lock.json": lock.replace("https://", f"https://ci:{PASSWORD}@")})
    repo.commit({"a.py": "", "package-lock.json": lock})
    for refspec in ("main", "main:topic", "main:refs/tags/v1"):
        result = repo.try_git("push", "origin", refspec)
        assert result.refused("secret-found")
        assert f"a.py has a GitHub token (commit {leak[:12]} adds it)" in result.text
        assert "package-lock.json has a password in a URL" in result.text
        assert f"git rebase --interactive {start[:12]}" in result.text
    repo.git("reset", "--soft", start)
    repo.commit()
    repo.git("push", "origin", "main")


def test_a_first_push_is_searched_before_the_policy_too(hooked):
    hooked.commit({"old.py": github_token(1)})
    hooked.commit({"forge-hooks.toml": "", "old.py": None, "new.py": TOKEN})
    result = hooked.try_git("push", "origin", "main")
    assert result.refused("secret-found")
    assert "new.py" in result.text and "old.py" in result.text
    hooked.forge_ok("allow", "--path", "*.py", "--code", "secret-found", "--reason", "revoked")
    hooked.git("commit", "-am", "Excuse them")
    hooked.git("push", "origin", "main")


@pytest.mark.parametrize("path", ["tests/tls/server.key", "!odd {a,b} *.pem", "-dash"])
def test_the_way_out_excuses_that_file_alone_once_it_has_landed(repo, path):
    repo.commit({"a": "1"})
    repo.stage({path: private_key()})
    [finding] = repo.check().json["findings"]
    repo.forge_ok(*shlex.split(re.search("forge-hooks (allow .*)", finding["fix"])[1]))
    assert repo.check().codes() == {"secret-found"}
    repo.git("add", "forge-hooks.toml")
    repo.git("commit", "-m", "policy", "forge-hooks.toml")
    assert repo.check().code == 0
    repo.stage({"deploy.key": private_key()})
    assert places(repo.check()) == [("secret-found", "deploy.key", 1)]


def test_an_expired_exception_excuses_nothing(repo):
    repo.commit({"forge-hooks.toml": '[scope]\nexcept = [{ path = "**", code = "secret-found", until = 2020-01-01 }]'})
    repo.stage({"a.py": TOKEN})
    assert repo.check().codes() == {"secret-found"}
    assert "scope.except" in repo.forge("doctor").text


def test_a_file_past_the_limit_is_named(repo):
    repo.stage({"at-limit": TOKEN.rjust(MAX_SEARCHED_BYTES), "past-it": TOKEN.rjust(MAX_SEARCHED_BYTES + 1)})
    assert places(repo.check()) == [("secret-found", "at-limit", 1), ("secret-not-searched", "past-it", None)]


def test_one_refusal_is_enough_but_a_warning_is_not(repo):
    policy = '[scope]\nforbidden = [".env"]\n[lockfiles]\nallow = ["npm.corp.example"]\n'
    files = {".env": f"KEY={PASSWORD}", "package-lock.json": npm_lock(f"ci:{random_text(9)}@npm.corp.example")}
    repo.stage({"forge-hooks.toml": policy, **files})
    assert repo.check().codes() == {"path-forbidden", "source-credentials"}
    repo.stage({"forge-hooks.toml": f'warn = ["path-forbidden", "lockfiles"]\n{policy}'})
    assert repo.check().codes() == {"secret-found"}
