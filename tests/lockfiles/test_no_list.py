"""The sources that pass when the policy has no `allow` list."""

import pytest

from forge_hooks.policy.model import ExceptEntry, Policy
from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    FILES,
    NO_LIST,
    NPM,
    audited,
    change,
    codes,
    digest,
    npm_lock,
    outcome,
    package,
    public,
    verdict,
    yarn_lock,
)

LOCK = "package-lock.json"
FOREIGN, ASSUMED = "source-not-allowed", "(source-assumed)"
YARN = "https://yarn.example"
PUBLIC = public("npm")
PYPI = f"{public('pypi')}/simple"


def yarn(*groups):
    """Each group is a string of one-letter package names, and their host."""
    return "".join(yarn_lock(names, host) for names, host in groups)


def uv(*groups):
    """Each group is a string of one-letter package names, their index, and the folder of their files."""
    return "version = 1\n" + "".join(
        f'[[package]]\nname = "{name}"\nversion = "1"\nsource.registry = "{index}"\n'
        f'sdist = {{url = "{files}/{name}-1.tar.gz", hash = "sha256:{digest(name)}"}}\n'
        for names, index, files in groups
        for name in names
    )


def added(base, path, text):
    return codes(outcome(base, {**base, path: text}, NO_LIST).findings)


def test_every_source_of_the_base_passes():
    def lock(host):
        return npm_lock({"a": package("a"), "b": package("b"), "c": package("c", "1.0.0", host)})

    before = npm_lock({"a": package("a"), "b": package("b"), "old": package("old", "1.0.0", EVIL)})
    assert change(LOCK, before, lock(NPM), NO_LIST) == ""
    assert change(LOCK, before, lock(EVIL), NO_LIST) == ""
    assert change(LOCK, before, lock(YARN), NO_LIST) == FOREIGN
    assert change(LOCK, before, lock(NPM), NO_LIST._replace(allow=())) == FOREIGN


@pytest.mark.parametrize("names", ["a", "ab", "abcdef"])
def test_the_file_host_is_assumed_however_few_packages_it_serves(names):
    for path, text in (("yarn.lock", yarn_lock(names)), ("uv.lock", uv((names, PYPI, FILES)))):
        assert verdict(path, text, NO_LIST) == added({}, path, text) == ASSUMED
        assert verdict(path, text, NO_LIST._replace(allow=())) == FOREIGN
        assert verdict(path, text, NO_LIST._replace(public=False)) == FOREIGN


def test_the_warning_names_the_host_and_how_to_confirm_it():
    [warning] = audited({"yarn.lock": yarn_lock("ab")}, NO_LIST)
    assert warning.message == "npm.example is assumed to be the public registry's file host, for 2 packages"
    assert warning.fix == f"if it is, run: forge-hooks allow {NPM}/"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (LOCK, npm_lock({name: package(name) for name in "abcde"}), FOREIGN),
        ("yarn.lock", yarn_lock("a", "http://yarn.example"), f"source-insecure {FOREIGN}"),
        ("yarn.lock", yarn_lock("a", "https://github.com/someone/files"), FOREIGN),
        ("yarn.lock", yarn(("abc", PUBLIC), ("x", EVIL)), FOREIGN),
        ("yarn.lock", yarn(("a", YARN), ("x", EVIL)), FOREIGN),
        ("yarn.lock", yarn(("abc", YARN), ("x", EVIL)), FOREIGN),
        ("uv.lock", uv(("ab", f"{EVIL}/simple", EVIL)), FOREIGN),
    ],
    ids=["npm", "http", "forge", "stray among public", "tie", "two hosts", "index on the file host"],
)
def test_what_is_never_assumed(path, text, expected):
    assert verdict(path, text, NO_LIST) == added({}, path, text) == expected


def test_a_pin_is_never_overruled():
    policy = NO_LIST._replace(pin=(("x", "corp.example"),))
    findings = audited({"yarn.lock": yarn_lock("ax")}, policy)
    assert [finding.package for finding in findings if finding.code == FOREIGN] == ["x"]
    assert change("yarn.lock", yarn_lock("a"), yarn_lock("ax"), policy) == FOREIGN


