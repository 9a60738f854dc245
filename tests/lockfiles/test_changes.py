"""Which problems a change introduces, and how the policy's settings apply to them."""

from collections import Counter

import pytest

from forge_hooks.dependencies.hash_changes import KnownHashes
from forge_hooks.errors import UsageError
from forge_hooks.findings import Report
from forge_hooks.lockfiles.rules import Rules
from forge_hooks.lockfiles.survey import Source, survey
from forge_hooks.policy.model import ExceptEntry
from forge_hooks.util.snapshot import MemorySnapshot
from tests.dependencies.formats.samples import SAMPLES
from tests.lockfiles.support import (
    COMMIT,
    EVIL,
    NO_LIST,
    NPM,
    POLICY,
    audited,
    change,
    check_change,
    check_files,
    codes,
    digest,
    npm_lock,
    outcome,
    package,
    public,
    snapshot,
    sri,
    verdict,
    yarn_lock,
)

LOCK = "package-lock.json"
FOREIGN = "source-not-allowed"
TOKEN = "h4Tq9ZxK2mWv7RbN"
WITH_FOREIGN_PACKAGE = npm_lock({"old": package("old", "1.0.0", EVIL)})


def test_a_finding_has_a_location_an_excerpt_and_a_fix():
    [finding] = audited({LOCK: WITH_FOREIGN_PACKAGE})
    assert finding.message == "old 1.0.0 comes from elsewhere.example, which the policy does not allow"
    assert finding.fix == f"lock again against your registry, or run: forge-hooks allow {EVIL}/"
    assert (finding.path, finding.line, finding.package, finding.purl) == (LOCK, 7, "old", "pkg:npm/old@1.0.0")
    assert finding.excerpt == f'"resolved": "{EVIL}/old/-/old-1.0.0.tgz",'


def test_only_new_findings_count():
    more = npm_lock({"old": package("old", "1.0.0", EVIL), "new": package("new")})
    assert outcome({LOCK: WITH_FOREIGN_PACKAGE}, {LOCK: more}).findings == []
    assert change(LOCK, WITH_FOREIGN_PACKAGE, WITH_FOREIGN_PACKAGE.replace("1.0.0", "1.0.1")) == FOREIGN
    assert outcome({LOCK: WITH_FOREIGN_PACKAGE}, {}).findings == []
    assert change(LOCK, WITH_FOREIGN_PACKAGE, "") == ""


def test_an_added_lockfile_is_compared_with_its_ecosystem():
    assert outcome({LOCK: WITH_FOREIGN_PACKAGE}, {f"app/{LOCK}": WITH_FOREIGN_PACKAGE}).findings == []
    swapped = yarn_lock(["a"]).replace(sri("a"), sri("b"))
    before = {LOCK: npm_lock({"a": package("a")})}
    assert codes(outcome(before, {**before, "app/yarn.lock": swapped}).findings) == "integrity-changed"
    fixtures = {f"tests/{LOCK}": WITH_FOREIGN_PACKAGE}
    assert (
        codes(outcome(fixtures, {**fixtures, LOCK: WITH_FOREIGN_PACKAGE}, POLICY._replace(ignore=("tests",))).findings)
        == FOREIGN
    )


def test_a_merge_does_not_introduce_the_problems_of_a_parent():
    ours, theirs = (
        {LOCK: npm_lock({"a": package("a")})},
        {LOCK: npm_lock({"old": package("old", "1.0.0", EVIL), "a": package("a", integrity=sri("x"))})},
    )
    result = {LOCK: theirs[LOCK] + "\n"}
    assert outcome(ours, result, merged=[theirs]).findings == []
    assert codes(outcome(ours, result).findings) == f"integrity-changed {FOREIGN}"


def test_a_published_package_cannot_gain_an_alias():
    def lock(version, spec, child):
        return npm_lock({"parent": package("parent", version, dependencies={"a": spec}), "a": child})

    before, evil = lock("1.0.0", "^1", package("a")), package("evil", name="evil")
    assert change(LOCK, before, lock("1.0.0", "npm:evil@1", evil)) == "source-mismatch"
    assert change(LOCK, before, lock("2.0.0", "npm:evil@1", evil)) == ""


