"""flake.lock, and the binary caches that Nix's settings name."""

import json

import pytest

from tests.dependencies.formats.git_samples import commit, flake, node, url_node
from tests.lockfiles.support import COMMIT, EVIL, NO_LIST, NPM, audited, change, outcome, sri, verdict

PATH = "flake.lock"
SAMPLE = flake(alpha=node("alpha"))
MISMATCH, NOT_ALLOWED = "source-mismatch", "source-not-allowed"


def locked_as(**locked):
    alpha = node("alpha")
    return {**alpha, "locked": {**alpha["locked"], **locked}}


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [
        (node("alpha", "2"), ""),
        (locked_as(owner="ACME"), ""),
        (locked_as(narHash=sri("other", "sha256")), "integrity-changed"),
        (locked_as(narHash=sri("other", "sha256"), submodules=True), ""),
        (locked_as(narHash=None), "integrity-changed integrity-missing"),
        (locked_as(narHash="sha256-short", rev=commit("2")), "integrity-malformed"),
        (locked_as(rev="main"), "source-unpinned"),
        (locked_as(owner="other"), f"(source-changed) {MISMATCH} source-not-allowed"),
        (locked_as(host="forge.example"), f"(source-changed) {MISMATCH} source-not-allowed"),
        (locked_as(type="tarball", url=f"{EVIL}/a.tar.gz"), f"(source-changed) {MISMATCH} source-not-allowed"),
        (locked_as(type="tarball", url="flake:alpha"), "source-malformed"),
        ({**node("alpha"), "original": {**node("alpha")["original"], "rev": commit("x")}}, MISMATCH),
        ({**node("alpha"), "original": {"type": "indirect", "id": "alpha"}}, ""),
        ({**node("alpha"), "info": {"owner": "other"}}, f"(source-changed) {MISMATCH} source-not-allowed"),
        (node("alpha", owner="other"), "(source-changed) source-not-allowed"),
        (url_node("git", "ssh://git@github.com/acme/alpha.git", rev=commit("2")), ""),
        ({"locked": {"type": "path", "path": "./sub"}}, ""),
        ({"locked": {"type": "path", "path": "../sub"}}, "source-outside-repo"),
        (locked_as(type="path", path="/nix/store/abc-source"), "(source-outside-repo)"),
    ],
)
def test_a_changed_input_with_no_list(alpha, expected):
    assert change(PATH, SAMPLE, flake(alpha=alpha), NO_LIST) == expected


def test_a_list_names_owners_and_hosts():
    assert verdict(PATH, SAMPLE) == ""
    assert verdict(PATH, flake(alpha=node("alpha", owner="other"))) == NOT_ALLOWED
    assert verdict(PATH, flake(alpha=url_node("tarball", f"{EVIL}/a.tar.gz"))) == NOT_ALLOWED
    assert verdict(PATH, flake(alpha=url_node("tarball", "https://releases.nixos.org/nixos/1.0/a.tar.xz"))) == ""


def test_an_address_with_no_revision_may_serve_new_content():
    old, new = (flake(alpha=url_node("file", f"{NPM}/latest.json", seed)) for seed in "12")
    assert change(PATH, old, new) == ""


def test_renumbered_nodes_and_followed_inputs_change_nothing():
    def lock(key):
        return flake(alpha=node("alpha", inputs={"lib": key, "self": []}), **{key: node("lib")})

    result = outcome({PATH: lock("lib")}, {PATH: lock("lib_2")})
    assert (result.findings, result.dependencies.changes) == ([], ())


def test_a_folder_of_another_input_is_not_outside_the_repository():
    part = {"locked": {"type": "path", "path": "../part"}}
    assert verdict(PATH, flake(alpha=node("alpha", inputs={"part": "part"}), part=part)) == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (flake(8), "its format version, 8, is newer"),
        (flake(4), "its format version, 4, is older"),
        (flake(alpha={}), "the input alpha is not locked"),
        (flake(alpha=node("alpha", inputs={"lib": "gone"})), "the input lib has no node"),
        ('{"version": 7}', "its root is not one of its nodes"),
        (SAMPLE[:100], "not valid JSON"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_checked_names_the_cause(text, cause):
    assert cause in audited({PATH: text})[0].message


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("nix.conf", f"# substituters = {EVIL}\nextra-substituters = https://cache.nixos.org {EVIL}\n", [2]),
        ("nix.conf", "substituters = ssh-ng://npm.example\nextra-substituters = ssh-ng://elsewhere.example", [2]),
        ("flake.nix", f'{{\n nixConfig.extra-substituters = [\n "{NPM}"\n "{EVIL}" ];\n}}', [4]),
        ("flake.nix", f'{{ nixConfig = {{\n a = "}}"; # }}\n "flake-registry" = "{EVIL}/r.json";\n }}; }}', [3]),
        ("flake.nix", f'{{ nixConfig = {{ /* substituters = "{EVIL}"; */ }};\n nix.substituters = "{EVIL}"; }}', []),
    ],
)
def test_settings(path, text, lines):
    assert [finding.line for finding in audited({path: text}) if finding.code == NOT_ALLOWED] == lines


def test_a_cache_in_a_bucket_needs_an_exception():
    [finding] = audited({"nix.conf": "substituters = s3://bucket?region=a"})
    assert finding.code == "source-malformed"
    assert "lockfiles.except" in finding.fix


@pytest.mark.parametrize(("owner", "expected"), [("NixOS", ""), ("nixos", ""), ("stranger", "source-not-allowed")])
def test_nixpkgs_is_public(owner, expected):
    assert change(PATH, "", flake(nixpkgs=node("nixpkgs", owner=owner))) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"archive/{COMMIT}.tar.gz", "integrity-changed"),
        (f"archive?sha={COMMIT}", "integrity-changed"),
        ("main.zip", ""),
    ],
)
def test_only_the_archive_of_one_commit_must_keep_its_hash(path, expected):
    def lock(seed):
        wanted = {"type": "tarball", "url": f"https://files.example/lib/{path}"}
        node = {"original": wanted, "locked": wanted | {"narHash": sri(seed, "sha256")}}
        return json.dumps({"version": 7, "root": "root", "nodes": {"root": {"inputs": {"lib": "lib"}}, "lib": node}})

    assert change("flake.lock", lock("a"), lock("b")) == expected
