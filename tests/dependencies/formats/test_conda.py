"""pixi.lock, conda-lock.yml, their settings, and the channels that pass with no `allow` list."""

import pytest

from forge_hooks.lockfiles.survey import survey
from tests.dependencies.formats.examples import (
    CHANGED,
    CHANNEL,
    CONDA_FILE,
    CONDA_LOCK,
    CONDARC,
    HOST,
    LOST,
    MISMATCH,
    NOT_ALLOWED,
    OTHER,
    PIXI,
    PIXI_CONFIG,
    REPO,
    UNPINNED,
    WHEEL,
    A,
    B,
    Example,
)
from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    FILES,
    NO_LIST,
    POLICY,
    audited,
    change,
    codes,
    outcome,
    public,
    snapshot,
    verdict,
)

both_formats = pytest.mark.parametrize("example", [PIXI, CONDA_LOCK], ids=["pixi", "conda-lock"])
WITH_GIT_ONLY = NO_LIST._replace(extra_allow=(REPO,))


@both_formats
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (HOST, EVIL, NOT_ALLOWED),
        (HOST, public("conda"), ""),
        (FILES, EVIL, NOT_ALLOWED),
        (REPO, f"{EVIL}/gamma.git", NOT_ALLOWED),
        (COMMIT, "main", UNPINNED),
        (A, OTHER, CHANGED),
        (f"md5: {A[:32]}", f"md5: {OTHER[:32]}", CHANGED),
        (f"sha256: {A}", "size: 1", f"(integrity-weak) {CHANGED}"),
        (f"sha256: {B}", "size: 1", LOST),
        ("Beta_One-2.0", "evil-2.0", MISMATCH),
        ("/linux-64/", "/../linux-64/", "source-malformed"),
        ("h1_0", "h2_1", ""),
        (WHEEL, "https://github.com/acme/beta/archive/refs/tags/v2.0.tar.gz", ""),
    ],
)
def test_edits(example, old, new, expected):
    assert example.after(old, new) == expected


@pytest.mark.parametrize(
    ("example", "old", "new", "expected"),
    [
        (PIXI, "  purls: []", "  name: other", MISMATCH),
        (PIXI, f"  - conda: {CHANNEL}", f"  - conda: {EVIL}", f"integrity-missing {MISMATCH} {NOT_ALLOWED}"),
        (PIXI, f"url: {CHANNEL}", f"url: {EVIL}", NOT_ALLOWED),
        (PIXI, public("pypi"), EVIL, NOT_ALLOWED),
        (PIXI, "    indexes:", f"    find-links:\n    - url: {EVIL}\n    indexes:", NOT_ALLOWED),
        (PIXI, "name: beta-one", f"name: beta-one\n  index: {EVIL}", NOT_ALLOWED),
        (PIXI, "@ packages/own", "@ ../own", "source-outside-repo"),
        (PIXI, COMMIT[::-1], "main", UNPINNED),
        (PIXI, WHEEL, f"direct+{WHEEL}", ""),
        (CONDA_LOCK, "alpha-lib-1.0", "alpha-lib-0.9", MISMATCH),
        (CONDA_LOCK, "url: main", f"url: {EVIL}/main", NOT_ALLOWED),
        (CONDA_LOCK, "url: main\n    used_env_vars: []", f"{EVIL}/main", NOT_ALLOWED),
        (CONDA_LOCK, f"    url: git+{REPO}", f"    url: git+{EVIL}/gamma.git", NOT_ALLOWED),
        (CONDA_LOCK, HOST, "https://$USER:$TOKEN@index.example", ""),
        (CONDA_LOCK, HOST, "https://$HOST", "source-malformed"),
        (CONDA_LOCK, CHANNEL, "file:///opt/channel", "source-outside-repo"),
        (CONDARC, HOST, EVIL, NOT_ALLOWED),
        (CONDARC, "ssl_verify: true", f"custom_channels:\n  main: {EVIL}", NOT_ALLOWED),
        (CONDARC, "true", "False", "source-insecure"),
        (CONDARC, "true", "none", "source-insecure"),
        (PIXI_CONFIG, HOST, EVIL, NOT_ALLOWED),
        (PIXI_CONFIG, FILES, EVIL, NOT_ALLOWED),
        (PIXI_CONFIG, "false", "true", "source-insecure"),
    ],
)
def test_edits_of_one_format(example, old, new, expected):
    assert example.after(old, new) == expected


