"""Files that are damaged, oversized or oddly encoded."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forge_hooks.util.snapshot import FolderSnapshot, MemorySnapshot
from tests.dependencies.formats.samples import SAMPLES
from tests.lockfiles.support import (
    EVIL,
    POLICY,
    audited,
    change,
    check_files,
    codes,
    npm_lock,
    outcome,
    package,
    tarball,
    verdict,
)

UNREADABLE = "lockfile-unreadable"


@pytest.mark.parametrize(
    ("path", "text", "cause", "line"),
    [
        ("package-lock.json", '{\n"packages": {},\n"packages": {}}', "twice", 3),
        ("package-lock.json", '{\n"packages": [1]}', "not a table", 2),
        ("package-lock.json", '{\n\n"packages": ', "not valid JSON", 3),
        ("package-lock.json", "[]", "not a JSON object", 1),
        ("package-lock.json", "{}".encode("utf-16"), "UTF-16", 1),
        ("package-lock.json", '{"a":' * 201 + "1" + "}" * 201, "nest", 1),
        ("bun.lock", "[" * 100_000, "nest", 1),
        ("uv.lock", "a = " + "[" * 300 + "]" * 300, "nest", 1),
        ("uv.lock", "a = " + "[" * 100_000, "nest", 1),
        ("uv.lock", "a." * 100_000 + "a = 1", "nest", 1),
        ("uv.lock", "version = 1\nversion = 1", "not valid TOML", 2),
        ("pnpm-lock.yaml", "a: " + "[" * 100_000, "nest", 1),
        ("pnpm-lock.yaml", "a: &x [1]\nb: *x", "alias", 2),
        ("pnpm-lock.yaml", "a: 1\n<<: {b: 1}", "merge key", 2),
        ("pnpm-lock.yaml", "a: 1\na: 2", "twice", 2),
        ("pnpm-lock.yaml", "a: !!binary aGk=", "tag", 1),
        ("yarn.lock", "__metadata:\n  version: 8\n  version: 8\n", "twice", 3),
        (".npmrc", "a=1\n<<<<<<< ours\n", "conflict", 2),
        ("requirements.txt", "a==1".encode("utf-16-le"), "NUL", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(path, text, cause, line):
    [finding] = audited({path: text})
    assert (finding.code, finding.severity, finding.line) == (UNREADABLE, "error", line)
    assert cause in finding.message


def test_brackets_in_strings_are_not_nesting():
    assert verdict("package-lock.json", npm_lock({}, name='\\"[' * 500 + "\\", version="{" * 500)) == ""


def test_an_oversized_file_is_not_read():
    class Huge(MemorySnapshot):
        def size(self, path):
            return 64 * 2**20 + 1

        def read(self, path):
            raise AssertionError

    assert "64 MiB" in check_files(Huge({"go.sum": b""}), None, POLICY).findings[0].message


def test_a_symlink_is_refused(tmp_path):
    (tmp_path / "real").write_text("")
    (tmp_path / "yarn.lock").symlink_to("real")
    assert codes(check_files(FolderSnapshot(tmp_path), None, POLICY).findings) == UNREADABLE


def test_an_unreadable_file_is_refused_even_if_it_was_unreadable_before():
    assert change("package-lock.json", "{", "{{") == UNREADABLE


def test_a_file_that_is_not_checked_in_full_gets_a_warning():
    assert verdict("bun.lockb", b"\0\xff") == change("bun.lockb", b"\0", b"\1") == "(lockfile-unsupported)"
    newer = npm_lock({"a": package("a", "1.0.0", EVIL)}, lockfileVersion=9)
    assert verdict("package-lock.json", newer) == "(lockfile-unsupported) source-not-allowed"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_requirements_are_decoded_as_pip_does(encoding):
    assert verdict("requirements.txt", SAMPLES["requirements"][1].encode(encoding)) == ""
    assert verdict("requirements.txt", f"-i {EVIL}".encode(encoding)) == "source-not-allowed"


def test_a_declared_encoding_hides_nothing():
    assert verdict("requirements.txt", f"# coding: utf-7\n# +AAo--i {EVIL}") == "source-not-allowed"


@pytest.mark.parametrize("user", ["me:hunter2", "hunter2", "me:hun/ter2", "me:hun ter2", "me:hun@ter2", "me:hun\\ter2"])
def test_credentials_are_never_repeated(user):
    url = tarball("a", host=f"https://{user}@elsewhere.example")
    files = {
        "package-lock.json": npm_lock({"a": package("a", resolved=url), "b": {"version": url}}),
        "deno.lock": json.dumps({"version": "4", "remote": {url: ""}}),
        "requirements.txt": f"-i '{url}'",
        ".npmrc": f"registry={url}",
        "yarn.lock": SAMPLES["yarn berry"][1].replace(
            ":1.0.0",
            ":1.0.0::__archiveUrl="
            + url.replace(":", "%3A").replace("/", "%2F").replace("@", "%40").replace("\\", "%5C"),
            1,
        ),
    }
    result = outcome({}, files)
    assert {finding.path for finding in result.findings} == set(files)
    assert "ter2" not in repr(result)


NOISE = st.sampled_from([*"\"'{}[]:,@/\\#=\n -", "", "null", "1", "[]", "{}", "\\ud800", "%", "\n  ", "é"])


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 12), NOISE), min_size=1, max_size=3))
def test_a_damaged_file_gets_a_verdict_with_lines(name, edits):
    path, original = SAMPLES[name]
    text = original
    for at, length, noise in edits:
        at %= len(text)
        text = text[:at] + noise + text[at + length :]
    for finding in outcome({path: original}, {path: text}).findings:
        assert 1 <= finding.line <= text.count("\n") + 2
        assert finding.fix


@pytest.mark.parametrize("part", ["a.", '"a\\"" . ', "'a'."])
def test_a_deep_dotted_key_is_refused_before_it_is_parsed(part):
    [finding] = audited({"uv.lock": f"{part * 900}a = 1\nnot TOML"})
    assert finding.message.endswith("nested more than 200 deep")
    assert audited({"uv.lock": f"version = 1\n{part * 190}a = 1\n# {part * 900}\nb = '''{part * 900}'''"}) == []
