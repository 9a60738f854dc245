import json

import pytest

from tests.dependencies.formats.tiny import WRITERS
from tests.lockfiles.support import NPM, digest, npm_lock, package, public, sri, tarball
from tests.registry.support import (
    AGES,
    MALWARE,
    days_ago,
    locking,
    npm_document,
    osv_queries,
    publish,
    registries_for,
    serve_osv,
    verdict,
)
from tests.support import Repo


@pytest.mark.parametrize("name", WRITERS)
def test_every_javascript_format_is_verified(server, name):
    path, write = WRITERS[name]
    assert verdict({path: write(tarball("alpha"), sri("alpha"))}) == "package-not-found"
    publish(server, "alpha")
    # Yarn 2 and later hash a zip file of their own.
    expected = ("", "registry-mismatch") if name != "yarn berry" else ("(not-verified)", "(not-verified)")
    assert tuple(verdict({path: write(tarball("alpha"), sri(text))}) for text in ("alpha", "other")) == expected


def test_an_entry_with_no_address_is_looked_up_where_npm_would_look(home, monkeypatch):
    files = locking("@acme/ui", resolved=None)

    def asked():
        (url,) = registries_for(files)
        return url

    assert asked() == public("npm")
    Repo(home).write({".npmrc": f"registry={NPM}/home\n"})
    assert asked() == f"{NPM}/home"
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"{NPM}/variable/")
    assert asked() == f"{NPM}/variable"
    files[".npmrc"] = f"registry={NPM}/project/\n"
    assert asked() == f"{NPM}/project"
    files[".npmrc"] += f"@acme:registry={NPM}/scope/\n"
    assert asked() == f"{NPM}/scope"


@pytest.mark.parametrize(
    ("registry", "rest"),
    [
        (NPM, "@acme/ui/-/ui-1.0.0.tgz"),
        (f"{NPM}/groups/a%2Fb/-/packages/npm", "@acme/ui/-/@acme/ui-1.0.0.tgz"),
        (f"{NPM}/api/packages/acme/npm", "%40acme%2Fui/-/1.0.0/ui-1.0.0.tgz"),
        (NPM, "download/@acme/ui/1.0.0/0123abcd"),
    ],
)
def test_the_registry_is_what_precedes_the_name_in_the_tarballs_address(home, registry, rest):
    assert registries_for(locking("@acme/ui", resolved=f"{registry}/{rest}")) == [registry]


def test_an_alias_is_looked_up_under_its_real_name(server):
    publish(server, "alpha")
    files = locking("short", name="alpha", resolved=tarball("alpha"), integrity=sri("alpha"))
    assert "package-not-found" not in verdict(files)
    assert server.urls == [f"{NPM}/alpha"]


@pytest.mark.parametrize(
    ("integrity", "expected"),
    [
        (sri("alpha", "sha1"), ""),
        (sri("other", "sha1"), "registry-mismatch"),
        (f"{sri('alpha', 'sha1')} {sri('other')}", "(not-verified)"),
    ],
)
def test_a_version_that_has_only_a_sha1(server, integrity, expected):
    publish(server, "alpha", dist={"shasum": digest("alpha", "sha1")})
    assert verdict(locking("alpha", integrity=integrity)).replace("(integrity-weak)", "").strip() == expected


def test_a_removed_version_or_package_is_not_found(server):
    server.pages[f"{NPM}/alpha"] = npm_document("alpha", {"1.0.0": 90, "2.0.0": 80})
    del server.pages[f"{NPM}/alpha"]["versions"]["1.0.0"]
    server.pages[f"{NPM}/beta"] = {"name": "beta", "time": {"unpublished": {"versions": ["1.0.0"]}}}
    assert verdict(locking("alpha"), AGES) == verdict(locking("beta"), AGES) == "package-not-found"


def test_a_publishers_own_fields_do_not_confuse_the_reader(server):
    server.pages[f"{NPM}/alpha"] = npm_document("alpha", versions={"node": "20"}) | {"dist": {}}
    assert verdict(locking("alpha")) == ""


def test_a_bundled_package_need_not_be_published_but_may_not_be_malware(server):
    publish(server, "alpha")
    parent = package("alpha", bundleDependencies=["inner"])
    lock = npm_lock({"alpha": parent, "alpha/node_modules/inner": {"version": "1.0.0", "inBundle": True}})
    assert verdict({"package-lock.json": lock}) == "(not-verified)"
    serve_osv(server, {"inner": ["MAL-1"]})
    assert verdict({"package-lock.json": lock}, MALWARE) == "(not-verified) package-malicious"


def test_jsr_has_its_metadata_above_the_folder_of_its_tarballs(home):
    assert registries_for(locking("@jsr/a__b", resolved=f"{NPM}/~/11/@jsr/a__b/1.0.0.tgz")) == [NPM]


@pytest.mark.parametrize(("still_listed", "expected"), [({}, "package-too-new"), ({"0.1.0": 900}, "")])
def test_a_name_that_was_taken_again_is_as_old_as_its_oldest_version(server, still_listed, expected):
    server.pages[f"{NPM}/alpha"] = document = npm_document("alpha", {"1.0.0": 5} | still_listed)
    document["time"] |= {"created": days_ago(900), "0.1.0": days_ago(900)}
    assert verdict(locking("alpha"), AGES) == expected


@pytest.mark.parametrize(("key", "version"), [("@acme/ui", "1.0.0"), ("other", "7.0.0")])
def test_a_package_that_is_asked_for_by_its_tarballs_address_is_still_the_registrys(server, key, version):
    publish(server, "@acme/ui", {"1.0.0": 0})
    serve_osv(server, {"@acme/ui": ["MAL-1"]})
    address = tarball("@acme/ui")
    entry = {"version": version, "resolved": address, "integrity": sri("@acme/ui")}
    packages = {"": {"dependencies": {key: address}}, f"node_modules/{key}": entry}
    files = {"package.json": json.dumps(packages[""])}
    files["package-lock.json"] = json.dumps({"lockfileVersion": 3, "packages": packages})
    assert {"package-malicious", "version-too-new"} <= set(verdict(files, f"{MALWARE}\n{AGES}").split())
    assert osv_queries(server) == [("npm", "@acme/ui", "1.0.0")]


def test_pnpms_hash_of_the_uncompressed_tar_is_not_compared(server):
    publish(server, "alpha")
    resolution = f"{{integrity: {sri('tar')}, tarball: {tarball('alpha')}}}"
    lock = f"lockfileVersion: '9.0'\npackages:\n  alpha@1.0.0:\n    resolution: {resolution}\n"
    assert verdict({"pnpm-lock.yaml": lock}) == "registry-mismatch"
    assert verdict({"pnpm-lock.yaml": f"{lock}settings:\n  integrityTarget: tar\n"}) == "(not-verified)"
