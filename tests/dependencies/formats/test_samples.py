"""Each format's valid sample passes, and each harmful edit of a sample is reported."""

from urllib.parse import quote

import pytest

from tests.dependencies.formats.samples import CRATES, H1, REPO, SAMPLES, WHEEL, ZIPBALL, A, B
from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    INDEX,
    NPM,
    audited,
    change,
    codes,
    digest,
    npm_lock,
    outcome,
    package,
    public,
    sri,
    tarball,
    verdict,
)

ALPHA, OTHER = tarball("alpha"), sri("other")
BERRY_SUM = f"10c0/{digest('a', 'sha512')}"
BERRY_ALPHA = 'resolution: "alpha@npm:1.0.0'
PNPM_ALPHA = f"{{integrity: {sri('alpha')}"
MISMATCH, NOT_ALLOWED, CHANGED = "source-mismatch", "source-not-allowed", "integrity-changed"
GAINED_OTHER = f"({CHANGED}) {MISMATCH}"
LOST = "integrity-changed integrity-missing"

EDITS = [
    ("npm 3", ALPHA, tarball("alpha", host=EVIL), NOT_ALLOWED),
    ("npm 3", ALPHA, tarball("evil"), MISMATCH),
    ("npm 3", ALPHA, tarball("@evil/alpha"), MISMATCH),
    ("npm 3", ALPHA, f"{tarball('evil')}?/alpha/-/alpha-1.0.0.tgz", MISMATCH),
    ("npm 3", ALPHA, "npm:evil@1.0.0", MISMATCH),
    ("npm 3", ALPHA, "../alpha.tgz", "source-outside-repo"),
    ("npm 3", ALPHA, f"git@elsewhere.example:a/b#{COMMIT}", NOT_ALLOWED),
    ("npm 3", ALPHA, "https:elsewhere.example/a.tgz", "source-malformed"),
    ("npm 3", ALPHA, ALPHA.replace("https", "http"), "source-insecure"),
    ("npm 3", ALPHA, ALPHA.replace("//", "//me:hunter2@"), "source-credentials"),
    ("npm 3", sri("alpha"), OTHER, CHANGED),
    ("npm 3", sri("alpha"), f"{sri('alpha')} {OTHER}", CHANGED),
    ("npm 3", sri("alpha"), sri("alpha", "sha1"), f"(integrity-weak) {CHANGED}"),
    ("npm 3", sri("alpha"), "sha512-", f"{CHANGED} integrity-malformed"),
    ("npm 3", '"cjs": "npm:@s/beta@^1"', '"cjs": "^1"', MISMATCH),
    ("npm 3", '"cjs": "npm', f'"x": "{EVIL}/x", "cjs": "npm', NOT_ALLOWED),
    ("npm 3", '"bundleDependencies"', '"keywords"', "(integrity-missing)"),
    ("npm 3", '"resolved": "packages/ui"', '"resolved": "node_modules/alpha"', MISMATCH),
    ("npm 3", f"#{COMMIT}", "#main", "source-unpinned"),
    ("npm 3", '"lockfileVersion": 3', '"lockfileVersion": 4', ""),
    ("npm 3", '"lockfileVersion": 3', '"lockfileVersion": 5', "lockfile-unsupported"),
    ("npm 1", '"cjs": "npm:beta@^1"', '"cjs": "^1"', MISMATCH),
    ("npm 1", '"version": "1.0.0"', f'"version": "{EVIL}/a.tgz"', NOT_ALLOWED),
    ("npm 1", '"from": "github:acme/gamma"', '"from": "evil/gamma"', NOT_ALLOWED),
    ("yarn classic", ALPHA, tarball("alpha", "0.9.0"), MISMATCH),
    ("yarn classic", "alpha@~1.0:", "alpha@~1.0, victim@^1:", MISMATCH),
    ("yarn classic", "name cjs", "name victim", MISMATCH),
    ("yarn classic", digest("a", "sha1"), digest("b", "sha1"), CHANGED),
    ("yarn classic", f"  integrity {sri('beta')}\n", "", LOST),
    ("yarn classic", "acme/gamma/tar", "evil/gamma/tar", NOT_ALLOWED),
    ("yarn classic", f"tar.gz/{COMMIT}", "tar.gz/main", "integrity-missing"),
    ("yarn classic", '  uid ""\n', '  uid ""\nvictim@^1 "alpha@^1"\n', "lockfile-unreadable"),
    ("yarn classic", '  uid ""', '  version "2"', "lockfile-unreadable"),
    ("yarn classic", "link:packages/ui", "link:../ui", "source-outside-repo"),
    ("yarn berry", BERRY_ALPHA, f"{BERRY_ALPHA}::__archiveUrl={quote(ALPHA, safe='')}", ""),
    ("yarn berry", BERRY_ALPHA, f"{BERRY_ALPHA}::__archiveUrl={quote(tarball('evil'), safe='')}", MISMATCH),
    ("yarn berry", BERRY_ALPHA, 'resolution: "evil@npm:1.0.0', MISMATCH),
    ("yarn berry", BERRY_ALPHA, f'resolution: "alpha@{tarball("evil")}', MISMATCH),
    ("yarn berry", "alpha@npm%3A1.0.0", "evil@npm%3A1.0.0", MISMATCH),
    ("yarn berry", "alpha@npm%3A1.0.0", "alpha@" + quote(f"{EVIL}/a.tgz", safe=""), NOT_ALLOWED),
    ("yarn berry", f"checksum: {BERRY_SUM}", "conditions: os=linux", CHANGED),
    ("yarn berry", BERRY_SUM, f"9/{digest('b', 'sha512')}", CHANGED),
    ("yarn berry", f"#commit={COMMIT}", "#head=main", "source-unpinned"),
    ("yarn berry", 'resolution: "near@link:../near', 'resolution: "near@link:../../../near', "source-outside-repo"),
    ("yarn berry", "  version: 8", "  version: 11", "lockfile-unsupported"),
    ("pnpm 9", PNPM_ALPHA, f"{PNPM_ALPHA}, tarball: {tarball('alpha', host='//elsewhere.example')}", NOT_ALLOWED),
    ("pnpm 9", PNPM_ALPHA, f"{PNPM_ALPHA}, tarball: evil/-/evil-1.0.0.tgz", MISMATCH),
    ("pnpm 9", PNPM_ALPHA, f"{{gitHosted: true, tarball: {ALPHA}", LOST),
    ("pnpm 9", PNPM_ALPHA, "{type: 'custom:x'", "source-malformed"),
    ("pnpm 9", "  alpha@1.0.0:\n", "  alpha@1.0.0:\n    name: evil\n", MISMATCH),
    ("pnpm 9", "version: 1.0.0(@s/beta@1.0.0)", "version: tool@1.0.0", MISMATCH),
    ("pnpm 9", "      tool: 1.0.0", "      tool: evil@1.0.0", MISMATCH),
    ("pnpm 9", "version: 1.0.0(@s/beta@1.0.0)", f"version: '{tarball('evil')}'", MISMATCH),
    ("pnpm 9", "      tool: 1.0.0", f"      tool: evil@{tarball('evil')}", MISMATCH),
    ("npm 3", '"cjs": "npm', f'"x": "{tarball("evil")}", "cjs": "npm', MISMATCH),
    ("npm 3", ALPHA, f"https://github.com/acme/alpha/archive/{COMMIT}.tar.gz", ""),
    ("npm 1", '"cjs": "npm', '"gamma": "gamma@github:acme/gamma", "cjs": "npm', ""),
    ("composer", '"1.0.0",', "1,", ""),
    ("yarn berry", "alpha@npm:latest", ", ".join(f"alpha@npm:^1.0.{n}" for n in range(100)), ""),
    ("yarn berry", "#commit=", "#commit:", ""),
    ("npm 1", '"from": "github', '"from": "other@github', ""),
    (
        "pnpm 9",
        "  alpha@1.0.0:\n    resolution: {",
        f"  alpha@v1:\n    resolution: {{tarball: {tarball('evil')}, ",
        MISMATCH,
    ),
    ("pnpm 9", sri("tool"), OTHER, CHANGED),
    ("pnpm 9", f"{NPM}/node", f"{EVIL}/node", NOT_ALLOWED),
    ("pnpm 9", "link:../near", "link:../../../near", "source-outside-repo"),
    ("pnpm 6", sri("alpha"), OTHER, CHANGED),
    ("pnpm 6", "cjs: /@s/beta@", "cjs: /evil@", MISMATCH),
    ("pnpm 5", "npm.example/@s", "elsewhere.example/@s", NOT_ALLOWED),
    ("pnpm 5", f"commit: {COMMIT}", "commit: main", "source-unpinned"),
    ("bun", '["alpha@1.0.0"', '["evil@1.0.0"', MISMATCH),
    ("bun", '["alpha@1.0.0", ""', f'["alpha@{EVIL}/a.tgz"', NOT_ALLOWED),
    ("bun", f', "{sri("beta")}"', "", LOST),
    ("bun", "gamma#0123456", "gamma#main", "source-unpinned"),
    ("deno", f'"{NPM}/1.0/mod.ts"\n', f'"{EVIL}/mod.ts"\n', NOT_ALLOWED),
    ("deno", ALPHA, tarball("evil"), MISMATCH),
    ("deno", '"npm:alpha@1": "1.0.0"', '"npm:alpha@1": "npm:evil@1.0.0"', MISMATCH),
    ("deno", A, digest("c"), CHANGED),
    ("deno", B, digest("c"), CHANGED),
    ("deno", '"npm:own@1.0.0"', '"npm:other@1.0.0"', "integrity-missing"),
    ("uv", WHEEL, WHEEL.replace("alpha_one", "alpha_one_evil"), MISMATCH),
    ("uv", WHEEL, WHEEL.replace("1.0", "1.0rc1"), MISMATCH),
    ("uv", WHEEL, WHEEL.replace("files.", "other."), NOT_ALLOWED),
    ("uv", A, digest("c"), CHANGED),
    ("uv", f', hash = "sha256:{A}"', "", LOST),
    ("uv", f'"{INDEX}" }} }}', f'"{EVIL}" }} }}', NOT_ALLOWED),
    ("uv", f'{REPO}?rev=main"', f'{EVIL}/g.git"', NOT_ALLOWED),
    ("uv", f"#{COMMIT}", "", "source-unpinned"),
    ("uv", "packages/ui", "/opt/ui", "source-outside-repo"),
    ("poetry", INDEX, EVIL, NOT_ALLOWED),
    ("poetry", f'{{file = "alpha_one-1.0-py3-none-any.whl", hash = "sha256:{A}"}}', "", LOST),
    ("poetry", "files = [{", f'files = [{{file = "evil-1.0.tar.gz", hash = "sha256:{B}"}}, {{', GAINED_OTHER),
    ("poetry", f', resolved_reference = "{COMMIT}"', "", "source-unpinned"),
    ("poetry 1", A, digest("c"), CHANGED),
    ("poetry 1", "alpha-2.0", "alpha-3.0", GAINED_OTHER),
    ("pdm", A, B, CHANGED),
    ("pdm", REPO, f"{EVIL}/g.git", NOT_ALLOWED),
    ("pdm", "packages/ui", "../ui", "source-outside-repo"),
    ("pylock", f'sha256 = "{A}"', f'md5 = "{digest("a", "md5")}"', f"(integrity-weak) {CHANGED}"),
    ("pylock", "wheels = [", 'directory = {path = "."}\nwheels = [', MISMATCH),
    ("pylock", '"1.0"\n\n', f'"1.0"\nsources = [{{url = "{EVIL}"}}]\n', NOT_ALLOWED),
    ("pylock", "[{url", '[{name = "evil-1.0-py3-none-any.whl", url', MISMATCH),
    ("pipfile", INDEX, EVIL, NOT_ALLOWED),
    ("pipfile", INDEX, "${INDEX}", "source-malformed"),
    ("pipfile", INDEX, INDEX.replace("//", "//$USER:${TOKEN}@"), ""),
    ("pipfile", "true", "false", "source-insecure"),
    ("pipfile", A, B, CHANGED),
    ("pipfile", A, f'{A}", "sha256:{B}', CHANGED),
    ("pipfile", COMMIT, "main", "source-unpinned"),
    ("requirements", f"--index-url {INDEX}", f"-i{EVIL}", NOT_ALLOWED),
    ("requirements", f"--index-url {INDEX}", f"--pre --pypi-url='{EVIL}'", NOT_ALLOWED),
    ("requirements", f"--index-url {INDEX}", f"--ext\\\nra {EVIL}", NOT_ALLOWED),
    ("requirements", f"--index-url {INDEX}", f"# note\x0c-f {EVIL}", NOT_ALLOWED),
    ("requirements", f"--index-url {INDEX}", f"-r {EVIL}/more.txt", NOT_ALLOWED),
    ("requirements", f"--index-url {INDEX}", "--trusted index.example", "source-insecure"),
    ("requirements", f"--index-url {INDEX}", "--no-require-hashes", "integrity-missing"),
    ("requirements", f"--index-url {INDEX}", "--frobnicate", "lockfile-unreadable"),
    ("requirements", f"--index-url {INDEX}", "two words", "lockfile-unreadable"),
    ("requirements", f"--index-url {INDEX}", "beta>=1", "integrity-missing"),
    ("requirements", f"--hash=sha256:{A}", "", CHANGED),
    ("requirements", f"@{COMMIT}", "@v1", "source-unpinned"),
    ("requirements", "alpha-one @", "victim @", MISMATCH),
    ("requirements", "./packages/ui", "file:///opt/ui", "source-outside-repo"),
    ("cargo", f'source = "{CRATES}"', 'source = "sparse+https://index.crates.io/"', ""),
    ("cargo", f'source = "{CRATES}"', f'source = "{CRATES}/more"', NOT_ALLOWED),
    ("cargo", f'source = "{CRATES}"\nchecksum = "{A}"', "", CHANGED),
    ("cargo", f"({CRATES})", f"(registry+{EVIL})", NOT_ALLOWED),
    ("cargo", A, B, CHANGED),
    ("bundler", "GEM\n", f"GEM\n  remote: {EVIL}\n", f"(source-changed) {NOT_ALLOWED}"),
    ("bundler", public("gem"), NPM, "(source-changed)"),
    ("bundler", "CHECKSUMS", "NOVELTIES\n  a\n\nCHECKSUMS", "lockfile-unsupported"),
    ("bundler", "  specs:\n    alpha", f"  remote: {EVIL}\n  specs:\n    alpha", NOT_ALLOWED),
    ("bundler", "PATH\n  remote: packages/ui", f"PLUGIN SOURCE\n  remote: {EVIL}", NOT_ALLOWED),
    ("bundler", "CHECKSUMS", "PLATFORMS", CHANGED),
    ("bundler", B, A, CHANGED),
    ("bundler", f"  revision: {COMMIT}\n", "", "source-unpinned"),
    ("composer", ZIPBALL, ZIPBALL.replace("vendor", "evil"), f"{MISMATCH} {NOT_ALLOWED}"),
    ("composer", ZIPBALL, f"{NPM}/a.zip", f"{LOST} {NOT_ALLOWED}"),
    ("composer", '"shasum": ""', f'"mirrors": [{{"url": "{EVIL}/%package%.zip", "preferred": true}}]', NOT_ALLOWED),
    ("composer", '"1.0.0",', '"1.0.0", "transport-options": {"ssl": {"verify_peer": false}},', "source-insecure"),
    ("go", H1, "h1:" + sri("c", "sha256")[7:], CHANGED),
    ("go", H1, H1.replace("h1", "h2"), f"{CHANGED} integrity-malformed"),
    ("go", f" {H1}", "", "lockfile-unreadable"),
]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_valid_sample_passes(name):
    path, text = SAMPLES[name]
    assert verdict(path, text) == ""
    assert verdict(f"deep/in/{path}", text) == ""
    assert outcome({}, {path: text}).dependencies.changes


