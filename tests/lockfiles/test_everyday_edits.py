"""Edits that package managers and merges really make to a lockfile, from the base to the verdict."""

import json

import pytest

from forge_hooks.policy.model import LockfilePolicy
from tests.dependencies.formats.samples import SAMPLES
from tests.lockfiles.support import COMMIT, FILES, INDEX, NPM, change, npm_lock, package, sri, verdict

LOCK = "package-lock.json"


def test_an_npm_entry_that_loses_its_address_and_its_hash_is_refused():
    bare = package("left", resolved=None, integrity=None)
    assert "integrity-changed" in change(LOCK, npm_lock({"left": package("left")}), npm_lock({"left": bare})).split()


@pytest.mark.parametrize(
    ("folder", "expected"), [("stable", ""), ("nightly", "source-not-allowed"), ("stable-old", "source-not-allowed")]
)
def test_an_allowed_path_does_not_allow_the_rest_of_its_host(folder, expected):
    lock = npm_lock({"left": package("left", "1.0.0", f"{NPM}/{folder}")})
    assert verdict(LOCK, lock, LockfilePolicy(allow=(f"{NPM}/stable/",))) == expected


@pytest.mark.parametrize(("owner", "expected"), [("acme", ""), ("stranger", "source-not-allowed")])
def test_npms_git_shorthand_is_an_address(owner, expected):
    entry = {"version": "1.0.0", "resolved": f"github:{owner}/left#{COMMIT}"}
    assert verdict(LOCK, npm_lock({"left": entry})) == expected


def test_npm_1_writes_a_vendored_tarball_as_the_version():
    entry = {"version": "file:third-party/left-1.0.0.tgz", "integrity": sri("left")}
    assert verdict(LOCK, json.dumps({"lockfileVersion": 1, "dependencies": {"left": entry}})) == ""


def test_an_unresolved_merge_is_unreadable():
    clean = npm_lock({"left": package("left")})
    ours = '      "version": "1.0.0",\n'
    conflict = f"<<<<<<< HEAD\n{ours}=======\n{ours.replace('1.0.0', '1.1.0')}>>>>>>> topic\n"
    assert change(LOCK, clean, clean.replace(ours, conflict)) == "lockfile-unreadable"


def test_a_yarn_project_may_have_no_dependencies():
    assert verdict("yarn.lock", "# yarn lockfile v1\n\n\n") == ""


def test_a_developers_own_proxy_in_a_uv_lock_is_refused():
    path, text = SAMPLES["uv"]
    proxied = text.replace(INDEX, "http://localhost:8081/simple").replace(FILES, "http://localhost:8081/files")
    assert "source-not-allowed" in change(path, text, proxied).split()


def test_a_composer_upgrade_from_a_repository_that_serves_no_hashes_passes():
    def lock(version):
        dist = {"type": "zip", "url": f"{FILES}/skin.{version}.zip"}
        return json.dumps({"packages": [{"name": "shop/skin", "version": version, "dist": dist}]})

    assert change("composer.lock", lock("4.0"), lock("4.1")) == ""
