"""`deps --find`."""

import json
import random

import pytest

from forge_hooks.dependencies import search
from forge_hooks.dependencies.inventory import packages_in, version_of
from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.dependencies.search import PackageSearch, Query
from forge_hooks.errors import UsageError
from forge_hooks.util.snapshot import MemorySnapshot
from tests.dependencies.formats.samples import SAMPLES
from tests.support import make_key, npm_lock

LOCK = "package-lock.json"
CLEAN, EVIL = npm_lock(), npm_lock(names=["alpha", "evil"])


def find(repo, query, code=0):
    result = repo.forge("deps", "--find", query, "--format", "json")
    assert result.code == code, result
    return result.json


def events(found):
    return [(each["commit"], each["kind"], each["path"], each["version"]) for each in found["history"]]


def test_the_branches_that_have_it_and_the_commits_that_brought_and_removed_it(repo, tmp_path):
    repo.commit({LOCK: npm_lock(names=["evil-twin", "not-evil"])})
    repo.git("switch", "-c", "topic")
    repo.commit({LOCK: EVIL})
    repo.git("switch", "main")
    repo.commit()
    repo.git("merge", "--no-ff", "topic", "-m", "Merge")
    added = repo.git("rev-parse", "HEAD")
    upgraded = repo.commit({LOCK: EVIL.replace("1.0.0", "2.0.0"), "forge-hooks.toml": '[lockfiles]\nignore = ["**"]\n'})
    removed = repo.commit({LOCK: None})
    clone = repo.clone(tmp_path / "clone")
    expected = [(added, "added", LOCK, "1.0.0"), (upgraded, "removed", LOCK, "1.0.0")]
    found = find(clone, "evil@1.0.0")
    assert (found["branches"], events(found)) == (["topic"], expected)
    expected += [(upgraded, "added", LOCK, "2.0.0"), (removed, "removed", LOCK, "2.0.0")]
    assert events(find(clone, "Evil")) == expected
    text = clone.forge_ok("deps", "--find", "evil").out
    assert f"origin/topic  {LOCK}  1.0.0" in text and text.endswith(
        "is on 1 branch, and 2 commits brought it to main\n"
    )
    assert clone.forge_ok("deps", "--find", "evi").out == "forge-hooks: evi is on no branch, and was never on main\n"
    shallow = repo.clone(tmp_path / "shallow", "--depth=1").forge("deps", "--find", "evil")
    assert shallow.code == 3 and "--unshallow" in shallow.text
    assert "every branch" in repo.clone(tmp_path / "one", "--single-branch").forge("deps", "--find", "evil").err


def test_a_package_that_came_and_went_inside_a_merged_branch(repo):
    repo.commit({LOCK: CLEAN})
    repo.git("switch", "-c", "topic")
    added = repo.commit({LOCK: EVIL})
    repo.git("switch", "-c", "inner", "main")
    repo.commit({"other": "x"})
    repo.git("merge", "topic", "-m", "Merge")
    removed = repo.commit({LOCK: CLEAN})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "inner", "-m", "Merge")
    repo.git("branch", "-D", "topic", "inner")
    found = find(repo, "evil")
    assert events(found) == [(added, "added", LOCK, "1.0.0"), (removed, "removed", LOCK, "1.0.0")]
    assert {each["merged_in"] for each in found["history"]} == {repo.git("rev-parse", "HEAD")}
    assert repo.forge_ok("deps", "--find", "evil").out.endswith("was on a branch before that was merged into main\n")


@pytest.mark.parametrize(
    ("name", "version", "is_there"),
    [
        ("nginx:1.25", "", True),
        ("docker.io/library/nginx:1.25", "", True),
        ("nginx:1.26", "", False),
        ("nginx", f"sha256:{'a' * 64}", True),
        ("nginx", f"sha256:{'b' * 64}", False),
        ("corp/scan/init", "v1", True),
        ("corp/other/init", "", False),
    ],
)
def test_an_image_or_action_is_found_and_denied_as_advisories_spell_it(repo, name, version, is_there):
    entry = f'{{ package = "{name}"' + f', versions = ["{version}"]' * bool(version) + " }"
    repo.commit({"forge-hooks.toml": f"version = 1\n[lockfiles]\ndeny = [{entry}]\n"})
    workflow = "jobs: {a: {steps: [{uses: corp/scan/init@v1}]}}"
    repo.stage({"Dockerfile": f"FROM nginx:1.25@sha256:{'a' * 64}\n", ".github/workflows/a.yml": workflow})
    assert ("package-denied" in repo.check().codes()) == is_there
    repo.commit()
    assert bool(find(repo, f"{name}@{version}".removesuffix("@"))["branches"]) == is_there


def test_authors_and_approvers(repo, tmp_path):
    key = make_key(tmp_path, "lead")
    repo.forge_ok("reviewer", "add", "lead", f"{key}.pub")
    repo.commit()
    repo.stage({LOCK: EVIL})
    repo.forge_ok("review", "approve", "--staged", "--yes", "--key", key)
    repo.commit()
    repo.commit({LOCK: CLEAN})
    added, removed = find(repo, "evil")["history"]
    assert (added["approvers"], removed["approvers"]) == (["lead"], [])
    assert added["author"] == repo.git("log", "-1", "--format=%an <%ae>")
    text = repo.forge_ok("deps", "--find", "evil").out
    assert "; approved by lead)" in text and "; unreviewed)" in text


