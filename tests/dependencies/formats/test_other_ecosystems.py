"""Python, Cargo, Bundler, Composer and Go: minimal files that must be refused, and ordinary ones that must pass."""

import base64
import json

import pytest

from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    FILES,
    INDEX,
    POLICY,
    audited,
    change,
    codes,
    digest,
    outcome,
    public,
    verdict,
)

NOT_ALLOWED, INSECURE, OUTSIDE = "source-not-allowed", "source-insecure", "source-outside-repo"
MALFORMED, SECRET, MISMATCH, UNPINNED = "source-malformed", "source-credentials", "source-mismatch", "source-unpinned"
MISSING, BAD_HASH, CHANGED, WEAK = "integrity-missing", "integrity-malformed", "integrity-changed", "(integrity-weak)"
UNREADABLE, UNSUPPORTED = "lockfile-unreadable", "(lockfile-unsupported)"

A, B = digest("a"), digest("b")
REPO = "https://github.com/acme/alpha"
CRATES = "registry+https://github.com/rust-lang/crates.io-index"
WHEEL = "alpha-1.0-py3-none-any.whl"

UV = 'version = 1\n[[package]]\nname = "alpha"\nversion = "1.0"\n'
POETRY = '[[package]]\nname = "alpha"\nversion = "1.0"\n'
PYLOCK = 'lock-version = "1.0"\n[[packages]]\nname = "alpha"\nversion = "1.0"\n'
CRATE = '[[package]]\nname = "alpha"\nversion = "1.0.0"\n'
FETCHED_CRATE = f'{CRATE}source = "{CRATES}"\nchecksum = "{A}"\n'
GEM = "GEM\n  remote: https://index.example/\n  specs:\n    alpha (1.0)\n\n"
CHECKSUMS = f"CHECKSUMS\n  alpha (1.0) sha256={A}\n"


def pipfile(package, url=INDEX, category="default"):
    return json.dumps({"_meta": {"sources": [{"name": "pypi", "url": url}]}, category: {"alpha": package}}, indent=1)


def pinned(*digests, **fields):
    return {"version": "==1.0", "hashes": [f"sha256:{hex_digest}" for hex_digest in digests or [A]], **fields}


def composer_package(repository="vendor/alpha", reference=COMMIT, **fields):
    archive = f"https://api.github.com/repos/{repository}/zipball/{reference}"
    return {
        "name": "vendor/alpha",
        "version": "1.0.0",
        "source": {"type": "git", "url": f"https://github.com/{repository}.git", "reference": reference},
        "dist": {"type": "zip", "url": archive, "reference": reference, "shasum": ""},
        **fields,
    }


def composer(*packages, dev=()):
    return json.dumps({"packages": packages, "packages-dev": dev}, indent=1)


def codes_with_lines(path, text):
    return {(finding.code, finding.line) for finding in audited({path: text})}


def line_with(text, part):
    return text[: text.index(part)].count("\n") + 1


