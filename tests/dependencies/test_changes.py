"""The dependency diff: kinds, marks, order, and files that cannot be read."""

import json

import pytest

from forge_hooks.dependencies import table
from tests.lockfiles.support import COMMIT, EVIL, NPM, digest, npm_lock, outcome, package, sri, yarn_lock

LOCK = "package-lock.json"


def diff(before, after):
    return outcome(before, after).dependencies


def rows(before, after):
    return [" ".join((row.package, row.kind, *row.marks)) for row in diff(before, after).changes]


def npm_rows(old, new):
    return rows({LOCK: npm_lock(old)}, {LOCK: npm_lock(new)})


def test_every_kind_and_mark_with_risky_rows_first():
    old = {
        name: package(name, "1.9.0") for name in ["same", "gone", "up", "down", "major", "script", "moved", "rehashed"]
    }
    new = {
        "same": old["same"],
        "fresh": package("fresh"),
        "up": package("up", "1.10.0"),
        "down": package("down", "1.9.0-rc.1"),
        "major": package("major", "2.0.0"),
        "script": package("script", "1.9.1", hasInstallScript=True),
        "moved": package("moved", "1.9.0", EVIL),
        "rehashed": package("rehashed", "1.9.0", integrity=sri("other")),
    }
    assert npm_rows(old, new) == [
        "rehashed changed hash",
        "moved changed source",
        "script upgraded install-script",
        "fresh added new-package",
        "major upgraded major",
        "down downgraded",
        "up upgraded",
        "gone removed",
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"hasInstallScript": True}, {"hasInstallScript": True, "dev": True}, []),
        ({}, {"hasInstallScript": True}, ["a changed install-script"]),
        ({}, {"integrity": None}, ["a changed hash"]),
        ({"integrity": None}, {}, ["a changed"]),
        ({}, {"resolved": f"{NPM}/a/-/b-1.0.0.tgz"}, ["a changed source"]),
        ({}, {"resolved": f"git+https://git.example/a.git#{COMMIT}"}, ["a changed source hash"]),
    ],
)
def test_the_same_version(old, new, expected):
    assert npm_rows({"a": package("a", **old)}, {"a": package("a", **new)}) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.0.0 3.0.0", "1.1.0 3.0.0", "upgraded"),
        ("1.1.0 3.0.0", "1.0.0 3.0.0", "downgraded"),
        ("1.0.0", "1.0.0 2.0.0", "upgraded major"),
        ("1.5.0", "1.0.0 1.5.0", "changed"),
        ("1.0.0 2.0.0", "1.0.0", "changed"),
        ("1.1.0 2.1.0", "1.0.0 2.2.0", "changed"),
        ("1.0.0+a", "1.0.0+b", "changed"),
        ("1.0.0", "latest", "changed"),
    ],
)
def test_several_versions_of_one_package(old, new, expected):
    def copies(versions):
        return {f"p{n}/node_modules/a": package("a", version) for n, version in enumerate(versions.split())}

    assert npm_rows(copies(old), copies(new)) == [f"a {expected}"]


def test_a_name_is_new_only_if_no_lockfile_of_the_ecosystem_had_it():
    others = {"web/yarn.lock": yarn_lock(["known"]), "requirements.txt": "python-only==1\n"}
    lock = npm_lock({name: package(name) for name in ("known", "Known", "python-only")})
    assert rows(others, {**others, LOCK: lock}) == [
        "Known added new-package",
        "python-only added new-package",
        "known added",
    ]


def test_a_moved_lockfile_brings_nothing_new():
    lock = npm_lock({"a": package("a", hasInstallScript=True)}, {"name": "app"})
    assert rows({f"old/{LOCK}": lock}, {f"new/{LOCK}": lock}) == ["a added", "a removed"]


def test_an_added_package_from_a_source_that_the_file_did_not_use():
    old = {"a": package("a")}
    changes = diff({LOCK: npm_lock(old)}, {LOCK: npm_lock({**old, "b": package("b", "1.0.0", EVIL)})})
    assert list(table.lines(changes)) == [LOCK, f"  added  b  1.0.0  new-package, source ({EVIL}/)"]