@pytest.mark.parametrize(("name", "old", "new", "expected"), EDITS, ids=[f"{e[0]}-{n}" for n, e in enumerate(EDITS)])
def test_an_edited_sample_gives_the_expected_findings(name, old, new, expected):
    path, text = SAMPLES[name]
    assert old in text
    assert change(path, text, text.replace(old, new, 1)) == expected


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()], ids=["", "bom-crlf"]
)
def test_a_finding_is_on_the_line_of_its_cause(name, saved):
    path, text = SAMPLES[name]
    edits = [
        edit
        for edit in EDITS
        if edit[0] == name and edit[3] in (NOT_ALLOWED, CHANGED) and "\n" not in edit[1] + edit[2]
    ]
    for _, old, new, _ in (edit for edit in edits if EVIL in edit[2] or edit[2] in (OTHER, digest("c"))):
        findings = outcome({path: text}, {path: saved(text.replace(old, new, 1))}).findings
        assert text[: text.index(old)].count("\n") + 1 in {finding.line for finding in findings}
    assert verdict(path, saved(text)) == ""


def test_npm_trees_must_agree():
    def both(legacy):
        return verdict("package-lock.json", npm_lock({"alpha": package("alpha")}, dependencies={"alpha": legacy}))

    assert both(package("alpha")) == ""
    assert both(package("alpha", "2.0.0")) == MISMATCH
    assert both(package("alpha", integrity=OTHER)) == MISMATCH


