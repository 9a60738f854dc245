"""A lockfile that goes while its manifest stays."""

import shlex

import pytest

from forge_hooks.policy.model import ExceptEntry
from forge_hooks.util.globs import Globs
from tests.dependencies.formats.examples import GRADLE_LOCK, GRADLE_VERIFICATION
from tests.lockfiles.support import POLICY, codes, npm_lock, outcome, package, yarn_lock

LOCK, YARN = npm_lock({"alpha": package("alpha")}), yarn_lock(["alpha"])
MANIFEST = {"app/package.json": "{}"}
BASE = {**MANIFEST, "app/package-lock.json": LOCK}
UV = 'version = 1\n[[package]]\nname = "a"\nversion = "1"\nsource.registry = "https://index.example/simple"\n'
GEMS = "GEM\n  remote: https://index.example/\n  specs:\n    a (1.0)\n"
REMOVED = "lockfile-removed"


@pytest.mark.parametrize(
    ("kept", "after", "expected"),
    [
        ({}, MANIFEST, REMOVED),
        ({}, {**MANIFEST, "app/package-lock.json": "\n"}, REMOVED),
        ({}, {**MANIFEST, "app/yarn.lock": ""}, REMOVED),
        ({}, {**MANIFEST, "other/yarn.lock": YARN}, REMOVED),
        ({"yarn.lock": YARN}, MANIFEST, REMOVED),
        ({}, {}, ""),
        ({}, {**MANIFEST, "app/yarn.lock": YARN}, ""),
        ({}, {**MANIFEST, "yarn.lock": YARN}, ""),
        ({"app/yarn.lock": YARN}, MANIFEST, ""),
    ],
)
def test_what_takes_the_place_of_a_lockfile(kept, after, expected):
    assert codes(outcome({**BASE, **kept}, {**after, **kept}).findings) == expected


def test_the_finding_names_both_files_and_no_line():
    [finding] = outcome(BASE, MANIFEST).findings
    assert (finding.path, finding.line) == ("app/package-lock.json", None)
    assert finding.message.startswith("app/package-lock.json is removed while package.json stays")


@pytest.mark.parametrize("folder", ["{a,b}", "!app"])
def test_the_suggested_exception_matches_a_path_with_glob_characters(folder):
    manifest = {f"{folder}/package.json": "{}"}
    [finding] = outcome({**manifest, f"{folder}/package-lock.json": LOCK}, manifest).findings
    words = shlex.split(finding.remedy.command)
    assert Globs((words[words.index("--path") + 1],)).matches(finding.path)


def test_gradles_locks_do_not_take_the_place_of_its_hashes():
    build = {"settings.gradle.kts": ""}
    assert codes(outcome(build | dict([GRADLE_VERIFICATION]), build | dict([GRADLE_LOCK])).findings) == REMOVED


@pytest.mark.parametrize(
    ("manifest", "main", "other", "text"),
    [
        ("build.gradle", "gradle.lockfile", "buildscript-gradle.lockfile", GRADLE_LOCK.text),
        ("pyproject.toml", "uv.lock", "tool.py.lock", UV),
        ("Gemfile", "Gemfile.lock", "Gemfile.next.lock", GEMS),
    ],
)
def test_a_second_lockfile_of_the_same_format_does_not_take_the_place_of_the_main_one(manifest, main, other, text):
    only_main, only_other = {manifest: "", main: text}, {manifest: "", other: text}
    assert codes(outcome(only_main | only_other, only_other).findings) == REMOVED
    assert codes(outcome(only_main | only_other, only_main).findings) == ""
    assert codes(outcome(only_main, only_other).findings) == "", "a rename"


def test_a_scripts_lockfile_does_not_take_the_place_of_another_package_managers():
    kept = {"pyproject.toml": "", "tool.py.lock": UV}
    assert codes(outcome(kept | {"poetry.lock": '[[package]]\nname = "a"\nversion = "1"\n'}, kept).findings) == REMOVED


def test_nuget_reads_the_lockfile_that_is_named_for_the_project():
    text = '{"version": 1, "dependencies": {}}'
    kept = {"app.csproj": "", "packages.app.lock.json": text}
    assert outcome(kept | {"packages.lock.json": text}, kept).findings == []


@pytest.mark.parametrize("left", [{}, {"package-lock.json": ""}, {"package-lock.json": npm_lock({})}])
def test_a_lockfile_may_go_only_with_the_last_dependency(left):
    manifest = {"package.json": '{"dependencies": {"alpha": "1"}}'}
    before = manifest | {"package-lock.json": LOCK}
    assert codes(outcome(before, manifest | left).findings) == REMOVED
    assert codes(outcome(before, {"package.json": "{}"} | left).findings) == ""


def test_a_workspace_takes_the_place_of_its_members_lockfile():
    root = {"package-lock.json": npm_lock({"alpha": package("alpha"), "app": {"resolved": "app", "link": True}})}
    assert outcome(BASE | root, MANIFEST | root).findings == []


def test_compiled_requirements_are_a_lockfile():
    source = {"requirements.in": "a\n"}
    assert codes(outcome(source | {"requirements.txt": "a==1\n"}, source).findings) == REMOVED


def test_a_merge_does_not_repeat_it():
    assert outcome(BASE, MANIFEST, merged=[MANIFEST]).findings == []


def test_the_policy_can_silence_it():
    assert outcome(BASE, MANIFEST, POLICY._replace(ignore=("app/**",))).findings == []
    assert outcome(BASE, MANIFEST, POLICY._replace(exceptions=(ExceptEntry(code="lockfile-removed"),))).findings == []


def test_the_suggested_exception_works_and_ends(repo):
    repo.commit({"package.json": '{"dependencies": {"alpha": "1"}}', "package-lock.json": LOCK})
    repo.git("rm", "package-lock.json")
    [finding] = repo.check().json["findings"]
    assert "--until" in finding["fix"]
    repo.forge_ok(*shlex.split(finding["fix"].partition("run: forge-hooks ")[2]))
    repo.git("add", "forge-hooks.toml")
    repo.git("commit", "-m", "policy", "forge-hooks.toml")
    assert repo.check().code == 0
