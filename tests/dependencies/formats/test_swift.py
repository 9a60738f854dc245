"""Package.resolved, and SwiftPM's mirrors and registries."""

import json

import pytest

from forge_hooks.lockfiles.survey import survey
from tests.dependencies.formats.git_samples import commit, pin, resolved
from tests.lockfiles.support import EVIL, NO_LIST, audited, change, outcome, snapshot, verdict

PATH = "Package.resolved"
OTHER = "https://github.com/other"
SAMPLE = resolved(pin("alpha"), pin("beta", "", branch="main"))


def version_1(owner="https://github.com/acme"):
    state = {"branch": None, "revision": commit("alpha1.0.0"), "version": "1.0.0"}
    pins = [{"package": "AlphaKit", "repositoryURL": f"{owner}/Alpha", "state": state}]
    return json.dumps({"object": {"pins": pins}, "version": 1})


@pytest.mark.parametrize(
    ("new", "with_list", "with_no_list"),
    [
        (pin("alpha", "1.1.0"), "", ""),
        (pin("alpha", owner="git@github.com:acme"), "", ""),
        (pin("alpha", revision=commit("moved tag")), "integrity-changed", "integrity-changed"),
        (pin("alpha", owner=OTHER), "(source-changed) source-not-allowed", "(source-changed) source-not-allowed"),
        (pin("alpha", "2.0.0", revision="main"), "source-unpinned", "source-unpinned"),
        (pin("gamma", owner="http://github.com/acme"), "source-insecure", "source-insecure"),
        (pin("gamma", owner="/Users/me"), "source-outside-repo", "source-outside-repo"),
        (pin("gamma", owner=EVIL), "source-not-allowed", "source-not-allowed"),
        ({**pin("gamma"), "identity": "delta"}, "source-mismatch", "source-mismatch"),
        ({"identity": "acme.alpha", "kind": "registry", "location": "", "state": {"version": "1.0.0"}}, "", ""),
    ],
)
def test_a_changed_pin(new, with_list, with_no_list):
    assert change(PATH, SAMPLE, resolved(new)) == with_list
    assert change(PATH, SAMPLE, resolved(new), NO_LIST) == with_no_list


def test_a_branch_may_move():
    assert change(PATH, SAMPLE, resolved(pin("beta", "", branch="main", revision=commit("later")))) == ""


def test_version_1_names_its_packages_as_later_versions_do():
    upgrade = outcome({PATH: version_1()}, {PATH: resolved(pin("alpha"))})
    assert upgrade.findings == []
    assert [each.kind for each in upgrade.dependencies.changes if each.kind != "changed"] == []
    assert verdict(PATH, version_1(EVIL)) == "source-not-allowed"


def test_the_fix_and_init_trust_the_owner():
    files = {f"App.xcworkspace/xcshareddata/swiftpm/{PATH}": resolved(pin("a", owner=OTHER), pin("b", owner=OTHER))}
    assert audited(files)[0].fix.endswith(f"forge-hooks allow {OTHER}/")
    assert [(source.prefix, source.packages) for source in survey(snapshot(files), NO_LIST)] == [(f"{OTHER}/", 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (resolved(version=4), "its format version, 4, is newer"),
        ('{"pins": []}', "its format version is missing"),
        (resolved({"identity": "alpha"}), "a pin has no location"),
        ('{"version": 2, "pins": [1]}', "pins is not a list of tables"),
        (f"<<<<<<< HEAD\n{SAMPLE}", "merge conflict markers"),
        ("[" * 1000, "nested more than"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_checked_names_the_cause(text, cause):
    assert cause in audited({PATH: text})[0].message


@pytest.mark.parametrize(
    ("path", "settings", "expected"),
    [
        (".swiftpm/configuration/mirrors.json", {"object": [{"mirror": f"{EVIL}/a.git"}]}, "source-not-allowed"),
        (".swiftpm/config", {"object": [{"mirror": "https://github.com/acme/a.git"}]}, ""),
        ("a/swiftpm/configuration/registries.json", {"registries": {"[default]": {"url": EVIL}}}, "source-not-allowed"),
        ("configuration/registries.json", {"registries": {"[default]": {"url": EVIL}}}, ""),
    ],
)
def test_settings(path, settings, expected):
    assert verdict(path, json.dumps({**settings, "version": 1})) == expected


def test_a_move_that_another_lockfile_has_made_is_not_reported_again():
    moved = resolved(pin("alpha", owner=OTHER))
    base = {PATH: resolved(pin("alpha")), f"app/{PATH}": moved}
    assert outcome(base, {**base, PATH: moved}, NO_LIST).findings == []
