"""The user's settings are found where each package manager keeps them, and a mirror that they name is asked."""

from types import SimpleNamespace

import pytest

from forge_hooks.lockfiles import registry_access
from forge_hooks.registry import user_settings
from forge_hooks.registry.protocols import cargo
from forge_hooks.util.addresses import parse_prefix
from tests.lockfiles.support import INDEX, NPM, sri
from tests.registry.protocols.examples import CRATES, EXAMPLES, GEMS, cargo_files, rubygems_files
from tests.registry.server import status
from tests.registry.support import ALLOW, findings, locking, verdict
from tests.support import Repo

RECORDED = "https://files.example"
REPLACED = f"""
source.crates-io.replace-with = "first"
source.first.replace-with = "corp"
registries.corp.index = "sparse+{CRATES}/"
"""
GEM_LOCK = {"Gemfile.lock": rubygems_files()["Gemfile.lock"].replace(GEMS, RECORDED)}
CARGO_LOCK = cargo_files(source="registry+https://github.com/rust-lang/crates.io-index")
NPM_LOCK = locking("alpha", host=RECORDED)


@pytest.mark.parametrize(
    ("ecosystem", "files", "settings"),
    [
        ("npm", NPM_LOCK, {".npmrc": f"registry={NPM}\nreplace-registry-host=always\n"}),
        ("npm", NPM_LOCK | {".npmrc": f"registry={NPM}\r\nreplace-registry-host = files.example\r\n"}, {}),
        ("cargo", CARGO_LOCK, {".cargo/config.toml": REPLACED}),
        ("cargo", CARGO_LOCK | {".cargo/config.toml": REPLACED}, {}),
        ("rubygems", GEM_LOCK, {".bundle/config": f"BUNDLE_MIRROR__HTTPS://FILES__EXAMPLE/: {GEMS}\n"}),
        ("rubygems", GEM_LOCK, {".bundle/config": f"BUNDLE_MIRROR__FILES__EXAMPLE: {GEMS}\n"}),
        ("rubygems", GEM_LOCK, {".bundle/config": f"BUNDLE_MIRROR__ALL: {GEMS}\n"}),
    ],
)
def test_the_mirror_is_asked_in_place_of_the_recorded_registry(server, home, monkeypatch, ecosystem, files, settings):
    monkeypatch.setattr(cargo, "_PUBLIC_INDEX", f"{RECORDED}/")
    Repo(home).write(settings)
    server.pages.update(EXAMPLES[ecosystem].pages)
    assert verdict(files) == ""
    assert server.urls == list(EXAMPLES[ecosystem].pages)


def test_npm_leaves_a_private_registrys_address_alone(server, home):
    Repo(home).write({".npmrc": f"registry={NPM}\n"})
    verdict(NPM_LOCK)
    assert server.urls == [f"{RECORDED}/alpha"]


def test_a_mirror_that_the_policy_does_not_allow_is_named_only_if_the_recorded_registry_fails(server, monkeypatch):
    monkeypatch.setenv("BUNDLE_MIRROR__ALL", "https://me:secret@mirror.example")
    server.pages[f"{GEMS}/info/alpha"] = status(401)
    (finding,) = findings(rubygems_files(), "", ALLOW)
    assert finding.fix.endswith("forge-hooks allow https://mirror.example/")
    server.pages.update(EXAMPLES["rubygems"].pages)
    assert verdict(rubygems_files()) == ""
    assert set(server.urls) == {f"{GEMS}/info/alpha"}


@pytest.mark.parametrize(
    ("platform", "path", "text", "read"),
    [
        ("win32", "AppData/Roaming/uv/uv.toml", "a = 'b'", user_settings.uv),
        ("win32", "ProgramData/uv/uv.toml", "a = 'b'", user_settings.uv),
        ("linux", "etc/uv/uv.toml", "a = 'b'", user_settings.uv),
        ("darwin", ".config/uv/uv.toml", "a = 'b'", user_settings.uv),
        ("win32", "AppData/Local/pnpm/config/auth.ini", "a=b", user_settings.npm),
        ("darwin", "Library/Preferences/pnpm/auth.ini", "a=b", user_settings.npm),
        ("win32", "AppData/Roaming/pip/pip.ini", "[global]\na=b", user_settings.pip),
        ("win32", "ProgramData/pip/pip.ini", "[global]\na=b", user_settings.pip_of_machine),
        ("darwin", "Library/Application Support/pip/pip.conf", "[global]\na=b", user_settings.pip),
        ("win32", "AppData/Roaming/Composer/auth.json", '{"a": "b"}', lambda: user_settings.composer("auth.json")),
    ],
)
def test_each_systems_own_folder_is_read(home, monkeypatch, platform, path, text, read):
    monkeypatch.setattr(user_settings, "sys", SimpleNamespace(platform=platform))
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setenv("PROGRAMDATA", str(home / "ProgramData"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(home / "etc"))
    Repo(home).write({path: text})
    assert read()["a"] == "b"


@pytest.mark.parametrize(("mirror", "asked"), [(INDEX, INDEX), ("https://mirror.example", f"{RECORDED}/simple")])
def test_the_index_in_the_machines_pip_conf_is_asked_if_the_policy_allows_it(server, home, monkeypatch, mirror, asked):
    Repo(home).write({"etc/pip.conf": f"[global]\nindex-url = {mirror}\n"})
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(home))
    monkeypatch.setattr(user_settings, "_PIP_CONF_OF_MACHINE", home / "etc/pip.conf")
    monkeypatch.setattr(registry_access, "public_registries", lambda ecosystem: [parse_prefix(RECORDED)])
    verdict({"requirements.txt": "alpha==1.0.0\n"})
    assert server.urls == [f"{asked}/alpha/"]


def test_pnpms_registries_are_chosen_by_scope_and_prefix(server):
    registries = f"{NPM}/a/: {{scopes: ['@', '@a']}}, {NPM}/b/: {{scopes: ['@b']}}, {NPM}/w/: {{prefix: work}}"
    keys = ("@b/kit@1.0.0", "plain@1.0.0", "named@work:1.0.0", "own@home:1.0.0")
    packages = "".join(f"  '{key}': {{resolution: {{integrity: {sri(key)}}}}}\n" for key in keys)
    files = {"pnpm-lock.yaml": f"lockfileVersion: '9.0'\npackages:\n{packages}"}
    assert "(not-verified)" in verdict(files | {"pnpm-workspace.yaml": f"registries: {{{registries}}}"})
    assert sorted(server.urls) == [f"{NPM}/a/plain", f"{NPM}/b/@b%2Fkit", f"{NPM}/w/named"]
