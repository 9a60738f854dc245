"""What users made with each release keeps working after they upgrade to the code in this checkout.

The releases come from git history. Each version is unpacked into a virtual environment as its wheel would be, and
borrows the dependencies of the environment that runs the tests. `test_package.py` covers installing with pip.
"""

import json
import shutil
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from forge_hooks.review.store.layout import MAX_FILES_WITHOUT_LINKS
from tests.review.team import Team, lines, policy_text, records_in
from tests.support import PROJECT, Repo, make_key, npm_lock

RELEASES = {"0.1.0": "c3eeb502b338", "0.2.0": "b0cd7032a04b"}
SINCE_0_2 = [version for version in RELEASES if version != "0.1.0"]

POLICY = '[lockfiles]\nallow = ["https://npm.corp.example/"]\n\n[scope]\nforbidden = ["**/.env"]\n'

API_PROGRAM = """
import json
import forge_hooks
from forge_hooks import CannotCheckError, Finding, ForgeError, PolicyError, Report, UsageError

def describe(report):
    assert isinstance(report, Report) and all(isinstance(finding, Finding) for finding in report.findings)
    assert all(finding.message and finding.fix for finding in report.findings)
    findings = [[f.gate, f.code, f.severity, f.path, f.line] for f in report.findings]
    return [report.status, report.exit_code, report.mode, report.base, report.head, report.scope, findings]

try:
    forge_hooks.check_change(".", revisions="main..no-such-branch")
except UsageError as error:
    failure = [error.code, error.exit_code, bool(error.message), bool(error.fix)]
assert issubclass(PolicyError, UsageError) and issubclass(CannotCheckError, ForgeError) and forge_hooks.__version__

with open("package-lock.json", "rb") as lockfile:
    audit = forge_hooks.audit_lockfile("package-lock.json", lockfile.read(), policy="forge-hooks.toml", allow=())
print(json.dumps({
    "change": describe(forge_hooks.check_change(".", mode="worktree", only=["lockfiles", "scope"])),
    "audit": describe(audit),
    "split": forge_hooks.split_paths(["docs/a.md", "src/a.py", ".env"], scope=["docs/**"], policy="forge-hooks.toml"),
    "failure": failure,
}))
"""


class Environment:
    """A virtual environment that holds one version of forge-hooks at a time."""

    def __init__(self, path):
        venv.create(path, symlinks=True)
        self.python = path / "bin" / "python"
        [self.packages] = path.glob("lib/*/site-packages")
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, source):
        package = self.packages / "forge_hooks"
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(source / "forge_hooks", package)
        shutil.copytree(source / "hooks", package / "setup" / "shims")
        imported = Repo(self.packages.parent).run(self.python, "-c", "import forge_hooks; print(forge_hooks.__file__)")
        assert Path(imported.out.strip()).parent.samefile(package)

    def forge(self, repo, *arguments):
        return repo.run(self.python, "-P", "-m", "forge_hooks", *arguments)

    def forge_ok(self, repo, *arguments):
        result = self.forge(repo, *arguments)
        assert result.code == 0, result
        return result


