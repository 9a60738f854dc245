"""The hook ids, installed by the real pre-commit from a snapshot of this project.

They are in one file so that one environment is built, however the tests are spread over processes.
"""

import json
import os
import re
import shutil
import sys

import pytest

from tests.events.ci.hosting import FOREIGN, POLICY, ZEROS, Hosting
from tests.installing import copy_project
from tests.support import PROGRAM

CONFIG = ".pre-commit-config.yaml"
SINGLE_GATES = ("forge-lockfiles", "forge-scope", "forge-review")
BAD = {**FOREIGN, ".env": "x"}
BAD_CODES = {"source-not-allowed", "path-forbidden", "review-missing"}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """Makes the config file that asks for the given ids."""
    snapshot = copy_project(tmp_path_factory.mktemp("forge-hooks"))
    source = {"repo": snapshot.path.as_uri(), "rev": snapshot.git("rev-parse", "HEAD")}

    def asking_for(*ids):
        repos = [source | {"hooks": [{"id": name} for name in ids]}]
        stages = ["pre-commit", "pre-merge-commit", "pre-push"]
        return {CONFIG: json.dumps({"default_install_hook_types": stages, "repos": repos})}

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit-home")))
        yield asking_for


@pytest.fixture
def hosting(tmp_path, config):
    hosting = Hosting(tmp_path, config("forge-hooks", "forge-hooks-push"))
    assert pre_commit(hosting.author, "install").code == 0
    return hosting


def pre_commit(repo, *arguments, **options):
    return repo.run(sys.executable, "-m", "pre_commit", *arguments, **options)


def refusals(result):
    codes = set(re.findall(r"error\[([a-z-]+)\]", result.text))
    assert bool(codes) == bool(result.code), result
    return codes


def passed(result, mode):
    return result.code == 0 and f"forge-hooks: passed ({mode}" in result.text


def test_with_only_the_stanza_a_fix_names_a_program_that_exists(hosting):
    repo = hosting.author
    env = {"PATH": os.pathsep.join(each for each in os.get_exec_path() if not shutil.which("forge-hooks", path=each))}
    repo.stage(FOREIGN)
    refused = repo.try_git("commit", "-m", "change", env=env)
    allowed = repo.run("sh", "-c", re.search(r"run: (\S*forge-hooks allow .*)", refused.text)[1], env=env)
    assert allowed.code == 0 and "mirror.example" in repo.read("forge-hooks.toml"), allowed
    repo.git("restore", "forge-hooks.toml")
    on_path = {"PATH": os.pathsep.join([os.path.dirname(PROGRAM), env["PATH"]])}
    assert "run: forge-hooks allow" in repo.try_git("commit", "-m", "change", env=on_path).text


def test_one_bad_change_gives_the_same_codes_everywhere(hosting, tmp_path):
    hosting.enrol_reviewer()
    managed, native = hosting.author, hosting.origin.clone(tmp_path / "native")
    native.forge_ok("install")
    seen = {}
    for name, clone in (("native", native), ("pre-commit", managed)):
        seen[f"{name}, commit"] = refusals(clone.try_commit(BAD))
        clone.commit()
        seen[f"{name}, push"] = refusals(clone.try_git("push", "origin", "main"))
    hosting.origin.forge_ok("install", "--server")
    seen["pre-receive"] = refusals(native.try_git("push", "--no-verify", "origin", "main"))
    hosting.origin.forge_ok("uninstall")

    hosting.push("topic")
    managed.git("branch", "--force", "main", "origin/main")
    for event in ("pull_request", "pull_request_target", "merge_group", "merge_request", "merged_results"):
        seen[event] = getattr(hosting, event)("topic").check().codes()
    managed.git("branch", "--force", "main", "topic")
    tips = hosting.push("main")
    for event in ("github_push", "gitlab_push"):
        seen[event] = getattr(hosting, event)("refs/heads/main", *tips).check().codes()
    assert seen == dict.fromkeys(seen, BAD_CODES)


def test_each_single_gate_refuses_for_its_own_reason_alone(hosting, config):
    hosting.push("main", config(*SINGLE_GATES))
    hosting.enrol_reviewer()
    result = hosting.author.try_commit(BAD)
    by_hook = {part.split()[0]: re.findall(r"error\[(.+?)\]", part) for part in result.text.split("hook id: ")[1:]}
    assert {name: set(codes) for name, codes in by_hook.items()} == {
        "forge-lockfiles": {"source-not-allowed"},
        "forge-scope": {"path-forbidden"},
        "forge-review": {"review-missing"},
    }


def test_an_approved_change_is_committed_and_pushed(hosting):
    key, author = hosting.enrol_reviewer(), hosting.author
    author.stage({"new": "x"})
    author.forge_ok("review", "approve", "--staged", "--key", key, "--yes")
    assert passed(author.try_commit(), "staged")
    assert passed(author.try_git("push", "origin", "main"), "push")


