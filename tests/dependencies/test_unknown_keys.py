"""An address under a key that no reader knows is judged, unless nothing is fetched from it."""

import pytest

from tests.lockfiles.support import EVIL, NO_LIST, NPM, audited, verdict

NUGET = '<configuration><{0}><add key="{1}" value="URL" /></{0}></configuration>'

SOURCES = [
    (".npmrc", "electron_mirror=URL/electron/"),
    (".npmrc", "node-mirror:release = ${MIRROR:-URL/node/}"),
    (".yarnrc", 'sass_binary_site "URL/sass"'),
    (".yarnrc.yml", "npmScopes: {acme: {fallbackServers: [URL]}}"),
    (".yarnrc.yml", "plugins: [{path: .yarn/plugins/absent.cjs, spec: 'URL/plugin.js'}]"),
    (".yarnrc.yml", "catalogs: {old: {pad: 'URL/pad.tgz'}}"),
    (".yarnrc.yml", "packageExtensions: {'a@*': {dependencies: {pad: 'URL/pad.tgz'}}}"),
    ("pnpm-workspace.yaml", "nodeDownloadMirrors: {release: 'URL/node/'}"),
    ("pnpm-workspace.yaml", "servers: {'URL/': {scopes: ['@acme']}}"),
    ("pnpm-workspace.yaml", "registries: {'URL/': {serverType: npm}}"),
    ("pnpm-workspace.yaml", "configDependencies: {plugin: {tarball: 'URL/plugin.tgz', integrity: 1.0.0}}"),
    ("pnpm-workspace.yaml", "tools: ['lint@git+URL/lint.git#main']"),
    ("package.json", '{"pnpm": {"configDependencies": {"plugin": {"tarball": "URL/plugin.tgz"}}}}'),
    ("bunfig.toml", 'install.mirrors = "URL/a, URL/b"'),
    ("uv.toml", 'python-install-mirror = "URL/python"'),
    ("pyproject.toml", 'tool.uv.build-tools = ["alpha @ URL/alpha.whl"]'),
    ("pdm.toml", 'pypi.url = "URL/simple"'),
    ("pdm.toml", 'pypi.extra.url = "URL/simple"'),
    (".cargo/config.toml", 'registries.ours.mirror = "sparse+URL/"'),
    (".bundle/config", 'BUNDLE_PLUGIN_SOURCE: "URL"'),
    (".condarc", "repodata_servers: ['URL/conda']"),
    (".pixi/config.toml", 's3-options.bucket.endpoint-url = "URL"'),
    ("nix.conf", "nix-path = nixpkgs=URL/nixpkgs.tar.gz"),
    ("flake.nix", '{ nixConfig = { hashed-mirrors = [ "URL" ]; }; }'),
    ("nuget.config", NUGET.format("mirrors", "ours")),
    (".terraformrc", 'provider_installation { other_mirror { url = "URL/" } }'),
    (".swiftpm/configuration/registries.json", '{"version": 1, "fallback": {"url": "URL"}}'),
]

HARMLESS = [
    (".npmrc", "https-proxy=URL\ninit-author-url=URL\n; registry=URL\n# mirror=URL\nmessage=see URL"),
    (".npmrc", "//elsewhere.example/:_authToken=${TOKEN}\nuser-agent=ours (URL)"),
    (".yarnrc", 'proxy "URL"\nenv.API "URL"'),
    (".yarnrc.yml", "$schema: URL\nnpmPublishRegistry: URL\nnpmAuditRegistry: URL\ninitFields: {repository: URL}"),
    (".yarnrc.yml", "npmRegistries: {'URL': {npmAlwaysAuth: true}}\nnetworkSettings: {a: {httpsProxy: 'URL'}}"),
    (".yarnrc.yml", "approvedGitRepositories: ['URL/*']\nplugins: [{path: plugin.cjs, spec: 'URL/plugin.js'}]"),
    ("pnpm-workspace.yaml", "allowBuilds: {'a@git+URL/a.git': true}\nonlyBuiltDependencies: ['a@URL/a.tgz']"),
    ("package.json", '{"homepage": "URL", "config": {"api": "URL"}, "pnpm": {"comment": "URL"}}'),
    ("bunfig.toml", 'define.API = "URL"\nserve.static.publicPath = "URL"'),
    ("uv.toml", 'publish-url = "URL"\ncheck-url = "URL"\nhttps-proxy = "URL"'),
    ("pyproject.toml", 'tool.poetry.repository = "URL"\ntool.pdm.scripts.a.env.B = "URL"\ntool.other.url = "URL"'),
    ("pdm.toml", 'repository.ours.url = "URL"'),
    (".cargo/config.toml", 'env.API = "URL"\nhttp.proxy = "URL"\ndoc.extern-map.registries.ours = "URL"'),
    (".cargo/config.toml", 'source.a = { git = "URL/a", replace-with = "b" }\nsource.b.directory = "vendor"'),
    (".condarc", "proxy_servers: {https: 'URL'}\ndenylist_channels: ['URL']\nchannel_settings: [{channel: 'URL'}]"),
    (".pixi/config.toml", f'mirrors."URL/a" = ["{NPM}/a"]\nproxy-config.https = "URL"'),
    ("nix.conf", "allowed-uris = URL\n# substituters = URL"),
    ("nuget.config", NUGET.format("config", "http_proxy")),
    ("nuget.config", NUGET.format("config", "defaultPushSource")),
    ("nuget.config", '<configuration><apikeys xmlns="URL"><add key="URL" value="x" /></apikeys></configuration>'),
    (".terraformrc", 'host "a.example" { services = { "tfe.v2" = "URL" } }'),
]


@pytest.mark.parametrize(("path", "text"), SOURCES)
def test_the_address_is_judged_once_on_its_line_and_the_fix_allows_it(path, text):
    assert verdict(path, text.replace("URL", NPM)) == ""
    files = {path: "\n\n" + text.replace("URL", EVIL)}
    findings = audited(files)
    assert {(finding.code, finding.line) for finding in findings} == {("source-not-allowed", 3)}
    assert len(findings) == text.count("URL")
    assert not audited(files, NO_LIST._replace(allow=tuple(finding.fix.split()[-1] for finding in findings)))


@pytest.mark.parametrize(("path", "text"), HARMLESS)
def test_an_address_that_nothing_is_fetched_from_passes(path, text):
    assert not audited({path: text.replace("URL", EVIL), "plugin.cjs": ""})


def test_aliases_do_not_multiply_the_work():
    levels = "".join(f"k{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert len(audited({"pnpm-workspace.yaml": f"k0: &a0 ['{EVIL}']\n{levels}"})) == 1