@pytest.mark.parametrize(
    "text",
    [
        CONDA_LOCK.text.replace("version: 1\n", "version: 3\n"),
        f"version: 5\npackages:\n- kind: conda\n  name: alpha-lib\n  url: {CONDA_FILE}\n  sha256: {A}\n",
    ],
    ids=["3", "5"],
)
def test_hashes_are_compared_with_an_older_version_of_pixi_lock(text):
    assert outcome({PIXI.path: text}, dict([PIXI])).findings == []
    assert codes(outcome({PIXI.path: text}, dict([PIXI.edited(A, OTHER)])).findings) == CHANGED


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (HOST, EVIL, NOT_ALLOWED),
        (FILES, EVIL, NOT_ALLOWED),
        (A, OTHER, CHANGED),
        (B, OTHER, CHANGED),
        (A, f"sha256:{A}", ""),
        (A, A[:32], f"(integrity-weak) {CHANGED}"),
        (f"#{A}", "", LOST),
        ("@EXPLICIT", "", "lockfile-unsupported"),
    ],
)
def test_edits_of_an_explicit_list(old, new, expected):
    text = f"# platform: linux-64\n@EXPLICIT\n{CONDA_FILE}#{A}\n# pip beta-one @ {WHEEL}#sha256={B}\n"
    assert Example("conda-linux-64.lock", text).after(old, new) == expected


@pytest.mark.parametrize(("channel", "expected"), [(f"{FILES}/main", CHANGED), (f"{HOST}/other", "")])
def test_a_mirror_has_the_same_files_and_another_channel_need_not(channel, expected):
    assert codes(outcome(dict([PIXI]), dict([PIXI.edited(CHANNEL, channel).edited(A, OTHER)])).findings) == expected


def test_a_virtual_package_is_not_installed():
    virtual = CONDA_LOCK.edited("alpha-lib", "__osx").edited(CHANNEL, "file:///tmp/virtual")
    assert verdict(*virtual) == ""


def test_a_file_that_is_only_named_after_conda_lock_gets_a_warning():
    assert verdict("conda-lock.yml", "name: tools\ndependencies: [conda-lock]\n") == "(lockfile-unsupported)"


def test_a_python_package_has_pythons_package_url():
    [finding] = audited(dict([PIXI.edited(FILES, EVIL)]))
    assert finding.purl == "pkg:pypi/beta-one@2.0"
    rows = outcome({}, dict([PIXI])).dependencies.changes
    assert {("conda", "alpha-lib"), ("pypi", "beta-one")} <= {(row.ecosystem, row.package) for row in rows}


@both_formats
def test_with_no_list_the_channel_and_the_file_host_are_assumed(example):
    findings = audited(dict([example]), WITH_GIT_ONLY)
    assert codes(findings) == "(source-assumed)"
    assert [finding.fix.split()[-1] for finding in findings] == [f"{CHANNEL}/", "https://files.example/"]
    assert example.after("1.0", "1.1", WITH_GIT_ONLY) == ""


@both_formats
@pytest.mark.parametrize("policy", [WITH_GIT_ONLY, POLICY._replace(allow=(CHANNEL, FILES, REPO))], ids=["", "list"])
def test_another_channel_on_the_same_host_is_refused(example, policy):
    assert example.after(CHANNEL, f"{HOST}/strangers", policy) == NOT_ALLOWED


def test_a_new_file_is_held_to_the_channels_of_the_base():
    def added(example):
        return codes(outcome(dict([PIXI]), dict([PIXI, example]), WITH_GIT_ONLY).findings)

    upgraded = CONDA_LOCK.edited("1.0", "1.1")
    assert added(upgraded) == ""
    assert NOT_ALLOWED in added(upgraded.edited(CHANNEL, f"{HOST}/strangers")).split()
    assert added(CONDARC) == ""
    assert added(Example(".condarc", f"channels: [{EVIL}/main]")) == NOT_ALLOWED


def test_init_lists_a_channel_and_not_its_host():
    prefixes = {source.prefix for source in survey(snapshot(dict([PIXI])), NO_LIST) if not source.public}
    assert prefixes == {f"{CHANNEL}/", "https://files.example/", "https://github.com/acme/gamma/"}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [(NO_LIST, ""), (POLICY._replace(allow=(f"{HOST}/main", FILES, REPO)), NOT_ALLOWED)],
)
def test_an_upgrade_may_take_a_first_package_from_a_channel_that_is_listed_by_name(policy, expected):
    listing = CONDA_LOCK.edited("package:", "  - url: nodefaults\n  - url: second\npackage:")
    url = f"{HOST}/second/noarch/c-1-0.conda"
    added = f"package:\n- {{name: c, manager: conda, url: '{url}', hash: {{sha256: {A[::-1]}}}}}"
    assert listing.after("package:", added, policy) == expected
    assert change(*CONDA_LOCK, listing.text, policy) == NOT_ALLOWED