def test_a_commit_that_only_deletes_is_checked_with_its_temporary_index(hosting):
    hosting.switch("agent/docs/a")
    hosting.author.write({"src/app.py": None})
    assert refusals(hosting.author.try_git("commit", "--all", "-m", "delete")) == {"path-out-of-scope"}


def test_a_commit_is_not_blamed_for_existing_problems_and_shows_its_warnings(hosting):
    policy = POLICY.replace("[scope]\n", '[scope]\nenvironment = ["notes"]\n')
    hosting.push("main", {**FOREIGN, "forge-hooks.toml": policy})
    result = hosting.author.try_commit({"notes": "x"})
    assert passed(result, "staged") and "warning[path-environment]" in result.text


def test_a_clean_merge_is_checked(hosting):
    hosting.enrol_reviewer()
    hosting.push("topic", {"new": "x"})
    hosting.switch("main")
    assert refusals(hosting.author.try_git("merge", "--no-ff", "topic")) == {"review-missing"}


def test_a_rebased_branch_is_not_blamed_for_upstream(hosting):
    author = hosting.author
    hosting.push("agent/docs/a", {"docs/a.md": "a"})
    hosting.push("main", FOREIGN)
    author.git("rebase", "main", "agent/docs/a")
    assert passed(author.try_git("push", "--force", "origin", "agent/docs/a"), "push, 1 file")


def test_a_push_is_checked_by_the_ref_that_it_moves(hosting):
    author = hosting.author
    hosting.switch("local")
    author.commit({"src/new.py": "x"})
    author.git("tag", "--annotate", "-m", "tag", "v1", author.commit(FOREIGN))
    hosting.switch("main")
    assert refusals(author.try_git("push", "origin", "local~:refs/heads/agent/docs/a")) == {"path-out-of-scope"}
    assert refusals(author.try_git("push", "origin", "v1")) == {"source-not-allowed"}


def test_a_first_push(repo, origin, config):
    good = repo.commit({"forge-hooks.toml": POLICY, **config("forge-hooks-push")})
    repo.commit(FOREIGN)
    pre_commit(repo, "install")
    assert refusals(repo.try_git("push", "origin", "main")) == {"source-not-allowed"}
    assert passed(repo.try_git("push", "origin", f"{good}:refs/heads/main"), "push")


def test_a_native_push_hook_beside_it_sees_every_ref(hosting):
    author = hosting.author
    author.forge_ok("install")
    for branch, files in (("a-good", {"good": "x"}), ("b-bad", FOREIGN)):
        hosting.switch(branch)
        author.commit(files)
    assert refusals(author.try_git("push", "origin", "a-good", "b-bad")) == {"source-not-allowed"}


def test_from_ref_and_to_ref_name_a_range(hosting):
    hosting.push("topic", FOREIGN, {"good": "x"})
    hosting.switch("main")
    whole = pre_commit(hosting.author, "run", "--from-ref", "origin/main", "--to-ref", "topic")
    assert refusals(whole) == {"source-not-allowed"}
    assert passed(pre_commit(hosting.author, "run", "--from-ref", "topic~", "--to-ref", "topic"), "range, 1 file")


def test_all_files_audits_what_is_already_committed(hosting):
    assert passed(pre_commit(hosting.author, "run", "--all-files"), "staged and all")
    hosting.author.commit(FOREIGN)
    assert refusals(pre_commit(hosting.author, "run", "--all-files")) == {"source-not-allowed"}


@pytest.mark.parametrize("event", ["pull_request", "merge_request"])
def test_on_a_ci_service_all_files_checks_the_request(hosting, event):
    hosting.push("agent/docs/a", {"src/new.py": "x"})
    job = getattr(hosting, event)("agent/docs/a")
    assert refusals(pre_commit(job.checkout, "run", "--all-files", env=job.env)) == {"path-out-of-scope"}


@pytest.mark.parametrize(
    ("hook_id", "arguments"),
    [("forge-hooks", ["--all-files"]), ("forge-review", ["--from-ref", "origin/main", "--to-ref", "HEAD"])],
)
def test_a_lint_job_is_told_how_to_leave_review_to_another_job(hosting, config, hook_id, arguments):
    hosting.push("main", config(hook_id))
    hosting.enrol_reviewer()
    hosting.push("topic", {"new": "x"})
    checkout, env = hosting.pull_request("topic", depth=0)
    result = pre_commit(checkout, "run", *arguments, env=env | {"CI": "true"})
    assert refusals(result) == {"review-missing"} and f"set SKIP={hook_id} here" in result.text, result
    assert pre_commit(checkout, "run", *arguments, env=env | {"SKIP": hook_id}).code == 0


def test_a_scheduled_job_only_audits(hosting):
    job = hosting.gitlab(
        hosting.tip("main"), CI_PIPELINE_SOURCE="schedule", CI_COMMIT_BRANCH="main", CI_COMMIT_BEFORE_SHA=ZEROS
    )
    assert passed(pre_commit(job.checkout, "run", "--all-files", env=job.env), "staged and all")
