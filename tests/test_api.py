import pytest

import forge_hooks
from tests.support import npm_lock

POLICY = '[scope]\nforbidden = [".env"]\nenvironment = ["*.log"]\n[scope.roles.r]\nbranches = ["r"]\npaths = ["docs"]\n'


def test_the_public_names():
    assert [getattr(forge_hooks, name).__name__ for name in forge_hooks.__all__] == [
        "CannotCheckError",
        "Finding",
        "ForgeError",
        "PolicyError",
        "Report",
        "UsageError",
        "audit_lockfile",
        "check_change",
        "split_paths",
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
def test_wrong_arguments_are_no_pass(repo, options):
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
