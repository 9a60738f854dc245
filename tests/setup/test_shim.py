import sys

import pytest

from tests.setup.support import POLICY, listing, put_hook, run_together
from tests.support import Repo

RECORDER = '#!/bin/sh\n{ echo "$@"; cat; } >> .git/seen\n'


def test_a_second_install_changes_nothing_and_uninstall_restores_every_hook(committed):
    put_hook(committed, ".git/hooks/pre-push", RECORDER)
    (committed.path / ".git/hooks/pre-commit").symlink_to("pre-push.sample")
    hooks = committed.path / ".git/hooks"
    before = listing(hooks)
    committed.forge_ok("install")
    once = listing(hooks)
    committed.forge_ok("install")
    assert listing(hooks) == once != before
    committed.forge_ok("uninstall")
    assert listing(hooks) == before
    assert "No hook" in committed.forge_ok("uninstall").out


def test_an_earlier_push_hook_gets_gits_arguments_and_input(committed, origin):
    put_hook(committed, ".git/hooks/pre-push", RECORDER)
    committed.git("push", "--dry-run", "origin", "main", "main:side")
    alone = committed.read(".git/seen")
    committed.forge_ok("install")
    committed.git("push", "origin", "main", "main:side")
    assert alone.count("refs/heads/main") == 3 and committed.read(".git/seen") == alone * 2


def test_an_earlier_hook_can_still_refuse(committed, origin):
    for name in ("pre-commit", "pre-push"):
        put_hook(committed, f".git/hooks/{name}", f"#!{sys.executable}\nraise SystemExit('not today')\n")
    committed.forge_ok("install")
    for result in (committed.try_commit({"a": "a"}), committed.try_git("push", "origin", "main")):
        assert result.code and "not today" in result.text


def test_what_an_earlier_hook_stages_is_checked(committed):
    put_hook(committed, ".git/hooks/pre-commit", "#!/bin/sh\ntouch .env && git add .env\n")
    committed.forge_ok("install")
    assert committed.try_commit({"a": "a"}).refused("path-forbidden")


def test_an_earlier_hook_that_reads_its_own_name_keeps_it(committed):
    put_hook(committed, ".git/hooks/pre-commit", '#!/usr/bin/env sh\necho "I am $(basename "$0")."\n')
    committed.forge_ok("install")
    assert "I am pre-commit." in committed.try_commit({"a": "a"}).text


def test_an_earlier_program_that_acts_by_its_own_name_still_refuses(committed):
    program = "import os, sys\nsys.exit('lint failed' if os.path.basename(sys.argv[0]) == 'pre-commit' else 0)\n"
    put_hook(committed, ".git/hooks/pre-commit", f"#!{sys.executable}\n{program}")
    assert "seems to depend" not in committed.forge_ok("install").out
    result = committed.try_commit({"a": "a"})
    assert result.code and "lint failed" in result.text


def test_an_earlier_program_that_looks_beside_itself_stays_in_its_folder(committed):
    program = "import os, sys\nprint(open(os.path.dirname(sys.argv[0]) + '/rules').read())\n"
    put_hook(committed, ".git/hooks/pre-commit", f"#!{sys.executable}\n{program}")
    committed.write({".git/hooks/rules": "my rules"})
    committed.forge_ok("install")
    assert "my rules" in committed.try_commit({"a": "a"}).text


def test_an_earlier_link_to_a_dispatcher_still_runs_the_right_script(committed):
    put_hook(committed, "tools/dispatch", '#!/bin/sh\nexec "$(dirname "$(readlink -f "$0")")/$(basename "$0").sh"\n')
    put_hook(committed, "tools/pre-commit.sh", "#!/bin/sh\necho linted; exit 1\n")
    (committed.path / ".git/hooks/pre-commit").symlink_to("../../tools/dispatch")
    committed.forge_ok("install")
    result = committed.try_commit()
    assert result.code and "linted" in result.text


def test_hooks_go_where_git_looks_even_under_a_conditional_include(committed, origin):
    committed.write({".git/more": "[core]\nhooksPath = elsewhere\n"})
    committed.git("config", f"includeIf.hasconfig:remote.*.url:{origin.path}.path", "more")
    assert "each linked work tree" in committed.forge_ok("install").out
    assert committed.try_commit({".env": "x"}).refused("path-forbidden")


def test_an_earlier_hook_that_git_would_not_run_is_not_run(committed):
    committed.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    committed.forge_ok("install")
    assert committed.try_commit({"a": "a"}).code == 0