ADDRESSES = [
    ("uv.lock", UV + 'source = { registry = "URL" }'),
    ("uv.lock", UV + f'source = {{ git = "URL?rev=main#{COMMIT}" }}'),
    ("uv.lock", UV + f'source = {{ url = "URL" }}\nsdist = {{ hash = "sha256:{A}" }}'),
    ("uv.lock", UV + f'source = {{ registry = "{INDEX}" }}\nwheels = [{{ url = "URL/{WHEEL}", hash = "sha256:{A}" }}]'),
    ("poetry.lock", POETRY + f'files = [{{file = "{WHEEL}", hash = "sha256:{A}"}}]\nsource = {{url = "URL"}}'),
    ("poetry.lock", POETRY + f'[package.source]\ntype = "git"\nurl = "URL"\nresolved_reference = "{COMMIT}"'),
    ("pdm.lock", POETRY + f'files = [{{url = "URL/{WHEEL}", hash = "sha256:{A}"}}]'),
    ("pdm.lock", POETRY + f'git = "URL"\nrevision = "{COMMIT}"'),
    ("pylock.toml", PYLOCK + f'wheels = [{{url = "URL/{WHEEL}", hashes = {{sha256 = "{A}"}}}}]'),
    ("pylock.dev.toml", PYLOCK + f'archive = {{url = "URL", hashes = {{sha256 = "{A}"}}}}'),
    ("pylock.toml", PYLOCK + f'vcs = {{type = "git", url = "URL", commit-id = "{COMMIT}"}}'),
    ("Pipfile.lock", pipfile(pinned(), "URL")),
    ("Pipfile.lock", pipfile({"git": "URL", "ref": COMMIT}, category="docs")),
    ("Pipfile.lock", pipfile(pinned(file="URL"))),
    ("requirements.txt", "a==1\n--extra-index 'URL'"),
    ("constraints.txt", "a==1\n-f 'URL'"),
    ("requirements/dev.pip", "-i'URL'"),
    ("pyproject.toml", '[[tool.uv.index]]\nname = "ours"\nurl = "URL"'),
    ("pyproject.toml", '[[tool.poetry.source]]\nname = "ours"\nurl = "URL"'),
    ("uv.toml", f'extra-index-url = [\n"{INDEX}",\n"URL",\n]'),
    ("Cargo.lock", f'{CRATE}source = "sparse+URL"\nchecksum = "{A}"'),
    ("Cargo.lock", f'{CRATE}source = "git+URL?branch=main#{COMMIT}"'),
    ("Cargo.lock", f'[[patch.unused]]\nname = "alpha"\nversion = "1.0.0"\nsource = "git+URL#{COMMIT}"'),
    (".cargo/config.toml", '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "URL"'),
    ("Gemfile.lock", "GEM\n  remote: URL\n  specs:\n    alpha (1.0)"),
    ("Gemfile.next.lock", f"GIT\n  remote: URL\n  revision: {COMMIT}\n  specs:\n    alpha (1.0)"),
    ("composer.lock", composer(composer_package(dist=None, source={"type": "git", "url": "URL", "reference": COMMIT}))),
]


@pytest.mark.parametrize(("path", "text"), ADDRESSES, ids=[f"{row[0]}-{n}" for n, row in enumerate(ADDRESSES)])
def test_the_source_rules_apply_to_every_url_field(path, text):
    for url, code in [
        ("https://index.example/a", None),
        (f"{EVIL}/a", NOT_ALLOWED),
        ("https://index.example.elsewhere.example/a", NOT_ALLOWED),
        ("http://index.example/a", INSECURE),
        ("https://me:hunter2@index.example/a", SECRET),
        ("https://index.example/a/../b", MALFORMED),
        (f" {EVIL}/a", MALFORMED),
        ("ht tps://elsewhere.example/a", MALFORMED),
        ("1st.example:a/b", MALFORMED),
    ]:
        expected = {(code, line_with(text, "URL"))} if code else set()
        assert codes_with_lines(path, text.replace("URL", url)) == expected, url


HASHES = [
    ("uv.lock", UV + f'source = {{ registry = "{INDEX}" }}\nwheels = [{{ url = "{FILES}/{WHEEL}", hash = "HASH" }}]'),
    ("uv.lock", UV + f'source = {{ url = "{FILES}/a.zip" }}\nsdist = {{ hash = "HASH" }}'),
    ("poetry.lock", POETRY + f'files = [{{file = "{WHEEL}", hash = "HASH"}}]'),
    ("poetry.lock", POETRY + f'[metadata.files]\nalpha = [{{file = "{WHEEL}", hash = "HASH"}}]'),
    ("pdm.lock", POETRY + f'files = [{{file = "{WHEEL}", hash = "HASH"}}]'),
    ("pdm.lock", POETRY + f'[metadata.files]\n"alpha 1.0" = [{{url = "{FILES}/{WHEEL}", hash = "HASH"}}]'),
    ("Pipfile.lock", pipfile({"version": "==1.0", "hashes": ["HASH"]})),
    ("requirements.txt", "--require-hashes\nalpha==1.0 --hash=HASH"),
]