def test_a_hash_that_is_added_blocks_unless_the_file_was_regenerated():
    one, two = (f"--hash=sha256:{digest(seed)}" for seed in "ab")
    before = f"a==1 {one}\nb==1 {one}"
    assert change("requirements.txt", before, f"a==1 {one} {two}\nb==1 {one}") == "integrity-changed"
    assert change("requirements.txt", before, f"a==1 {one} {two}\nb==2 {two}") == "(integrity-changed)"


def test_the_public_registry_passes_unless_it_is_switched_off():
    lock = npm_lock({"a": package("a", "1.0.0", public("npm"))})
    assert verdict(LOCK, lock, NO_LIST) == verdict(LOCK, lock) == ""
    assert verdict(LOCK, lock, POLICY._replace(public=False)) == FOREIGN
    assert verdict(*SAMPLES["poetry 1"], POLICY._replace(public=False)) == FOREIGN
    assert verdict("requirements.txt", f"-i {public('pypi')}/simple", NO_LIST) == ""
    assert verdict("requirements.txt", f"-i {public('npm')}", NO_LIST) == FOREIGN


def test_a_pinned_package_must_come_from_its_pin():
    policy = POLICY._replace(pin=(("@acme/*", "https://corp.example/release/"), ("Alpha_*", "corp.example")))
    assert verdict(LOCK, npm_lock({"@acme/a": package("@acme/a")}), policy) == FOREIGN
    assert (
        verdict(LOCK, npm_lock({"@acme/a": package("@acme/a", "1.0.0", "https://corp.example/release")}), policy) == ""
    )
    assert verdict(*SAMPLES["uv"], policy) == FOREIGN


@pytest.mark.parametrize(
    ("exception", "expected"),
    [
        (ExceptEntry(FOREIGN, "ol*"), ""),
        (ExceptEntry(path="*.json"), ""),
        (ExceptEntry(FOREIGN, "new"), FOREIGN),
        (ExceptEntry("integrity-missing", "old"), FOREIGN),
        (ExceptEntry(FOREIGN, "old", "app/**"), FOREIGN),
    ],
)
def test_an_exception_applies_when_all_its_keys_match(exception, expected):
    assert verdict(LOCK, WITH_FOREIGN_PACKAGE, POLICY._replace(exceptions=(exception,))) == expected


def test_an_http_entry_turns_insecure_into_a_warning():
    policy = POLICY._replace(allow=("http://old.example/",))
    assert (
        verdict("requirements.txt", "-i http://old.example/simple\n--trusted-host old.example", policy)
        == "(source-insecure)"
    )


def test_a_file_is_checked_while_a_requirements_file_includes_it():
    base = {"requirements.txt": "-r deps/a.txt", "deps/a.txt": "-c ../pins\n-r ../requirements.txt", "pins": "a==1"}
    [finding] = outcome(base, {**base, "pins": f"a==1\n-i {EVIL}"}).findings
    assert (finding.code, finding.path, finding.line) == (FOREIGN, "pins", 2)
    notes = {**base, "notes.txt": f"-i {EVIL}"}
    assert outcome(base, notes).findings == []
    assert codes(outcome(notes, {**notes, "requirements.txt": "-r notes.txt"}).findings) == FOREIGN
    assert check_files(snapshot(base), ["requirements.txt"], POLICY) == Report(findings=[], files=3)
    assert verdict("requirements.txt", "-r absent.txt") == "(lockfile-unsupported)"
    assert verdict("requirements.txt", "-r ../up.txt") == "source-outside-repo"


@pytest.mark.parametrize(
    "line",
    [
        f"\ufeff\u00a0-i {EVIL}",
        f"a[b, c]@{EVIL}/a.zip",
        f"{EVIL}/a.zip",
        "git+git@elsewhere.example:a/b",
        "lib/../../a",
        "/opt/a",
        "a==1 --has=sha256:0",
        f"h\\\n{EVIL[1:]}/a.zip",
        f"-i {EVIL}".encode("utf-16"),
        f"# coding: utf-7\n# +AAo--i {EVIL}",
    ],
)
def test_every_kind_of_checked_line_is_noticed_in_an_included_file(line):
    base = {"requirements.txt": "-r more.txt", "more.txt": "a==1"}
    assert outcome(base, {**base, "more.txt": line}).findings