@dataclass
class Upgraded:
    """Repositories that a release set up and used, and the environment after its upgrade."""

    environment: Environment
    server: Repo
    reviewed: Repo
    """Has git's hooks, and the branches `approved` and `rejected` with their review records."""
    tasked: Repo
    """Has git's hooks, Claude Code's, and an open task that may change only `docs`."""
    ended: Repo
    """Has a task that ended after it rewrote `docs/guide.md` and, out of its scope, `src/app.py`."""
    api_user: Repo
    api_output_before: dict


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The source of a release."""
    folder, version = tmp_path_factory.mktemp("release"), request.param
    archive = folder / "release.zip"
    if Repo(PROJECT).try_git("archive", "--output", archive, RELEASES[version], "forge_hooks", "hooks").code:
        pytest.skip(f"release {version} is not in this clone's history; try: git fetch --unshallow")
    shutil.unpack_archive(archive, folder / "release")
    assert version in (folder / "release/forge_hooks/version.py").read_text()
    return folder / "release"


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, release):
    folder = tmp_path_factory.mktemp("upgrade")
    environment = Environment(folder / "venv")
    environment.install(release)
    forge = environment.forge_ok

    key = make_key(folder, "lead")
    server, reviewed = Repo.create(folder / "server.git", "--bare"), Repo.create(folder / "reviewed")
    reviewed.git("remote", "add", "origin", server.path)
    reviewed.write({"forge-hooks.toml": POLICY, "src/app.py": "app = 1\n", "docs/guide.md": "guide\n"})
    forge(reviewed, "reviewer", "add", "lead", f"{key}.pub")
    reviewed.commit()
    reviewed.git("push", "-u", "origin", "main")
    actions = {"approved": ["approve"], "rejected": ["reject", "--finding", "src/rejected.py:1:no tests"]}
    for branch, action in actions.items():
        reviewed.git("switch", "-c", branch, "main")
        reviewed.commit({f"src/{branch}.py": "new = 1\n"})
        assert environment.forge(reviewed, "review", *action, "--key", key, "--yes").code in (0, 1)
    forge(reviewed, "install")
    forge(server, "install", "--server")

    tasked = server.clone(folder / "tasked")
    tasked.git("switch", "-c", "work")
    forge(tasked, "install", "--agent", "claude")
    tasked.write({"src/app.py": "app = 'a draft from before the task'\n"})
    forge(tasked, "task", "start", "guide", "--scope", "docs")

    ended = server.clone(folder / "ended")
    ended.write({"docs/guide.md": "my guide\n", "src/app.py": "mine = 1\n"})
    script = "echo task > docs/guide.md; echo task > src/app.py"
    run = environment.forge(ended, "task", "run", "rewrite", "--scope", "docs", "--", "sh", "-c", script)
    assert run.refused("path-out-of-scope")

    api_user = server.clone(folder / "api-user")
    api_user.write({"package-lock.json": npm_lock("mirror.example"), ".env": "x"})
    api_output = api_user.run(environment.python, "-c", API_PROGRAM).json

    environment.install(PROJECT)
    return Upgraded(environment, server, reviewed, tasked, ended, api_user, api_output)


def test_old_review_records_decide_in_the_old_push_hook_and_on_the_server(upgraded):
    for skip_push_hook in ([], ["--no-verify"]):
        pushed = upgraded.reviewed.try_git("push", *skip_push_hook, "origin", "rejected:main")
        assert pushed.refused("review-rejected") and "no tests" in pushed.text
        assert ("remote: error[" in pushed.text) == bool(skip_push_hook)
    pushed = upgraded.reviewed.try_git("push", "origin", "approved:main")
    assert pushed.code == 0 and pushed.text.count("forge-hooks: passed") == 2, pushed


def test_an_open_task_still_binds_the_hooks_and_restores_from_its_snapshot(upgraded):
    repo, environment = upgraded.tasked, upgraded.environment
    [entry] = json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"]

    def agent_writes(path):
        event = {"hook_event_name": "PreToolUse", "cwd": str(repo.path), "tool_name": "Write"}
        event["tool_input"] = {"file_path": str(repo.path / path), "content": ""}
        command = entry["hooks"][0]["command"]
        return repo.run("sh", "-c", command, stdin=json.dumps(event), env={"CLAUDE_PROJECT_DIR": str(repo.path)})

    allowed = agent_writes("docs/guide.md")
    assert (allowed.code, allowed.out) == (0, "")
    blocked = agent_writes("src/app.py")
    # The command that 0.1 installed refuses by its exit code, and later ones in JSON.
    assert blocked.code == 2 or blocked.json["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "error[path-out-of-scope]" in blocked.text

    repo.write({"src/app.py": "app = 'overwritten'\n", "docs/guide.md": "a better guide\n"})
    assert repo.try_git("commit", "-am", "work").refused("path-out-of-scope")
    environment.forge_ok(repo, "task", "restore")
    assert repo.read("src/app.py") == "app = 'a draft from before the task'\n"
    assert environment.forge_ok(repo, "task", "finish", "--format", "json").json["scope"]["work"] == ["docs/guide.md"]


def test_an_ended_task_is_in_the_log_and_can_be_undone(upgraded):
    repo, forge = upgraded.ended, upgraded.environment.forge_ok
    assert "rewrite" in forge(repo, "task", "log").out
    assert "src/app.py" in forge(repo, "task", "log", "1").out
    forge(repo, "task", "restore")
    assert (repo.read("docs/guide.md"), repo.read("src/app.py")) == ("task\n", "mine = 1\n")
    forge(repo, "task", "rollback", "rewrite")
    assert (repo.read("docs/guide.md"), repo.read("src/app.py")) == ("my guide\n", "mine = 1\n")


def test_a_program_written_for_the_old_api_gets_the_same_results(upgraded):
    output = upgraded.api_user.run(upgraded.environment.python, "-c", API_PROGRAM).json
    assert output == upgraded.api_output_before
    assert {finding[1] for finding in output["change"][-1]} == {"source-not-allowed", "path-forbidden"}


def test_doctor_accepts_the_old_hooks_and_uninstall_removes_them(upgraded, tmp_path):
    for original, hooks in ((upgraded.server, "hooks"), (upgraded.tasked, ".git/hooks")):
        repo = Repo(shutil.copytree(original.path, tmp_path / original.path.name))
        upgraded.environment.forge_ok(repo, "doctor")
        upgraded.environment.forge_ok(repo, "uninstall")
        assert [file for file in (repo.path / hooks).iterdir() if file.suffix != ".sample"] == []
        assert not (repo.path / ".claude/settings.json").exists()


@pytest.fixture
def old_release(tmp_path, release):
    environment = Environment(tmp_path / "venv")
    environment.install(release)
    return environment


@pytest.fixture
def team(tmp_path, old_release):
    """A clone with this checkout's code, and a server that still runs an earlier release."""
    make_key(tmp_path, "lead")
    team = Team(tmp_path, tmp_path, policy_text(tmp_path, reviewers={"lead": "human"}))
    (team.server.path / "hooks" / "pre-receive").unlink()
    old_release.forge_ok(team.server, "install", "--server")
    return team