@pytest.mark.parametrize(("path", "text"), HASHES, ids=[f"{row[0]}-{n}" for n, row in enumerate(HASHES)])
def test_the_hash_rules_apply_to_every_python_hash_field(path, text):
    good, weak = text.replace("HASH", f"sha256:{A}"), text.replace("HASH", f"md5:{digest('a', 'md5')}")
    assert verdict(path, good) == ""
    assert verdict(path, weak) == WEAK
    assert verdict(path, text.replace("HASH", "")) == MISSING
    assert verdict(path, text.replace("HASH", "sha256:beef")) == BAD_HASH
    assert change(path, good, good.replace(A, B)) == CHANGED
    assert change(path, good, weak) == f"{WEAK} {CHANGED}"
    assert change(path, weak, good) == ""
    assert change(path, good, good.replace(A, B).replace("1.0", "1.1")) == ""


PATHS = [
    ("uv.lock", UV + 'source = { editable = "DIR" }'),
    ("uv.lock", UV + 'source = { registry = "DIR" }\nwheels = [{ path = "a.whl" }]'),
    ("poetry.lock", POETRY + 'files = []\nsource = { type = "directory", url = "DIR" }'),
    ("pdm.lock", POETRY + 'path = "DIR"'),
    ("pdm.lock", POETRY + 'url = "file:///${PROJECT_ROOT}/DIR"'),
    ("pylock.toml", PYLOCK + 'directory = { path = "DIR" }'),
    ("Pipfile.lock", pipfile({"path": "DIR", "editable": True})),
    ("requirements.txt", "-e DIR"),
    ("requirements.txt", "-e DIR[dev,test]"),
    ("requirements.txt", "DIR[dev] ; python_version > '3'"),
    ("requirements.txt", "-e file:DIR#egg=alpha"),
    ("requirements.txt", "alpha @ file:DIR"),
    ("pyproject.toml", 'tool.uv.sources.alpha = { path = "DIR" }'),
    (".cargo/config.toml", 'source.vendored.directory = "DIR"'),
    ("Gemfile.lock", "PATH\n  remote: DIR\n  specs:\n    alpha (1.0)\n\nCHECKSUMS\n  alpha (1.0)"),
    ("composer.lock", composer(composer_package(source=None, dist={"type": "path", "url": "DIR"}))),
    ("go.mod", "replace a.example/a => DIR"),
    ("go.work", "use (\n\tDIR\n)"),
]


@pytest.mark.parametrize(("path", "text"), PATHS, ids=[f"{row[0]}-{n}" for n, row in enumerate(PATHS)])
@pytest.mark.parametrize("folder", ["..", "../lib"])
def test_a_path_may_go_up_as_far_as_the_root(path, text, folder):
    assert verdict(f"app/{path}", text.replace("DIR", folder)) == ""
    assert verdict(path, text.replace("DIR", folder)) == OUTSIDE


SELF_HOSTED = {
    "source": {"type": "git", "url": "git@files.example:vendor/alpha.git", "reference": COMMIT},
    "dist": {"url": f"https://files.example/api/v4/projects/vendor%2Falpha/repository/archive.zip?sha={COMMIT}"},
}
MIRRORED = {
    **composer_package()["dist"],
    "mirrors": [{"url": "https://github.com/acme/%prettyVersion%.zip", "preferred": True}],
}
OLD_CHECKSUM = f'[metadata]\n"checksum alpha 1.0.0 ({CRATES})" = "{A}"\n'