def test_the_tree_is_not_listed_for_an_ordinary_change():
    class Unlisted(MemorySnapshot):
        def paths(self):
            raise AssertionError

    before = Unlisted({LOCK: WITH_FOREIGN_PACKAGE.encode()})
    after = Unlisted(
        {
            LOCK: WITH_FOREIGN_PACKAGE.encode() + b"\n",
            "notes.txt": f"See {EVIL}.\n- one\nsrc/a.c\nété\nme@a.example\n".encode(),
            "a.py": b"",
        }
    )
    assert check_change(before, after, [LOCK, "notes.txt", "a.py"], NO_LIST).findings == []


def test_a_lockfile_that_is_moved_onto_an_empty_one_is_compared_with_what_it_was():
    old, new = (npm_lock({"alpha": package("alpha", integrity=sri(text))}) for text in ("old", "new"))
    assert codes(outcome({LOCK: old, f"web/{LOCK}": ""}, {f"web/{LOCK}": new}).findings) == "integrity-changed"


def test_moved_lockfiles_are_each_checked_a_fixed_number_of_times(monkeypatch):
    calls = Counter()
    for owner, name in ((Rules, "problems"), (KnownHashes, "add")):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, call=original: calls.update([call.__name__]) or call(*args))
    before, after = (
        {f"{folder}/{number}/{LOCK}": WITH_FOREIGN_PACKAGE for number in range(20)} for folder in ("apps", "services")
    )
    assert outcome(before, after, NO_LIST).findings == []
    assert calls == {"problems": 40, "add": 20}


@pytest.mark.parametrize("base", [f"{EVIL}/{TOKEN}/acme", f"{EVIL}/t/ab-0c1d2e3f-4a5b-6c7d/acme"])
def test_a_token_in_a_path_is_never_repeated(base):
    files = {
        LOCK: npm_lock({"a": package("a", "1.0.0", base), "b": package("b", resolved=f"{base}/c/-/c-1.0.0.tgz")}),
        ".npmrc": f"registry={base}/",
        "requirements.txt": f"a @ git+{base}/a.git@{COMMIT}",
        "Gemfile.lock": f"GEM\n  remote: {base}/\n  specs:\n    a (1.0)\n",
    }
    result = outcome({"Gemfile.lock": files["Gemfile.lock"].replace(base, NPM)}, files)
    assert {finding.path for finding in result.findings if finding.code == "source-credentials"} == set(files)
    sources = survey(snapshot(files), NO_LIST)
    assert base.split("/")[-2] not in repr((result, sources))
    allowing = NO_LIST._replace(allow=tuple(source.prefix for source in sources))
    assert verdict(".npmrc", files[".npmrc"], allowing) == (
        "source-credentials" if "/t/" in base else "(source-credentials)"
    )


@pytest.mark.parametrize("path", ["yarn.lock", "notes.md"])
def test_a_named_file_must_be_a_lockfile(path):
    with pytest.raises(UsageError, match=path):
        check_files(snapshot({"notes.md": ""}), [path], POLICY)


def test_a_survey_gives_prefixes_that_still_cover_an_upgrade():
    packages = {
        "a": package("a", "1.0.0", public("npm")),
        "@s/b": package("@s/b", "1.0.0", "https://mirror.example/repo/npm"),
        "c": package("c", "1.0.0", "https://mirror.example/repo/npm"),
        "d": package("d", "1.0.0", "http://old.example"),
        "f": package("f", resolved=f"github:someone/*#{COMMIT}"),
        "e": {"version": "1.0.0", "resolved": f"git+ssh://git@github.com/someone/e.git#{COMMIT}"},
    }
    assert set(survey(snapshot({LOCK: npm_lock(packages)}), NO_LIST)) == {
        Source("https://mirror.example/repo/npm/", 2, False, True),
        Source(f"{public('npm')}/", 1, True, True),
        Source("http://old.example/", 1, False, False),
        Source("https://github.com/someone/e/", 1, False, True),
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_a_repository_passes_with_what_its_survey_found(name):
    path, text = SAMPLES[name]
    sources = survey(snapshot({path: text}), NO_LIST)
    assert (
        verdict(path, text, NO_LIST._replace(allow=tuple(source.prefix for source in sources if not source.public)))
        == ""
    )


def test_an_override_needs_the_manifest_and_the_fix_says_so():
    lock = npm_lock({"parent": package("parent", dependencies={"a": "^1"}), "a": package("b", name="b")})
    [finding] = audited({LOCK: lock})
    assert finding.code == "source-mismatch"
    assert "commit package.json" in finding.fix
    assert audited({LOCK: lock, "package.json": '{"overrides": {"a": "npm:b@1"}}'}) == []
