"""When each command and hook asks the registries, and what a registry that does not answer means there."""

import re
import shlex
import sys

import pytest

import forge_hooks
from tests.lockfiles.support import EVIL, NPM
from tests.registry.protocols.examples import composer_files
from tests.registry.server import status
from tests.registry.support import AGES, ALLOW, locking, policy_text, publish

OFFLINE = {"FORGE_HOOKS_OFFLINE": "1"}
# `verification` only decides whether to ask.
REGISTRY_CODE = r"forge_hooks\.registry\.(?!verification)|urllib3|http\.client"
NO_TABLE = f"version = 1\n[lockfiles]\n{ALLOW}\n"


@pytest.fixture
def project(server, repo):
    repo.commit({"forge-hooks.toml": policy_text(AGES)})
    return repo


def run_fix(repo, result):
    (finding,) = result.json["findings"]
    repo.forge_ok(*shlex.split(finding["fix"].rpartition("forge-hooks ")[2]))


def test_without_the_table_or_the_flag_nothing_is_imported_or_asked(server, repo):
    repo.commit({"forge-hooks.toml": NO_TABLE})
    repo.stage(locking("made-up"))
    result = repo.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "check")
    assert (result.code, server.urls) == (0, [])
    assert "forge_hooks.dependencies.formats.npm" in result.err
    assert not re.findall(REGISTRY_CODE, result.err)
    assert repo.check("--verify").codes() == {"package-not-found"}
    assert repo.forge("lockfiles", "--verify").refused("package-not-found")


def test_a_commit_that_changes_no_lockfile_imports_no_registry_code(project):
    project.commit(locking("made-up"))
    project.stage({"app.py": ""})
    result = project.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "check")
    assert (result.code, re.findall(REGISTRY_CODE, result.err)) == (0, [])


def test_a_clone_can_work_offline_but_the_server_still_asks(server, project, origin):
    project.git("push", "origin", "main")
    project.forge_ok("install")
    origin.forge_ok("install", "--server")
    assert project.try_commit(locking("made-up")).refused("package-not-found")
    assert project.check("--offline").code == 0
    assert project.check("--verify", env=OFFLINE).code == 1
    project.git("commit", "-m", "offline", env=OFFLINE)
    assert "remote: error[package-not-found]" in project.try_git("push", "origin", "main", env=OFFLINE).text


def test_a_registry_that_fails_is_a_warning_in_a_clone_and_exit_3_elsewhere(server, project, origin):
    project.git("push", "origin", "main")
    project.forge_ok("install")
    origin.forge_ok("install", "--server")
    server.pages[f"{NPM}/alpha"] = status(403)
    commit = project.try_commit(locking("alpha"))
    assert (commit.code, "warning[registry-unreachable]" in commit.text) == (0, True)
    assert project.forge("lockfiles", "--verify").code == 3
    push = project.try_git("push", "origin", "main")
    assert (push.code, "remote: forge-hooks: could not check" in push.text) == (1, True)


def test_a_trial_period_does_not_hide_a_registry_that_fails(server, repo):
    repo.commit({"forge-hooks.toml": 'warn = ["lockfiles"]\n' + policy_text()})
    repo.stage(locking("alpha"))
    assert repo.check("--verify").code == 0
    server.pages[f"{NPM}/alpha"] = status(403)
    assert repo.check("--verify").code == 3


def test_the_pasted_fix_lets_an_urgent_patch_in(server, project):
    publish(server, "@acme/ui", {"0.1.0": 100, "1.0.0": 0})
    project.stage(locking("@acme/ui"))
    run_fix(project, project.check())
    project.git("commit", "-m", "excuse", "forge-hooks.toml")
    assert project.check().json["findings"] == []


def test_offline_the_pasted_fix_lets_a_composer_package_move(repo):
    repo.commit({"forge-hooks.toml": NO_TABLE} | composer_files(version="0.9.0", content="old"))
    repo.stage(composer_files(owner="new-owner"))
    run_fix(repo, repo.check())
    repo.git("commit", "-m", "excuse", "forge-hooks.toml")
    assert repo.check().json["findings"] == []


