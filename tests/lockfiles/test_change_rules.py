"""Packages that move to another repository, and packages that never had a hash."""

import json

import pytest

from tests.lockfiles.support import (
    COMMIT,
    FILES,
    INDEX,
    NPM,
    change,
    codes,
    digest,
    npm_lock,
    outcome,
    package,
    public,
)

MISSING = "integrity-missing"


def composer(version, owner, commit=COMMIT):
    source = {"type": "git", "url": f"https://github.com/{owner}/lib.git", "reference": commit}
    dist = {"type": "zip", "url": f"https://api.github.com/repos/{owner}/lib/zipball/{commit}", "reference": commit}
    return json.dumps({"packages": [{"name": "a/lib", "version": version, "source": source, "dist": dist}]})


def test_only_the_files_own_history_makes_a_move_an_error():
    base, moved = {"old/composer.lock": composer("1", "first")}, composer("2", "second")
    assert codes(outcome(base, {**base, "new/composer.lock": moved}).findings) == "(source-changed)"
    assert codes(outcome(base, {"old/composer.lock": moved}).findings) == "source-changed"
    assert codes(outcome(base, {"renamed/composer.lock": moved}).findings) == "source-changed"


def test_the_same_commit_may_not_leave_an_owner_that_the_policy_lists():
    assert change("composer.lock", composer("1", "acme"), composer("1", "second")) == "source-changed"
    assert change("composer.lock", composer("1", "first"), composer("1", "acme")) == "(source-changed)"


def test_another_project_cannot_have_other_code_for_the_same_version():
    base = {"old/composer.lock": composer("1", "first")}
    after = {**base, "new/composer.lock": composer("1", "second", "f" * 40)}
    assert codes(outcome(base, after).findings) == "(source-changed) integrity-changed"


def uv(version, name="a", files=FILES, hashed=False):
    hash_field = f', hash = "sha256:{digest()}"' if hashed else ""
    sdist = f'{{url = "{files}/{name}-{version}.tar.gz"{hash_field}}}'
    return f'version=1\n[[package]]\nname="{name}"\nversion="{version}"\nsource.registry="{INDEX}"\nsdist={sdist}'


def test_upgrading_a_package_that_its_source_never_hashed_introduces_nothing():
    assert change("uv.lock", uv("1"), uv("2")) == ""
    assert change("uv.lock", uv("1", hashed=True), uv("2")) == MISSING
    assert change("uv.lock", uv("1"), uv("2", name="b")) == MISSING
    assert change("uv.lock", uv("1"), uv("2", files=NPM)) == MISSING


def test_an_archive_that_was_pinned_by_its_commit_cannot_lose_that_pin():
    def lock(revision):
        return f'version=1\n[[package]]\nname="a"\nsource.url="https://github.com/acme/a/archive/{revision}.zip"'

    assert change("uv.lock", lock(COMMIT), lock("f" * 40)) == ""
    assert change("uv.lock", lock(COMMIT), lock("main")) == MISSING


def test_the_public_registry_always_has_a_hash():
    old, new = (npm_lock({"a": package("a", version, public("npm"), integrity=None)}) for version in ("1.0.0", "2.0.0"))
    assert change("package-lock.json", old, new) == MISSING


def test_a_tag_may_follow_a_tag_of_the_same_repository():
    line = "a @ git+https://github.com/acme/a.git@{}".format
    assert change("requirements.txt", line("1.0"), line("2.0")) == ""
    assert change("requirements.txt", line("0" * 40), line("2.0")) == "source-unpinned"
    assert change("requirements.txt", line("1.0"), line("2.0").replace("a.git", "b.git")) == "source-unpinned"


def test_an_upgrade_is_not_warned_of_what_the_package_had():
    path, line = "gradle-wrapper.properties", f"distributionUrl={FILES}/gradle-{{}}-bin.zip\n".format
    assert change(path, line("8.1"), line("8.2")) == ""
    assert change(path, line("8.1"), line("8.2").replace(FILES, NPM)) == f"({MISSING})"
    assert change(path, line("8.1") + f"distributionSha256Sum={'a' * 64}", line("8.2")) == MISSING


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (f"kit @ git+URL@{COMMIT}", "kit @ git+URL@v2", "source-unpinned"),
        (f"-e git+URL.git@{COMMIT}#egg=kit", "git+URL", "source-unpinned"),
        (f"kit @ git+URL@{COMMIT}", "kit @ git+URL-fork@main", "source-unpinned"),
        (f"kit @ git+URL@{COMMIT}", f"kit @ git+URL@{COMMIT[::-1]}", ""),
        (f"kit @ git+URL@{COMMIT}", f"kit @ git+URL@{COMMIT}\nother @ git+URL-other@v1", ""),
        ("kit @ git+URL@v1", "kit @ git+URL@v2", ""),
    ],
)
def test_pip_compiles_input_keeps_its_commits(old, new, expected):
    old, new = (text.replace("URL", "https://github.com/acme/kit") for text in (old, new))
    assert change("requirements.in", old, new) == expected
