"""What holds for every example: it passes however it is saved, and a broken copy gets a message with the cause."""

import random
import sys

import pytest

from forge_hooks.codes.table import CODES
from forge_hooks.dependencies.ecosystems import format_of
from forge_hooks.dependencies.reading import read_lockfile
from forge_hooks.util.snapshot import MemorySnapshot
from tests.dependencies.formats import examples as ex
from tests.lockfiles.support import EVIL, audited, outcome, verdict

every_example = pytest.mark.parametrize("example", ex.EXAMPLES, ids=lambda example: example.path)
PIECES = [*"{}[]<>\"'\\:=,#-/ \n$%&@é", "null", "[]", "{}", "\n- ", "\n  ", "<a>", "\\ud800", "../"]


@every_example
def test_it_passes_however_it_is_saved(example):
    assert verdict(*example) == ""
    assert verdict(f"deep/{example.path}", "\ufeff" + example.text.replace("\n", "\r\n").rstrip()) == ""


@every_example
def test_conflict_markers_and_other_text_are_unreadable(example):
    [finding] = audited({example.path: f"{example.text}\n<<<<<<< ours\n"})
    assert "merge conflict markers" in finding.message
    assert verdict(example.path, "Not Found, sorry!\n") == ex.UNREADABLE


@every_example
def test_random_edits_never_raise(example):
    rng = random.Random(1)
    for _ in range(150):
        at = rng.randrange(len(example.text))
        text = example.text[:at] + rng.choice(["", *PIECES]) + example.text[at + rng.choice([0, 1, 5, 40]) :]
        result = outcome({example.path: example.text}, {example.path: text})
        assert all(finding.code in CODES and finding.fix for finding in result.findings)


@pytest.mark.parametrize(
    ("example", "old", "new", "cause"),
    [
        (ex.NUGET, '"version": 2', '"version": 4', "format version, 4,"),
        (ex.GRADLE_VERIFICATION, "1.3.xsd", "2.0.xsd", "format version, 2,"),
        (ex.PODS, "1.16.2", "2.0.0", "format version, 2,"),
        (ex.TERRAFORM, "provider", "module", "a module block"),
        (ex.PIXI, "version: 7", "version: 8", "format version, 8,"),
        (ex.CONDA_LOCK, "version: 1\n", "version: 2\n", "format version, 2,"),
    ],
)
def test_a_newer_format_is_named(example, old, new, cause):
    assert example.after(old, new) == "lockfile-unsupported"
    [finding] = audited(dict([example.edited(old, new)]))
    assert cause in finding.message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("packages.lock.json", "[" * 999),
        ("nuget.config", "<a>" * 999),
        ("verification-metadata.xml", "<a>" * 999),
        ("mix.lock", '%{"a": ' + "[{" * 999),
        (".terraform.lock.hcl", "a {" * 999),
        (".terraformrc", "a = " + "[" * 999),
        *((path, "a: " + "[" * 999) for path in ("pixi.lock", "conda-lock.yml", "pubspec.lock", "Podfile.lock")),
    ],
    ids=lambda value: value[:25],
)
def test_deep_nesting_is_refused(path, text):
    [finding] = audited({path: text})
    assert "nested more than 200 deep" in finding.message


@pytest.mark.parametrize(
    ("example", "old", "new", "package", "purl"),
    [
        (ex.NUGET, "1.0.0", "1.10.0", "Alpha.Core", "pkg:nuget/Alpha.Core@1.0.0"),
        (
            ex.GRADLE_VERIFICATION,
            '" version="1.0',
            '" version="1.10',
            "org.example:alpha",
            "pkg:maven/org.example/alpha@1.0",
        ),
        (ex.PODS, "1.0)", "1.10)", "Alpha", "pkg:cocoapods/Alpha@1.0"),
        (ex.DART, "1.0.0", "1.10.0", "alpha", "pkg:pub/alpha@1.0.0"),
        (ex.MIX, "1.0.0", "1.10.0", "alpha_fork", "pkg:hex/alpha_fork@1.0.0"),
        (ex.TERRAFORM, "1.0.0", "1.10.0", "acme/alpha", "pkg:terraform/acme/alpha@1.0.0"),
        (ex.PIXI, "-1.0-", "-1.10-", "alpha-lib", "pkg:conda/alpha-lib@1.0"),
    ],
)
def test_an_upgrade_is_listed_and_another_hash_is_located(example, old, new, package, purl):
    upgrade = outcome(dict([example]), dict([example.edited(old, new)]))
    assert upgrade.findings == []
    assert [(row.package, row.kind) for row in upgrade.dependencies.changes] == [(package, "upgraded")]
    first_hash = ex.base64("a", "sha512")[:8] if example is ex.NUGET else ex.A[:8]
    [finding] = outcome(dict([example]), dict([example.edited(first_hash, "deadbeef")])).findings
    assert (finding.code, finding.purl) == (ex.CHANGED, purl)
    assert "deadbeef" in finding.excerpt


@pytest.mark.parametrize(
    ("example", "old", "new"),
    [(ex.DART, "1.0.0", "2.0.0"), (ex.PODS, "2.0)", "3.0)"), (ex.PIXI, "-1.0-", "-2.0-"), (ex.MIX, "0123", "abcd")],
)
def test_the_list_decides_about_an_upgrade_in_every_format(example, old, new):
    policy = ex.POLICY._replace(allow=("npm.example",))
    assert example.after(old, new, policy) == ex.NOT_ALLOWED
    assert example.after(old, new, policy._replace(allow=None)) == ""
    assert ex.NOT_ALLOWED in example.after("https://", f"{EVIL}/", policy).split()


@pytest.mark.parametrize(
    ("path", "is_known"),
    [
        ("packages.My.App.lock.json", True),
        ("other.lock.json", False),
        ("buildscript-gradle.lockfile", True),
        ("gradle/dependency-locks/compileClasspath.lockfile", True),
        ("daemon.lockfile", False),
        ("envs/conda-lock-3.12.yaml", True),
        ("dev.conda-lock.yml", True),
        ("ci.tfrc", True),
    ],
)
def test_names_that_are_found_by_a_pattern(path, is_known):
    assert (format_of(path) is not None) == is_known


@pytest.mark.parametrize(
    ("target", "is_followed"), [("conda-lock-3.12.yml", True), ("unchecked.yml", False), ("../conda-lock.yml", False)]
)
def test_a_link_is_followed_only_to_a_file_that_is_checked_too(target, is_followed):
    class WithLink(MemorySnapshot):
        def kind(self, path):
            return "symlink" if path == "conda-lock.yml" else super().kind(path)

    text = ex.CONDA_LOCK.text.encode()
    files = WithLink({"conda-lock.yml": target.encode(), "conda-lock-3.12.yml": text, "unchecked.yml": text})
    lock = read_lockfile(files, "conda-lock.yml")
    assert (bool(lock.artifacts), lock.unreadable is None) == (is_followed, is_followed)


def test_init_trusts_the_sources_in_use_and_other_commits_load_no_parser(repo):
    repo.commit(dict(ex.EXAMPLES))
    repo.forge_ok("init", "--offline")
    assert repo.forge_ok("lockfiles", "--format", "json").json["findings"] == []
    repo.commit()
    repo.stage({"README": "text"})
    imports = repo.run(sys.executable, "-X", "importtime", "-m", "forge_hooks", "check").err
    assert "dependencies.ecosystems" in imports
    assert [name for name in ("dependencies.formats", "dependencies.syntax", "expat", "yaml") if name in imports] == []