SINGLE_FILES = [
    ("uv.lock", UV + f'source = {{ git = "{REPO}?branch=main" }}', UNPINNED),
    ("uv.lock", UV + f'source = {{ url = "{FILES}/{WHEEL}" }}', MISSING),
    ("uv.lock", UV + f'source = {{ url = "{FILES}/beta-1.0.tar.gz" }}\nsdist = {{ hash = "sha256:{A}" }}', MISMATCH),
    ("uv.lock", UV.replace("= 1\n", "= 2\n") + 'source = { virtual = "." }', UNSUPPORTED),
    ("poetry.lock", POETRY + "files = []", MISSING),
    ("poetry.lock", POETRY + f'source = {{ type = "git", url = "{REPO}", reference = "main" }}', UNPINNED),
    ("poetry.lock", POETRY + f'source = {{ type = "url", url = "{REPO}/archive/{COMMIT}.zip" }}', ""),
    ("pdm.lock", POETRY + 'extras = ["fast"]', ""),
    ("pdm.lock", POETRY + f'git = "{REPO}"\neditable = true', UNPINNED),
    ("pylock.toml", PYLOCK, MISSING),
    ("pylock.toml", PYLOCK + f'wheels = [{{ url = "{FILES}/{WHEEL}", hashes = {{}} }}]', MISSING),
    ("pylock.toml", PYLOCK + f'vcs = {{ type = "git", url = "{REPO}", requested-revision = "v1" }}', UNPINNED),
    ("Pipfile.lock", pipfile("==1.0"), MISSING),
    ("Pipfile.lock", pipfile(pinned(version="*", extras=["a"], markers="os_name == 'nt' and a != 'x-y'")), ""),
    ("Pipfile.lock", pipfile(pinned(version=f" @ {EVIL}/{WHEEL}")), MALFORMED),
    ("Pipfile.lock", pipfile(pinned(markers=f"os_name != ''\n-i {EVIL}\n#")), MALFORMED),
    ("Pipfile.lock", pipfile(pinned(markers=f"os_name != '' --hash=sha256:{B}")), MALFORMED),
    ("Pipfile.lock", pipfile(pinned(extras=[f"a] @ {EVIL}/{WHEEL} #"])), MALFORMED),
    ("Pipfile.lock", pipfile(pinned(A, f"{A}\n-i {EVIL}")), MALFORMED),
    ("Pipfile.lock", pipfile(pinned()).replace('"alpha"', f'"{EVIL}/{WHEEL} #"'), MALFORMED),
    ("Pipfile.lock", pipfile({"path": f".\n-i {EVIL}"}), MALFORMED),
    ("Pipfile.lock", pipfile({"path": "./my lib - old"}), ""),
    ("requirements.txt", "a\nb>=1,<2 ; os_name == 'nt'\nc[x] (==1.*)\n-e .[dev]\n./vendor/d-1.0.tar.gz", ""),
    ("requirements.txt", f"a==1 --hash=sha256:{A}\n-e .\nb @ git+{REPO}@{COMMIT}", ""),
    ("requirements.txt", f"git+{REPO}@v1#egg=alpha", UNPINNED),
    ("requirements.in", f"git+{REPO}@v1#egg=alpha", ""),
    ("requirements.in", f"git+{EVIL}/a@v1#egg=alpha", NOT_ALLOWED),
    ("requirements.txt", f"alpha @ {FILES}/ab/cd/alpha-1.0.tar.gz", ""),
    ("requirements.txt", f"alpha @ {FILES}/ab/cd/beta-1.0.tar.gz", MISMATCH),
    ("requirements.txt", f"alpha @ {REPO}/releases/download/v1/pyalpha-1.0.tar.gz", ""),
    ("requirements.txt", "-i https://${USER}:${TOKEN}@index.example/simple", ""),
    ("pyproject.toml", f'tool.rye.sources = [{{ url = "{INDEX}", verify-ssl = false }}]', INSECURE),
    ("pyproject.toml", "[project]\n{% if cookiecutter.cli %}\nname = {{ name }}\n{% endif %}", ""),
    ("pyproject.toml", f'{{% if a %}}\n[[tool.uv.index]]\nurl = "{EVIL}"', ""),
    ("pyproject.toml", "[project", UNREADABLE),
    ("Cargo.lock", CRATE, ""),
    ("Cargo.lock", f'{CRATE}source = "{CRATES}"', MISSING),
    ("Cargo.lock", f'{CRATE}source = "git+{REPO}?branch=main"', UNPINNED),
    ("Cargo.lock", FETCHED_CRATE.replace(A, "beef"), BAD_HASH),
    ("Cargo.lock", f'{CRATE}source = "{CRATES}"\n{OLD_CHECKSUM}', ""),
    ("Cargo.lock", f'{CRATE}source = "{CRATES}"\n{OLD_CHECKSUM.replace(A, "<none>")}', MISSING),
    ("Cargo.lock", f'version = 3\n{CRATE}source = "{CRATES}"\n{OLD_CHECKSUM}', MISSING),
    ("Cargo.lock", FETCHED_CRATE + OLD_CHECKSUM.replace("alpha", "absent"), MISSING),
    (
        ".cargo/config.toml",
        f'[source."git+{EVIL}"]\ngit = "{EVIL}"\nreplace-with = "v"\n[source.v]\ndirectory = "v"',
        "",
    ),
    (".cargo/config.toml", 'include = ["more.toml"]', UNSUPPORTED),
    ("Gemfile.lock", GEM, ""),
    ("Gemfile.lock", GEM + CHECKSUMS, ""),
    ("Gemfile.lock", GEM + CHECKSUMS.replace(A, base64.urlsafe_b64encode(b"\xff" * 32).decode().rstrip("=")), ""),
    ("Gemfile.lock", GEM + CHECKSUMS.replace("sha256", "SHA256"), BAD_HASH),
    ("Gemfile.lock", GEM + CHECKSUMS.replace(f"sha256={A}", f"sha512={A}{A}"), BAD_HASH),
    ("Gemfile.lock", GEM + "CHECKSUMS\n  alpha (1.0)", f"({MISSING})"),
    ("Gemfile.lock", GEM.replace("  specs", "  remote: https://index.example/\n" * 30 + "  specs"), UNREADABLE),
    (".bundle/config", 'BUNDLE_DISABLE_CHECKSUM_VALIDATION: "true"', "guard-weakened"),
    (".bundle/config", 'BUNDLE_DISABLE_CHECKSUM_VALIDATION: "false"\nBUNDLE_PATH: "vendor"', ""),
    (
        "composer.lock",
        composer(composer_package(), dev=[composer_package(name="vendor/meta", source=None, dist=None)]),
        "",
    ),
    ("composer.lock", composer(composer_package(source=None)), ""),
    ("composer.lock", composer(composer_package(**SELF_HOSTED)), ""),
    ("composer.lock", composer(composer_package(**SELF_HOSTED)).replace(f"sha={COMMIT}", "sha=main"), MISSING),
    ("composer.lock", composer(composer_package("acme/alpha", "main")), f"{MISSING} {UNPINNED}"),
    ("composer.lock", composer(composer_package(dist={**composer_package()["dist"], "shasum": "trusted"})), BAD_HASH),
    (
        "composer.lock",
        composer(composer_package(dist={**composer_package()["dist"], "reference": COMMIT[::-1]})),
        MISMATCH,
    ),
    ("composer.lock", composer(composer_package(dist=MIRRORED)), ""),
    ("composer.lock", composer(composer_package(dist=MIRRORED, version="../evil/a")), MALFORMED),
    ("composer.lock", composer(composer_package("evil/alpha", version="1.0.1"), dev=[composer_package()]), MISMATCH),
    ("go.mod", "replace gopkg.in/a.v2 => gopkg.in/a.v3 v3.0.0", ""),
    ("go.mod", "replace a.example/a => github.com/acme/a v1.0.0", ""),
    ("go.mod", "replace a.example/a => elsewhere.example/a v1.0.0", NOT_ALLOWED),
    ("go.sum", f"a.example/a v1.0.0/go.mod h1:{base64.b64encode(bytes(32)).decode()}", ""),
]