def test_a_private_index_is_no_second_file_host():
    private = ("wxyz", "https://corp.example/simple", "https://corp.example/files")
    allowing = Policy().allowing(("corp.example",)).lockfiles
    assert verdict("uv.lock", uv(("a", PYPI, FILES), private), allowing) == ASSUMED
    assert change("uv.lock", uv(("a", PYPI, FILES), private), uv(("ab", PYPI, FILES), private), NO_LIST) == ""


def test_the_allow_option_does_not_shift_the_assumption():
    text = yarn(("abc", YARN), ("x", EVIL))
    assert verdict("yarn.lock", text, Policy().allowing((YARN,)).lockfiles) == FOREIGN


def test_a_change_cannot_bring_in_another_file_host():
    base = {"yarn.lock": yarn_lock("abcde")}
    assert added(base, "yarn.lock", yarn_lock("abcde", EVIL)) == FOREIGN
    assert added(base, "b/yarn.lock", yarn_lock("abcde", EVIL)) == FOREIGN
    public_only = {"yarn.lock": yarn_lock("a", PUBLIC)}
    mostly_foreign = yarn(("a", PUBLIC), ("xyz", EVIL))
    assert added(public_only, "yarn.lock", mostly_foreign) == FOREIGN
    assert codes(outcome(public_only, {"moved/yarn.lock": mostly_foreign}, NO_LIST).findings) == FOREIGN


def test_a_base_that_shows_no_file_host_leaves_it_to_the_new_file():
    assert added({LOCK: npm_lock({"z": package("z")})}, "web/yarn.lock", yarn_lock("a", YARN)) == ASSUMED
    assert added({"uv.lock": uv()}, "uv.lock", uv(("a", PYPI, FILES))) == ASSUMED


def test_the_file_host_of_another_lockfile_passes():
    base = {"a/uv.lock": uv(("a", PYPI, FILES)), "b/uv.lock": uv(), "requirements.txt": "x==1\ny==1\nz==1"}
    pdm = f'[[package]]\nname="c"\nversion="1"\nfiles=[{{url="{FILES}/c-1.tar.gz", hash="sha256:{digest("c")}"}}]'
    assert added(base, "c/pdm.lock", pdm) == ""
    assert added(base, "c/pdm.lock", pdm.replace(FILES, EVIL)) == FOREIGN


def test_a_source_of_one_format_passes_in_another():
    base = {"requirements.txt": f"a @ git+https://git.example/shop/a.git@{COMMIT}"}
    manifest = 'project.dependencies = ["a @ git+https://git.example/shop/a.git"]'
    assert added(base, "pyproject.toml", manifest) == ""
    assert added(base, "pyproject.toml", manifest.replace("shop", "stranger")) == FOREIGN
    assert added(base, "requirements.txt", base["requirements.txt"].replace(COMMIT, COMMIT[::-1])) == ""


def test_what_init_would_not_list_does_not_pass():
    new = npm_lock({"b": package("b", "1.0.0", EVIL)})
    old = npm_lock({"a": package("a", "1.0.0", EVIL)})
    assert added({f"tests/fixtures/{LOCK}": old}, LOCK, new) == FOREIGN
    assert added({LOCK: old.replace("https:", "http:")}, LOCK, new) == FOREIGN
    assert change(LOCK, old, new, NO_LIST._replace(pin=(("a", EVIL),))) == FOREIGN
    assert change(LOCK, old, new, NO_LIST._replace(exceptions=(ExceptEntry(package="a"),))) == FOREIGN
    assert change(LOCK, old.replace(EVIL, PUBLIC), new.replace(EVIL, PUBLIC), NO_LIST._replace(public=False)) == FOREIGN


def test_a_lockfile_that_is_repaired_counts_as_new():
    broken = yarn(("ab", YARN)) + '  version "1.0.1"\n'
    assert verdict("yarn.lock", broken) == "lockfile-unreadable"
    assert change("yarn.lock", broken, yarn(("ab", YARN)), NO_LIST) == ASSUMED
    assert change("yarn.lock", broken, yarn(("a", YARN), ("b", EVIL)), NO_LIST) == FOREIGN
