"""A credential reaches only the host that the user stored it for."""

import pytest

from forge_hooks.registry.credentials import basic
from tests.lockfiles.support import NPM
from tests.registry.protocols.examples import EXAMPLES
from tests.registry.server import status
from tests.registry.support import MALWARE, findings, locking, publish, serve_osv, verdict
from tests.support import Repo

LOGIN = basic("me", "secret")
NETRC = "machine {}.example login me password secret\n"
UV_INDEX = '[[index]]\nname = "corp"\nurl = "https://index.example/simple"\n'
CARGO_INDEX = '[registries.corp]\nindex = "sparse+https://crates.example/"\n'
COMPOSER_LOGIN = '{"http-basic": {"composer.example": {"username": "me", "password": "secret"}}}'

# The ecosystem, files in the home folder, variables, and the header that its registry must get.
STORES = [
    ("npm", {".npmrc": "//npm.example/:_authToken=secret\n"}, {}, "Bearer secret"),
    ("npm", {".npmrc": "//npm.example/:_authToken=secret;for work\n"}, {}, "Bearer secret"),
    ("npm", {".npmrc": '\ufeff//npm.example/:_authToken = "${TOKEN}"\r\n'}, {"TOKEN": "secret"}, "Bearer secret"),
    ("npm", {".npmrc": "//npm.example/:username=me\n//npm.example/:_password=c2VjcmV0\n"}, {}, LOGIN),
    ("npm", {".yarnrc.yml": "npmRegistries:\n  //npm.example:\n    npmAuthToken: secret\n"}, {}, "Bearer secret"),
    ("npm", {".npmrc": "//npm.example/other/:_authToken=secret\n//files.example/:_authToken=secret\n"}, {}, None),
    ("npm", {".npmrc": "//npm.example:8443/:_authToken=secret\n_authToken=secret\n"}, {}, None),
    ("npm", {".yarnrc.yml": "npmAuthToken: secret\n"}, {"YARN_NPM_AUTH_TOKEN": "secret"}, None),
    ("npm", {".yarnrc.yml": "npmRegistries:\n  //npm.example:\n    npmAuthIdent: me:secret\n"}, {}, LOGIN),
    ("npm", {".yarnrc.yml": f"npmRegistryServer: {NPM}\nnpmAuthIdent: {LOGIN[6:]}\n"}, {}, LOGIN),
    ("python", {".netrc": NETRC.format("index")}, {}, LOGIN),
    ("python", {}, {"PIP_INDEX_URL": "https://me:secret@index.example/simple"}, LOGIN),
    (
        "python",
        {".config/uv/uv.toml": UV_INDEX},
        {"UV_INDEX_CORP_USERNAME": "me", "UV_INDEX_CORP_PASSWORD": "secret"},
        LOGIN,
    ),
    ("python", {".netrc": "default login me password secret\n"}, {}, None),
    ("cargo", {".cargo/config.toml": CARGO_INDEX}, {"CARGO_REGISTRIES_CORP_TOKEN": "secret"}, "secret"),
    ("go", {".netrc": NETRC.format("proxy")}, {}, LOGIN),
    ("rubygems", {}, {"BUNDLE_GEMS__EXAMPLE": "me:secret"}, LOGIN),
    ("rubygems", {".bundle/config": 'BUNDLE_HTTPS://GEMS__EXAMPLE/: "me:secret"\n'}, {}, LOGIN),
    ("composer", {}, {"COMPOSER_AUTH": COMPOSER_LOGIN}, LOGIN),
    (
        "composer",
        {},
        {"COMPOSER_AUTH": COMPOSER_LOGIN.replace("http-basic", "gitlab-token").replace("password", "token")},
        LOGIN,
    ),
    ("composer", {}, {"COMPOSER_AUTH": '{"gitlab-oauth": {"composer.example": {"token": "a"}}}'}, "Bearer a"),
    ("composer", {".composer/auth.json": '{"bearer": {"composer.example": "secret"}}'}, {}, "Bearer secret"),
]


