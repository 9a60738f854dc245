import shutil

import pytest

from tests.events.ci.hosting import FOREIGN, LAX_POLICY, POLICY, Job
from tests.support import Repo

OPEN_REQUESTS = ["pull_request", "pull_request_target", "merge_request", "merged_results"]
QUEUES = ["merge_group", "merge_train"]


@pytest.mark.parametrize("event", OPEN_REQUESTS + QUEUES)
def test_a_request_is_checked_for_its_whole_history_and_not_for_its_target(hosting, event):
    hosting.push("agent/docs/a", {".env": "x"}, {".env": None, "docs/a.md": "a"}, FOREIGN)
    _, target = hosting.push("main", {"src/upstream.py": "x"})
    job = getattr(hosting, event)("agent/docs/a")
    assert job.checkout.git("rev-parse", "--is-shallow-repository") == "true"
    result = job.check()
    assert (result.code, result.json["mode"], result.json["base"]) == (1, "ci", target)
    assert {(finding["code"], finding["path"]) for finding in result.json["findings"]} == {
        ("path-forbidden", ".env"),
        ("path-out-of-scope", "package-lock.json"),
        ("source-not-allowed", "package-lock.json"),
    }
    assert result.json["scope"]["work"] == ["docs/a.md"]
    assert job.checkout.git("status", "--porcelain") == ""


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target", "merge_request"])
def test_an_approval_counts_on_a_rerun_after_the_target_moved(hosting, event):
    key = hosting.enrol_reviewer()
    source = hosting.author.read("src/app.py")
    hosting.push("topic", {"src/app.py": source.replace("line 1\n", "ours\n")})
    job = getattr(hosting, event)("topic")
    assert job.check().codes() == {"review-missing"}
    hosting.switch("topic")
    hosting.author.forge_ok("review", "approve", "--key", key, "--yes")
    hosting.push("main", {"src/app.py": source.replace("line 18\n", "theirs\n"), **FOREIGN})
    result = job.check()
    assert (result.code, result.json["scope"]["work"]) == (0, ["src/app.py"]), result


@pytest.mark.parametrize("event", OPEN_REQUESTS + QUEUES)
def test_a_request_is_not_checked_by_its_own_policy_even_once_merged(hosting, event):
    hosting.push("topic", {"forge-hooks.toml": LAX_POLICY, **FOREIGN})
    job = getattr(hosting, event)("topic")
    assert job.check().codes() == {"source-not-allowed"}
    landed = job.checkout.git("rev-parse", "HEAD") if event in QUEUES else hosting.merge("topic")
    hosting.origin.git("update-ref", "refs/heads/main", landed)
    assert job.check().codes() == {"source-not-allowed"}


def test_a_request_in_a_stack_is_checked_for_the_stacks_base(hosting):
    key, source = hosting.enrol_reviewer(), hosting.author.read("src/app.py")
    hosting.push("lower", {"src/app.py": source + "lower\n"})
    hosting.push("upper", {"src/app.py": source + "lower\nupper\n"}, start="lower")
    payload = hosting._pull("upper", "lower")
    payload["pull_request"]["stack"] = {"base": {"ref": "main", "sha": hosting.tip("main")}}
    job = hosting.github("pull_request", payload, hosting.merge("upper", "lower"), "refs/pull/7/merge")
    for layer in ("main..lower", "lower..upper"):
        assert job.check().code == 1
        hosting.author.forge_ok("review", "approve", "--rev", layer, "--target", "main", "--key", key, "--yes")
    assert job.check().code == 0


def test_the_fix_for_a_forks_request_works_in_the_reviewers_clone(hosting, tmp_path):
    key = hosting.enrol_reviewer()
    hosting.push("topic", {"new": "x"})
    job = hosting.pull_request("topic")
    hosting.origin.git("branch", "-D", "topic")
    command = job.check().json["findings"][0]["fix"].partition(": forge-hooks ")[2]
    hosting.origin.clone(tmp_path / "reviewer").forge_ok(*command.split(), "--key", key, "--yes")
    assert job.check().code == 0


def test_a_named_policy_finds_its_reviews(hosting, tmp_path):
    key, named = hosting.enrol_reviewer(), tmp_path / "central.toml"
    named.write_text(hosting.author.read("forge-hooks.toml"))
    hosting.push("topic", {"new": "x"})
    hosting.author.forge_ok("review", "approve", "--key", key, "--yes")
    hosting.push("main", {"forge-hooks.toml": POLICY})
    assert hosting.pull_request("topic").check("--policy", named).code == 0
    hosting.push("topic", {"new": "y"})
    assert hosting.pull_request("topic").check("--policy", named).codes() == {"review-stale"}


def test_a_rerun_after_a_squash_is_still_checked(hosting):
    hosting.push("topic", FOREIGN)
    job = hosting.pull_request_target("topic")
    hosting.push("main", {**FOREIGN, "other": "x"})
    assert job.check().codes() == {"source-not-allowed"}


def test_the_default_branchs_current_policy_applies_to_a_request_to_another_branch(hosting):
    hosting.push("release/1", {"forge-hooks.toml": LAX_POLICY})
    hosting.push("topic", FOREIGN, start="release/1")
    job = hosting.pull_request("topic", "release/1")
    assert job.check().codes() == {"source-not-allowed"}
    hosting.push("main", {"forge-hooks.toml": LAX_POLICY})
    assert job.check().code == 0


