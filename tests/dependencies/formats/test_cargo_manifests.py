"""A crate may lose its registry source if the workspace has it, whatever its folder is called."""

import pytest

from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.util.snapshot import MemorySnapshot
from tests.dependencies.formats.samples import CRATES
from tests.lockfiles.support import codes, digest, outcome, verdict

CHANGED = "integrity-changed"
LOCAL = '[[package]]\nname = "alpha"\nversion = "1.0.0"\n'
FROM_REGISTRY = f'{LOCAL}source = "{CRATES}"\nchecksum = "{digest()}"\n'


def verdict_on_losing_the_source(root, files):
    after = {f"{root}Cargo.lock": LOCAL, **files}
    return codes(outcome({f"{root}Cargo.lock": FROM_REGISTRY}, after).findings)


@pytest.mark.parametrize("root", ["", "rust/"])
@pytest.mark.parametrize(
    ("workspace", "folder", "expected"),
    [
        ('members = ["crates/*"]', "crates/first_letter", ""),
        ('members = ["./*/"]', "x", ""),
        ('members = ["libs/*/*"]', "libs/text/x", ""),
        ('members = ["libs/**"]', "libs/text/x", ""),
        ('members = ["day-??"]', "day-01", ""),
        ('members = ["v[0-9]"]', "v2", ""),
        ('members = ["crates/*"]', "examples/alpha", CHANGED),
        ('members = ["crates/*"]', "crates/x/fixtures", CHANGED),
        ('members = ["crates/*"]\nexclude = ["crates/alpha"]', "crates/alpha", CHANGED),
        ('members = ["crates/alpha"]\nexclude = ["crates"]', "crates/alpha", ""),
    ],
)
def test_member_patterns_are_matched_against_the_tree(root, workspace, folder, expected):
    files = {f"{root}Cargo.toml": f"[workspace]\n{workspace}", f"{root}{folder}/Cargo.toml": 'package.name = "alpha"'}
    assert verdict_on_losing_the_source(root, files) == expected


@pytest.mark.parametrize(("path", "expected"), [("../../vendor/a", ""), ("../../../a", "source-outside-repo")])
def test_a_matched_members_path_dependencies_are_followed(path, expected):
    files = {"Cargo.toml": 'workspace.members = ["apps/*"]', "apps/x/Cargo.toml": f'dependencies.alpha.path = "{path}"'}
    assert verdict_on_losing_the_source("", files) == expected


@pytest.mark.parametrize("settings", [".cargo/config.toml", "rust/.cargo/config"])
def test_a_patch_may_be_in_any_settings_file_that_cargo_reads(settings):
    assert verdict_on_losing_the_source("rust/", {settings: 'patch.crates-io.alpha.path = "a"'}) == ""


def test_the_nearest_settings_file_decides_where_a_patched_crate_is():
    patches = {".cargo/config.toml": "far", "rust/.cargo/config": "near"}
    files = {path: f'patch.crates-io.alpha.path = "{folder}"' for path, folder in patches.items()}
    snapshot = MemorySnapshot({path: text.encode() for path, text in (files | {"rust/Cargo.lock": LOCAL}).items()})
    (crate,) = read_lockfile(snapshot, "rust/Cargo.lock").artifacts
    assert crate.address.endswith("near")


@pytest.mark.parametrize(
    ("reference", "expected"),
    [("alpha 1.0.0 (SOURCE)", ""), ("alpha 1.0.0", "integrity-missing"), ("alpha", "integrity-missing")],
)
def test_a_short_reference_makes_cargo_discard_the_checksums_of_version_1(reference, expected):
    text = f"""
    package = [
        {{ name = "app", version = "1.0.0", dependencies = ["{reference}"] }},
        {{ name = "alpha", version = "1.0.0", source = "SOURCE" }},
    ]
    metadata."checksum alpha 1.0.0 (SOURCE)" = "{digest()}"
    """
    assert verdict("Cargo.lock", text.replace("SOURCE", "registry+https://index.example/")) == expected
