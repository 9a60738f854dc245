"""A name that a change adds to a manifest is asked about, unless something else says where it comes from."""

import json

import pytest

from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.lockfiles import trust
from forge_hooks.util.addresses import parse_prefix
from tests.lockfiles.support import EVIL, INDEX, NPM, snapshot
from tests.registry.support import AGES, MALWARE, locking, publish, serve_osv, verdict

NPMRC = {".npmrc": f"registry={NPM}/\n"}
GEMS = "https://gems.example"
CRATES = "https://crates.example/index"
UV_INDEX = f'[[tool.uv.index]]\nname = "own"\nurl = "{INDEX}"\n'
CARGO_REPLACED = f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{CRATES}/"\n'


def package_json(dependencies, **fields):
    return json.dumps({"dependencies": dependencies, **fields})


@pytest.mark.parametrize(
    ("path", "text", "settings", "url"),
    [
        ("web/package.json", package_json({"made-up": "^1"}), NPMRC, f"{NPM}/made-up"),
        (
            "package.json",
            package_json({"a": "npm:made-up@1"}),
            {".yarnrc.yml": f"npmRegistryServer: {NPM}"},
            f"{NPM}/made-up",
        ),
        ("pnpm-workspace.yaml", "catalog:\n  made-up: ^1\n", NPMRC, f"{NPM}/made-up"),
        (
            "pyproject.toml",
            f'[project]\ndependencies = ["Made_Up[x]>=1"]\n{UV_INDEX}default = true',
            {},
            f"{INDEX}/made-up/",
        ),
        (
            "pyproject.toml",
            f'dependency-groups.a = ["made-up"]\ntool.uv.sources.made-up.index = "own"\n{UV_INDEX}explicit = true',
            {},
            f"{INDEX}/made-up/",
        ),
        (
            "pyproject.toml",
            f'[tool.poetry]\ndependencies.made-up.source = "a"\n'
            f'source = [{{name="a", url="{INDEX}", priority="explicit"}}]',
            {},
            f"{INDEX}/made-up/",
        ),
        ("Pipfile", f'[[source]]\nname = "a"\nurl = "{INDEX}"\n[packages]\nmade-up = "*"', {}, f"{INDEX}/made-up/"),
        ("requirements.txt", f"-i {INDEX}\nmade-up\n", {}, f"{INDEX}/made-up/"),
        (
            "Cargo.toml",
            '[dependencies]\nmade-up = "1"',
            {".cargo/config.toml": CARGO_REPLACED},
            f"{CRATES}/ma/de/made-up",
        ),
        (
            "a/Cargo.toml",
            '[dependencies]\na = { package = "made-up", version = "1", registry = "own" }',
            {".cargo/config.toml": f'[registries.own]\nindex = "sparse+{CRATES}/"'},
            f"{CRATES}/ma/de/made-up",
        ),
        ("Gemfile", f'source "{GEMS}"\ngem "made-up", "~> 1"\n', {}, f"{GEMS}/info/made-up"),
        (
            "composer.json",
            json.dumps(
                {
                    "require": {"php": "^8", "made/up": "^1"},
                    "repositories": [{"type": "composer", "url": "https://composer.example"}, {"packagist.org": False}],
                }
            ),
            {},
            "https://composer.example/p2/made/up.json",
        ),
        (
            "go.mod",
            "module a\nrequire git.example/up v1.0.0\n",
            {},
            "https://proxy.example/git.example/up/@v/v1.0.0.info",
        ),
    ],
)
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_a_made_up_name_is_refused(server, monkeypatch, path, text, settings, url, save):
    monkeypatch.setenv("GOPROXY", "https://proxy.example")
    server.pages["https://composer.example/packages.json"] = {"metadata-url": "/p2/%package%.json"}
    files = settings | {path: save(text)}
    assert verdict(files, before=settings) == "package-not-found"
    assert url in server.urls
    assert verdict(files | {path: save(text + "\n")}, before=files) == ""


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": package_json({"a": "workspace:*", "b": "file:b", "c": "catalog:", "//": "note"})},
        {"package.json": package_json({"a": "*"}), "a/package.json": '{"name": "a"}'},
        {"package.json": package_json({"a": "^1"}, overrides={"a": "git+https://git.example/o/a.git"})},
        {"tests/fixtures/package.json": package_json({"a": "^1"})},
        {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["a[x]", "b"]\n[tool.uv.sources]\nb.path = "b"'},
        {"pyproject.toml": 'dependency-groups.a = [{include-group = "b"}]\n[tool.poetry]\ndependencies.python="3"'},
        {
            "Cargo.toml": '[dependencies]\na.workspace = true\nb = {path = "b", version = "1"}\n'
            'c = "1"\n[patch.x]\nc.path = "c"'
        },
        {"go.mod": "module a\nrequire git.example/b v1.0.0\nreplace git.example/b => ./b\n"},
        {"go.mod": "module a\nrequire git.example/b v1.0.0\n", "b/go.mod": "module git.example/b\n"},
    ],
)
def test_what_no_registry_serves_is_not_asked_about(server, files):
    assert (verdict(NPMRC | files, before=NPMRC), server.urls) == ("", [])