@pytest.mark.parametrize("event", QUEUES)
def test_a_role_is_not_blamed_for_the_entry_ahead_in_the_queue(hosting, event):
    hosting.push("first", {"src/first.py": "x"})
    hosting.push("agent/docs/a", {"docs/a.md": "a"})
    result = getattr(hosting, event)("agent/docs/a", ahead=hosting.merge("first")).check()
    assert (result.code, result.json["scope"]["work"]) == (0, ["docs/a.md"])


def test_a_second_name_for_the_commit_does_not_drop_the_role_in_a_queue(hosting):
    hosting.push("agent/docs/a", {"src/new.py": "x"})
    hosting.push("a-plain-name", start="agent/docs/a")
    assert hosting.merge_group("agent/docs/a").check().codes() == {"path-out-of-scope"}


@pytest.mark.parametrize("event", ["pull_request_target", "merge_group"])
def test_a_forks_commit_is_checked_though_it_is_on_no_branch(hosting, event):
    hosting.push("topic", FOREIGN)
    job = getattr(hosting, event)("topic")
    hosting.origin.git("branch", "--delete", "--force", "topic")
    assert job.check().codes() == {"source-not-allowed"}


def test_a_request_that_conflicts_is_checked_from_its_fork_point(hosting):
    fork, _ = hosting.push("main", {"README.md": "theirs\n", "upstream": "x"})
    hosting.push("topic", {"README.md": "ours\n", **FOREIGN}, start=fork)
    result = hosting.pull_request_target("topic").check()
    assert (result.codes(), result.json["base"]) == ({"source-not-allowed"}, fork)
    assert result.json["scope"]["work"] == ["README.md", "package-lock.json"]


def test_an_edit_is_checked_where_the_target_has_moved_the_file(hosting):
    source = hosting.author.read("src/app.py")
    hosting.push("main", {"docs/app.md": source + "doc\n"})
    hosting.push("agent/docs/a", {"docs/app.md": source + "edited\n"})
    hosting.push("main", {"docs/app.md": None, "src/app.md": source + "doc\n"})
    assert hosting.merge_request("agent/docs/a").check().json["scope"]["out_of_scope"] == ["src/app.md"]


def test_the_merge_of_an_earlier_push_is_not_trusted(hosting):
    hosting.push("topic", {"good": "x"})
    earlier = hosting.merge("topic")
    hosting.push("topic", FOREIGN)
    job = hosting.pull_request("topic")
    assert Job(job.checkout, job.env | {"GITHUB_SHA": earlier}).check().codes() == {"source-not-allowed"}


def test_history_is_searched_though_the_service_dropped_its_merge(hosting):
    hosting.push("topic", {".env": "x"}, {".env": None, "good": "x"})
    job = hosting.pull_request("topic")
    hosting.origin.git("update-ref", "-d", "refs/pull/7/merge")
    hosting.forget_unreachable()
    assert job.check().codes() == {"path-forbidden"}


def test_stale_refs_in_a_reused_folder_are_not_trusted(hosting):
    _, tip = hosting.push("topic", {"forge-hooks.toml": LAX_POLICY, **FOREIGN})
    job = hosting.merge_request("topic")
    for ref in ("refs/remotes/origin/main", "refs/heads/main"):
        job.checkout.git("update-ref", ref, tip)
    assert job.check().codes() == {"source-not-allowed"}


def test_a_fetch_that_a_cancelled_job_began_is_finished(hosting):
    hosting.push("topic", FOREIGN)
    job = hosting.merge_request("topic")
    job.checkout.git("fetch", "--unshallow", "origin", "topic")
    hosting.push("main", {"src/upstream.py": "x"})
    job.checkout.begin_fetch(hosting.origin, "main")
    assert job.check().codes() == {"source-not-allowed"}


def test_a_pipeline_in_a_fork_is_checked_by_the_parent_project(hosting, tmp_path):
    _, tip = hosting.push("topic", {"forge-hooks.toml": LAX_POLICY, **FOREIGN})
    job = hosting.merge_request("topic")
    fork = Repo(shutil.copytree(hosting.origin.path, tmp_path / "fork.git"))
    fork.git("update-ref", "refs/heads/main", tip)
    job.checkout.git("remote", "set-url", "origin", fork.path.as_uri())
    job.env.update(CI_PROJECT_ID="2", CI_MERGE_REQUEST_PROJECT_URL=(tmp_path / "origin").as_uri())
    assert job.check().codes() == {"source-not-allowed"}


def test_a_mirrors_external_pull_request_is_checked_as_a_request(hosting):
    hosting.enrol_reviewer()
    _, tip = hosting.push("topic", {"new": "x"})
    names = {f"CI_EXTERNAL_PULL_REQUEST_{k}_BRANCH_NAME": v for k, v in [("SOURCE", "topic"), ("TARGET", "main")]}
    job = hosting.gitlab(tip, CI_PIPELINE_SOURCE="external_pull_request_event", **names)
    assert job.check().codes() == {"review-missing"}


def test_branch_and_target_override_the_event(hosting):
    hosting.push("staging", {"staged": "x"})
    hosting.enrol_reviewer()
    hosting.push("topic", {"new": "x"}, start="staging")
    job = hosting.pull_request("topic", "staging")
    assert job.check().code == 0
    assert job.check("--branch", "agent/docs/a").codes() == {"path-out-of-scope"}
    to_main = job.check("--target", "origin/main")
    assert (to_main.codes(), to_main.json["scope"]["work"]) == ({"review-missing"}, ["new", "staged"])
    missing = job.check("--target", "nowhere")
    assert missing.code == 3 and "no branch nowhere" in missing.out