@pytest.mark.parametrize(
    ("path", "text", "expected"), SINGLE_FILES, ids=[f"{row[0]}-{n}" for n, row in enumerate(SINGLE_FILES)]
)
def test_a_file_gives_the_expected_findings(path, text, expected):
    assert verdict(path, text) == expected


PROSE = f"Requirements\n============\n\n- It starts in a second.\nThe spec is here:\n{EVIL}/spec\nNote: see below\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("docs/requirements.txt", PROSE, UNSUPPORTED),
        ("system-requirements.txt", "Linux or macOS, with 4 GB of memory", UNSUPPORTED),
        ("requirements/login.txt", "1. A user can log in.\n2. A user can log out.", UNSUPPORTED),
        ("board/constraints.txt", "set_property PACKAGE_PIN W5 [get_ports clk]", UNSUPPORTED),
        ("apt-requirements.txt", "git\ng++\nlibc6:i386\ncurl=7.68.0-1ubuntu2\nmake [platform:dpkg]", UNSUPPORTED),
        ("requirements.txt", "_libgcc_mutex=0.1=main\nnumpy=1.21\nforge::scipy\npython 3.11.*\nsix", UNSUPPORTED),
        ("requirements.txt", f"@EXPLICIT\n{EVIL}/linux-64/a-1-0.conda", UNSUPPORTED),
        ("requirements/base.txt", "{%- if cookiecutter.a == 'y' %}\na=={{ version }}\n{%- endif %}", UNSUPPORTED),
        ("requirements.txt", f"numpy=1.21\n{EVIL}/a.zip", f"{UNSUPPORTED} {NOT_ALLOWED}"),
        ("docs/requirements.txt", f"{PROSE}-i {EVIL}", f"{UNSUPPORTED} {NOT_ALLOWED}"),
        ("docs/requirements.txt", f"{EVIL}/a.zip\n./my own/lib\n./my other/lib", NOT_ALLOWED),
        ("docs/requirements.txt", "sphinx\nfuro\nmyst parser", UNREADABLE),
        ("docs/requirements.txt", "--frobnicate", UNREADABLE),
        ("docs/requirements.txt", "- It is fast\n- It is small", ""),
        ("docs/requirements.txt", "- It is fast\n- Users can't wait", UNSUPPORTED),
        ("docs/requirements.txt", f"- pip ignores this\n{EVIL}/a.zip", NOT_ALLOWED),
        ("docs/requirements.txt", f"- pip knows --a\n{EVIL}/a.zip", UNREADABLE),
        ("docs/requirements.txt", f"my own.tar.gz\n{EVIL}/a.zip", UNREADABLE),
        ("requirements.txt", PROSE, UNREADABLE),
    ],
)
def test_a_file_that_only_has_the_name_of_a_requirements_file(path, text, expected):
    assert verdict(path, text) == expected