def test_the_api_takes_verify(project):
    project.stage(locking("made-up"))
    assert forge_hooks.check_change(project.path).status == "refused"
    assert forge_hooks.check_change(project.path, verify=False).status == "passed"
    content = project.read("package-lock.json").encode()
    report = forge_hooks.audit_lockfile("package-lock.json", content, allow=[NPM], verify=True)
    assert [finding.code for finding in report.findings] == ["package-not-found"]


def test_doctor_names_an_exception_that_has_expired(repo):
    entry = 'except = [{package = "alpha", code = "version-too-new", reason = "fix", until = 2020-01-01}]\n'
    repo.commit({"forge-hooks.toml": NO_TABLE + entry})
    assert "warning[exception-expired]" in repo.forge("doctor").text


def test_the_pasted_fix_gets_any_package_past_an_outage(server, project):
    server.pages[f"{NPM}/@acme%2Fui"] = status(501)
    project.stage(locking("@acme/ui"))
    run_fix(project, project.check("--verify"))
    project.git("commit", "-m", "excuse", "forge-hooks.toml")
    assert project.check("--verify").code == 0


def test_a_registry_that_the_policy_refuses_is_exit_1(server, project):
    project.stage({"requirements.txt": f"-i {EVIL}/simple\nalpha==1.0\n"})
    assert (project.check("--verify").code, server.urls) == (1, [])


def test_under_pre_commit_a_registry_that_fails_is_exit_3_only_in_ci(server, project):
    server.pages[f"{NPM}/alpha"] = status(403)
    project.commit(locking("alpha"))
    variables = {"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "HEAD~", "PRE_COMMIT_TO_REF": "HEAD"}
    assert project.forge("hook", "framework", env=variables).code == 0
    assert project.forge("hook", "framework", env=variables | {"CI": "true"}).code == 3


def test_one_pasted_fix_with_an_end_date_covers_all_packages_that_are_too_new(server, project):
    for name in ("alpha", "@acme/ui"):
        publish(server, name, {"0.8.0": 100, "0.9.0": 50, "0.9.1-rc.1": 40, "0.9.2": 1, "1.0.0": 0, "2.0.0": 20})
    project.stage(locking("alpha", "@acme/ui"))
    (fix,) = [line for line in project.forge("check").out.splitlines() if "= fix:" in line]
    assert all(part in fix for part in ("alpha 0.9.0", "@acme/ui 0.9.0", "min-release-age=3 in .npmrc", " --until 20"))
    project.forge_ok(*shlex.split(fix.rpartition("forge-hooks ")[2]))
    project.git("commit", "-m", "excuse", "forge-hooks.toml")
    assert project.check().json["findings"] == []


@pytest.mark.parametrize("files", [locking("alpha"), {"package.json": '{"dependencies": {"alpha": "^1"}}'}])
def test_without_the_table_a_check_that_adds_packages_ends_with_not_verified(server, repo, files):
    repo.commit({"forge-hooks.toml": NO_TABLE})
    repo.stage(files)
    assert repo.forge_ok("check").out.endswith("not verified\n")
    repo.commit()
    repo.stage({path: text + "\n" for path, text in files.items()})
    assert ("not verified" in repo.forge_ok("check").out, server.urls) == (False, [])


@pytest.mark.parametrize("env", [OFFLINE, {}])
def test_a_commit_with_no_network_says_so_and_the_push_asks_again(server, project, origin, env):
    project.git("push", "origin", "main")
    project.forge_ok("install")
    server.pages[f"{NPM}/made-up"] = status(501)
    project.stage(locking("made-up"))
    commit = project.try_git("commit", "-m", "on a train", env=env)
    assert (commit.code, "new packages not verified" in commit.text) == (0, True)
    server.pages.clear()
    assert "error[package-not-found]" in project.try_git("push", "origin", "main").text
