"""Registries and unsafe options in package managers' settings files."""

import pytest

from tests.lockfiles.support import EVIL, NPM, POLICY, audited, verdict

NOT_ALLOWED, INSECURE, OUTSIDE = "source-not-allowed", "source-insecure", "source-outside-repo"

REGISTRIES = [
    (".npmrc", "registry = URL ; ours"),
    (".npmrc", '"@acme:registry"="URL"'),
    (".npmrc", "regi${UNSET?}stry[]=URL"),
    (".yarnrc", '"@acme:registry" "URL"'),
    (".yarnrc", '--install.registry "URL"'),
    (".yarnrc.yml", 'npmRegistryServer: "${REGISTRY:-URL}"'),
    (".yarnrc.yml", "npmScopes: {acme: {npmRegistryServer: URL}}"),
    ("pnpm-workspace.yaml", "registries: {default: &main URL, '@acme': *main}"),
    ("pnpm-workspace.yaml", "registry: URL"),
    ("pnpm-workspace.yaml", "{ours: &ours {default: URL}, registries: {<<: *ours}}"),
    ("bunfig.toml", 'install.registry = { url = "URL", token = "hunter2" }'),
    ("bunfig.toml", 'install.scopes.acme = "URL"'),
    ("pyproject.toml", 'tool.uv.index = [{ url = "URL" }]'),
    ("pyproject.toml", 'tool.uv.sources.alpha = [{ git = "URL/a.git", branch = "main" }]'),
    ("pyproject.toml", 'tool.poetry.source = [{ name = "PyPI" }, { name = "ours", url = "URL" }]'),
    ("pyproject.toml", 'tool.pdm.source = [{ url = "URL" }]'),
    ("uv.toml", 'pip.extra-index-url = ["URL"]'),
    (".cargo/config.toml", 'source = { crates-io.replace-with = "m", m.registry = "sparse+URL/" }'),
    (".cargo/config", 'patch.crates-io.alpha.git = "URL/a"'),
    (".bundle/config", 'BUNDLE_MIRROR__ALL: "URL"'),
]


@pytest.mark.parametrize(("path", "text"), REGISTRIES)
def test_a_registry_must_be_in_the_allow_list(path, text):
    assert verdict(path, text.replace("URL", NPM)) == ""
    findings = audited({f"app/{path}": "# settings\n\n" + text.replace("URL", EVIL)})
    assert {(finding.code, finding.line) for finding in findings} == {(NOT_ALLOWED, 3)}
    assert "hunter2" not in repr(findings)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".npmrc", f"save-exact=true\n# registry={EVIL}\n//npm.example/:_authToken=${{TOKEN}}", ""),
        (".npmrc", "strict-ssl=false", INSECURE),
        (".npmrc", "registry=${REGISTRY}", "source-malformed"),
        (".yarnrc", 'yarn-path "../yarn.js"', OUTSIDE),
        (".yarnrc.yml", "nodeLinker: node-modules\nyarnPath: .yarn/releases/yarn.cjs", ""),
        (".yarnrc.yml", "enableStrictSsl: false", INSECURE),
        (".yarnrc.yml", "enableStrictSsl: ${STRICT:-false}", INSECURE),
        (".yarnrc.yml", "unsafeHttpWhitelist: [npm.example]", INSECURE),
        (".yarnrc.yml", "checksumBehavior: ignore", "guard-weakened"),
        (".yarnrc.yml", "checksumBehavior: update", "(guard-weakened)"),
        ("pnpm-workspace.yaml", "packages: ['apps/*']", ""),
        ("pnpm-workspace.yaml", "catalogs: {a: &a {x: ^1}, b: {<<: [*a], y: ^2}}", ""),
        ("pnpm-workspace.yaml", "<<: text", "lockfile-unreadable"),
        ("pyproject.toml", f'[project.urls]\nhome = "{EVIL}"', ""),
        ("pyproject.toml", 'tool.uv.allow-insecure-host = ["npm.example"]', INSECURE),
        ("pyproject.toml", f'tool.pdm.source = [{{ url = "{NPM}", verify_ssl = false }}]', INSECURE),
        ("pyproject.toml", 'tool.uv.sources.ui = { path = "../ui" }', OUTSIDE),
        (".cargo/config.toml", 'source.vendored.directory = "vendor"', ""),
        (".cargo/config.toml", 'paths = ["../elsewhere"]', OUTSIDE),
        ("go.mod", "module a\nreplace (\n  b.example/b => ./b // ours\n  c.example/c => c.example/c v1.0.0\n)", ""),
        ("go.mod", 'replace b.example/b v1.0.0 => "../b"', OUTSIDE),
        ("go.mod", "replace(\n  b.example/b => github.com/evil/b v1.0.0\n)", NOT_ALLOWED),
        ("go.mod", "replace b.example/b => github.com/acme/b/v2 v2.0.0", ""),
        ("go.work", "use ../other", OUTSIDE),
    ],
)
def test_each_setting_gives_the_expected_findings(path, text, expected):
    assert verdict(path, text) == expected


def test_a_pin_applies_to_a_scopes_registry():
    policy = POLICY._replace(pin=(("@acme/*", "https://corp.example/npm/"),))
    assert verdict(".npmrc", f"@acme:registry={NPM}", policy) == NOT_ALLOWED
    assert verdict(".npmrc", f"@acme:registry=https://corp.example/npm\nregistry={NPM}", policy) == ""


def test_a_scopes_registry_may_be_where_one_of_its_packages_is_pinned():
    policy = POLICY._replace(pin=(("@acme/ui", "https://corp.example/npm/"),))
    assert verdict(".npmrc", "@acme:registry=https://corp.example/npm/", policy) == ""
    assert verdict(".npmrc", f"@acme:registry={EVIL}", policy) == NOT_ALLOWED
