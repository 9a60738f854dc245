"""A swapped hash is seen however its version is spelled, and is reported on its own line."""

import json

import pytest

from tests.dependencies.formats.tiny import classic
from tests.lockfiles.support import FILES, INDEX, change, digest, npm_lock, outcome, package, sri, tarball

CHANGED = "integrity-changed"


def requirements(version, seeds):
    return f"a=={version}" + "".join(f" \\\n  --hash=sha256:{digest(seed)}" for seed in seeds) + "\n"


def pipfile(version, seeds):
    entry = {"hashes": [f"sha256:{digest(seed)}" for seed in seeds], "version": f"=={version}"}
    return json.dumps({"default": {"a": entry}}, indent=2)


def old_poetry(version, seeds):
    hashes = "".join(f'"{digest(seed)}",\n' for seed in seeds)
    return f'[[package]]\nname = "a"\nversion = "{version}"\n[metadata.hashes]\na = [\n{hashes}]\n'


def pipenv_pylock(version, seeds):
    wheel = f'[[packages.wheels]]\nurl = "{FILES}/a-1.0-py3-none-any.whl"\n'
    wheels = "".join(f'{wheel}hashes = {{sha256 = "{digest(seed)}"}}\n' for seed in seeds)
    return f'lock-version = "1.0"\ncreated-by = "pipenv"\n[[packages]]\nname = "a"\nversion = "{version}"\n{wheels}'


FORMATS_WITH_HASH_LISTS = {
    "requirements.txt": requirements,
    "Pipfile.lock": pipfile,
    "poetry.lock": old_poetry,
    "pylock.toml": pipenv_pylock,
}


def reported_line(path, old, new):
    [finding] = outcome({path: old}, {path: new}).findings
    assert finding.code == CHANGED
    return finding.line


def last_line_with(text, part):
    return text.count("\n", 0, text.rindex(part)) + 1


@pytest.mark.parametrize("path", FORMATS_WITH_HASH_LISTS)
def test_a_respelled_version_is_the_same_version(path):
    write = FORMATS_WITH_HASH_LISTS[path]
    assert change(path, write("1.0", "ab"), write("1.0.0", "ab")) == ""
    assert change(path, write("1.0", "ab"), write("1.0.0", "ax")) == CHANGED
    assert change(path, write("1.0", "ab"), write("1.0.0", "abx")) == CHANGED


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.0", "v01", CHANGED),
        ("1.0", "0!1.0", CHANGED),
        ("1.0rc1", "1.0-C.1", CHANGED),
        ("1.0.post1", "1.0-1", CHANGED),
        ("1.0+a.1", "1.0+A-01", CHANGED),
        ("1.0", "1.0.1", ""),
        ("1.1", "1.10", ""),
        ("1.0", "1.0.post0", ""),
        ("1.0", "1.0+0", ""),
        ("1.0+cpu", "1.0+cu118", ""),
        ("2004d", "2004e", ""),
    ],
)
def test_which_spellings_are_the_same_version(old, new, expected):
    assert change("requirements.txt", requirements(old, "a"), requirements(new, "x")) == expected


def test_a_file_with_a_respelled_name_counts_as_added():
    def uv(version, file, seed):
        sdist = f'{{url = "{FILES}/a-{file}.tar.gz", hash = "sha256:{digest(seed)}"}}'
        return f'version=1\n[[package]]\nname="a"\nversion="{version}"\nsource.registry="{INDEX}"\nsdist={sdist}'

    assert change("uv.lock", uv("1.0", "1.0", "a"), uv("1.0.0", "1.0", "x")) == CHANGED
    assert change("uv.lock", uv("1.0", "1.0", "a"), uv("1.0.0", "1.0.0", "x")) == f"({CHANGED})"


@pytest.mark.parametrize("seeds", ["xbc", "axc", "abcx"])
@pytest.mark.parametrize("path", FORMATS_WITH_HASH_LISTS)
def test_the_new_hash_of_a_list_is_shown(path, seeds):
    new = FORMATS_WITH_HASH_LISTS[path]("1.0", seeds)
    assert reported_line(path, FORMATS_WITH_HASH_LISTS[path]("1.0", "abc"), new) == last_line_with(new, digest("x"))


def test_a_hash_taken_from_another_package_is_shown_where_it_is_new():
    other = requirements("2", "x")
    assert reported_line("requirements.txt", other + requirements("1", "ab"), other + requirements("1", "ax")) == 5


@pytest.mark.parametrize("algorithm", ["sha1", "sha512"])
def test_yarns_two_hashes_are_told_apart(algorithm):
    def lock(fragment, listed):
        resolved = f"{tarball('a')}#{digest(fragment, 'sha1')}"
        return classic("a@^1", version="1.0.0", resolved=resolved, integrity=sri(listed, algorithm))

    assert reported_line("yarn.lock", lock("a", "a"), lock("x", "a")) == 5
    assert reported_line("yarn.lock", lock("a", "a"), lock("a", "x")) == 6


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (sri("a", "sha256"), sri("x", "sha512"), CHANGED),
        (sri("a", "sha256"), f"{sri('a', 'sha256')} {sri('a', 'sha512')}", ""),
        (sri("a", "sha1"), sri("a", "sha512"), ""),
        (sri("a", "sha512"), sri("a", "sha256"), CHANGED),
    ],
)
def test_a_hash_of_another_algorithm(old, new, expected):
    old_lock, new_lock = (npm_lock({"a": package("a") | {"integrity": each}}) for each in (old, new))
    assert change("package-lock.json", old_lock, new_lock) == expected


def test_a_python_file_with_a_hash_of_another_algorithm_is_refused():
    def uv(algorithm, seed):
        sdist = f'{{url = "{FILES}/a-1.0.tar.gz", hash = "{algorithm}:{digest(seed, algorithm)}"}}'
        return f'version=1\n[[package]]\nname="a"\nversion="1.0"\nsource.registry="{INDEX}"\nsdist={sdist}'

    assert change("uv.lock", uv("sha256", "a"), uv("sha512", "x")) == CHANGED


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Microsoft.NET.Sdk.WebAssembly.Pack", "(integrity-changed)"), ("Acme.Charts", "integrity-changed")],
)
def test_only_a_pack_that_the_dotnet_sdk_ships_may_have_another_hash(name, expected):
    def lock(seed):
        entry = {"resolved": "1.0.0", "contentHash": sri(seed).removeprefix("sha512-")}
        return json.dumps({"version": 1, "dependencies": {"net10.0": {name: entry}}})

    assert change("packages.lock.json", lock("linux"), lock("windows")) == expected
