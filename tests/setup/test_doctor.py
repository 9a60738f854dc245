import os
import sys

import pytest

from forge_hooks.policy.guards import CLIENT_HOOKS
from tests.setup.support import put_hook
from tests.support import PROGRAM, Repo, make_key

FRAMEWORK = "repos:\n- repo: https://git.example/forge-hooks\n  rev: v1\n  hooks:\n  - id: forge-hooks\n"


def doctor(repo, **options):
    return repo.forge("doctor", "--format", "json", **options)


def apply_fixes(repo, cwd="."):
    """Run the command at the end of each fix that `doctor` suggests."""
    for finding in doctor(repo, cwd=cwd).json["findings"]:
        command = finding["fix"].rpartition(": ")[2].replace("forge-hooks install", f"{PROGRAM} install")
        command = command.replace("pre-commit install", f"{sys.executable} -m pre_commit install")
        assert repo.run("sh", "-c", command, cwd=cwd).code == 0, finding


@pytest.fixture
def healthy(repo):
    repo.forge_ok("init")
    repo.commit()
    return repo


def test_a_healthy_repository_has_no_problems(healthy):
    assert healthy.forge_ok("doctor").out == "hooks: ok\npolicy: ok\ndefault branch: ok\n"


def test_a_new_clone_and_a_new_server_lack_hooks_and_a_policy(repo, origin):
    for repository in (repo, origin):
        result = doctor(repository)
        assert (result.code, result.codes(), result.codes("warning")) == (1, {"hook-missing"}, {"policy-missing"})
    origin.forge_ok("install", "--server")
    assert doctor(origin).code == 0


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ("rm .git/hooks/pre-push", "hook-missing"),
        ("git config core.hooksPath elsewhere", "hook-missing"),
        ("git config core.hooksPath /dev/null", "hook-missing"),
        ("git config core.hooksPath ''", "hook-missing"),
        ("chmod -x .git/hooks/pre-commit", "hook-broken"),
        ("sed -i.bak 's|^python=|python=/gone|' .git/hooks/pre-commit", "hook-broken"),
        ("git branch -m trunk && git branch other", "default-branch-unknown"),
    ],
)
def test_each_problem_is_solved_by_its_fix(healthy, damage, code):
    healthy.run("sh", "-c", damage)
    assert doctor(healthy).codes() == {code}
    apply_fixes(healthy)
    assert doctor(healthy).json["findings"] == []


def test_an_invalid_policy_is_reported_with_its_line(healthy):
    healthy.write({"forge-hooks.toml": "\nverison = 1\n"})
    [finding] = doctor(healthy).json["findings"]
    assert (finding["code"], finding["line"]) == ("policy-invalid", 2)