@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
def test_a_branchs_commits_have_the_approvers_of_its_squash_or_merge(history, tmp_path, how):
    def pins(evil, last="1.0"):
        return {"requirements.txt": f"evil=={evil}\n" + "".join(f"p{n}==1.0\n" for n in range(9)) + f"z=={last}\n"}

    history.land(pins("1.0"), by="second")
    history.propose(pins("2.0"), pins("3.0"), name="topic")
    history.propose(pins("4.0"), pins("5.0"), name="never-landed")
    history.land(pins("1.0", last="2.0"), by="second")
    history.git("merge", "--no-commit", how, "topic")
    landed = history.commit()
    clone = history.clone(tmp_path / "clone", "--no-local")
    found = find(clone, "evil")["history"][1:]
    assert [(each["kind"], each["version"], each.get("merged_in"), each["approvers"]) for each in found] == [
        ("added", "2.0", landed, ["lead"]),
        ("removed", "2.0", landed, ["lead"]),
        ("removed", "1.0", None, ["lead"]),
        ("added", "3.0", None, ["lead"]),
    ]
    history.git("branch", "-D", "topic")
    found = find(history.clone(tmp_path / "later", "--no-local"), "evil@3.0")["history"]
    assert [(each["commit"], each["approvers"]) for each in found] == [(landed, ["lead"])]


def test_what_cannot_be_known_is_not_taken_for_a_no(repo):
    assert find(repo, "evil")["history"] == []
    repo.commit({"requirements.txt": "evil>=1\n", "other/Cargo.lock": "not [toml"})
    found = find(repo, "evil@1.0")
    assert (found["branches"], found["unlocked"]) == ([], ["main"])
    added = repo.commit({LOCK: EVIL, "requirements.txt": None})
    broken = repo.commit({LOCK: f"<<<<<<< ours\n{EVIL}"})
    repo.commit({LOCK: EVIL})
    found = find(repo, "evil", code=3)
    assert [each["commit"] for each in found["unreadable"]] == [broken]
    assert [each for each in events(found) if LOCK in each] == [(added, "added", LOCK, "1.0.0")]


def test_included_files_and_other_spellings(repo):
    repo.commit({"pins": "-c more.cfg\n", "more.cfg": "Ev_il==1.0\n".encode("utf-16")})
    added = repo.commit({"requirements.txt": "-r pins\n"})
    removed = repo.commit({"requirements.txt": ""})
    assert events(find(repo, "ev-il==1.0.0")) == [
        (added, "added", "more.cfg", "1.0"),
        (removed, "removed", "more.cfg", "1.0"),
    ]
    repo.commit({LOCK: EVIL.replace("evil", "\\u0065vil")})
    assert find(repo, "evil")["branches"] == ["main"]


@pytest.mark.parametrize("text", ["", "a@", "a@^1.0", "a@1.x", "a>=1", "@scope/*", "a b", "pkg:npm/a@1", "a@latest"])
def test_a_query_that_could_match_nothing_is_refused(text):
    with pytest.raises(UsageError):
        Query.parse(text)


@pytest.mark.parametrize(("path", "text"), SAMPLES.values(), ids=SAMPLES)
def test_every_package_of_every_format_is_found(path, text):
    files = MemorySnapshot({path: text.encode()})
    for package in (each for each in packages_in(read_lockfile(files, path)) if "://" not in each.name):
        (event,) = PackageSearch(Query.parse(f"{package.name}@{version_of(package)}".removesuffix("@"))).update(
            files, [path]
        )
        assert version_of(package) in event.new.versions


def cargo(versions):
    source = 'source = "registry+https://crates.example/"'
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{at}"\n{source}\n\n' for name, at in versions.items())


def pipenv(versions):
    hashes = [f"sha256:{number:064}" for number in range(8)]
    packages = {name: {"hashes": hashes, "version": f"=={at}"} for name, at in versions.items()}
    return json.dumps({"_meta": {"pipfile-spec": 6}, "default": packages}, indent=4)


@pytest.mark.parametrize(("path", "write", "most_parses"), [("Cargo.lock", cargo, 100), ("Pipfile.lock", pipenv, 150)])
def test_skipping_a_version_never_changes_the_answer(path, write, most_parses, monkeypatch):
    parsed = []
    monkeypatch.setattr(search, "read_lockfile", lambda *arguments: parsed.append(1) or read_lockfile(*arguments))
    chance, versions, searching = (
        random.Random(1),
        {f"p{number}": "1.0.0" for number in range(40)},
        PackageSearch(Query("p3")),
    )
    for _ in range(150):
        for name in chance.sample(sorted(versions), 2):
            versions[name] = chance.choice(["1.0.0", "1.0.1", None])
        searching.update(
            MemorySnapshot({path: write({name: at for name, at in versions.items() if at}).encode()}), [path]
        )
        assert [*(searching.files[path].versions if searching.files else [None])] == [versions["p3"]]
    assert len(parsed) <= most_parses
