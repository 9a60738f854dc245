"""What `init` writes for the registry check, and who hears of a package afterwards."""

import pytest
import tomli

from forge_hooks.lockfiles import trust
from forge_hooks.lockfiles.registry_survey import survey_registries
from forge_hooks.registry import osv
from forge_hooks.util.addresses import parse_prefix
from tests.lockfiles.support import INDEX, NO_LIST, NPM, npm_lock, package, public, snapshot, yarn_lock
from tests.registry.support import ALLOW, MALWARE, OSV, findings, locking, osv_queries, publish, serve_osv, verdict

DEFAULTS = {"min_age": "1d", "min_package_age": "30d", "malware": True}
ALIAS = "https://alias.example"
MANY = [f"{word}-lib" for word in ("a", "b", "c", "d", "e", "f")]


def verify_table(repo):
    return tomli.loads(repo.read("forge-hooks.toml")).get("lockfiles", {}).get("verify")


def mixed(public_names, other_names):
    packages = {name: package(name, "1.0.0", public("npm")) for name in public_names}
    return {"package-lock.json": npm_lock(packages | {name: package(name) for name in other_names})}


@pytest.mark.parametrize("env", [{}, {"FORGE_HOOKS_OFFLINE": "1"}])
def test_init_turns_the_check_on_and_asks_nobody(server, repo, env):
    repo.commit(mixed(["alpha"], ["@acme/ui"]))
    assert "OSV" in repo.forge_ok("init", env=env).out
    assert (verify_table(repo), server.urls) == (DEFAULTS | {"internal": ["@acme/*"]}, [])
    assert "\n\n[scope]\n" in repo.read("forge-hooks.toml")


def test_offline_leaves_the_table_out_and_only_verify_adds_it_later(server, repo):
    repo.forge_ok("init", "--offline")
    repo.forge_ok("init")
    assert verify_table(repo) is None
    repo.commit()
    assert "forge-hooks init --verify" in repo.forge_ok("doctor").out
    repo.forge_ok("init", "--verify")
    assert verify_table(repo) == DEFAULTS
    assert repo.forge("init", "--verify", "--offline").code == 2


@pytest.mark.parametrize(
    ("files", "internal"),
    [
        (mixed(["alpha"], ["@acme/ui", "acme-utils"]), ["@acme/*", "acme-utils"]),
        (mixed(["@acme/open"], ["@acme/ui"]), ["@acme/ui"]),
        (mixed([], ["@acme/ui"]), ["@acme/*"]),
        (mixed([], ["alpha", "@types/node"]), []),
        (mixed(["alpha"], MANY), []),
        (mixed(["alpha"], ["beta"]) | {".npmrc": f"registry={NPM}/\n"}, []),
        (mixed([], ["alpha", "@acme/ui"]) | {".npmrc": f"@acme:registry={NPM}/\n"}, ["@acme/*"]),
        ({".npmrc": f"registry={NPM}/\n@types:registry={NPM}/\n@x:registry={public('npm')}\n"}, []),
        ({"yarn.lock": yarn_lock(["alpha"], ALIAS) + yarn_lock(["@acme/ui"])}, ["@acme/*"]),
        ({"yarn.lock": yarn_lock(["alpha"], ALIAS) + yarn_lock(["beta"], public("npm"))}, []),
        ({"requirements.txt": f"-i {INDEX}\nalpha==1.0\n"}, []),
        (
            {"pyproject.toml": f'[tool.uv]\nsources.acme.index = "a"\nindex = [{{name = "a", url = "{INDEX}"}}]'},
            ["acme"],
        ),
        ({"tests/fixtures/.npmrc": f"@types:registry={NPM}/\n"}, []),
    ],
)
def test_only_a_private_registrys_packages_are_internal(home, files, internal):
    assert survey_registries(snapshot(files), NO_LIST).internal == internal


@pytest.mark.parametrize(
    ("patterns", "internal"),
    [
        ("git.example/acme/", ["git.example/acme"]),
        ("*.example,git.example/[ab]*", ["*.example/**", "git.example/?*", "git.example/?*/**"]),
        ("*", ["git.example/acme/a"]),
    ],
)
def test_goprivates_patterns_are_internal(home, monkeypatch, patterns, internal):
    monkeypatch.setenv("GOPRIVATE", patterns)
    assert survey_registries(snapshot({"go.sum": "git.example/acme/a v1.0.0 h1:x\n"}), NO_LIST).internal == internal
    assert survey_registries(snapshot(locking("alpha")), NO_LIST).internal == []