def test_a_gem_is_asked_of_the_source_of_its_block():
    text = f"""
        source "{GEMS}"
        source "{GEMS}/own" do
          if true
            gem "a", require: false
          end
          gem "b"
        end
        path("engines") {{ gem "c" }}
        git "https://git.example/o/r" do
          gem "d"
        end
        group(:test) {{ gem "e" if ENV["E"] }}
        gem "f", source: "{GEMS}/f"
        gem "g", github: "o/g"
        gem "h", **options
    """
    requirements = read_lockfile(snapshot({"Gemfile": text}), "Gemfile").requirements
    paths = {one.name: one.address.removeprefix(GEMS) for one in requirements}
    assert paths == {"a": "/own", "b": "/own", "e": "", "f": "/f"}


def test_a_name_that_the_workspaces_lockfile_has_is_not_asked_about_again(server):
    before = NPMRC | locking("alpha")
    assert verdict(before | {"web/package.json": package_json({"alpha": "^1"})}, before=before) == ""
    assert server.urls == []


def test_ages_and_malware_apply_and_a_pin_is_judged_as_that_version(server):
    publish(server, "young", {"1.0.0": 5})
    publish(server, "alpha", {"1.0.0": 100, "1.1.0": 0})
    serve_osv(server, {"alpha": ["MAL-1"]})

    def adding(name, version, rules):
        return verdict(NPMRC | {"package.json": package_json({name: version})}, rules, before=NPMRC)

    assert adding("young", "^1", AGES) == "package-too-new"
    assert (adding("alpha", "^1", AGES), adding("alpha", "1.1.0", AGES)) == ("", "version-too-new")
    assert adding("alpha", "^1", MALWARE) == "package-malicious"


def test_a_refused_registry_is_not_contacted(server):
    assert "source-not-allowed" in verdict({"Gemfile": f'source "{EVIL}"\ngem "a"\n'}, before={})
    assert server.urls == []


def test_the_public_registry_does_not_hear_of_what_may_be_private(server, monkeypatch):
    monkeypatch.setattr(trust, "_public_registries", lambda *_: (parse_prefix("https://public.example/"),))
    manifest = {"package.json": package_json({"@acme/new": "^1"})}
    assert verdict(manifest, 'internal = ["@acme/*"]', before={}) == "(not-verified)"
    assert verdict(manifest | locking("alpha"), before=locking("alpha")) == "(not-verified)"
    assert server.urls == []
    assert (verdict(manifest, before={}), server.urls) == ("package-not-found", ["https://public.example/@acme%2Fnew"])


@pytest.mark.parametrize(
    "line", ["made-up", "made-up==1.0", "Made_Up[x] >= 1 ; os_name == 'posix'  # why", "made-up (>=1)"]
)
@pytest.mark.parametrize("old", ["", "# Shared by all services\n./libs/own\n"])
def test_a_new_name_in_an_included_file_is_asked_about(server, line, old):
    before = {"requirements.txt": f"-i {INDEX}\n-r deps/base.txt\n", "deps/base.txt": old}
    assert verdict(before | {"deps/base.txt": f"{old}{line}\n"}, before=before) == "package-not-found"
    assert verdict(before | {"deps/words.txt": f"{line}\n"}, before=before) == ""
