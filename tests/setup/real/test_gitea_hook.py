"""The pre-receive hook on a real Gitea."""

import base64
import os
import re
import sys

import pytest

from tests.gitea import PASSWORD, USER
from tests.real_programs import wait_for
from tests.review.team import lines
from tests.support import Repo, npm_lock

FOREIGN = {"package-lock.json": npm_lock("mirror.example")}


def test_each_gate_refuses_a_push_and_then_passes_it(project):
    project.install_hook()
    before = project.tip()
    project.branch("foreign", FOREIGN)
    assert project.push("foreign").refused("source-not-allowed")
    project.branch("secret", {".env": "TOKEN=1\n"})
    assert project.push("secret").refused("path-forbidden")
    project.branch("topic", {"package-lock.json": npm_lock()})
    assert project.push("topic").code == 0
    assert project.push("topic:main").refused("review-missing") and project.tip() == before
    project.approve()
    assert project.push("topic:main").code == 0 and project.tip() == project.tip("topic")


@pytest.mark.parametrize("method", ["merge", "rebase", "rebase-merge", "squash", "fast-forward-only"])
def test_a_pull_request_merges_only_once_it_is_approved(project, method):
    project.branch("topic", {"a.txt": lines(l3="first")}, {"b.txt": "second\n"})
    project.branch("elsewhere", {"a.txt": lines(l30="meanwhile")})
    assert project.push("topic" if method == "fast-forward-only" else "elsewhere:main").code == 0
    assert project.push("topic").code == 0
    project.install_hook()
    number, before = project.open_request("topic"), project.tip()

    refusal = project.merge(number, method)
    assert refusal.status == 409 and "error[review-missing]" in refusal.json()["message"], refusal.data
    assert project.tip() == before

    [flags] = re.findall(r"forge-hooks review approve (.*)", refusal.json()["message"])
    project.approve(*flags.replace("NUMBER", str(number)).split())
    reply = project.merge(number, method)
    assert reply.status == 200, reply.data
    project.work.git("fetch")
    assert project.work.git("show", "origin/main:b.txt") == "second"


def test_a_push_after_the_approval_stops_the_merge(project):
    project.install_hook()
    project.branch("topic", {"b.txt": "approved\n"})
    project.approve()
    project.work.commit({"b.txt": "slipped in\n"})
    assert project.push("topic").code == 0
    assert "error[review-stale]" in project.merge(project.open_request("topic")).json()["message"]


def test_a_request_from_a_fork_opens_and_is_checked_when_it_merges(project):
    project.install_hook()
    gitea = project.gitea
    gitea.add_user("guest")
    gitea.api("PUT", f"{project.path}/collaborators/guest", permission="read")
    gitea.api("POST", f"{project.path}/forks", "guest", name=project.name)
    project.branch("topic", FOREIGN)
    project.work.git("push", gitea.clone_url(project.name, "guest"), "topic")
    number = project.open_request("guest:topic", user="guest")
    assert "error[source-not-allowed]" in project.merge(number).json()["message"]

    corrected = project.work.commit({"package-lock.json": npm_lock()})
    project.work.git("push", gitea.clone_url(project.name, "guest"), "topic")
    wait_for(lambda: project.tip(f"refs/pull/{number}/head") == corrected, "Gitea to update the request")
    project.approve("--pr", number)
    assert project.merge(number, "squash").status == 200


def test_a_request_opened_by_a_push_is_checked(project):
    project.install_hook()
    project.branch("foreign", FOREIGN)
    assert project.push("HEAD:refs/for/main/foreign").refused("source-not-allowed")
    project.branch("topic", {"b.txt": "new\n"})
    assert project.push("HEAD:refs/for/main/topic").code == 0
    assert "error[review-missing]" in project.merge(1).json()["message"]
    project.approve()
    assert project.merge(1).status == 200


def test_an_edit_in_the_browser_is_checked(project):
    project.install_hook()
    edit = {"content": base64.b64encode(b"new\n").decode()}
    refusal = project.gitea.request("POST", f"/api/v1{project.path}/contents/b.txt", json=edit)
    assert b"error[review-missing]" in refusal.data
    project.gitea.api("POST", f"{project.path}/contents/b.txt", new_branch="topic", **edit)


