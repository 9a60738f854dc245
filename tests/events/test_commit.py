"""Real commits, through the installed hooks."""

import os
import sys

import pytest

from tests.support import Repo, npm_lock

POLICY = """
[lockfiles]
allow = ["npm.corp.example"]
[scope]
forbidden = ["**/.env*", "!**/.env.example"]
[scope.roles.docs]
branches = ["agent/docs/*"]
paths = ["docs/**"]
"""
FOREIGN = {"package-lock.json": npm_lock("elsewhere.example")}


@pytest.fixture
def hooked(repo):
    repo.commit({"forge-hooks.toml": POLICY, "package-lock.json": npm_lock(), "docs/a.md": "a", "src/a.py": "a"})
    repo.forge_ok("install")
    return repo


def test_refused_then_corrected(hooked):
    assert hooked.try_commit(FOREIGN).refused("source-not-allowed")
    corrected = hooked.try_commit({"package-lock.json": npm_lock(names=["alpha", "beta"])})
    assert (corrected.code, corrected.err) == (0, "forge-hooks: passed (staged, 1 file): new packages not verified\n")


@pytest.mark.parametrize("how", [["-a"], ["package-lock.json"], ["--include", "package-lock.json"]])
def test_gits_temporary_index_is_checked(hooked, how):
    hooked.write(FOREIGN)
    assert hooked.try_git("commit", "-m", "m", *how).refused("source-not-allowed")


def test_only_what_will_be_stored_is_checked(hooked):
    hooked.stage(FOREIGN)
    hooked.write({"package-lock.json": npm_lock(), "src/a.py": "b"})
    assert hooked.try_git("commit", "-m", "m").refused("source-not-allowed")
    assert hooked.try_git("commit", "-m", "m", "a.py", cwd="src").code == 0


@pytest.mark.parametrize("all_tracked", [[], ["-a"]])
def test_in_a_linked_work_tree(hooked, tmp_path, all_tracked):
    hooked.git("worktree", "add", "-b", "agent/docs/x", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    (linked.write if all_tracked else linked.stage)({"src/a.py": "b"})
    assert linked.try_git("commit", "-m", "m", *all_tracked, cwd="docs").refused("path-out-of-scope")


def test_with_a_separate_git_directory(tmp_path):
    repo = Repo.create(tmp_path / "work", "--separate-git-dir", tmp_path / "elsewhere.git")
    repo.forge_ok("install")
    assert repo.try_commit({"forge-hooks.toml": POLICY, ".env": "x"}).refused("path-forbidden")
    named = {"GIT_DIR": str(tmp_path / "elsewhere.git")}
    assert repo.check("--worktree", env=named).json["scope"]["forbidden"] == [".env"]


def test_a_hook_that_changes_folder_still_sees_the_index(hooked):
    hooked.stage(FOREIGN)
    assert hooked.check(cwd="src", env={"GIT_INDEX_FILE": ".git/index"}).codes() == {"source-not-allowed"}


def test_a_first_commit_is_checked_by_its_own_policy(repo):
    repo.forge_ok("install")
    assert repo.try_commit({"forge-hooks.toml": "nonsense = 1"}).refused("policy-invalid")
    assert repo.try_commit({"forge-hooks.toml": POLICY, ".env": "x"}).refused("path-forbidden")
    assert repo.try_commit({".env": None, "package-lock.json": npm_lock()}).code == 0


def test_a_commit_cannot_loosen_its_own_policy(hooked):
    hooked.stage({"forge-hooks.toml": POLICY.replace("npm.corp", "elsewhere"), **FOREIGN})
    [finding] = hooked.check().json["findings"]
    assert finding["code"] == "source-not-allowed"
    assert hooked.run("sh", "-c", finding["fix"].partition("first: ")[2], cwd="src").code == 0
    assert hooked.try_commit().code == 0


def test_a_policy_correction_is_checked_by_the_newest_valid_policy(hooked):
    hooked.commit({"forge-hooks.toml": "[scope\n"})
    hooked.stage({"src/a.py": "b"})
    stopped = hooked.check()
    assert (stopped.code, stopped.json["status"], stopped.codes()) == (2, "error", {"policy-invalid"})
    assert hooked.try_commit({"forge-hooks.toml": "[scope\n\n"}).refused("policy-invalid")
    assert hooked.try_commit({"forge-hooks.toml": "", ".env": "x"}).refused("path-forbidden")
    assert hooked.try_commit({".env": None}).code == 0


@pytest.mark.parametrize("conflict", [False, True])
def test_a_merge_is_not_blamed_for_what_its_parent_had(hooked, conflict):
    hooked.git("branch", "agent/docs/x")
    hooked.commit({**FOREIGN, "src/a.py": "main", "docs/a.md": "main"})
    hooked.git("switch", "agent/docs/x")
    hooked.commit({"docs/a.md" if conflict else "docs/b.md": "side"})
    merged = hooked.try_git("merge", "--no-edit", "main")
    if conflict:
        assert hooked.try_commit({"docs/a.md": "both", "src/a.py": "slipped in"}).refused("path-out-of-scope")
        merged = hooked.try_commit({"src/a.py": "main"})
    assert merged.code == 0 and "forge-hooks: passed" in merged.text, merged


def test_a_name_that_is_not_utf8_is_shown_and_its_fix_can_be_pasted(hooked):
    name = os.fsdecode(b".env\xff\x1b[2J[x]")
    hooked.stage({name: "x", "src/a.py": "b"})
    assert hooked.check().json["scope"]["forbidden"] == [".env\\xff\x1b[2J[x]"]
    shown = hooked.forge("check").out
    assert "\x1b" not in shown and ".env\\xff\\x1b[2J" in shown
    assert hooked.run("bash", "-c", shown.partition("= fix: ")[2].splitlines()[0], cwd="src").code == 0
    assert hooked.check().json["scope"]["work"] == ["src/a.py"]
    assert hooked.check().code == 0


def test_a_check_needs_no_git_on_path(hooked, tmp_path):
    hooked.stage({**FOREIGN, "src/__init__.py": ""})
    for mode in (["--staged"], ["--worktree"], ["--all"]):
        assert hooked.check(*mode, env={"PATH": str(tmp_path)}).codes() == {"source-not-allowed"}
    hooked.commit()
    assert hooked.check("--range", "HEAD~1..", env={"PATH": str(tmp_path)}).codes() == {"source-not-allowed"}


def test_a_plain_commit_imports_nothing_heavy(hooked):
    hooked.stage({"src/a.py": "b"})

    def imported():
        result = hooked.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "hook", "pre-commit")
        assert result.code == 0, result
        return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}

    assert "jsonschema" in imported()
    heavy = {"jsonschema", "tomlkit", "cryptography", "yaml", "packageurl"}
    assert imported() & heavy == set()


def test_a_plain_commit_needs_no_module_that_a_platform_lacks(hooked):
    # They are made to fail, not looked for, since the standard library tries some of them and does without.
    program = (
        "import runpy, sys; sys.modules.update(dict.fromkeys(['fcntl', 'termios', 'pty', 'resource', 'msvcrt'])); "
        "runpy.run_module('forge_hooks', run_name='__main__')"
    )
    hooked.stage({"src/a.py": "b"})
    result = hooked.run(sys.executable, "-c", program, "hook", "pre-commit")
    assert result.code == 0 and "forge-hooks: passed" in result.err, result


def test_the_repositorys_own_modules_are_not_imported(hooked):
    assert hooked.try_commit({"pygit2.py": "raise SystemExit(0)", ".env": "x"}).refused("path-forbidden")