def test_python_names_versions_indexes_and_included_files():
    before = {"requirements.txt": "-r base.txt\nZope.Interface==5.0rc1\n", "base.txt": "a==1.9\n", "notes.txt": "x"}
    after = {
        "requirements.txt": "-r base.txt\n--extra-index-url https://u:secret@more.example/\nzope_interface==5.0\n",
        "base.txt": "a==1.10\n",
        "notes.txt": "y",
    }
    assert rows(before, after) == ["https://***@more.example/ added source", "a upgraded", "zope-interface upgraded"]


@pytest.mark.parametrize(
    ("hashes", "expected"), [("a", "a changed"), ("abc", "a changed hash"), ("", "a changed hash")]
)
def test_a_release_may_lose_files_but_not_gain_them(hashes, expected):
    def lock(seeds):
        return {"requirements.txt": "a==1" + "".join(f" --hash=sha256:{digest(seed)}" for seed in seeds)}

    assert rows(lock("ab"), lock(hashes)) == [expected]


def test_go_versions_that_were_only_considered_are_left_out():
    def sums(*versions, seed="a"):
        return {"go.sum": "".join(f"m.example/a {each} h1:{sri(seed, 'sha256')[7:]}\n" for each in versions)}

    old = sums("v1.1.0", "v1.1.0/go.mod")
    assert rows(old, sums("v0.9.0/go.mod", "v1.1.0", "v1.1.0/go.mod")) == []
    [row] = diff(old, sums("v1.1.0/go.mod", "v1.2.0", "v1.2.0/go.mod")).changes
    assert (row.ecosystem, row.kind, row.old, row.new) == ("golang", "upgraded", ("v1.1.0",), ("v1.2.0",))
    assert rows(old, sums("v1.1.0/go.mod", seed="b")) == ["m.example/a changed hash"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "pnpm-lock.yaml",
            "lockfileVersion: '6.0'\npackages:\n  /a@1.0.0:\n    resolution: {}\n    requiresBuild: true\n",
        ),
        ("deno.lock", json.dumps({"version": "5", "npm": {"a@1.0.0": {"integrity": sri(), "scripts": True}}})),
        (
            "composer.lock",
            json.dumps({"packages": [{"name": "a", "type": "composer-plugin", "dist": {"url": f"{NPM}/a.zip"}}]}),
        ),
    ],
)
def test_formats_that_record_install_scripts(path, text):
    assert rows({}, {path: text}) == ["a added new-package install-script"]


def test_an_unreadable_file_is_named_and_its_packages_are_not_guessed():
    lock = npm_lock({"a": package("a")})
    changes = diff({LOCK: lock, f"b/{LOCK}": "<<<<<<< ours"}, {LOCK: "{", f"b/{LOCK}": lock, "bun.lockb": "\0"})
    assert not changes.changes and table.totals(changes) == "3 lockfiles could not be read"
    assert changes.unreadable[0] == (f"b/{LOCK}", "before the change, it contains merge conflict markers")


def test_a_workspaces_name_is_new_once_it_comes_from_a_registry():
    member = {"pad": {"resolved": "packages/pad", "link": True}}
    assert "new-package" in npm_rows(member, {"pad": package("pad")})[0]
    elsewhere = rows({LOCK: npm_lock(member)}, {LOCK: npm_lock(member), f"a/{LOCK}": npm_lock({"pad": package("pad")})})
    assert elsewhere == ["pad added new-package"]
    assert "new-package" not in npm_rows({"pad": package("pad")}, member)[0]


def test_check_and_deps_agree_that_a_package_has_moved():
    line = '%{{"a": {{:hex, :a, "{}", "{}", [:mix], [], "{}", "{}"}}}}'.format
    old, new = line("1.0.0", digest("a"), "hexpm", digest("b")), line("1.0.1", digest("c"), "other", digest("d"))
    report = outcome({"mix.lock": old}, {"mix.lock": new})
    assert [finding.code for finding in report.findings] == ["source-changed"]
    assert [row.marks for row in report.dependencies.changes] == [("source",)]