def test_the_hook_outlasts_regenerating_and_doctor_follows_each_step(project):
    assert project.on_server("doctor").refused("hook-missing")
    assert "hooks/pre-receive.d/forge-hooks, where Gitea" in project.install_hook().out
    project.gitea.command("admin", "regenerate", "hooks")
    project.gitea.command("doctor", "check", "--run", "hooks", "--fix")
    assert project.on_server("doctor").code == 0
    project.branch("foreign", FOREIGN)
    assert project.push("foreign").refused("source-not-allowed")

    assert project.on_server("uninstall").code == 0
    assert project.on_server("doctor").refused("hook-missing")
    assert project.push("foreign").code == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second account")
def test_doctor_tells_root_about_a_python_that_giteas_account_cannot_run(project, tmp_path):
    (tmp_path / "gitconfig").write_text(f"[safe]\ndirectory = {project.git_folder}\n")
    env, server = {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}, Repo(project.git_folder)
    project.install_hook()
    assert "hook-broken" not in server.forge("doctor", env=env).text

    (tmp_path / "only-for-root").symlink_to(sys.prefix)
    installed = server.run(tmp_path / "only-for-root/bin/python", "-m", "forge_hooks", "install", "--server", env=env)
    assert installed.code == 0, installed
    project.branch("topic", {"b.txt": "new\n"})
    assert project.push("topic").refused("cannot-check")
    assert "warning[hook-broken]" in server.forge("doctor", env=env).text
    project.install_hook()
    assert project.push("topic").code == 0


def test_giteas_own_branch_protection_still_applies(project):
    project.install_hook()
    project.gitea.api("POST", f"{project.path}/branch_protections", rule_name="main", enable_push=False)
    project.branch("topic", {"b.txt": "new\n"})
    project.approve()
    result = project.push("topic:main")
    assert result.code and "forge-hooks: passed" in result.text and "protected branch" in result.text, result


def test_deleting_a_branch_in_the_browser_runs_no_hook_so_gitea_has_to_protect_it(project):
    project.install_hook()
    project.branch("topic", {"b.txt": "new\n"})
    project.approve()
    assert project.push(":forge-reviews").code == 1
    project.gitea.api("DELETE", f"{project.path}/branches/forge-reviews")
    assert not project.tip("forge-reviews")

    project.gitea.api("POST", f"{project.path}/branch_protections", rule_name="forge-reviews", enable_push=True)
    project.work.commit({"b.txt": "newer\n"})
    project.approve()
    assert project.gitea.request("DELETE", f"/api/v1{project.path}/branches/forge-reviews").status == 403
    assert project.tip("forge-reviews")


def test_renaming_a_branch_runs_no_hook_and_gitea_protects_only_the_old_name(project):
    project.branch("topic", {"b.txt": "not approved\n"})
    project.work.git("push", "origin", "topic", "main:release/1")
    project.install_hook()
    gitea = project.gitea
    gitea.add_user("writer")
    gitea.api("PUT", f"{project.path}/collaborators/writer", permission="write")
    gitea.api("POST", f"{project.path}/branch_protections", rule_name="release/*")

    def rename(old, new):
        return gitea.request("PATCH", f"/api/v1{project.path}/branches/{old}", "writer", json={"name": new}).status

    assert rename("release/1", "retired") == 403
    assert rename("topic", "release/2") == 204


def test_the_hook_asks_a_private_registry_with_the_login_in_giteas_home_folder(project):
    gitea = project.gitea
    gitea.api("POST", "/orgs", username="closed", visibility="private")
    index = f"{gitea.url}/api/packages/closed/pypi/simple"
    project.work.commit({"forge-hooks.toml": f'[lockfiles]\nallow = ["{index}"]\n[lockfiles.verify]\n'})
    assert project.push("main").code == 0
    project.install_hook()
    project.branch("topic", {"requirements.txt": f"--index-url {index}\nmade-up==1.0 --hash=sha256:{'a' * 64}\n"})
    assert project.push("topic").refused("registry-unreachable")
    (gitea.folder / "data/home/.netrc").write_text(f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")
    assert project.push("topic").refused("package-not-found")