def test_no_hook_is_lost_when_another_tool_overwrites_the_shim(committed):
    for script in ("#!/bin/sh\necho first\n", "#!/bin/sh\necho second\n"):
        put_hook(committed, ".git/hooks/pre-commit", script)
        committed.forge_ok("install")
    assert "first" in committed.read(".git/hooks/pre-commit.before-forge-hooks.1")
    assert "second" in committed.try_commit({"a": "a"}).text


@pytest.mark.parametrize("steps", ["ours theirs ours", "theirs ours theirs ours"])
def test_our_hook_and_the_pre_commit_frameworks_each_run_once(committed, tmp_path, monkeypatch, steps):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    hook = "{id: x, name: theirs, entry: 'true', language: system, always_run: true}"
    committed.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    for step in steps.split():
        assert (
            committed.run(sys.executable, "-m", "forge_hooks" if step == "ours" else "pre_commit", "install").code == 0
        )
    both = committed.try_commit({"a": "a"})
    assert (both.code, both.text.count("theirs."), both.text.count("forge-hooks: passed")) == (0, 1, 1), both
    committed.forge_ok("uninstall")
    alone = committed.try_commit({"a": "b"})
    assert (alone.code, alone.text.count("theirs."), alone.text.count("forge-hooks")) == (0, 1, 0), alone


@pytest.mark.parametrize("folder", ["my hooks", "{tmp}/shared", "~/hooks"])
def test_hooks_path_is_honoured(committed, tmp_path, monkeypatch, folder):
    monkeypatch.setenv("HOME", str(tmp_path))
    committed.git("config", "core.hooksPath", folder.format(tmp=tmp_path))
    committed.write({"sub/a": "a"})
    committed.forge_ok("install", cwd="sub")
    assert committed.try_commit({".env": "x"}).refused("path-forbidden")
    assert not (committed.path / ".git/hooks/pre-commit").exists()


def test_install_refuses_when_hooks_path_switches_hooks_off(committed):
    committed.git("config", "core.hooksPath", "/dev/null")
    result = committed.forge("install")
    assert result.code == 2 and "git config --unset core.hooksPath" in result.err


@pytest.mark.parametrize("gone", ["interpreter", "package"])
def test_a_shim_that_cannot_start_refuses_and_says_how_to_fix_it(committed, tmp_path, gone):
    committed.forge_ok("install")
    if gone == "package":
        committed.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    shim = committed.read(".git/hooks/pre-commit")
    committed.write({".git/hooks/pre-commit": shim.replace(sys.executable, str(tmp_path / "venv/bin/python"))})
    refusal = committed.try_commit({"a": "a"})
    assert refusal.refused("cannot-check") and "forge-hooks install" in refusal.text
    committed.forge_ok("install")
    assert committed.try_commit().code == 0


def test_a_bare_repository_needs_the_server_flag(origin):
    result = origin.forge("install")
    assert result.code == 2 and "install --server" in result.err


def test_installs_at_the_same_time_keep_the_earlier_hook_and_every_agent(committed):
    put_hook(committed, ".git/hooks/pre-commit", "#!/bin/sh\nexit\n" + "# slow to read\n" * 200_000)
    before = listing(committed.path / ".git/hooks")
    assert (
        run_together(committed, ["init"], ["install", "--agent", "claude"], ["install", "--agent", "codex"]) == [0] * 3
    )
    removed = committed.forge_ok("uninstall").out
    assert "claude" in removed and "codex" in removed
    assert listing(committed.path / ".git/hooks") == before


def test_install_repairs_a_shim_that_became_its_own_earlier_hook(committed):
    committed.forge_ok("install")
    put_hook(committed, ".git/hooks/pre-commit.before-forge-hooks", committed.read(".git/hooks/pre-commit"))
    committed.forge_ok("install")
    assert not (committed.path / ".git/hooks/pre-commit.before-forge-hooks").exists()


def test_uninstall_finds_the_hooks_after_hooks_path_has_changed(committed):
    before = listing(committed.path / ".git/hooks")
    committed.forge_ok("install")
    committed.git("config", "core.hooksPath", "elsewhere")
    committed.forge_ok("uninstall")
    assert listing(committed.path / ".git/hooks") == before


def test_a_bare_repository_that_is_given_a_work_tree_gets_the_commit_hooks(origin, tmp_path):
    home = Repo(tmp_path / "home")
    home.write({"forge-hooks.toml": POLICY, ".env": "x"})
    env = {"GIT_DIR": str(origin.path), "GIT_WORK_TREE": str(home.path)}
    home.git("add", "forge-hooks.toml", env=env)
    home.git("commit", "-m", "policy", env=env)
    home.forge_ok("install", env=env)
    home.git("add", ".env", env=env)
    assert home.try_git("commit", "-m", "secret", env=env).refused("path-forbidden")
