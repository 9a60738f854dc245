import sys

import pytest

import forge_hooks
from tests.support import npm_lock

POLICY = '[scope]\nforbidden = [".env"]\nenvironment = ["*.log"]\n[scope.roles.r]\nbranches = ["r"]\npaths = ["docs"]\n'


def test_the_public_names():
    assert [getattr(forge_hooks, name).__name__ for name in forge_hooks.__all__] == [
        "CannotCheckError",
        "DependencyChange",
        "Finding",
        "ForgeError",
        "PolicyError",
        "Report",
        "UsageError",
        "audit_lockfile",
        "check_change",
        "dependency_changes",
        "run_task",
        "split_paths",
        "task_log",
    ]
    assert not hasattr(forge_hooks, "Repository")


def test_check_change(repo):
    repo.commit({"forge-hooks.toml": POLICY})
    repo.write({".env": "x"})
    assert forge_hooks.check_change(repo.path).status == "passed"
    report = forge_hooks.check_change(repo.path, mode="worktree")
    assert (report.status, report.exit_code, report.scope["forbidden"]) == ("refused", 1, [".env"])
    repo.commit()
    [finding] = forge_hooks.check_change(str(repo.path), revisions="HEAD~1..HEAD", only="scope").findings
    assert (finding.gate, finding.code, finding.path) == ("scope", "path-forbidden", ".env")


@pytest.mark.parametrize(
    "options", [{"mode": "ci"}, {"only": []}, {"only": ["scop"]}, {"revisions": "x..y"}, {"allow": ["a b"]}]
)
def test_wrong_arguments_are_errors(repo, options):
    with pytest.raises(forge_hooks.UsageError):
        forge_hooks.check_change(repo.path, **options)


def test_no_repository(tmp_path):
    with pytest.raises(forge_hooks.CannotCheckError):
        forge_hooks.check_change(tmp_path)


def test_audit_lockfile():
    content = npm_lock().encode()
    [finding] = forge_hooks.audit_lockfile("web/package-lock.json", content).findings
    assert (finding.code, finding.package, finding.line) == ("source-not-allowed", "alpha", 13)
    assert forge_hooks.audit_lockfile("package-lock.json", content, allow=["npm.corp.example"]).status == "passed"
    with pytest.raises(forge_hooks.UsageError):
        forge_hooks.audit_lockfile("notes.md", content)


def test_split_paths(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(POLICY)
    paths = ["docs/a", "a.log", "docs/../src/a", "./.gitmodules", ".env"]
    expected = dict(
        zip(["work", "environment", "out_of_scope", "reserved", "forbidden"], ([p] for p in paths), strict=True)
    )
    assert forge_hooks.split_paths(paths, scope=["docs"], policy=policy) == expected
    assert forge_hooks.split_paths(paths, branch="r", policy=policy) == expected
    assert forge_hooks.split_paths(paths)["work"] == paths
    with pytest.raises(forge_hooks.UsageError):
        forge_hooks.split_paths(["../a"])


CALLER = """
import gc, os, sys
import forge_hooks

def fail(*arguments):
    raise SystemExit(f"the process was changed: {arguments}")

gc.disable = gc.freeze = gc.set_threshold = fail
sys.addaudithook(lambda event, arguments: event in ("os.putenv", "os.unsetenv", "os.chdir") and fail(event, arguments))
print(*(finding.code for finding in forge_hooks.check_change().findings))
import pygit2
print(pygit2.settings.ssl_cert_dir, pygit2.settings.ssl_cert_file)
"""


def test_the_callers_environment_collector_and_certificates_are_left_alone(repo, tmp_path):
    repo.commit({"src/a.py": "a"})
    repo.stage({"package-lock.json": npm_lock()})
    env = {"GIT_INDEX_FILE": ".git/index", "SSL_CERT_DIR": str(tmp_path), "SSL_CERT_FILE": "/nowhere"}
    result = repo.run(sys.executable, "-c", CALLER, env=env, cwd="src")
    assert result.out.splitlines() == ["source-not-allowed", f"{tmp_path} None"], result


def test_a_machine_with_no_certificates_can_use_the_api(repo):
    program = "import forge_hooks; print(forge_hooks.check_change().status)"
    result = repo.run(sys.executable, "-c", program, env={"SSL_CERT_FILE": "/nowhere", "SSL_CERT_DIR": "/nowhere"})
    assert result.out == "passed\n", result


def test_a_report_is_the_callers_own():
    content = b"--index-url https://mirror.example/simple\n"
    report = forge_hooks.audit_lockfile("requirements.txt", content)
    report.scope["work"].append("added by the caller")
    assert forge_hooks.audit_lockfile("requirements.txt", content).scope["work"] == []