def sent(server):
    return {request.authorization for request in server.requests}


@pytest.mark.parametrize(("ecosystem", "files", "variables", "expected"), STORES)
def test_a_stored_credential_is_sent_to_its_own_registry(
    server, home, monkeypatch, ecosystem, files, variables, expected
):
    example = EXAMPLES[ecosystem]
    Repo(home).write(files)
    for name, value in (example.variables | variables).items():
        monkeypatch.setenv(name, value)
    server.pages.update(example.pages)
    assert verdict(example.files()) == ""
    assert sent(server) == {expected}


@pytest.mark.parametrize(
    ("ecosystem", "settings"),
    [
        ("npm", {".npmrc": "//npm.example/:_authToken=${TOKEN}\n"}),
        ("python", {"uv.toml": UV_INDEX}),
        ("cargo", {".cargo/config.toml": CARGO_INDEX}),
    ],
)
def test_the_repository_cannot_choose_a_credential(server, monkeypatch, ecosystem, settings):
    for name in ("TOKEN", "UV_INDEX_CORP_PASSWORD", "CARGO_REGISTRIES_CORP_TOKEN"):
        monkeypatch.setenv(name, "secret")
    server.pages.update(EXAMPLES[ecosystem].pages)
    assert verdict(EXAMPLES[ecosystem].files() | settings) == ""
    assert sent(server) == {None}


def test_a_variable_in_the_repositorys_registry_address_is_not_expanded(server, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    settings = {".npmrc": "registry=https://npm.example/${TOKEN}/\n"}
    assert verdict(locking("alpha", resolved=None) | settings, before=settings) == "registry-unreachable"
    assert server.urls == []


@pytest.fixture
def logged_in(home):
    Repo(home).write({".npmrc": "//npm.example/:_authToken=secret\n"})


def test_a_credential_does_not_follow_a_redirect_to_another_host_or_go_to_osv(server, logged_in):
    serve_osv(server, {})
    server.pages[f"{NPM}/alpha"] = status(302, Location="https://files.example/alpha")
    publish(server, "alpha", host="https://files.example")
    assert verdict(locking("alpha"), MALWARE) == ""
    assert [request.url for request in server.requests if request.authorization] == [f"{NPM}/alpha"]


def test_a_credential_reaches_neither_a_report_nor_the_cache(server, home, monkeypatch):
    monkeypatch.setenv("npm_config_registry", "https://me:secret@npm.example/secret/")
    publish(server, "alpha", host=f"{NPM}/secret")
    server.pages[f"{NPM}/secret/beta"] = status(401, "secret")
    server.pages[f"{NPM}/secret/gamma"] = status(302, Location="https://me:secret@other.example/?secret")
    reported = findings(locking("alpha", "beta", "gamma", "delta", resolved=None))
    assert (len(reported), sent(server)) == (3, {LOGIN})
    assert "secret" not in repr(reported)
    assert b"secret" not in next(home.rglob("*.sqlite")).read_bytes()


def test_a_token_with_a_slash_is_not_taken_for_a_host(server, monkeypatch):
    monkeypatch.setenv("npm_config_registry", "https://secret/rest@npm.example/")
    (finding,) = findings(locking("alpha", resolved=None), lockfiles="")
    assert (finding.code, "secret" in repr(finding), server.urls) == ("registry-unreachable", False, [])


def test_a_broken_settings_file_is_named_and_not_quoted(server, home):
    Repo(home).write({".cargo/credentials.toml": "token = secret\n"})
    (finding,) = findings(EXAMPLES["cargo"].files())
    assert finding.message.endswith("your settings file credentials.toml cannot be read")
    assert "secret" not in finding.fix.removeprefix(f"correct {home}")


def test_a_malformed_address_in_the_users_settings_is_blamed_on_them_and_not_quoted(server, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", '"https://me:hidden@index.example/simple"')
    (finding,) = findings({"requirements.txt": "alpha==1.0\n"})
    assert ("your home folder" in finding.fix, "hidden" in repr(finding)) == (True, False)