@pytest.mark.parametrize("patterns", ["git.example/acme", "*.example", "git.example", "git.example/a*"])
def test_a_machine_without_goprivate_names_no_new_private_module(server, monkeypatch, patterns):
    monkeypatch.setenv("GOPRIVATE", patterns)
    internal = survey_registries(snapshot({"go.mod": "module git.example/acme/app\n"}), NO_LIST).internal
    monkeypatch.delenv("GOPRIVATE")
    files = {"go.mod": "require git.example/acme/new/v2 v2.0.0\n"}
    assert (verdict(files, f"{MALWARE}\ninternal = {internal}"), server.urls) == ("(not-verified)", [])


@pytest.fixture
def public_services(server, monkeypatch):
    """Gives the public registry and the public OSV addresses that the test's server answers for."""
    monkeypatch.setattr(trust, "_public_registries", lambda *_: (parse_prefix("https://public.example/"),))
    monkeypatch.setattr(osv, "PUBLIC_API", OSV)
    serve_osv(server, {"alpha": ["MAL-1"]})
    publish(server, "alpha", host="https://public.example")
    publish(server, "alpha")


@pytest.mark.usefixtures("public_services")
def test_the_public_osv_hears_only_of_public_packages_and_mirrors(server):
    (finding,) = findings(locking("alpha"), "malware = true")
    assert (finding.code, "`mirrors`" in finding.message, osv_queries(server)) == ("not-verified", True, [])
    assert verdict(locking("alpha"), f'malware = true\nmirrors = ["{NPM}"]') == "package-malicious"
    assert verdict(locking("alpha", host="https://public.example"), "malware = true") == "package-malicious"


@pytest.mark.usefixtures("public_services")
def test_of_several_indexes_the_one_that_has_the_package_decides_what_osv_hears(server):
    for index, name in ((INDEX, "acme"), ("https://public.example/simple", "alpha")):
        server.pages[f"{index}/{name}/"] = {"files": [{"filename": f"{name}-1.0.tar.gz"}]}
    files = {"requirements.txt": f"--extra-index-url {INDEX}\nacme==1.0\nalpha\n"}
    assert verdict(files, "malware = true") == "(not-verified) package-malicious"
    assert osv_queries(server) == [("PyPI", "alpha", "1.0")]


@pytest.mark.usefixtures("public_services")
def test_the_public_registry_is_asked_in_place_of_its_file_host(server):
    files = {"yarn.lock": yarn_lock(["alpha"], ALIAS)}
    assert survey_registries(snapshot(files), NO_LIST).file_hosts == [f"{ALIAS}/"]
    after_init = (f'malware = true\nmirrors = ["{ALIAS}/"]', f'allow = ["{ALIAS}/"]')
    assert verdict(files, *after_init) == "package-malicious"
    assert verdict(files, "malware = true", "") == "(source-assumed) package-malicious"
    assert [url for url in server.urls if not url.startswith(OSV)] == ["https://public.example/alpha"]


@pytest.mark.usefixtures("public_services")
def test_a_registry_that_the_settings_name_is_no_file_host(server):
    files = {"yarn.lock": yarn_lock(["alpha"]), ".npmrc": f"registry={NPM}/\n"}
    assert survey_registries(snapshot(files), NO_LIST).file_hosts == []
    assert verdict(files, f'mirrors = ["{NPM}"]', ALLOW) == ""
    assert server.urls == [f"{NPM}/alpha"]


def test_verify_adds_the_malware_check_to_a_table_that_lacks_it(repo):
    repo.commit({"forge-hooks.toml": 'version = 1\n[lockfiles.verify]\nmin_age = "3d"\n'})
    repo.forge_ok("init", "--verify", "--no-install")
    assert verify_table(repo) == {"min_age": "3d", "malware": True}


@pytest.mark.usefixtures("public_services")
def test_a_public_package_is_still_public_when_npm_fetches_it_from_a_mirror(server, home):
    (home / ".npmrc").write_text(f"registry={NPM}/\n")
    files = locking("alpha", host="https://public.example")
    assert verdict(files, "malware = true") == "package-malicious"
    assert [url for url in server.urls if not url.startswith(OSV)] == [f"{NPM}/alpha"]
    assert survey_registries(snapshot(files), NO_LIST).internal == []
