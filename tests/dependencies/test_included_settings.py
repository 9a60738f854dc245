"""A file that settings include is checked with them, or reported."""

import pytest

from tests.lockfiles.support import EVIL, NPM, audited, codes, outcome

UNCHECKED = "(lockfile-unsupported)"
PNPM = {"pnpm-workspace.yaml": 'include:\n  ./conf/net.yaml: "*"\n'}
CARGO = {".cargo/config.toml": 'include = [{ path = "a/a.toml" }]', ".cargo/a/a.toml": 'include = ["../b.toml"]'}


@pytest.mark.parametrize(
    ("includers", "path", "text"),
    [
        (PNPM, "conf/net.yaml", "registry: URL\r\n"),
        (PNPM, "conf/net.yaml", "overrides: {pad: 'URL/pad.tgz'}"),
        (CARGO, ".cargo/b.toml", 'include = "config.toml"\nsource.ours.registry = "sparse+URL/"'),
        ({"nix/nix.conf": "!include more.conf"}, "nix/more.conf", "substituters = URL"),
    ],
)
def test_an_included_file_is_checked_also_when_it_alone_changes(includers, path, text):
    good, bad = (includers | {path: text.replace("URL", url)} for url in (NPM, EVIL))
    assert codes(outcome({}, good).findings) == ""
    assert codes(outcome({path: bad[path]}, bad).findings) == "source-not-allowed"
    assert codes(outcome(good, bad).findings) == "source-not-allowed"
    assert codes(outcome(includers, bad).findings) == "source-not-allowed"
    assert codes(outcome(bad, bad | {path: f"# note\n{bad[path]}"}).findings) == ""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PNPM, UNCHECKED),
        (PNPM | {"conf/net.yaml": "a: ["}, "lockfile-unreadable"),
        (PNPM | {"conf/net.yaml": "strictSsl: false"}, "source-insecure"),
        (PNPM | {"conf/net.yaml": "overrides: {a: 'link:../a'}"}, ""),
        (PNPM | {"conf/net.yaml": "overrides: {a: 'link:../../a'}"}, "source-outside-repo"),
        ({"pnpm-workspace.yaml": "include: {'@acme/settings': '*'}"}, UNCHECKED),
        ({"app/pnpm-workspace.yaml": "include: {../net.yaml: '*'}", "net.yaml": "a: b"}, UNCHECKED),
        ({".cargo/config.toml": 'include = ["/etc/cargo.toml"]'}, UNCHECKED),
        ({".npmrc": "userconfig=conf/npmrc"}, UNCHECKED),
        ({".bundle/config": "BUNDLE_GEMFILE: conf/gems"}, UNCHECKED),
        ({".bundle/config": "BUNDLE_GEMFILE: conf/next.gemfile"}, ""),
        ({"Gemfile": 'eval_gemfile "conf/gems"', "conf/gems": 'gem "a"'}, UNCHECKED),
        ({".yarnrc": "--use-yarnrc conf/yarnrc"}, UNCHECKED),
        ({"pnpm-workspace.yaml": "npmrcAuthFile: conf/npmrc"}, UNCHECKED),
        ({".yarnrc.yml": "injectEnvironmentFiles: ['.vars?']\ncacheFolder: ${A}", ".vars": "A=b"}, UNCHECKED),
        ({".yarnrc.yml": "injectEnvironmentFiles: ['.vars?']\ncacheFolder: ${A}"}, ""),
        ({"composer.json": '{"extra": {"merge-plugin": {"require": "more.json"}}}'}, UNCHECKED),
        ({"composer.json": '{"extra": {"merge-plugin": {"include": ["modules/*/composer.json"]}}}'}, ""),
    ],
)
def test_what_cannot_be_followed_is_reported(files, expected):
    assert codes(audited(files)) == expected


def test_losing_a_registry_in_an_included_file_is_a_move_to_the_public_one():
    before = PNPM | {"conf/net.yaml": f"registries: {{'{NPM}': {{scopes: ['@acme']}}}}"}
    before["package.json"] = '{"dependencies": {"@acme/kit": "^1"}}'
    assert codes(outcome(before, before | {"conf/net.yaml": "a: b"}).findings) == "source-changed"