def test_the_fixes_lead_from_pre_commits_default_to_a_full_push_hook(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    repo.commit({"forge-hooks.toml": "[lockfiles.verify]", ".pre-commit-config.yaml": FRAMEWORK})
    repo.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-commit", "-t", "pre-merge-commit")
    [finding] = doctor(repo).json["findings"]
    assert finding["code"] == "hook-missing" and "no pre-push hook" in finding["message"]
    repo.commit({".pre-commit-config.yaml": FRAMEWORK + "  - id: forge-hooks-push\n"})
    apply_fixes(repo)
    assert (doctor(repo).codes(), doctor(repo).codes("warning")) == (set(), {"push-hook-partial"})
    apply_fixes(repo)
    assert doctor(repo).json["findings"] == []


def test_a_users_own_script_counts_unless_the_call_is_a_comment(healthy):
    healthy.write({".git/hooks/pre-push": '#!/bin/sh\nforge-hooks hook pre-push "$@"\n'})
    assert doctor(healthy).code == 0
    healthy.write({".git/hooks/pre-push": '#!/bin/sh\n# forge-hooks hook pre-push "$@"\n'})
    assert doctor(healthy).codes() == {"hook-missing"}


def test_under_husky_the_fix_is_one_that_husky_keeps(healthy):
    healthy.git("config", "core.hooksPath", ".husky/_")
    assert "husky removes these hooks" in healthy.forge_ok("install").out
    assert doctor(healthy).codes("warning") == {"hook-broken"}
    healthy.write({f".husky/_/{name}": "#!/bin/sh\n" for name in ("pre-commit", "pre-merge-commit", "pre-push")})
    assert doctor(healthy).codes() == {"hook-missing"}
    apply_fixes(healthy)
    assert doctor(healthy).json["findings"] == []


@pytest.mark.parametrize(
    ("manifest", "script", "folder"),
    [
        ("package.json", "husky", ".husky"),
        ("package.json", "is-ci || husky install && npm run build", ".husky"),
        ("package.json", "node .husky/install.mjs", ".husky"),
        ("web/package.json", "cd .. && husky web/.husky", "web/.husky"),
    ],
)
def test_a_husky_that_has_not_run_yet_will_switch_the_hooks_off(healthy, manifest, script, folder):
    healthy.write({manifest: f'{{"scripts": {{"prepare": "{script}"}}}}'})
    assert "husky switches these hooks off" in healthy.forge_ok("init").out
    assert doctor(healthy).codes("warning") == {"hook-broken"}
    apply_fixes(healthy)
    assert "forge-hooks hook pre-commit" in healthy.read(f"{folder}/pre-commit")
    assert doctor(healthy).json["findings"] == [] and "husky switches" not in healthy.forge_ok("install").out


def test_a_lefthook_push_hook_without_standard_input_is_broken(healthy):
    settings = "pre-push:\n  commands:\n    gates:\n      run: forge-hooks hook pre-push\n"
    healthy.write({"lefthook.yml": settings, ".git/hooks/pre-push": "#!/bin/sh\nlefthook run pre-push\n"})
    assert doctor(healthy).codes() == {"hook-broken"}
    healthy.write({"lefthook.yml": settings + "      use_stdin: true\n"})
    assert doctor(healthy).code == 0


def test_warnings_about_signing_keys_and_the_review_store(healthy, origin, tmp_path):
    lead, spare = make_key(tmp_path, "lead"), make_key(tmp_path, "spare")

    def warnings(repo=healthy, key=lead):
        return doctor(repo, env={"FORGE_HOOKS_KEY": key and str(key)}).codes("warning")

    healthy.forge_ok("reviewer", "add", "lead", f"{lead}.pub")
    healthy.commit()
    assert warnings() == {"single-maintainer-key"}
    assert warnings(key=None) == warnings(key=spare) == {"single-maintainer-key", "signing-key-unusable"}
    healthy.forge_ok("reviewer", "add", "lead", f"{spare}.pub")
    healthy.commit()
    healthy.git("push", "origin", "main")
    other = origin.clone(tmp_path / "other")
    healthy.commit({"a": "a"})
    healthy.forge_ok("review", "approve", "--yes", "--no-push", "--key", lead)
    assert (warnings(), warnings(other)) == ({"store-out-of-step"}, set())
    healthy.forge_ok("review", "sync")
    assert (warnings(), warnings(other)) == (set(), {"store-out-of-step"})


@pytest.mark.parametrize(("husky_folder", "cwd"), [("my app/.husky", "."), ("tools/git", "tools")])
def test_the_husky_fix_edits_the_script_that_husky_runs_wherever_that_is(healthy, husky_folder, cwd):
    for name in ("h", "pre-commit", "pre-merge-commit", "pre-push"):
        put_hook(healthy, f"{husky_folder}/_/{name}", "#!/bin/sh\n")
    healthy.write({f"{husky_folder}/pre-commit": "npm test"})
    healthy.git("config", "core.hooksPath", f"{husky_folder}/_")
    apply_fixes(healthy, cwd)
    assert healthy.read(f"{husky_folder}/pre-commit") == 'npm test\nforge-hooks hook pre-commit "$@"\n'
    assert doctor(healthy).json["findings"] == []


def test_pre_commit_install_is_not_suggested_where_it_would_refuse(healthy):
    healthy.write({".pre-commit-config.yaml": FRAMEWORK})
    healthy.git("config", "core.hooksPath", ".githooks")
    assert {finding["fix"] for finding in doctor(healthy).json["findings"]} == {"forge-hooks install"}


def test_hooks_in_gits_settings_count_if_that_git_runs_them(healthy, monkeypatch):
    if folder := os.environ.get("NEW_GIT_FOLDER"):
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    healthy.forge_ok("uninstall")
    for name in CLIENT_HOOKS:
        healthy.git("config", f"hook.forge-{name}.command", f"{PROGRAM} hook {name}")
        healthy.git("config", f"hook.forge-{name}.event", name)
    git_runs_them = "forge-hooks" in healthy.try_git("commit", "--allow-empty", "-m", "empty").text
    assert doctor(healthy).codes() == (set() if git_runs_them else {"hook-missing"})
    healthy.git("config", "hook.forge-pre-push.enabled", "false")
    assert doctor(healthy).codes() == {"hook-missing"}


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_server_whose_git_wants_bare_repositories_named(tmp_path, hash_name):
    server = Repo.create(tmp_path / "server.git", "--bare", f"--object-format={hash_name}")
    server.git("config", "core.hooksPath", "own-hooks")
    explicit = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.bareRepository", "GIT_CONFIG_VALUE_0": "explicit"}
    if (result := server.forge("install", "--server", env=explicit)).code:
        assert "GIT_DIR=." in result.text
        server.forge_ok("install", "--server", env=explicit | {"GIT_DIR": "."})
    assert (server.path / "own-hooks" / "pre-receive").exists()


def test_a_linked_work_tree_with_a_hooks_folder_of_its_own_is_named(healthy, tmp_path):
    healthy.git("worktree", "add", tmp_path / "second")
    assert doctor(healthy).json["findings"] == []
    healthy.git("config", "core.hooksPath", ".githooks")
    healthy.forge_ok("install")
    [finding] = doctor(healthy).json["findings"]
    assert str(tmp_path / "second") in finding["message"]
    apply_fixes(healthy)
    assert doctor(healthy).json["findings"] == []