def test_package_json_decides_the_projects_own_aliases():
    def findings_for(root, manifest):
        lock = npm_lock({"alpha": package("beta", name="beta")}, {"dependencies": {"alpha": root}})
        return codes(audited({"package-lock.json": lock, "package.json": manifest}))

    assert findings_for("npm:beta@1", '{"dependencies": {"alpha": "npm:beta@1"}}') == ""
    assert findings_for("npm:beta@1", '{"dependencies": {"alpha": "^1"}}') == MISMATCH
    assert findings_for("^1", '{"overrides": {"parent": {"alpha@1": "npm:beta@1"}}}') == ""


def test_a_new_cache_key_changes_every_yarn_checksum():
    path, text = SAMPLES["yarn berry"]
    assert change(path, text, text.replace("10c0", "11").replace(digest("a", "sha512"), digest("z", "sha512"))) == ""
    assert (
        change(
            path, text, text.replace("cacheKey: 10c0", "cacheKey: 9").replace(BERRY_SUM, f"9/{digest('z', 'sha512')}")
        )
        == CHANGED
    )


@pytest.mark.parametrize(
    ("old", "new"), [("pnpm 5", "pnpm 6"), ("pnpm 6", "pnpm 9"), ("npm 1", "npm 3"), ("yarn classic", "yarn berry")]
)
def test_a_format_upgrade_changes_no_hash(old, new):
    assert CHANGED not in change(SAMPLES[old][0], SAMPLES[old][1], SAMPLES[new][1])


def test_a_composer_package_stays_in_its_repository_and_at_its_commit():
    path, text = SAMPLES["composer"]
    assert change(path, text, text.replace("/lib", "/fork")) == "(source-changed)"
    assert "source-changed" in change(path, text, text.replace("/lib", "/fork").replace(COMMIT, COMMIT[::-1])).split()
    assert change(path, text, text.replace(COMMIT, COMMIT[::-1])) == CHANGED
    assert change(path, text, text.replace(COMMIT, COMMIT[::-1]).replace("1.0.0", "1.0.1")) == ""


def test_a_crate_may_be_patched_with_a_local_copy():
    path, text = SAMPLES["cargo"]
    after = {
        path: text.replace(f'source = "{CRATES}"\nchecksum = "{A}"', ""),
        "Cargo.toml": '[patch.crates-io]\nalpha = { path = "a" }',
    }
    assert outcome({path: text}, after).findings == []
