"""What the gate does differently for manifests."""

import json
import subprocess
import sys

import pytest

from forge_hooks.lockfiles.survey import survey
from forge_hooks.policy.model import ExceptEntry
from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    NO_LIST,
    POLICY,
    audited,
    codes,
    npm_lock,
    outcome,
    public,
    snapshot,
    verdict,
)

MANIFEST = json.dumps({"dependencies": {"alpha": "other/alpha#main"}})
LOCK = npm_lock({"alpha": {"version": "1.0.0", "resolved": f"git+ssh://git@github.com/other/alpha.git#{COMMIT}"}})
REFUSES = "source-not-allowed"


@pytest.mark.parametrize("manifest", ["package.json", "packages/ui/package.json"])
def test_a_source_in_a_manifest_and_its_lockfile_is_one_finding(manifest):
    files = {manifest: MANIFEST, "package-lock.json": LOCK}
    for [finding] in (audited(files), outcome({}, files).findings):
        assert finding.path == "package-lock.json"
        command = "forge-hooks allow https://github.com/other/alpha/"
        assert finding.fix == f"change it in {manifest} and lock again, or run: {command}"


def test_an_exception_for_the_lockfile_covers_the_manifest():
    policy = POLICY._replace(exceptions=(ExceptEntry(package="alpha", version="1.0.0"),))
    assert audited({"package.json": MANIFEST, "package-lock.json": LOCK}, policy) == []


def test_another_projects_lockfile_hides_nothing():
    assert len(audited({"package.json": MANIFEST, "other/package-lock.json": LOCK})) == 2


@pytest.mark.parametrize(
    "folder",
    ["test/fixtures", "__fixtures__/a", "src/testdata", "tests/git", "templates/app", "vendor/a", "{{ slug }}"],
)
def test_a_fixture_or_template_only_warns_and_is_not_trusted(folder):
    path = f"{folder}/package.json"
    assert verdict(path, MANIFEST) == f"({REFUSES})"
    assert verdict(path, "{") == "(lockfile-unreadable)"
    assert verdict(f"{folder}/pyproject.toml", f'project.dependencies = ["a @ {EVIL}/a.zip"]') == f"({REFUSES})"
    assert survey(snapshot({path: MANIFEST}), NO_LIST) == []


@pytest.mark.parametrize("folder", ["tests", "packages/contemplate", "examples/app", "latest/app"])
def test_other_folders_are_refused(folder):
    assert verdict(f"{folder}/package.json", MANIFEST) == REFUSES


@pytest.mark.parametrize(
    ("root", "text", "name", "member"),
    [
        ("package.json", '{"workspaces": ["packages/*"]}', "package.json", MANIFEST),
        (
            "package.json",
            '{"workspaces": {"packages": ["./packages/**", "!**/fixtures/**"]}}',
            "package.json",
            MANIFEST,
        ),
        ("pnpm-workspace.yaml", "packages: ['packages/*/']", "package.json", MANIFEST),
        ("Cargo.toml", 'workspace.members = ["packages/*"]', "Cargo.toml", f'dependencies.a.git = "{EVIL}/a"'),
        (
            "pyproject.toml",
            'tool.uv.workspace.members = ["packages/*"]',
            "pyproject.toml",
            f'project.dependencies = ["a @ {EVIL}/a.zip"]',
        ),
        ("go.work", "use ./packages/template", "go.mod", "replace a.example/b => elsewhere.example/c v1.0.0"),
        ("package.json", '{"dependencies": {"a": "file:packages/template"}}', "package.json", MANIFEST),
        ("requirements.txt", "-r packages/template/requirements.txt", "requirements.txt", f"-i {EVIL}"),
    ],
)
def test_what_another_file_installs_from_is_no_sample(root, text, name, member):
    installed, fixture = {f"packages/template/{name}": member}, {f"packages/template/fixtures/a/{name}": member}
    assert codes(outcome({root: text}, {root: text, **installed}).findings) == REFUSES
    assert codes(outcome(installed, {root: text, **installed}).findings) == REFUSES
    assert codes(outcome({root: text}, {root: text, **fixture}).findings) == f"({REFUSES})"


def test_a_lockfile_among_samples_only_warns():
    assert verdict("tests/colours/expected/go.sum", "not Go's") == "(lockfile-unreadable)"
    assert verdict("tests/fixtures/package-lock.json", LOCK) == f"({REFUSES})"


def test_a_moved_manifest_introduces_nothing_unless_it_was_a_fixture():
    assert outcome({"a/package.json": MANIFEST}, {"b/package.json": MANIFEST}).findings == []
    assert codes(outcome({"fixtures/package.json": MANIFEST}, {"b/package.json": MANIFEST}).findings) == REFUSES


def test_a_manifest_locks_no_packages():
    assert outcome({}, {"package.json": MANIFEST}).dependencies.changes == ()


def test_init_trusts_what_a_manifest_names_and_starts_no_list_for_the_public_registry():
    files = {"Gemfile": f'source "{public("gem")}"', "package.json": MANIFEST}
    assert [source.prefix for source in survey(snapshot(files), NO_LIST)] == ["https://github.com/other/alpha/"]


def imported_by_edit(path, old, new):
    script = f"""
import sys
from types import SimpleNamespace as Fake
from forge_hooks.gate import Context
from forge_hooks.lockfiles.gate import check_change
from forge_hooks.policy.model import Policy
from forge_hooks.util.snapshot import MemorySnapshot
old, new = (MemorySnapshot({{{path!r}: text.encode()}}) for text in {(old, new)!r})
check_change(Fake(before=old, after=new, files=[Fake(path={path!r})]), Context(Policy()))
print(*sys.modules)
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def test_an_edit_to_other_fields_imports_no_rules():
    modules = imported_by_edit("package.json", MANIFEST, MANIFEST.replace("{", '{"version": "2.0.0",\n', 1))
    assert "forge_hooks.dependencies.manifests.node" in modules
    assert not {"forge_hooks.lockfiles.rules", "packageurl", "tomli", "yaml"} & set(modules)


def test_an_edit_to_another_file_imports_no_reader():
    packages = tuple(f"forge_hooks.dependencies.{name}" for name in ("formats", "manifests", "settings", "syntax"))
    packages += ("forge_hooks.lockfiles.rules", "yaml", "tomli", "packageurl")
    assert [name for name in imported_by_edit("app.py", "a", "b") if name.startswith(packages)] == []