def test_editing_a_prose_file_does_not_repeat_its_warning():
    assert change("docs/requirements.txt", PROSE, f"It also stops.\n{PROSE}") == ""


def test_only_pipenv_may_repeat_a_file_with_another_hash():
    wheels = [
        f'[[packages.wheels]]\nurl = "{FILES}/{WHEEL}"\nhashes.sha256 = "{hex_digest}"\n' for hex_digest in (A, B)
    ]
    old, new = PYLOCK + wheels[0], PYLOCK + wheels[0] + wheels[1]
    assert change("pylock.toml", old, new) == CHANGED
    assert verdict("pylock.toml", f'created-by = "pipenv"\n{new}') == ""


@pytest.mark.parametrize(
    "edited",
    [
        GEM,
        f"{CHECKSUMS}\n{GEM}",
        GEM + CHECKSUMS.replace("CHECKSUMS", "CHECKSUMS "),
        GEM + CHECKSUMS.replace(A, f"{A} "),
        GEM + CHECKSUMS.replace(f"sha256={A}", f"sha512={A}{A}"),
        f"{GEM}{CHECKSUMS}\n{GEM}",
    ],
)
def test_a_checksum_that_bundler_would_ignore_counts_as_removed(edited):
    assert CHANGED in change("Gemfile.lock", GEM + CHECKSUMS, edited).split()


@pytest.mark.parametrize(
    "section",
    ["GEM\n  remote: https://files.example/", f"GIT\n  remote: {REPO}\n  revision: {COMMIT}", "PATH\n  remote: a"],
)
def test_a_gem_that_moves_between_sections_gets_a_warning(section):
    moved = f"{section}\n  specs:\n    alpha (1.0)\n"
    assert change("Gemfile.lock", GEM, moved) == change("Gemfile.lock", moved, GEM) == "(source-changed)"


def test_a_pin_applies_to_each_remote_of_a_section():
    policy = POLICY._replace(pin=(("alpha", "https://index.example/"),))
    assert verdict("Gemfile.lock", GEM, policy) == ""
    assert verdict("Gemfile.lock", GEM.replace("  specs", f"  remote: {public('gem')}\n  specs"), policy) == NOT_ALLOWED