@pytest.mark.parametrize("release", SINCE_0_2, indirect=True)
def test_old_server_accepts_approvals_of_any_usual_size(team):
    team.work.commit({"a.txt": lines(l3="mine")})
    assert team.try_sign("approve", "--reason", "it is tested", "--no-push").code == 0
    team.lands("forge-reviews")
    team.lands()
    team.work.commit({f"many/{number}": "new" for number in range(MAX_FILES_WITHOUT_LINKS + 1)})
    assert "Published to origin" in team.try_sign("approve").out
    assert "warning" not in team.lands().text


@pytest.mark.parametrize("release", SINCE_0_2, indirect=True)
def test_what_was_signed_but_not_published_is_published_after_the_upgrade(tmp_path, old_release):
    """An override and an approval with links are the records of version 2."""
    key = make_key(tmp_path, "lead")
    team = Team(tmp_path, tmp_path, policy_text(tmp_path, 'override = ["lead"]', {"lead": "human"}))
    log = tmp_path / "runs"
    team.work.git("config", "forge-hooks.afterPublish", f'echo "$FORGE_HOOKS_BRANCH $FORGE_HOOKS_COMMIT" >>"{log}"')
    signing = ["--key", key, "--yes", "--no-push"]
    outage = team.branch("outage", {"a.txt": lines(l3="hurried")})
    old_release.forge_ok(team.work, "review", "override", "--reason", "the site is down", *signing)
    large = team.branch("large", {f"many/{number}": "new" for number in range(MAX_FILES_WITHOUT_LINKS + 1)})
    old_release.forge_ok(team.work, "review", "approve", *signing)
    assert not log.exists()

    team.work.forge_ok("review", "sync")
    assert sorted(log.read_text().splitlines()) == [f"large {large}", f"outage {outage}"]
    assert sorted(envelope.record.kind for envelope in records_in(team.server)) == ["approve", "override"]
    team.lands("outage:main")
    team.work.git("rebase", "outage")
    team.lands()
