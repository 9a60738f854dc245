"""References in the hooks, `init`, `deps` and what reviewers see."""

import sys
from types import SimpleNamespace

from forge_hooks.autoreview.packet import packet_files
from forge_hooks.events import local
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.review.workflow.signing_screen import lockfile_views
from tests.dependencies.references.examples import WORKFLOW, pom, submodule, workflow
from tests.lockfiles.support import COMMIT, digest


def test_init_counts_packages_and_starts_no_list_for_public_references(repo):
    go_sum = f"corp.example/a v1.0.0 h1:{'A' * 43}=\ncorp.example/a v0.9.0/go.mod h1:{'A' * 43}=\n"
    repo.commit({WORKFLOW: workflow("acme/a@v1", "acme/b@v1"), "go.sum": go_sum, "Jenkinsfile": "node {}"})
    said = repo.forge_ok("init", "--offline", "--no-install").out
    assert "Found 3 packages: 2 actions, 1 golang." in said
    assert "does not check Jenkinsfile" in said
    assert "allow =" not in repo.read("forge-hooks.toml")


def test_init_completes_the_list_of_an_earlier_release(repo):
    policy = 'version = 1\n[lockfiles]\nallow = []\nrequire_hashes = ["actions"]\n'
    repo.commit({"forge-hooks.toml": policy, "pom.xml": pom("https://maven.example/m2")})
    assert repo.check("--all").codes() == {"source-not-allowed"}
    repo.forge_ok("init", "--offline", "--no-install")
    repo.commit()
    assert repo.check("--all").codes() == set()
    repo.stage({WORKFLOW: workflow("acme/a@v1")})
    assert repo.check().codes() == {"integrity-missing"}


def test_a_moved_submodule_is_a_row_and_its_old_address_is_not_judged_again(repo):
    repo.stage({"forge-hooks.toml": "version = 1\n[lockfiles]\nallow = []\n"})
    repo.stage({".gitmodules": submodule("https://git.example/acme/lib")})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{COMMIT},lib")
    repo.git("commit", "-m", "add")
    repo.git("update-index", "--cacheinfo", f"160000,{digest('a', 'sha1')},lib")
    [row] = repo.forge_ok("deps", "--format", "json").json["changes"]
    assert (row["ecosystem"], row["package"], row["old"], row["new"]) == (
        "submodule",
        "lib",
        [COMMIT],
        [digest("a", "sha1")],
    )
    repo.write({".gitmodules": repo.read(".gitmodules") + "\tbranch = main\n"})
    repo.git("add", ".gitmodules")
    assert repo.check().codes() == set()


def test_a_compose_files_database_login_is_no_secret(repo):
    repo.commit({"README": "a"})
    repo.stage({"compose.yaml": "services:\n  app:\n    environment: [DB=postgres://app:k3Jd82hQ@db/app]\n"})
    assert repo.check().codes() == set()


def test_a_commit_imports_only_the_readers_of_its_own_files(repo):
    def imported(files):
        repo.stage(files)
        lines = repo.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "check").err.splitlines()
        repo.commit()
        return {line.rpartition("|")[2].strip() for line in lines}

    repo.commit({WORKFLOW: workflow("acme/a@v1"), "Dockerfile": "FROM db:1\n"})
    assert not any("dependencies.references" in name or name == "yaml" for name in imported({"src/a.py": "a = 1\n"}))
    for_workflow = imported({WORKFLOW: workflow("acme/a@v2")})
    assert "yaml" in for_workflow
    assert for_workflow.isdisjoint({"packageurl", "urllib3"})


def test_an_action_on_the_repositorys_own_host_passes(repo):
    repo.commit({"README": "a"})
    repo.stage({WORKFLOW: workflow(f"https://git.example:3000/acme/tool@{COMMIT}")})
    assert repo.check().codes() == {"source-not-allowed"}
    assert repo.check(env={"GITEA_ROOT_URL": "https://git.example:3000/"}).codes() == set()
    repo.git("remote", "add", "origin", "git@git.example:acme/app.git")
    for command in (["check"], ["check", "--all"], ["lockfiles"], ["lockfiles", WORKFLOW]):
        repo.forge_ok(*command)


def test_reviewers_see_the_lines_of_a_workflow_and_not_only_its_actions(repo):
    repo.commit({WORKFLOW: workflow("acme/a@v1")})
    repo.stage({WORKFLOW: workflow("acme/a@v2") + "      - run: make release\n"})
    change = local.staged(Repository(repo.path))
    assert "make release" in packet_files(change, [WORKFLOW], Policy())[0].diff
    _, views = lockfile_views(SimpleNamespace(change=change, policy=Policy()), [WORKFLOW], full=False)
    assert (views[WORKFLOW].shows_lines, len(views[WORKFLOW].changes)) == (True, 1)