LOCAL = '[package]\nname = "alpha"'


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({}, CHANGED),
        ({"Cargo.toml": '[dependencies.alpha]\nversion = "1"'}, CHANGED),
        ({"Cargo.toml": '[features]\nall = [\n  "alpha",\n]'}, CHANGED),
        ({"Cargo.toml": "not toml"}, f"{CHANGED} lockfile-unreadable"),
        ({"Cargo.toml": '[dependencies.alpha]\npath = "a"'}, ""),
        ({"Cargo.toml": "[target.'cfg(unix)'.dev-dependencies]\na = { package = 'alpha', path = 'a' }"}, ""),
        ({"Cargo.toml": 'replace."alpha:1.0.0".path = "a"'}, ""),
        ({"Cargo.toml": 'workspace.members = ["a"]', "a/Cargo.toml": LOCAL}, ""),
        ({"Cargo.toml": 'workspace.members = ["crates/*"]', "crates/alpha/Cargo.toml": LOCAL}, ""),
        ({"Cargo.toml": 'workspace.members = ["b"]', "b/Cargo.toml": 'dependencies.alpha.path = "../a"'}, ""),
        ({".cargo/config.toml": 'patch.crates-io.alpha.path = "a"'}, ""),
        ({"Cargo.toml": 'patch.crates-io.alpha.path = "../a"'}, OUTSIDE),
        ({"Cargo.toml": 'workspace.members = ["b"]', "b/Cargo.toml": 'dependencies.alpha.path = "/opt/a"'}, OUTSIDE),
    ],
)
def test_a_crate_may_lose_its_source_only_to_a_folder_of_the_repository(others, expected):
    assert codes(outcome({"Cargo.lock": FETCHED_CRATE}, {"Cargo.lock": CRATE, **others}).findings) == expected


@pytest.mark.parametrize(
    "text",
    [
        f'[tool.other]\na = 1\n[project.urls]\nhome = "{EVIL}"\n[[tool.uv.index]]\nurl = "{EVIL}" # here',
        f'[tool.other]\na = 1\n[[tool.uv.index]]\nurl = "{EVIL}" # here\n[tool.other.b]\nurl = "{EVIL}"',
        f'[project]\na = """{EVIL}"""\n[[tool.uv.index]]\nurl = "{EVIL}" # here\n[z]\nb = "{EVIL}"',
        f'[project.urls]\nurl = "a"\n[[tool.uv.index]]\nurl = "{EVIL}/\\u0061" # here',
        f'[tool.a]\nb = 1\n[c]\nverify_ssl = true\n[[tool.pdm.source]]\nurl = "{INDEX}"\nverify_ssl = false # here',
        f"[tool.uv]\nfind-links = [\n  'wheels', # it's ours\n  '''{EVIL}''', # here\n]",
        f'[[tool.uv.index]]\nurl = "{INDEX}"\n[a]\n[[tool.uv.index]]\n"url" = "{EVIL}" # here',
    ],
)
def test_a_toml_value_is_found_on_its_own_line(text):
    assert [finding.line for finding in audited({"pyproject.toml": text})] == [line_with(text, "# here")]


def test_an_added_hash_is_refused_unless_the_file_was_locked_again():
    old = f"beta==1 --hash=sha256:{A}\nalpha==1.0 --hash=sha256:{A}"
    new = f"{old} --hash=sha256:{B}"
    assert change("requirements.txt", old, new) == CHANGED
    assert change("requirements.txt", old, new.replace("beta==1", "beta==2")) == f"({CHANGED})"
    assert change("Pipfile.lock", pipfile(pinned(A)), pipfile(pinned(A, B))) == CHANGED
    assert change("Pipfile.lock", pipfile(pinned(A, B)), pipfile(pinned(B))) == ""


def test_a_file_added_to_a_locked_version_gets_a_warning():
    old = POETRY + f'files = [{{file = "{WHEEL}", hash = "sha256:{A}"}}]'
    new = old.replace("}]", f'}}, {{file = "alpha-1.0.tar.gz", hash = "sha256:{B}"}}]')
    assert change("poetry.lock", old, new) == f"({CHANGED})"
    assert change("poetry.lock", new, old) == ""
